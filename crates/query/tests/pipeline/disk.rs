//! What is in a rig's data folder.

use std::path::{Path, PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use crate::rig::Rig;

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The values of a Parquet file.
fn unpacked(path: &Path) -> Option<String> {
    let text = |(_, field): (String, Field)| match field {
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into_owned(),
        other => other.to_string(),
    };
    let reader = SerializedFileReader::try_from(path).ok()?;
    Some(reader.get_row_iter(None).ok()?.flat_map(|row| row.unwrap().into_columns()).map(text).collect())
}

impl Rig {
    /// The files that have `text`, as they are or once unpacked.
    pub fn holders(&self, text: &str) -> Vec<PathBuf> {
        let has_text = |path: &PathBuf| {
            std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
                || unpacked(path).is_some_and(|values| values.contains(text))
        };
        files(self.folder.path()).into_iter().filter(has_text).collect()
    }

    pub fn holds(&self, text: &str) -> bool {
        !self.holders(text).is_empty()
    }
}
