//! Taking events: rejects, idempotency, relations, log rows, and instances of awkward shapes.

use milepost_api::*;
use milepost_engine::{Error, Settings};
use serde_json::json;

use crate::rig::{ORDERS, Rig, cramped, day};

#[test]
fn one_bad_event_is_kept_and_can_be_corrected() {
    let rig = Rig::new();
    let line = |n| {
        format!(
            r#"{{"activity":"Order","id":"{n}","data":{{"Received":"{}"}}}}"#,
            if n == 500 { "31.02.2027".into() } else { day(n) }
        )
    };
    let receipt = rig.send_text(&(1..=1000).map(line).collect::<Vec<_>>().join("\n"), Mode::Direct).unwrap();
    assert_eq!((receipt.accepted, receipt.rejected.len(), receipt.rejected[0].line), (999, 1, 500));
    let rig = rig.restart();
    let [kept] = &rig.rejects()[..] else { panic!("one reject") };
    assert_eq!((kept.id, &kept.text, rig.engine.status().rejected), (receipt.rejected[0].reject, &line(500), 1));

    let replay =
        |text: Option<String>| rig.run(rig.engine.replay(Replay { rejects: vec![Correction { id: kept.id, text }] }));
    assert_eq!(replay(Some(line(501) + "{")).unwrap().accepted, 0, "a correction is taken whole or not at all");
    assert_eq!(&rig.rejects()[0], kept, "a correction that fails leaves the reject as it was");
    assert_eq!(replay(Some(kept.text.replace("31.02.2027", &day(1)))).unwrap().accepted, 1);
    assert_eq!(rig.order("500").standing.first_at, kept.received_at, "it is dated when it first came");
    assert_eq!((rig.engine.status().rejected, rig.engine.status().counts.events), (0, 1000));
    assert!(matches!(replay(None), Err(Error::NotFound(_))));
}

#[test]
fn an_idempotency_key_makes_undated_events_safe_to_resend() {
    let send = |rig: &Rig, body: &'static str, key: &str| {
        rig.run(rig.engine.send(milepost_engine::Caller::admin().into(), body, Mode::Direct, Some(key.into())))
    };
    let (rig, body) = (Rig::new(), "{\"activity\":\"Order\",\"id\":1}\n{}");
    let first = send(&rig, body, "a").unwrap();
    let rig = rig.restart();
    assert_eq!(send(&rig, body, "a").unwrap(), first);
    assert_eq!((rig.order("1").standing.event_count, rig.rejects().len()), (1, 1));
    assert!(matches!(send(&rig, "[]", "a"), Err(Error::Conflict(_))));
    send(&rig, body, "b").unwrap();
    assert_eq!(rig.order("1").standing.event_count, 2);
}

#[test]
fn undated_events_take_effect_in_order_of_arrival() {
    let rig = Rig::new();
    rig.send((0..2000).map(|quantity| json!({"id": "1", "data": {"Quantity": 2000 - quantity}})));
    assert_eq!(rig.rows("select _events, Quantity from Order"), ["2000,1"]);
}

#[test]
fn events_that_are_equal_once_parsed_are_one() {
    let rig = Rig::with(ORDERS, cramped());
    rig.send([
        json!({"id": 7, "at": "2027-01-04T10:00:00+01:00", "milestone": "Received", "data": {"Amount": "19.90", "Quantity": "3"}, "continue": ["a", "b"]}),
        json!({"id": "7", "at": "2027-01-04 09:00Z", "data": {"quantity": 3.0, "City": null, "AMOUNT": 19.9, "Received": "2027-01-04T09:00:00Z"}, "continue": ["b", "a", "a"], "end": false}),
    ]);
    assert_eq!(rig.order("7").story.events.len(), 1);
    assert_eq!(
        rig.engine.status().sources.iter().map(|source| (source.events, source.resends)).collect::<Vec<_>>(),
        [(1, 1)]
    );
}

