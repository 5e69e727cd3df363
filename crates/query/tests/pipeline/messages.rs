//! Service instances, their flows and their bodies.

use itertools::Itertools;
use milepost_api::*;
use milepost_engine::{Result, Settings};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::rig::{Rig, assert_refused, cramped, day, parsed};

/// From `INSTANCE<MESSAGE` for a message that comes in, and `INSTANCE>MESSAGE` for one that goes out.
pub fn records(text: &str) -> Vec<Value> {
    let record = |(second, word): (usize, &str)| {
        let (instance, message) = word.split_once(['<', '>']).unwrap();
        let (direction, at) =
            (if word.contains('<') { "in" } else { "out" }, milepost_model::time::Time(second as i64 * 1_000_000));
        let service = instance.trim_end_matches(|c: char| !c.is_alphabetic());
        json!({"service": service, "instance": instance, "direction": direction, "message": message, "at": at.to_string()})
    };
    text.split_whitespace().enumerate().map(record).collect()
}

pub fn with(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

pub fn record(text: &str, more: Value) -> Value {
    with(records(text).remove(0), more)
}

impl Rig {
    pub fn offer(&self, text: &str) -> Receipt {
        self.run(self.engine.track(text.to_owned(), Mode::Direct, None)).unwrap()
    }

    pub fn track(&self, records: impl IntoIterator<Item = Value>) -> Receipt {
        let receipt = self.offer(&Value::from_iter(records).to_string());
        assert_eq!(receipt.rejected, []);
        receipt
    }

    pub fn flow(&self, id: &str) -> Flow {
        self.run(self.engine.flow(id.into(), PageQuery::default())).unwrap()
    }

    pub fn path(&self, id: &str) -> String {
        self.flow(id).services.iter().map(|service| &service.instance).join(" ")
    }

    pub fn body(&self, id: &str) -> Result<String> {
        self.run(self.engine.body(id.into(), BodyQuery::default())).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    pub fn set_tracking(&self, setting: &str) -> (u64, u64) {
        self.deploy(&format!("activities.ServiceInstance.{setting}")).unwrap();
        self.maintain()
    }

    /// The messages of every page.
    fn search_messages(&self, request: Value) -> String {
        let (mut request, mut found) = (MessageSearch { limit: Some(2), ..parsed(&request.to_string()) }, Vec::new());
        loop {
            let page = self.run(self.queries.search_messages(request.clone())).unwrap();
            found.extend(page.records.into_iter().map(|record| record.message.or(record.stage).unwrap()));
            let Some(next) = page.next else { return found.join(" ") };
            request.after = Some(next);
        }
    }
}

const SPLIT: &str = "R#<i# R#>a# R#>b# P#1<a# P#1>c# P#2<b# P#2>d# S#1<c# S#1>e# S#2<d# S#2>f#";

#[test]
fn a_split_gives_the_same_tree_in_any_order_of_arrival() {
    let (rig, mut random) = (Rig::new(), rand::rngs::StdRng::seed_from_u64(4711));
    let named = |text: &str, round: usize| text.replace('#', &format!("{round}."));
    // Every order of the five services, and then shuffled records with resends. Each step is one commit for all rounds.
    let by_service = |(round, order): (usize, Vec<&str>)| {
        let rank = |record: &Value| order.iter().position(|instance| record["instance"] == named(instance, round));
        records(&named(SPLIT, round)).into_iter().sorted_by_key(rank).collect_vec()
    };
    let mut rounds =
        ["R#", "P#1", "P#2", "S#1", "S#2"].into_iter().permutations(5).enumerate().map(by_service).collect_vec();
    rounds.extend((120..300).map(|round| [(); 2].iter().flat_map(|()| records(&named(SPLIT, round))).collect_vec()));
    rounds[120..].iter_mut().for_each(|round| round.shuffle(&mut random));
    (0..22).for_each(|step| _ = rig.track(rounds.iter().filter_map(|round| round.get(step).cloned())));
    for round in 0..rounds.len() {
        let whole = rig.flow(&named("i#", round));
        let told =
            whole.services.iter().map(|it| format!("{} {} {}", it.inputs.join(","), it.instance, it.outputs.join(",")));
        assert_eq!(
            told.format("; ").to_string(),
            named("i# R# a#,b#; a# P#1 c#; b# P#2 d#; c# S#1 e#; d# S#2 f#", round)
        );
        assert!(whole.services.iter().all(|it| it.state == ServiceState::Completed && !it.before_parent));
        assert_eq!(rig.path(&named("f#", round)), named("R# P#2 S#2", round));
        assert_eq!(rig.path(&named("a#", round)), named("R# P#1 S#1", round));
    }
    assert_eq!(rig.rows("select count(*), count(distinct instance) from tracking.message_events"), ["3300,1500"]);
}

#[test]
fn flows_go_through_fans_batches_and_replies() {
    let rig = Rig::with("", cramped());
    rig.track(records("R<in R>m A<m B<m B>out Ask<out Ask>request Port<request Port>reply Ask<reply Ask>done Other<M"));
    assert_eq!(
        [rig.path("m"), rig.path("done"), rig.path("A"), rig.path("M")],
        ["R A B Ask Port", "R B Ask Port", "R A", "Other"]
    );
    assert_refused(rig.run(rig.engine.flow("nothing".into(), PageQuery::default())), "no message, trace or service");

    let rig = Rig::new();
    let parts = (0..1200).map(|n| format!("Split>p{n} P{n}<p{n} P{n}>q{n} Batch<q{n}")).join(" ");
    rig.track(records(&format!("Early<big Split<all {parts} Batch>big Send<big")));
    let own = rig.flow("p1100");
    assert_eq!((rig.path("p1100"), own.services[0].before_parent), ("Early Split Batch P1100 Send".into(), true));
    assert_eq!((own.services[1].out_count, own.services[1].outputs.len()), (1200, 1001));
    let (mut query, mut seen) = (PageQuery { offset: Some(0), limit: Some(500), id: None }, Vec::new());
    while query.offset.is_some() {
        let page = rig.run(rig.engine.flow("all".into(), query.clone())).unwrap();
        query.offset = page.next_offset;
        seen.extend(page.services.into_iter().map(|service| service.instance));
    }
    assert_eq!((seen.len(), seen.iter().unique().count()), (1204, 1204));
    assert_eq!(rig.rows("select count(*) from tracking.message_events where instance = 'Split'"), ["1201"]);
    assert_eq!(rig.find("q77", Depth::Keys), ["Batch Message", "P77 Message"]);
}

fn some_traffic() -> [Value; 5] {
    [
        record(
            "Get1<m1",
            json!({"at": day(1), "kind": "receive", "type": "Order", "properties": {"Partner": "ACME", "n": 5}, "body": "<a>Größe 4711</a>"}),
        ),
        record("Get1>m2", json!({"at": day(2), "type": "Valid", "body": "<a>Größe 4711</a>"})),
        record("Put1<m2", json!({"at": day(3), "properties": {"partner": "acme"}})),
        json!({"service": "Put", "instance": "Put1", "at": day(4), "stage": "connect", "error": "refused", "properties": {"Try": 2}}),
        record(
            "Get2<m3",
            json!({"at": day(5), "type": "Order", "properties": {"Partner": "Bolt"}, "body": {"n": 1.50}}),
        ),
    ]
}

#[test]
fn every_way_of_reading_gives_the_same_before_and_after_archiving() {
    for settings in [Settings::default(), cramped()] {
        let views = "activities.ServiceInstance.items.Partner = 'text'
            views.Ops.activities.ServiceInstance = { rows = \"State <> 'completed'\" }";
        let mut rig = Rig::with(views, settings);
        rig.track(some_traffic());
        for step in 0..3 {
            let states = "select instance, service, kind, state, error, type, partner from tracking.service_instances order by 1";
            assert_eq!(
                rig.rows(states),
                [
                    "Get1,Get,receive,completed,,Order,ACME",
                    "Get2,Get,,active,,Order,Bolt",
                    "Put1,Put,,failed,refused,,acme"
                ]
            );
            let events = "select message, direction, property(properties, 'Partner'), body_bytes from tracking.message_events order by at";
            assert_eq!(rig.rows(events), ["m1,in,ACME,19", "m2,out,,19", "m2,in,acme,", "m3,in,Bolt,9"]);
            assert_eq!(
                rig.rows("select instance, stage, error, state from tracking.track_records"),
                ["Put1,connect,refused,failed"]
            );
            assert_eq!(rig.rows("select count(*) from Ops.ServiceInstance"), ["2"]);
            for (request, expected) in [
                (json!({}), "m3 connect m2 m2 m1"),
                (json!({"service": "get", "type": "ORDER"}), "m3 m1"),
                (json!({"state": "failed", "direction": "in"}), "m2"),
                (json!({"from": day(2), "to": day(4)}), "m2 m2"),
                (json!({"properties": {"Partner": "Acme"}}), "m2 m1"),
                (json!({"properties": {"n": "5", "Partner": "Bolt"}}), ""),
                (json!({"text": "GRÖßE 47"}), "m2 m1"),
            ] {
                assert_eq!(rig.search_messages(request.clone()), expected, "{request}");
            }
            assert_eq!(
                [rig.find("m3", Depth::Keys), rig.find("2", Depth::All)[..1].into()],
                [["Get2 Message"], ["Put1 Try"]]
            );
            assert_eq!([rig.body("m2").unwrap(), rig.body("m3").unwrap()], ["<a>Größe 4711</a>", r#"{"n":1.5}"#]);
            let failed = rig.flow("m1").services.remove(1);
            assert_eq!((failed.error.as_deref(), failed.records[0].properties["Try"].json()), (Some("refused"), "2"));
            match step {
                0 => assert_eq!(rig.set_tracking("online_window = '0 seconds'"), (2, 0)),
                1 => _ = rig.set_tracking("items.Try = 'text'"),
                _ => rig = rig.restart(),
            }
            rig.track(some_traffic());
        }
        assert_eq!((rig.engine.status().counts.events, rig.engine.status().activities[0].counts.events), (0, 5));
    }
}

#[test]
fn a_body_is_stored_once_and_goes_with_its_last_use() {
    let (rig, secret) = (Rig::new(), "q8Zk3vX1pL");
    let body_files = || rig.folder.path().join("archive/bodies").read_dir().map_or(0, Iterator::count);
    let erase = |id: &str| {
        rig.run(rig.engine.erase("ServiceInstance".into(), Erase { id: id.into(), ..Erase::default() })).unwrap()
    };
    let holder = |text| record(text, json!({"body": secret}));
    rig.track([holder("A>a"), holder("A>a"), holder("B>b"), record("C<c", json!({"body": "other"}))]);
    assert!(rig.holds(secret));
    rig.set_tracking("online_window = '0 seconds'");
    rig.track([holder("D>d"), record("A<late", json!({}))]);
    assert_eq!((body_files(), rig.body("a").unwrap()), (1, secret.into()));
    _ = (erase("A"), erase("B"));
    assert!(rig.body("d").unwrap() == secret && rig.holds(secret));
    erase("D");
    assert_eq!((rig.holds(secret), rig.body("c").unwrap()), (false, "other".into()));
    rig.track([holder("E>e")]);
    assert_eq!(rig.body("e").unwrap(), secret);

    assert_eq!(rig.set_tracking("keep = '0 seconds'"), (0, 2));
    assert_refused(rig.body("c"), "no message has the ID");
    assert_eq!(
        (rig.rows("select count(*) from tracking.message_events"), body_files(), rig.holds(secret)),
        (vec!["0".into()], 0, false)
    );
}

#[test]
fn what_is_masked_or_not_kept_reaches_no_file() {
    let settings = r#"[services."*"]
        mask = [{ property = "card" }, { xpath = "//Card" }, { jsonpath = "$.card" }]
        [services.Thin]
        bodies = false
        properties = ["Partner", "Card"]
        [services.Quiet]
        events = false"#;
    let (rig, secret) = (Rig::with(settings, Settings::default()), "41x1y1z1");
    let (xml, properties) = (format!("<a><Card>{secret}</Card></a>"), json!({"Card": secret, "Partner": "P"}));
    rig.track([
        record("A<xml", json!({"body": xml, "error": format!("{secret} was declined")})),
        record("A<json", json!({"body": {"card": secret}, "properties": properties})),
        record("A<broken", json!({"body": format!("<a><Card>{secret}</a>"), "error": format!("no end after {secret}")})),
        record("A<named", json!({"body": xml.replace("<a>", "<a xmlns='urn:a'>"), "properties": {"Report": format!("bad: {secret}")}})),
        record("A<plain", json!({"body": secret})),
        record("Thin<thin", json!({"service": "thin ", "body": secret, "properties": with(properties.clone(), json!({"Other": secret}))})),
        record("Quiet<quiet", json!({"properties": {"Other": secret}})),
    ]);
    let bad = [
        record("A<late", json!({"at": "soon", "body": xml, "properties": properties})).to_string(),
        record("A<typo", json!({"bodie": xml})).to_string(),
        json!({"instance": "nameless", "properties": {"Other": secret}}).to_string(),
        format!(r#"{{"service": "A", "body": "{xml}", oops}}"#),
    ];
    let receipt = rig.offer(&bad.join("\n"));
    assert_eq!((receipt.rejected.len(), format!("{receipt:?}").contains(secret), rig.holds(secret)), (4, false, false));
    assert_eq!(
        [rig.body("xml").unwrap(), rig.body("json").unwrap()],
        ["<a><Card>(masked)</Card></a>", r#"{"card":"(masked)"}"#]
    );
    assert_refused(rig.body("broken"), "could not be masked");
    assert_refused(rig.body("thin"), "keeps none");
    let kept = rig.rows("select message, error, properties from tracking.message_events where message in ('xml', 'thin', 'quiet') order by 1");
    assert_eq!(kept, [r#"thin,,"{""Card"":""(masked)"",""Partner"":""P""}""#, "xml,(masked) was declined,"]);

    let late = rig.rejects().remove(0);
    let corrected = Correction { id: late.id, text: Some(late.text.replace("soon", &day(1))) };
    assert_eq!(rig.run(rig.engine.replay(Replay { rejects: vec![corrected] })).unwrap().accepted, 1);
    assert_eq!(rig.body("late").unwrap(), rig.body("xml").unwrap());
}

#[test]
fn bad_records_and_changes_to_the_built_in_activity_are_refused() {
    let rig = Rig::new();
    for (more, phrase) in [
        (json!({"instance": null}), "\"instance\" is missing"),
        (json!({"message": ""}), "\"message\" is missing"),
        (json!({"kind": "port"}), "receive, process, send"),
        (json!({"at": "2027-01-04T09:00:00"}), "has no offset"),
        (json!({"body": "a", "body_base64": "YQ=="}), "keep one"),
        (json!({"body_base64": "*"}), "not Base64"),
        (json!({"properties": [1]}), "must be an object"),
    ] {
        let receipt = rig.offer(&json!([record("A<a", more), record("B<b", json!({}))]).to_string());
        assert!(receipt.accepted == 1 && receipt.rejected[0].error.contains(phrase), "{receipt:?}");
    }

    rig.track([record("B<b", json!({"service": "Other"}))]);
    assert_eq!(
        (
            rig.engine.status().counts.conflicts,
            rig.run(rig.queries.attention(AttentionQuery::default())).unwrap().instances.len()
        ),
        (1, 1)
    );
    let direct = rig.send_text(r#"{"activity": "ServiceInstance", "id": "A"}"#, Mode::Direct).unwrap();
    assert!(direct.rejected[0].error.contains("takes only messages"));
    for setting in ["removed = true", "items.State = 'text'", "items.Count = 'integer'", "reuse_after = '1 day'"] {
        assert_refused(rig.deploy(&format!("activities.ServiceInstance.{setting}")), "fixed");
    }
}
