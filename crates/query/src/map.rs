//! The process map: which milestone follows which, the commonest paths, and where open instances wait.
//!
//! One roll-up holds it all. An instance gives a cell for its path, and one for each step to the next.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryViewBuilder, Decimal128Array, Float64Array, Int64Array, UInt8Array};
use arrow::datatypes::{Decimal128Type, Int64Type, TimestampMicrosecondType, UInt8Type};
use datafusion::logical_expr::lit;
use itertools::Itertools;
use milepost_api::{Edge, MapQuery, Path, ProcessMap, Scope, Step, Waiting};
use milepost_engine::rows::Part;
use milepost_engine::{Error, Result, page_size};
use milepost_model::correlation::Status;
use milepost_model::definitions::ItemNo;
use milepost_model::time::Time;

use crate::rollup::{Cells, Op, Precision, Recipe};
use crate::runner::explain;
use crate::table::external;
use crate::view::{Lens, Steps, stored};
use crate::{Queries, Subject};

const EDGE: u8 = 0;
const COMPLETED: u8 = 1;
const ACTIVE: u8 = 2;
const ORPHAN: u8 = 3;

impl Queries {
    pub async fn map(&self, subject: Subject, query: MapQuery, scope: Scope) -> Result<ProcessMap> {
        let (paths, rollups, setting) = (page_size(query.paths, 10)?, self.rollups.clone(), scope.clone());
        let started = self.analyse(&setting, |context, output| async move {
            let lens = context.lens(&subject)?;
            let precision = lens.precision(query.exact.unwrap_or(false));
            let recipe = Recipe { filter: lens.scope(&scope).map_err(Error::Invalid)?, ..whole(&lens, precision) };
            let tallies = Tallies::of(&rollups.cells(&lens, &recipe).await.map_err(explain)?, precision);
            output.send(tallies.into_map(&lens.steps().names, paths, precision, context.now)).await
        });
        started.await?.only().await
    }
}

/// The map of every instance that `lens` shows.
pub(crate) fn whole(lens: &Lens<'_>, precision: Precision) -> Recipe {
    let steps = lens.steps();
    let name = format!("map {precision:?} {:?}", steps.names.keys());
    Recipe {
        filter: lit(true),
        inputs: [Steps::inputs(), [Part::Status, Part::FirstAt].map(stored).into()].concat(),
        reshape: Some((name, Arc::new(move |inputs| cells_of(inputs, &steps, precision).map_err(external)))),
        ops: vec![Op::Sum, Op::Sum, Op::Min, Op::Max, Op::Spread],
    }
}

/// The keys are the kind of cell and the steps. The totals are a count, then the sum, least and most of an edge's waits
/// or of the times at which paths reached their end, and last the spread of an edge's waits in seconds.
fn cells_of(inputs: &[ArrayRef], steps: &Steps, precision: Precision) -> Result<Cells> {
    let (statuses, first_at) = (inputs[3].as_string_view(), inputs[4].as_primitive::<TimestampMicrosecondType>());
    let (mut kinds, mut paths, mut times) = (Vec::new(), BinaryViewBuilder::new(), Vec::new());
    let mut path = Vec::new();
    steps.each_row(inputs, |row, passed| {
        let mut add = |kind: u8, path: &[u8], time: i64| {
            kinds.push(kind);
            paths.append_value(path);
            times.push(time);
        };
        if statuses.value(row) == Status::Orphan.name() {
            return add(ORPHAN, &[], 0);
        }
        path.clear();
        path.extend(passed.iter().flat_map(|(item, _)| item.0.to_le_bytes()));
        let kind = if statuses.value(row) == Status::Active.name() { ACTIVE } else { COMPLETED };
        add(kind, &path, passed.last().map_or(first_at.value(row), |(_, time)| time.0));
        for (index, (from, to)) in passed.iter().tuple_windows().enumerate() {
            add(EDGE, &path[2 * index..][..4], to.1.0 - from.1.0);
        }
    })?;
    let wait = |(kind, time): (&u8, &i64)| (*kind == EDGE).then_some(*time as f64 / 1e6);
    let waits: Float64Array = kinds.iter().zip(&times).map(wait).collect();
    Ok(vec![
        Arc::new(UInt8Array::from(kinds)),
        Arc::new(paths.finish()),
        Arc::new(Int64Array::from_value(1, times.len())),
        Arc::new(Decimal128Array::from_iter_values(times.iter().map(|time| i128::from(*time)))),
        Arc::new(Int64Array::from(times.clone())),
        Arc::new(Int64Array::from(times)),
        precision.spreads(&waits),
    ])
}

