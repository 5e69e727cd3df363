//! Workbooks and feeds.

use std::process::Command;

use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Value, json};

use crate::running::{Server, assert_says, run};

fn with_awkward_orders() -> Server {
    let server = Server::with_orders();
    server.deploy("views.Desk.activities.Order = { show = ['City', 'Amount'], rows = 'City = $city' }");
    let orders = [
        ("007", "=1+1", "10.5"),
        ("008", "=1+1", "20"),
        ("009", "Tromsø", "60"),
        ("1E5", "Tromsø", "12345678901234567.89"),
    ];
    server.send(orders.map(|(id, city, amount)| {
        json!({"id": id, "at": "2027-01-04T09:30:00Z", "begin": true, "milestone": "Received", "data": {"City": city, "Amount": amount, "TrackingNo": "0047"}})
    }));
    server
}

/// Each sheet as CSV with text in quotes, and the whole as flat XML.
fn opened(server: &Server, command: &[&str]) -> [String; 4] {
    server.ok(&[command, &["--output", "book.xlsx"]].concat());
    for format in ["csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,false,false,false,-1", "fods"] {
        let mut office = Command::new("soffice");
        office.args(["--headless", "--convert-to", format, "book.xlsx"]).current_dir(server.home.path());
        assert!(run(office.env("HOME", server.home.path()), b"").ok);
    }
    let read = |name| std::fs::read_to_string(server.home.path().join(name)).unwrap();
    ["book-Data.csv", "book-Summary.csv", "book-Pivot table.csv", "book.fods"].map(read)
}

#[test]
#[ignore = "needs LibreOffice"]
fn libreoffice_shows_the_right_figures_and_keeps_text() {
    let server = with_awkward_orders();
    let [data, summary, pivot, whole] =
        opened(&server, &["search", "Order", "--columns", "_id,Received,City,Amount,TrackingNo", "--sort", "_id"]);
    assert_says(
        &data,
        &[
            "\"007\",2027-01-04 09:30:00,\"=1+1\",10.5,\"0047\"\n",
            "\"1E5\",2027-01-04 09:30:00,\"Tromsø\",\"12345678901234567.89\"",
        ],
    );
    assert_says(&summary, &["\"=1+1\",2,"]);
    assert_says(&pivot, &["\"=1+1\",2\n\"Tromsø\",2\n\"Total Result\",4"]);
    assert_says(&whole, &["<table:data-pilot-table ", "chart:class=\"chart:bar\""]);
    assert!(!whole.contains("table:formula"));

    let pivot_of = |measures| {
        [
            "pivot",
            "Order",
            "--by",
            "City",
            "--across",
            "Received.month",
            "--where",
            "Amount < 100",
            "--measures",
            measures,
        ]
    };
    let [data, summary, pivot, whole] = opened(&server, &pivot_of("sum(Amount)"));
    assert_says(&data, &["\"=1+1\",\"2027-01\",30.5\n"]);
    assert_says(&summary, &["\"Total\",90.5,90.5"]);
    assert_says(&pivot, &["\"=1+1\",30.5,30.5\n\"Tromsø\",60,60\n\"Total Result\",90.5,90.5"]);
    assert_says(&whole, &["<table:data-pilot-table ", "chart:class=\"chart:bar\""]);

    // The mean of the two medians would be 37.625.
    let [_, summary, pivot, _] = opened(&server, &pivot_of("median(Amount)"));
    assert_says(&summary, &["\"=1+1\",15.25,15.25", "\"Total\",20,20"]);
    assert!(pivot.contains("\"=1+1\",15.25") && !pivot.contains("Total"), "{pivot}");
}

#[test]
fn a_workbook_refuses_what_it_cannot_hold() {
    let server = with_awkward_orders();
    for sql in [
        "select a.City, b.City, null from Order a, Order b where false",
        "select 1 as \"Data!A1\", 'x' as Rows, date '1800-01-01'",
    ] {
        server.ok(&["sql", sql, "--output", "book.xlsx"]);
        assert!(std::fs::read(server.home.path().join("book.xlsx")).unwrap().starts_with(b"PK"));
    }
    assert_says(&server.fails(&["sql", "select repeat('x', 40000)", "--output", "book.xlsx"]), &["no cell holds"]);
}

