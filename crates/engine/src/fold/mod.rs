//! Moves what the journal holds into the store, a batch at a time.
//!
//! A batch is cut into clusters that cannot affect each other, each cluster is worked out on its own, and one
//! commit stores the result together with the journal position. A batch that fails is tried again whole.

mod batch;
mod clusters;
mod outcome;
mod settle;

use self::batch::Batch;
use crate::{Core, Result};

pub(crate) const JOB: &str = "folding events";

const MIN_BATCH_BYTES: usize = 1 << 20;
const MAX_BATCH_BYTES: usize = 24 << 20;
/// What one batch should hold in memory for its commit.
const TARGET_OUTPUT_BYTES: usize = 64 << 20;

/// How much of the journal a batch may take. Small events can rewrite large records, so it follows the output.
pub(crate) struct Pace {
    batch_bytes: usize,
}

impl Default for Pace {
    fn default() -> Self {
        Self { batch_bytes: MIN_BATCH_BYTES }
    }
}

impl Core {
    /// Returns false if there was nothing to do.
    pub(crate) fn fold_next_batch(&self) -> Result<bool> {
        let mut pace = self.committing.lock();
        let state = self.state();
        let entries = self.journal.read_after(state.progress.position, pace.batch_bytes)?;
        if entries.is_empty() && !state.reworking() {
            return Ok(false);
        }
        let (next, changes) = Batch::new(self, &state, &*self.store.snapshot()?).fold(&entries)?;

        let input_bytes: usize = entries.iter().map(|entry| entry.bytes.len()).sum();
        let output_bytes: usize = changes.records.iter().flat_map(|(.., record)| record).map(Vec::len).sum();
        let fitting = (input_bytes as f64 * TARGET_OUTPUT_BYTES as f64 / output_bytes.max(1) as f64) as usize;
        pace.batch_bytes = fitting.min(pace.batch_bytes * 2).clamp(MIN_BATCH_BYTES, MAX_BATCH_BYTES);
        drop(entries);
        self.commit(next, changes)?;
        // A deployment or the segment writer may be waiting, and this thread would take the lock straight back.
        parking_lot::MutexGuard::unlock_fair(pace);
        Ok(true)
    }
}
