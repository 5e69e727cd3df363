//! What can be said of an alert's rule without looking at a row. The query layer checks the names that it uses.

mod schedule;
mod words;

use milepost_api::{AlertKind, AlertRule};

pub use self::schedule::Schedule;
pub use self::words::summary;
use crate::definitions::Definitions;
use crate::limits;
use crate::time::{self, DAY_MICROS, Period, Time};

const HISTORY_MICROS: i64 = 30 * DAY_MICROS;
const MINUTE_MICROS: i64 = 60_000_000;
const NOTICES_AT_ONCE: i64 = 20;
const MESSAGE_CHARS: usize = 4000;

/// The key that is wrong, and an error of the form "what is wrong; what to do".
pub type Fault = (&'static str, String);

pub fn period(key: &'static str, text: Option<&str>) -> Result<Option<i64>, Fault> {
    text.map(|text| Period::parse(text).map(|period| period.micros).map_err(|error| (key, error))).transpose()
}

/// What happened before this is history.
pub fn history_end(rule: &AlertRule, now: Time) -> Time {
    let age = period("ignore_older_than", rule.ignore_older_than.as_deref()).ok().flatten();
    Time(now.0.saturating_sub(age.unwrap_or(HISTORY_MICROS)).max(Time::EARLIEST.0))
}

/// Whether a measure's value is over one of the rule's lines.
pub fn is_over_line(rule: &AlertRule, value: f64) -> bool {
    rule.above.is_some_and(|line| value > line) || rule.below.is_some_and(|line| value < line)
}

/// Lets a number of notices go at once, and then one for each gap.
pub struct Pace {
    gap_micros: i64,
    at_once: i64,
}

impl Pace {
    pub fn of(rule: &AlertRule) -> Self {
        match period("at_most_every", rule.at_most_every.as_deref()).ok().flatten() {
            Some(gap_micros) => Self { gap_micros: gap_micros.min(366 * DAY_MICROS), at_once: 1 },
            None if rule.rejects => Self { gap_micros: 60 * MINUTE_MICROS, at_once: 1 },
            None => Self { gap_micros: MINUTE_MICROS, at_once: NOTICES_AT_ONCE },
        }
    }

    pub fn is_faster_than_usual(&self) -> bool {
        self.gap_micros < MINUTE_MICROS
    }

    /// `rested_at` is when the full number could go again. Gives what it becomes, if a notice may go now.
    pub fn take(&self, rested_at: Time, now: Time) -> Option<Time> {
        let (owed, most) = ((rested_at.0 - now.0).max(0), self.at_once * self.gap_micros);
        // More can be owed only if the clock was set back.
        let owed = if owed > most { 0 } else { owed };
        (owed + self.gap_micros <= most).then_some(Time(now.0 + owed + self.gap_micros))
    }
}

/// The rule without what only shapes its notices. An alert keeps its state for as long as this stays the same.
pub fn watched(rule: &AlertRule) -> AlertRule {
    let (message, priority, notify, enabled, at_most_every) = Default::default();
    AlertRule { message, priority, notify, enabled, at_most_every, ..rule.clone() }
}

pub fn check(rule: &AlertRule, definitions: &Definitions) -> Result<(), Fault> {
    let refuse = |wrong: bool, key, error: &str| if wrong { Err((key, error.to_owned())) } else { Ok(()) };
    let (kind, narrows) = (rule.kind(), rule.when.is_some() || rule.filter.is_some() || !rule.slice.is_empty());
    let bytes = serde_json::to_vec(rule).map_or(0, |json| json.len());
    refuse(
        bytes > limits::RULE_BYTES,
        "",
        &format!("a rule has at most {} KiB; shorten it", limits::RULE_BYTES >> 10),
    )?;
    let long = format!("a message has at most {MESSAGE_CHARS} characters; shorten it");
    refuse(rule.message.chars().count() > MESSAGE_CHARS, "message", &long)?;
    refuse(rule.kinds().count() > 1, "", "it watches for several things; make an alert for each")?;
    let idle = "it watches for nothing; give it when, overdue, measure, expect, silent, backlog_above or rejects";
    refuse(kind == AlertKind::Match && !narrows, "", idle)?;
    let has_subject = rule.view.is_some() || rule.activity.is_some();
    let general = "it is about the whole server; leave out view, activity, when, filter and slice";
    refuse(kind.is_about_server() && (has_subject || narrows), "", general)?;
    refuse(!kind.is_about_server() && !has_subject, "", "it names no activity; add activity = …")?;

    let has_line = rule.above.is_some() || rule.below.is_some();
    refuse(kind == AlertKind::Measure && !has_line, "measure", "it has no line to cross; add above = … or below = …")?;
    let stray = kind != AlertKind::Measure && (has_line || rule.window.is_some());
    refuse(stray, "", "above, below and window go with a measure; add measure = …")?;
    refuse(rule.time.is_some() && rule.window.is_none(), "time", "time goes with a window; add window = …")?;
    let crossed = rule.above.zip(rule.below).is_some_and(|(above, below)| above < below);
    refuse(crossed, "above", "every value is above the one line or below the other; swap them")?;

    period("window", rule.window.as_deref())?;
    period("ignore_older_than", rule.ignore_older_than.as_deref())?;
    period("at_most_every", rule.at_most_every.as_deref())?;
    period("silent", rule.silent.as_ref().and_then(|silent| silent.period.as_deref()))?;
    rule.zone.as_deref().map(time::zone).transpose().map_err(|error| ("zone", error))?;
    if kind == AlertKind::Expect {
        Schedule::of(rule, definitions).map_err(|error| ("expect", error))?;
    }
    let mut channels = rule.notify.iter().map(|name| definitions.channels.named("channel", name));
    channels.try_for_each(|found| found.map(drop)).map_err(|error| ("notify", error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_one_notice_a_minute() {
        let (pace, mut rested_at) = (Pace::of(&AlertRule::default()), Time(0));
        let mut goes = |second: &i64| pace.take(rested_at, Time(second * 1_000_000)).map(|at| rested_at = at).is_some();
        let seconds = [1_000_000; 30].into_iter().chain(1_000_001..1_000_130).chain([5]);
        let sent: Vec<i64> = seconds.filter(&mut goes).collect();
        assert_eq!(sent, [&[1_000_000; 20][..], &[1_000_060, 1_000_120, 5]].concat());
    }
}
