//! CSV as spreadsheets and ERPs write it: any separator, with titles above the data and totals below.

mod clocks;
mod layout;
mod remarks;
mod roles;
mod rows;

use anyhow::{Result, bail, ensure};
use milepost_model::names::same_name;

use self::clocks::Clocks;
use self::layout::Layout;
use self::remarks::{Remarks, is_decoration};
use self::rows::STRAY_QUOTE;
pub(crate) use self::rows::{Rows, unguarded};
use crate::record::{Column, Pass, Record, Roles, Source, Visit};
use crate::spelling::{Extras, SpelledTime};
use crate::{DecimalMark, Input, Options};

const SAMPLE_BYTES: u64 = 1 << 20;

pub(crate) struct Csv {
    input: Input,
    layout: Layout,
    clocks: Clocks,
    /// The header's, less those of joined times of day.
    names: Vec<String>,
    roles: Roles,
    notes: Vec<String>,
}

fn is_time(cell: &str) -> bool {
    SpelledTime::parse(cell, Extras::default()).is_some()
}

/// Like [`is_time`], but 20270104 counts too.
fn could_be_time(cell: &str) -> bool {
    SpelledTime::parse(cell, Extras { compact: true, count: None }).is_some()
}

impl Csv {
    pub(crate) fn open(mut input: Input, options: &Options) -> Result<Self> {
        let mut notes = Vec::from_iter(if input.encoding.is_none() { input.guess_encoding()? } else { None });
        let (layout, mut sample) = Layout::find(&String::from_utf8_lossy(&input.head(SAMPLE_BYTES)?), options)?;
        sample.retain(|record| !is_decoration(record, &layout.names));
        let is_column = |name: &&str| roles::column_named(&layout.names, name).is_ok();
        let given_pair = options.time.as_deref().filter(|time| !is_column(time)).and_then(|time| time.split_once('+'));
        let clocks = Clocks::find(&layout.names, &sample, given_pair)?;
        let (mut names, mut options) = (layout.names.clone(), options.clone());
        options.time = given_pair.map(|(day, _)| day.into()).or(options.time);
        for (day, clock) in &clocks.0 {
            let clock = std::mem::take(&mut names[*clock]);
            notes.push(format!("column {clock:?} gives the time of day for column {:?}", names[*day]));
            options.time = options.time.map(|time| if same_name(&time, &clock) { names[*day].clone() } else { time });
        }
        sample.iter_mut().for_each(|record| clocks.join(record, &mut Record::default()));
        Ok(Self { roles: roles::find(&names, &sample, &options)?, input, layout, clocks, names, notes })
    }

    /// A stray quote makes the parser swallow the rows after it without complaint.
    fn check_shape(&self, record: &Record) -> Result<()> {
        let (line, separator, width) = (record.line, char::from(self.layout.separator), self.layout.names.len());
        for (column, cell) in record.cells() {
            ensure!(
                column < width,
                "line {line} has more cells than the header's {width}; put values that hold {separator:?} in quotes"
            );
            let is_row =
                |text: &str| text.split(separator).count() * 2 > width && text.split(separator).skip(1).any(is_time);
            if cell.contains('\n') && cell.lines().skip(1).any(is_row) {
                bail!("line {line}: {STRAY_QUOTE}");
            }
        }
        Ok(())
    }
}

impl Source for Csv {
    fn describe(&self) -> String {
        let separator = match self.layout.separator {
            b',' => "commas".into(),
            b';' => "semicolons".into(),
            b'\t' => "tabs".into(),
            other => format!("{:?}", char::from(other)),
        };
        let encoding = self.input.encoding.map_or("Unicode", |encoding| encoding.name());
        format!("CSV in {encoding}, separated by {separator}, with its header on line {}", self.layout.header_line)
    }

    fn roles(&self) -> Roles {
        self.roles
    }

    fn known_columns(&self) -> Vec<Column> {
        self.names.iter().map(|name| Column { name: name.clone(), declared: None }).collect()
    }

    fn likely_decimal_mark(&self) -> Option<DecimalMark> {
        match self.layout.separator {
            b',' => Some(DecimalMark::Point),
            b';' => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    fn read(&self, visit: Visit<'_>) -> Result<Pass> {
        let mut rows = Rows::new(self.input.text()?, self.layout.separator);
        let (mut record, mut spare, mut remarks) = (Record::default(), Record::default(), Remarks::default());
        while rows.read(&mut record)? {
            let is_below_header = record.line > self.layout.header_line && record.cells().next().is_some();
            if is_below_header && !remarks.leaves_out(&record, &self.layout.names, self.roles.case) {
                self.check_shape(&record)?;
                self.clocks.join(&mut record, &mut spare);
                visit(&record)?;
            }
        }
        Ok(Pass { columns: self.known_columns(), notes: [self.notes.clone(), remarks.into_notes()].concat() })
    }
}
