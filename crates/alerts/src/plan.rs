//! The enabled alerts, compiled for the rows as they are now and for whom each is judged.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::{BooleanBufferBuilder, RecordBatch};
use arrow::buffer::BooleanBuffer;
use itertools::Itertools;
use milepost_access::Directory;
use milepost_api::AlertRule;
use milepost_engine::rows::{Column, Part};
use milepost_engine::watch::Wanted;
use milepost_engine::{Caller, Result, RowTest, State};
use milepost_model::alerts::{summary, watched};
use milepost_model::definitions::{ActivityNo, ItemNo};
use milepost_model::time::Time;
use milepost_query::{Probe, Queries, Watch, audience};
use parking_lot::Mutex;

use crate::Alerts;
use crate::registry::Alert;

/// Rules run in the fold. A reader's is given this many rows at a time, and this long for a call and for each row.
const READERS_ROWS: usize = 1024;
const READERS_TIME: [Duration; 2] = [Duration::from_millis(2), Duration::from_micros(10)];
/// It is stopped once it is this far behind. One call counts for half at most, since the machine may have stalled.
const MAX_DEBT: Duration = Duration::from_secs(2);
/// How often a batch is halved in search of the rows that a rule fails on.
const MAX_FAILURES: usize = 1024;

/// One alert that can be judged.
pub(crate) struct Armed {
    pub(crate) number: u64,
    pub(crate) rule: AlertRule,
    pub(crate) summary: String,
    pub(crate) since: Time,
    /// For the caller whose rows it is judged on.
    pub(crate) queries: Queries,
    caller: Arc<Caller>,
    pub(crate) audience: Option<u64>,
    pub(crate) probe: Option<Probe>,
    pub(crate) awaited: Option<ItemNo>,
    debt: Mutex<Duration>,
}

impl Armed {
    pub(crate) fn is_stopped(&self) -> bool {
        *self.debt.lock() >= MAX_DEBT
    }

    fn charge(&self, took: Duration, rows: usize) {
        let (mut debt, allowed) = (self.debt.lock(), READERS_TIME[0] + READERS_TIME[1] * rows as u32);
        if !self.caller.reads_all() && *debt < MAX_DEBT {
            *debt = (*debt + took.min(MAX_DEBT / 2)).saturating_sub(allowed);
        }
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    shape: (u64, u64),
    edition: Option<u64>,
    directory: Arc<Directory>,
    pub(crate) armed: BTreeMap<u64, Arc<Armed>>,
    /// By alert, why it is not armed.
    pub(crate) problems: BTreeMap<u64, String>,
    pub(crate) wanted: BTreeMap<ActivityNo, Wanted>,
}

impl Plan {
    pub(crate) fn probes(&self) -> impl Iterator<Item = (&Arc<Armed>, &Probe)> {
        self.armed.values().filter_map(|armed| Some((armed, armed.probe.as_ref()?)))
    }
}

/// Those that the probes read, and those that name and date an instance.
pub(crate) fn columns<'a>(probes: impl IntoIterator<Item = &'a Probe>) -> Vec<Column> {
    let own = [Part::Id, Part::RunAt, Part::LastAt, Part::ChangedAt].map(Column::own);
    let read = probes.into_iter().flat_map(|probe| probe.columns().to_vec());
    own.into_iter().chain(read).unique_by(|column| column.part.stored_name()).collect()
}

