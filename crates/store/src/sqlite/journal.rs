//! The journal in SQLite.

use std::path::Path;

use rusqlite::{OptionalExtension, params};

use super::database::Database;
use crate::{Journal, JournalEntry, JournalWrite, Result};

const SCHEMA: &str = "
    create table entries (position integer primary key, bytes blob not null) strict;
    create table receipts (key text not null unique, at integer not null, bytes blob not null) strict;
    create index receipts_by_age on receipts (at);";

pub struct SqliteJournal(Database);

impl SqliteJournal {
    pub fn open(path: &Path) -> Result<Self> {
        Database::open(path, "", SCHEMA).map(Self)
    }
}

impl Journal for SqliteJournal {
    fn write(&self, write: &JournalWrite) -> Result<()> {
        self.0.write(|sql| {
            sql.prepare_cached("delete from entries where position <= ?")?.execute([write.trim_through])?;
            sql.prepare_cached("delete from receipts where at < ?")?.execute([write.forget_receipts_before])?;
            let mut insert = sql.prepare_cached("insert into entries values (?, ?)")?;
            for entry in &write.entries {
                insert.execute(params![entry.position, entry.bytes])?;
            }
            let mut insert = sql.prepare_cached("insert into receipts values (?, ?, ?)")?;
            for receipt in &write.receipts {
                insert.execute(params![receipt.key, receipt.at, receipt.bytes])?;
            }
            Ok(())
        })
    }

    fn read_after(&self, position: u64, max_bytes: usize) -> Result<Vec<JournalEntry>> {
        let sql = self.0.reader()?;
        self.0.named(|| {
            let mut select = sql.prepare_cached("select position, bytes from entries where position > ? order by 1")?;
            let mut rows = select.query([position])?;
            let (mut entries, mut total_bytes) = (Vec::new(), 0);
            while let Some(row) = rows.next()? {
                let entry = JournalEntry { position: row.get(0)?, bytes: row.get(1)? };
                total_bytes += entry.bytes.len();
                entries.push(entry);
                if total_bytes >= max_bytes {
                    break;
                }
            }
            Ok(entries)
        })
    }

    fn receipt(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let sql = self.0.reader()?;
        let select = "select bytes from receipts where key = ?";
        self.0.named(|| sql.prepare_cached(select)?.query_row([key], |row| row.get(0)).optional())
    }

    fn compact(&self) -> Result<()> {
        self.0.flush_after("vacuum")
    }

    fn bytes(&self) -> u64 {
        self.0.bytes()
    }
}
