//! Archives and purges what is due in one segment's range.
//!
//! New files are written from a snapshot while the fold goes on. One commit then swaps the files and takes from the
//! store those groups that have not changed meanwhile. A kill before it leaves strays, and after it old files.

use std::sync::Arc;

use milepost_api::Maintained;
use milepost_model::correlation::Correlation;
use milepost_model::definitions::Activity;
use milepost_model::time::Time;
use milepost_model::tracking;
use milepost_store::{Changes, SealedRange, Shelf};
use xxhash_rust::xxh3::xxh3_64;

use super::writer::Writer;
use super::{Archive, Bundle, path_of};
use crate::bodies::{Sha256, bodies_in, count_uses};
use crate::forget::Traces;
use crate::numbers::{GROUPS_PER_BUNDLE, activity_of};
use crate::records::{self, Tally};
use crate::rows::Ages;
use crate::stock::{GONE, Stock};
use crate::{Core, Result, State, rows};

#[derive(Default)]
pub(crate) struct Archiver {
    /// The files of a commit that failed. It may be on the disk all the same, until another has replaced it.
    doubtful: Vec<Arc<Bundle>>,
}

/// Groups that last changed at or before these times are due.
#[derive(Clone, Copy)]
struct Due {
    archive: Time,
    purge: Time,
}

/// A record that leaves the store or the archive.
struct Departure {
    number: u64,
    /// The hash of its record in the store, if it has one there.
    seen: Option<u64>,
    sealed: Vec<SealedRange>,
    tally_change: Tally,
    /// Those that it used, if it is purged.
    bodies: Vec<Sha256>,
    /// `None` if they stay as they are.
    rows: Option<Arc<[u8]>>,
}

#[derive(Default)]
struct Plan {
    bundles: Vec<(u64, Option<Arc<Bundle>>)>,
    departures: Vec<Departure>,
    purged: Traces,
}

/// What the bundles of one segment are rewritten from.
struct Source<'a> {
    core: &'a Core,
    stock: Stock<'a>,
    state: &'a State,
    activity: &'a Activity,
    due: Due,
    generation: Time,
}

impl Core {
    /// The first group numbers of the segment's bundles that have something due, or hold a hidden copy.
    fn bundles_due(&self, segment: u64, due: Due) -> Result<Vec<u64>> {
        self.tend_segment(segment, false)?;
        let (state, activity) = (self.state(), activity_of(segment));
        let Some((_, rows)) = state.rows.segments(activity).find(|(first, _)| *first == segment) else {
            return Ok(Vec::new());
        };
        let is_due = |(first, ages): &(u64, &Ages)| {
            let held = state.archive.bundles.get(first).map_or(0, |bundle| bundle.groups);
            let oldest = if activity == tracking::ACTIVITY { ages.oldest } else { ages.oldest_finished };
            ages.oldest_online <= due.archive || oldest <= due.purge || held != ages.archived_groups
        };
        let bundles = (segment..).step_by(GROUPS_PER_BUNDLE as usize).zip(rows.ages(&state.table(activity).columns)?);
        Ok(bundles.filter(is_due).map(|(first, _)| first).collect())
    }

    /// Adds to `done`. A bundle that fails holds up no other. Gives false if a deployment came between.
    pub(crate) fn tend_archive(
        &self,
        archiver: &mut Archiver,
        segment: u64,
        now: Time,
        done: &mut Maintained,
    ) -> Result<bool> {
        let before = self.state();
        let activity = before.definitions().activity(activity_of(segment));
        // A removed activity keeps its data, whatever it said while it was in use.
        let purge = if activity.label.removed { Time(i64::MIN) } else { activity.keep.before(now) };
        let (due, version) = (Due { archive: activity.online_window.before(now), purge }, before.definitions_version());
        drop(before);
        let bundles = self.bundles_due(segment, due)?;
        if bundles.is_empty() {
            return Ok(true);
        }
        let committing = self.committing.lock();
        // The fold would otherwise be kept from freeing the changed rows of this moment.
        let (stock, state) = (self.stock()?, State { rows: Default::default(), ..State::clone(&self.state()) });
        drop(committing);
        if state.definitions_version() != version || !state.of(activity_of(segment)).rework.is_done() {
            return Ok(false);
        }
        let activity = state.definitions().activity(activity_of(segment));
        let source = Source { core: self, stock, state: &state, activity, due, generation: self.clock.tick() };
        let (mut plan, mut outcome) = (Plan::default(), Ok(true));
        for first in bundles {
            let departures = plan.departures.len();
            if let Err(error) = source.rewrite(first, &mut plan) {
                plan.departures.truncate(departures);
                outcome = Err(error);
            }
        }
        let generation = source.generation;
        drop(source);
        if !plan.bundles.is_empty() && !self.carry_out(archiver, plan, version, generation, done)? {
            return Ok(false);
        }
        self.tend_segment(segment, true)?;
        outcome
    }

