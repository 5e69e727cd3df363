//! The second pass: each row as one event.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;
use std::io::Write;

use anyhow::{Context, Result};
use foldhash::HashMap;
use milepost_api::IMPORT_SOURCE;
use milepost_model::names::quote;
use milepost_model::time::Time;
use milepost_model::value::ItemType;

use super::plan::Plan;
use crate::record::Record;
use crate::spelling::{Extras, SpelledNumber, SpelledTime, boolean, means_missing};
use crate::{DateOrder, DecimalMark};

/// Dates a table's row that has no date at all. Anything learned about the instance later is later than this.
const UNDATED: Time = Time(0);

#[derive(Clone, Copy)]
pub(super) enum Reading {
    Text,
    Boolean,
    Number(DecimalMark, ItemType),
    Time(DateOrder, Extras),
}

impl Reading {
    pub(super) fn kind(self) -> ItemType {
        match self {
            Self::Text => ItemType::Text,
            Self::Boolean => ItemType::Boolean,
            Self::Number(_, kind) => kind,
            Self::Time(..) => ItemType::Milestone,
        }
    }
}

pub(super) enum Read<'a> {
    Plain(Cow<'a, str>),
    Time(Time),
}

impl fmt::Display for Read<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(text) => text.fmt(f),
            Self::Time(time) => time.fmt(f),
        }
    }
}

impl Plan {
    /// `None` for a cell that means "no value".
    pub(super) fn read<'a>(&self, reading: Reading, cell: &'a str) -> Result<Option<Read<'a>>> {
        let read = match reading {
            Reading::Text => Some(Read::Plain(cell.into())),
            _ if means_missing(cell) => return Ok(None),
            Reading::Boolean => boolean(cell).map(|flag| Read::Plain(if flag { "true" } else { "false" }.into())),
            Reading::Number(mark, _) => {
                SpelledNumber::parse(cell).and_then(|mut number| number.readings[mark as usize].take()).map(Read::Plain)
            }
            Reading::Time(order, extras) => {
                let spelled = SpelledTime::parse(cell, extras);
                if spelled.as_ref().is_some_and(SpelledTime::is_placeholder) {
                    return Ok(None);
                }
                let time = spelled.and_then(|time| time.instant(order, &self.zone, self.clock_change, cell));
                time.transpose()?.map(Read::Time)
            }
        };
        read.map(Some)
            .with_context(|| format!("{} was not there a moment ago; the file changed while it was read", quote(cell)))
    }
}

pub(super) struct Converter<'a> {
    plan: &'a Plan,
    ties: Ties,
    json: Vec<u8>,
}

impl<'a> Converter<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        Self { plan, ties: Ties::default(), json: Vec::new() }
    }

    pub(super) fn event(&mut self, record: &Record) -> Result<&[u8]> {
        self.write_event(record).with_context(|| format!("line {}", record.line))?;
        Ok(&self.json)
    }

    /// A table's row is dated by its earliest milestone, which a later export is least likely to change.
    fn write_event(&mut self, record: &Record) -> Result<()> {
        let (plan, json) = (self.plan, &mut self.json);
        let (case, changed) = (record.cell(plan.roles.case).unwrap_or_default(), "the file changed while it was read");
        let (step, time_column) = match plan.roles.step_and_time {
            Some((step, time)) => {
                (Some(record.cell(step).and_then(|step| plan.steps.get(step)).context(changed)?), Some(time))
            }
            None => (None, None),
        };
        let (mut at, mut ends) = (None, plan.all_end || step.is_some_and(|step| step.ends));
        json.clear();
        json.extend(br#"{"data":{"#);
        for (column, cell) in record.cells() {
            let Some(target) = plan.columns.get(column).and_then(Option::as_ref) else { continue };
            let Some(read) = plan.read(target.reading, cell)? else { continue };
            if let (Read::Time(time), true) = (&read, time_column.is_none_or(|own| own == column)) {
                at = Some(at.map_or(*time, |at: Time| at.min(*time)));
            }
            if time_column != Some(column) {
                ends |= target.ends;
                serde_json::to_writer(&mut *json, &target.item)?;
                json.push(b':');
                match read {
                    Read::Plain(text) => serde_json::to_writer(&mut *json, &text)?,
                    Read::Time(time) => write!(json, "\"{time}\"")?,
                }
                json.push(b',');
            }
        }
        json.pop_if(|last| *last == b',');
        json.push(b'}');
        for (field, text) in
            [("activity", &*plan.activity), ("id", case)].into_iter().chain(step.map(|step| ("milestone", &*step.name)))
        {
            write!(json, ",\"{field}\":")?;
            serde_json::to_writer(&mut *json, text)?;
        }
        let at = at.unwrap_or(UNDATED);
        let (seq, occurrence) = match step {
            Some(step) => self.ties.count(case, at, step.number, plan.grouped),
            None => self.ties.count(case, UNDATED, 0, plan.grouped),
        };
        Ok(write!(
            json,
            r#","at":"{at}","seq":{seq},"occurrence":{occurrence},"underway":true,"end":{ends},"source":"{IMPORT_SOURCE}"}}"#
        )?)
    }
}

/// Counts the rows that share a case and a time, under a hash of the two.
#[derive(Default)]
struct Ties {
    case: u64,
    /// The first row's step, and how many rows there were.
    rows: HashMap<u64, (u16, u32)>,
    /// Rows after the first, by step. Most times have none.
    later_rows: HashMap<(u64, u16), u32>,
}

impl Ties {
    /// How many earlier rows have this case and time, and how many of those have this step too.
    fn count(&mut self, case: &str, at: Time, step: u16, grouped: bool) -> (u32, u32) {
        let case = self.rows.hasher().hash_one(case);
        if std::mem::replace(&mut self.case, case) != case && grouped {
            self.rows.clear();
            self.rows.shrink_to(64);
            self.later_rows.clear();
            self.later_rows.shrink_to(64);
        }
        let key = self.rows.hasher().hash_one((case, at));
        let (first_step, rows) = self.rows.entry(key).or_insert((step, 0));
        *rows += 1;
        if *rows == 1 {
            return (0, 0);
        }
        let later = self.later_rows.entry((key, step)).or_default();
        *later += 1;
        (*rows - 1, *later - 1 + u32::from(*first_step == step))
    }
}
