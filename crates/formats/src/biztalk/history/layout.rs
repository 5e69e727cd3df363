//! Finds how an export is laid out, and makes rows of its lines.
//!
//! Management Studio writes a header only if asked, and quotes only in newer versions. `bcp` writes neither, so a line
//! break in a value splits its row, and is put back here. `sqlcmd` adds a rule below the header and a count at the end.

use anyhow::{Context, Result, anyhow, bail, ensure};
use milepost_model::limits;
use milepost_model::value::ItemType;

use super::Options;
use super::lines::{Cells, each_line};
use super::table::{Column, Table};
use crate::Input;
use crate::input::refuse_other_formats;

pub(super) const SAMPLE_BYTES: u64 = 1 << 20;
const SEPARATORS: [u8; 4] = *b"\t,;|";
const HEADER_WITHIN_ROWS: usize = 50;
const SAMPLE_ROWS: usize = 500;

pub(super) struct Layout {
    pub(super) table: Table,
    pub(super) columns: Vec<Column>,
    pub(super) separator: u8,
    /// The line of the header, or 0.
    pub(super) header_line: u64,
    has_quotes: bool,
}

/// As far as it can be read.
fn sample(head: &[u8], separator: u8, has_quotes: bool) -> Vec<Cells> {
    let mut rows = Vec::new();
    _ = each_line(String::from_utf8_lossy(head).as_bytes(), separator, has_quotes, |cells, _| {
        ensure!(rows.len() < SAMPLE_ROWS);
        rows.extend((!cells.is_decoration()).then(|| cells.clone()));
        Ok(())
    });
    rows
}

fn header_in(head: &[u8], separator: u8) -> Option<(Table, Cells)> {
    let table = |cells: Cells| Some((Table::of_header(&Vec::from_iter(cells.all()))?, cells));
    sample(head, separator, true).into_iter().take(HEADER_WITHIN_ROWS).find_map(table)
}

pub(super) fn has_bams_header(head: &[u8]) -> bool {
    SEPARATORS.into_iter().any(|separator| header_in(head, separator).is_some())
}

/// A quote that is part of a value shows in how it stands: a true one closes its cell.
fn uses_quotes(head: &[u8], separator: u8, has_header: bool) -> bool {
    let (plain, quoted) = (sample(head, separator, false), sample(head, separator, true));
    let is_stray = |cell: &str| {
        cell.strip_prefix('"')
            .is_some_and(|rest| rest.replace("\"\"", "").split_once('"').is_some_and(|(_, after)| !after.is_empty()))
    };
    let cuts_otherwise = plain.iter().zip(&quoted).any(|(plain, quoted)| plain.ends.len() != quoted.ends.len());
    let is_bcp = !has_header && separator == b'\t' && !plain.iter().flat_map(Cells::all).any(|cell| cell == "NULL");
    !is_bcp && (cuts_otherwise || !plain.iter().flat_map(Cells::all).any(is_stray))
}

