//! Moves what the journal holds into the store, a batch at a time.
//!
//! A batch is cut into clusters that cannot affect each other, each cluster is worked out on its own, and one
//! commit stores the result together with the journal position. A batch that fails is tried again whole.

mod batch;
mod clusters;
mod outcome;
mod settle;
mod trail;

pub(crate) use self::batch::Batch;
use self::batch::Settled;
use crate::{Core, Error, Result};

pub(crate) const JOB: &str = "folding events";

const SMALL_BATCH_BYTES: usize = 1 << 20;
const MAX_BATCH_BYTES: usize = 24 << 20;

/// How much of the journal a batch may take. Small events can touch large records, so it is found by trying.
pub(crate) struct Pace {
    batch_bytes: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { batch_bytes: SMALL_BATCH_BYTES }
    }
}

impl Core {
    pub(crate) fn fold_through(&self, position: u64) -> Result<()> {
        while self.state().progress.position < position {
            if !self.fold_next_batch()? && self.state().progress.position < position {
                return Err(Error::Unavailable("the server is stopping".into()));
            }
        }
        Ok(())
    }

    /// Folds what has been accepted so far. More may come meanwhile.
    pub(crate) fn catch_up(&self) -> Result<()> {
        let backlog_end = *self.intake.position.lock();
        self.fold_through(backlog_end)
    }

    /// Returns false if there was nothing to do.
    pub(crate) fn fold_next_batch(&self) -> Result<bool> {
        let mut pace = self.committing.lock();
        let state = self.state();
        let entries = self.journal.read_after(state.progress.position, pace.batch_bytes)?;
        if entries.is_empty() && !state.reworking() {
            return Ok(false);
        }
        if self.settings.needs_watcher && self.watcher().is_none() {
            return Ok(false);
        }
        let folded = Batch::new(self, &state, &self.stock()?, pace.batch_bytes).fold(&entries);
        let taken_bytes = pace.batch_bytes.min(entries.iter().map(|entry| entry.bytes.len()).sum());
        drop(entries);
        match folded {
            Err(Error::TooLarge(_)) => {
                pace.batch_bytes = (if state.reworking() { pace.batch_bytes } else { taken_bytes } / 4).max(1)
            }
            Err(error) => return Err(error),
            Ok(Settled { next, changes, record_bytes, committed }) => {
                if record_bytes < self.settings.batch_record_bytes / 2 {
                    pace.batch_bytes = (pace.batch_bytes * 2).min(MAX_BATCH_BYTES);
                }
                self.commit(next, changes)?;
                committed.into_iter().for_each(|tell| tell(self.state()));
            }
        }
        // A deployment or the segment writer may be waiting, and this thread would take the lock straight back.
        parking_lot::MutexGuard::unlock_fair(pace);
        Ok(true)
    }
}
