//! The rows that a cluster's instances pass through, event by event, for alerts to judge.

use std::sync::Arc;

use milepost_model::correlation::{Correlation, Group, Status};
use milepost_model::definitions::Activity;
use milepost_model::event::Event;
use milepost_model::time::Time;

use crate::watch::{Transitions, Wanted};
use crate::{Result, rows};

/// Each step works out every row of the group. Past these sizes it takes several events, so the cost stays linear.
const EVENTS_PER_STEP: usize = 256;
const INSTANCES_PER_STEP: usize = 8;
const UNSEALED_EVENTS: usize = 16;

/// Leads from an instance's row to the one that it becomes.
struct Link {
    /// The arrival of the oldest event under the instance's own ID. The next row is the one that has that event.
    anchor: Time,
    status: Status,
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
    /// The links from here on wait for the next step, in the order of `anchor`.
    first_open: usize,
    pub(super) touched: Vec<u64>,
}

impl Link {
    fn new<'g, 'a: 'g>(
        events: impl Iterator<Item = &'g Event<'a>>,
        (id, status): (&[u8], Status),
        from: Origin,
    ) -> Self {
        let oldest = events.map(|event| (event.id.as_bytes() != id, event.arrival)).min();
        Self { anchor: oldest.unwrap_or_default().1, status, from, next: None }
    }
}

impl Trail {
    /// Notes a group as it was stored. `sole_row` spares the work for one of a single instance.
    pub(super) fn start_from(
        &mut self,
        group: &Group<'_>,
        sole_row: Option<Arc<[u8]>>,
        activity: &Activity,
        wanted: &Wanted,
    ) {
        if let Some(row) = sole_row {
            return self.links.push(Link::new(group.events.iter(), rows::head_of(&row), Origin::Stored(row.clone())));
        }
        let correlation = Correlation::of(group, activity);
        for instance in &correlation.instances {
            let row =
                rows::pack(group, &correlation, std::slice::from_ref(instance), activity, false, wanted.has_steps());
            self.links.push(Link::new(instance.history(group), rows::head_of(&row), Origin::Stored(row.clone())));
        }
    }

    /// Takes the steps up to the last. The group's events from `known` on are new. It reorders them.
    pub(super) fn retrace(&mut self, group: &mut Group<'_>, known: usize, activity: &Activity, wanted: &Wanted) {
        self.links.sort_unstable_by_key(|link| link.anchor);
        if group.events.len() <= known + 1 {
            return;
        }
        let (mut new, spans) = (group.events.split_off(known).into_iter(), group.spans.clone());
        let (mut sealed, mut kept) = (Vec::new(), known);
        loop {
            let instances = self.links.len() - self.first_open;
            let stride = 1 + group.events.len() / EVENTS_PER_STEP + instances / INSTANCES_PER_STEP;
            let taken = &new.as_slice()[..stride.min(new.len())];
            // A service instance's state is no event's own item.
            let is_ignored = wanted.ignores(taken) && !activity.is_tracking();
            group.events.extend(new.by_ref().take(stride));
            if new.len() == 0 {
                break;
            }
            if group.events.len() > 2 * kept + UNSEALED_EVENTS && !wanted.has_steps() {
                sealed.extend(group.seal(activity));
                kept = group.events.len();
            }
            let (correlation, first_row) = (Correlation::of(group, activity), self.row_count);
            if let ([before], [after]) = (&self.links[self.first_open..], &correlation.instances[..])
                && is_ignored
                && before.status == after.status
            {
                continue;
            }
            let rows = rows::pack(group, &correlation, &correlation.instances, activity, false, wanted.has_steps());
            self.add(group, &correlation, rows);
            self.first_open = self.links.len();
            for (instance, row) in correlation.instances.iter().zip(first_row..) {
                let id = correlation.run(instance.root).id(group).as_bytes();
                self.links.push(Link::new(instance.history(group), (id, instance.status), Origin::Step(row)));
            }
            self.links[self.first_open..].sort_unstable_by_key(|link| link.anchor);
        }
        group.events.extend(sealed);
        group.spans = spans;
    }

    pub(super) fn add(&mut self, group: &Group<'_>, correlation: &Correlation, rows: Arc<[u8]>) {
        let open = &mut self.links[self.first_open..];
        for instance in &correlation.instances {
            for event in instance.history(group) {
                if let Ok(index) = open.binary_search_by_key(&event.arrival, |link| link.anchor) {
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
