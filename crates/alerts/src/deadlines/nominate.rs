//! Picks the rows that a clocked condition may soon hold for.

use arrow::array::RecordBatch;
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter_record_batch;
use milepost_model::alerts::history_end;
use milepost_model::time::Time;

use super::SCAN_EVERY_MICROS;
use crate::Alerts;
use crate::firings::{Name, Named};
use crate::plan::Armed;

/// An instance that is overdue as it arrives waits this long for the rest of what is being sent.
const SETTLE_MICROS: i64 = 1_000_000;

/// What the fold has seen of some rows.
pub(crate) struct Nominations {
    /// By alert, the nominees with their times.
    pub(crate) due: Vec<(u64, Vec<(Time, Name)>)>,
    /// The terms of IDs that had events. Those with flags may no longer hold.
    pub(crate) touched: Vec<u64>,
}

impl Alerts {
    /// The rows that held at `time`, and whose `times` are before it.
    fn held_idle_at(&self, armed: &Armed, rows: &RecordBatch, times: &[i64], time: Time) -> BooleanBuffer {
        let idle = BooleanBuffer::collect_bool(times.len(), |row| times[row] < time.0);
        if idle.has_true() { &idle & &self.holds(armed, rows, &|_| time) } else { idle }
    }

    /// The rows that have held, with no event, for so long that they are history.
    pub(super) fn history(&self, armed: &Armed, rows: &RecordBatch, now: Time) -> BooleanBuffer {
        self.held_idle_at(armed, rows, Named::of(rows).last_at, history_end(&armed.rule, now))
    }

    /// The rows that have held, with no event, since before the alert began.
    pub(super) fn held_at_first(&self, armed: &Armed, rows: &RecordBatch) -> BooleanBuffer {
        self.held_idle_at(armed, rows, Named::of(rows).changed_at, armed.since)
    }

    /// Each with when it is to be judged. Of a batch that is being folded, only an instance's latest row counts.
    pub(crate) fn nominate(
        &self,
        armed: &Armed,
        rows: &RecordBatch,
        is_latest: impl FnMut(usize) -> bool,
        now: Time,
    ) -> Vec<(Time, Name)> {
        let (horizon, is_deadline) = (Time(now.0 + 2 * SCAN_EVERY_MICROS), armed.rule.overdue.is_some());
        let mut near = self.holds(armed, rows, &|_| horizon);
        if !is_deadline {
            near = &near | &self.holds(armed, rows, &|_| now);
        }
        let latest = near.has_true().then(|| &near & &BooleanBuffer::collect_bool(near.len(), is_latest));
        let near = latest.and_then(|latest| only(rows, latest));
        let new =
            near.and_then(|rows| only(&rows, !&(&self.history(armed, &rows, now) | &self.held_at_first(armed, &rows))));
        let Some((rows, probe)) = new.zip(armed.probe.as_ref()) else { return Vec::new() };
        let beginnings = probe.beginnings(&rows, now, horizon).unwrap_or_else(|_| vec![now; rows.num_rows()]);
        let named = Named::of(&rows);
        let settled = |row: usize| Time(named.changed_at[row].min(now.0) + if is_deadline { SETTLE_MICROS } else { 0 });
        (0..rows.num_rows()).map(|row| (beginnings[row].max(settled(row)), named.name(row))).collect()
    }
}

/// `None` if no row is left.
fn only(rows: &RecordBatch, kept: BooleanBuffer) -> Option<RecordBatch> {
    filter_record_batch(rows, &kept.into()).ok().filter(|rows| rows.num_rows() > 0)
}
