//! A segment's Parquet file.

use std::path::{Path, PathBuf};

use arrow::array::{RecordBatch, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::WriterProperties;

use super::columns::{Column, Part, batch_of};
use crate::Result;
use crate::files::{self, NewFile, StoredFile};
use crate::numbers::GROUPS_PER_SEGMENT;

const ROW_GROUP_BYTES: usize = 32 << 20;
/// Past this, a column is taken to hold unique values, and its dictionary is given up.
const DICTIONARY_BYTES: usize = 64 << 10;

pub(crate) fn path_of(folder: &Path, first_group: u64, generation: i64) -> PathBuf {
    folder.join(files::name(first_group, GROUPS_PER_SEGMENT, generation))
}

/// Reads rows as `columns` are defined now, whatever they were when the file was written.
pub(super) fn read<'a>(
    file: &'a StoredFile,
    columns: &'a [Column],
    rows: Option<RowSelection>,
) -> Result<impl Iterator<Item = Result<RecordBatch>> + 'a> {
    let mut builder = ParquetRecordBatchReaderBuilder::try_new(file.open()?).map_err(|error| file.failed(error))?;
    let names: Vec<String> = columns.iter().map(|column| column.part.stored_name()).collect();
    let mask = ProjectionMask::columns(builder.parquet_schema(), names.iter().map(String::as_str));
    if let Some(rows) = rows {
        builder = builder.with_row_selection(rows);
    }
    let reader = builder.with_projection(mask).with_batch_size(4096).build().map_err(|error| file.failed(error))?;
    let exactly = CastOptions { safe: false, ..CastOptions::default() };
    Ok(reader.map(move |batch| {
        let batch = batch.map_err(|error| file.failed(error))?;
        let arrays = columns.iter().zip(&names).map(|(column, name)| match batch.column_by_name(name) {
            Some(array) => cast_with_options(array, &column.data_type, &exactly).map_err(|error| file.failed(error)),
            None => Ok(new_null_array(&column.data_type, batch.num_rows())),
        });
        batch_of(columns, arrays.collect::<Result<_>>()?)
    }))
}

pub(super) fn write(
    folder: &Path,
    first_group: u64,
    generation: i64,
    columns: &[Column],
    mut batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<StoredFile> {
    let (path, options) = (path_of(folder, first_group, generation), ArrowWriterOptions::new());
    let mut file =
        NewFile::create(&path, generation, Column::schema(columns), options.with_properties(properties(columns)))?;
    batches.try_for_each(|batch| file.write(&batch?))?;
    file.finish()
}

fn properties(columns: &[Column]) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    for column in columns {
        let path = || column.part.stored_name().into();
        if matches!(column.data_type, DataType::Timestamp(..) | DataType::UInt64) {
            properties = properties.set_column_dictionary_enabled(path(), false);
            properties = properties.set_column_encoding(path(), Encoding::DELTA_BINARY_PACKED);
        } else if matches!(column.part, Part::Id | Part::Aliases | Part::Steps | Part::Records) {
            properties = properties.set_column_dictionary_enabled(path(), false);
        }
    }
    properties.build()
}
