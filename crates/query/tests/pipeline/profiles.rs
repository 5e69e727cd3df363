//! Profiles: what they make of messages, now and over history.

use itertools::Itertools;
use milepost_api::*;
use milepost_model::definitions::to_toml;
use serde_json::{Value, json};

use crate::messages::{record, records, with};
use crate::rig::{Rig, assert_refused, day, parsed};

const PROFILES: &str = r#"
[activities.Line.items]
Sku = "text"

[profiles.Received]
activity = "Order"
on = { service = "Get", direction = "out", root = "Order" }
when = { property = "Test", is_not = ["yes", true] }
id = [{ property = "Partner" }, "/", { xpath = "/Order/@no" }]
begin = true
end = true
milestone = "Received"
continue = ["ship-", { xpath = "//Parcel" }]
data = { City = { xpath = "//City" }, Amount = { xpath = "//Cents", places = 2 }, Quantity = 1 }

[profiles.Lines]
activity = "Line"
on = { root = "Order" }
each = { xpath = "//Line" }
when = { xpath = "not(@void)" }
id = { xpath = "concat(../@no, '.', position() - 1)" }
begin = true
data.Sku.xpath = "."
related = [{ activity = "Order", id = [{ property = "Partner" }, "/", { xpath = "/Order/@no" }] }]

[profiles.Shipped]
activity = "Order"
on = { type = ["Notice"] }
each = { jsonpath = "$.parcels[*]" }
id = ["ship-", { jsonpath = "@.id" }]
at = { jsonpath = "$.sent", format = "%d.%m.%Y %H:%M %z" }
milestone = "Shipped"
end = true
"#;

fn order(text: &str, number: u32, content: &str) -> Value {
    record(
        text,
        json!({"at": day(0), "properties": {"Partner": "P"}, "body": format!("<Order no='{number}'>{content}</Order>")}),
    )
}

fn traffic() -> [Value; 4] {
    let lines = (0..500).map(|n| format!("<Line n='{n}'>sku-{n}</Line>")).join("");
    let notice = json!({"sent": "02.01.2027 10:00 +0100", "parcels": [{"id": "a"}, {"id": "b"}]});
    [
        record("Ship<notice", json!({"type": "notice", "body": notice})),
        order(
            "Get1>m1",
            1,
            &format!("<City>Oslo</City><Cents>1990</Cents><Parcel>a</Parcel><Parcel>b</Parcel>{lines}<Line void='1'/>"),
        ),
        with(order("Get2>m2", 2, ""), json!({"properties": {"Partner": "P", "Test": true}})),
        order("Get3>m3", 3, "<City>Oslo</City><City>Bergen</City><Cents>12</Cents>"),
    ]
}

