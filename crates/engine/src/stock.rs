//! Every group's record, from the store or else from the archive, as of one commit.

use std::sync::Arc;

use milepost_model::definitions::Activity;
use milepost_store::{Shelf, Snapshot};

use crate::archive::Archive;
use crate::{Core, Result, records};

/// The record of a group that was merged or erased. It hides any copy in the archive, until that is rewritten.
pub(crate) const GONE: Vec<u8> = Vec::new();
/// A group's record can run to megabytes, so few are read at once.
const GROUPS_PER_READ: usize = 32;

pub(crate) struct Stock<'a> {
    pub(crate) store: Box<dyn Snapshot + 'a>,
    pub(crate) archive: Arc<Archive>,
}

impl Core {
    pub(crate) fn stock(&self) -> Result<Stock<'_>> {
        // Holding an archive keeps its files, so both candidates are held before the snapshot says which is right.
        loop {
            let candidates = [self.state().archive.clone(), self.coming_archive.lock().clone()];
            let store = self.store.snapshot()?;
            let version = Archive::stored_version(&*store)?;
            if let Some(archive) = candidates.into_iter().find(|archive| archive.version == version) {
                return Ok(Stock::new(store, archive));
            }
        }
    }
}

impl<'a> Stock<'a> {
    pub(crate) fn new(store: Box<dyn Snapshot + 'a>, archive: Arc<Archive>) -> Self {
        Self { store, archive }
    }

    /// Calls `take` with the index and the record of each of `numbers` that is a group, in any order.
    pub(crate) fn each_group(&self, numbers: &[u64], mut take: impl FnMut(usize, Vec<u8>) -> Result<()>) -> Result<()> {
        self.each_record(numbers, |index, record| if record == GONE { Ok(()) } else { take(index, record) })
    }

    /// The same, with the records that are [`GONE`].
    pub(crate) fn each_record(
        &self,
        numbers: &[u64],
        mut take: impl FnMut(usize, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let mut absent = Vec::new();
        for (start, chunk) in (0..).step_by(GROUPS_PER_READ).zip(numbers.chunks(GROUPS_PER_READ)) {
            for (index, record) in (start..).zip(self.store.get(Shelf::Groups, chunk)?) {
                match record {
                    Some(record) => take(index, record)?,
                    None => absent.push((numbers[index], index)),
                }
            }
        }
        self.archive.each_group(absent, take)
    }

    /// The events that left a group's record, for [`records::unseal`].
    pub(crate) fn sealed(&self, record: &[u8], activity: &Activity) -> Result<Vec<Vec<u8>>> {
        Ok(self.store.sealed(&records::sealed_ranges(record, activity)?)?)
    }
}
