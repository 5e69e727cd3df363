//! Storage that fails, and derived files that are damaged.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use milepost_api::Mode;
use milepost_engine::{Engine, Error, Settings};
use milepost_store::sqlite::{SqliteJournal, SqliteStore};
use milepost_store::{Changes, Journal, JournalEntry, JournalWrite, Result, Snapshot, Store};
use serde_json::json;

use crate::rig::{ORDERS, Rig, cramped, eventually};

/// Refuses every write while its switch is on.
struct Flaky<T>(T, Arc<AtomicBool>);

impl<T> Flaky<T> {
    fn writable(&self) -> Result<&T> {
        let full = milepost_store::Error::Failed { place: "test".into(), cause: "disk is full".into() };
        if self.1.load(Ordering::SeqCst) { Err(full) } else { Ok(&self.0) }
    }
}

impl Store for Flaky<SqliteStore> {
    fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        self.0.snapshot()
    }

    fn commit(&self, changes: Changes) -> Result<()> {
        self.writable()?.commit(changes)
    }

    fn compact(&self) -> Result<()> {
        self.writable()?.compact()
    }

    fn bytes(&self) -> u64 {
        self.0.bytes()
    }
}

impl Journal for Flaky<SqliteJournal> {
    fn write(&self, write: &JournalWrite) -> Result<()> {
        self.writable()?.write(write)
    }

    fn read_after(&self, position: u64, max_bytes: usize) -> Result<Vec<JournalEntry>> {
        self.0.read_after(position, max_bytes)
    }

    fn receipt(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.0.receipt(key)
    }

    fn compact(&self) -> Result<()> {
        self.writable()?.compact()
    }

    fn bytes(&self) -> u64 {
        self.0.bytes()
    }
}

/// With the switches of the store and of the journal.
fn flaky_rig(settings: Settings) -> (Rig, [Arc<AtomicBool>; 2]) {
    let (folder, switches) = (tempfile::tempdir().unwrap(), <[Arc<AtomicBool>; 2]>::default());
    let store = Flaky(SqliteStore::open(&folder.path().join("store.db")).unwrap(), switches[0].clone());
    let journal = Flaky(SqliteJournal::open(&folder.path().join("journal.db")).unwrap(), switches[1].clone());
    let engine = Engine::start(Box::new(store), Box::new(journal), folder.path(), settings.clone());
    let rig = Rig::around(engine.unwrap(), folder, settings);
    rig.deploy(ORDERS).unwrap();
    rig.send([json!({"id": "before"})]);
    (rig, switches)
}

const EVENT: &str = r#"{"activity":"Order","id":"refused"}"#;

#[test]
fn a_failing_store_shows_as_a_fault_and_the_journal_keeps_the_events() {
    let (rig, [store_fails, _]) = flaky_rig(Settings { backlog_bytes: 30, ..Settings::default() });
    store_fails.store(true, Ordering::SeqCst);
    rig.send_in(Mode::Buffered, [json!({"id": "during"}), json!({"id": "during"})]);
    eventually("the fault shows", || rig.engine.faults().concat().contains("disk is full"));
    assert_eq!((rig.engine.status().backlog, rig.rows("select _id from Order")), (2, vec!["before".to_owned()]));
    assert!(matches!(rig.send_text(EVENT, Mode::Direct), Err(Error::Unavailable(_))));
    assert!(matches!(rig.send_text(EVENT, Mode::Buffered), Err(Error::Busy(_))));

    let rig = rig.restart();
    eventually("the backlog is folded", || rig.engine.backlog() == 0);
    assert_eq!(rig.rows("select _id, _events from Order order by 1"), ["before,1", "during,2"]);
}

#[test]
fn a_failing_journal_acknowledges_nothing_and_recovers() {
    let (rig, [_, journal_fails]) = flaky_rig(Settings::default());
    journal_fails.store(true, Ordering::SeqCst);
    assert!(matches!(rig.send_text(EVENT, Mode::Buffered), Err(Error::Unavailable(_))));
    assert_eq!(rig.engine.faults().len(), 1);
    journal_fails.store(false, Ordering::SeqCst);
    eventually("the fault clears", || rig.engine.faults().is_empty());
    rig.send([json!({"id": "later"})]);
    assert_eq!(rig.restart().rows("select _id from Order order by 1"), ["before", "later"]);
}

#[test]
fn lost_or_damaged_segment_files_are_rebuilt_and_only_strays_removed() {
    let mut rig = Rig::with(ORDERS, cramped());
    rig.send((0..100).map(|n| json!({"id": n, "data": {"Quantity": n}})));
    let segments = rig.folder.path().join("segments");
    for damage in ["cut", "deleted", "overwritten"] {
        rig.wait_for_segment();
        let (folder, settings) = rig.stop();
        let file = std::fs::read_dir(&segments).unwrap().next().unwrap().unwrap().path();
        let (stray, foreign, mut bytes) =
            (segments.join("1-0-1.parquet"), segments.join("mine.parquet"), std::fs::read(&file).unwrap());
        [&stray, &foreign].iter().for_each(|path| std::fs::write(path, &bytes).unwrap());
        bytes[4..400].fill(0);
        match damage {
            "cut" => std::fs::write(&file, "PAR1").unwrap(),
            "deleted" => std::fs::remove_file(&file).unwrap(),
            _ => std::fs::write(&file, bytes).unwrap(),
        }
        rig = Rig::open(folder, settings);
        eventually("the file is replaced", || !file.exists());
        assert_eq!(rig.rows("select count(*), sum(Quantity) from Order"), ["100,4950"], "{damage}");
        assert!(!stray.exists());
        std::fs::remove_file(foreign).unwrap();
    }
}

#[test]
fn a_store_that_is_older_than_its_journal_is_refused() {
    let (rig, [store_fails, _]) = flaky_rig(Settings::default());
    store_fails.store(true, Ordering::SeqCst);
    rig.send_in(Mode::Buffered, [json!({"id": "unfolded"})]);
    let (folder, settings) = rig.stop();
    std::fs::remove_file(folder.path().join("store.db")).unwrap();
    let error = Engine::open(folder.path(), settings).err().unwrap().to_string();
    assert!(error.contains("restore both from the same backup"), "{error}");
}
