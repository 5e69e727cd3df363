//! Finds a CSV file's separator and its header row.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::roles::is_usual_name;
use super::rows::Rows;
use crate::Options;
use crate::record::Record;
use crate::spelling::{SpelledNumber, boolean};

const SEPARATORS: [u8; 4] = *b",;\t|";
const SAMPLE_ROWS: usize = 500;
const HEADER_WITHIN_ROWS: usize = 50;

pub(super) struct Layout {
    pub(super) separator: u8,
    pub(super) header_line: u64,
    /// Empty where the header has no name.
    pub(super) names: Vec<String>,
}

impl Layout {
    /// Also gives the first rows below the header.
    pub(super) fn find(head: &str, options: &Options) -> Result<(Self, Vec<Record>)> {
        let announced = head.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        let separators = options.separator.or(announced).map_or(SEPARATORS.into(), |separator| vec![separator]);
        let readings = separators.into_iter().filter_map(|separator| {
            let rows = sample(head, separator);
            let header = find_header(&rows, options)?;
            let width = width(&rows[header]);
            // The right separator cuts the rows below the header as it cuts the header.
            let alike = rows[header + 1..].iter().filter(|row| (2..=width).contains(&self::width(row))).count();
            Some((
                (alike * 2 >= rows.len() - header - 1, header_score(&rows[header], options), alike),
                separator,
                header,
                rows,
            ))
        });
        let (_, separator, header, mut rows) = readings
            .max_by_key(|(score, ..)| *score)
            .context("no row of column names was found; add one, or name the --separator and the --header-line")?;
        let below = rows.split_off(header + 1);
        let names = (0..width(&rows[header])).map(|column| rows[header].cell(column).unwrap_or_default().into());
        Ok((Self { separator, header_line: rows[header].line, names: names.collect() }, below))
    }
}

fn sample(head: &str, separator: u8) -> Vec<Record> {
    let (mut rows, mut record) = (Rows::new(head.as_bytes(), separator), Record::default());
    let records = std::iter::from_fn(|| rows.read(&mut record).ok()?.then(|| record.clone()));
    records.filter(|record| width(record) > 0).take(SAMPLE_ROWS).collect()
}

fn width(row: &Record) -> usize {
    row.cells().last().map_or(0, |(column, _)| column + 1)
}

/// How much a row looks like a header: its different words, the usual column names counting for more.
fn header_score(row: &Record, options: &Options) -> usize {
    let is_word =
        |cell: &&str| !super::is_time(cell) && SpelledNumber::parse(cell).is_none() && boolean(cell).is_none();
    let words = row.cells().map(|(_, cell)| cell).filter(is_word).unique();
    words.map(|word| if is_usual_name(word, options) { 2 } else { 1 }).sum()
}

fn find_header(rows: &[Record], options: &Options) -> Option<usize> {
    if let Some(line) = options.header_line {
        return rows.iter().position(|row| row.line == line && width(row) > 1);
    }
    let is_candidate =
        |row: &Record| row.cells().nth(1).is_some() && !row.cells().any(|(_, cell)| super::is_time(cell));
    let candidates = rows.iter().enumerate().take(HEADER_WITHIN_ROWS).filter(|(_, row)| is_candidate(row));
    candidates.max_by_key(|(index, row)| (header_score(row, options), Reverse(*index))).map(|(index, _)| index)
}