impl Alerts {
    /// It is for `state` or for a later one, whose columns hold those of `state` too.
    pub(crate) fn plan(&self, state: &State) -> Arc<Plan> {
        let (mut plan, registry, directory) = (self.plan.lock(), self.registry(), self.access.directory());
        let is_current = plan.edition == Some(registry.edition) && Arc::ptr_eq(&plan.directory, &directory);
        if is_current && plan.shape >= state.shape() {
            return plan.clone();
        }
        let state = Arc::new(state.clone());
        let mut next = Plan { shape: state.shape(), edition: Some(registry.edition), directory, ..Plan::default() };
        for (number, alert) in registry.alerts.iter().filter(|(_, alert)| alert.enabled) {
            let known = plan.armed.get(number).filter(|armed| armed.since == alert.since && plan.shape == next.shape);
            let armed = alert.judged_for(&next.directory).and_then(|caller| match known {
                Some(armed) if *armed.caller == caller => Ok(armed.clone()),
                _ => self.arm(*number, alert, caller.into(), &state).map(Arc::new),
            });
            match armed {
                Ok(armed) => _ = next.armed.insert(*number, armed),
                Err(error) => _ = next.problems.insert(*number, error.to_string()),
            }
        }
        let wanted = |probes: Vec<&Probe>| Wanted {
            each_event: probes
                .iter()
                .filter(|it| !it.is_clocked)
                .flat_map(|it| it.columns())
                .map(|it| it.part)
                .unique_by(|part| part.stored_name())
                .collect(),
            columns: columns(probes),
        };
        let by_activity = next.probes().map(|(_, probe)| probe).into_group_map_by(|probe| probe.activity);
        next.wanted = by_activity.into_iter().map(|(activity, probes)| (activity, wanted(probes))).collect();
        *plan = next.into();
        plan.clone()
    }

    fn arm(&self, number: u64, alert: &Alert, caller: Arc<Caller>, state: &Arc<State>) -> Result<Armed> {
        // A channel that was removed must not stop the notices that go elsewhere.
        let (queries, rule) = (self.queries.for_caller(caller.clone()), watched(&alert.rule));
        let Watch { probe, awaited } = queries.watch(&rule, state.clone())?;
        let audience = audience(&rule, state.definitions(), &caller);
        Ok(Armed {
            number,
            summary: summary(&rule),
            rule,
            since: alert.since,
            queries,
            caller,
            audience,
            probe,
            awaited,
            debt: Mutex::default(),
        })
    }

    pub(crate) fn note_problem(&self, alert: u64, problem: String) {
        if self.problems.lock().insert(alert, problem).is_none() {
            tracing::warn!(alert, "an alert cannot be judged in full; see `milepost alerts`");
        }
    }

    /// As [`Probe::holds`]. A row that the rule fails on does not hold, and hides no other's answer.
    pub(crate) fn holds(&self, armed: &Armed, rows: &RecordBatch, clock: &dyn Fn(usize) -> Time) -> BooleanBuffer {
        let (all, mut failures) = (rows.num_rows(), 0);
        let step = if armed.caller.reads_all() { all.max(1) } else { READERS_ROWS };
        let mut parts = (0..all).step_by(step).rev().map(|first| (first, step.min(all - first))).collect_vec();
        let mut holds = BooleanBufferBuilder::new(all);
        while let Some((first, count)) = parts.pop() {
            let (probe, started) =
                (armed.probe.as_ref().filter(|_| !armed.is_stopped() && failures < MAX_FAILURES), Instant::now());
            let part = if count == all { rows } else { &rows.slice(first, count) };
            match probe.map(|probe| probe.holds(part, |row| clock(first + row))) {
                Some(Ok(part)) => holds.append_buffer(&part),
                Some(Err(_)) if count > 1 => {
                    parts.extend([(first + count / 2, count - count / 2), (first, count / 2)]);
                    failures += 1;
                }
                // The cause may quote a value, and others than the owner see an alert's problem.
                Some(Err(_)) => {
                    self.note_problem(
                        armed.number,
                        "it fails on some instances, and passes over them; try it to see why".into(),
                    );
                    holds.append_n(count, false);
                }
                None => holds.append_n(count, false),
            }
            armed.charge(started.elapsed(), count);
        }
        if armed.is_stopped() {
            self.note_problem(armed.number, "it held up incoming events, and was stopped; simplify it".into());
        }
        holds.finish()
    }
}
