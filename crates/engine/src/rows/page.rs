//! The changed rows of up to 1,024 neighbouring groups. They become Arrow arrays only when someone asks.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use itertools::{EitherOrBoth, Itertools};
use parking_lot::Mutex;

use super::columns::{Column, Part, batch_of};
use super::{Serial, row};
use crate::Result;
use crate::numbers::GROUPS_PER_PAGE;

/// What an entry costs beyond its bytes.
const ENTRY_BYTES: usize = 48;
/// Bounds the memory that queries over very wide activities leave behind.
const CACHED_COLUMNS: usize = 24;

#[derive(Default)]
pub struct Page {
    pub(super) serial: Serial,
    /// By group number.
    groups: Vec<(u64, Arc<[u8]>)>,
    bytes: usize,
    arrays: Mutex<Vec<(Part, ArrayRef)>>,
}

impl Page {
    fn new(groups: Vec<(u64, Arc<[u8]>)>) -> Self {
        Self { bytes: groups.iter().map(|(_, rows)| rows.len() + ENTRY_BYTES).sum(), groups, ..Self::default() }
    }

    fn paired<'a>(&'a self, other: &'a [(u64, Arc<[u8]>)]) -> impl Iterator<Item = EitherOrBoth<&'a (u64, Arc<[u8]>)>> {
        self.groups.iter().merge_join_by(other, |a, b| a.0.cmp(&b.0))
    }

    pub(super) fn with(&self, changes: &[(u64, Arc<[u8]>)]) -> Self {
        Self::new(self.paired(changes).map(|pair| pair.reduce(|_, changed| changed).clone()).collect())
    }

    /// The groups that changed after `old`, if any did.
    pub(super) fn newer_than(&self, old: &Page) -> Option<Self> {
        let changed = self
            .paired(&old.groups)
            .filter(|pair| !matches!(pair, EitherOrBoth::Both(a, b) if Arc::ptr_eq(&a.1, &b.1)));
        let groups: Vec<_> = changed.filter_map(EitherOrBoth::left).cloned().collect();
        (!groups.is_empty()).then(|| Self::new(groups))
    }

    pub(super) fn rows_of(&self, number: u64) -> Option<Arc<[u8]>> {
        let index = self.groups.binary_search_by_key(&number, |(number, _)| *number).ok()?;
        Some(self.groups[index].1.clone())
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn len(&self) -> usize {
        self.groups.len()
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = u64> {
        self.groups.iter().map(|(number, _)| *number)
    }

    /// One bit for each group of the page's range, lowest first.
    pub(super) fn bitmap(&self) -> Vec<u8> {
        let mut bitmap = vec![0; GROUPS_PER_PAGE as usize / 8];
        for slot in self.numbers().map(|number| (number % GROUPS_PER_PAGE) as usize) {
            bitmap[slot / 8] |= 1 << (slot % 8);
        }
        bitmap
    }

    pub(crate) fn numbers_in(first: u64, bitmap: &[u8]) -> impl Iterator<Item = u64> {
        (0..bitmap.len() * 8)
            .filter(|slot| bitmap[slot / 8] >> (slot % 8) & 1 == 1)
            .map(move |slot| first + slot as u64)
    }

    /// Keeps the arrays for the next query. `columns` is not empty.
    pub fn batch(&self, columns: &[Column]) -> Result<RecordBatch> {
        let mut cached = self.arrays.lock();
        let find = |arrays: &[(Part, ArrayRef)], column: &Column| {
            let fits =
                |(part, array): &&(Part, ArrayRef)| *part == column.part && *array.data_type() == column.data_type;
            arrays.iter().find(fits).map(|(_, array)| array.clone())
        };
        let missing: Vec<_> = columns.iter().filter(|column| find(&cached, column).is_none()).cloned().collect();
        if !missing.is_empty() {
            cached.extend(missing.iter().map(|column| column.part).zip(self.build(&missing)?));
        }
        let arrays = columns.iter().filter_map(|column| find(&cached, column)).collect();
        cached.truncate(CACHED_COLUMNS);
        batch_of(columns, arrays)
    }

    pub(super) fn build(&self, columns: &[Column]) -> Result<Vec<ArrayRef>> {
        arrays_from(&self.groups, columns)
    }
}

fn arrays_from(groups: &[(u64, Arc<[u8]>)], columns: &[Column]) -> Result<Vec<ArrayRef>> {
    let items = columns.iter().filter_map(|it| if let Part::Item(item) = it.part { Some(item) } else { None });
    let decoded = row::decode(groups, items)?;
    Ok(columns.iter().map(|column| column.build(&decoded)).collect())
}

/// Packed rows that are in no page. `columns` is not empty.
pub(crate) fn batch_from(groups: &[(u64, Arc<[u8]>)], columns: &[Column]) -> Result<RecordBatch> {
    batch_of(columns, arrays_from(groups, columns)?)
}
