//! Each instance's row, for queries. All of this can be rebuilt from the store.
//!
//! A segment covers a range of group numbers. Its rows are those in its Parquet file, less the groups changed
//! since, plus those groups' rows from memory. The store notes which groups those are, so a restart reads only
//! them. Files never change: a segment gets a new one, and the old one goes when its last reader is done.

mod ages;
mod columns;
mod file;
mod page;
mod piece;
mod row;
mod writer;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use arrow::array::AsArray;
use arrow::datatypes::UInt64Type;
use milepost_model::definitions::{Activity, ActivityNo, StoredData};
use milepost_store::{Changes, Shelf};
use parquet::arrow::arrow_reader::RowSelection;

pub(crate) use self::ages::Ages;
pub use self::columns::{Column, Part, time_type};
pub(crate) use self::columns::{array_of, data_type};
pub(crate) use self::file::path_of;
pub use self::page::Page;
pub(crate) use self::page::batch_from;
pub use self::piece::Piece;
use self::piece::Serial;
pub use self::row::{SEPARATOR, steps_in};
pub(crate) use self::row::{encode, head_of, pack, pack_steps, work_out};
pub(crate) use self::writer::JOB;
use crate::files::StoredFile;
use crate::numbers::{GROUPS_PER_PAGE, GROUPS_PER_SEGMENT, group_numbers};
use crate::{Result, records};

/// The segments of all activities, each under its first group number.
#[derive(Clone, Default)]
pub(crate) struct Rows(BTreeMap<u64, Arc<Segment>>);

#[derive(Default)]
pub struct Segment {
    serial: Serial,
    file: Option<Arc<StoredFile>>,
    /// Each under its first group number. None is empty.
    pages: BTreeMap<u64, Arc<Page>>,
    changed_bytes: usize,
    /// When the first and the last of the changes in `pages` came.
    changed_between: Option<(Instant, Instant)>,
    unchanged_rows: OnceLock<RowSelection>,
    ages: OnceLock<Vec<Ages>>,
}

/// One activity's rows at one moment.
#[derive(Clone)]
pub struct Table {
    /// Every part of a row, removed items included.
    pub columns: Vec<Column>,
    pub segments: Vec<Arc<Segment>>,
}

impl Table {
    pub(crate) fn new(activity: &Activity, stored: &StoredData, rows: &Rows) -> Self {
        let segments = rows.segments(activity.no).map(|(_, segment)| segment.clone()).collect();
        Self { columns: Column::all(activity, stored), segments }
    }
}

impl Segment {
    fn new(file: Option<Arc<StoredFile>>, pages: BTreeMap<u64, Arc<Page>>, changed_since: Option<Instant>) -> Self {
        let changed_bytes = pages.values().map(|page| page.bytes()).sum();
        let now = Instant::now();
        let changed_between = (!pages.is_empty()).then(|| (changed_since.unwrap_or(now), now));
        Self { file, pages, changed_bytes, changed_between, ..Self::default() }
    }

    pub fn file(&self) -> Option<&Arc<StoredFile>> {
        self.file.as_ref()
    }

    pub fn pages(&self) -> impl Iterator<Item = &Arc<Page>> {
        self.pages.values()
    }

    /// The rows of the file that still hold, or `None` if all do. The first call reads one column of the file.
    pub fn unchanged_rows(&self) -> Result<Option<RowSelection>> {
        let Some(file) = self.file.as_ref().filter(|_| !self.pages.is_empty()) else { return Ok(None) };
        if let Some(selection) = self.unchanged_rows.get() {
            return Ok(Some(selection.clone()));
        }
        let mut changed = vec![false; GROUPS_PER_SEGMENT as usize];
        for number in self.pages().flat_map(|page| page.numbers()) {
            changed[(number % GROUPS_PER_SEGMENT) as usize] = true;
        }
        let mut keep = Vec::new();
        for batch in file::read(file, &[Column::group()], None)? {
            let numbers = batch?.column(0).as_primitive::<UInt64Type>().clone();
            let unchanged = |row| !changed[(numbers.value(row) % GROUPS_PER_SEGMENT) as usize];
            keep.push(arrow::buffer::BooleanBuffer::collect_bool(numbers.len(), unchanged).into());
        }
        Ok(Some(self.unchanged_rows.get_or_init(|| RowSelection::from_filters(&keep)).clone()))
    }
}

