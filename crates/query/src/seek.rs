//! Finds the row at a position of a sorted list, without sorting the list.
//!
//! It selects the position's value among those of the first sort key, and then among the rows that tie, key by key.
//! So a jump to the middle of a million rows reads one column, and not every column of half the rows.

use arrow::array::{Array, ArrayRef, make_comparator};
use arrow::compute::{SortOptions, concat};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::{Expr, lit};
use datafusion::physical_plan::execute_stream;
use futures::TryStreamExt;

use crate::compact::compact;
use crate::view::{Field, Lens};

/// The row's values for as many of `keys` as it takes to tell it from the next row. `None` past the end.
pub(crate) async fn row_at(
    lens: &Lens<'_>,
    keys: &[(Field, bool)],
    mut condition: Expr,
    mut position: usize,
) -> Result<Option<Vec<Option<Expr>>>> {
    let mut found = Vec::new();
    for (key, ascending) in keys {
        let memory = MemoryConsumer::new("seek").register(&lens.context.session.runtime_env().memory_pool);
        let Some(values) = column(lens, key, condition.clone(), &memory).await?.filter(|it| position < it.len()) else {
            return Ok(None);
        };
        let compare = make_comparator(&values, &values, SortOptions { descending: !ascending, nulls_first: false })?;
        let mut rows: Vec<usize> = (0..values.len()).collect();
        let (before, row, after) = rows.select_nth_unstable_by(position, |a, b| compare(*a, *b));
        let ties = |others: &[usize]| others.iter().filter(|other| compare(**other, *row).is_eq()).count();
        let value = Some(ScalarValue::try_from_array(&values, *row)?).filter(|value| !value.is_null()).map(lit);
        condition = condition.and(value.clone().map_or(key.expr.clone().is_null(), |it| key.expr.clone().eq(it)));
        found.push(value);
        if ties(after) == 0 {
            break;
        }
        position = ties(before);
    }
    Ok(Some(found))
}

async fn column(lens: &Lens<'_>, key: &Field, condition: Expr, memory: &MemoryReservation) -> Result<Option<ArrayRef>> {
    let (session, plan) = (&lens.context.session, lens.scan(condition)?.project([key.expr.clone()])?.build()?);
    let mut batches = execute_stream(session.create_physical_plan(&plan).await?, session.task_ctx())?;
    let mut parts = Vec::new();
    while let Some(batch) = batches.try_next().await? {
        let part = compact(batch.column(0));
        // Each row also gets a place in the joined column, and an index.
        memory.try_grow(part.to_data().get_slice_memory_size()? + 24 * part.len())?;
        parts.push(part);
    }
    let parts: Vec<&dyn Array> = parts.iter().map(|part| &**part).collect();
    Ok((!parts.is_empty()).then(|| concat(&parts)).transpose()?)
}
