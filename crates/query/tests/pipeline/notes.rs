//! Notes follow their instance, and go with it.

use milepost_api::{Erase, NewNote, NotesQuery};
use serde_json::json;

use crate::rig::{Rig, assert_refused, day};

fn write(rig: &Rig, id: &str, at: Option<String>, text: &str) -> milepost_engine::Result<milepost_api::Note> {
    let note = NewNote { activity: "Order".into(), id: id.into(), at, text: text.into(), author: String::new() };
    rig.run(rig.queries.add_note(note))
}

fn read(rig: &Rig, id: Option<&str>) -> Vec<String> {
    let query = NotesQuery { activity: Some("Order".into()), id: id.map(String::from), ..NotesQuery::default() };
    rig.run(rig.queries.notes(query)).unwrap().notes.iter().map(|note| format!("{}: {}", note.id, note.text)).collect()
}

#[test]
fn a_note_follows_a_merge_and_the_archive_and_changes_no_row() {
    let rig = Rig::new();
    rig.send([json!({"id": "token", "at": day(2), "end": true})]);
    write(&rig, "token", None, "whose is this?").unwrap();
    rig.send([json!({"id": "A", "at": day(1), "begin": true, "continue": ["token"], "end": true})]);
    rig.archive();
    let before = rig.rows("select * from Order");
    write(&rig, "token", None, "found").unwrap();
    assert_eq!(read(&rig, Some("A")), ["A: found", "A: whose is this?"]);
    assert_eq!(rig.rows("select * from Order"), before);
    assert_refused(write(&rig, "A", None, " "), "1 to 4000 characters");

    rig.deploy("activities.Order.removed = true").unwrap();
    rig.run(rig.engine.maintain()).unwrap();
    rig.deploy("activities.Order.removed = false").unwrap();
    assert_eq!(read(&rig, None).len(), 2);
}

#[test]
fn erasing_and_purging_take_only_their_own_notes() {
    let rig = Rig::new();
    rig.send([0, 100].map(|days| json!({"id": "A", "at": day(days), "begin": true, "end": true})));
    // The first instance starts with its token, before its own ID's run does.
    rig.send([
        json!({"id": "A", "at": day(0), "continue": ["early"]}),
        json!({"id": "early", "at": day(-1), "end": true}),
    ]);
    write(&rig, "A", Some(day(0)), "first customer").unwrap();
    write(&rig, "A", None, "second customer").unwrap();
    assert_eq!(read(&rig, Some("A")), ["A: second customer"]);

    rig.run(rig.engine.erase("Order".into(), Erase { id: "A".into(), at: Some(day(-1)), dry_run: false })).unwrap();
    assert_eq!(read(&rig, None), ["A: second customer"]);
    assert_eq!([rig.holds("first customer"), rig.holds("second customer")], [false, true]);

    rig.deploy("[activities.Order]\nonline_window = '0 seconds'\nkeep = '0 seconds'").unwrap();
    rig.run(rig.engine.maintain()).unwrap();
    assert!(read(&rig, None).is_empty() && !rig.holds("second customer"));
}
