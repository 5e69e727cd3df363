//! Archiving, purging and erasing.

use std::path::PathBuf;

use milepost_api::{Depth, Erase, Erased, InstanceQuery, Mode};
use milepost_engine::{Engine, Result, Settings};
use serde_json::{Value, json};

use crate::disk::files;
use crate::rig::{ORDERS, Rig, assert_refused, cramped, day, eventually};

fn finished(id: &str) -> Value {
    json!({"id": id, "at": day(0), "begin": true, "end": true, "data": {"Ref": format!("ref-{id}")}})
}

fn erase(rig: &Rig, id: &str, at: Option<String>) -> Result<Erased> {
    rig.run(rig.engine.erase("Order".into(), Erase { id: id.into(), at, dry_run: false }))
}

#[test]
fn archiving_changes_no_answer_and_a_late_event_joins() {
    for settings in [Settings::default(), cramped()] {
        let rig = Rig::with(&format!("{ORDERS}[activities.Order.items.Rate]\ntype = 'float'"), settings);
        rig.send([
            json!({"id": "a", "at": day(0), "seq": -1, "source": "shop", "begin": true, "end": true, "continue": ["t\"1"],
                "milestone": "Received", "data": {"Ref": "old", "City": "", "Quantity": i64::MIN, "Amount": "1.50", "Rate": 0.1},
                "related": [{"activity": "Invoice", "id": "i"}], "references": [{"type": "url", "name": "ü", "value": "v"}]}),
            json!({"id": "t\"1", "at": day(1), "end": true, "data": {"Ref": "new", "Amount": "0.000000001"}}),
            json!({"id": "open", "at": day(0), "begin": true, "data": {"City": "x".repeat(300), "Rate": 1}}),
            json!({"activity": "Invoice", "id": "i", "at": day(0), "begin": true}),
        ]);
        rig.deploy("activities.Order.items.Quantity = 'text'").unwrap();
        let answers = |rig: &Rig| {
            let story = serde_json::to_string(&rig.order("t\"1").story).unwrap();
            let related = rig.instance("Invoice", "i", InstanceQuery::default()).unwrap().story.related.len();
            let rows = rig.rows("select * exclude (_archived) from Order order by 1");
            (story, related, rows, rig.find("old", Depth::Keys), rig.find("ne", Depth::All))
        };
        let before = answers(&rig);
        assert_eq!(rig.rows("select sum(Rate) from Order"), ["1.1"]);
        assert_eq!(rig.maintain(), (0, 0));
        rig.archive();
        let rig = rig.restart();
        assert_eq!(answers(&rig), before);
        assert_eq!(rig.rows("select _id from Order where _archived"), ["a"]);

        rig.send([json!({"id": "t\"1", "at": day(1), "end": true, "data": {"Ref": "new", "Amount": "0.000000001"}})]);
        assert_eq!(answers(&rig), before, "a resend changes nothing");
        rig.send([json!({"id": "t\"1", "at": day(2), "data": {"City": "Late"}})]);
        let row = "select City, _events, _archived from Order where _id = 'a'";
        assert_eq!(rig.rows(row), ["Late,3,false"]);
        rig.maintain();
        assert_eq!(files(&rig.folder.path().join("archive")), [] as [PathBuf; 0]);
        rig.archive();
        assert_eq!(rig.rows(row), ["Late,3,true"]);
        rig.deploy("activities.Order.items.City = { take = 'first' }").unwrap();
        assert_eq!(rig.rows("select City = '', _events from Order where _id = 'a'"), ["true,3"]);
    }
}

#[test]
fn upkeep_runs_by_itself_and_purges_only_what_is_finished() {
    let rig = Rig::new();
    rig.send([
        finished("a"),
        json!({"id": "open", "at": day(-900), "begin": true}),
        json!({"id": "orphan", "end": true}),
    ]);
    rig.deploy("activities.Order.online_window = '1 second'").unwrap();
    eventually("it is archived", || rig.engine.status().counts.archived == 1);
    rig.deploy("activities.Order.keep = '1 second'").unwrap();
    eventually("it is purged", || rig.engine.status().counts.completed == 0);
    assert_eq!(rig.maintain(), (0, 0));
    eventually("no file holds it", || rig.holders("ref-a").is_empty());
    let rig = rig.restart();
    assert_eq!(rig.rows("select _id from Order order by 1"), ["open", "orphan"]);
    assert_eq!((rig.find("ref-a", Depth::All).len(), rig.engine.status().counts.events), (0, 2));
    assert_eq!(files(&rig.folder.path().join("archive")), [] as [PathBuf; 0]);
}

