//! Cuts an export's lines into cells.

use std::io::{BufRead, Read};

use anyhow::{Result, anyhow, ensure};
use milepost_model::limits;

use crate::csv::{Rows, unguarded};

#[derive(Clone, Default)]
pub(super) struct Cells {
    pub(super) line: u64,
    pub(super) text: String,
    pub(super) ends: Vec<usize>,
}

impl Cells {
    /// Without the padding of fixed-width columns. SQL Server ignores it too.
    pub(super) fn get(&self, position: usize) -> &str {
        let start = position.checked_sub(1).map_or(0, |before| self.ends.get(before).copied().unwrap_or_default());
        self.ends.get(position).map_or("", |end| unguarded(self.text[start..*end].trim_matches([' ', '\u{a0}'])))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|position| self.get(position))
    }

    fn push(&mut self, cell: &str) {
        self.text += cell;
        self.ends.push(self.text.len());
    }

    /// The next line goes on in its last cell.
    pub(super) fn join(&mut self, next: &Self, line_break: &str) {
        self.ends.pop();
        self.text += line_break;
        self.ends.extend(next.ends.iter().map(|end| self.text.len() + end));
        self.text += &next.text;
    }

    /// Makes one cell of that at `position` and all after it.
    pub(super) fn keep_tabs_in(&mut self, position: usize) {
        if self.ends.len() > position + 1 {
            let cells = self.ends[position - 1..].windows(2).map(|ends| &self.text[ends[0]..ends[1]]);
            let whole = Vec::from_iter(cells).join("\t");
            self.ends.truncate(position);
            self.text.truncate(self.ends[position - 1]);
            self.push(&whole);
        }
    }

    /// What a tool prints around the rows.
    pub(super) fn is_decoration(&self) -> bool {
        let (first, is_alone) = (self.get(0), self.all().skip(1).all(str::is_empty));
        let is_count =
            first.starts_with('(') && first.ends_with(')') && first[1..].starts_with(|c: char| c.is_ascii_digit());
        let is_rule = |cell: &str| cell.len() > 1 && cell.bytes().all(|byte| byte == b'-');
        (is_alone && first.is_empty())
            || (is_alone
                && (is_count
                    || ["Completion time:", "Changed database context", "sep="].iter().any(|it| first.starts_with(it))))
            || self.all().all(is_rule)
    }
}

/// Calls `visit` with each line's cells, and with the line break before it.
pub(super) fn each_line(
    mut text: impl BufRead,
    separator: u8,
    has_quotes: bool,
    mut visit: impl FnMut(&Cells, &str) -> Result<()>,
) -> Result<()> {
    let (mut cells, not_utf8) =
        (Cells::default(), |line| anyhow!("line {line} is not UTF-8 like the rest; name the file's --encoding"));
    let mut fill = |line: u64, fields: &mut dyn Iterator<Item = &[u8]>, line_break: &str| {
        cells.line = line;
        cells.text.clear();
        cells.ends.clear();
        for field in fields {
            cells.push(str::from_utf8(field).map_err(|_| not_utf8(line))?);
        }
        visit(&cells, line_break)
    };
    if has_quotes {
        let mut rows = Rows::new(text, separator);
        while let Some((line, fields)) = rows.fields()? {
            fill(line, &mut fields.iter(), "\n")?;
        }
        return Ok(());
    }
    let (mut bytes, mut line_break) = (Vec::new(), "");
    for line in 1.. {
        bytes.clear();
        if text.by_ref().take(limits::EVENT_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        ensure!(bytes.len() < limits::EVENT_BYTES, "line {line} is over {} MiB", limits::EVENT_BYTES >> 20);
        let own_break = ["\r\n", "\n", ""].into_iter().find(|it| bytes.ends_with(it.as_bytes())).unwrap_or_default();
        fill(line, &mut bytes[..bytes.len() - own_break.len()].split(|byte| *byte == separator), line_break)?;
        line_break = own_break;
    }
    Ok(())
}
