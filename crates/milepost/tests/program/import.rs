//! `milepost import` against a server.

use crate::running::{Server, assert_says, gzip, run};

const JANUARY: &str = "\
case,activity,timestamp,Test,Size
1,Start,2027-01-04T09:00:00Z,,1
1,Test,2027-01-04T09:00:00Z,5,
1,Test,2027-01-04T09:00:00Z,4,
2,Start,2027-01-05T09:00:00Z,,2
";

#[test]
fn a_log_loads_once_and_a_longer_export_adds_its_new_rows() {
    let server = Server::empty();
    server.write("log.csv", JANUARY);
    assert_says(
        &server.ok(&["import", "log.csv", "--activity", "Job", "--dry-run"]),
        &["integer, as Test value", "A dry run: 2 cases and 4 events"],
    );
    assert_eq!(server.json(&["status"])["definitions_version"], 0);

    let state = r#"select _id, _status, _events, "Test value", Size from Job order by 1"#;
    assert_says(
        &server.ok(&["import", "log.csv", "--activity", "Job"]),
        &["begun and completed", "Loaded 2 cases and 4 events into Job."],
    );
    assert_says(&server.ok(&["import", "log.csv", "--activity", "job"]), &["0 new, 4 already there, 0 corrected"]);
    assert_eq!(
        (server.rows(state), server.json(&["status"])["definitions_version"].clone()),
        ("1,completed,3,4,1 2,completed,1,,2".into(), 1.into())
    );

    let longer = gzip(format!("{JANUARY}2,Finish,2027-06-01T09:00:00Z,,2.5\n").as_bytes());
    let ran = run(&mut server.command(&["import", "-", "--activity", "Job"]), &longer);
    assert_says(&ran.out, &["1 new, 4 already there", "change item Job.Size from integer to decimal"]);
    assert_eq!(server.rows(state), "1,completed,3,4,1 2,completed,2,,2.5");
}

#[test]
fn a_row_that_a_longer_export_puts_among_rows_of_one_time_takes_its_place() {
    let server = Server::empty();
    for steps in [&["A", "C"][..], &["A", "B", "C"]] {
        let rows: String = steps.iter().map(|step| format!("1,{step},2027-01-04,{step}\n")).collect();
        server.write("log.csv", format!("case,activity,timestamp,who\n{rows}"));
        server.ok(&["import", "log.csv", "--activity", "Job"]);
    }
    assert_eq!(server.rows("select _events, who from Job"), "3,C");
    assert_eq!(server.json(&["show", "Job", "1"])["events"][1]["milestone"], "B");
}

#[test]
fn an_export_imports_as_the_same_instances() {
    let server = Server::with_orders();
    let event = br#"{"activity":"Order","id":"-8","milestone":"Received","data":{"City":"=1+1"}}"#;
    assert!(run(&mut server.command(&["send", "-"]), event).ok);
    server.ok(&["sql", "select 900 as OrderNo, _id, Received, City from Order", "--output", "out.csv"]);
    server.ok(&["import", "out.csv", "--activity", "Copy"]);
    assert_eq!(server.rows("select _id, City from Copy"), "-8,=1+1");
}

#[test]
fn open_cases_go_on_with_live_events() {
    let server = Server::empty();
    server.write("log.csv", JANUARY);
    assert_says(
        &server.ok(&["import", "log.csv", "--activity", "Job", "--ends-at", "test"]),
        &["completed if it reaches test"],
    );
    assert_eq!(server.rows("select _status from Job order by _id"), "completed active");
    assert!(run(&mut server.command(&["send", "-"]), br#"{"activity":"Job","id":2,"milestone":"Test","end":true}"#).ok);
    assert_eq!(server.rows("select _status from Job order by _id"), "completed completed");
    server.ok(&["import", "log.csv", "--activity", "Other", "--open"]);
    assert_eq!(server.rows("select distinct _status from Other"), "active");
}

#[test]
fn a_later_export_of_a_table_brings_its_rows_up_to_date() {
    let (server, state) = (Server::empty(), "select _id, _events, Betrag, Stand, Termin from Auftrag");
    let import = |row: &str| {
        server.write("erp.csv", format!("Auftrag;Betrag;Stand;Erfasst;Termin\r\n0004711;{row}\r\n"));
        server.ok(&["import", "erp.csv", "--activity", "Auftrag", "--zone", "Europe/Berlin"]);
    };
    import("1.234,56;offen;04.01.2027;01.07.2027");
    assert_eq!(server.rows(state), "0004711,1,1234.56,offen,2027-06-30T22:00:00Z");
    import("1.200,00;bestätigt;04.01.2027;01.02.2027");
    assert_eq!(server.rows(state), "0004711,1,1200,bestätigt,2027-01-31T23:00:00Z");
    import("1.200,00;neu erfasst;02.01.2027;01.02.2027");
    assert_eq!(server.rows(state), "0004711,1,1200,neu erfasst,2027-01-31T23:00:00Z");
    assert_says(
        &server.ok(&["import", "erp.csv", "--activity", "Auftrag"]),
        &["Europe/Berlin", "0 new, 1 already there"],
    );
    assert_says(&server.ok(&["show", "Auftrag", "0004711"]), &["Stand = offen", "corrected on"]);
}

#[test]
fn a_refused_file_changes_nothing() {
    let server = Server::empty();
    server.write("log.csv", format!("{JANUARY}3,Start,yesterday,,\n"));
    assert_says(
        &server.fails(&["import", "log.csv", "--activity", "Job"]),
        &["nothing was loaded from log.csv", "\"yesterday\" on line 6"],
    );
    assert_eq!(server.json(&["status"])["definitions_version"], 0);
}
