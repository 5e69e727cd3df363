//! What every store and journal must do. Each check takes the interface, so one suite holds every backend.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;

use milepost_store::sqlite::{SqliteJournal, SqliteStore};
use milepost_store::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn with_store(check: impl Fn(&dyn Store)) {
    let folder = tempfile::tempdir().unwrap();
    check(&SqliteStore::open(&folder.path().join("store.db")).unwrap());
}

fn put(shelf: Shelf, key: u64, value: &str) -> Changes {
    Changes { records: vec![(shelf, key, Some(value.into()))], ..Changes::default() }
}

fn spread(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[test]
fn shelves_are_separate_and_snapshots_stand_still() {
    with_store(|store| {
        let last = Shelf::KEYS.end - 1;
        store.commit(put(Shelf::Groups, last, "group")).unwrap();
        store.commit(put(Shelf::Rejects, 7, "old")).unwrap();
        let before = store.snapshot().unwrap();
        store.commit(put(Shelf::Rejects, 7, "new")).unwrap();
        assert_eq!(before.get(Shelf::Rejects, &[7, 8]).unwrap(), [Some("old".into()), None]);
        store.commit(Changes { records: vec![(Shelf::Rejects, 7, None)], ..Changes::default() }).unwrap();
        let after = store.snapshot().unwrap();
        assert_eq!(after.scan(Shelf::Rejects, Shelf::KEYS, 10).unwrap(), []);
        assert_eq!(after.scan(Shelf::Groups, Shelf::KEYS, 10).unwrap(), [(last, "group".into())]);
    });
}

#[test]
fn a_failed_commit_leaves_nothing() {
    with_store(|store| {
        let changes = Changes { ids: vec![(1, 1)], sealed: vec![sealed(1, 1, ""); 2], ..put(Shelf::Groups, 1, "x") };
        assert!(store.commit(changes).is_err());
        let snapshot = store.snapshot().unwrap();
        assert_eq!(snapshot.get(Shelf::Groups, &[1]).unwrap(), [None]);
        assert_eq!(snapshot.look_up(Index::Ids, &[1]).unwrap(), []);
    });
}

fn sealed(at: i64, fingerprint: u64, keys: &str) -> Sealed {
    let event = format!("{at}/{fingerprint}").into();
    Sealed { activity: 0, id: "A".into(), at, fingerprint, arrival: 0, keys: keys.into(), event }
}

#[test]
fn sealed_events_are_found_by_range_fingerprint_and_key() {
    with_store(|store| {
        let range = |at, fingerprint| SealedRange { activity: 0, id: "A".into(), at, fingerprint };
        let rows = vec![sealed(1, 5, ""), sealed(2, 5, "100%_x"), sealed(2, u64::MAX, ""), sealed(3, 5, "")];
        store.commit(Changes { sealed: rows, ..Changes::default() }).unwrap();
        let snapshot = store.snapshot().unwrap();
        assert_eq!(snapshot.sealed(&[range(2..=3, None)]).unwrap().len(), 3);
        assert_eq!(snapshot.sealed(&[range(2..=2, Some(u64::MAX))]).unwrap(), [sealed(2, u64::MAX, "").event]);
        assert_eq!(snapshot.search_sealed("%_", 5).unwrap(), ["A"]);
        assert!(snapshot.search_sealed("1%", 5).unwrap().is_empty());
        store.commit(Changes { unsealed: vec![range(1..=2, None)], ..Changes::default() }).unwrap();
        assert_eq!(store.snapshot().unwrap().sealed(&[range(0..=9, None)]).unwrap(), [b"3/5"]);
    });
}

#[test]
fn a_merge_in_several_steps_keeps_every_pair() {
    with_store(|store| {
        let pairs: Vec<_> = (0..8 * 33_000).map(|number| (spread(number), number)).collect();
        for commit in pairs.chunks(33_000) {
            store.commit(Changes { ids: commit.into(), ..Changes::default() }).unwrap();
        }
        let expected: Vec<_> = BTreeSet::from_iter(pairs).into_iter().collect();
        let terms: Vec<_> = expected.iter().map(|pair| pair.0).collect();
        assert!(store.snapshot().unwrap().look_up(Index::Ids, &terms).unwrap() == expected);
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_index_is_a_set_of_pairs(commits in prop::collection::vec(prop::collection::vec((0..400u64, 0..3u64), 0..150), 1..80)) {
        with_store(|store| {
            let mut model = BTreeSet::new();
            let terms: Vec<u64> = (0..500).step_by(3).map(spread).collect::<BTreeSet<_>>().into_iter().collect();
            for commit in &commits {
                let pairs: Vec<_> = commit.iter().map(|(term, number)| (spread(*term), *number)).collect();
                if pairs.len() % 4 == 0 {
                    model.retain(|pair| !pairs.contains(pair));
                    let forgotten = vec![(Index::Ids, pairs.clone()), (Index::Mentions, pairs)];
                    store.commit(Changes { forgotten, ..Changes::default() }).unwrap();
                } else {
                    model.extend(pairs.iter().copied().filter(|pair| terms.binary_search(&pair.0).is_ok()));
                    store.commit(Changes { ids: pairs.clone(), mentions: pairs, ..Changes::default() }).unwrap();
                }
                for index in [Index::Ids, Index::Mentions] {
                    assert_eq!(store.snapshot().unwrap().look_up(index, &terms).unwrap(), Vec::from_iter(model.clone()));
                }
            }
        });
    }
}

#[test]
fn the_journal_reads_in_order_trims_and_forgets() {
    let folder = tempfile::tempdir().unwrap();
    let journal: &dyn Journal = &SqliteJournal::open(&folder.path().join("journal.db")).unwrap();
    let entries: Vec<_> = (1..=4).map(|position| JournalEntry { position, bytes: vec![0; 10] }).collect();
    let receipts = vec![Receipt { key: "k".into(), at: 5, bytes: vec![1] }];
    journal.write(&JournalWrite { entries: entries.clone(), receipts, ..JournalWrite::default() }).unwrap();
    assert_eq!(journal.read_after(1, 15).unwrap(), entries[1..3]);
    assert_eq!(journal.receipt("k").unwrap(), Some(vec![1]));
    journal.write(&JournalWrite { trim_through: 3, forget_receipts_before: 6, ..JournalWrite::default() }).unwrap();
    assert_eq!(journal.read_after(0, 1000).unwrap(), entries[3..]);
    assert_eq!(journal.receipt("k").unwrap(), None);
}

#[test]
fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store.db");
    drop(SqliteStore::open(&path).unwrap());
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", FORMAT_VERSION + 1).unwrap();
    assert!(matches!(SqliteStore::open(&path), Err(Error::NewerFormat { .. })));
}
