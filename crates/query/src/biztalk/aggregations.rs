//! BAM's real-time aggregations, as pivots.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::error::Result;
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::logical_expr::{Case, Expr, LogicalPlanBuilder, ident, lit, when};
use itertools::Itertools;
use milepost_api::Filter;
use milepost_engine::Error;
use milepost_model::correlation::Status;
use milepost_model::definitions::views::{Dimension, Layout, Stage};

use super::Shape;
use crate::pivot;
use crate::rollup::Rollups;
use crate::table::{STORED_ROWS, external};
use crate::view::{Function, Lens, Measure, instant};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Totals {
    View,
    /// The active and the completed apart, with sums and no measures.
    Table,
}

/// The pivot's columns go by their positions.
fn column(position: usize) -> Expr {
    ident(position.to_string())
}

pub(super) fn in_memory(columns: Vec<(String, arrow::array::ArrayRef)>) -> Result<LogicalPlanBuilder> {
    let rows = RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, array)| (name, array, true)))?;
    LogicalPlanBuilder::scan(
        STORED_ROWS,
        provider_as_source(Arc::new(MemTable::try_new(rows.schema(), vec![vec![rows]])?)),
        None,
    )
}

/// Each column's name, with the measure or formula that gives it, and whether it is a sum.
fn figures(lens: &Lens<'_>, mut measures: Vec<Measure>, totals: Totals) -> Vec<(String, String, bool)> {
    let count = [("_Count".into(), "count()".into(), false)];
    let sum = |measure: &Measure| {
        let field = measure.field.as_ref().filter(|_| matches!(measure.function, Function::Sum | Function::Avg))?;
        lens.field(&field.name).ok().map(|_| (field.name.clone(), format!("sum({})", field.name), true))
    };
    if totals == Totals::Table {
        return measures.iter().filter_map(sum).unique().chain(count).collect();
    }
    measures.sort_by_key(|measure| measure.function != Function::Count);
    let named = measures.iter().map(|it| (it.name.clone(), it.name.clone(), it.function == Function::Sum));
    let means = measures.iter().filter(|measure| measure.function == Function::Avg);
    let sums = means.filter_map(|mean| sum(mean).map(|(_, formula, _)| (format!("{}#SUM", mean.name), formula, true)));
    count.into_iter().chain(named).chain(sums).collect()
}

fn paths<'s>(stages: &'s [Stage]) -> Vec<Vec<&'s str>> {
    let through = |stage: &'s Stage| {
        let below = if stage.stages.is_empty() { vec![Vec::new()] } else { paths(&stage.stages) };
        below.into_iter().map(|below| [vec![&*stage.name], below].concat())
    };
    stages.iter().flat_map(through).collect()
}

/// The columns for one level, each with where its kind comes.
fn level_columns(lens: &Lens<'_>, dimension: &str, level: &str, own: Expr) -> Vec<(usize, String, Expr)> {
    match lens.facet.dimensions.named("dimension", dimension) {
        Ok((_, Dimension::Data { items })) if items.len() == 1 => vec![(0, items[0].clone(), own)],
        Ok((name, Dimension::Data { .. })) => vec![(0, level[name.len() + 1..].into(), own)],
        Ok((name, Dimension::Time { levels, .. })) if levels.len() == 1 => {
            vec![(1, format!("{name}_{}", levels[0].name()), own)]
        }
        Ok((name, Dimension::Progress { progress })) => {
            let paths = paths(progress);
            // Below a shallow leaf, a level is null.
            let at_depth = |depth: usize| {
                let cases =
                    paths.iter().filter_map(|path| Some((lit(*path.last()?).into(), lit(*path.get(depth)?).into())));
                (
                    3,
                    format!("{name}{}", depth + 1),
                    Expr::Case(Case::new(Some(own.clone().into()), cases.collect(), None)),
                )
            };
            let depths = 0..paths.iter().map(Vec::len).max().unwrap_or(0);
            [(3, name.into(), own.clone())].into_iter().chain(depths.map(at_depth)).collect()
        }
        Ok((_, Dimension::Ranges { .. })) => vec![(2, level.into(), own)],
        _ => vec![(1, level.replace('.', "_"), own)],
    }
}

pub(super) async fn shape(lens: &Lens<'_>, rollups: &Rollups, layout: &Layout, totals: Totals) -> Result<Shape> {
    let (invalid, mut request, mut levels) = (|error| external(Error::Invalid(error)), layout.pivot(), Vec::new());
    request.dimensions.append(&mut request.across);
    for dimension in &request.dimensions {
        levels
            .extend(lens.levels(dimension).map_err(invalid)?.into_iter().map(|level| (dimension.clone(), level.name)));
    }
    let status = column(levels.len());
    request.dimensions.extend((totals == Totals::Table).then(|| "_status".into()));
    let first_figure = levels.len() + usize::from(totals == Totals::Table);
    let figures = figures(lens, lens.measures(&layout.measures).map_err(invalid)?, totals);
    request.measures = figures.iter().map(|(_, formula, _)| formula.clone()).collect();
    request.scope.filter = Some(Filter { sql: Some("not _archived".into()), ..Filter::default() });
    request.exact = true;
    let (cells, ..) = pivot::work_out(lens, rollups, &request).await.map_err(external)?;

    let mut columns = Vec::new();
    if totals == Totals::Table {
        let slice = when(status.eq(lit(Status::Completed.name())), lit(instant(lens.context.now))).end()?;
        columns.extend([("Partition".into(), lit(0i64)), ("Timeslice".into(), slice)]);
    }
    for (position, (name, _, is_sum)) in (first_figure..).zip(figures) {
        columns.push((name, if is_sum { coalesce(vec![column(position), lit(0i64)]) } else { column(position) }));
    }
    let of_levels = (0..)
        .zip(&levels)
        .flat_map(|(position, (dimension, level))| level_columns(lens, dimension, level, column(position)));
    columns.extend(of_levels.sorted_by_key(|(place, ..)| *place).map(|(_, name, expr)| (name, expr)));
    Ok(Shape::of(
        in_memory((0..).map(|it: usize| it.to_string()).zip(cells.columns().iter().cloned()).collect())?,
        columns,
    ))
}
