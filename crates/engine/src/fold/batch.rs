//! Collects everything that one batch changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use milepost_model::definitions::ActivityNo;
use milepost_model::limits;
use milepost_model::time::Time;
use milepost_store::{Changes, Index, JournalEntry, Shelf};

use super::SMALL_BATCH_BYTES;
use super::clusters::Work;
use super::outcome::Outcome;
use super::settle::{Records, Settler};
use crate::bodies::{Arrivals, Sha256, count_uses};
use crate::numbers::{Term, sorted_set};
use crate::records::{self, EntryHead, Reject};
use crate::source::Source;
use crate::state::State;
use crate::stock::{GONE, Stock};
use crate::watch::{Committed, Judge};
use crate::{Core, Result};

/// Bounds how many outcomes wait in memory.
const CLUSTERS_PER_ROUND: usize = 8192;
/// A group to rework counts as this much of the journal.
const REWORKED_GROUP_BYTES: usize = 2048;

pub(crate) struct Batch<'a> {
    before: &'a State,
    stock: &'a Stock<'a>,
    core: &'a Core,
    /// How much of the journal to take. At least one event is.
    batch_bytes: usize,
    next: State,
    changes: Changes,
    rejects: BTreeMap<u64, Option<Reject>>,
    unmapped: Vec<(u64, Reject)>,
    rows: Vec<(u64, Arc<[u8]>)>,
    arrivals: Arrivals<'a>,
    body_uses: Vec<(Sha256, i64)>,
}

pub(super) struct Settled {
    pub(super) next: State,
    pub(super) changes: Changes,
    /// Of the records that the batch read.
    pub(super) record_bytes: usize,
    /// To be called after the commit.
    pub(super) committed: Option<Committed>,
}

impl<'a> Batch<'a> {
    pub(crate) fn new(core: &'a Core, before: &'a State, stock: &'a Stock<'a>, batch_bytes: usize) -> Self {
        let (changes, rejects, unmapped, rows, arrivals, body_uses) = Default::default();
        Self {
            before,
            stock,
            core,
            batch_bytes,
            next: before.clone(),
            changes,
            rejects,
            unmapped,
            rows,
            arrivals,
            body_uses,
        }
    }

    /// It is `TooLarge` if the records that it reads are too many to hold.
    pub(super) fn fold(mut self, entries: &'a [JournalEntry]) -> Result<Settled> {
        // A request becomes visible all at once, unless even a small batch has proved too large.
        let mut room = if self.batch_bytes < SMALL_BATCH_BYTES { self.batch_bytes } else { usize::MAX };
        let mut work = Work::default();
        for entry in entries {
            if room > 0 {
                self.take_entry(entry, &mut work, &mut room)?;
            }
        }
        let limit = if self.batch_bytes > 1 { self.core.settings.batch_record_bytes } else { usize::MAX };
        let records = Records::up_to(limit);
        self.take_rework(&mut work, &records)?;
        let judge = self.core.watcher().map(|watcher| watcher.judge(&self.next));
        self.settle(work, records, &[], judge)
    }

    /// Works out the groups of `ids` again without the events that arrived at the sorted times `erased`.
    pub(crate) fn erase(
        mut self,
        activity: ActivityNo,
        ids: &[&str],
        erased: &[Time],
        rejects: &[u64],
    ) -> Result<(State, Changes)> {
        let mut work = Work::default();
        work.add(activity, None, ids.iter().copied());
        self.rejects.extend(rejects.iter().map(|id| (*id, None)));
        self.settle(work, Records::up_to(usize::MAX), erased, None).map(|settled| (settled.next, settled.changes))
    }

    fn settle(
        mut self,
        work: Work<'_>,
        records: Records,
        erased: &[Time],
        judge: Option<Box<dyn Judge>>,
    ) -> Result<Settled> {
        let clusters = work.into_clusters(&*self.stock.store)?;
        // A smaller batch would read the same records again and again.
        let records = if clusters.len() > 1 { records } else { Records::up_to(usize::MAX) };
        let arrivals = &std::mem::take(&mut self.arrivals);
        let settler =
            Settler { core: self.core, state: self.before, records, erased, arrivals, judge: judge.as_deref() };
        for clusters in clusters.chunks(CLUSTERS_PER_ROUND) {
            for (cluster, outcome) in clusters.iter().zip(settler.settle_all(clusters)?) {
                self.take_outcome(cluster.activity, outcome);
            }
        }
        self.take_unmapped()?;
        self.next.rows.change(self.rows);
        count_uses(self.body_uses, arrivals, &*self.stock.store, &mut self.next, &mut self.changes)?;

        let (ids, mut new_rejects) = (Vec::from_iter(self.rejects.keys().copied()), 0);
        for ((id, reject), before) in self.rejects.into_iter().zip(self.stock.store.get(Shelf::Rejects, &ids)?) {
            self.next.progress.rejected =
                self.next.progress.rejected + u64::from(reject.is_some()) - u64::from(before.is_some());
            new_rejects += u64::from(reject.is_some() && before.is_none());
            self.changes.records.push((Shelf::Rejects, id, reject.map(|reject| records::encode(&reject))));
        }
        let record_bytes = settler.records.bytes_read();
        let committed = judge.map(|judge| judge.finish(new_rejects)).map(|verdict| {
            self.changes.records.extend(verdict.records);
            verdict.committed
        });
        Ok(Settled { next: self.next, changes: self.changes, record_bytes, committed })
    }

