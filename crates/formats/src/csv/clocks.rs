//! Joins a column of dates with the column that holds their times of day.

use anyhow::Result;
use itertools::Itertools;

use super::roles::column_named;
use crate::record::Record;
use crate::spelling::{bare, is_clock, means_missing};

/// Names that mean a time of day. Others, such as "Lead time", may be lengths of time.
const CLOCK_NAMES: &str = "time timeofday uhrzeit zeit heure hora tijd utime uzeit erzet";
/// How the names of one pair differ, as in "Ship date" and "Ship time".
const NAME_PAIRS: [(&str, &str); 5] =
    [("date", "time"), ("datum", "zeit"), ("datum", "uhrzeit"), ("am", "um"), ("on", "at")];

/// Pairs of columns: the date, then its time of day.
#[derive(Default)]
pub(super) struct Clocks(pub(super) Vec<(usize, usize)>);

impl Clocks {
    /// `given` is a pair that the user named.
    pub(super) fn find(names: &[String], sample: &[Record], given: Option<(&str, &str)>) -> Result<Self> {
        let all = |column: usize, check: &dyn Fn(&str) -> bool| {
            let mut cells =
                sample.iter().filter_map(|record| record.cell(column)).filter(|cell| !means_missing(cell)).peekable();
            cells.peek().is_some() && cells.all(check)
        };
        let is_day = |cell: &str| !cell.contains(':') && super::could_be_time(cell);
        let days: Vec<usize> = (0..names.len()).filter(|column| all(*column, &is_day)).collect();
        let day_of = |clock: usize| {
            let name = bare(&names[clock]);
            let is_twin = |day: &&usize| {
                let renamed =
                    |(from, to): &(&str, &str)| Some(format!("{}{to}", bare(&names[**day]).strip_suffix(from)?));
                NAME_PAIRS.iter().filter_map(renamed).contains(&name)
            };
            let neighbour = days.iter().find(|day| **day + 1 == clock).or(days.iter().exactly_one().ok());
            days.iter().find(is_twin).or(neighbour.filter(|_| CLOCK_NAMES.split(' ').contains(&&*name))).copied()
        };
        let given = given
            .map(|(day, clock)| anyhow::Ok((column_named(names, day)?, column_named(names, clock)?)))
            .transpose()?;
        let found = (0..names.len()).filter(|column| all(*column, &|cell| is_clock(&with_colons(cell))));
        let pairs = given.into_iter().chain(found.filter_map(|clock| Some((day_of(clock)?, clock))));
        Ok(Self(pairs.unique_by(|pair| pair.0).unique_by(|pair| pair.1).collect()))
    }

    /// Moves each time of day into its date's cell. `spare` lends its memory.
    pub(super) fn join(&self, record: &mut Record, spare: &mut Record) {
        if self.0.is_empty() {
            return;
        }
        std::mem::swap(record, spare);
        record.reset(spare.line);
        for (column, cell) in spare.cells().filter(|(column, _)| self.0.iter().all(|(_, clock)| clock != column)) {
            let clock = self.0.iter().find(|(day, _)| *day == column).and_then(|(_, clock)| spare.cell(*clock));
            match clock.filter(|clock| !means_missing(clock) && !means_missing(cell)) {
                Some(clock) => record.push(column, &format!("{cell} {}", with_colons(clock))),
                None => record.push(column, cell),
            }
        }
    }
}

/// SAP writes 09:05:00 as 090500.
fn with_colons(clock: &str) -> String {
    match clock.len() == 6 && clock.bytes().all(|byte| byte.is_ascii_digit()) {
        true => format!("{}:{}:{}", &clock[..2], &clock[2..4], &clock[4..]),
        false => clock.into(),
    }
}
