//! The part that runs in the fold.
//!
//! A condition that no clock moves fires when an event takes an instance's row from not matching to matching. That needs
//! no state: a resend changes no row, and a new rule finds the rows that already match still matching.

use std::collections::BTreeMap;
use std::sync::Arc;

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
    nominations: Mutex<Vec<(u64, Nominations)>>,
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
    fn see_matches(&self, armed: &Armed, Transitions { rows, moments }: &Transitions, named: &Named<'_>) {
        let holds = self.alerts.holds(armed, rows, &|_| self.now);
        if !holds.has_true() {
            return;
        }
        let (mut held_before, history_end) = (vec![false; moments.len()], history_end(&armed.rule, self.now));
        holds.set_indices().filter_map(|row| moments[row].next).for_each(|next| held_before[next as usize] = true);
        let is_news =
            |row: &usize| !moments[*row].is_before && !held_before[*row] && named.last_at[*row] >= history_end.0;
        let mut firings = self.firings.lock();
        for row in holds.set_indices().filter(is_news) {
            firings.entry(armed.number).or_insert_with(|| Firing::of(armed)).add(|| named.name(row));
        }
    }
}

impl Judge for BatchJudge {
    fn wants(&self, activity: ActivityNo) -> Option<&Wanted> {
        self.plan.wanted.get(&activity)
    }

    fn see(&self, activity: ActivityNo, transitions: &Transitions) {
        let named = Named::of(&transitions.rows);
        for (armed, probe) in self.plan.probes().filter(|(_, probe)| probe.activity == activity) {
            if !probe.is_clocked {
                self.see_matches(armed, transitions, &named);
            } else if let Some(found) =
                self.alerts.nominate(armed, &transitions.rows, Some(&transitions.moments), self.now)
            {
                self.nominations.lock().push((armed.number, found));
            }
        }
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
