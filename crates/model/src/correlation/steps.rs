//! The milestones that an instance passed, in order and with repeats.

use foldhash::{HashMap, HashSet};

use super::{Group, Instance};
use crate::definitions::{Activity, ItemNo};
use crate::event::Event;
use crate::time::Time;
use crate::value::Value;

impl Instance {
    /// The events in order, each with its corrections. A corrected log row stands where its last telling does.
    pub fn tellings<'g, 'a>(
        &self,
        group: &'g Group<'a>,
        activity: &Activity,
    ) -> Vec<(&'g Event<'a>, Vec<&'g Event<'a>>)> {
        let row = |event: &Event<'_>| (activity.id_key(&event.id).into_owned(), event.at, event.step, event.occurrence);
        let mut corrections: HashMap<_, Vec<_>> = HashMap::default();
        for event in self.history(group).filter(|event| event.correction) {
            corrections.entry(row(event)).or_default().push(event);
        }
        let mut take = |event| if corrections.is_empty() { None } else { corrections.remove(&row(event)) };
        let first_tellings = self.history(group).filter(|event| !event.correction);
        let mut told: Vec<_> = first_tellings.map(|event| (event, take(event).unwrap_or_default())).collect();
        told.sort_by_key(|(event, corrections)| corrections.last().unwrap_or(event).order());
        told
    }

    /// By time, and in the order of the events where times tie. The group must have its whole history.
    ///
    /// An event's `milestone` is always a step. A time in its data is one unless it was sent before, as when a sender
    /// repeats all that it knows. Other dates in a log row describe the step, and a table tells only the latest.
    /// A profile's event counts as a plain one, though it can be corrected as a log row can.
    pub fn steps(
        &self,
        group: &Group<'_>,
        activity: &Activity,
        values: &[(ItemNo, &Value<'_>)],
    ) -> Vec<(ItemNo, Time)> {
        // Each record of a service instance gives a start.
        if activity.is_tracking() {
            let time =
                |(item, value): &(_, &Value<'_>)| if let Value::Time(at) = value { Some((*item, *at)) } else { None };
            return values.iter().filter_map(time).collect();
        }
        let is_held = |item, value: &Value<'_>| {
            values.binary_search_by_key(&item, |(no, _)| *no).is_ok_and(|index| values[index].1 == value)
        };
        let mut steps = Vec::with_capacity(8);
        for (first, corrections) in self.tellings(group, activity) {
            let (is_mapped, is_corrected) = (first.flow_references().next().is_some(), !corrections.is_empty());
            let corrections = corrections.into_iter().filter(|event| is_mapped || event.is_table_row());
            for event in std::iter::once(first).chain(corrections) {
                for (item, value) in &event.data {
                    let Value::Time(time) = value else { continue };
                    let named = event.step == Some(*item) && !event.correction;
                    let is_plain = event.occurrence.is_none() || (is_mapped && !is_corrected);
                    if named || is_plain || ((is_mapped || event.is_table_row()) && is_held(*item, value)) {
                        steps.push((*item, *time, named));
                    }
                }
            }
        }
        steps.sort_by_key(|(_, time, _)| *time);
        let mut passed = Vec::with_capacity(steps.len());
        for same_time in steps.chunk_by(|a, b| a.1 == b.1) {
            let mut seen: HashSet<_> = HashSet::default();
            if same_time.len() > 1 {
                seen.extend(same_time.iter().filter(|(.., named)| *named).map(|(item, ..)| *item));
            }
            let new = same_time.iter().filter(|(item, _, named)| *named || same_time.len() == 1 || seen.insert(*item));
            passed.extend(new.map(|(item, time, _)| (*item, *time)));
        }
        passed
    }
}
