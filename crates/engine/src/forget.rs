//! Takes purged and erased events out of the indexes.

use foldhash::HashSet;
use milepost_model::correlation::Group;
use milepost_model::definitions::Activity;
use milepost_store::{Changes, Index};

use crate::numbers::{activity_of, mentions, sorted_set, terms};
use crate::{Core, Result, records};

/// What some groups put into the indexes.
#[derive(Default)]
pub(crate) struct Traces {
    terms: Vec<u64>,
    mentions: Vec<(u64, u64)>,
}

impl Traces {
    /// The group has its whole history.
    pub(crate) fn add(&mut self, group: &Group<'_>, activity: &Activity) {
        self.terms.extend(terms(group));
        self.mentions.extend(group.events.iter().flat_map(|event| mentions(event, activity)));
    }
}

impl Core {
    /// Leaves the entries that other groups with the same IDs still need. The caller holds `committing`.
    pub(crate) fn forget(&self, mut traces: Traces) -> Result<()> {
        if traces.terms.is_empty() {
            return Ok(());
        }
        let reader = self.reader()?;
        let mut ids = reader.stock.store.look_up(Index::Ids, &sorted_set(traces.terms))?;
        let numbers = sorted_set(ids.iter().map(|(_, number)| *number));
        let (mut held_ids, mut held_mentions) = (HashSet::default(), HashSet::default());
        reader.stock.each_group(&numbers, |index, record| {
            let activity = reader.state.definitions().activity(activity_of(numbers[index]));
            let (sealed, (_, mut group)) = (reader.stock.sealed(&record, activity)?, records::decode_group(&record)?);
            records::unseal(&mut group, &sealed)?;
            held_ids.extend(terms(&group).into_iter().map(|term| (term, numbers[index])));
            held_mentions.extend(group.events.iter().flat_map(|event| mentions(event, activity)));
            Ok(())
        })?;
        drop(reader);
        ids.retain(|pair| !held_ids.contains(pair));
        traces.mentions.retain(|pair| !held_mentions.contains(pair));
        let forgotten = vec![(Index::Ids, ids), (Index::Mentions, traces.mentions)];
        Ok(self.store.commit(Changes { forgotten, ..Changes::default() })?)
    }
}
