//! What a roll-up makes of each row.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch};
use arrow::compute::{filter_record_batch, not, prep_null_mask_filter};
use arrow::datatypes::DataType;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::Expr;
use datafusion::physical_plan::PhysicalExpr;
use milepost_engine::rows::{Column, Part};
use milepost_model::definitions::ActivityNo;

use super::{Cells, Op};
use crate::compact::compact;
use crate::compile::compile;
use crate::runner::veiled;
use crate::view::{Lens, unsettled_rows};

/// Turns the inputs of some rows into any number of cells.
pub(crate) type Reshape = Arc<dyn Fn(&[ArrayRef]) -> Result<Cells> + Send + Sync>;

pub(crate) struct Recipe {
    pub(crate) filter: Expr,
    /// The keys, and then a value for each of `ops`.
    pub(crate) inputs: Vec<Expr>,
    /// With a name that tells it from every other.
    pub(crate) reshape: Option<(String, Reshape)>,
    pub(crate) ops: Vec<Op>,
}

/// Equal keys give equal cells for the settled rows.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Key {
    pub(crate) activity: ActivityNo,
    /// The view's row filter, the filter, the inputs, and last any condition for the unsettled rows.
    exprs: Vec<Expr>,
    pub(crate) is_clocked: bool,
    reshape: Option<String>,
    ops: Vec<Op>,
    types: Vec<DataType>,
}

pub(super) struct Compiled {
    /// It comes first, so that a reader's own expressions never meet a hidden row.
    row_filter: Arc<dyn PhysicalExpr>,
    filter: Arc<dyn PhysicalExpr>,
    inputs: Vec<Arc<dyn PhysicalExpr>>,
    unsettled: Option<Arc<dyn PhysicalExpr>>,
    reshape: Option<Reshape>,
}

impl Recipe {
    /// Over the rows that `lens` shows. Also gives the columns that it reads.
    pub(crate) fn key(&self, lens: &Lens<'_>) -> (Key, Vec<Column>) {
        let mut exprs: Vec<Expr> =
            [lens.rows().clone(), self.filter.clone()].into_iter().chain(self.inputs.clone()).collect();
        let unsettled = unsettled_rows(&exprs);
        let is_clocked = unsettled.is_some();
        exprs.extend(unsettled);
        let names: HashSet<&str> = exprs.iter().flat_map(Expr::column_refs).map(|column| column.name()).collect();
        let is_read = |column: &&Column| column.part == Part::Status || names.contains(&*column.part.stored_name());
        let columns: Vec<Column> = lens.table.columns.iter().filter(is_read).cloned().collect();
        let types = columns.iter().map(|column| column.data_type.clone()).collect();
        let reshape = self.reshape.as_ref().map(|(name, _)| name.clone());
        (Key { activity: lens.activity.no, exprs, is_clocked, reshape, ops: self.ops.clone(), types }, columns)
    }

    pub(super) fn compile(&self, key: &Key, columns: &[Column], session: &SessionState) -> Result<Compiled> {
        let mut inputs = compile(session, &Column::schema(columns), key.exprs.clone())?;
        let (row_filter, filter, unsettled) = (inputs.remove(0), inputs.remove(0), inputs.pop_if(|_| key.is_clocked));
        Ok(Compiled {
            row_filter,
            filter,
            inputs,
            unsettled,
            reshape: self.reshape.as_ref().map(|(_, reshape)| reshape.clone()),
        })
    }
}

fn values(expr: &Arc<dyn PhysicalExpr>, rows: &RecordBatch) -> Result<ArrayRef> {
    expr.evaluate(rows)?.into_array(rows.num_rows())
}

impl Compiled {
    pub(super) fn cells(&self, rows: &RecordBatch) -> Result<Cells> {
        let rows = filter_record_batch(rows, values(&self.row_filter, rows).map_err(veiled)?.as_boolean())?;
        let rows = filter_record_batch(&rows, values(&self.filter, &rows)?.as_boolean())?;
        let inputs = self.inputs.iter().map(|input| values(input, &rows)).collect::<Result<Vec<_>>>()?;
        self.reshape.as_ref().map_or(Ok(inputs.clone()), |reshape| reshape(&inputs))
    }

    /// The settled rows, and any others.
    pub(super) fn part(&self, rows: RecordBatch) -> Result<(RecordBatch, Option<RecordBatch>)> {
        let Some(unsettled) = &self.unsettled else { return Ok((rows, None)) };
        let marks: BooleanArray = values(unsettled, &rows)?.as_boolean().clone();
        let marks = if arrow::array::Array::null_count(&marks) > 0 { prep_null_mask_filter(&marks) } else { marks };
        let others = filter_record_batch(&rows, &marks)?;
        let others = RecordBatch::try_new(others.schema(), others.columns().iter().map(compact).collect())?;
        Ok((filter_record_batch(&rows, &not(&marks)?)?, Some(others).filter(|others| others.num_rows() > 0)))
    }
}
