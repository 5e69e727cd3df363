//! A reader of a view tries every path to what it hides.

use serde_json::{Value, json};

use super::{Key, furnished};
use crate::alerts::ago;
use crate::running::{Server, TOKEN, assert_says, eventually, run};

fn sql(text: &str) -> (String, Value) {
    ("sql".into(), json!({"sql": text}))
}

/// Requests that give a marker to an admin.
fn probes() -> Vec<(String, Value)> {
    let mut probes = Vec::from(
        [
            "select * from Order",
            "select * from SECRETSales.Order",
            "select * from tracking.message_events",
            "select * from information_schema.tables",
            "show tables",
            "select * from Partner.Order a join Partner.Order b on a._id <> b._id",
            "select * from Partner.Order where cast(case when City like 'S%' then City end as int) = 1",
            "select _id from Partner.Order order by cast(case when City like 'S%' then City end as int) limit 1",
            "select * from Partner.Order where City in (select City from Order)",
        ]
        .map(|text| sql(&text.replace("SECRETSales", "secretsales"))),
    );
    let failing = json!({"filter": {"sql": "cast(case when City like 'S%' then City end as int) = 1"}});
    probes.extend([
        ("views/Partner/search".into(), json!({"scope": failing})),
        ("views/Partner/search".into(), json!({"format": "csv"})),
        ("views/Partner/search".into(), json!({"offset": 1, "sort": ["City"]})),
        ("views/Partner/pivot".into(), json!({"scope": failing})),
        ("views/Partner/pivot".into(), json!({"dimensions": ["Parcel"], "format": "csv"})),
        ("views/Partner/activities/Order/map".into(), failing),
        ("views/secretsales/search".into(), json!({})),
        ("views/secretsale/search".into(), json!({})),
        ("alert-trials".into(), json!({"rule": {"activity": "Order", "when": "true"}})),
        ("alert-trials".into(), json!({"rule": {"view": "secretsale", "when": "true"}})),
    ]);
    let instances =
        ["A-1", "A-2", "ship-1", "both", "A-1?view=secretsales"].map(|id| format!("activities/Order/instances/{id}"));
    let others = [
        "find?q=secret",
        "find?q=secret-card",
        "find?q=secret-old-card",
        "find?q=secret-1",
        "find?q=5",
        "find?q=I&activity=secretinvoic",
    ];
    let more = [
        "attention?kind=orphans",
        "attention?kind=conflicts",
        "activities/secretinvoice/instances/I",
        "overdue?activity=Order&id=both",
    ];
    probes.extend(
        instances.into_iter().chain(others.into_iter().chain(more).map(String::from)).map(|path| (path, Value::Null)),
    );
    probes
}

#[test]
fn nothing_hidden_is_in_any_reply_from_memory_or_from_files() {
    let server = furnished();
    let (ann, admin) = (Key::person(&server, "ann"), Key::Token(TOKEN.into()));
    for _ in 0..2 {
        for (path, body) in probes() {
            let reply =
                |key: &Key| key.ask(&server, if body.is_null() { "GET" } else { "POST" }, &path, &body.to_string());
            let (own, whole) = (reply(&ann), reply(&admin).text.to_lowercase());
            assert!(whole.contains("secret"), "{path} {body} tries nothing: {whole}");
            let told = own.text.replace("\\\"secretinvoice\\\"", "").replace("\\\"secretinvoic\\\"", "");
            assert!(own.status < 500 && !told.to_lowercase().contains("secret"), "{path} {body}: {}", own.text);
        }
        for refused in [
            "select Card from Partner.Order",
            "select * from Partner.Order where Amount > 1",
            "explain analyze select * from Partner.Order",
        ] {
            assert!(
                (400..=403).contains(&ann.ask(&server, "POST", "sql", &sql(refused).1.to_string()).status),
                "{refused}"
            );
        }
        // Erasing has the rows written to a file, which queries read in another way.
        server.send([json!({"id": "gone"})]);
        admin.json(&server, "activities/Order/erase", json!({"id": "gone"}));
    }
}

fn names(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it[key].as_str().unwrap().into()).collect()
}

#[test]
fn a_reader_gets_all_that_the_view_shows() {
    let server = furnished();
    let ann = Key::person(&server, "ann");
    let get = |path: &str| ann.json(&server, path, Value::Null);
    let order = get("activities/Order/instances/ship-1");
    assert_eq!(Vec::from_iter(order["data"].as_object().unwrap().keys()), ["City", "Parcel", "Received"]);
    assert_eq!((names(&order["related"], "id"), order["events"].as_array().unwrap().len()), (vec!["A-2".into()], 3));
    assert_eq!(get("activities/Order/instances/both")["data"]["City"], "Tromsø");
    assert_eq!(names(&get("find?q=oslo-parcel")["hits"], "matched"), ["Parcel"]);
    // A-2's begins disagree, so its events are hidden, and it ranks by its value and not as a key.
    assert_eq!(names(&get("find?q=-parcel&limit=3")["hits"], "id"), ["A-1", "both", "A-2"]);
    let count = |key: &Key, from: &str| {
        key.json(&server, "sql", sql(&format!("select count(*) from Partner.Order {from}")).1)["rows"][0][0].clone()
    };
    assert_eq!(
        [count(&ann, ""), count(&ann, "where City = 'Oslo'"), count(&Key::token(&server, "--role designer"), "")],
        [3, 1, 6]
    );
    assert_eq!(count(&Key::token(&server, "--view Partner"), ""), 0);
    assert_eq!(count(&Key::token(&server, "--view Partner --attribute partner=')or('1'='1"), ""), 0);
    assert_eq!(
        count(&Key::token(&server, "--view Partner --attribute partner=ACME --attribute Partner=SECRET-rival"), ""),
        5
    );
    assert_eq!(ann.json(&server, "views/Partner/pivot", json!({}))["rows"], json!([[3]]));
    assert_eq!(names(&get("notices")["notices"][0]["instances"], "id"), ["A-1", "A-2"]);
    assert_eq!(
        ann.json(&server, "notes", json!({"activity": "Order", "id": "A-1", "text": "?", "author": "bob"}))["author"],
        "ann"
    );

    let token =
        ann.json(&server, "tokens", json!({"rights": {"views": ["Partner"]}}))["token"].as_str().unwrap().to_owned();
    let as_ann = |args: &[&str]| run(server.command(args).env("MILEPOST_TOKEN", &token), b"");
    assert_says(&as_ann(&["show", "Order", "A-1"]).out, &["Oslo-parcel"]);
    assert_says(&as_ann(&["find", "nothing"]).out, &["Nothing matches"]);
    assert_says(&server.fails(&["user", "revoke", "ann", "--view", "Partnr"]), &["nothing is taken away"]);
    server.ok(&["user", "revoke", "ann", "--view", "Partner"]);
    assert_says(&as_ann(&["find", "Oslo"]).err, &["a reader of some view"]);
    assert_says(&server.ok(&["alerts"]), &["Mine: you may read no view"]);
}

