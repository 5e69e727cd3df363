//! Pivots: measures by dimensions, from roll-ups.

mod cube;
mod layout;
mod totals;

use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::compute::{filter, not, sum};
use arrow::datatypes::Int64Type;
use datafusion::logical_expr::Expr;
use itertools::Itertools;
use milepost_api::{MeasureNote, Pivot, Pivoted, Table, TableFormat};
use milepost_engine::{Error, Result};
use milepost_model::correlation::Status;

pub(crate) use self::cube::cubes;
use self::layout::{Layout, subtotal_masks};
use self::totals::{INSTANCES, Needs};
use crate::export::{Crosstab, encode, json, table_of};
use crate::rollup::{Cells, Op, Precision, Recipe, Rollups};
use crate::runner::{Chunks, explain};
use crate::view::{Field, Fit, Function, Lens, Measure, Role, has_status};
use crate::{Queries, Subject};

const MAX_LEVELS: usize = 16;
const MAX_MEASURES: usize = 100;

impl Queries {
    pub async fn pivot(&self, subject: Subject, request: Pivot) -> Result<Chunks> {
        let (subject, rollups) = (subject.or_named(request.activity.as_deref())?, self.rollups.clone());
        let scope = request.scope.clone();
        self.analyse(&scope, |context, output| async move {
            let lens = context.lens(&subject)?;
            let bytes = match request.format {
                TableFormat::Json => json(&cells(&lens, &rollups, &request).await?)?,
                TableFormat::Xlsx => workbook(&lens, &rollups, request).await?,
                // Only JSON has room to say that a figure is approximate.
                format => {
                    let (rows, names, _) = work_out(&lens, &rollups, &Pivot { exact: true, ..request }).await?;
                    encode(format, &rows, names)?
                }
            };
            output.send(bytes.into()).await
        })
        .await
    }
}

struct Plan {
    levels: Vec<Field>,
    /// How many of the levels are not across.
    down: usize,
    measures: Vec<Measure>,
    scope: Expr,
}

impl Plan {
    fn of(lens: &Lens<'_>, request: &Pivot) -> Fit<Self> {
        let too_many = || format!("a pivot has at most {MAX_LEVELS} levels and {MAX_MEASURES} measures; take fewer");
        if request.dimensions.len() + request.across.len() > MAX_LEVELS || request.measures.len() > MAX_MEASURES {
            return Err(too_many());
        }
        let levels_of =
            |names: &[String]| names.iter().map(|name| lens.levels(name)).flatten_ok().collect::<Fit<Vec<_>>>();
        let (down, across) = (levels_of(&request.dimensions)?, levels_of(&request.across)?);
        let (down, levels) = (down.len(), [down, across].concat());
        if let Some(twice) = levels.iter().map(|level| &level.name).duplicates().next() {
            return Err(format!("{twice} is in the pivot twice; name it once"));
        }
        if levels.len() > MAX_LEVELS {
            return Err(too_many());
        }
        Ok(Self { levels, down, measures: lens.measures(&request.measures)?, scope: lens.scope(&request.scope)? })
    }

    /// The totals of the instances that have begun, and the number of orphans.
    async fn roll_up(
        &self,
        lens: &Lens<'_>,
        rollups: &Rollups,
        needs: &Needs,
    ) -> datafusion::error::Result<(Cells, u64)> {
        let recipe = recipe(self.scope.clone(), self.levels.iter().map(|level| &level.expr), needs.totals.iter());
        let mut cells = cells_of(lens, rollups, &recipe, needs.precision).await?;
        let orphans = cells.remove(self.levels.len());
        let left_out = total(&filter(&cells[self.levels.len() + INSTANCES], orphans.as_boolean())?);
        let begun = not(orphans.as_boolean())?;
        Ok((cells.iter().map(|column| filter(column, &begun)).try_collect()?, left_out))
    }
}

async fn cells_of(
    lens: &Lens<'_>,
    rollups: &Rollups,
    recipe: &Recipe,
    precision: Precision,
) -> datafusion::error::Result<Cells> {
    match cube::cells(lens, rollups, recipe, precision).await {
        Ok(Some(cells)) => Ok(cells),
        // A cube can fail for what this recipe does not ask.
        _ => rollups.cells(lens, recipe).await,
    }
}

