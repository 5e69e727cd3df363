//! Alerts on a figure: a measure, a day's arrivals, the backlog, or how long a source has been silent.
//!
//! One fires when it rises, and is stored as *raised* in the same commit. It can fire again once it has fallen.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use milepost_api::Silent;
use milepost_engine::{Error, Result, State};
use milepost_model::alerts::{Schedule, is_over_line, period};
use milepost_model::time::{DAY_MICROS, Time};

use crate::Alerts;
use crate::clock::SafeClock;
use crate::firings::Firing;
use crate::plan::{Armed, Plan};
use crate::registry::{Alert, Memory};

const QUEUED_COMMITS: usize = 256;
/// Measures get one part in this many of a core's time, and can save up some.
const TIME_SHARE: u32 = 25;
/// They get less while more events than this wait to be folded, since any reading is then stale.
const LONG_BACKLOG: u64 = 100_000;
const TIME_SHARE_IN_BACKLOG: u32 = 100;
const SAVED_TIME: Duration = Duration::from_secs(1);
/// A rule that takes longer pays for the rest alone, so that the others are still read.
const SHARED_TIME: Duration = Duration::from_millis(250);
/// Windows slide, so measures are also read this often with no commit.
const IDLE_MICROS: i64 = 2_000_000;
/// Sources could not send while the server was down, and get this long after it starts.
const START_GRACE_MICROS: i64 = 60_000_000;
/// A day that ended while the server was down is judged for this long.
const DAYS_BACK: usize = 7;

/// The states whose measures are still to be read. Each holds rows in memory, so only the latest waits for long.
#[derive(Default)]
pub(crate) struct Commits {
    states: VecDeque<Arc<State>>,
    is_behind: bool,
}

impl Commits {
    /// Says whether it can be read at once.
    pub(crate) fn add(&mut self, state: Arc<State>) -> bool {
        if self.is_behind || self.states.len() == QUEUED_COMMITS {
            self.states.clear();
        }
        self.states.push_back(state);
        !self.is_behind
    }
}

#[derive(Default)]
pub(crate) struct Meter {
    clock: SafeClock,
    /// While a backlog lasts, it stands still.
    safe_time: Option<Time>,
    /// When the time that measures have used is paid off.
    rested_at: Option<Instant>,
    /// The same for each slow rule.
    resting: BTreeMap<u64, Instant>,
    /// The time, and the events folded, at the last reading.
    read_at: (Time, u64),
}

/// What is raised now, each with the remark that its rising gets.
type Raised = BTreeMap<String, String>;

impl Meter {
    pub(crate) fn step(&mut self, alerts: &Alerts) -> Result<()> {
        let (safe, plan) = (self.clock.read(&alerts.engine), alerts.plan(&alerts.engine.state()));
        for armed in plan.armed.values() {
            match (&armed.rule.silent, armed.rule.backlog_above, &safe) {
                (Some(silent), _, Some((now, state))) => {
                    let is_starting =
                        (now.0 - alerts.started_at.0).abs() < START_GRACE_MICROS && armed.since < alerts.started_at;
                    alerts.settle(armed, *now, |memory| {
                        let mut silent = silent_sources(armed, silent, state, *now, memory);
                        silent.retain(|name, _| !is_starting || memory.raised.contains_key(name));
                        Ok(silent)
                    })?;
                }
                (_, Some(line), _) => {
                    let backlog = alerts.engine.backlog();
                    let over = (backlog > line).then(|| (String::new(), format!("It is {backlog}.")));
                    alerts.settle(armed, alerts.engine.now(), |_| Ok(over.into_iter().collect()))?;
                }
                (_, _, Some((now, state))) if armed.rule.expect.is_some() => {
                    _ = self.timed(armed, || alerts.judge_days(armed, state, *now))?
                }
                _ => {}
            }
        }
        self.safe_time = safe.as_ref().map(|(now, _)| *now).or(self.safe_time);
        self.read_measures(alerts, &plan, safe.map(|(_, state)| state))
    }

    fn read_measures(&mut self, alerts: &Alerts, plan: &Plan, latest: Option<Arc<State>>) -> Result<()> {
        let Some(now) = self.safe_time else { return Ok(()) };
        let latest = latest.filter(|_| (now.0 - self.read_at.0.0).abs() >= IDLE_MICROS);
        let (Some(state), started) = (self.next_state(alerts, latest), Instant::now()) else { return Ok(()) };
        self.read_at = (now, state.folded_events());
        // A state from before a deployment may lack what a rule names.
        let is_current = state.definitions_version() == alerts.engine.state().definitions_version();
        let share = if alerts.engine.backlog() > LONG_BACKLOG { TIME_SHARE_IN_BACKLOG } else { TIME_SHARE };
        let mut rested_at = self.rested_at.unwrap_or(started).max(started);
        for armed in plan.armed.values().filter(|armed| armed.rule.measure.is_some() && is_current) {
            alerts.queries.sound_state()?;
            rested_at += self
                .timed(armed, || alerts.settle(armed, now, |memory| over_line(armed, &state, now, memory)))?
                * share;
        }
        self.rested_at = Some(rested_at);
        alerts.bells.levels.ring();
        Ok(())
    }

    /// Judges a rule unless it is resting. Gives the part of its time that all pay for.
    fn timed(&mut self, armed: &Armed, judge: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let started = Instant::now();
        self.resting.retain(|_, until| *until > started);
        if self.resting.contains_key(&armed.number) {
            return Ok(Duration::ZERO);
        }
        judge()?;
        let took = started.elapsed();
        self.resting.extend(took.checked_sub(SHARED_TIME).map(|own| (armed.number, started + own * TIME_SHARE)));
        Ok(took.min(SHARED_TIME))
    }

