//! Conditions that the clock can make true: deadlines, and any `when` that reads the time.
//!
//! A pending deadline is stored nowhere: it is a row. A scan now and then, and the fold for the rows that change,
//! *nominate* those that will hold soon. When its time comes, a nominee is read from the store and judged. A *flag* says
//! that it has fired, and goes when it no longer holds.

mod check;
mod flags;
mod nominate;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use milepost_api::Source;
use milepost_engine::{Result, State};
use milepost_model::alerts::period;
use milepost_model::time::{DAY_MICROS, Time};
use milepost_query::Probe;

use self::check::Outage;
pub(crate) use self::flags::Flags;
pub(crate) use self::nominate::Nominations;
use crate::Alerts;
use crate::clock::SafeClock;
use crate::firings::Name;
use crate::plan::{Armed, Plan, columns};

const MINUTE_MICROS: i64 = 60_000_000;
/// Nominations reach twice as far ahead.
const SCAN_EVERY_MICROS: i64 = 15 * MINUTE_MICROS;
/// A source that is back needs a moment to send what it has kept.
const RECOVERY_MICROS: i64 = MINUTE_MICROS;
/// The time of a nominee that may have a flag. It is checked at once, even in an outage.
const AT_ONCE: Time = Time::EARLIEST;

#[derive(Default)]
struct Queue {
    /// What the scan was for, and when.
    scanned: Option<(Arc<Armed>, Time)>,
    due: BTreeSet<(Time, Name)>,
    silence_seen_at: Option<Time>,
}

#[derive(Default)]
pub(crate) struct Timer {
    clock: SafeClock,
    queues: BTreeMap<u64, Queue>,
}

fn clocked(plan: &Plan) -> impl Iterator<Item = (&Arc<Armed>, &Probe)> {
    plan.probes().filter(|(_, probe)| probe.is_clocked)
}

impl Timer {
    pub(crate) fn step(&mut self, alerts: &Alerts) -> Result<()> {
        let safe = self.clock.read(&alerts.engine);
        let nominated = std::mem::take(&mut alerts.inbox.lock().nominations);
        for Nominations { due, touched } in nominated {
            for (number, due) in due {
                self.queues.entry(number).or_default().due.extend(due);
            }
            // Only this thread adds flags, so any that it adds later goes by rows that hold these events.
            for (number, name) in alerts.books.lock().flags.touched(&touched) {
                self.queues.entry(number).or_default().due.insert((AT_ONCE, name));
            }
        }
        let plan = alerts.plan(&alerts.engine.state());
        self.queues.retain(|number, _| plan.armed.contains_key(number));
        self.scan(alerts, &plan)?;
        let Some((now, state)) = safe.filter(|(_, state)| !state.reworking()) else { return Ok(()) };
        let judge = |(armed, probe): (&Arc<Armed>, _)| {
            self.queues.entry(armed.number).or_default().judge(alerts, armed, probe, &state, now)
        };
        clocked(&plan).map(judge).collect_vec().into_iter().collect()
    }

    /// Reads each activity's rows once for all of its alerts, if one of them needs that.
    fn scan(&mut self, alerts: &Alerts, plan: &Plan) -> Result<()> {
        let now = alerts.engine.now();
        let is_fresh = |armed: &Arc<Armed>| {
            let scanned = self.queues.get(&armed.number).and_then(|queue| queue.scanned.as_ref());
            scanned
                .is_some_and(|(then, at)| Arc::ptr_eq(then, armed) && (0..SCAN_EVERY_MICROS).contains(&(now.0 - at.0)))
        };
        for activity in
            clocked(plan).filter(|(armed, _)| !is_fresh(armed)).map(|(_, it)| it.activity).unique().collect_vec()
        {
            // The batch that is under way may not have known of a new alert.
            alerts.engine.await_batch();
            let state = alerts.queries.sound_state()?;
            if state.reworking() || !std::ptr::eq(&*alerts.plan(&state), plan) {
                return Ok(());
            }
            let own = clocked(plan).filter(|(_, probe)| probe.activity == activity).collect_vec();
            let columns = columns(own.iter().map(|(_, probe)| *probe));
            for piece in state.table(activity).segments.iter().flat_map(|segment| segment.pieces()) {
                piece.each_batch(&columns, |rows| {
                    for (armed, _) in &own {
                        let due = alerts.nominate(armed, &rows, |_| true, now);
                        self.queues.entry(armed.number).or_default().due.extend(due);
                    }
                    Ok(())
                })?;
            }
            for (armed, _) in own {
                let queue = self.queues.entry(armed.number).or_default();
                queue.due.extend(alerts.books.lock().flags.names(armed.number).map(|name| (AT_ONCE, name)));
                queue.scanned = Some((armed.clone(), now));
            }
        }
        Ok(())
    }
}

/// Says which sources of the awaited milestone have sent nothing for too long, and whether the status calls all of them silent.
fn silence(armed: &Armed, probe: &Probe, state: &State, now: Time) -> (String, bool) {
    let Some((awaited, overdue)) = armed.awaited.zip(armed.rule.overdue.as_ref()) else { return Default::default() };
    let allowed = period("within", Some(&overdue.within)).ok().flatten().unwrap_or(i64::MAX);
    let is_sender = |it: &Source| state.senders(probe.activity, awaited).contains(&it.name) && it.is_expected();
    let senders = state.sources(now).filter(is_sender).collect_vec();
    let is_quiet = |it: &Source| Time::parse(&it.last_received_at, None).is_ok_and(|last| now.0 - last.0 >= allowed);
    let quiet = senders.iter().filter(|it| it.silent || is_quiet(it));
    let remark = |it: &Source| {
        format!("The source {}, which reports {}, has been silent since {}.", it.name, overdue.to, it.last_received_at)
    };
    (quiet.map(remark).join(" "), !senders.is_empty() && senders.iter().all(|it| it.silent))
}

impl Queue {
    fn judge(&mut self, alerts: &Alerts, armed: &Armed, probe: &Probe, state: &State, now: Time) -> Result<()> {
        let Some(told_at) = alerts.current(armed).map(|alert| alert.memory.outage_told_at) else { return Ok(()) };
        // Nothing holds for a rule that was stopped, and that must resolve nothing.
        if armed.is_stopped() || (told_at.is_none() && self.due.first().is_none_or(|(at, _)| *at > now)) {
            return Ok(());
        }
        let (mut remark, is_silent) = silence(armed, probe, state, now);
        if is_silent {
            self.silence_seen_at = Some(now);
            remark += " Until it is back, those that follow are told of once a day.";
        }
        let is_recovering = self.silence_seen_at.is_some_and(|at| (0..RECOVERY_MICROS).contains(&(now.0 - at.0)));
        // What falls due in an outage waits for its end, when the source's own backlog may settle it.
        let (outage, until) = match told_at {
            Some(at) if is_recovering && (0..DAY_MICROS).contains(&(now.0 - at.0)) => (Outage::Held, AT_ONCE),
            _ => (if is_silent { Outage::Begun } else { Outage::None }, now),
        };
        let nominees =
            self.due.iter().take_while(|(at, _)| *at <= until).map(|(_, name)| name).unique().cloned().collect_vec();
        alerts.check(armed, probe, &nominees, now, remark.trim(), outage)?;
        self.due = self.due.split_off(&(Time(until.0 + 1), (String::new(), Time(i64::MIN))));
        Ok(())
    }
}
