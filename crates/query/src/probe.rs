//! A condition on instances that is compiled once, and asked about any rows at any time.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, TimestampMicrosecondArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::Result as Evaluated;
use datafusion::logical_expr::{Expr, lit};
use datafusion::physical_plan::PhysicalExpr;
use milepost_engine::rows::{Column, Part, time_type};
use milepost_engine::{Error, Result, RowTest};
use milepost_model::definitions::ActivityNo;
use milepost_model::time::Time;

use crate::compile::compile;
use crate::runner::{explain, on_large_stack, veiled};
use crate::view::{CLOCK, Lens, with_clock_column};

/// Evaluating recurses, so a larger condition gets a stack of its own.
const NODES_ON_ANY_STACK: usize = 100;

pub struct Probe {
    pub activity: ActivityNo,
    /// Its answer can change with no event.
    pub is_clocked: bool,
    columns: Vec<Column>,
    /// The columns, and then the clock if it is read.
    schema: SchemaRef,
    row_filter: Option<Arc<dyn PhysicalExpr>>,
    /// Each sees only the rows that passed those before.
    stages: Vec<Arc<dyn PhysicalExpr>>,
    is_deep: bool,
    made_at: Time,
}

fn passed(stage: &dyn PhysicalExpr, rows: &RecordBatch, among: Option<BooleanBuffer>) -> Evaluated<BooleanBuffer> {
    let values = match &among {
        None => stage.evaluate(rows)?,
        Some(among) => stage.evaluate_selection(rows, &BooleanArray::from(among.clone()))?,
    };
    let values = values.into_array(rows.num_rows())?;
    let masks = values.nulls().map(|nulls| nulls.inner()).into_iter().chain(&among);
    Ok(masks.fold(values.as_boolean().values().clone(), |passed, mask| &passed & mask))
}

impl Probe {
    /// For the rows that `lens` shows and that meet all of `stages`.
    pub(crate) fn new(lens: &Lens<'_>, stages: Vec<Expr>) -> Evaluated<Self> {
        let has_filter = *lens.rows() != lit(true);
        let exprs = has_filter.then(|| lens.rows().clone()).into_iter().chain(stages).map(with_clock_column);
        let (exprs, mut nodes) = (exprs.collect::<Evaluated<Vec<_>>>()?, 0);
        for expr in &exprs {
            expr.apply(|_| {
                nodes += 1;
                Ok(TreeNodeRecursion::Continue)
            })?;
        }
        let reads = |name: &str| exprs.iter().flat_map(Expr::column_refs).any(|column| column.name == name);
        let is_read = |column: &&Column| column.part == Part::Status || reads(&column.part.stored_name());
        let (columns, is_clocked) = (Vec::from_iter(lens.table.columns.iter().filter(is_read).cloned()), reads(CLOCK));
        let mut fields = Column::schema(&columns).fields().to_vec();
        fields.extend(is_clocked.then(|| Field::new(CLOCK, time_type(), true).into()));
        let schema = Arc::new(Schema::new(fields));
        let mut stages = compile(&lens.context.session, &schema, exprs)?;
        let (row_filter, is_deep) = (has_filter.then(|| stages.remove(0)), nodes > NODES_ON_ANY_STACK);
        Ok(Self {
            activity: lens.activity.no,
            is_clocked,
            columns,
            schema,
            row_filter,
            stages,
            is_deep,
            made_at: lens.context.now,
        })
    }

    /// `clock` gives each row's time. `rows` has at least this probe's columns.
    pub fn holds(&self, rows: &RecordBatch, clock: impl Fn(usize) -> Time) -> Result<BooleanBuffer> {
        let own = self.schema.fields().iter().filter_map(|field| rows.column_by_name(field.name()).cloned());
        let times = self.is_clocked.then(|| -> ArrayRef {
            let times = TimestampMicrosecondArray::from_iter_values((0..rows.num_rows()).map(|row| clock(row).0));
            Arc::new(times.with_data_type(time_type()))
        });
        let rows = RecordBatch::try_new(self.schema.clone(), own.chain(times).collect()).map_err(Error::internal)?;
        let evaluate = || {
            let mut among =
                self.row_filter.as_ref().map(|it| passed(&**it, &rows, None)).transpose().map_err(veiled)?;
            for stage in &self.stages {
                if among.as_ref().is_some_and(|among| !among.has_true()) {
                    break;
                }
                among = Some(passed(&**stage, &rows, among)?);
            }
            Ok(among.unwrap_or_else(|| BooleanBuffer::new_set(rows.num_rows())))
        };
        if self.is_deep { on_large_stack(evaluate) } else { evaluate() }.map_err(explain)
    }

    /// When each row comes to hold, given that it does at `to`. It is `from` for one that does then already.
    pub fn beginnings(&self, rows: &RecordBatch, from: Time, to: Time) -> Result<Vec<Time>> {
        let at_first = self.holds(rows, |_| from)?;
        let mut bounds: Vec<_> = at_first.iter().map(|holds| (from.0, if holds { from.0 } else { to.0 })).collect();
        while bounds.iter().any(|(not_yet, already)| already - not_yet > 1) {
            let middle = |(not_yet, already): (i64, i64)| already - (already - not_yet) / 2;
            let holds = self.holds(rows, |row| Time(middle(bounds[row])))?;
            for (bound, holds) in bounds.iter_mut().zip(&holds).filter(|(bound, _)| bound.1 - bound.0 > 1) {
                *bound = if holds { (bound.0, middle(*bound)) } else { (middle(*bound), bound.1) };
            }
        }
        Ok(bounds.into_iter().map(|(_, already)| Time(already)).collect())
    }
}

impl RowTest for Probe {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn passed_by(&self, rows: &RecordBatch) -> Result<BooleanBuffer> {
        self.holds(rows, |_| self.made_at)
    }
}
