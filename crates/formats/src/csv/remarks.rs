//! Tells totals, rulers and footers from rows of data.

use itertools::Itertools;
use milepost_model::names::{fold_case, quote};

use super::could_be_time;
use crate::record::Record;

const TOTAL_WORDS: &str = "total totals subtotal sum average mean summe gesamt gesamtsumme zwischensumme ergebnis \
    gesamtergebnis mittelwert totaal totale";
const LISTED: u64 = 5;

fn has_time(record: &Record) -> bool {
    record.cells().any(|(_, cell)| could_be_time(cell))
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// What can be told without knowing which column holds the IDs.
pub(super) fn is_decoration(record: &Record, header: &[String]) -> bool {
    let cells = || record.cells().map(|(_, cell)| cell);
    let first = cells().next().unwrap_or_default();
    let is_total = || fold_case(first).split([' ', ':']).any(|word| TOTAL_WORDS.split(' ').contains(&word));
    let looks_like_one = is_total()
        || first.bytes().all(|byte| byte == b'*')
        || (cells().nth(1).is_none() && first.contains([' ', '`']))
        || cells().all(|cell| cell.bytes().all(|byte| b"-=".contains(&byte)))
        || record.cells().all(|(column, cell)| header.get(column).is_some_and(|name| name == cell));
    // Parsing dates costs most, and few rows get that far.
    looks_like_one && !has_time(record)
}

/// Follows one pass over a file, and lists what it leaves out.
#[derive(Default)]
pub(super) struct Remarks {
    /// Whether every ID so far had a digit. `None` before the first.
    ids_have_digits: Option<bool>,
    /// The line on which the next row starts if no gap comes first.
    next_line: u64,
    count: u64,
    notes: Vec<String>,
}

impl Remarks {
    pub(super) fn leaves_out(&mut self, record: &Record, header: &[String], case: usize) -> bool {
        let id = record.cell(case);
        // Among IDs that all have digits, a plain word is a label if its row has no date or is set apart.
        let is_label = self.ids_have_digits == Some(true) && id.is_some_and(|id| !has_digit(id));
        // A customer called Total may stand before the ID.
        let has_own_id = id.is_some_and(has_digit) && record.cells().next().is_some_and(|(first, _)| first != case);
        let is_set_apart = record.line > self.next_line && record.cells().count() <= 2;
        if ((id.is_none() || is_label) && !has_time(record))
            || (is_label && is_set_apart)
            || (!has_own_id && is_decoration(record, header))
        {
            self.count += 1;
            let text = || quote(&record.cells().map(|(_, cell)| cell).join(" "));
            self.notes.extend(
                (self.count <= LISTED)
                    .then(|| format!("left out line {} as a total or remark: {}", record.line, text())),
            );
            return true;
        }
        self.ids_have_digits = Some(self.ids_have_digits != Some(false) && id.is_some_and(has_digit));
        self.next_line =
            record.line + 1 + record.cells().map(|(_, cell)| cell.matches('\n').count() as u64).sum::<u64>();
        false
    }

    pub(super) fn into_notes(mut self) -> Vec<String> {
        self.notes.extend((self.count > LISTED).then(|| format!("left out {} more such lines", self.count - LISTED)));
        self.notes
    }
}
