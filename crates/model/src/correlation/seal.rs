//! Keeps a long history from being read again for each new event.
//!
//! Within one part, few events can ever bear on an instance's row, whatever arrives later. Sealing takes the
//! others out of the group and leaves a [`Span`]. The same rules then give the same row from what remains.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::instances::begin_values;
use super::runs::Runs;
use super::{Group, Span};
use crate::definitions::Activity;
use crate::event::Event;

impl<'a> Group<'a> {
    /// Removes and returns the events that no row depends on.
    pub fn seal(&mut self, activity: &Activity) -> Vec<Event<'a>> {
        let runs = Runs::of(self, activity);
        let needed = self.needed_events(&runs);

        let mut sealed_in_part: HashMap<usize, u64> = HashMap::new();
        for (span, part) in self.spans.iter().zip(&runs.part_of_span) {
            *sealed_in_part.entry(*part).or_default() += span.events;
        }
        for (index, event) in self.events.iter().enumerate().filter(|(index, _)| !needed[*index]) {
            *sealed_in_part.entry(runs.part_of_event[index]).or_default() += u64::from(!event.correction);
        }
        for link in runs.links.iter().filter(|link| !needed[link.event]) {
            sealed_in_part.entry(link.token_part).or_default();
        }
        let span = |(part, events): (usize, u64)| {
            let part = &runs.parts[part];
            Span { id: part.id(self).to_owned().into(), from: part.from, to: part.to, events }
        };
        self.spans = sealed_in_part.into_iter().map(span).collect();

        let mut needed = needed.into_iter();
        self.events.extract_if(.., |_| needed.next() == Some(false)).collect()
    }

    fn needed_events(&self, runs: &Runs) -> Vec<bool> {
        let mut needed = vec![false; self.events.len()];
        let mut ordered: Vec<usize> = (0..self.events.len()).collect();
        ordered.sort_unstable_by_key(|event| (runs.part_of_event[*event], self.events[*event].order()));
        let mut items = HashSet::new();
        for part in ordered.chunk_by(|a, b| runs.part_of_event[*a] == runs.part_of_event[*b]) {
            let first = |check: fn(&Event<'_>) -> bool| part.iter().find(|event| check(&self.events[**event]));
            // These tell when the server first heard of the group, and when it last changed there.
            let oldest = part.iter().min_by_key(|event| self.events[**event].arrival);
            let newest = part.iter().max_by_key(|event| self.events[**event].arrival);
            let flags = [
                first(|event| event.begin),
                first(|event| event.begin && !event.correction),
                first(|event| event.underway),
                first(|event| event.end),
            ];
            let table_row = part.iter().rfind(|event| self.events[**event].is_table_row());
            for event in [part.first(), part.last(), oldest, newest, table_row].into_iter().chain(flags).flatten() {
                needed[*event] = true;
            }
            // Both ends, since a deployment may change which one an item takes.
            for direction in [&mut part.iter() as &mut dyn Iterator<Item = &usize>, &mut part.iter().rev()] {
                items.clear();
                for event in direction {
                    for (item, _) in &self.events[*event].data {
                        needed[*event] |= items.insert(*item);
                    }
                }
            }
            for (_, first, second) in begin_values(self, part) {
                needed[first] = true;
                needed[second.unwrap_or(first)] = true;
            }
        }
        let mut linked = HashSet::new();
        for link in &runs.links {
            needed[link.event] |= linked.insert((runs.part_of_event[link.event], link.token_part));
        }
        needed
    }
}
