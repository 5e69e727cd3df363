//! Views, pivots, searches, the map and upkeep, from the command line and over HTTP.

use serde_json::{Value, json};

use crate::running::{Server, TOKEN, assert_says};

const VIEW: &str = r#"
[views.Sales.activities.Order]
durations.Lead = { from = "Received", to = "Shipped", unit = "hours" }
dimensions.Place = { items = ["City"] }
dimensions.When = { time = "Received", levels = ["year", "month"] }
measures = { Orders = "count()", MeanLead = "avg(Lead)" }
"#;

fn with_sales() -> Server {
    let server = Server::with_orders();
    let order = |id, city: Option<&str>, day: &str, hours: Option<u8>| {
        let (received, shipped) = (format!("{day}T00:00:00Z"), hours.map(|hours| format!("{day}T0{hours}:00:00Z")));
        json!({"activity": "Order", "id": id, "at": received, "begin": true, "end": hours.is_some(),
            "data": {"City": city, "Received": received, "Shipped": shipped}})
    };
    let events = json!([
        order("a", Some("Oslo"), "2026-01-05", Some(1)),
        order("b", Some("Oslo"), "2026-02-05", Some(2)),
        order("c", Some("=1+1"), "2026-02-06", Some(6)),
        order("d", None, "2026-02-07", None),
        {"activity": "Order", "id": "orphan"},
    ]);
    server.write("events.json", events.to_string());
    server.write("view.toml", VIEW);
    server.ok(&["send", "events.json"]);
    server.ok(&["deploy", "view.toml"]);
    server
}

#[test]
fn a_pivot_is_shown_exported_and_drilled_through() {
    let server = with_sales();
    let ask = |command: &str, more: &[&str]| server.ok(&[&[command, "Order", "--view", "Sales"], more].concat());
    let table = "\
Place    Orders  MeanLead
=1+1          1      6.00
Oslo          2      1.50
(empty)       1
Total         4      3.00

MeanLead is in hours, and omits 1 open instance.
Left out: 1 orphan; see `milepost attention orphans`.
";
    assert_eq!(ask("pivot", &["--by", "Place", "--subtotals"]), table);
    let crossed = ask("pivot", &["--by", "Place", "--across", "When.month", "--measures", "Orders"]);
    assert_says(&crossed, &["Place    2026-01  2026-02\n", "Oslo           1        1\n"]);
    let sliced =
        ask("pivot", &["--by", "Place", "--slice", "When.month=2026-02", "--where", "Lead > 1", "--format", "csv"]);
    assert_eq!(sliced, "Place,Orders,MeanLead\n'=1+1,1,6.0\nOslo,1,2.0\n");

    let drill = |cell: &[&str]| ask("search", &[cell, &["--columns", "_id", "--format", "csv"]].concat());
    assert_eq!([drill(&["--cell", "Place=Oslo"]), drill(&["--cell", "Place"])], ["_id\nb\na\n", "_id\nd\n"]);
    assert_says(&ask("search", &["--limit", "2"]), &["5 instances in all", "go on with --after"]);
    assert_says(&ask("map", &[]), &["4 instances on 2 paths", "Received → Shipped", "Waiting after"]);
    assert_says(&server.ok(&["views"]), &["Place.City, When.year, When.month", "MeanLead = avg(Lead)"]);
    assert_says(&server.fails(&["pivot", "Order", "--view", "Sales", "--by", "Plce"]), &["did you mean \"Place\"?"]);
}

#[test]
fn the_routes_take_a_view_and_give_plain_tables() {
    let server = with_sales();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let (url, token) = (|path: &str| format!("{}/api/v1/views/{path}", server.url), format!("Bearer {TOKEN}"));
    let read = |mut reply: ureq::http::Response<ureq::Body>| -> (u16, Value) {
        (reply.status().as_u16(), serde_json::from_reader(reply.body_mut().as_reader()).unwrap())
    };
    let post = |path, body: &str| read(agent.post(url(path)).header("authorization", &token).send(body).unwrap());
    let request = r#"{"activity": "order", "dimensions": ["When.month"], "measures": ["Orders"]}"#;
    let (_, pivot) = post("sales/pivot", request);
    assert_eq!(
        pivot["columns"],
        json!([{"name": "When.month", "type": "text"}, {"name": "Orders", "type": "integer"}])
    );
    assert_eq!(pivot["rows"], json!([["2026-01", 1], ["2026-02", 3]]));
    assert_eq!([post("Nothing/pivot", request).0, post("Sales/pivot", r#"{"dimension": []}"#).0], [404, 400]);
    assert_eq!(agent.post(url("Sales/pivot")).send(request).unwrap().status(), 401);
    let (_, map) = read(agent.get(url("Sales/activities/Order/map")).header("authorization", &token).call().unwrap());
    assert_eq!([&map["edges"][0]["count"], &map["edges"][0]["median_seconds"]], [&json!(3), &json!(7200.0)]);
}

#[test]
fn instances_are_archived_erased_and_purged() {
    let server = with_sales();
    server.archive("Order");
    assert_says(&server.ok(&["show", "Order", "a"]), &["archived"]);
    assert_says(&server.ok(&["erase", "Order", "a", "--dry-run"]), &["would erase 1 event"]);
    assert_eq!(server.ok(&["erase", "Order", "b"]), "Erased 1 event and 0 rejects, sent under b.\n");
    assert_eq!(server.rows("select _id from Order where _archived order by 1"), "a c");
    server.write("keep.toml", "activities.Order.keep = '0 seconds'");
    server.ok(&["deploy", "keep.toml"]);
    server.ok(&["maintain"]);
    assert_eq!(server.rows("select _id from Order order by 1"), "d orphan");
}

#[test]
fn exported_views_deploy_to_the_same_definitions() {
    let (first, second) = (Server::empty(), Server::empty());
    first.write("demo.toml", include_str!("../../src/demo/definitions.toml"));
    first.ok(&["deploy", "demo.toml"]);
    let exported = first.ok(&["definitions", "export"]);
    for server in [&first, &second] {
        server.write("exported.toml", &exported);
    }
    assert_says(&first.ok(&["deploy", "exported.toml"]), &["Nothing changes"]);
    second.ok(&["deploy", "exported.toml"]);
    second.write("demo.toml", include_str!("../../src/demo/definitions.toml"));
    assert_says(&second.ok(&["deploy", "demo.toml"]), &["Nothing changes"]);
    assert_eq!(second.ok(&["views"]), first.ok(&["views"]));
}
