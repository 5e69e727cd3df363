//! Picks the rows that a clocked condition may soon hold for.

use arrow::array::RecordBatch;
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter_record_batch;
use milepost_engine::watch::Moment;
use milepost_model::alerts::history_end;
use milepost_model::time::Time;

use super::{MINUTE_MICROS, SCAN_EVERY_MICROS};
use crate::Alerts;
use crate::firings::{Name, Named};
use crate::plan::Armed;

/// An instance that is overdue as it arrives waits this long for the rest of what is being sent.
const SETTLE_MICROS: i64 = 1_000_000;

#[derive(Default)]
pub(crate) struct Nominations {
    pub(super) due: Vec<(Time, Name)>,
    /// They held before an event came, and so may have flags.
    pub(super) changed: Vec<Name>,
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

    /// `moments` are given for the rows of a batch that is being folded.
    pub(crate) fn nominate(
        &self,
        armed: &Armed,
        rows: &RecordBatch,
        moments: Option<&[Moment]>,
        now: Time,
    ) -> Option<Nominations> {
        let (horizon, is_deadline) = (Time(now.0 + 2 * SCAN_EVERY_MICROS), armed.rule.overdue.is_some());
        let mut near = self.holds(armed, rows, &|_| horizon);
        if !is_deadline {
            near = &near | &self.holds(armed, rows, &|_| now);
        }
        if !near.has_true() {
            return None;
        }
        let rows = &filter_record_batch(rows, &near.clone().into()).ok()?;
        let (named, probe, mut found) = (Named::of(rows), armed.probe.as_ref()?, Nominations::default());
        let moments: Vec<Moment> =
            near.set_indices().map(|row| moments.map_or(Moment::LATEST, |moments| moments[row])).collect();
        if moments.iter().any(|moment| moment.is_before) {
            // The check that flags one may come while this batch is still under way.
            let held = &self.holds(armed, rows, &|_| now) | &self.holds(armed, rows, &|_| Time(now.0 + MINUTE_MICROS));
            found.changed.extend(held.set_indices().filter(|row| moments[*row].is_before).map(|row| named.name(row)));
        }
        let old = &self.history(armed, rows, now) | &self.held_at_first(armed, rows);
        let is_new =
            BooleanBuffer::collect_bool(moments.len(), |row| moments[row] == Moment::LATEST && !old.value(row));
        if is_new.has_true() {
            let rows = &filter_record_batch(rows, &is_new.into()).ok()?;
            let (named, beginnings) = (Named::of(rows), probe.beginnings(rows, now, horizon));
            let beginnings = beginnings.unwrap_or_else(|_| vec![now; rows.num_rows()]);
            let settled =
                |row: usize| Time(named.changed_at[row].min(now.0) + if is_deadline { SETTLE_MICROS } else { 0 });
            found.due.extend((0..rows.num_rows()).map(|row| (beginnings[row].max(settled(row)), named.name(row))));
        }
        Some(found)
    }
}