impl Rows {
    /// Each with its first group number.
    pub(crate) fn segments(&self, activity: ActivityNo) -> impl Iterator<Item = (u64, &Arc<Segment>)> {
        self.0.range(group_numbers(activity)).map(|(first, segment)| (*first, segment))
    }

    pub(crate) fn file_bytes(&self) -> u64 {
        self.0.values().filter_map(|segment| segment.file()).map(|file| file.bytes()).sum()
    }

    pub(crate) fn changed_bytes(&self) -> usize {
        self.0.values().map(|segment| segment.changed_bytes).sum()
    }

    /// A group's rows, if they have changed since its segment was written.
    pub(crate) fn in_memory(&self, number: u64) -> Option<Arc<[u8]>> {
        let segment = self.0.get(&(number / GROUPS_PER_SEGMENT * GROUPS_PER_SEGMENT))?;
        segment.pages.get(&(number / GROUPS_PER_PAGE * GROUPS_PER_PAGE))?.rows_of(number)
    }

    /// Replaces the rows of groups. A group that is gone has no bytes.
    pub(crate) fn change(&mut self, mut groups: Vec<(u64, Arc<[u8]>)>) {
        groups.sort_unstable_by_key(|(number, _)| *number);
        for in_segment in groups.chunk_by(|a, b| a.0 / GROUPS_PER_SEGMENT == b.0 / GROUPS_PER_SEGMENT) {
            let segment = self.0.entry(in_segment[0].0 / GROUPS_PER_SEGMENT * GROUPS_PER_SEGMENT).or_default();
            let mut pages = segment.pages.clone();
            for in_page in in_segment.chunk_by(|a, b| a.0 / GROUPS_PER_PAGE == b.0 / GROUPS_PER_PAGE) {
                let page = pages.entry(in_page[0].0 / GROUPS_PER_PAGE * GROUPS_PER_PAGE).or_default();
                *page = Arc::new(page.with(in_page));
            }
            *segment =
                Arc::new(Segment::new(segment.file.clone(), pages, segment.changed_between.map(|times| times.0)));
        }
    }

    pub(crate) fn restore_file(&mut self, first: u64, file: StoredFile) {
        self.0.insert(first, Arc::new(Segment::new(Some(Arc::new(file)), BTreeMap::new(), None)));
    }

    /// Gives a segment the file that was written from `written`. Rows that changed meanwhile stay in memory.
    fn replace_file(&mut self, first: u64, file: Arc<StoredFile>, written: &Segment) {
        let segment = self.0.entry(first).or_default();
        let newer = |(key, page): (&u64, &Arc<Page>)| match written.pages.get(key) {
            Some(old) => page.newer_than(old).map(|page| (*key, Arc::new(page))),
            None => Some((*key, page.clone())),
        };
        *segment = Arc::new(Segment::new(Some(file), segment.pages.iter().filter_map(newer).collect(), None));
    }

    /// Adds the records that let a restart get from `old` to these rows.
    pub(crate) fn record_changes_since(&self, old: &Rows, changes: &mut Changes) {
        let blank = Arc::default();
        for (first, segment) in &self.0 {
            let old = old.0.get(first).unwrap_or(&blank);
            if Arc::ptr_eq(segment, old) {
                continue;
            }
            let file = |segment: &Segment| segment.file.as_ref().map(|file| file.record);
            if file(segment) != file(old) {
                changes.records.push((Shelf::Segments, *first, file(segment).map(|record| records::encode(&record))));
            }
            for (key, page) in &segment.pages {
                if old.pages.get(key).is_none_or(|old| !Arc::ptr_eq(old, page) && !old.numbers().eq(page.numbers())) {
                    changes.records.push((Shelf::ChangedPages, *key, Some(page.bitmap())));
                }
            }
            let emptied = old.pages.keys().filter(|key| !segment.pages.contains_key(key));
            changes.records.extend(emptied.map(|key| (Shelf::ChangedPages, *key, None)));
        }
    }
}
