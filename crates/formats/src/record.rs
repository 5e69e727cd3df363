//! What every format is read as: records of text cells in numbered columns.

use std::ops::Range;

use anyhow::Result;
use milepost_model::value::ItemType;
use unicode_normalization::{UnicodeNormalization, is_nfc};

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// The type that the file itself gives, if it gives types.
    pub(crate) declared: Option<ItemType>,
}

/// Which columns say what happened to whom.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Roles {
    pub(crate) case: usize,
    /// The step and its time. A table, with one row for each instance, has neither.
    pub(crate) step_and_time: Option<(usize, usize)>,
}

#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(crate) line: u64,
    text: String,
    cells: Vec<(usize, Range<usize>)>,
}

impl Record {
    pub(crate) fn reset(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.cells.clear();
    }

    /// Drops the padding of fixed-width exports, and composes accents so that equal text is equal. An empty
    /// cell is no cell.
    pub(crate) fn push(&mut self, column: usize, cell: &str) {
        let (start, cell) = (self.text.len(), cell.trim_matches(|c: char| c.is_whitespace() || c == '\0'));
        if cell.is_ascii() || is_nfc(cell) {
            self.text.push_str(cell);
        } else {
            self.text.extend(cell.nfc());
        }
        if !cell.is_empty() {
            self.cells.push((column, start..self.text.len()));
        }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|(column, range)| (*column, &self.text[range.clone()]))
    }

    pub(crate) fn cell(&self, wanted: usize) -> Option<&str> {
        self.cells().find(|(column, _)| *column == wanted).map(|(_, text)| text)
    }
}

/// What a pass over a file learned besides its records.
pub(crate) struct Pass {
    pub(crate) columns: Vec<Column>,
    /// What was left out.
    pub(crate) notes: Vec<String>,
}

pub(crate) type Visit<'a> = &'a mut dyn FnMut(&Record) -> Result<()>;

pub(crate) trait Source {
    /// For people.
    fn describe(&self) -> String;
    fn roles(&self) -> Roles;
    /// The columns that are known before reading.
    fn known_columns(&self) -> Vec<Column>;
    /// What the format itself suggests.
    fn likely_decimal_mark(&self) -> Option<crate::DecimalMark>;
    /// Reads the whole file. Every pass numbers the columns alike.
    fn read(&self, visit: Visit<'_>) -> Result<Pass>;
}
