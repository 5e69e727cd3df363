//! The rows that a cluster's instances pass through, event by event, for alerts to judge.

use std::sync::Arc;

use milepost_model::correlation::{Correlation, Group};
use milepost_model::definitions::Activity;
use milepost_model::time::Time;

use crate::Result;
use crate::rows::{self, Part};
use crate::watch::{Moment, Transitions, Wanted};

/// Each step works out every row of the group. Past these sizes it takes several events, so the cost stays linear.
const EVENTS_PER_STEP: usize = 256;
const INSTANCES_PER_STEP: usize = 8;
const UNSEALED_EVENTS: usize = 16;

#[derive(Default)]
pub(super) struct Trail {
    packed: Vec<(u64, Arc<[u8]>)>,
    /// Each with the arrival of the instance's oldest event, by which its next row is found.
    moments: Vec<(Moment, Time)>,
    /// The rows of the step before, by that arrival.
    previous: Vec<(Time, usize)>,
}

impl Trail {
    /// Takes the steps up to the last. The group's events from `known` on are new. It reorders them.
    pub(super) fn retrace(&mut self, group: &mut Group<'_>, known: usize, activity: &Activity, wanted: &Wanted) {
        let with_steps = wanted.columns.iter().any(|column| column.part == Part::Steps);
        let (mut new, spans) = (group.events.split_off(known).into_iter(), group.spans.clone());
        let (mut sealed, mut kept) = (Vec::new(), known);
        while new.len() > 0 {
            if group.events.len() > 2 * kept + UNSEALED_EVENTS {
                sealed.extend(group.seal(activity));
                kept = group.events.len();
            }
            if !group.events.is_empty() {
                let (correlation, first) = (Correlation::of(group, activity), self.moments.len());
                let rows = rows::pack(group, &correlation, &correlation.instances, activity, false, with_steps);
                self.add(group, &correlation, rows, first == 0 && known > 0);
                self.previous.clear();
                self.previous.extend((first..self.moments.len()).map(|row| (self.moments[row].1, row)));
                self.previous.sort_unstable();
            }
            let stride = 1 + group.events.len() / EVENTS_PER_STEP + self.previous.len() / INSTANCES_PER_STEP;
            group.events.extend(new.by_ref().take(if wanted.each_event { stride } else { usize::MAX }));
        }
        group.events.extend(sealed);
        group.spans = spans;
    }

    pub(super) fn add(&mut self, group: &Group<'_>, correlation: &Correlation, rows: Arc<[u8]>, is_before: bool) {
        for instance in &correlation.instances {
            let mut oldest = Time(i64::MAX);
            for event in instance.history(group) {
                oldest = oldest.min(event.arrival);
                if let Ok(index) = self.previous.binary_search_by_key(&event.arrival, |(arrival, _)| *arrival) {
                    self.moments[self.previous[index].1].0.next = Some(self.moments.len() as u32);
                }
            }
            self.moments.push((Moment { is_before, next: None }, oldest));
        }
        self.packed.push((0, rows));
    }

    pub(super) fn join(trails: impl Iterator<Item = Self>, wanted: &Wanted) -> Result<Transitions> {
        let (mut packed, mut moments) = (Vec::new(), Vec::new());
        for trail in trails {
            let first = moments.len() as u32;
            let moved = |(moment, _): (Moment, _)| Moment { next: moment.next.map(|row| first + row), ..moment };
            moments.extend(trail.moments.into_iter().map(moved));
            packed.extend(trail.packed);
        }
        Ok(Transitions { rows: rows::batch_from(&packed, &wanted.columns)?, moments })
    }
}
