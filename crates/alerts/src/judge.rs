//! The part that runs in the fold.
//!
//! A condition that no clock moves fires when an event takes an instance's row from not matching to matching. That needs
//! no state: a resend changes no row, and a new rule finds the rows that already match still matching.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use milepost_engine::watch::{IdRun, Judge, Transitions, Verdict, Wanted, Watcher};
use milepost_engine::{Result, State};
use milepost_model::alerts::history_end;
use milepost_model::definitions::ActivityNo;
use milepost_model::time::Time;
use parking_lot::Mutex;

use crate::Alerts;
use crate::deadlines::Nominations;
use crate::firings::{Firing, Named};
use crate::plan::{Armed, Plan};

struct BatchJudge {
    alerts: Arc<Alerts>,
    plan: Arc<Plan>,
    now: Time,
    firings: Mutex<BTreeMap<u64, Firing>>,
    nominations: Mutex<Vec<Nominations>>,
}

impl Watcher for Alerts {
    fn judge(self: Arc<Self>, state: &State) -> Box<dyn Judge> {
        let (firings, nominations) = Default::default();
        Box::new(BatchJudge { plan: self.plan(state), now: self.engine.now(), alerts: self, firings, nominations })
    }

    fn deployed(&self, state: &State) -> Result<()> {
        self.follow_definitions(state)
    }

    fn forget(&self, activity: ActivityNo, runs: &[IdRun]) -> Result<()> {
        self.forget_instances(activity, runs)
    }
}

impl BatchJudge {
    /// The rows that match with a recent event, and did not at the batch's step before. `None` if no row matches.
    fn newly_matching(
        &self,
        armed: &Armed,
        transitions: &Transitions<'_>,
        named: &Named<'_>,
    ) -> Option<BooleanBufferBuilder> {
        let holds = Some(self.alerts.holds(armed, &transitions.rows, &|_| self.now)).filter(BooleanBuffer::has_true)?;
        let (mut new, history_end) = (BooleanBufferBuilder::new(holds.len()), history_end(&armed.rule, self.now));
        new.append_buffer(&holds);
        for row in holds.set_indices() {
            let history = (named.last_at[row] < history_end.0).then_some(row);
            transitions.next[row].into_iter().chain(history).for_each(|row| new.set_bit(row, false));
        }
        Some(new)
    }

    fn see_matches<'a>(&self, alerts: impl Iterator<Item = &'a Armed>, transitions: &Transitions<'_>) -> Result<()> {
        let named = Named::of(&transitions.rows);
        let found = Vec::from_iter(alerts.filter_map(|it| Some((it, self.newly_matching(it, transitions, &named)?))));
        let Some(any) = found.iter().map(|(_, new)| new.finish_cloned()).reduce(|a, b| &a | &b) else { return Ok(()) };
        let (stored, becomes) = transitions.stored_before(&any)?;
        for (armed, mut new) in found {
            let held = self.alerts.holds(armed, &stored, &|_| self.now);
            held.set_indices().for_each(|row| new.set_bit(becomes[row], false));
            let mut firings = self.firings.lock();
            for row in new.finish().set_indices() {
                firings.entry(armed.number).or_insert_with(|| Firing::of(armed)).add(|| named.name(row));
            }
        }
        Ok(())
    }
}

impl Judge for BatchJudge {
    fn wants(&self, activity: ActivityNo) -> Option<&Wanted> {
        self.plan.wanted.get(&activity)
    }

    fn see(&self, activity: ActivityNo, transitions: Transitions<'_>) -> Result<()> {
        let own = |is_clocked| {
            let probes =
                self.plan.probes().filter(move |(_, it)| it.activity == activity && it.is_clocked == is_clocked);
            probes.map(|(armed, _)| &**armed)
        };
        self.see_matches(own(false), &transitions)?;
        let is_latest = |row: usize| transitions.next[row].is_none();
        let due = Vec::from_iter(
            own(true).map(|it| (it.number, self.alerts.nominate(it, &transitions.rows, is_latest, self.now))),
        );
        if !due.is_empty() {
            self.nominations.lock().push(Nominations { due, touched: transitions.touched });
        }
        Ok(())
    }

    fn finish(self: Box<Self>, new_rejects: u64) -> Verdict {
        let Self { alerts, plan, firings, nominations, .. } = *self;
        let (mut firings, nominations) = (firings.into_inner(), nominations.into_inner());
        for armed in plan.armed.values().filter(|armed| armed.rule.rejects && new_rejects > 0) {
            firings.insert(armed.number, Firing { count: new_rejects, ..Firing::of(armed) });
        }
        let records = firings.iter().map(|(alert, firing)| alerts.record(*alert, firing)).collect();
        let committed = move |state| {
            if !firings.is_empty() {
                alerts.announce(firings.into_keys());
            }
            let mut inbox = alerts.inbox.lock();
            inbox.nominations.extend(nominations);
            if plan.armed.values().any(|armed| armed.rule.measure.is_some()) && inbox.commits.add(state) {
                alerts.bells.levels.ring();
            }
        };
        Verdict { records, committed: Box::new(committed) }
    }
}