    /// Those that are kept already are left out.
    fn take_unmapped(&mut self) -> Result<()> {
        if self.unmapped.is_empty() {
            return Ok(());
        }
        let term = |reject: &Reject| Term::Unmapped.of(&[&*reject.text, &reject.error].concat());
        let pairs =
            self.stock.store.look_up(Index::Mentions, &sorted_set(self.unmapped.iter().map(|it| term(&it.1))))?;
        let mut kept = HashSet::default();
        for bytes in
            self.stock.store.get(Shelf::Rejects, &sorted_set(pairs.iter().map(|pair| pair.1)))?.iter().flatten()
        {
            kept.insert(records::decode::<Reject>(bytes)?);
        }
        for (id, reject) in std::mem::take(&mut self.unmapped).into_iter().filter(|it| kept.insert(it.1.clone())) {
            self.changes.mentions.push((term(&reject), id));
            self.rejects.insert(id, Some(reject));
        }
        Ok(())
    }

    fn take_entry(&mut self, entry: &'a JournalEntry, work: &mut Work<'a>, room: &mut usize) -> Result<()> {
        let (head, frames, events) = EntryHead::split(&entry.bytes)?;
        records::take_frames(frames, &mut self.arrivals)?;
        let mut rest = &events[self.next.progress.bytes_into_next..];
        self.next.progress.last_arrival = self.next.progress.last_arrival.max(head.last_arrival);
        while !rest.is_empty() {
            if *room == 0 {
                self.next.progress.bytes_into_next = events.len() - rest.len();
                return Ok(());
            }
            let (activity, event, after) = records::take_event(rest)?;
            work.add(activity, Some(&rest[..rest.len() - after.len()]), event.ids());
            self.next.edit(activity).note(&event);
            self.count(&event.source, |source| source.take(&event, head.is_replay));
            *room = room.saturating_sub(rest.len() - after.len());
            rest = after;
        }
        (self.next.progress.position, self.next.progress.bytes_into_next) = (entry.position, 0);
        self.next.folded.events += head.count;
        self.next.folded.bytes += entry.bytes.len() as u64;
        self.rejects.extend(head.rejects);
        self.unmapped.extend(head.unmapped);
        Ok(())
    }

    fn take_rework(&mut self, work: &mut Work<'_>, records: &Records) -> Result<()> {
        let mut activities = (0..).map(ActivityNo).zip(&self.before.activities);
        let Some((activity, _)) = activities.find(|(_, state)| !state.rework.is_done()) else { return Ok(()) };
        let rework = &mut self.next.edit(activity).rework;
        let pending = rework.range.by_ref().chain(std::iter::from_fn(|| rework.again.pop_first()));
        let numbers: Vec<u64> = pending.take(self.batch_bytes.div_ceil(REWORKED_GROUP_BYTES)).collect();
        for record in records.read(self.stock, &numbers)?.iter().flatten() {
            work.add(activity, None, records::decode_group(record)?.1.ids());
        }
        Ok(())
    }

    fn count(&mut self, name: &str, change: impl FnOnce(&mut Source)) {
        let sources = &mut self.next.sources;
        let full = sources.len() >= limits::SOURCES;
        match sources.get_mut(name) {
            Some(source) => change(source),
            None if full => change(sources.entry("(others)".into()).or_default()),
            None => change(sources.entry(name.into()).or_default()),
        }
    }

    fn take_outcome(&mut self, activity: ActivityNo, outcome: Outcome) {
        let state = self.next.edit(activity);
        state.tally += outcome.tally_change;
        for group in outcome.groups {
            let number = group.number.unwrap_or(state.next_group);
            state.next_group = state.next_group.max(number + 1);
            if outcome.regrouped_in_rework && !group.new_terms.is_empty() {
                state.rework.again.insert(number);
            }
            self.changes.ids.extend(group.new_terms.iter().map(|term| (*term, number)));
            self.changes.records.extend(group.record.map(|record| (Shelf::Groups, number, Some(record))));
            self.rows.push((number, group.rows));
        }
        for number in outcome.gone {
            self.changes.records.push((Shelf::Groups, number, Some(GONE)));
            self.rows.push((number, Arc::default()));
        }
        for (id, reject, name) in outcome.set_aside {
            self.rejects.insert(id, Some(reject));
            self.count(&name, |source| source.events -= 1);
        }
        self.changes.mentions.extend(outcome.mentions);
        self.body_uses.extend(outcome.body_uses);
        self.changes.unsealed.extend(outcome.unsealed);
        self.changes.sealed.extend(outcome.sealed);
        for name in outcome.resends {
            self.count(&name, |source| (source.events, source.resends) = (source.events - 1, source.resends + 1));
        }
        for name in outcome.corrections {
            self.count(&name, |source| {
                (source.events, source.corrections) = (source.events - 1, source.corrections + 1)
            });
        }
    }
}
