//! The rows of a CSV text, each with its true line number.

use std::io::{self, Chain, Read};

use anyhow::{Result, anyhow, ensure};

use crate::record::Record;

pub(super) const STRAY_QUOTE: &str =
    "a quote opens and does not close, so later rows would be lost; close it, or write it as \"\"";

pub(crate) struct Rows<R> {
    reader: csv::Reader<Tidy<Chain<R, &'static [u8]>>>,
    fields: csv::ByteRecord,
}

impl<R: Read> Rows<R> {
    pub(crate) fn new(text: R, separator: u8) -> Self {
        let tidy = Tidy {
            text: text.chain(&b"\n"[..]),
            separator,
            place: Place::FieldStart,
            after_return: false,
            finished: false,
        };
        let reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(tidy);
        Self { reader, fields: csv::ByteRecord::new() }
    }

    /// The next row's line and its fields.
    pub(crate) fn fields(&mut self) -> Result<Option<(u64, &csv::ByteRecord)>> {
        if !self.reader.read_byte_record(&mut self.fields)? {
            return Ok(None);
        }
        // Counted back from the row's end, because the reader's own start includes the blank lines before it.
        let own_breaks = self.fields.as_slice().iter().filter(|byte| **byte == b'\n').count() as u64;
        let tidy = self.reader.get_ref();
        let unclosed = tidy.finished && tidy.place == Place::Quoted;
        let line = self.reader.position().line() - own_breaks - u64::from(!unclosed);
        ensure!(!unclosed, "line {line}: {STRAY_QUOTE}");
        Ok(Some((line, &self.fields)))
    }

    /// Returns false at the end.
    pub(super) fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some((line, fields)) = self.fields()? else { return Ok(false) };
        record.reset(line);
        for (column, field) in fields.iter().enumerate() {
            let not_utf8 =
                |_| anyhow!("line {} is not UTF-8 like the rest; mend it, or name the file's --encoding", record.line);
            record.push(column, unguarded(str::from_utf8(field).map_err(not_utf8)?));
        }
        Ok(true)
    }
}

/// Exports for spreadsheets write `="0047"` to keep leading zeros, and `'=1+1` to keep a formula from running.
pub(crate) fn unguarded(cell: &str) -> &str {
    let formula = || cell.strip_prefix('\'').filter(|text| text.starts_with(['=', '+', '-', '@']));
    cell.strip_prefix("=\"").and_then(|text| text.strip_suffix('"')).or_else(formula).unwrap_or(cell)
}

/// Makes every line end `\n`, and drops the spaces before a field so that a quote after them still opens it.
/// The `csv` crate has no setting for the second, and counts only `\n` as a line.
struct Tidy<R> {
    text: R,
    separator: u8,
    place: Place,
    after_return: bool,
    finished: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    FieldStart,
    Plain,
    Quoted,
    AfterQuote,
}

impl<R> Tidy<R> {
    fn pass(&mut self, byte: u8) -> Option<u8> {
        let byte = match (std::mem::replace(&mut self.after_return, byte == b'\r'), byte) {
            (true, b'\n') => return None,
            (_, b'\r') => b'\n',
            _ => byte,
        };
        self.place = match (self.place, byte) {
            (Place::Quoted, b'"') => Place::AfterQuote,
            (Place::Quoted, _) | (Place::FieldStart | Place::AfterQuote, b'"') => Place::Quoted,
            _ if byte == self.separator || byte == b'\n' => Place::FieldStart,
            (Place::FieldStart, b' ') => return None,
            _ => Place::Plain,
        };
        Some(byte)
    }
}

impl<R: Read> Read for Tidy<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.text.read(buffer)?, 0);
            for index in 0..count {
                if let Some(byte) = self.pass(buffer[index]) {
                    buffer[kept] = byte;
                    kept += 1;
                }
            }
            self.finished = count == 0;
            if kept > 0 || self.finished {
                return Ok(kept);
            }
        }
    }
}
