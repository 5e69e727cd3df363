//! Lays a pivot's cells out as rows: regrouped for each subtotal, and in the order of their members.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, UInt64Array, new_null_array};
use arrow::compute::{SortOptions, concat, take};
use arrow::row::{RowConverter, SortField};
use datafusion::common::plan_err;
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryPool;
use itertools::Itertools;

use super::totals::Formula;
use crate::rollup::{Cells, Grouper, Op};
use crate::view::Field;

const MAX_ROWS: usize = 250_000;

pub(super) struct Layout<'a> {
    pub(super) levels: &'a [Field],
    /// A column for each level, and then the totals.
    pub(super) cells: Cells,
    pub(super) ops: &'a [Op],
    pub(super) formulas: &'a [Formula],
    pub(super) pool: &'a Arc<dyn MemoryPool>,
}

/// The bits of the levels that each kind of row totals. Each axis is totalled from its innermost level outwards.
pub(super) fn subtotal_masks(down: usize, across: usize) -> Vec<u32> {
    let inner = |levels: usize| (0..=levels).map(move |totalled| ((1 << totalled) - 1) << (levels - totalled));
    inner(down).flat_map(|first: u32| inner(across).map(move |second| first | second << down)).collect()
}

impl Layout<'_> {
    /// The levels, the measures, and last each row's mask.
    pub(super) fn rows(&self, masks: &[u32]) -> Result<RecordBatch> {
        let (mut parts, mut count) = (Vec::new(), 0);
        for mask in masks {
            parts.push(self.grouped(*mask, MAX_ROWS - count)?);
            count += parts[parts.len() - 1][0].len();
        }
        let whole = |column: usize| concat(&parts.iter().map(|part| &*part[column]).collect::<Vec<_>>());
        let columns = (0..parts[0].len()).map(whole).collect::<std::result::Result<Vec<_>, _>>()?;

        let order = UInt64Array::from_iter_values(self.order(&columns, 0)?.into_iter().map(|(_, row)| row as u64));
        let sorted = columns.iter().map(|column| Ok(("", take(column, &order, None)?, true)));
        Ok(RecordBatch::try_from_iter_with_nullable(sorted.collect::<Result<Vec<_>>>()?)?)
    }

    /// One of `rows` for each combination of the last `across` levels, in the order of their members.
    pub(super) fn headings(&self, rows: &RecordBatch, across: usize) -> Result<Vec<usize>> {
        let order = self.order(rows.columns(), self.levels.len() - across)?;
        Ok(order.into_iter().dedup_by(|a, b| a.0 == b.0).map(|(_, row)| row).collect())
    }

    /// Sorts rows by the levels from `first` on: members, then the empty one, then the total. Each comes with its key.
    fn order(&self, columns: &[ArrayRef], first: usize) -> Result<Vec<(Vec<u8>, usize)>> {
        let masks: &Int64Array = columns[columns.len() - 1].as_primitive();
        let mut keys: Vec<ArrayRef> = vec![Arc::new(arrow::array::NullArray::new(masks.len()))];
        for (index, level) in self.levels.iter().enumerate().skip(first) {
            keys.extend([
                Arc::new(BooleanArray::from_unary(masks, |mask| mask >> index & 1 == 1)),
                level.ranks(&columns[index]),
            ]);
        }
        let options = SortOptions { descending: false, nulls_first: false };
        let fields = keys.iter().map(|key| SortField::new_with_options(key.data_type().clone(), options));
        let keys = RowConverter::new(fields.collect())?.convert_columns(&keys)?;
        Ok(keys.iter().map(|key| key.data().to_vec()).zip(0..).sorted_unstable().collect())
    }

    fn grouped(&self, mask: u32, room: usize) -> Result<Vec<ArrayRef>> {
        let levels = self.levels.len();
        let kept: Vec<usize> = (0..levels).filter(|level| mask >> level & 1 == 0).collect();
        let constant = |rows: usize| -> ArrayRef { Arc::new(Int64Array::from_value(mask.into(), rows)) };
        let keys = match &kept[..] {
            [] => vec![constant(self.cells[0].len())],
            kept => kept.iter().map(|level| self.cells[*level].clone()).collect(),
        };
        let cells = [keys, self.cells[levels..].into()].concat();
        let mut grouper = Grouper::new(&cells, self.ops, self.pool)?;
        // As in SQL, a grand total is there even if nothing is.
        if kept.is_empty() {
            grouper.place(&[constant(1)])?;
        }
        grouper.add(&cells)?;
        let rows = grouper.len();
        if rows > room {
            return plan_err!("a pivot has at most {MAX_ROWS} rows; take fewer levels or a slice, or use SQL");
        }
        let grouped = grouper.finish()?;
        let (members, totals) = grouped.split_at(kept.len().max(1));
        let member = |level: usize| match kept.binary_search(&level) {
            Ok(index) => Ok(members[index].clone()),
            Err(_) => Ok(new_null_array(self.cells[level].data_type(), rows)),
        };
        let measures = self.formulas.iter().map(|formula| formula.work_out(totals));
        (0..levels).map(member).chain(measures).chain([Ok(constant(rows))]).collect()
    }
}
