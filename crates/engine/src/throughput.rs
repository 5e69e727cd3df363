//! How many events became visible lately. It is kept in memory only.

use std::collections::VecDeque;

use milepost_model::time::Time;

use crate::clock::Clock;

const STEP_SECONDS: i64 = 10;
const STEP_MICROS: i64 = STEP_SECONDS * 1_000_000;
const STEPS: usize = 360;

pub(crate) struct Throughput {
    /// The last is the step under way.
    events: VecDeque<u64>,
    step: i64,
}

impl Default for Throughput {
    fn default() -> Self {
        Self { events: [0].into(), step: Clock::now().0 / STEP_MICROS }
    }
}

impl Throughput {
    pub(crate) fn add(&mut self, now: Time, events: u64) {
        let passed = (now.0 / STEP_MICROS - self.step).max(0);
        self.step += passed;
        self.events.extend(std::iter::repeat_n(0, (passed as usize).min(STEPS)));
        self.events.drain(..self.events.len().saturating_sub(STEPS));
        self.events.back_mut().into_iter().for_each(|count| *count += events);
    }

    pub(crate) fn report(&mut self, now: Time) -> milepost_api::Throughput {
        self.add(now, 0);
        milepost_api::Throughput {
            from: Time((self.step + 1 - self.events.len() as i64) * STEP_MICROS).to_string(),
            step_seconds: STEP_SECONDS as u64,
            events: self.events.iter().copied().collect(),
        }
    }
}