    fn carry_out(
        &self,
        archiver: &mut Archiver,
        plan: Plan,
        version: u64,
        generation: Time,
        done: &mut Maintained,
    ) -> Result<bool> {
        let _committing = self.committing.lock();
        let mut next = State::clone(&self.state());
        if next.definitions_version() != version {
            return Ok(false);
        }
        let (store, mut changes, mut rows) = (self.store.snapshot()?, Changes::default(), Vec::new());
        let (mut change, mut body_uses) = (Maintained::default(), Vec::new());
        for departure in plan.departures {
            let record = store.get(Shelf::Groups, &[departure.number])?.remove(0);
            if record.as_deref().map(xxh3_64) == departure.seen {
                changes.records.extend(record.map(|_| (Shelf::Groups, departure.number, None)));
                changes.unsealed.extend(departure.sealed);
                rows.extend(departure.rows.map(|bytes| (departure.number, bytes)));
                next.edit(activity_of(departure.number)).tally += departure.tally_change;
                change.archived += departure.tally_change.archived.max(0) as u64;
                change.purged += (departure.tally_change.completed + departure.tally_change.active).unsigned_abs();
                body_uses.extend(departure.bodies.into_iter().map(|body| (body, -1)));
            }
        }
        count_uses(body_uses, &Default::default(), &*store, &mut next, &mut changes)?;
        drop(store);
        next.rows.change(rows);
        self.swap_bundles(archiver, plan.bundles, generation, next, changes)?;
        (done.archived, done.purged) = (done.archived + change.archived, done.purged + change.purged);
        self.forget(plan.purged).map(|()| true)
    }

    /// Commits `next` with these files in place of the old ones. The caller holds `committing`.
    pub(crate) fn swap_bundles(
        &self,
        archiver: &mut Archiver,
        bundles: Vec<(u64, Option<Arc<Bundle>>)>,
        generation: Time,
        mut next: State,
        changes: Changes,
    ) -> Result<()> {
        let mut archive = Archive { version: generation, bundles: next.archive.bundles.clone() };
        let (mut new, mut replaced) = (Vec::new(), Vec::new());
        for (first, bundle) in bundles {
            new.extend(bundle.clone().inspect(|bundle| bundle.file.set_obsolete(false)));
            replaced.extend(match bundle {
                Some(bundle) => archive.bundles.insert(first, bundle),
                None => archive.bundles.remove(&first),
            });
        }
        next.archive = Arc::new(archive);
        *self.coming_archive.lock() = next.archive.clone();
        self.commit(next, changes).inspect_err(|_| archiver.doubtful.extend(new))?;
        replaced.into_iter().chain(archiver.doubtful.drain(..)).for_each(|bundle| bundle.file.set_obsolete(true));
        Ok(())
    }
}

impl Source<'_> {
    fn rewrite(&self, first: u64, plan: &mut Plan) -> Result<()> {
        let Self { core, stock, state, activity, due, generation } = self;
        let path = path_of(&core.folders.archive, first, generation.0);
        let mut writer =
            Writer::create(&path, generation.0, state.definitions(), activity, &state.of(activity.no).stored)?;
        let (numbers, mut groups) = (Vec::from_iter(first..first + GROUPS_PER_BUNDLE), 0);
        stock.each_record(&numbers, |index, record| {
            let mut departure = Departure {
                number: numbers[index],
                seen: Some(xxh3_64(&record)),
                sealed: Vec::new(),
                tally_change: Tally::default(),
                bodies: Vec::new(),
                rows: None,
            };
            if record == GONE {
                plan.departures.push(departure);
                return Ok(());
            }
            let (tally, mut group) = records::decode_group(&record)?;
            let changed_at = group.events.iter().map(|event| event.arrival).max().unwrap_or_default();
            let is_archived = tally.archived > 0;
            let may_leave = tally.is_finished() || (activity.is_tracking() && changed_at <= due.purge);
            if !may_leave || (!is_archived && changed_at > due.archive.max(due.purge)) {
                return Ok(());
            }
            departure.seen = departure.seen.filter(|_| !is_archived);
            departure.sealed = records::sealed_ranges(&record, activity)?;
            let sealed = stock.store.sealed(&departure.sealed)?;
            records::unseal(&mut group, &sealed)?;
            if changed_at <= due.purge {
                plan.purged.add(&group, activity);
                plan.departures.push(Departure {
                    tally_change: tally.negated(),
                    bodies: bodies_in(&group.events, activity).collect(),
                    rows: Some(Arc::default()),
                    ..departure
                });
                return Ok(());
            }
            let correlation = Correlation::of(&group, activity);
            if !is_archived {
                let tally_change = Tally { archived: tally.completed, ..Tally::default() };
                let rows = Some(rows::encode(&group, &correlation, activity, true));
                plan.departures.push(Departure { tally_change, rows, ..departure });
            }
            groups += 1;
            writer.add(numbers[index], tally, &group, &correlation)
        })?;
        let file = (groups > 0).then(|| writer.finish()).transpose()?;
        plan.bundles.push((first, file.map(|file| Arc::new(Bundle { file, groups }))));
        Ok(())
    }
}
