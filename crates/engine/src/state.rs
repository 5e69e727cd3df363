//! What one commit left, as readers see it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use milepost_model::definitions::{Activity, ActivityNo, Definitions, ItemNo, StoredData};
use milepost_model::event::Event;
use milepost_model::json::EventParser;
use milepost_model::time::Time;
use milepost_model::value::Value;
use milepost_store::{Changes, Shelf};
use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::bodies::Bodies;
use crate::clock::Clock;
use crate::records::{Tally, encode};
use crate::rows::{Rows, Table};
use crate::source::Source;
use crate::{Core, Error, Result};

/// Where [`Bodies`] is kept on [`Shelf::Progress`].
pub(crate) const BODIES_KEY: u64 = 2;

const SENDERS_PER_MILESTONE: usize = 16;

/// Never changes once published. A clone shares everything large.
#[derive(Clone)]
pub struct State {
    pub(crate) parser: Arc<EventParser>,
    pub(crate) progress: Progress,
    /// By activity number.
    pub(crate) activities: Vec<Arc<ActivityState>>,
    pub(crate) sources: BTreeMap<Arc<str>, Source>,
    pub(crate) rows: Rows,
    pub(crate) archive: Arc<Archive>,
    pub(crate) bodies: Arc<Bodies>,
    /// What has left the journal since the engine started.
    pub(crate) folded: Load,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) definitions_version: u64,
    /// The last journal entry that is in the store.
    pub(crate) position: u64,
    /// How much of the next entry's events is in the store too.
    pub(crate) bytes_into_next: usize,
    pub(crate) last_arrival: Time,
    pub(crate) rejected: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ActivityState {
    pub(crate) next_group: u64,
    pub(crate) tally: Tally,
    pub(crate) stored: StoredData,
    pub(crate) rework: Rework,
    /// The segments whose files, or whose archive, may still hold an erased instance.
    pub(crate) unscrubbed: BTreeSet<u64>,
    /// The named sources that have set each milestone, the latest to begin doing so last.
    pub(crate) senders: BTreeMap<ItemNo, Vec<String>>,
}

impl ActivityState {
    pub(crate) fn note(&mut self, event: &Event<'_>) {
        self.stored.note(event);
        for (item, _) in
            event.data.iter().filter(|(_, value)| !event.source.is_empty() && matches!(value, Value::Time(_)))
        {
            let senders = self.senders.entry(*item).or_default();
            if !senders.iter().any(|sender| *sender == event.source) {
                senders.push(event.source.to_string());
                senders.drain(..senders.len().saturating_sub(SENDERS_PER_MILESTONE));
            }
        }
    }
}

/// The groups that are still to be worked out again under changed definitions.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Rework {
    pub(crate) range: Range<u64>,
    /// Groups that gained IDs in a rework. Those IDs may lead to more groups to merge.
    pub(crate) again: BTreeSet<u64>,
}

impl Rework {
    pub(crate) fn is_done(&self) -> bool {
        self.range.is_empty() && self.again.is_empty()
    }

    pub(crate) fn contains(&self, group: &u64) -> bool {
        self.range.contains(group) || self.again.contains(group)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    pub(crate) events: u64,
    pub(crate) bytes: u64,
}

impl State {
    pub fn definitions(&self) -> &Definitions {
        self.parser.definitions()
    }

    pub fn definitions_version(&self) -> u64 {
        self.progress.definitions_version
    }

    pub fn activity(&self, name: &str) -> Result<&Activity> {
        self.definitions().named(name).map_err(Error::NotFound)
    }

    /// The activity named, or every activity.
    pub fn activities(&self, name: Option<&str>) -> Result<Vec<&Activity>> {
        name.map_or_else(|| Ok(self.definitions().in_use().collect()), |name| Ok(vec![self.activity(name)?]))
    }

    /// Those that users defined, and message tracking's once it has data.
    pub fn listed_activities(&self) -> impl Iterator<Item = &Activity> {
        let tracking = self.definitions().in_use().filter(|it| it.is_tracking() && self.of(it.no).stored.any);
        self.definitions().in_business().chain(tracking)
    }

    pub fn table(&self, activity: ActivityNo) -> Table {
        Table::new(self.definitions().activity(activity), &self.of(activity).stored, &self.rows)
    }

    pub fn instance_count(&self, activity: ActivityNo) -> u64 {
        let tally = self.of(activity).tally;
        (tally.active + tally.completed + tally.orphans) as u64
    }

    /// It rises whenever a definition or the type of a column changes.
    pub fn shape(&self) -> (u64, u64) {
        (self.definitions_version(), self.activities.iter().map(|activity| activity.stored.decimal_places()).sum())
    }

    /// Since the engine started, with rejects and resends.
    pub fn folded_events(&self) -> u64 {
        self.folded.events
    }

    pub fn sources(&self, now: Time) -> impl Iterator<Item = milepost_api::Source> {
        self.sources.iter().map(move |(name, source)| source.report(name, now))
    }

    /// The sources that report a milestone.
    pub fn senders(&self, activity: ActivityNo, milestone: ItemNo) -> &[String] {
        self.of(activity).senders.get(&milestone).map_or(&[], Vec::as_slice)
    }

    pub fn has_conflicts(&self, activity: ActivityNo) -> bool {
        self.of(activity).tally.conflicts > 0
    }

    pub(crate) fn of(&self, activity: ActivityNo) -> &ActivityState {
        &self.activities[usize::from(activity.0)]
    }

    pub(crate) fn edit(&mut self, activity: ActivityNo) -> &mut ActivityState {
        Arc::make_mut(&mut self.activities[usize::from(activity.0)])
    }

    pub fn reworking(&self) -> bool {
        self.activities.iter().any(|activity| !activity.rework.is_done())
    }
}

impl Core {
    /// Stores `changes` with whatever `next` changed in the state, and then shows `next` to readers. Both are
    /// durable when this returns. The caller holds `committing`.
    pub(crate) fn commit(&self, next: State, mut changes: Changes) -> Result<()> {
        let current = self.state();
        changes.records.push((Shelf::Progress, 0, Some(encode(&next.progress))));
        if !Arc::ptr_eq(&current.bodies, &next.bodies) {
            changes.records.push((Shelf::Progress, BODIES_KEY, Some(encode(&next.bodies))));
        }
        for (index, activity) in next.activities.iter().enumerate() {
            if current.activities.get(index).is_none_or(|old| !Arc::ptr_eq(old, activity)) {
                changes.records.push((Shelf::Activities, index as u64, Some(encode(activity))));
            }
        }
        for (name, source) in &next.sources {
            if current.sources.get(name) != Some(source) {
                let key = xxhash_rust::xxh3::xxh3_64(name.as_bytes()) % Shelf::KEYS.end;
                changes.records.push((Shelf::Sources, key, Some(encode(&(name, source)))));
            }
        }
        next.rows.record_changes_since(&current.rows, &mut changes);
        next.archive.record_changes_since(&current.archive, &mut changes);
        let next = Arc::new(next);
        self.coming.send_replace(next.clone());
        let events = next.folded.events - current.folded.events;
        self.store.commit(changes).inspect_err(|_| _ = self.coming.send_replace(current))?;
        self.throughput.lock().add(Clock::now(), events);
        self.state.send_replace(next);
        Ok(())
    }
}
