//! The workbook of a search or of SQL. It counts the rows by the first column that has only a few values.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use milepost_engine::Result;
use rust_xlsxwriter::{ChartType, PivotTable, PivotTableFunction, PivotTableValueField, Worksheet};

use super::workbook::{Book, Plot, start_column, write_cell};
use super::{EMPTY_MEMBER, Kind, failed};

const FEW: usize = 50;

pub(crate) struct Listing {
    book: Book,
    /// For each column of text that has had few values so far, how many rows have each.
    counts: Vec<Option<BTreeMap<String, u64>>>,
    has_gaps: Vec<bool>,
    rows: u64,
}

impl Listing {
    pub(super) fn new(schema: &Schema, names: Vec<String>) -> Result<Self> {
        let counts =
            schema.fields().iter().map(|field| (Kind::of(field.data_type()) == Kind::Text).then(BTreeMap::new));
        Ok(Self {
            counts: counts.collect(),
            has_gaps: vec![false; names.len()],
            book: Book::new(schema, names)?,
            rows: 0,
        })
    }

    pub(super) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.rows += batch.num_rows() as u64;
        self.book.write(batch, |column, text| {
            let member = text.filter(|text| !text.is_empty());
            self.has_gaps[column] |= member.is_none();
            let Some(counts) = &mut self.counts[column] else { return };
            let is_full = counts.len() == FEW;
            match counts.get_mut(member.unwrap_or(EMPTY_MEMBER)) {
                Some(count) => *count += 1,
                None if is_full => self.counts[column] = None,
                None => _ = counts.insert(member.unwrap_or(EMPTY_MEMBER).into(), 1),
            }
        })
    }

    pub(super) fn finish(self) -> Result<Vec<u8>> {
        let Self { book, counts, has_gaps, rows } = self;
        let few = counts.into_iter().zip(&book.names).filter_map(|(counts, name)| Some((counts?, name)));
        // One value, or one for each row, tells nothing. Items tell more than Milepost's own columns.
        let best =
            few.min_by_key(|(counts, name)| (counts.len() < 2, counts.len() as u64 == rows, name.starts_with('_')));
        let counted = &book.names[has_gaps.iter().position(|has_gaps| !has_gaps).unwrap_or(0)];
        let caption = book.caption(if has_gaps.contains(&false) { "Rows" } else { "Values in the first column" });
        let figure =
            PivotTableValueField::new(counted).set_function(PivotTableFunction::Count).set_custom_name(caption);
        let table = PivotTable::new().add_value_field(&figure);
        let (counts, name, table) = match best {
            Some((counts, name)) => (counts, &**name, table.add_row_field(name)),
            None => (BTreeMap::from([("All".into(), rows)]), "Result", table),
        };
        let mut summary = Worksheet::new();
        start_column(&mut summary, 0, Kind::Text, name)?;
        start_column(&mut summary, 1, Kind::Integer, "Rows")?;
        for (row, (member, count)) in (1..).zip(&counts) {
            write_cell(&mut summary, (row, 0), Kind::Text, member)?;
            summary.write_number(row, 1, *count as f64).map_err(failed)?;
        }
        let plot = Plot {
            title: format!("Rows by {name}"),
            kind: ChartType::Column,
            rows: counts.len() as u32,
            series: vec![1],
            beside: 2,
        };
        book.finish(summary, &plot, table, &["Times are in UTC.".into()])
    }
}