/// How many instances meet `condition`, orphans included.
pub(crate) async fn count(lens: &Lens<'_>, rollups: &Rollups, condition: Expr) -> Result<u64> {
    let needs = Needs::new(lens.precision(false));
    let recipe = recipe(condition, std::iter::empty(), needs.totals.iter());
    Ok(total(&cells_of(lens, rollups, &recipe, needs.precision).await.map_err(explain)?[1 + INSTANCES]))
}

/// Its last key is whether the instances are orphans.
fn recipe<'a>(
    filter: Expr,
    keys: impl Iterator<Item = &'a Expr>,
    totals: impl Iterator<Item = &'a (Op, Expr)>,
) -> Recipe {
    let (ops, values): (Vec<_>, Vec<_>) = totals.cloned().unzip();
    Recipe {
        filter,
        inputs: keys.cloned().chain([has_status(Status::Orphan)]).chain(values).collect(),
        reshape: None,
        ops,
    }
}

fn total(counts: &ArrayRef) -> u64 {
    sum(counts.as_primitive::<Int64Type>()).unwrap_or(0) as u64
}

pub(crate) fn check(lens: &Lens<'_>, request: &Pivot) -> Fit<()> {
    Plan::of(lens, request).map(drop)
}

pub(crate) async fn cells(lens: &Lens<'_>, rollups: &Rollups, request: &Pivot) -> Result<Pivoted> {
    let (rows, names, about) = work_out(lens, rollups, request).await?;
    let Table { columns, rows } = table_of(&rows, names)?;
    Ok(Pivoted { columns, rows, ..about })
}

async fn workbook(lens: &Lens<'_>, rollups: &Rollups, request: Pivot) -> Result<Vec<u8>> {
    let Plan { levels, down, measures, .. } = Plan::of(lens, &request).map_err(Error::Invalid)?;
    let (rows, names, about) = work_out(lens, rollups, &Pivot { exact: true, subtotals: true, ..request }).await?;
    let runs_in_time = down > 0 && levels[..down].iter().all(|level| matches!(level.role, Role::Period(_)));
    let functions = measures.iter().map(|measure| measure.function).collect();
    Crosstab { rows: &rows, names, functions, runs_in_time, about: &about }.workbook()
}

/// The rows, the names of their columns, and the rest of the reply.
pub(crate) async fn work_out(
    lens: &Lens<'_>,
    rollups: &Rollups,
    request: &Pivot,
) -> Result<(RecordBatch, Vec<String>, Pivoted)> {
    let (plan, context) = (Plan::of(lens, request).map_err(Error::Invalid)?, lens.context);
    let precision = lens.precision(request.exact);
    let mut needs = Needs::new(precision);
    let formulas: Vec<_> = plan.measures.iter().map(|measure| needs.formula(measure)).collect();
    let omitted: Vec<_> = plan.measures.iter().map(|measure| needs.omitted_by(measure)).collect();
    let (cells, orphans) = plan.roll_up(lens, rollups, &needs).await.map_err(explain)?;

    let overall = |position: usize| total(&cells[plan.levels.len() + position]);
    let note = |(measure, omitted): (&Measure, Option<usize>)| MeasureNote {
        name: measure.name.clone(),
        unit: measure.unit(),
        omitted_open: omitted.map(overall),
        relative_error: precision.relative_error().filter(|_| matches!(measure.function, Function::Percentile(_))),
    };
    let (measures, instances) = (plan.measures.iter().zip(omitted).map(note).collect(), overall(INSTANCES));
    let ops: Vec<_> = needs.totals.iter().map(|(op, _)| *op).collect();
    let pool = &context.session.runtime_env().memory_pool;
    let layout = Layout { levels: &plan.levels, cells, ops: &ops, formulas: &formulas, pool };
    let across = plan.levels.len() - plan.down;
    let masks = if request.subtotals { subtotal_masks(plan.down, across) } else { vec![0] };
    let mut rows = layout.rows(&masks).map_err(explain)?;
    let across_order = layout.headings(&rows, across).map_err(explain)?;
    let mut names: Vec<String> =
        plan.levels.iter().map(|level| &level.name).chain(plan.measures.iter().map(|it| &it.name)).cloned().collect();
    match request.subtotals {
        true => names.push("_totalled".into()),
        false => _ = rows.remove_column(names.len()),
    }
    let (columns, now) = (Vec::new(), context.now.to_string());
    Ok((rows, names, Pivoted { columns, rows: Vec::new(), across, across_order, measures, instances, orphans, now }))
}
