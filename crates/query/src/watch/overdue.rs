//! Lists the instances that are overdue now, whether or not a notice told of them.

use arrow::array::{AsArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::TimestampMicrosecondType;
use datafusion::logical_expr::{Expr, SortExpr};
use milepost_api::{AlertRule, NoticedInstance, OverdueInstance};
use milepost_engine::rows::{Column, Part};
use milepost_engine::{Candidate, Error, Result, RowTest};
use milepost_model::time::{DAY_MICROS, Time};

use super::{narrowed, subject_of, watch};
use crate::rollup::Rollups;
use crate::view::{Lens, all_of, stored};
use crate::{Probe, Queries, pivot, search};

/// Doubling a day this often reaches back to the year 1.
const DOUBLINGS: u32 = 20;

/// Those that name an instance, and then `more`.
fn with_names(lens: &Lens<'_>, more: &[Column]) -> Vec<Column> {
    let is_read = |column: &&Column| {
        matches!(column.part, Part::Id | Part::RunAt) || more.iter().any(|it| it.part == column.part)
    };
    lens.table.columns.iter().filter(is_read).cloned().collect()
}

/// The first `limit` rows that meet `condition`, and how many do.
pub(super) async fn first_rows(
    lens: &Lens<'_>,
    rollups: &Rollups,
    condition: Expr,
    order: SortExpr,
    limit: usize,
    columns: &[Column],
) -> Result<(RecordBatch, u64)> {
    let columns = with_names(lens, columns).into_iter().map(|column| stored(column.part));
    let plan = || lens.scan(condition.clone())?.sort([order])?.limit(0, Some(limit))?.project(columns)?.build();
    let rows = search::run(lens, plan()).await?;
    let total =
        if rows.num_rows() < limit { rows.num_rows() as u64 } else { pivot::count(lens, rollups, condition).await? };
    Ok((rows, total))
}

pub(super) fn named(lens: &Lens<'_>, rows: &RecordBatch) -> Vec<NoticedInstance> {
    let [ids, starts] = [Part::Id, Part::RunAt].map(|part| &rows[&*part.stored_name()]);
    let name = |row| NoticedInstance {
        activity: lens.activity.name().into(),
        id: ids.as_string_view().value(row).into(),
        at: Time(starts.as_primitive::<TimestampMicrosecondType>().value(row)).to_string(),
    };
    (0..rows.num_rows()).map(name).collect()
}

fn due_times(probe: &Probe, rows: &RecordBatch, now: Time) -> Result<Vec<Time>> {
    let mut before = now;
    for doublings in 0..=DOUBLINGS {
        before = Time((now.0 - (DAY_MICROS << doublings)).max(Time::EARLIEST.0));
        if probe.holds(rows, |_| before)?.count_set_bits() == 0 {
            break;
        }
    }
    probe.beginnings(rows, before, now)
}

impl Queries {
    /// The longest overdue by a rule, and how many are. With `only`, that instance if it is.
    pub async fn overdue(
        &self,
        rule: AlertRule,
        only: Option<Candidate>,
        limit: usize,
    ) -> Result<(Vec<OverdueInstance>, u64)> {
        let (context, rollups) = (self.context_for(&rule, self.engine.sound_state().await?), self.rollups.clone());
        let list = |_| async move {
            let (lens, no_deadline) = (context.lens(&subject_of(&rule))?, || Error::internal("a rule has no deadline"));
            let probe = watch(&context, &rule)?.probe.ok_or_else(no_deadline)?;
            let (rows, total) = match only {
                Some(instance) if instance.activity != probe.activity => return Ok((Vec::new(), 0)),
                Some(instance) => {
                    let (rows, _) = context.engine.rows_of(&[instance], &with_names(&lens, probe.columns()))?;
                    let rows = filter_record_batch(&rows, &probe.passed_by(&rows)?.into()).map_err(Error::internal)?;
                    (rows.clone(), rows.num_rows() as u64)
                }
                None => {
                    let deadline =
                        lens.deadline(rule.overdue.as_ref().ok_or_else(no_deadline)?).map_err(Error::Invalid)?;
                    let order = deadline.from.clone().sort(true, false);
                    let condition = all_of(deadline.stages(narrowed(&lens, &rule).map_err(Error::Invalid)?));
                    first_rows(&lens, &rollups, condition, order, limit, probe.columns()).await?
                }
            };
            let listed = named(&lens, &rows).into_iter().zip(due_times(&probe, &rows, context.now)?);
            Ok((listed.map(|(instance, due)| OverdueInstance { instance, due_at: due.to_string() }).collect(), total))
        };
        self.runner.run(list).await
    }
}
