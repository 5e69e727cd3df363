//! Bodies in the archive: Parquet files with a row for each, in the order of their numbers.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, BooleanArray, Int64Array, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Int64Type, Schema};
use milepost_model::time::Time;
use milepost_model::tracking;
use milepost_store::{Changes, Shelf};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::PageIndexPolicy;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::{Head, Sha256, bundle_of, unpack};
use crate::archive::{Archive, Archiver, Bundle, path_of, version_stamp};
use crate::files::NewFile;
use crate::numbers::GROUPS_PER_BUNDLE;
use crate::records::{decode, records_from};
use crate::stock::Stock;
use crate::{Core, Error, Result, State};

/// Reading one body unpacks its page.
const PAGE_BYTES: usize = 256 << 10;
const ROW_GROUP_BYTES: usize = 32 << 20;

/// `wanted` is sorted by number, and `take` gets an index into it.
pub(super) fn each_body(
    archive: &Archive,
    wanted: &[(u64, Sha256)],
    take: &mut dyn FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let index_of = |number: i64| wanted.binary_search_by_key(&(number as u64), |(number, _)| *number).ok();
    for own in wanted.chunk_by(|a, b| bundle_of(a.0) == bundle_of(b.0)) {
        let bundle = archive.bundle(bundle_of(own[0].0)).ok_or_else(|| Error::internal("a body has no file"))?;
        let file = bundle.check().map(|()| &bundle.file)?;
        let builder = || {
            let options = ArrowReaderOptions::new().with_offset_index_policy(PageIndexPolicy::Required);
            ParquetRecordBatchReaderBuilder::try_new_with_options(file.open()?, options).map_err(|it| file.failed(it))
        };
        let (numbers, mut chosen) = (builder()?, Vec::new());
        let first_column = ProjectionMask::leaves(numbers.parquet_schema(), [0]);
        for batch in numbers.with_projection(first_column).build().map_err(|error| file.failed(error))? {
            let numbers = batch.map_err(|error| file.failed(error))?.column(0).as_primitive::<Int64Type>().clone();
            chosen.push(BooleanArray::from_unary(&numbers, |number| index_of(number).is_some()));
        }
        // A body may be large, so few are held at once.
        let rows = builder()?.with_row_selection(RowSelection::from_filters(&chosen)).with_batch_size(1);
        for batch in rows.build().map_err(|error| file.failed(error))? {
            let batch = batch.map_err(|error| file.failed(error))?;
            let index = index_of(batch.column(0).as_primitive::<Int64Type>().value(0));
            index.map_or(Ok(()), |index| take(index, batch.column(2).as_binary::<i32>().value(0)))?;
        }
    }
    Ok(())
}

impl Core {
    /// Moves the bodies that are due, and rewrites the files that hold bodies which are gone.
    pub(crate) fn tend_bodies(&self, archiver: &mut Archiver, now: Time) -> Result<u64> {
        let due = self.state().definitions().activity(tracking::ACTIVITY).online_window.before(now);
        let mut moved = 0;
        loop {
            self.check_running()?;
            let (stock, bodies) = (self.stock()?, self.state().bodies.clone());
            let oldest = records_from::<Head>(&*stock.store, Shelf::Bodies, bodies.archived_to).next().transpose()?;
            let oldest_due = oldest.filter(|(_, head)| head.stored_at <= due).map(|(number, _)| bundle_of(number));
            let Some(first) = bodies.stale.first().copied().or(oldest_due) else { return Ok(moved) };
            let mut kept = Vec::new();
            for (number, head) in stock.store.scan(Shelf::Bodies, first..first + GROUPS_PER_BUNDLE, usize::MAX)? {
                let head: Head = decode(&head)?;
                kept.extend((number < bodies.archived_to || head.stored_at <= due).then_some((number, head.sha256)));
            }
            let (generation, archived) = (self.clock.tick(), kept.partition_point(|it| it.0 < bodies.archived_to));
            let bundle =
                (!kept.is_empty()).then(|| self.write_bodies(&stock, &kept, archived, generation)).transpose()?;
            drop(stock);

            let _committing = self.committing.lock();
            let mut next = State::clone(&self.state());
            let bodies = Arc::make_mut(&mut next.bodies);
            bodies.stale.remove(&first);
            bodies.archived_to = kept[archived..].last().map_or(bodies.archived_to, |(number, _)| number + 1);
            let records = kept[archived..].iter().map(|(number, _)| (Shelf::BodyBytes, *number, None)).collect();
            self.swap_bundles(
                archiver,
                vec![(first, bundle)],
                generation,
                next,
                Changes { records, ..Changes::default() },
            )?;
            moved += (kept.len() - archived) as u64;
        }
    }

    /// The first `archived` of them are in the bundle's present file.
    fn write_bodies(
        &self,
        stock: &Stock<'_>,
        kept: &[(u64, Sha256)],
        archived: usize,
        generation: Time,
    ) -> Result<Arc<Bundle>> {
        let columns = [("_number", DataType::Int64), ("sha256", DataType::Utf8), ("body", DataType::Binary)];
        let schema = Arc::new(Schema::new(Vec::from(columns.map(|(name, kind)| Field::new(name, kind, false)))));
        let properties = WriterProperties::builder()
            .set_key_value_metadata(Some(vec![version_stamp()]))
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_data_page_size_limit(PAGE_BYTES)
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
        let options = ArrowWriterOptions::new().with_skip_arrow_metadata(true).with_properties(properties.build());
        let path = path_of(&self.folders.archive, bundle_of(kept[0].0), generation.0);
        let mut file = NewFile::create(&path, generation.0, schema.clone(), options)?;
        let mut write = |index: usize, body: &[u8]| {
            let row: Vec<ArrayRef> = vec![
                Arc::new(Int64Array::from(vec![kept[index].0 as i64])),
                Arc::new(StringArray::from(vec![hex::encode(kept[index].1)])),
                Arc::new(BinaryArray::from(vec![body])),
            ];
            file.write(&RecordBatch::try_new(schema.clone(), row).map_err(Error::internal)?)
        };
        each_body(&stock.archive, &kept[..archived], &mut write)?;
        for (index, (number, _)) in kept.iter().enumerate().skip(archived) {
            let frame = stock.store.get(Shelf::BodyBytes, &[*number])?.remove(0);
            write(index, &unpack(&frame.ok_or_else(|| Error::internal("a body has no bytes"))?)?)?;
        }
        Ok(Arc::new(Bundle { file: file.finish()?, groups: kept.len() as u64 }))
    }
}
