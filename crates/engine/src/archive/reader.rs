//! Reads groups from an archive file, as the records that the store would hold for them.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch};
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType};
use milepost_model::correlation::Group;
use milepost_model::definitions::ItemNo;
use milepost_model::event::Event;
use milepost_model::time::Time;
use milepost_model::value::Value;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection,
};
use parquet::file::metadata::PageIndexPolicy;

use super::layout::{ITEMS_KEY, OWN, Own};
use crate::files::StoredFile;
use crate::numbers::GROUPS_PER_BUNDLE;
use crate::records::{self, Tally};
use crate::{Error, Result};

const CELLS_PER_BATCH: usize = 1 << 18;

/// `wanted` is sorted, and pairs group numbers with what to call `take` with.
pub(super) fn each_group(
    file: &StoredFile,
    wanted: &[(u64, usize)],
    take: &mut impl FnMut(usize, Vec<u8>) -> Result<()>,
) -> Result<()> {
    let options = ArrowReaderOptions::new().with_offset_index_policy(PageIndexPolicy::Required);
    let footer = ArrowReaderMetadata::load(&file.open()?, options).map_err(|error| file.failed(error))?;
    let listed = footer.schema().metadata().get(ITEMS_KEY).ok_or_else(|| file.failed("it lists no items"))?;
    let items: Vec<ItemNo> = serde_json::from_str(listed).map_err(|error| file.failed(error))?;
    let builder = || file.open().map(|file| ParquetRecordBatchReaderBuilder::new_with_metadata(file, footer.clone()));

    let mut slots = vec![None; GROUPS_PER_BUNDLE as usize];
    wanted.iter().for_each(|(number, index)| slots[(number % GROUPS_PER_BUNDLE) as usize] = Some(*index));
    let slot = |number: i64| slots[(number as u64 % GROUPS_PER_BUNDLE) as usize];
    let first_column = ProjectionMask::leaves(footer.parquet_schema(), [Own::Group as usize]);
    let mut chosen = Vec::new();
    for batch in
        builder()?.with_projection(first_column).with_batch_size(1 << 16).build().map_err(|error| file.failed(error))?
    {
        let numbers = batch.map_err(|error| file.failed(error))?.column(0).as_primitive::<Int64Type>().clone();
        chosen.push(BooleanArray::from_unary(&numbers, |number| slot(number).is_some()));
    }

    let rows = builder()?.with_row_selection(RowSelection::from_filters(&chosen));
    let batches = rows.with_batch_size(CELLS_PER_BATCH / footer.schema().fields().len()).build();
    let mut batches = batches.map_err(|error| file.failed(error))?.peekable();
    // A group may go on in the next batch.
    let mut parts: Vec<RecordBatch> = Vec::new();
    let number_at = |batch: &RecordBatch, row| batch.column(Own::Group as usize).as_primitive::<Int64Type>().value(row);
    while let Some(batch) = batches.next() {
        let batch = batch.map_err(|error| file.failed(error))?;
        let next = batches.peek().and_then(|next| next.as_ref().ok()).map(|next| number_at(next, 0));
        let mut start = 0;
        for end in 1..=batch.num_rows() {
            let (number, is_last) = (number_at(&batch, end - 1), end == batch.num_rows());
            if is_last && next == Some(number) {
                parts.push(batch.slice(start, end - start));
            } else if is_last || number_at(&batch, end) != number {
                let earlier = parts.iter().flat_map(|part| (0..part.num_rows()).map(move |row| (part, row)));
                let record = record_of(earlier.chain((start..end).map(|row| (&batch, row))), &items)?;
                slot(number).map_or(Ok(()), |index| take(index, record))?;
                (start, parts) = (end, Vec::new());
            }
        }
    }
    Ok(())
}

fn record_of<'a>(rows: impl Iterator<Item = (&'a RecordBatch, usize)>, items: &[ItemNo]) -> Result<Vec<u8>> {
    let (mut group, mut tally) = (Group::default(), Tally::default());
    for (batch, row) in rows {
        let line = Line { columns: batch.columns(), row };
        let event = line.event(items).map_err(Error::internal)?;
        tally.events += i64::from(!event.correction);
        tally.completed = line.integer(Own::GroupInstances).unwrap_or_default();
        tally.conflicts = line.integer(Own::GroupConflicts).unwrap_or_default();
        group.events.push(event);
    }
    Ok(records::encode_group(tally.in_archive(), &mut group))
}

struct Line<'a> {
    columns: &'a [ArrayRef],
    row: usize,
}

impl<'a> Line<'a> {
    fn event(&self, items: &[ItemNo]) -> serde_json::Result<Event<'a>> {
        let data = items.iter().zip(&self.columns[OWN.len()..]);
        Ok(Event {
            id: self.text(Own::Token).or(self.text(Own::Id)).unwrap_or_default().into(),
            at: self.time(Own::At),
            seq: self.integer(Own::Seq),
            arrival: self.time(Own::ReceivedAt),
            begin: self.flag(Own::Begin),
            underway: self.flag(Own::Underway),
            end: self.flag(Own::End),
            step: self.integer(Own::MilestoneNo).map(|no| ItemNo(no as u16)),
            occurrence: self.integer(Own::Occurrence).map(|occurrence| occurrence as u32),
            correction: self.flag(Own::Correction),
            source: self.text(Own::Source).unwrap_or_default().into(),
            data: data.filter_map(|(item, array)| Some((*item, value(array, self.row)?))).collect(),
            continues: self.list(Own::Continue)?,
            related: self.list(Own::Related)?,
            references: self.list(Own::References)?,
        })
    }

    fn present(&self, own: Own) -> Option<&'a ArrayRef> {
        Some(&self.columns[own as usize]).filter(|array| array.is_valid(self.row))
    }

    fn text(&self, own: Own) -> Option<&'a str> {
        Some(self.present(own)?.as_string::<i32>().value(self.row))
    }

    fn integer(&self, own: Own) -> Option<i64> {
        Some(self.present(own)?.as_primitive::<Int64Type>().value(self.row))
    }

    fn time(&self, own: Own) -> Time {
        Time(self.columns[own as usize].as_primitive::<TimestampMicrosecondType>().value(self.row))
    }

    fn flag(&self, own: Own) -> bool {
        self.columns[own as usize].as_boolean().value(self.row)
    }

    fn list<T: serde::Deserialize<'a>>(&self, own: Own) -> serde_json::Result<Vec<T>> {
        self.text(own).map_or(Ok(Vec::new()), serde_json::from_str)
    }
}

fn value(array: &ArrayRef, row: usize) -> Option<Value<'_>> {
    array.is_valid(row).then(|| match array.data_type() {
        DataType::Timestamp(..) => Value::Time(Time(array.as_primitive::<TimestampMicrosecondType>().value(row))),
        DataType::Int64 => Value::Integer(array.as_primitive::<Int64Type>().value(row)),
        DataType::Decimal128(_, places) => {
            Value::decimal(array.as_primitive::<Decimal128Type>().value(row), *places as u32)
        }
        DataType::Float64 => Value::Float(array.as_primitive::<Float64Type>().value(row)),
        DataType::Boolean => Value::Boolean(array.as_boolean().value(row)),
        _ => Value::Text(Cow::Borrowed(array.as_string::<i32>().value(row))),
    })
}
