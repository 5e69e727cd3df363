//! When archiving and purging run, and what is known of their last run.

use std::sync::atomic::Ordering;

use milepost_api::{Maintained, Upkeep};
use milepost_model::definitions::ActivityNo;
use milepost_model::time::Time;

use crate::archive::Archiver;
use crate::clock::Clock;
use crate::{Core, Engine, Error, Result, State, bodies};

pub(crate) const JOB: &str = "archiving and purging";

const SECOND: i64 = 1_000_000;
const LONGEST_PAUSE: i64 = 3600 * SECOND;
/// Applies after the start, and after a run that failed.
const SHORT_PAUSE: i64 = 60 * SECOND;
/// Nothing is overdue by much more than this part of its span.
const RUNS_PER_SPAN: i64 = 10;

pub(crate) struct Log {
    started: Time,
    /// When it ended, and how.
    last: Option<(Time, Maintained, Result<()>)>,
    running: bool,
}

impl Default for Log {
    fn default() -> Self {
        Self { started: Clock::now(), last: None, running: false }
    }
}

impl Log {
    fn next_at(&self, state: &State) -> Time {
        let spans =
            state.definitions().in_use().flat_map(|activity| [activity.online_window.micros, activity.keep.micros]);
        let unscrubbed = state.activities.iter().any(|activity| !activity.unscrubbed.is_empty());
        let (since, longest) = match &self.last {
            Some((at, _, Ok(()))) if !unscrubbed => (*at, LONGEST_PAUSE),
            Some((at, ..)) => (*at, SHORT_PAUSE),
            None => (self.started, if unscrubbed { SECOND } else { SHORT_PAUSE }),
        };
        Time(since.0 + (spans.min().unwrap_or(i64::MAX) / RUNS_PER_SPAN).clamp(SECOND, longest))
    }

    pub(crate) fn report(&self, state: &State) -> Upkeep {
        Upkeep {
            last_at: self.last.as_ref().map(|(at, ..)| at.to_string()),
            next_at: self.next_at(state).to_string(),
            running: self.running,
            last: self.last.as_ref().map(|(_, done, _)| *done).unwrap_or_default(),
        }
    }
}

impl Engine {
    /// Archives and purges what is due, among the events accepted so far. That is durable when this returns.
    pub async fn maintain(&self) -> Result<Maintained> {
        self.blocking(|core| {
            core.catch_up()?;
            let outcome = core.keep_up();
            core.report(JOB, &outcome);
            outcome
        })
        .await
    }
}

impl Core {
    /// Goes on failing between runs, so that `status` shows it.
    pub(crate) fn keep_up_if_due(&self) -> Result<bool> {
        if self.upkeep.lock().next_at(&self.state()) <= Clock::now() {
            self.keep_up()?;
        }
        self.upkeep.lock().last.as_ref().map_or(Ok(()), |(.., outcome)| outcome.clone()).map(|()| false)
    }

    fn keep_up(&self) -> Result<Maintained> {
        let now = self.clock.tick();
        self.upkeep.lock().running = true;
        let (mut done, mut outcomes) = (Maintained::default(), Vec::new());
        // A state that is held keeps the files that this run replaces.
        let activities = self.state().activities.len() as u16;
        for activity in (0..activities).map(ActivityNo) {
            let segments: Vec<u64> = self.state().rows.segments(activity).map(|(first, _)| first).collect();
            // An erasure gets its turn between segments.
            for segment in segments {
                let mut archiver = self.archiving.lock();
                outcomes.push(self.tend_until_done(&mut archiver, segment, now, &mut done));
                parking_lot::MutexGuard::unlock_fair(archiver);
            }
            let archive = self.state().archive.clone();
            outcomes.push(archive.of(activity).try_for_each(|(_, bundle)| bundle.check()));
            outcomes.push(self.scrub(&mut self.archiving.lock(), activity));
        }
        let moved_bodies = self.tend_bodies(&mut self.archiving.lock(), now);
        outcomes.push(self.state().archive.clone().of(bodies::NUMBERING).try_for_each(|(_, bundle)| bundle.check()));
        outcomes.extend([self.drop_stray_notes(), moved_bodies.clone().map(drop)]);
        if done != Maintained::default() || moved_bodies.is_ok_and(|moved| moved > 0) {
            // Compacting waits for readers, and an erasure commits while it reads.
            let _archiving = self.archiving.lock();
            outcomes.push(self.compact());
        }
        let outcome: Result<()> = outcomes.into_iter().collect();
        let mut log = self.upkeep.lock();
        (log.last, log.running) = (Some((Clock::now(), done, outcome.clone())), false);
        outcome.map(|()| done)
    }

    /// Frees the space of what was deleted, and leaves no copy of it in a log.
    pub(crate) fn compact(&self) -> Result<()> {
        // Appending nothing trims the journal.
        self.append(Vec::new())?;
        self.journal.compact()?;
        Ok(self.store.compact()?)
    }

    pub(crate) fn tend_until_done(
        &self,
        archiver: &mut Archiver,
        segment: u64,
        now: Time,
        done: &mut Maintained,
    ) -> Result<()> {
        loop {
            self.check_running()?;
            if self.tend_archive(archiver, segment, now, done)? {
                return Ok(());
            }
            // A deployment came between, and the fold is working groups out again.
            if let Some(fault) = self.faults.lock().get(crate::fold::JOB) {
                return Err(Error::Unavailable(fault.clone()));
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    pub(crate) fn check_running(&self) -> Result<()> {
        if self.stopping.load(Ordering::SeqCst) {
            Err(Error::Unavailable("the server is stopping".into()))
        } else {
            Ok(())
        }
    }
}
