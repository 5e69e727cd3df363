//! Small records that are written beside the fold, and are no part of a [`State`](crate::State).

use milepost_store::{Changes, Shelf, Snapshot};

use crate::records::raw_records_from;
use crate::{Core, Engine, Error, Result};

/// The numbers are stored.
#[derive(Clone, Copy)]
pub enum Secret {
    AdminTokenHash = 0,
    SignIns = 1,
}

impl Engine {
    pub fn secret(&self, secret: Secret) -> Result<Option<Vec<u8>>> {
        Ok(self.core.store.snapshot()?.get(Shelf::Secrets, &[secret as u64])?.remove(0))
    }

    /// It is durable when this returns.
    pub fn set_secret(&self, secret: Secret, bytes: &[u8]) -> Result<()> {
        self.core.put(Shelf::Secrets, [(secret as u64, Some(bytes.into()))])
    }
}

impl Core {
    /// `None` deletes. The change is durable when this returns. The caller holds no snapshot, since a compaction
    /// would wait for that while this waits for the compaction.
    pub(crate) fn put(&self, shelf: Shelf, records: impl IntoIterator<Item = (u64, Option<Vec<u8>>)>) -> Result<()> {
        let records: Vec<_> = records.into_iter().map(|(key, value)| (shelf, key, value)).collect();
        if records.is_empty() {
            return Ok(());
        }
        Ok(self.store.commit(Changes { records, ..Changes::default() })?)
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
