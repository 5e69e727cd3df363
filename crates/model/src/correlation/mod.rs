//! The rules that turn a set of events into instances. `docs/events.md` states them for users.
//!
//! The unit of work is a [`Group`]: the events of all runs that continuations tie together, refused ones
//! included. No event outside a group bears on its instances, so adding an event needs only the groups of the
//! IDs that it names. A group is nearly always one instance.

mod instances;
mod resends;
mod runs;
mod seal;
mod steps;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use self::instances::{Conflict, Correlation, Instance, Status};
pub use self::runs::Run;
use crate::definitions::Activity;
use crate::event::Event;
use crate::time::Time;
use crate::union_find::UnionFind;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group<'a> {
    pub events: Vec<Event<'a>>,
    pub spans: Vec<Span<'a>>,
}

/// Stands in for sealed events: the ID was in use from `from` to `to`, with no gap that could part it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span<'a> {
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    pub from: Time,
    pub to: Time,
    /// The sealed events that were sent under this ID, without corrections.
    pub events: u64,
}

impl<'a> Group<'a> {
    pub fn merge(&mut self, other: Group<'a>) {
        self.events.extend(other.events);
        self.spans.extend(other.spans);
    }

    /// Every ID and token, some more than once.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.events.iter().flat_map(Event::ids)
    }

    /// Splits events into true groups, oldest first, each with its instances.
    pub fn regroup(self, activity: &Activity) -> Vec<(Group<'a>, Correlation)> {
        let correlation = Correlation::of(&self, activity);
        let runs = &correlation.runs;
        let mut linked = UnionFind::new(runs.all.len());
        for link in &runs.links {
            linked.union(runs.of_event(link.event), runs.run_of_part[link.token_part]);
        }
        let (group_of_run, count) = linked.into_labels();
        if count == 1 {
            return vec![(self, correlation)];
        }
        let mut groups = vec![Group::default(); count];
        for (index, event) in self.events.into_iter().enumerate() {
            groups[group_of_run[runs.of_event(index)]].events.push(event);
        }
        for (span, part) in self.spans.into_iter().zip(&runs.part_of_span) {
            groups[group_of_run[runs.run_of_part[*part]]].spans.push(span);
        }
        groups.sort_by_cached_key(|group| group.events.iter().map(Event::order).min());
        let correlated = |group: Group<'a>| {
            let correlation = Correlation::of(&group, activity);
            (group, correlation)
        };
        groups.into_iter().map(correlated).collect()
    }
}
