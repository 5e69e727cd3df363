//! A segment's Parquet file.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{RecordBatch, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::WriterProperties;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::columns::{Column, Part, batch_of};
use crate::numbers::{GROUPS_PER_SEGMENT, activity_of, group_numbers};
use crate::{Error, Result};

const ROW_GROUP_BYTES: usize = 32 << 20;
/// Past this, a column is taken to hold unique values, and its dictionary is given up.
const DICTIONARY_BYTES: usize = 64 << 10;

/// What the store keeps of a file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    generation: i64,
    bytes: u64,
    checksum: u64,
}

pub struct SegmentFile {
    path: PathBuf,
    pub(super) record: FileRecord,
    /// The file is deleted when its last reader lets go.
    obsolete: AtomicBool,
    /// Its checksum was compared since the engine started.
    checked: AtomicBool,
}

impl SegmentFile {
    pub(crate) fn at(folder: &Path, first_group: u64, record: FileRecord) -> Self {
        let activity = activity_of(first_group);
        let segment = (first_group - group_numbers(activity).start) / GROUPS_PER_SEGMENT;
        let path = folder.join(format!("{}-{segment}-{}.parquet", activity.0, record.generation));
        Self { path, record, obsolete: false.into(), checked: false.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn bytes(&self) -> u64 {
        self.record.bytes
    }

    pub(super) fn set_obsolete(&self, obsolete: bool) {
        self.obsolete.store(obsolete, Ordering::SeqCst);
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::Unavailable(format!("{}: {cause}", self.path.display()))
    }

    /// Quick enough for every file at start-up.
    pub(crate) fn has_its_size(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.len() == self.record.bytes)
    }

    pub(super) fn was_checked(&self) -> bool {
        self.checked.load(Ordering::SeqCst)
    }

    /// Reads the whole file.
    pub(super) fn is_intact(&self) -> bool {
        let intact = self.checksum().is_ok_and(|checksum| checksum == self.record.checksum);
        self.checked.store(intact, Ordering::SeqCst);
        intact
    }

    fn checksum(&self) -> std::io::Result<u64> {
        let (mut file, mut hasher) = (BufReader::with_capacity(1 << 20, File::open(&self.path)?), Xxh3Default::new());
        while let bytes @ [_, ..] = file.fill_buf()? {
            let count = bytes.len();
            hasher.update(bytes);
            file.consume(count);
        }
        Ok(hasher.digest())
    }

    /// Reads rows as `columns` are defined now, whatever they were when the file was written.
    pub(super) fn read<'a>(
        &'a self,
        columns: &'a [Column],
        rows: Option<RowSelection>,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + 'a> {
        let file = File::open(&self.path).map_err(|error| self.failed(error))?;
        let mut builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(|error| self.failed(error))?;
        let names: Vec<String> = columns.iter().map(|column| column.part.stored_name()).collect();
        let mask = ProjectionMask::columns(builder.parquet_schema(), names.iter().map(String::as_str));
        if let Some(rows) = rows {
            builder = builder.with_row_selection(rows);
        }
        let reader = builder.with_projection(mask).with_batch_size(4096).build().map_err(|error| self.failed(error))?;
        let exactly = CastOptions { safe: false, ..CastOptions::default() };
        Ok(reader.map(move |batch| {
            let batch = batch.map_err(|error| self.failed(error))?;
            let arrays = columns.iter().zip(&names).map(|(column, name)| match batch.column_by_name(name) {
                Some(array) => {
                    cast_with_options(array, &column.data_type, &exactly).map_err(|error| self.failed(error))
                }
                None => Ok(new_null_array(&column.data_type, batch.num_rows())),
            });
            batch_of(columns, arrays.collect::<Result<_>>()?)
        }))
    }

    /// The file is durable when this returns. It counts as obsolete until the store has taken it.
    pub(super) fn write(
        folder: &Path,
        first_group: u64,
        generation: i64,
        columns: &[Column],
        batches: impl Iterator<Item = Result<RecordBatch>>,
    ) -> Result<Self> {
        let mut written = Self::at(folder, first_group, FileRecord { generation, bytes: 0, checksum: 0 });
        let file = File::create_new(&written.path).map_err(|error| written.failed(error))?;
        written.set_obsolete(true);
        let mut writer = ArrowWriter::try_new(&file, Column::schema(columns), Some(properties(columns)))
            .map_err(|error| written.failed(error))?;
        for batch in batches {
            writer.write(&batch?).map_err(|error| written.failed(error))?;
        }
        writer.close().map_err(|error| written.failed(error))?;
        let sync = || {
            file.sync_all()?;
            // Windows cannot open a folder this way, and syncs the name with the file.
            #[cfg(unix)]
            File::open(folder)?.sync_all()?;
            file.metadata()
        };
        written.record.bytes = sync().map_err(|error| written.failed(error))?.len();
        written.record.checksum = written.checksum().map_err(|error| written.failed(error))?;
        written.checked = true.into();
        Ok(written)
    }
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
        } else if matches!(column.part, Part::Id | Part::Aliases) {
            properties = properties.set_column_dictionary_enabled(path(), false);
        }
    }
    properties.build()
}

impl Drop for SegmentFile {
    fn drop(&mut self) {
        if *self.obsolete.get_mut() {
            // What cannot be deleted now is a stray for the next start.
            std::fs::remove_file(&self.path).ok();
        }
    }
}

/// Deletes the files that a crash left behind.
pub(crate) fn remove_strays(folder: &Path, current: &HashSet<PathBuf>) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".parquet")).unwrap_or_default();
        let is_ours = stem.split('-').count() == 3 && stem.split('-').all(|number| number.parse::<u64>().is_ok());
        if is_ours && !current.contains(&path) {
            std::fs::remove_file(path)?;
        }
    }
    Ok(())
}
