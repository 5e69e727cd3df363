//! Joins runs into instances, and works out each one's status, values and conflicts.

use serde::{Deserialize, Serialize};

use super::Group;
use super::runs::{Run, Runs};
use crate::definitions::{Activity, ItemNo};
use crate::event::Event;
use crate::names::same_name;
use crate::time::Time;
use crate::tracking;
use crate::union_find::UnionFind;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Active,
    Completed,
    Orphan,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Completed => "completed",
            Self::Orphan => "orphan",
        }
    }
}

/// Runs are indexes for [`Correlation::run`], and events are indexes into the group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conflict {
    SecondParent { token: usize, parent: usize, refused: usize },
    Cycle { sender: usize, token: usize },
    BeginsDisagree { item: ItemNo, first: usize, second: usize },
}

#[derive(Debug)]
pub struct Instance {
    /// The run without a parent, whose ID the instance goes by.
    pub root: usize,
    pub runs: Vec<usize>,
    /// Indexes into the group, in the order in which they take effect. Never empty.
    pub events: Vec<usize>,
    /// Includes sealed events.
    pub event_count: u64,
    pub status: Status,
    pub conflicts: Vec<Conflict>,
}

/// A group's instances. Every method wants the group that they came from.
pub struct Correlation {
    pub(super) runs: Runs,
    pub instances: Vec<Instance>,
}

impl Correlation {
    pub fn of(group: &Group<'_>, activity: &Activity) -> Self {
        let runs = Runs::of(group, activity);
        let mut parents = vec![None; runs.all.len()];
        let mut joined = UnionFind::new(runs.all.len());
        let mut refusals = Vec::new();
        for link in &runs.links {
            let (sender, token) = (runs.of_event(link.event), runs.run_of_part[link.token_part]);
            match parents[token] {
                Some(parent) if parent == sender => {}
                _ if sender == token => refusals.push((sender, token, Conflict::Cycle { sender, token })),
                Some(parent) => {
                    refusals.push((sender, token, Conflict::SecondParent { token, parent, refused: sender }))
                }
                None if joined.union(sender, token) => parents[token] = Some(sender),
                None => refusals.push((sender, token, Conflict::Cycle { sender, token })),
            }
        }
        // A link that is sent again is judged once, as it was at first.
        refusals.sort_by_key(|(sender, token, _)| (*sender, *token));
        refusals.dedup_by_key(|(sender, token, _)| (*sender, *token));

        let (instance_of_run, count) = joined.into_labels();
        let mut instances: Vec<Instance> = std::iter::repeat_with(Instance::empty).take(count).collect();
        for (run, parent) in parents.iter().enumerate() {
            let instance = &mut instances[instance_of_run[run]];
            instance.runs.push(run);
            if parent.is_none() {
                instance.root = run;
            }
        }
        for (index, event) in group.events.iter().enumerate() {
            let instance = &mut instances[instance_of_run[runs.of_event(index)]];
            instance.events.push(index);
            instance.event_count += u64::from(!event.correction);
        }
        for (span, part) in group.spans.iter().zip(&runs.part_of_span) {
            instances[instance_of_run[runs.run_of_part[*part]]].event_count += span.events;
        }
        for (sender, token, conflict) in refusals {
            if instance_of_run[sender] != instance_of_run[token] {
                instances[instance_of_run[sender]].conflicts.push(conflict.clone());
            }
            instances[instance_of_run[token]].conflicts.push(conflict);
        }
        for instance in &mut instances {
            instance.finish(group, &runs.all);
            instance.conflicts.extend(activity.is_tracking().then(|| instance.second_service(group)).flatten());
        }
        Self { runs, instances }
    }

    pub fn run(&self, index: usize) -> &Run {
        &self.runs.all[index]
    }

    pub fn run_count(&self) -> usize {
        self.runs.all.len()
    }
}

impl Instance {
    fn empty() -> Self {
        Self {
            root: 0,
            runs: Vec::new(),
            events: Vec::new(),
            event_count: 0,
            status: Status::Orphan,
            conflicts: Vec::new(),
        }
    }

    fn finish(&mut self, group: &Group<'_>, runs: &[Run]) {
        self.events.sort_unstable_by_key(|event| group.events[*event].order());
        self.runs.sort_by_key(|run| (*run != self.root, runs[*run].from));
        if self.runs.iter().any(|run| runs[*run].begun) {
            self.status = if self.runs.iter().all(|run| runs[*run].ended) { Status::Completed } else { Status::Active };
        }
        for (item, first, second) in begin_values(group, &self.events) {
            self.conflicts.extend(second.map(|second| Conflict::BeginsDisagree { item, first, second }));
        }
    }

    /// Two services have used one ID for their instances.
    fn second_service(&self, group: &Group<'_>) -> Option<Conflict> {
        let (first, service) = (self.events[0], |event: usize| group.events[event].text(tracking::SERVICE));
        let second = *self.events.iter().find(|event| !same_name(service(**event), service(first)))?;
        Some(Conflict::BeginsDisagree { item: tracking::SERVICE, first, second })
    }

    pub fn history<'g, 'a>(&self, group: &'g Group<'a>) -> impl DoubleEndedIterator<Item = &'g Event<'a>> {
        self.events.iter().map(|event| &group.events[*event])
    }

    /// The times of the first and the last event.
    pub fn extent(&self, group: &Group<'_>) -> (Time, Time) {
        (group.events[self.events[0]].at, group.events[self.events[self.events.len() - 1]].at)
    }

    /// What each item holds, by item.
    pub fn values<'g, 'a>(&self, group: &'g Group<'a>, activity: &Activity) -> Vec<(ItemNo, &'g Value<'a>)> {
        let mut values = Vec::with_capacity(16);
        values.extend(self.history(group).flat_map(|event| &event.data).map(|(item, value)| (*item, value)));
        values.sort_by_key(|(item, _)| *item);
        values.dedup_by(|later, kept| {
            let same_item = later.0 == kept.0;
            if same_item && !activity.item(kept.0).take_first {
                kept.1 = later.1;
            }
            same_item
        });
        if activity.is_tracking() {
            let has_error = values.iter().any(|(item, _)| *item == tracking::ERROR);
            let state = tracking::state(has_error, self.status == Status::Completed);
            values.retain(|(item, _)| !tracking::is_of_record(*item));
            values.insert(values.partition_point(|(item, _)| *item < tracking::STATE), (tracking::STATE, state));
        }
        values
    }
}

/// For each item other than a milestone that a `begin` among `events` sets: the first such begin, and the first
/// one that disagrees with it. Empty unless there are two begins.
pub(super) fn begin_values(group: &Group<'_>, events: &[usize]) -> Vec<(ItemNo, usize, Option<usize>)> {
    let begins = || events.iter().filter(|event| group.events[**event].begin && !group.events[**event].correction);
    if begins().nth(1).is_none() {
        return Vec::new();
    }
    let mut given: Vec<_> = begins()
        .flat_map(|event| group.events[*event].data.iter().map(|(item, value)| (*item, value, *event)))
        .collect();
    given.retain(|(_, value, _)| !matches!(value, Value::Time(_)));
    given.sort_by_key(|(item, ..)| *item);
    let compare = |same_item: &[(ItemNo, &Value<'_>, usize)]| {
        let (item, value, first) = same_item[0];
        (item, first, same_item.iter().find(|other| !other.1.same_as(value)).map(|other| other.2))
    };
    given.chunk_by(|a, b| a.0 == b.0).map(compare).collect()
}
