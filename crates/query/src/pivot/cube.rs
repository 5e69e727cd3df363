//! Roll-ups by all of a view's dimensions at once. One answers any pivot and slice of them, without reading a row.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::compute::filter_record_batch;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, ident, lit};
use itertools::Itertools;
use milepost_model::time_level::TimeLevel;

use super::totals::Needs;
use crate::compile::compile;
use crate::rollup::{Cells, Op, Precision, Recipe, Rollups};
use crate::view::{Lens, Role, unsettled_rows};

/// The smaller first. Spreads hardly shrink in cells of a day, so only a cube that stops at months has them.
pub(crate) fn cubes(lens: &Lens<'_>, precision: Precision) -> Vec<Recipe> {
    let is_settled = |expr: &Expr| unsettled_rows([expr]).is_none();
    let (levels, mut needs) = (lens.all_levels(), Needs::new(precision));
    for measure in lens.measures(&[]).unwrap_or_default() {
        needs.formula(&measure);
        needs.omitted_by(&measure);
    }
    let cube = |finest: TimeLevel, with_spreads: bool| {
        let levels = levels.iter().filter(|level| !matches!(level.role, Role::Period(period) if period > finest));
        let totals = needs.totals.iter().filter(|(op, value)| is_settled(value) && (with_spreads || *op != Op::Spread));
        super::recipe(lit(true), levels.map(|level| &level.expr).filter(|it| is_settled(it)).unique(), totals)
    };
    let cubes = [cube(TimeLevel::Month, true), cube(TimeLevel::Day, false)];
    cubes.into_iter().dedup_by(|a, b| a.inputs == b.inputs).collect()
}

/// Each input with its operation, which a key lacks.
fn columns(recipe: &Recipe) -> impl Iterator<Item = (&Expr, Option<Op>)> {
    let keys = std::iter::repeat_n(None, recipe.inputs.len() - recipe.ops.len());
    recipe.inputs.iter().zip(keys.chain(recipe.ops.iter().copied().map(Some)))
}

/// The same condition over a cube's cells, if it looks at nothing but their keys.
fn over_cells(condition: &Expr, cube: &Recipe) -> Option<Expr> {
    let key = |expr: Expr| {
        let position = columns(cube).position(|column| column == (&expr, None));
        Ok(position.map_or(Transformed::no(expr), |position| Transformed::yes(ident(position.to_string()))))
    };
    let rewritten = condition.clone().transform_down(key).data().ok()?;
    let is_keyed = rewritten.column_refs().iter().all(|column| column.name.parse::<usize>().is_ok());
    (is_keyed && unsettled_rows([condition]).is_none()).then_some(rewritten)
}

/// What `wanted` would give, but with several cells for one key. `None` unless a cube that has it all is ready.
pub(super) async fn cells(
    lens: &Lens<'_>,
    rollups: &Rollups,
    wanted: &Recipe,
    precision: Precision,
) -> Result<Option<Cells>> {
    for cube in cubes(lens, precision).iter().filter(|cube| rollups.has(lens, cube)) {
        let positions: Option<Vec<_>> =
            columns(wanted).map(|wanted| columns(cube).position(|it| it == wanted)).collect();
        let Some((positions, condition)) = positions.zip(over_cells(&wanted.filter, cube)) else { continue };
        let named = rollups.cells(lens, cube).await?.into_iter().enumerate().map(|(at, it)| (at.to_string(), it, true));
        let cells = RecordBatch::try_from_iter_with_nullable(named)?;
        let mut chosen = cells.project(&positions)?;
        if condition != lit(true) {
            let condition = Arc::clone(&compile(&lens.context.session, cells.schema_ref(), vec![condition])?[0]);
            let marks = condition.evaluate(&cells)?.into_array(cells.num_rows())?;
            chosen = filter_record_batch(&chosen, marks.as_boolean())?;
        }
        return Ok(Some(chosen.columns().into()));
    }
    Ok(None)
}
