//! The numbers under which things are stored.

use std::ops::Range;

use milepost_model::correlation::Group;
use milepost_model::definitions::{Activity, ActivityNo};
use milepost_model::event::Event;
use milepost_model::names::fold_case;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const ACTIVITY_SHIFT: u32 = 40;
pub(crate) const GROUPS_PER_PAGE: u64 = 1 << 10;
pub(crate) const GROUPS_PER_BUNDLE: u64 = 1 << 12;
pub(crate) const GROUPS_PER_SEGMENT: u64 = 1 << 16;

/// An activity's groups are numbered densely within this range. A number is never used twice.
pub(crate) fn group_numbers(activity: ActivityNo) -> Range<u64> {
    let first = u64::from(activity.0) << ACTIVITY_SHIFT;
    first..first + (1 << ACTIVITY_SHIFT)
}

pub(crate) fn activity_of(group: u64) -> ActivityNo {
    ActivityNo((group >> ACTIVITY_SHIFT) as u16)
}

/// What an index term stands for. Terms ignore case and activity, so one look-up serves every search. They are
/// hashes, and entries outlast merges, so whatever they lead to is checked against the events.
#[derive(Clone, Copy)]
pub(crate) enum Term {
    /// An ID or token. It leads to the groups that hold it.
    Id = 1,
    /// A value of a `keys` item. It leads to the terms of the IDs that sent it.
    Key = 2,
    /// An ID named in `related`. It leads to the terms of the IDs that named it.
    Related = 3,
    /// A message that was put out. It leads to the terms of the service instances that did so.
    Output = 4,
    /// A message or service instance that a reference names. It leads to the terms of the IDs that named it.
    Flow = 5,
    /// The text of a reject that a profile made. It leads to the reject's number.
    Unmapped = 6,
    /// An erased ID. It leads to the time of the erasure, so that no backfill brings it back from a shared message.
    Erased = 7,
}

impl Term {
    pub(crate) fn of(self, text: &str) -> u64 {
        xxh3_64_with_seed(fold_case(text).as_bytes(), self as u64)
    }
}

pub(crate) fn erased_term(activity: &Activity, id: &str) -> u64 {
    xxh3_64_with_seed(format!("{} {}", activity.no.0, activity.id_key(id)).as_bytes(), Term::Erased as u64)
}

/// The terms of a group's IDs, sorted.
pub(crate) fn terms(group: &Group<'_>) -> Vec<u64> {
    let mut previous = "";
    sorted_set(group.ids().filter(|id| std::mem::replace(&mut previous, id) != *id).map(|id| Term::Id.of(id)))
}

/// The event's entries for the index of mentions.
pub(crate) fn mentions(event: &Event<'_>, activity: &Activity) -> impl Iterator<Item = (u64, u64)> {
    let keys = event.key_values(activity).map(|(_, value)| Term::Key.of(&value));
    let related = event.related.iter().map(|relation| Term::Related.of(&relation.id));
    let output = activity.is_tracking().then(|| event.output()).flatten().map(|message| Term::Output.of(message));
    let flows = event.flow_references().map(|to| Term::Flow.of(&to.value));
    keys.chain(related).chain(output).chain(flows).map(|term| (term, Term::Id.of(&event.id)))
}

pub(crate) fn sorted_set<T: Ord>(members: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut members: Vec<T> = members.into_iter().collect();
    members.sort_unstable();
    members.dedup();
    members
}
