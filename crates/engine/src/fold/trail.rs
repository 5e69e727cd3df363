//! The rows that a cluster's instances pass through, event by event, for alerts to judge.

use std::sync::Arc;

use milepost_model::correlation::{Correlation, Group, Instance};
use milepost_model::definitions::Activity;
use milepost_model::time::Time;

use crate::Result;
use crate::rows::{self, Part};
use crate::watch::{Transitions, Wanted};

/// Each step works out every row of the group. Past these sizes it takes several events, so the cost stays linear.
const EVENTS_PER_STEP: usize = 256;
const INSTANCES_PER_STEP: usize = 8;
const UNSEALED_EVENTS: usize = 16;

/// Leads from an instance's row to the one that it becomes.
struct Link {
    /// The arrival of the instance's oldest event, by which its next row is found.
    oldest: Time,
    from: Origin,
    next: Option<u32>,
}

enum Origin {
    /// The row as the batch found it.
    Stored(Arc<[u8]>),
    Step(u32),
}

#[derive(Default)]
pub(super) struct Trail {
    packed: Vec<(u64, Arc<[u8]>)>,
    row_count: u32,
    links: Vec<Link>,
    /// The links from here on wait for the next step, in the order of `oldest`.
    first_open: usize,
    pub(super) touched: Vec<u64>,
}

fn pack(
    group: &Group<'_>,
    correlation: &Correlation,
    some: &[Instance],
    activity: &Activity,
    wanted: &Wanted,
) -> Arc<[u8]> {
    rows::pack(
        group,
        correlation,
        some,
        activity,
        false,
        wanted.columns.iter().any(|column| column.part == Part::Steps),
    )
}

impl Link {
    fn new(group: &Group<'_>, instance: &Instance, from: Origin) -> Self {
        Self { oldest: instance.history(group).map(|event| event.arrival).min().unwrap_or_default(), from, next: None }
    }
}

impl Trail {
    /// Notes a group as it was stored. `at_hand` spares the work for one of a single instance: its oldest arrival, and its row.
    pub(super) fn start_from(
        &mut self,
        group: &Group<'_>,
        at_hand: Option<(Time, Arc<[u8]>)>,
        activity: &Activity,
        wanted: &Wanted,
    ) {
        if let Some((oldest, row)) = at_hand {
            return self.links.push(Link { oldest, from: Origin::Stored(row), next: None });
        }
        let correlation = Correlation::of(group, activity);
        for instance in &correlation.instances {
            let row = pack(group, &correlation, std::slice::from_ref(instance), activity, wanted);
            self.links.push(Link::new(group, instance, Origin::Stored(row)));
        }
    }

    /// Takes the steps up to the last. The group's events from `known` on are new. It reorders them.
    pub(super) fn retrace(&mut self, group: &mut Group<'_>, known: usize, activity: &Activity, wanted: &Wanted) {
        self.links.sort_unstable_by_key(|link| link.oldest);
        if group.events.len() <= known + 1 {
            return;
        }
        let (mut new, spans) = (group.events.split_off(known).into_iter(), group.spans.clone());
        let (mut sealed, mut kept) = (Vec::new(), known);
        loop {
            let instances = self.links.len() - self.first_open;
            let stride = 1 + group.events.len() / EVENTS_PER_STEP + instances / INSTANCES_PER_STEP;
            group.events.extend(new.by_ref().take(stride));
            if new.len() == 0 {
                break;
            }
            if group.events.len() > 2 * kept + UNSEALED_EVENTS {
                sealed.extend(group.seal(activity));
                kept = group.events.len();
            }
            let (correlation, first_row) = (Correlation::of(group, activity), self.row_count);
            self.add(group, &correlation, pack(group, &correlation, &correlation.instances, activity, wanted));
            self.first_open = self.links.len();
            let rows = correlation.instances.iter().zip(first_row..);
            self.links.extend(rows.map(|(instance, row)| Link::new(group, instance, Origin::Step(row))));
            self.links[self.first_open..].sort_unstable_by_key(|link| link.oldest);
        }
        group.events.extend(sealed);
        group.spans = spans;
    }

    pub(super) fn add(&mut self, group: &Group<'_>, correlation: &Correlation, rows: Arc<[u8]>) {
        let open = &mut self.links[self.first_open..];
        for instance in &correlation.instances {
            for event in instance.history(group) {
                if let Ok(index) = open.binary_search_by_key(&event.arrival, |link| link.oldest) {
                    open[index].next = Some(self.row_count);
                }
            }
            self.row_count += 1;
        }
        self.packed.push((0, rows));
    }

    pub(super) fn join(trails: impl Iterator<Item = Self>, wanted: &Wanted) -> Result<Transitions<'_>> {
        let (mut packed, mut next, mut stored, mut touched) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for trail in trails {
            let first = next.len();
            next.resize(first + trail.row_count as usize, None);
            for link in trail.links {
                match (link.from, link.next.map(|row| first + row as usize)) {
                    (Origin::Step(row), to) => next[first + row as usize] = to,
                    (Origin::Stored(row), to) => stored.extend(to.map(|to| (to as u64, row))),
                }
            }
            packed.extend(trail.packed);
            touched.extend(trail.touched);
        }
        Ok(Transitions { rows: rows::batch_from(&packed, &wanted.columns)?, next, touched, stored, wanted })
    }
}
