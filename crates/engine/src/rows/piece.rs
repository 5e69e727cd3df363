//! A segment's rows in the pieces that change separately, so that what was worked out from one can be kept.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::RecordBatch;
use foldhash::quality::FixedState;

use super::{Column, Page, Segment, file};
use crate::Result;

/// A number that nothing else in this process has.
pub(super) struct Serial(u64);

impl Default for Serial {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone)]
pub enum Piece {
    /// The rows of a segment's file that still hold.
    File(Arc<Segment>),
    Page(Arc<Page>),
}

impl Segment {
    /// It differs whenever the rows do.
    pub fn identity(&self) -> u64 {
        self.serial.0
    }

    pub fn pieces(self: &Arc<Self>) -> impl Iterator<Item = Piece> {
        let file = self.file().map(|_| Piece::File(self.clone()));
        file.into_iter().chain(self.pages().cloned().map(Piece::Page))
    }
}

impl Piece {
    /// It differs whenever the rows do.
    pub fn identity(&self) -> u64 {
        match self {
            Self::File(segment) => {
                let changed: Vec<u64> = segment.pages().flat_map(|page| page.numbers()).collect();
                FixedState::default().hash_one((segment.file().map(|file| file.record), changed))
            }
            Self::Page(page) => page.serial.0,
        }
    }

    /// `columns` is not empty. This reads the disk on the caller's thread.
    pub fn each_batch(&self, columns: &[Column], mut take: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        match self {
            Self::File(segment) => segment.file().map_or(Ok(()), |file| {
                file::read(file, columns, segment.unchanged_rows()?)?.try_for_each(|batch| take(batch?))
            }),
            Self::Page(page) => take(page.batch(columns)?),
        }
    }
}
