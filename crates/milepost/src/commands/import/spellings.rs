//! The options that say how a file spells things, and opening a file by them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use milepost_formats::{DateOrder, DecimalMark, Input, TimeCount};
use milepost_model::time::ClockChange;
use tempfile::NamedTempFile;

use crate::commands::{is_stdin, open_text};

#[derive(Clone, clap::Args)]
pub(super) struct Spellings {
    /// For times with no offset, such as Europe/Berlin [default: the activity's zone, or else UTC]
    #[arg(long, allow_hyphen_values = true, help_heading = "Spellings")]
    pub(super) zone: Option<String>,
    /// Which instant is meant by a time that a clock change repeats or skips
    #[arg(long, value_name = "WHICH", value_parser = ["earlier", "later"], help_heading = "Spellings")]
    clock_change: Option<String>,
    /// What 04/01/27 means. `serial` is a spreadsheet's count of days, and `unix` seconds or milliseconds since 1970
    #[arg(long, value_name = "ORDER", value_parser = ["day-first", "month-first", "year-first", "serial", "unix"], help_heading = "Spellings")]
    dates: Option<String>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"], help_heading = "Spellings")]
    decimal: Option<String>,
    /// One character, or `tab`
    #[arg(long, value_name = "CHAR", value_parser = separator, help_heading = "Spellings")]
    pub(super) separator: Option<u8>,
    /// Such as windows-1252
    #[arg(long, help_heading = "Spellings")]
    encoding: Option<String>,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] => Ok(*byte),
        _ => Err("give one ASCII character, or tab"),
    }
}

/// A file that can be read several times.
pub(super) struct Opened {
    pub(super) name: String,
    pub(super) input: Input,
    pub(super) bar: ProgressBar,
    /// What came through a pipe.
    _spool: Option<NamedTempFile>,
}

impl Spellings {
    pub(super) fn clock_change(&self) -> Option<ClockChange> {
        self.clock_change.as_ref().map(|word| if word == "earlier" { ClockChange::Earlier } else { ClockChange::Later })
    }

    pub(super) fn dates(&self) -> Option<DateOrder> {
        match self.dates.as_deref()? {
            "day-first" => Some(DateOrder::DayFirst),
            "month-first" => Some(DateOrder::MonthFirst),
            "year-first" => Some(DateOrder::YearFirst),
            _ => None,
        }
    }

    pub(super) fn time_count(&self) -> Option<TimeCount> {
        match self.dates.as_deref()? {
            "serial" => Some(TimeCount::Serial),
            "unix" => Some(TimeCount::Unix),
            _ => None,
        }
    }

    pub(super) fn decimal(&self) -> Option<DecimalMark> {
        self.decimal.as_ref().map(|word| if word == "point" { DecimalMark::Point } else { DecimalMark::Comma })
    }

    pub(super) fn open(&self, path: &Path) -> Result<Opened> {
        let (name, mut spool) = (path.display().to_string(), None);
        if is_stdin(path) || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) {
            std::io::copy(&mut open_text(path, None)?, spool.insert(NamedTempFile::new()?))?;
        }
        let path = spool.as_ref().map_or(path, |spool| spool.path());
        let bar = ProgressBar::new(path.metadata().with_context(|| format!("cannot read {name}"))?.len())
            .with_style(ProgressStyle::with_template("{msg:8} {wide_bar} {percent:>3}%  {eta} left")?)
            .with_finish(ProgressFinish::AndClear)
            .with_message("Checking");
        let (encoding, moving_bar) =
            (self.encoding.as_deref().map(milepost_formats::encoding_named).transpose()?, bar.clone());
        let input = Input::new(path, encoding, Arc::new(move |offset| moving_bar.set_position(offset)));
        Ok(Opened { name, input, bar, _spool: spool })
    }
}
