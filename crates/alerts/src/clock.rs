//! The time by which alerts may say that something has not happened.

use std::collections::VecDeque;
use std::sync::Arc;

use milepost_engine::{Engine, State};
use milepost_model::time::Time;

/// The latest time up to which every accepted event has been folded.
#[derive(Default)]
pub(crate) struct SafeClock {
    /// Times, each with how many events had been accepted by then.
    marks: VecDeque<(Time, u64)>,
}

impl SafeClock {
    /// Also gives a state that holds those events. `None` if it has not moved since the last reading.
    pub(crate) fn read(&mut self, engine: &Engine) -> Option<(Time, Arc<State>)> {
        let (now, accepted) = (engine.now(), engine.accepted_events());
        self.marks.pop_back_if(|(_, count)| *count == accepted);
        self.marks.push_back((now, accepted));
        let state = engine.state();
        let folded = self.marks.partition_point(|(_, accepted)| *accepted <= state.folded_events());
        self.marks.drain(..folded).next_back().map(|(time, _)| (time, state))
    }
}