    /// The next commit, or else `latest`.
    fn next_state(&self, alerts: &Alerts, latest: Option<Arc<State>>) -> Option<Arc<State>> {
        let commits = &mut alerts.inbox.lock().commits;
        commits.is_behind = self.rested_at.is_some_and(|at| at > Instant::now() + SAVED_TIME * TIME_SHARE);
        if commits.is_behind {
            commits.states.drain(..commits.states.len().saturating_sub(1));
            return None;
        }
        commits.states.retain(|state| state.folded_events() >= self.read_at.1);
        commits.states.pop_front().or(latest)
    }
}

/// A clock that is set back must not lower what would then rise again.
fn clock_for(memory: &Memory, key: &str, now: Time) -> Time {
    memory.raised.get(key).map_or(now, |at| now.max(*at))
}

fn over_line(armed: &Armed, state: &Arc<State>, now: Time, memory: &Memory) -> Result<Raised> {
    let value = armed.queries.total(&armed.rule, state.clone(), clock_for(memory, "", now), None)?;
    let over = value.filter(|value| is_over_line(&armed.rule, *value));
    Ok(over.map(|value| (String::new(), format!("It is {}.", (value * 1e6).round() / 1e6))).into_iter().collect())
}

fn silent_sources(armed: &Armed, rule: &Silent, state: &State, now: Time, memory: &Memory) -> Raised {
    let allowed = period("for", rule.period.as_deref()).ok().flatten();
    let is_past = |since: Time, name: &str| allowed.map(|allowed| clock_for(memory, name, now).0 - since.0 >= allowed);
    let sources = || state.sources(now).filter(|source| rule.source.as_ref().is_none_or(|name| *name == source.name));
    let silent = sources().filter_map(|source| {
        let last = Time::parse(&source.last_received_at, None).ok()?;
        let is_expected = source.is_expected() || (rule.source.is_some() && !source.retired);
        let is_unchanged = memory.raised.get(&source.name).is_some_and(|at| last < *at && now < *at);
        let is_silent = is_past(last, &source.name).unwrap_or(source.silent || is_unchanged);
        (is_silent && is_expected)
            .then(|| (source.name.clone(), format!("The source {} has been silent since {last}.", source.name)))
    });
    let is_overdue = |name: &&String| {
        is_past(armed.since, name).unwrap_or(clock_for(memory, name, now).0 - armed.since.0 > DAY_MICROS)
    };
    let unheard = rule.source.iter().filter(|_| sources().next().is_none()).filter(is_overdue);
    silent.chain(unheard.map(|name| (name.clone(), format!("The source {name} has never sent anything.")))).collect()
}

impl Alerts {
    /// `judge` changes the alert's memory, and gives the remarks that fire. A rule that fails is that alert's problem alone.
    fn remember(&self, armed: &Armed, judge: impl FnOnce(&mut Memory) -> Result<Vec<String>>) -> Result<()> {
        let Some(before) = self.current(armed) else { return Ok(()) };
        let mut memory = before.memory.clone();
        let remarks = match judge(&mut memory) {
            Err(error @ (Error::Unavailable(_) | Error::Damaged(_))) => return Err(error),
            Err(_) => {
                self.note_problem(armed.number, "its figure cannot be worked out; try it to see why".into());
                return Ok(());
            }
            Ok(remarks) => remarks,
        };
        self.problems.lock().remove(&armed.number);
        if memory == before.memory {
            return Ok(());
        }
        let mut books = self.books.lock();
        let Some(alert) = self.current(armed) else { return Ok(()) };
        let records = remarks
            .into_iter()
            .map(|remark| self.record(armed.number, &Firing { count: 1, remark, ..Firing::of(armed) }));
        self.save(&mut books, vec![(armed.number, Some(Alert { memory, ..Alert::clone(&alert) }))], records.collect())?;
        self.announce([armed.number]);
        Ok(())
    }

    fn settle(&self, armed: &Armed, now: Time, raised: impl FnOnce(&Memory) -> Result<Raised>) -> Result<()> {
        self.remember(armed, |memory| {
            let mut raised = raised(memory)?;
            memory.raised.retain(|key, _| raised.remove(key).is_some());
            memory.raised.extend(raised.keys().map(|key| (key.clone(), now)));
            Ok(raised.into_values().collect())
        })
    }

    fn judge_days(&self, armed: &Armed, state: &Arc<State>, now: Time) -> Result<()> {
        self.remember(armed, |memory| {
            let schedule = Schedule::of(&armed.rule, state.definitions()).map_err(Error::Invalid)?;
            let mut days = schedule.ending_between(armed.since.max(Time(now.0 - DAYS_BACK as i64 * DAY_MICROS)), now);
            days.retain(|day| !memory.judged_days.contains(&day.end));
            let mut remarks = Vec::new();
            for day in days {
                self.queries.sound_state()?;
                let count = armed.queries.total(&armed.rule, state.clone(), now, Some(&day))?.unwrap_or(0.0) as u64;
                let is_short = armed.rule.expect.as_ref().is_some_and(|expect| count < expect.at_least);
                remarks.extend(is_short.then(|| format!("{count} had come by {}.", day.end)));
                memory.judged_days.push(day.end);
            }
            // With room for the days of a clock that ran ahead and was set right.
            memory.judged_days.drain(..memory.judged_days.len().saturating_sub(4 * DAYS_BACK));
            Ok(remarks)
        })
    }
}