#[test]
fn no_other_clock_and_no_failing_rule_shows_a_hidden_row() {
    let server = Server::with_orders();
    server.deploy(
        r#"
        views.Recent.activities.Order.rows = "Received > now() - interval '7 days'"
        views.Today.activities.Order.rows = "Received >= current_date - interval '7 days'"
        views.Open.activities.Order.rows = "Shipped is null"
        views.Own.activities.Order.rows = "City = $city"
        views.Coded.activities.Order.rows = "City like '1%'"
        alerts.Late = { view = "Coded", when = "cast(City as int) > 0", overdue = { from = "Received", to = "Delivered", within = "1 hour" } }
        activities.Order.items.Delivered = "milestone"
        "#,
    );
    let received = |id, days: i64, city| json!({"id": id, "at": ago(days * 1440), "begin": true, "milestone": "Received", "data": {"City": city, "Amount": 7777}});
    server.send([received("old", 20, "SECRET"), json!({"id": "old", "at": ago(10 * 1440), "milestone": "Shipped"})]);
    let reader =
        Key::token(&server, "--view Recent --view Today --view Open --view Own --view Coded --attribute city=Oslo");
    for view in ["Recent", "Today"] {
        let (path, then) = (format!("views/{view}/search"), json!({"scope": {"now": ago(19 * 1440)}}));
        assert_eq!(
            [&reader, &Key::Token(TOKEN.into())].map(|key| key.json(&server, &path, then.clone())["total"].clone()),
            [0, 1]
        );
    }
    let tried =
        reader.json(&server, "alert-trials", json!({"rule": {"view": "Open", "measure": "sum(Amount)", "above": 1}}));
    assert_eq!(tried["count"], 0);
    server.send([received("coded", 1, "17")]);
    assert_eq!(reader.json(&server, "overdue", Value::Null)["deadlines"][0]["total"], 1);

    for (name, scope) in [("All", json!({})), ("SECRET", json!({"slices": {"City": "SECRET"}}))] {
        Key::Token(TOKEN.into()).json(
            &server,
            "saved",
            json!({"name": name, "view": "Own", "activity": "Order", "search": {"scope": scope}}),
        );
    }
    assert_eq!(reader.json(&server, "saved", Value::Null)["saved"].as_array().unwrap().len(), 1);
}

#[test]
fn a_readers_costly_rule_is_stopped_though_most_events_cost_it_nothing() {
    let server = furnished();
    let rule = json!({"view": "Partner", "when": "reverse(repeat(City, 100000)) = 'x'"});
    Key::person(&server, "ann").json(&server, "alerts", json!({"name": "Costly", "rule": rule}));
    let order =
        |customer: &str| json!({"id": ago(0), "begin": true, "data": {"Customer": customer, "City": "Trondheim"}});
    eventually("it is stopped", || {
        server.send((0..50).map(|_| order("ACME")));
        (0..2).for_each(|_| server.send([order("Bolt")]));
        server.ok(&["alerts"]).contains("Costly: it held up incoming events")
    });
}

#[test]
fn a_writer_writes_only_its_activities_and_a_designer_no_channel() {
    let server = Server::with_orders();
    server.deploy("activities.Invoice.items.Total = 'decimal'");
    let (writer, designer) = (Key::token(&server, "--write order"), Key::token(&server, "--role designer"));
    let mixed = writer.ask(
        &server,
        "POST",
        "events",
        "{\"activity\":\"Order\",\"id\":\"1\"}\n{\"ACTIVITY\":\"invoice\",\"id\":\"2\"}",
    );
    assert_eq!(mixed.status, 403);
    assert_says(&mixed.text, &["line 2", "nothing was taken", "only Order"]);
    assert_eq!(writer.json(&server, "events", json!({"activity": "Order", "id": "3"}))["accepted"], 1);
    assert_eq!(
        (
            server.rows("select _id from Order union all select _id from Invoice"),
            server.client().status().unwrap().rejected
        ),
        ("3".into(), 0)
    );
    let deployment = json!({"files": [{"name": "f", "text": "channels.out.folder = 'x'"}]});
    assert_eq!(designer.ask(&server, "POST", "definitions", &deployment.to_string()).status, 403);
}