fn assert_mapped(rig: &Rig) {
    let orders = rig.rows("select _id, _status, _events, City, Amount, Shipped from Order order by 1");
    assert_eq!(orders, ["P/1,completed,3,Oslo,19.9,2027-01-02T09:00:00Z", "P/3,completed,1,,0.12,"]);
    assert_eq!(
        (rig.order("ship-b").story.related.len(), rig.find("SKU-499", Depth::All)),
        (500, vec!["1.499 Sku".into()])
    );
    let linked = rig.flow("notice").instances;
    assert_eq!(linked.iter().map(|it| format!("{} {}", it.activity, it.id)).collect_vec(), ["Order P/1"]);
    let [reject] = &rig.rejects()[..] else { panic!("{:?}", rig.rejects()) };
    assert!(
        reject.error.starts_with(r#"profile Received, on "m3": item City: path "//City" gives 2 values"#),
        "{reject:?}"
    );
}

#[test]
fn profiles_commit_with_the_message_and_resends_add_nothing() {
    let rig = Rig::new();
    rig.deploy(PROFILES).unwrap();
    for _ in 0..2 {
        let receipt = rig.track(traffic());
        assert_eq!((receipt.accepted, receipt.unmapped.iter().map(|it| it.index).collect_vec()), (4, vec![3]));
        assert_mapped(&rig);
    }
    let reject = rig.rejects().remove(0);
    let corrected = Correction { id: reject.id, text: Some(reject.text.replace("Oslo", "Bergen")) };
    rig.run(rig.engine.replay(Replay { rejects: vec![corrected] })).unwrap();
    assert_eq!(rig.rows("select City from Order where _id = 'P/3'"), ["Bergen"]);
}

#[test]
fn a_backfill_gives_what_arriving_would_have() {
    let rig = Rig::new();
    rig.track(traffic());
    rig.track(records("Get4>bodiless"));
    rig.set_tracking("online_window = '0 seconds'");
    rig.deploy(PROFILES).unwrap();
    let backfill = |name: &str, request: Backfill| rig.run(rig.engine.backfill(name.into(), request)).unwrap();
    let dry = backfill("received", Backfill { dry_run: true, ..Backfill::default() });
    assert_eq!((dry.matched, dry.events, dry.rejected, dry.without_body), (2, 2, 1, 1));
    assert_eq!(backfill("Received", Backfill { from: Some(day(1)), ..Backfill::default() }).matched, 0);
    assert_eq!(rig.rows("select count(*) from Order"), ["0"]);
    for name in ["Received", "Lines", "Shipped"].repeat(2) {
        backfill(name, Backfill::default());
    }
    assert_mapped(&rig);
    rig.track(traffic());
    assert_mapped(&rig);

    rig.deploy(&PROFILES.replace("Quantity = 1", "Quantity = 2, Ref = { field = 'message' }")).unwrap();
    backfill("Received", Backfill::default());
    assert_mapped(&rig);
    let Instance { standing, story } = rig.order("P/1");
    assert_eq!((story.data["Quantity"].json(), story.steps.len(), standing.conflicts.len()), ("2", 3, 0));
}

#[test]
fn a_backfill_guesses_nothing_from_what_was_not_kept() {
    let rig = Rig::new();
    rig.deploy(&format!("{PROFILES}[services.Get]\nproperties = ['Partner']")).unwrap();
    rig.track(traffic());
    assert_eq!(rig.run(rig.engine.backfill("Received".into(), Backfill::default())).unwrap().without_property, 1);
    assert_mapped(&rig);
}

#[test]
fn many_lines_cost_no_more_than_their_size() {
    let rig = Rig::with(
        "activities.Line.items.Note = 'text'
[profiles.Lines]
activity = 'Line'
each.xpath = '/Order/Line'
id = [{ xpath = '../No' }, '/', { xpath = 'position()' }]
data.Note.xpath = '/Order/Note'",
        Default::default(),
    );
    let lines = "<Line/>".repeat(6000);
    assert_eq!(rig.track([order("Get>a", 1, &format!("<No>7</No>{lines}"))]).unmapped, []);
    let [refused] =
        &rig.track([order("Get>b", 2, &format!("<No>8</No><Note>{}</Note>{lines}", "x".repeat(60_000)))]).unmapped[..]
    else {
        panic!()
    };
    assert!(refused.error.contains("over 48 MiB"));
    assert_eq!(rig.rows("select count(*) from Line"), ["6000"]);
}

#[test]
fn a_message_that_a_profile_cannot_read_is_kept() {
    let rig = Rig::new();
    rig.deploy(PROFILES).unwrap();
    rig.deploy("profiles.Lines.removed = true\nservices.Get.mask = { property = 'Other' }").unwrap();
    for (id, body, phrase) in [
        ("a", "<Order/>".into(), "id: path \"/Order/@no\" gives nothing"),
        ("b", "<Order no='1'>".into(), "not well-formed"),
        ("c", "<Order>".repeat(100_000), "nested over"),
        ("d", "<!DOCTYPE Order [<!ENTITY a 'b'>]><Order no='&a;'/>".into(), "entities"),
    ] {
        let receipt = rig.track([with(order(&format!("Get>{id}"), 1, ""), json!({"body": body}))]);
        assert!(receipt.unmapped[0].error.contains(phrase), "{receipt:?}");
        assert_eq!(rig.body(id).unwrap(), body);
    }
    rig.deploy("services.Get.mask = { xpath = '/Order/@no' }").unwrap();
    assert!(rig.track([order("Get>e", 1, "")]).unmapped[0].error.contains("it is masked"));
    assert_eq!((rig.engine.status().rejected, rig.rows("select count(*) from Order")), (5, vec!["0".into()]));
}

#[test]
fn a_trial_stores_nothing_and_says_why_a_profile_does_not_apply() {
    let rig = Rig::new();
    rig.track(traffic());
    let files = json!([{"name": "draft", "text": PROFILES}]);
    let tried = |trial: Value| {
        rig.run(rig.queries.try_profiles(parsed(&with(trial, json!({"files": files})).to_string()))).unwrap().profiles
    };
    let [received, lines, shipped] = &tried(json!({"sample": traffic()[3]}))[..] else { panic!() };
    assert_eq!(
        (&*received.events[0].id, received.events[0].data["Amount"].json(), received.errors.len()),
        ("P/3", "0.12", 1)
    );
    assert_eq!((lines.event_count, &lines.mismatch), (0, &None));
    assert_eq!(shipped.mismatch.as_deref(), Some("its type is not \"Notice\""));
    assert_eq!(tried(json!({"message": "m1", "profile": "Lines"}))[0].event_count, 500);
    assert_eq!((rig.rejects().len(), rig.rows("select count(*) from Order")), (0, vec!["0".into()]));
}

#[test]
fn profiles_are_checked_exported_and_protected() {
    let rig = Rig::new();
    let settings = "namespaces.n = 'urn:n'\nservices.'*' = { properties = 'none', mask = { xpath = '//n:a' } }
        services.Get = { properties = 'all', bodies = false }\nactivities.ServiceInstance = { keys = 'No', items.No = 'text' }";
    _ = (rig.deploy(PROFILES).unwrap(), rig.deploy(settings).unwrap());
    let exported = to_toml(rig.engine.state().definitions());
    let other = Rig::with(&exported, Default::default());
    assert_eq!(other.engine.state().definitions(), rig.engine.state().definitions());
    let rig = rig.restart();
    assert_eq!(rig.deploy(&exported).unwrap().changes, [""; 0]);
    for (setting, phrase) in [
        ("id = { xpth = '/a' }", "did you mean \\\"xpath"),
        ("id = { xpath = '/x:a' }", "line: 3"),
        ("id = 'a'\ndata.Citty = 'b'", "did you mean \\\"City"),
        ("id = 'a'\nmilestone = 'City'", "not a milestone"),
        ("id = 'a'\non.kind = 'port'", "kind cannot be"),
        ("id = 'a'\neach.xpath = 'count(a)'", "selects elements"),
        ("id = { property = 'a', format = '%H' }", "reads no date"),
        ("begin = true", "id is missing"),
    ] {
        assert_refused(rig.deploy(&format!("[profiles.New]\nactivity = 'Order'\n{setting}")), phrase);
    }
    assert_refused(rig.deploy("activities.Line.removed = true"), "would break profiles.Lines.activity");

    let back = rig.run(rig.queries.roll_back(Rollback { version: 1, dry_run: false })).unwrap();
    assert!(
        back.changes.contains(&"remove profile Lines".into()) && back.notes[0].contains("settings stay"),
        "{back:?}"
    );
}

#[test]
fn an_order_leads_to_its_failed_hop_and_is_erased_with_its_own_hops() {
    let rig = Rig::new();
    rig.deploy(PROFILES).unwrap();
    rig.track(records("Get<both P1<m1 P1>n1 P2<m2 P2>n2 Batch<n1 Batch<n2 Batch>all Send<all P1>mail"));
    rig.offer(&record("Mail>late", json!({"at": "soon", "body": "z9Qw7Yx"})).to_string());
    rig.track([
        order("Get>m1", 1, "<Line/>"),
        order("Get>m2", 2, ""),
        record("Mail<mail", json!({"error": "bounced", "body": "z9Qw7Yx"})),
    ]);
    let messages = |id: &str| {
        rig.run(rig.engine.messages_of("Order".into(), id.into(), MessagesQuery::default())).unwrap().messages
    };
    let [own] = &messages("P/1")[..] else { panic!() };
    assert_eq!(
        (&*own.id, own.services, &*own.failures[0].service, own.failures[0].message.as_deref()),
        ("m1", 5, "Mail", Some("mail"))
    );
    assert!(messages("P/2")[0].failures.is_empty() && rig.holds("z9Qw7Yx"));

    let erase = |activity: &str, id: &str, dry_run| {
        rig.run(rig.engine.erase(activity.into(), Erase { id: id.into(), at: None, dry_run })).unwrap()
    };
    assert_eq!(erase("Line", "1.0", true).service_instances, 0);
    let erased = erase("Order", "P/1", false);
    assert_eq!(
        (erased.service_instances, erased.shared_service_instances),
        (2, ["Get", "Batch", "Send"].map(String::from).into())
    );
    assert_eq!((rig.holds("z9Qw7Yx"), rig.flow("m2").services.len()), (false, 4));
    rig.run(rig.engine.backfill("Received".into(), Backfill::default())).unwrap();
    assert_eq!(rig.rows("select _id from Order"), ["P/2"]);
}
