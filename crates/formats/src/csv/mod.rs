//! CSV as spreadsheets and ERPs write it: any separator, with titles above the data and totals below.

mod layout;
mod roles;
mod rows;

use anyhow::{Result, bail, ensure};
use milepost_model::names::quote;

use self::layout::Layout;
use self::rows::{Rows, STRAY_QUOTE};
use crate::record::{Column, Pass, Record, Roles, Source, Visit};
use crate::spelling::{Extras, SpelledTime};
use crate::{Input, Options};

const SAMPLE_BYTES: u64 = 1 << 20;
const LISTED_SKIPS: usize = 5;
const TOTAL_WORDS: [&str; 11] = [
    "total",
    "totals",
    "subtotal",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "totaal",
    "totale",
];

pub(crate) struct Csv {
    input: Input,
    layout: Layout,
    roles: Roles,
}

fn is_time(cell: &str) -> bool {
    SpelledTime::parse(cell, Extras::default()).is_some()
}

impl Csv {
    pub(crate) fn open(mut input: Input, options: &Options) -> Result<Self> {
        if input.encoding.is_none() {
            input.guess_encoding()?;
        }
        let (layout, mut sample) = Layout::find(&String::from_utf8_lossy(&input.head(SAMPLE_BYTES)?), options)?;
        sample.retain(|record| !layout.is_decoration(record));
        Ok(Self { roles: roles::find(&layout.names, &sample, options)?, input, layout })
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

impl Layout {
    /// A title, a total or a ruler: a row that tells of no instance.
    fn is_decoration(&self, record: &Record) -> bool {
        let cells = || record.cells().map(|(_, cell)| cell);
        let first = cells().next().unwrap_or_default();
        let label = first.trim_end_matches([':', ' ']);
        let decorates = TOTAL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(label))
            || (cells().nth(1).is_none() && first.contains([' ', '`']))
            || cells().all(|cell| cell.bytes().all(|byte| b"-=".contains(&byte)))
            || record.cells().all(|(column, cell)| self.names.get(column).is_some_and(|name| name == cell));
        decorates && !cells().any(is_time)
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
        self.layout.names.iter().map(|name| Column { name: name.clone(), declared: None }).collect()
    }

    fn uses_decimal_point(&self) -> bool {
        self.layout.separator == b','
    }

    fn read(&self, visit: Visit<'_>) -> Result<Pass> {
        let (mut rows, mut record) = (Rows::new(self.input.text()?, self.layout.separator), Record::default());
        let (mut skipped, mut notes) = (0, Vec::new());
        while rows.read(&mut record)? {
            if record.line <= self.layout.header_line || record.cells().next().is_none() {
                continue;
            }
            let is_remark = record.cell(self.roles.case).is_none() && !record.cells().any(|(_, cell)| is_time(cell));
            if is_remark || self.layout.is_decoration(&record) {
                skipped += 1;
                let text = itertools::join(record.cells().map(|(_, cell)| cell), " ");
                notes.extend(
                    (skipped <= LISTED_SKIPS).then(|| {
                        format!("left out line {}, which has no ID or no time: {}", record.line, quote(&text))
                    }),
                );
            } else {
                self.check_shape(&record)?;
                visit(&record)?;
            }
        }
        notes.extend((skipped > LISTED_SKIPS).then(|| format!("left out {} more such lines", skipped - LISTED_SKIPS)));
        Ok(Pass { columns: self.known_columns(), notes })
    }
}