impl Layout {
    pub(super) fn find(input: &Input, table: Option<Table>, options: &Options) -> Result<Self> {
        let head = input.head(SAMPLE_BYTES)?;
        // An export of an empty table is an empty file, and a GUID in braces is no JSON.
        if !(head.trim_ascii().is_empty() && table.is_some() || head.starts_with(b"{")) {
            refuse_other_formats(&head)?;
        }
        let separators = options.separator.map_or(SEPARATORS.into(), |separator| vec![separator]);
        if let Some((separator, (table, header))) = separators.iter().find_map(|it| Some((*it, header_in(&head, *it)?)))
        {
            let columns = table.columns_named(&Vec::from_iter(header.all()), &options.items, &options.activity)?;
            return Ok(Self {
                table,
                columns,
                separator,
                header_line: header.line,
                has_quotes: uses_quotes(&head, separator, true),
            });
        }
        let table = table.context(
            "it has no header of BAM's; call it after its table, like bam_Order_AllInstances.csv, or give --bam-table",
        )?;
        let columns = table.columns(options.items.len());
        let layout = |separator: u8| {
            let has_quotes = uses_quotes(&head, separator, false);
            let widths = Vec::from_iter(sample(&head, separator, has_quotes).iter().map(|row| row.ends.len()));
            let fit = (widths.iter().filter(|width| **width == columns.len()).count(), widths.iter().sum::<usize>());
            (fit, Self { table, columns: columns.clone(), separator, header_line: 0, has_quotes })
        };
        separators
            .into_iter()
            .rev()
            .map(layout)
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, layout)| layout)
            .context("there is no separator")
    }

    pub(super) fn position(&self, column: Column) -> Option<usize> {
        self.columns.iter().position(|own| *own == column)
    }

    pub(super) fn kind(&self, position: usize, options: &Options) -> ItemType {
        match self.columns[position] {
            Column::Item(item) => options.items[item].kind,
            Column::Modified => ItemType::Milestone,
            Column::Record | Column::Visible | Column::Complete => ItemType::Boolean,
            _ => ItemType::Text,
        }
    }

    fn wrong_width(&self, cells: &Cells) -> anyhow::Error {
        let (line, width, separator) = (cells.line, self.columns.len(), char::from(self.separator));
        let other = if self.header_line == 0 { ", or the activity has other items here than in BAM" } else { "" };
        anyhow!(
            "the row on line {line} does not have the {width} columns of {}: a value holds {separator:?} with no quotes around it{other}. \
             Export with a header and quotes, or with another separator",
            self.table.name()
        )
    }

    pub(super) fn read(
        &self,
        input: &Input,
        options: &Options,
        mut visit: impl FnMut(&Cells) -> Result<()>,
    ) -> Result<()> {
        let width = self.columns.iter().rposition(|column| *column != Column::Nameless).map_or(0, |last| last + 1);
        let holds_breaks =
            |position: usize| self.kind(position, options) == ItemType::Text && self.columns[position] != Column::Id;
        let has_documents = self.columns[width - 1] == Column::LongData;
        let mut finish = |row: &mut Cells| {
            if has_documents && self.separator == b'\t' && !self.has_quotes {
                row.keep_tabs_in(width - 1);
            }
            if row.ends.len() < width || row.all().skip(width).any(|cell| !cell.is_empty()) {
                bail!(self.wrong_width(row));
            }
            visit(row).with_context(|| format!("line {}", row.line))
        };
        // The blank lines since the row, which are part of it only if it goes on.
        let (mut row, mut gap) = (Cells::default(), String::new());
        each_line(input.text()?, self.separator, self.has_quotes, |cells, line_break| {
            let filled = row.ends.len();
            let is_header = || {
                cells.all().any(|it| it.eq_ignore_ascii_case("ActivityID"))
                    && Table::of_header(&Vec::from_iter(cells.all())).is_some()
            };
            // The last of `AllRelationships` holds whole documents, which may be indented with tabs.
            let is_in_document = has_documents && filled >= width && row.text.len() > row.ends[width - 2];
            let goes_on = match filled < width {
                true => filled > 0 && holds_breaks(filled - 1),
                false => {
                    is_in_document && (cells.ends.len() < width || cells.get(0).is_empty()) && !cells.is_decoration()
                }
            };
            if goes_on {
                row.join(cells, &(std::mem::take(&mut gap) + line_break));
                ensure!(row.text.len() < limits::EVENT_BYTES, self.wrong_width(&row));
            } else if cells.is_decoration() || cells.line <= self.header_line || (self.header_line > 0 && is_header()) {
                gap += line_break;
            } else {
                if filled > 0 {
                    finish(&mut row)?;
                }
                row.line = cells.line;
                row.text.clone_from(&cells.text);
                row.ends.clone_from(&cells.ends);
                gap.clear();
            }
            Ok(())
        })?;
        if row.ends.is_empty() { Ok(()) } else { finish(&mut row) }
    }
}