#[test]
fn an_erased_instance_is_in_no_answer_and_no_file() {
    for (settings, archived) in [(Settings::default(), false), (cramped(), false), (cramped(), true)] {
        let rig = Rig::with(ORDERS, settings);
        rig.send([
            json!({"id": "secret-token", "at": day(1), "end": true, "data": {"City": "secret-city"}}),
            finished("b"),
        ]);
        rig.send([finished("secret"), json!({"id": "secret", "at": day(0), "continue": ["secret-token"]})]);
        rig.send_text(r#"{"activity":"Order","id":"secret-token","data":{"Amount":"secret-sum"}}"#, Mode::Direct)
            .unwrap();
        if archived {
            rig.archive();
        }
        assert!(!rig.holders("secret").is_empty());
        let erased = erase(&rig, "secret-token", None).unwrap();
        assert_eq!((erased.events, erased.rejects), (3, 1));
        assert_eq!(rig.holders("secret"), [] as [PathBuf; 0]);
        let rig = rig.restart();
        assert_eq!(rig.rows("select _id, Ref, _archived from Order"), [format!("b,ref-b,{archived}")]);
        assert_eq!((rig.find("secret", Depth::All).len(), rig.engine.status().rejected), (0, 0));
        assert_refused(erase(&rig, "secret", None), "NotFound");
    }
}

#[test]
fn erasing_a_reused_id_needs_its_run_and_spares_the_rejects_of_others() {
    let rig = Rig::new();
    rig.send([finished("a"), json!({"id": "a", "at": day(90), "begin": true})]);
    for (activity, days) in [("Order", 1), ("Order", 91), ("Invoice", 1), ("Later", 1)] {
        let broken = format!(r#"{{"activity": "{activity}", "id" : "a", "at": "{}",}}"#, day(days));
        rig.send_text(&broken, Mode::Direct).unwrap();
    }
    assert_refused(erase(&rig, "a", None), "say which run");
    let erased = erase(&rig, "a", Some(day(0))).unwrap();
    assert_eq!((erased.rejects, erased.other_rejects, rig.engine.status().rejected), (1, 3, 3));
    assert_eq!(rig.rows("select _status from Order"), ["active"]);
    assert_eq!((rig.order("a").standing.event_count, rig.find("ref-a", Depth::Keys).len()), (1, 0));
}

#[test]
fn segments_are_rebuilt_from_the_archive_while_running() {
    let rig = Rig::with(ORDERS, cramped());
    rig.send((0..50).map(|id| finished(&id.to_string())));
    rig.archive();
    rig.wait_for_segment();
    std::fs::remove_dir_all(rig.folder.path().join("segments")).unwrap();
    assert_eq!(rig.rows("select count(distinct Ref) from Order where _archived"), ["50"]);
}

#[test]
fn a_damaged_archive_file_is_named_and_holds_up_nothing_else() {
    let rig = Rig::new();
    rig.send([finished("a")]);
    rig.archive();
    let file = files(&rig.folder.path().join("archive")).remove(0);
    let bytes = std::fs::read(&file).unwrap();
    std::fs::write(&file, &bytes[1..]).unwrap();
    let name = file.file_name().unwrap().to_str().unwrap();
    assert_refused(rig.instance("Order", "a", InstanceQuery::default()), name);
    assert_refused(rig.run(rig.engine.maintain()), name);
    rig.send([json!({"id": "a", "at": day(1)}), finished("b")]);
    assert_eq!((rig.order("b").standing.event_count, rig.engine.status().rejected), (1, 1));

    std::fs::write(&file, bytes).unwrap();
    rig.maintain();
    assert_eq!(rig.order("a").standing.event_count, 1);
    let (folder, settings) = rig.stop();
    ["store.db", "journal.db"].iter().for_each(|name| std::fs::remove_file(folder.path().join(name)).unwrap());
    assert!(Engine::open(folder.path(), settings).err().unwrap().to_string().contains(name) && file.exists());
}