#[test]
fn ids_are_exact_unless_the_activity_says_otherwise() {
    let rig = Rig::with(&format!("{ORDERS}[activities.Invoice]\nids = 'ignore-case'"), Settings::default());
    for activity in ["Order", "Invoice"] {
        rig.send([
            json!({"activity": activity, "id": "é-po", "at": day(2)}),
            json!({"activity": activity, "id": "É-PO", "at": day(1)}),
        ]);
    }
    assert_eq!(rig.rows("select _id from Order order by 1"), ["É-PO", "é-po"]);
    assert_eq!(rig.rows("select _id, _events from Invoice"), ["É-PO,2"]);
    assert_eq!(rig.instance("invoice", "É-po", InstanceQuery::default()).unwrap().standing.id, "É-PO");
}

#[test]
fn a_relation_shows_from_both_ends_by_any_token_and_for_the_right_run() {
    let rig = Rig::with(ORDERS, cramped());
    let related = |activity, id, at: i64| {
        let it = rig.instance(activity, id, InstanceQuery { at: Some(day(at)), ..InstanceQuery::default() }).unwrap();
        it.story
            .related
            .into_iter()
            .map(|other| format!("{} {} {:?}", other.activity, other.id, other.status))
            .collect::<Vec<_>>()
    };
    let names_order =
        |at| json!({"activity": "Invoice", "id": "I", "at": day(at), "related": [{"activity": "order", "id": "ship"}]});
    rig.send((1..6).map(names_order).chain([json!({"activity": "Invoice", "id": "I", "at": day(0)})]));
    assert_eq!(related("Invoice", "I", 0), ["Order ship None"]);
    for (id, at) in [("PO-1", 0), ("PO-2", 100)] {
        rig.send([
            json!({"id": id, "at": day(at), "begin": true, "end": true, "continue": ["ship"]}),
            json!({"id": "ship", "at": day(at), "end": true}),
        ]);
    }
    assert_eq!(related("Invoice", "I", 0), ["Order PO-1 Some(Completed)"]);
    assert_eq!(related("Order", "PO-1", 0), ["Invoice I Some(Orphan)"]);
    assert_eq!(related("Order", "PO-2", 100), [""; 0]);
    let latest = rig.order("ship");
    assert_eq!((&*latest.standing.id, &*latest.story.other_runs[0].id), ("PO-2", "PO-1"));
}