#[derive(Default)]
struct Tallies {
    /// Each with its count, and its mean, median and 95th percentile wait.
    edges: BTreeMap<(ItemNo, ItemNo), (u64, [f64; 3])>,
    /// How many are completed, and how many active.
    paths: BTreeMap<Vec<ItemNo>, (u64, u64)>,
    /// How many there are, and the sum and the earliest of the times at which they came.
    waiting: BTreeMap<Option<ItemNo>, (u64, i128, i64)>,
    orphans: u64,
}

impl Tallies {
    fn of(cells: &Cells, precision: Precision) -> Self {
        let [counts, least, most] = [2, 4, 5].map(|column| cells[column].as_primitive::<Int64Type>().values());
        let extent = |row: usize| least[row] as f64 / 1e6..=most[row] as f64 / 1e6;
        let [medians, p95s] = [0.5, 0.95].map(|fraction| precision.percentiles(&cells[6], fraction, extent));
        let mut tallies = Self::default();
        for (row, (&count, &least)) in counts.iter().zip(least).enumerate() {
            let (items, _) = cells[1].as_binary_view().value(row).as_chunks();
            let path: Vec<_> = items.iter().map(|item| ItemNo(u16::from_le_bytes(*item))).collect();
            let sum = cells[3].as_primitive::<Decimal128Type>().value(row);
            match cells[0].as_primitive::<UInt8Type>().value(row) {
                EDGE => {
                    let mean = sum as f64 / count as f64 / 1e6;
                    tallies
                        .edges
                        .insert((path[0], path[1]), (count as u64, [mean, medians.value(row), p95s.value(row)]));
                }
                COMPLETED => tallies.paths.entry(path).or_default().0 += count as u64,
                ACTIVE => {
                    let place = tallies.waiting.entry(path.last().copied()).or_insert((0, 0, least));
                    *place = (place.0 + count as u64, place.1 + sum, place.2.min(least));
                    tallies.paths.entry(path).or_default().1 += count as u64;
                }
                _ => tallies.orphans += count as u64,
            }
        }
        tallies
    }

    fn steps(&self, names: &BTreeMap<ItemNo, String>) -> Vec<Step> {
        let mut steps: BTreeMap<ItemNo, Step> = BTreeMap::new();
        for (path, (completed, active)) in &self.paths {
            for (item, times) in path.iter().counts() {
                let step = steps.entry(*item).or_insert_with(|| Step { name: names[item].clone(), ..Step::default() });
                step.count += (completed + active) * times as u64;
                step.instances += completed + active;
                step.starts += if path.first() == Some(item) { completed + active } else { 0 };
                step.ends += if path.last() == Some(item) { *completed } else { 0 };
            }
        }
        steps.into_values().sorted_by_key(|step| Reverse(step.count)).collect()
    }

    fn into_map(self, names: &BTreeMap<ItemNo, String>, paths: usize, precision: Precision, now: Time) -> ProcessMap {
        let steps = self.steps(names);
        let edges = self.edges.into_iter().map(|((from, to), (count, [mean_seconds, median_seconds, p95_seconds]))| {
            let (from, to) = (names[&from].clone(), names[&to].clone());
            Edge { from, to, count, median_seconds, mean_seconds, p95_seconds }
        });
        let commonest =
            self.paths.iter().sorted_by_key(|(_, (completed, active))| Reverse(completed + active)).take(paths);
        let commonest = commonest.map(|(path, (completed, active))| Path {
            steps: path.iter().map(|item| names[item].clone()).collect(),
            count: completed + active,
            active: *active,
        });
        let waiting = self.waiting.into_iter().map(|(step, (count, sum, earliest))| Waiting {
            step: step.map(|item| names[&item].clone()),
            count,
            mean_seconds: (i128::from(now.0) - sum / i128::from(count)) as f64 / 1e6,
            longest_seconds: (now.0 - earliest) as f64 / 1e6,
        });
        ProcessMap {
            steps,
            edges: edges.sorted_by_key(|edge| Reverse(edge.count)).collect(),
            paths: commonest.collect(),
            path_count: self.paths.len() as u64,
            waiting: waiting.sorted_by_key(|place| Reverse(place.count)).collect(),
            instances: self.paths.values().map(|(completed, active)| completed + active).sum(),
            orphans: self.orphans,
            relative_error: precision.relative_error(),
            now: now.to_string(),
        }
    }
}
