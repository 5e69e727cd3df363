//! Small records that are written beside the fold, and are no part of a [`State`](crate::State).

use std::ops::Range;

use milepost_store::{Changes, Shelf, Snapshot};

use crate::records::raw_records_from;
use crate::{Core, Engine, Error, Result};

/// `None` deletes.
pub type Record = (Shelf, u64, Option<Vec<u8>>);

/// These use the disk on the caller's thread.
impl Engine {
    pub fn stored(&self, shelf: Shelf, key: u64) -> Result<Option<Vec<u8>>> {
        Ok(self.core.store.snapshot()?.get(shelf, &[key])?.remove(0))
    }

    /// The first `limit` in the range, by key.
    pub fn stored_in(&self, shelf: Shelf, keys: Range<u64>, limit: usize) -> Result<Vec<(u64, Vec<u8>)>> {
        Ok(self.core.store.snapshot()?.scan(shelf, keys, limit)?)
    }

    /// All are durable when this returns, or none is stored.
    pub fn store(&self, records: Vec<Record>) -> Result<()> {
        self.core.store(records)
    }

    /// The time in microseconds, and above every number given before.
    pub fn next_number(&self) -> u64 {
        self.core.clock.tick().0 as u64
    }
}

impl Core {
    /// The caller holds no snapshot, since a compaction would wait for that while this waits for the compaction.
    fn store(&self, records: Vec<Record>) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        Ok(self.store.commit(Changes { records, ..Changes::default() })?)
    }

    /// As [`Self::store`], on one shelf.
    pub(crate) fn put(&self, shelf: Shelf, records: impl IntoIterator<Item = (u64, Option<Vec<u8>>)>) -> Result<()> {
        self.store(records.into_iter().map(|(key, value)| (shelf, key, value)).collect())
    }

    /// The time as a key above all on the shelf, which may hold `limit` of `what`. The caller holds `editing`.
    pub(crate) fn next_key(&self, store: &dyn Snapshot, shelf: Shelf, limit: usize, what: &str) -> Result<u64> {
        let counted = |(count, _), record: Result<(u64, _)>| record.map(|(key, _)| (count + 1, key));
        let (count, last) = raw_records_from(store, shelf, 0).try_fold((0, 0), counted)?;
        if count >= limit {
            return Err(Error::TooLarge(format!("there are already {limit} {what}; delete some")));
        }
        Ok((last + 1).max(self.clock.tick().0 as u64))
    }
}
