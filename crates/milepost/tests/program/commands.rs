//! The everyday commands.

use std::io::Write;
use std::process::Stdio;

use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::running::{ORDERS, Server, assert_says, eventually, run, utf16};

const STORY: &str = r#"
{"activity":"Order","id":"PO/4711 ü","at":"2020-01-04T09:00:00Z","source":"shop","begin":true,"milestone":"Received","data":{"City":"Red\u001b[31mmond","Amount":19.90},"continue":["ship-9"],"end":true}
{"activity":"Order","id":"ship-9","at":"2020-01-05T14:30:00Z","source":"warehouse","milestone":"Shipped","data":{"TrackingNo":"T1"}}
"#;

fn with_story() -> Server {
    let server = Server::with_orders();
    assert_eq!(run(&mut server.command(&["send", "-"]), STORY.as_bytes()).out, "2 events accepted.\n");
    server
}

#[test]
fn find_and_show_tell_the_story() {
    let server = with_story();
    let found = "\
Activity  ID         Status  Last milestone  Last event (UTC)     Matched
Order     PO/4711 ü  active  Shipped         2020-01-05 14:30:00  TrackingNo \"T1\"
";
    assert_eq!(server.ok(&["find", "t1"]), found);
    let shown = server.ok(&["show", "order", "PO/4711 ü"]);
    let (first_line, rest) = shown.split_once('\n').unwrap();
    assert_says(first_line, &["Order PO/4711 ü is active. Its last milestone is Shipped, at 2020-01-05 14:30:00 UTC"]);
    let expected = r#"It lacks an end from "ship-9".
Also known as ship-9.

Milestone  At (UTC)               After
Received   2020-01-04 09:00:00
Shipped    2020-01-05 14:30:00  1 d 5 h

Item        Value
City        Red\u{1b}[31mmond
Amount      19.9
TrackingNo  T1

Event at (UTC)       Source     Sent as    What
2020-01-04 09:00:00  shop       PO/4711 ü  begin; Received; City = Red\u{1b}[31mmond, Amount = 19.9; continues as ship-9; end
2020-01-05 14:30:00  warehouse  ship-9     Shipped; TrackingNo = T1
"#;
    assert_eq!(rest, expected);
    assert_eq!(server.json(&["show", "Order", "ship-9"])["waiting_for"][0], "ship-9");
    assert_says(&server.fails(&["show", "Order", "nothing"]), &["no instance with the ID or token \"nothing\""]);
    assert_says(
        &server.ok(&["status"]),
        &["Backlog: 0 events. Rejected: 0 events.", "warehouse       1        0  2020-01-05 14:30:00"],
    );
}

#[test]
fn a_stuck_instance_is_listed_and_closed() {
    let server = with_story();
    assert_says(
        &server.ok(&["attention", "waiting", "--idle-for", "30 days"]),
        &["PO/4711 ü", "lacks an end from \"ship-9\""],
    );
    assert_says(&server.ok(&["close", "Order", "--idle-for", "30 days", "--dry-run"]), &["would close 1 instance"]);
    assert_says(&server.ok(&["close", "Order", "ship-9", "--reason", "lost"]), &["Closed 1 instance"]);
    assert_eq!(server.ok(&["attention"]), "There are none.\n");
    assert_says(&server.fails(&["close", "Order", "--idle-for", "ages"]), &["not a length of time"]);
}

#[test]
fn a_query_exports_in_every_format() {
    let (server, sql) = (with_story(), "select _id, Amount, Shipped from Order");
    assert_eq!(server.ok(&["sql", sql]), "_id        Amount  Shipped\nPO/4711 ü    19.9  2020-01-05T14:30:00Z\n");
    assert_eq!(server.json(&["sql", sql])["rows"][0][1], 19.9);
    for file in ["out.csv", "out.parquet"] {
        server.ok(&["sql", sql, "--output", file]);
        server.fails(&["sql", "select 1 / 0", "--output", file]);
    }
    let csv = std::fs::read_to_string(server.home.path().join("out.csv")).unwrap();
    assert_eq!(csv, "\u{feff}_id,Amount,Shipped\nPO/4711 ü,19.9,2020-01-05T14:30:00Z\n");
    let parquet =
        SerializedFileReader::new(std::fs::File::open(server.home.path().join("out.parquet")).unwrap()).unwrap();
    let row = parquet.get_row_iter(None).unwrap().next().unwrap().unwrap().to_string();
    assert_says(&row, &["_id: \"PO/4711 ü\"", "Amount: 19.900000", "Shipped: 2020-01-05 14:30:00"]);
}

#[test]
fn a_query_that_fails_midway_is_an_error_and_not_a_short_result() {
    let sql = "select repeat('x', 100), 1 / (value - 200000) from generate_series(1, 300000)";
    assert_says(&Server::empty().fails(&["sql", sql, "--format", "csv"]), &["the result is incomplete"]);
}

#[test]
fn rejects_are_listed_corrected_and_replayed() {
    let server = Server::with_orders();
    let good = |id| format!("{{\"activity\":\"Order\",\"id\":{id}}}\r\n");
    let bad = [
        "{\"activity\":\"Order\",\"id\":\"x-1\",\"data\":{\"Cty\":\"Oslo\"}}\r\n",
        "{\"activity\":\"Order\",\"id\r\n",
        "{}",
    ];
    server.write("events.json", utf16(&((1..=12_000).map(good).collect::<String>() + &bad.concat())));
    assert_says(
        &server.fails(&["send", "events.json"]),
        &["line 12001: activity Order has no item \"Cty\"", "line 12002: not valid JSON", "3 events rejected"],
    );
    assert_says(&server.ok(&["find", "x-1"]), &["Nothing matches", "A rejected event mentions it"]);
    assert_says(&server.ok(&["rejects"]), &[bad[0].trim(), "3 shown, of 3 rejects kept."]);

    assert_says(
        &server.fails(&["rejects", "replay", "--all", "--replace", "Cty", "City"]),
        &["2 events rejected again"],
    );
    let id = server.json(&["rejects", "--containing", "valid JSON"])["rejects"][0]["id"].to_string();
    assert!(run(&mut server.command(&["rejects", "replay", &id, "--with", "-"]), good(0).as_bytes()).ok);
    assert_eq!(server.ok(&["rejects", "discard", "--all"]), "Discarded 1 reject.\n");
    assert_eq!(server.rows("select count(*), max(City) from Order"), "12002,Oslo");
    assert_eq!(server.json(&["status"])["rejected"], 0);
}

#[test]
fn send_passes_on_what_a_pipe_gives_without_waiting_for_its_end() {
    let server = Server::with_orders();
    let mut sending = server.command(&["send", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut pipe = sending.stdin.take().unwrap();
    pipe.write_all(b"{\"activity\":\"Order\",\"id\":1}\n{\"activity\":\"Or").unwrap();
    eventually("the first event is visible", || server.rows("select _id from Order") == "1");
    pipe.write_all(b"der\",\"id\":2}").unwrap();
    drop(pipe);
    assert!(sending.wait().unwrap().success());
    assert_eq!(server.rows("select _id from Order order by 1"), "1 2");
}

#[test]
fn definitions_are_previewed_versioned_exported_and_rolled_back() {
    let server = Server::with_orders();
    assert_eq!(server.ok(&["deploy", "orders.toml"]), "Nothing changes; version 1 stays.\n");
    server.write("change.toml", utf16("[activities.Order.items]\r\nTown = { was = \"City\" }\r\n"));
    assert_eq!(
        server.ok(&["deploy", "change.toml", "--dry-run"]),
        "A dry run. Version 2 would:\n  rename item Order.City to Town\n"
    );
    assert_eq!(server.ok(&["definitions", "export"]).trim(), ORDERS.trim());

    server.write("wrong.toml", "[activities.Order.items]\nNote = \"txet\"\n");
    assert_says(
        &server.fails(&["deploy", "change.toml", "wrong.toml"]),
        &["wrong.toml:2:1", "Note = \"txet\"", "did you mean \"text\"?"],
    );
    assert_says(&server.ok(&["deploy", "change.toml"]), &["Deployed version 2"]);
    assert_says(
        &server.ok(&["definitions", "rollback", "1"]),
        &["Deployed version 3", "rename item Order.Town to City"],
    );
    assert_says(&server.ok(&["definitions", "history"]), &["from change.toml", "from rollback to version 1"]);
    assert_says(&server.ok(&["definitions", "export", "2"]), &["Town = { type = \"text\", was = [\"City\"] }"]);
    assert_says(&server.ok(&["completions", "bash"]), &["rollback", "--dry-run"]);
}
