//! The store in SQLite. All shelves share one table, so a small commit touches few pages.

use std::ops::Range;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Statement, params};

use super::database::{Database, Reader};
use super::filter::FilterCache;
use super::index;
use crate::{Changes, Index, Result, SealedRange, Shelf, Snapshot, Store};

const SCHEMA: &str = "
    create table records (key integer primary key, value blob not null) strict;
    create table sealed (
        activity integer not null, id text not null, at integer not null, fingerprint integer not null,
        arrival integer not null, keys text not null, event blob not null
    ) strict;
    create unique index sealed_in_order on sealed (activity, id, at, fingerprint, arrival);
    create index sealed_keys on sealed (id, keys) where keys <> '';";

/// Deleted bytes are overwritten, so that an erased instance cannot be read from the file.
const SETTINGS: &str = "pragma auto_vacuum = incremental; pragma secure_delete = on;";
/// Commits get their turn between steps of this many pages.
const PAGES_PER_VACUUM: u32 = 2048;

const IN_RANGE: &str = "activity = ?1 and id = ?2 and at between ?3 and ?4";
const AT_FINGERPRINT: &str = "activity = ?1 and id = ?2 and at = ?3 and fingerprint = ?4";

pub struct SqliteStore {
    database: Database,
    filters: FilterCache,
}

struct SqliteSnapshot<'a> {
    sql: Reader<'a>,
    filters: &'a FilterCache,
}

impl SqliteStore {
    pub fn open(path: &Path) -> Result<Self> {
        let database = Database::open(path, SETTINGS, &[SCHEMA, index::SCHEMA].concat())?;
        let store = Self { database, filters: FilterCache::default() };
        // This loads the filters, so that the first search does not wait for them.
        [Index::Ids, Index::Mentions, Index::Bodies]
            .into_iter()
            .try_for_each(|index| store.snapshot()?.look_up(index, &[]).map(drop))?;
        Ok(store)
    }
}

fn row_key(shelf: Shelf, key: u64) -> i64 {
    ((shelf as u64) * Shelf::KEYS.end + key.min(Shelf::KEYS.end - 1)) as i64
}

/// Runs `verb where <the range>`.
fn on_range<T>(
    sql: &Connection,
    verb: &str,
    range: &SealedRange,
    run: impl FnOnce(&mut Statement<'_>, (u16, &str, i64, i64)) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let (condition, last) =
        range.fingerprint.map_or((IN_RANGE, *range.at.end()), |print| (AT_FINGERPRINT, print as i64));
    let mut statement = sql.prepare_cached(&format!("{verb} where {condition}"))?;
    run(&mut statement, (range.activity, &range.id, *range.at.start(), last))
}

impl Store for SqliteStore {
    fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        Ok(Box::new(SqliteSnapshot { sql: self.database.reader()?, filters: &self.filters }))
    }

    fn commit(&self, mut changes: Changes) -> Result<()> {
        changes.records.sort_by_key(|(shelf, key, _)| (*shelf, *key));
        self.database.write(|sql| {
            let mut put = sql.prepare_cached("insert or replace into records values (?, ?)")?;
            let mut delete = sql.prepare_cached("delete from records where key = ?")?;
            for (shelf, key, value) in changes.records {
                match value {
                    Some(value) => put.execute(params![row_key(shelf, key), value])?,
                    None => delete.execute([row_key(shelf, key)])?,
                };
            }
            for (kind, pairs) in changes.forgotten {
                index::remove(sql, &self.filters, kind, pairs)?;
            }
            index::add(sql, Index::Ids, changes.ids)?;
            index::add(sql, Index::Mentions, changes.mentions)?;
            index::add(sql, Index::Bodies, changes.bodies)?;
            for range in &changes.unsealed {
                on_range(sql, "delete from sealed", range, |delete, bounds| delete.execute(bounds))?;
            }
            let mut seal = sql.prepare_cached("insert into sealed values (?, ?, ?, ?, ?, ?, ?)")?;
            for row in &changes.sealed {
                let fingerprint = row.fingerprint as i64;
                seal.execute(params![row.activity, row.id, row.at, fingerprint, row.arrival, row.keys, row.event])?;
            }
            Ok(())
        })
    }

    fn compact(&self) -> Result<()> {
        let step = |sql: &rusqlite::Transaction<'_>| {
            let mut freed = 0;
            sql.pragma(None, "incremental_vacuum", PAGES_PER_VACUUM, |_| {
                freed += 1;
                Ok(())
            })?;
            Ok(freed == PAGES_PER_VACUUM)
        };
        while self.database.write(step)? {}
        self.database.flush_after("")
    }

    fn bytes(&self) -> u64 {
        self.database.bytes()
    }
}

impl Snapshot for SqliteSnapshot<'_> {
    fn get(&self, shelf: Shelf, keys: &[u64]) -> Result<Vec<Option<Vec<u8>>>> {
        self.sql.database.named(|| {
            let mut select = self.sql.prepare_cached("select value from records where key = ?")?;
            keys.iter().map(|key| select.query_row([row_key(shelf, *key)], |row| row.get(0)).optional()).collect()
        })
    }

    fn scan(&self, shelf: Shelf, keys: Range<u64>, limit: usize) -> Result<Vec<(u64, Vec<u8>)>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        self.sql.database.named(|| {
            let mut select =
                self.sql.prepare_cached("select key, value from records where key between ? and ? order by 1")?;
            let bounds = [row_key(shelf, keys.start), row_key(shelf, keys.end - 1)];
            let rows = select.query_map(bounds, |row| Ok((row.get::<_, u64>(0)? % Shelf::KEYS.end, row.get(1)?)))?;
            rows.take(limit).collect()
        })
    }

    fn look_up(&self, index: Index, terms: &[u64]) -> Result<Vec<(u64, u64)>> {
        self.sql.database.named(|| index::look_up(&self.sql, self.filters, index, terms))
    }

    fn sealed(&self, ranges: &[SealedRange]) -> Result<Vec<Vec<u8>>> {
        self.sql.database.named(|| {
            let mut events = Vec::new();
            for range in ranges {
                on_range(&self.sql, "select event from sealed", range, |select, bounds| {
                    select
                        .query_map(bounds, |row| row.get(0))?
                        .try_for_each(|event| event.map(|event| events.push(event)))
                })?;
            }
            Ok(events)
        })
    }

    fn search_sealed(&self, text: &str, limit: usize) -> Result<Vec<String>> {
        self.sql.database.named(|| {
            let select =
                "select distinct id from sealed indexed by sealed_keys where keys <> '' and instr(keys, ?) > 0";
            self.sql.prepare_cached(select)?.query_map([text], |row| row.get(0))?.take(limit).collect()
        })
    }
}
