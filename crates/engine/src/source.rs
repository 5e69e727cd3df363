//! What is known of one sender, and whether it has fallen silent.

use milepost_api::Retire;
use milepost_model::event::Event;
use milepost_model::names::{quote, suggest};
use milepost_model::time::{DAY_MICROS, Time};
use milepost_store::Changes;
use serde::{Deserialize, Serialize};

use crate::{Engine, Error, Result, State};

/// No shorter pause is a silence.
const SHORTEST_SILENCE_MICROS: i64 = 15 * 60 * 1_000_000;
/// Long enough to remember a weekend or a month's end, so that one outage is forgotten and they are not.
const PAUSE_KEPT_MICROS: i64 = 35 * DAY_MICROS;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub(crate) events: u64,
    pub(crate) resends: u64,
    pub(crate) corrections: u64,
    last_at: Option<Time>,
    last_arrival: Time,
    /// The longest pause between two arrivals in the period before this one, and in this one.
    pauses: [i64; 2],
    retired: bool,
}

fn shown_name(name: &str) -> &str {
    if name.is_empty() { "(unnamed)" } else { name }
}

impl Engine {
    /// That is durable when this returns.
    pub async fn retire(&self, request: Retire) -> Result<()> {
        self.blocking(move |core| {
            let _committing = core.committing.lock();
            let mut next = State::clone(&core.state());
            let names = || next.sources.keys().map(|name| shown_name(name));
            if !names().any(|name| name == request.source) {
                let hint = suggest(&request.source, names());
                return Err(Error::NotFound(format!("there is no source {}; {hint}", quote(&request.source))));
            }
            next.sources.iter_mut().for_each(|(name, source)| source.retired |= shown_name(name) == request.source);
            core.commit(next, Changes::default())
        })
        .await
    }
}

impl Source {
    /// A reject that someone replays says nothing about whether its source is alive.
    pub(crate) fn take(&mut self, event: &Event<'_>, is_replay: bool) {
        self.events += 1;
        if !is_replay || self.last_at.is_none() {
            self.arrive(event.arrival);
        }
        self.last_at = self.last_at.max(Some(event.at));
    }

    fn arrive(&mut self, at: Time) {
        if self.last_at.is_some() && at > self.last_arrival {
            if at.0 / PAUSE_KEPT_MICROS != self.last_arrival.0 / PAUSE_KEPT_MICROS {
                self.pauses = [self.pauses[1], 0];
            }
            self.pauses[1] = self.pauses[1].max(at.0 - self.last_arrival.0);
        }
        (self.last_arrival, self.retired) = (self.last_arrival.max(at), false);
    }

    fn is_silent(&self, now: Time) -> bool {
        let longest = self.pauses[0].max(self.pauses[1]);
        now.0 - self.last_arrival.0 > (longest + longest / 2).max(SHORTEST_SILENCE_MICROS)
    }

    pub(crate) fn report(&self, name: &str, now: Time) -> milepost_api::Source {
        let source = milepost_api::Source {
            name: shown_name(name).into(),
            events: self.events,
            resends: self.resends,
            corrections: self.corrections,
            last_event_at: self.last_at.unwrap_or_default().to_string(),
            last_received_at: self.last_arrival.to_string(),
            silent: false,
            retired: self.retired,
        };
        milepost_api::Source { silent: self.is_silent(now) && source.is_expected(), ..source }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = DAY_MICROS / 24;

    fn heard(hours: impl IntoIterator<Item = i64>) -> Source {
        let mut source = Source::default();
        for hour in hours {
            source.arrive(Time(hour * HOUR));
            source.last_at = Some(Time(0));
        }
        source
    }

    #[test]
    fn silence_is_judged_by_the_pauses_of_late() {
        let silent_after =
            |source: Source| (0..).find(|hours| source.is_silent(Time(source.last_arrival.0 + hours * HOUR)));
        assert_eq!(silent_after(heard([5])), Some(1));
        assert_eq!(silent_after(heard((0..10).map(|day| day * 24))), Some(37));
        assert_eq!(silent_after(heard([0].into_iter().chain(100..200))), Some(151));
        assert_eq!(silent_after(heard([0].into_iter().chain(100..2000))), Some(2));
        let is_silent = |name, retired| Source { retired, ..heard([5]) }.report(name, Time(99 * HOUR)).silent;
        assert_eq!([is_silent("erp", false), is_silent("erp", true), is_silent("import", false)], [true, false, false]);
    }
}