/// With no token.
fn fetch(url: &str) -> Result<Vec<u8>, u16> {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let mut reply = agent.get(url.trim()).call().unwrap();
    if reply.status().is_success() { Ok(reply.body_mut().read_to_vec().unwrap()) } else { Err(reply.status().as_u16()) }
}

fn text(url: &str) -> String {
    String::from_utf8(fetch(url).unwrap()).unwrap()
}

#[test]
fn a_feed_serves_every_current_row_until_it_is_revoked() {
    let mut server = with_awkward_orders();
    let made =
        server.json(&["search", "Order", "--columns", "_id,City", "--sort", "_id", "--limit", "1", "--feed", "Orders"]);
    let path = made["url"].as_str().unwrap().replace(&server.url, "");
    server.send((0..12_000).map(|number| json!({"id": format!("N-{number}"), "begin": true})));
    server.kill_and_restart();
    let url = format!("{}{path}", server.url);
    assert!(text(&url).starts_with("\u{feff}_id,City\n007,'=1+1\n") && text(&url).lines().count() == 12_005);
    assert!(text(&format!("{url}?raw=true")).starts_with("_id,City\n007,=1+1\n"));
    let parquet =
        std::fs::File::open(server.write("feed.parquet", fetch(&url.replace(".csv", ".parquet")).unwrap())).unwrap();
    assert_eq!(SerializedFileReader::new(parquet).unwrap().metadata().file_metadata().num_rows(), 12_004);

    assert_eq!(
        text(&server.ok(&["sql", "select count(*) n from bam_Order_AllInstances", "--feed", "Report"])),
        "\u{feff}n\n12004\n"
    );
    assert_says(&server.fails(&["search", "Order", "--columns", "Town", "--feed", "Wrong"]), &["column \"Town\""]);
    assert_eq!(fetch(&server.ok(&["pivot", "Order", "--feed", "Brief", "--expires-in", "0 seconds"])), Err(404));
    assert_eq!(server.ok(&["search", "Order", "--limit", "10001", "--format", "csv"]).lines().count(), 10_002);
    let secret = &path["/feeds/".len()..path.len() - ".csv".len()];
    assert!(!(server.ok(&["feeds", "--format", "json"]) + &server.ok(&["audit"])).contains(secret));
    assert!(!run(server.command(&["status"]).env("MILEPOST_TOKEN", secret), b"").ok);
    server.ok(&["feeds", "revoke", &made["about"]["number"].to_string()]);
    assert_eq!(fetch(&url), Err(404));
}

#[test]
fn a_feed_has_its_makers_rights_and_ends_with_them() {
    let server = with_awkward_orders();
    let admins = server.json(&["pivot", "Order", "--feed", "All"])["about"]["number"].to_string();
    let token = server.json(&["token", "create", "--view", "Desk", "--attribute", "city=Tromsø"]);
    let as_reader =
        |args: &[&str]| run(server.command(args).env("MILEPOST_TOKEN", token["token"].as_str().unwrap()), b"");
    assert!(!as_reader(&["search", "Order", "--feed", "Whole"]).ok && !as_reader(&["feeds", "revoke", &admins]).ok);
    let url = as_reader(&["pivot", "Order", "--view", "Desk", "--by", "City", "--subtotals", "--feed", "Mine"]).out;
    assert_eq!(text(&url), "\u{feff}City,count()\nTromsø,2\n");
    let listed: Value = serde_json::from_str(&as_reader(&["feeds", "--format", "json"]).out).unwrap();
    assert_eq!(listed["feeds"].as_array().unwrap().len(), 1);
    server.deploy("views.Desk.activities.Order.rows = 'City = $city and Amount < 100'");
    assert_eq!(text(&url), "\u{feff}City,count()\nTromsø,1\n");
    server.ok(&["token", "revoke", &token["about"]["number"].to_string()]);
    assert_eq!(fetch(&url), Err(404));
    assert_says(&server.ok(&["feeds"]), &["has ended"]);
}
