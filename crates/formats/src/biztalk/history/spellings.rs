//! How one export writes null, dates and numbers. A spreadsheet that saved it again may have changed them.

use anyhow::{Context, Result, anyhow, bail};
use jiff::tz::TimeZone;
use milepost_model::names::quote;
use milepost_model::time::Time;
use milepost_model::value::{ItemType, Value};

use super::Options;
use super::layout::Layout;
use super::lines::Cells;
use crate::spelling::{Extras, SpelledNumber, SpelledTime, Vote, boolean};
use crate::{DateOrder, DecimalMark};

const NULL: &str = "NULL";

pub(super) struct Spellings {
    /// Otherwise an empty cell is null, and this word is text.
    writes_null: bool,
    dates: DateOrder,
    decimal: DecimalMark,
}

#[derive(Default)]
pub(super) struct Survey {
    /// What stood for null in columns that hold no text.
    saw_word: bool,
    saw_empty: bool,
    dates: Vote<3>,
    has_dotted_dates: bool,
    numbers: Vote<2>,
    has_commas: bool,
}

/// By [`DecimalMark`].
fn numbers(kind: ItemType, cell: &str) -> Option<[Option<Value<'_>>; 2]> {
    let readings = SpelledNumber::parse(cell)?.readings.map(|reading| Value::parse(kind, reading?, None).ok());
    readings.iter().any(Option::is_some).then_some(readings)
}

impl Survey {
    pub(super) fn note(&mut self, layout: &Layout, cells: &Cells, options: &Options) {
        for position in 0..layout.columns.len() {
            match (layout.kind(position, options), cells.get(position)) {
                (ItemType::Text, _) => {}
                (_, NULL) => self.saw_word = true,
                (_, "") => self.saw_empty = true,
                (ItemType::Boolean, _) => {}
                // These two can be read in only one way.
                (ItemType::Milestone, cell)
                    if matches!(cell.as_bytes(), [b'1' | b'2', _, b'0'..=b'9', b'0'..=b'9', b'-', ..]) => {}
                (kind, cell) if kind != ItemType::Milestone && cell.bytes().all(|byte| byte.is_ascii_digit()) => {}
                (ItemType::Milestone, cell) => {
                    let spelled = SpelledTime::parse(cell, Extras::default());
                    self.has_dotted_dates |= spelled.as_ref().is_some_and(|time| time.dotted);
                    self.dates.note(spelled.as_ref().map(|time| &time.readings), cells.line, cell);
                }
                (kind, cell) => {
                    self.has_commas |= cell.contains(',');
                    self.numbers.note(numbers(kind, cell).as_ref(), cells.line, cell);
                }
            }
        }
    }

    pub(super) fn settle(self, layout: &Layout, options: &Options) -> Result<Spellings> {
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
        let dates = match (options.dates, &self.dates.fitting()[..], &self.dates.ambiguous) {
            (Some(given), ..) => given,
            (_, [_, _, ..], Some(example)) if !self.has_dotted_dates => {
                bail!("{example} can be read in several ways; add --dates day-first or --dates month-first")
            }
            (_, fitting, _) => orders[fitting.first().copied().unwrap_or_default()],
        };
        // SQL Server's tools write no separators of thousands, so a mark that could be either is the decimal one.
        let usual = if self.has_commas && layout.separator != b',' { DecimalMark::Comma } else { DecimalMark::Point };
        let decimal = match self.numbers.fitting()[..] {
            [only] => [DecimalMark::Point, DecimalMark::Comma][only],
            _ => usual,
        };
        let is_bcp = layout.header_line == 0 && (self.saw_empty || layout.separator == b'\t');
        Ok(Spellings { writes_null: self.saw_word || !is_bcp, dates, decimal: options.decimal.unwrap_or(decimal) })
    }
}

impl Spellings {
    /// `bcp` writes empty text as one NUL.
    pub(super) fn text<'a>(&self, cell: &'a str) -> Option<&'a str> {
        Some(cell).filter(|cell| !["", "\0"].contains(cell) && !(self.writes_null && *cell == NULL))
    }

    pub(super) fn time(&self, cell: &str, zone: &TimeZone, options: &Options) -> Result<Time> {
        if let Ok(time) = Time::parse(cell, Some(zone)) {
            return Ok(time);
        }
        let spelled = SpelledTime::parse(cell, Extras::default());
        // Such as 05:07.3, which is all that Excel shows of SQL Server's times, and so all that it saves.
        let hint = if cell.len() < 8 && cell.contains(':') {
            "; a spreadsheet has cut it, so export it again"
        } else {
            " like the others"
        };
        let time = spelled.and_then(|time| time.instant(self.dates, zone, options.clock_change, cell));
        time.with_context(|| format!("{} is no date{hint}", quote(cell)))?
    }

    pub(super) fn value<'a>(&self, kind: ItemType, cell: &'a str, options: &Options) -> Result<Value<'a>> {
        let value = match kind {
            ItemType::Milestone => return self.time(cell, &options.zone, options).map(Value::Time),
            ItemType::Text => {
                return Value::parse(kind, cell.into(), None).map_err(|error| anyhow!("{} {error}", quote(cell)));
            }
            ItemType::Boolean => boolean(cell).map(Value::Boolean),
            _ if self.decimal == DecimalMark::Point
                && let Ok(plain) = Value::parse(kind, cell.into(), None) =>
            {
                Some(plain)
            }
            _ => numbers(kind, cell).and_then(|mut readings| readings[self.decimal as usize].take()),
        };
        value.with_context(|| format!("{} is no {kind} like the others", quote(cell)))
    }
}