#[test]
fn two_begins_that_disagree_are_a_conflict_unless_on_a_milestone() {
    let rig = Rig::new();
    let begin =
        |id, at, city| json!({"id": id, "at": day(at), "begin": true, "milestone": "Received", "data": {"City": city}});
    rig.send([begin("same", 1, "Oslo"), begin("same", 2, "Oslo"), begin("4711", 1, "Oslo"), begin("4711", 2, "Rome")]);
    assert_eq!(rig.order("same").standing.conflicts, []);
    assert_eq!(rig.order("4711").standing.conflicts[0].message, r#"two begins disagree on City: "Oslo" and "Rome""#);
}

#[test]
fn a_log_row_that_comes_again_with_other_values_is_a_correction() {
    let rig = Rig::with(ORDERS, cramped());
    let row = |at, city| json!({"id": "1", "at": day(at), "milestone": "Received", "occurrence": 0, "underway": true, "end": true, "data": {"City": city}});
    for (city, corrections) in [("Oslo", 0), ("Oslo", 0), ("Rome", 1), ("Oslo", 2)] {
        rig.send([row(0, "-"), row(50, city), row(100, "-"), row(150, city)]);
        assert_eq!(rig.rows("select _status, _events, City from Order"), [format!("completed,4,{city}")]);
        assert_eq!(
            rig.order("1").story.events.iter().map(|event| event.corrections.len()).collect::<Vec<_>>(),
            [0, corrections, 0, corrections]
        );
    }
    rig.send([json!({"id": "1", "at": day(400), "begin": true})]);
    assert_eq!(rig.rows("select count(*) from Order"), ["2"], "a live order may reuse an imported ID");
}

#[test]
fn a_long_history_opens_in_pages_and_every_key_it_held_is_found() {
    let rig = Rig::new();
    let event = |n: i64| json!({"id": "1", "at": day(0), "seq": n * 7919 % 5000, "data": {"Ref": format!("line-{}.", n * 7919 % 5000)}});
    for batch in (0..10).chain([3]) {
        rig.send((batch * 500..batch * 500 + 500).map(event));
    }
    assert_eq!(rig.rows("select _events, Ref from Order"), ["5000,line-4999."]);
    let page = rig
        .instance("Order", "1", InstanceQuery { offset: Some(4000), limit: Some(2), ..InstanceQuery::default() })
        .unwrap()
        .story;
    assert_eq!(
        (page.events.iter().map(|event| event.seq).collect::<Vec<_>>(), page.next_offset),
        (vec![Some(4000), Some(4001)], Some(4002))
    );
    assert_eq!([rig.find("LINE-1234.", Depth::Keys), rig.find("NE-1234.", Depth::All)], [["1 Ref"]; 2]);
}

#[test]
fn a_chain_ends_in_an_answer_or_at_the_stated_limit() {
    let rig = Rig::with(ORDERS, Settings { linked_runs: 2001, ..Settings::default() });
    let link = |n: i64| json!({"id": n, "at": day(0), "begin": n == 0, "end": true, "continue": [n + 1]});
    rig.send((0..2000).rev().map(link));
    assert_eq!(rig.order("1500").standing.waiting_for, ["2000"]);
    rig.send([link(2000), json!({"id": 2000, "at": day(0), "data": {"City": "Oslo"}}), json!({"id": "other"})]);
    assert_eq!(rig.rows("select _id, _events, City from Order order by 1"), ["0,2001,Oslo", "other,1,"]);
    let [set_aside] = &rig.rejects()[..] else { panic!("one reject") };
    assert!(
        set_aside.error.contains("more than 2001 IDs") && set_aside.text.contains(r#""continue":["2001"]"#),
        "{set_aside:?}"
    );
}

#[test]
fn stuck_instances_are_listed_and_closed_by_events() {
    let rig = Rig::new();
    let long_ago = "2020-01-01T00:00:00Z";
    rig.send([
        json!({"id": "stuck", "at": long_ago, "begin": true, "end": true, "continue": ["ship"]}),
        json!({"id": "lost", "at": "2020-01-02T00:00:00Z", "end": true}),
        json!({"id": "done", "at": long_ago, "begin": true, "end": true}),
        json!({"id": "fresh", "begin": true}),
    ]);
    let list = |kind| {
        let page =
            rig.run(rig.queries.attention(AttentionQuery { kind: Some(kind), ..AttentionQuery::default() })).unwrap();
        page.instances.iter().map(|it| format!("{}: {}", it.id, it.lacks.join("; "))).collect::<Vec<_>>()
    };
    assert_eq!(list(Trouble::Waiting), [r#"stuck: an end from "ship""#, r#"fresh: an end from "fresh""#]);
    assert_eq!(list(Trouble::Orphans), [r#"lost: a begin, or a continue that names "lost""#]);

    let close = |orphans, dry_run| {
        let request = Close {
            idle_for: Some("30 days".into()),
            orphans,
            dry_run,
            reason: Some("carrier gone".into()),
            ids: vec![],
        };
        rig.run(rig.queries.close("Order", request)).unwrap().ids
    };
    assert_eq!((close(true, true).len(), list(Trouble::Any).len()), (2, 3));
    assert_eq!([close(false, false), close(true, false)], [["stuck"], ["lost"]]);
    assert_eq!(list(Trouble::Any).len(), 1);
    let closing = rig.order("stuck").story.events.pop().unwrap();
    assert_eq!(
        (&*closing.id, closing.source.as_deref(), &*closing.references[0].value),
        ("ship", Some("operator"), "carrier gone")
    );
}
