//! Parquet files that never change. The store knows each one's size and checksum.
//!
//! A file is called `NUMBER-NUMBER-GENERATION.parquet`, and ends in `.partial` until it is whole and synced.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use parking_lot::Mutex;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::numbers::{activity_of, group_numbers};
use crate::{Error, Result};

/// What the store keeps of a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    generation: i64,
    bytes: u64,
    checksum: u64,
}

pub struct StoredFile {
    path: PathBuf,
    pub(crate) record: FileRecord,
    /// The file is deleted when its last reader lets go.
    obsolete: AtomicBool,
    /// Its time of change when its checksum was last found right.
    checked: Mutex<Option<SystemTime>>,
}

/// A file that is being written. Dropping it deletes the file.
pub(crate) struct NewFile {
    // Closed before `partial` deletes the file.
    writer: ArrowWriter<File>,
    partial: StoredFile,
}

/// The name of the file for `groups` group numbers from `first`.
pub(crate) fn name(first: u64, groups: u64, generation: i64) -> String {
    let activity = activity_of(first);
    format!("{}-{}-{generation}.parquet", activity.0, (first - group_numbers(activity).start) / groups)
}

/// The files that are named like ours and are not `current`, each with the first two numbers of its name.
pub(crate) fn strays(folder: &Path, current: &HashSet<PathBuf>) -> std::io::Result<Vec<(PathBuf, [u64; 2])>> {
    let numbers = |path: &Path| {
        let (stem, _) =
            path.file_name()?.to_str()?.split_once('.').filter(|it| matches!(it.1, "parquet" | "partial"))?;
        let numbers: Vec<u64> = stem.split('-').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        <[u64; 3]>::try_from(numbers).ok().map(|[activity, index, _]| [activity, index])
    };
    let paths: Vec<PathBuf> =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    let unknown = paths.into_iter().filter(|path| !current.contains(path));
    Ok(unknown.filter_map(|path| numbers(&path).map(|numbers| (path, numbers))).collect())
}

impl StoredFile {
    pub(crate) fn restore(record: FileRecord, path: impl FnOnce(i64) -> PathBuf) -> Self {
        Self { path: path(record.generation), record, obsolete: false.into(), checked: None.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn bytes(&self) -> u64 {
        self.record.bytes
    }

    pub(crate) fn set_obsolete(&self, obsolete: bool) {
        self.obsolete.store(obsolete, Ordering::SeqCst);
    }

    pub(crate) fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::Unavailable(format!("{}: {cause}", self.path.display()))
    }

    pub(crate) fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(|error| self.failed(error))
    }

    /// `None` unless it is there, with its size.
    fn changed_at(&self) -> Option<SystemTime> {
        self.path.metadata().ok().filter(|file| file.len() == self.record.bytes)?.modified().ok()
    }

    /// Quick enough to ask of every file before a query.
    pub(crate) fn is_known_intact(&self) -> bool {
        self.changed_at().is_some_and(|now| *self.checked.lock() == Some(now))
    }

    /// Reads the whole file, unless it is known to be intact.
    pub(crate) fn is_intact(&self) -> bool {
        let Some(changed_at) = self.changed_at() else { return false };
        let known = *self.checked.lock() == Some(changed_at);
        let intact = known || self.checksum().is_ok_and(|checksum| checksum == self.record.checksum);
        *self.checked.lock() = intact.then_some(changed_at);
        intact
    }

    fn checksum(&self) -> std::io::Result<u64> {
        let (mut file, mut hasher) = (BufReader::with_capacity(1 << 18, File::open(&self.path)?), Xxh3Default::new());
        while let bytes @ [_, ..] = file.fill_buf()? {
            let count = bytes.len();
            hasher.update(bytes);
            file.consume(count);
        }
        Ok(hasher.digest())
    }
}

impl Drop for StoredFile {
    fn drop(&mut self) {
        if *self.obsolete.get_mut() {
            // What cannot be deleted now is a stray for the next start.
            std::fs::remove_file(&self.path).ok();
        }
    }
}

impl NewFile {
    pub(crate) fn create(path: &Path, generation: i64, schema: SchemaRef, options: ArrowWriterOptions) -> Result<Self> {
        let record = FileRecord { generation, bytes: 0, checksum: 0 };
        let partial = StoredFile::restore(record, |_| path.with_extension("partial"));
        let create = || std::fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create_new(&partial.path));
        let file = create().map_err(|error| partial.failed(error))?;
        partial.set_obsolete(true);
        let writer = ArrowWriter::try_new_with_options(file, schema, options).map_err(|error| partial.failed(error))?;
        Ok(Self { writer, partial })
    }

    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.writer.write(batch).map_err(|error| self.partial.failed(error))
    }

    /// The file is durable when this returns. It counts as obsolete until the store has taken it.
    pub(crate) fn finish(self) -> Result<StoredFile> {
        let Self { writer, partial: mut written } = self;
        let file = writer.into_inner().map_err(|error| written.failed(error))?;
        let finish = || {
            file.sync_all()?;
            (written.record.bytes, written.record.checksum) = (file.metadata()?.len(), written.checksum()?);
            drop(file);
            let path = written.path.with_extension("parquet");
            std::fs::rename(&written.path, &path)?;
            written.path = path;
            // The folder may be new too. Windows cannot open one this way, and syncs the name with the file.
            #[cfg(unix)]
            written.path.ancestors().skip(1).take(2).try_for_each(|folder| File::open(folder)?.sync_all())?;
            std::io::Result::Ok(())
        };
        finish().map_err(|error| written.failed(error))?;
        written.checked = written.changed_at().into();
        Ok(written)
    }
}
