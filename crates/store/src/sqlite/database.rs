//! One SQLite file: its single writer, its pool of readers and its format stamp.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::{Error, FORMAT_VERSION, Result};

const IDLE_READERS: usize = 4;

pub(super) struct Database {
    path: PathBuf,
    // Declared before the writer, so that the writer closes last and folds the log into the file.
    idle_readers: Mutex<Vec<Connection>>,
    writer: Mutex<Connection>,
}

/// A connection inside a read transaction. It returns to the pool when dropped.
pub(super) struct Reader<'a> {
    pub(super) database: &'a Database,
    connection: Option<Connection>,
}

impl Database {
    /// `own_settings` are pragmas. They come before the file is created.
    pub(super) fn open(path: &Path, own_settings: &str, schema: &str) -> Result<Self> {
        let place = path.display().to_string();
        let failed = |error: rusqlite::Error| Error::Failed { place: place.clone(), cause: error.to_string() };
        let writer = connect(path).map_err(failed)?;
        let found: u32 = writer.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)?;
        if found > FORMAT_VERSION {
            return Err(Error::NewerFormat { place, found });
        }
        let settings = "pragma journal_mode = wal; pragma synchronous = full;
            pragma fullfsync = on; pragma cache_size = -32768; pragma journal_size_limit = 268435456;";
        writer.execute_batch(&format!("pragma page_size = 8192; {own_settings} {settings}")).map_err(failed)?;
        if found == 0 {
            let create = format!("begin; {schema} pragma user_version = {FORMAT_VERSION}; commit;");
            writer.execute_batch(&create).map_err(failed)?;
        }
        Ok(Self { path: path.into(), idle_readers: Mutex::default(), writer: Mutex::new(writer) })
    }

    /// What `work` wrote is durable when this returns.
    pub(super) fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> rusqlite::Result<T>) -> Result<T> {
        let mut writer = self.writer.lock();
        let written = self.named(|| {
            let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let outcome = work(&transaction)?;
            transaction.commit().map(|()| outcome)
        });
        parking_lot::MutexGuard::unlock_fair(writer);
        written
    }

    /// Runs statements that cannot be in a transaction, and then empties the log, which holds older copies of pages.
    pub(super) fn flush_after(&self, statements: &str) -> Result<()> {
        let writer = self.writer.lock();
        let blocked = self.named(|| {
            writer.execute_batch(statements)?;
            writer.query_row("pragma wal_checkpoint(truncate)", [], |row| row.get(0))
        })?;
        match blocked {
            true => {
                Err(Error::Failed { place: self.path.display().to_string(), cause: "a long read holds its log".into() })
            }
            false => Ok(()),
        }
    }

    pub(super) fn reader(&self) -> Result<Reader<'_>> {
        let idle = self.idle_readers.lock().pop();
        self.named(|| {
            let connection = idle.map_or_else(|| connect(&self.path), Ok)?;
            // A transaction takes its snapshot at its first read.
            connection.prepare_cached("begin")?.execute([])?;
            connection.prepare_cached("select 1 from sqlite_schema")?.exists([])?;
            Ok(Reader { database: self, connection: Some(connection) })
        })
    }

    /// With its log.
    pub(super) fn bytes(&self) -> u64 {
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        [self.path.as_os_str(), &log].into_iter().flat_map(std::fs::metadata).map(|file| file.len()).sum()
    }

    /// Runs `work`, and puts this file's name on its error.
    pub(super) fn named<T>(&self, work: impl FnOnce() -> rusqlite::Result<T>) -> Result<T> {
        work().map_err(|error| Error::Failed { place: self.path.display().to_string(), cause: error.to_string() })
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_prepared_statement_cache_capacity(32);
    Ok(connection)
}

impl Deref for Reader<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("only dropping takes the connection")
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        let ended = self.connection.take().filter(|connection| connection.execute_batch("rollback").is_ok());
        let mut idle = self.database.idle_readers.lock();
        if idle.len() < IDLE_READERS {
            idle.extend(ended);
        }
    }
}
