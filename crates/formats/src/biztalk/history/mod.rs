//! Exports of BAM's tables, as SQL Server's tools write them.

mod compare;
mod events;
mod layout;
mod lines;
mod spellings;
mod table;

use std::hash::BuildHasher;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use milepost_model::definitions::Item;
use milepost_model::names::fold_case;
use milepost_model::time::{ClockChange, Time};
use milepost_model::value::ItemType;

pub use self::compare::{Comparison, Difference, Found};
pub use self::events::{Loader, Standing};
use self::layout::Layout;
use self::lines::Cells;
use self::spellings::{Spellings, Survey};
use self::table::Column;
pub use self::table::Table;
use crate::{DateOrder, DecimalMark, Input};

/// The activity that the exports are of, and how to read them.
pub struct Options {
    pub activity: String,
    /// Those in use, in order.
    pub items: Vec<Item>,
    /// That of the milestones. `LastModified` is always in UTC.
    pub zone: TimeZone,
    pub clock_change: Option<ClockChange>,
    pub dates: Option<DateOrder>,
    pub decimal: Option<DecimalMark>,
    pub separator: Option<u8>,
}

/// A file that has been read once, and is sound.
pub struct Export {
    pub name: String,
    pub table: Table,
    pub summary: Summary,
    input: Input,
    layout: Layout,
    spellings: Spellings,
}

#[derive(Default)]
pub struct Summary {
    pub rows: u64,
    pub completed: u64,
    pub active: u64,
    pub hidden: u64,
    /// The earliest and the latest `LastModified`.
    pub modified: Option<(Time, Time)>,
    pub notes: Vec<String>,
    /// For each row, the [`key`] of its instance.
    keys: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Completed,
    /// Its own ID may have ended, while a token has not.
    Active {
        has_ended: bool,
    },
    Hidden {
        has_ended: bool,
    },
}

/// One row of any of the tables.
struct Row<'a> {
    export: &'a Export,
    cells: &'a Cells,
}

/// Stands for an ID, since exports can be larger than memory.
fn key(id: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(fold_case(id))
}

impl Export {
    /// Whether it is one by its name or by its header.
    pub fn is_one(name: &str, input: &Input) -> bool {
        Table::of_file(name).is_some()
            || input.head(layout::SAMPLE_BYTES).is_ok_and(|head| layout::has_bams_header(&head))
    }

    /// `table` is needed only for a file that has neither a header nor the table's name.
    pub fn open(name: &str, mut input: Input, table: Option<Table>, options: &Options) -> Result<Self> {
        let notes = Vec::from_iter(if input.encoding.is_none() { input.guess_encoding()? } else { None });
        let layout = Layout::find(&input, table.or(Table::of_file(name).map(|it| it.1)), options)?;
        let mut survey = Survey::default();
        layout.read(&input, options, |cells| {
            survey.note(&layout, cells, options);
            Ok(())
        })?;
        let spellings = survey.settle(&layout, options)?;
        let mut export =
            Self { name: name.into(), table: layout.table, summary: Summary::default(), input, layout, spellings };
        export.summary = Summary { notes, ..export.summarise(options)? };
        Ok(export)
    }

    fn each_row(&self, options: &Options, mut visit: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
        self.layout.read(&self.input, options, |cells| visit(&Row { export: self, cells }))
    }

    /// It reads every value, so that a file is refused whole or loaded whole.
    fn summarise(&self, options: &Options) -> Result<Summary> {
        let mut summary = Summary::default();
        self.each_row(options, |row| {
            row.need(Column::Id)?;
            summary.rows += 1;
            summary.keys.push(key(row.owner()?));
            if !self.table.has_instances() {
                return Ok(());
            }
            row.values(options)?;
            let at = row.modified(options)?;
            summary.modified = Some(summary.modified.map_or((at, at), |(from, to)| (from.min(at), to.max(at))));
            *match row.state()? {
                State::Completed => &mut summary.completed,
                State::Active { .. } => &mut summary.active,
                State::Hidden { .. } => &mut summary.hidden,
            } += 1;
            Ok(())
        })?;
        Ok(summary)
    }
}

impl<'a> Row<'a> {
    fn text(&self, column: Column) -> Option<&'a str> {
        self.export.spellings.text(self.cells.get(self.export.layout.position(column)?))
    }

    /// For a column that holds no free text.
    fn word(&self, column: Column) -> Option<&'a str> {
        self.text(column).filter(|text| !crate::spelling::means_missing(text))
    }

    fn need(&self, column: Column) -> Result<&'a str> {
        self.text(column).with_context(|| format!("{} is empty", column.name()))
    }

    /// The ID of its instance.
    fn owner(&self) -> Result<&'a str> {
        self.need(if self.export.table == Table::Continuations { Column::Parent } else { Column::Id })
    }

    fn modified(&self, options: &Options) -> Result<Time> {
        let time = self.export.spellings.time(self.need(Column::Modified)?, &TimeZone::UTC, options);
        time.context("LastModified")
    }

    fn flag(&self, column: Column) -> Result<bool> {
        let flag = self.word(column).map_or(Some(false), crate::spelling::boolean);
        flag.with_context(|| format!("{} is neither 1, 0 nor NULL", column.name()))
    }

    fn state(&self) -> Result<State> {
        if self.export.table == Table::Active {
            let has_ended = self.flag(Column::Complete)?;
            return Ok(if self.flag(Column::Visible)? {
                State::Active { has_ended }
            } else {
                State::Hidden { has_ended }
            });
        }
        let record = self.word(Column::Record);
        let is_number = |text: &str| crate::spelling::SpelledNumber::parse(text).is_some();
        ensure!(
            record.is_none_or(is_number),
            "RecordID is no number; the columns may not be those of {}",
            self.export.table.name()
        );
        Ok(if record.is_some() { State::Completed } else { State::Active { has_ended: false } })
    }

    /// Each with its item's position.
    fn values(&self, options: &Options) -> Result<Vec<(usize, milepost_model::value::Value<'a>)>> {
        let mut values = Vec::with_capacity(options.items.len());
        for (position, column) in self.export.layout.columns.iter().enumerate() {
            let Column::Item(item) = *column else { continue };
            let (own, cell) = (&options.items[item], self.export.spellings.text(self.cells.get(position)));
            if let Some(cell) = cell.filter(|cell| own.kind == ItemType::Text || !crate::spelling::means_missing(cell))
            {
                values.push((
                    item,
                    self.export.spellings.value(own.kind, cell, options).with_context(|| own.name().to_owned())?,
                ));
            }
        }
        Ok(values)
    }
}
