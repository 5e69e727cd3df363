//! Loading and comparing exports of BAM's tables.

use serde_json::{Value, json};

use super::{EXPORTS, example, with_history, with_repairs};
use crate::running::{Server, assert_says, gzip, utf16};

const ALL: &str = "select * from Repair order by _id";
const HEADER: &str = "RecordID,ActivityID,Booked,Fixed,Scrapped,Town,Serial No,Cost,LastModified\n";

fn import(server: &Server, name: &str, content: impl AsRef<[u8]>) -> Value {
    server.write(name, content);
    server.json(&["import", name, "--activity", "Repair"])["tables"][0].clone()
}

fn as_bcp(csv: &str) -> String {
    csv.lines().skip(1).map(|line| line.replace("NULL", "").replace(',', "\t") + "\r\n").collect()
}

#[test]
fn instances_load_with_their_state_once_and_go_on() {
    let server = with_history();
    let states = "select _id, _status from Repair order by 1";
    assert_eq!(server.rows(states), "Mend_R-0,orphan R-1,completed R-2,completed R-3,completed R-4,active");
    assert_eq!(server.json(&["show", "Repair", "r-4"])["waiting_for"], json!(["Mend_R-4"]));
    assert_eq!(server.json(&["show", "Repair", "R-1"])["related"][0]["id"], "R-3");
    assert_eq!(server.json(&["show", "Repair", "R-3"])["references"][0]["name"], "Photo");
    // What went in comes out again under the same names.
    for name in EXPORTS {
        let table = name.trim_end_matches(".csv");
        server.ok(&["sql", &format!("select * from {table}"), "--output", &format!("again {name}")]);
        let [theirs, ours] =
            [example(name), std::fs::read_to_string(server.home.path().join(format!("again {name}"))).unwrap()];
        assert_eq!(ours.trim_start_matches('\u{feff}').lines().next(), theirs.lines().next());
        assert_eq!(server.json(&["import", &format!("again {name}")])["tables"][0]["rows"], theirs.lines().count() - 1);
    }
    server.ok(&["send", "events.ndjson"]);
    let (before, events) = (server.rows(ALL), server.json(&["status"])["events"].clone());
    EXPORTS.iter().rev().for_each(|name| _ = server.ok(&["import", name]));
    assert_eq!((server.rows(ALL), server.json(&["status"])["events"].clone()), (before, events));
    assert_eq!(server.rows("select _status, Cost from Repair where _id = 'R-4'"), "completed,130.0");
}

#[test]
fn every_way_of_saving_an_export_gives_the_same_instances() {
    let (clean, server) = (example(EXPORTS[1]), with_repairs());
    import(&server, "clean.csv", &clean);
    let (rows, (header, body)) = (server.rows(ALL), clean.split_once('\n').unwrap());
    let quoted = |line: &str| Vec::from_iter(line.split(',').map(|cell| format!("\"{cell}\""))).join(",") + "\n";
    let rule = Vec::from_iter(header.split(',').map(|_| "-----")).join(",");
    let variants: [(&str, Vec<u8>); 8] = [
        ("bam_Repair_AllInstances.txt", as_bcp(&clean).into()),
        ("dbo.bam_Repair_Instances_20261231_1200.dat", utf16(&as_bcp(&clean))),
        ("bam_Repair_AllInstances.csv", format!("\u{feff}{body}").into()),
        ("german.csv", clean.replace(',', ";").replace("240.5", "240,5").into()),
        ("sqlcmd.txt", format!("{header}\r\n{rule}\r\n{}\r\n(4 rows affected)\r\n", body.replace(",", "   ,")).into()),
        (
            "titled.csv",
            format!(
                "Repairs of 2026\n\n{}",
                String::from_iter(clean.to_lowercase().replace("null", "").lines().take(1).map(quoted)) + body
            )
            .into(),
        ),
        ("quoted.csv", String::from_iter(clean.lines().map(quoted)).into()),
        ("packed.csv.gz", gzip(clean.as_bytes())),
    ];
    for (name, content) in variants {
        let table = import(&server, name, content);
        assert_eq!(
            (&table["rows"], &table["new"], &table["modified_to"]),
            (&json!(4), &json!(0), &json!("2026-12-28T07:00:02.113Z")),
            "{name}"
        );
    }
    assert_eq!(server.rows(ALL), rows);
}

#[test]
fn bcps_text_keeps_its_quotes_and_line_breaks() {
    let server = with_repairs();
    let row = |id: &str, town: &str| format!("7\t{id}\t\t\t\t{town}\tNULL\t1.234\t2026-11-02 14:00:01.000\r\n");
    import(
        &server,
        "bam_Repair_Completed.dat",
        row("A", "\"Old\" town") + &row("B", "two\r\n\r\nlines") + &row("C", "\0"),
    );
    let rows = server.json(&["sql", "select Town, [Serial No], Cost from Repair order by _id"])["rows"].clone();
    assert_eq!(
        rows,
        json!([["\"Old\" town", "NULL", 1.234], ["two\r\n\r\nlines", "NULL", 1.234], [null, "NULL", 1.234]])
    );
    import(&server, "bam_Repair_Relationships_1.dat", "7\tA\tBody\tm-\tMessageID\t<a>\r\n</a>\t1\r\n");
    import(
        &server,
        "bam_Repair_AllRelationships.dat",
        "B\tMessageID\tBody\tm-2\t<b>\r\n</b>\r\nC\tActivity\tUnknown\tU-1\t\r\n",
    );
    let rows = server
        .json(&["sql", "select ReferenceData, LongReferenceData from bam_Repair_AllRelationships order by ActivityID"]);
    assert_eq!(rows["rows"], json!([["m-1", "<a>\r\n</a>"], ["m-2", "<b>\r\n</b>"], ["U-1", null]]));
}

#[test]
fn a_file_that_is_unsure_loads_nothing_and_says_why() {
    let (server, clean) = (with_repairs(), example(EXPORTS[1]));
    let cases = [
        (clean.replace("Bergen", "Bergen, Hordaland"), "the row on line 3 does not have the 9 columns"),
        (clean.replace("Town", "City"), "no item for the column \"City\""),
        (clean.replace("2026-12-01 20:00:00.907", "00:00.9"), "a spreadsheet has cut it"),
        (clean.replace("240.5", "much"), "line 4: Cost: \"much\" is no float"),
        (format!("{HEADER}1,A,,,,,,,01/02/2026 10:00\n"), "--dates day-first"),
        (as_bcp(&clean).replace("\tOslo", "").replace("\tBergen", ""), "other items here than in BAM"),
    ];
    for (content, error) in cases {
        server.write("bam_Repair_Completed.csv", content);
        assert_says(&server.fails(&["import", EXPORTS[0], "bam_Repair_Completed.csv"]), &["nothing was loaded", error]);
    }
    server.write("bam_Claim_Active.csv", "");
    assert_says(&server.fails(&["import", "bam_Claim_Active.csv"]), &["deploy its BAM definition first"]);
    assert_eq!(server.rows("select count(*) from Repair"), "0");
}

#[test]
fn a_later_export_updates_and_an_earlier_one_takes_nothing_back() {
    let later = format!(
        "{HEADER}4,R-4,2026-12-28 07:00:00.000,2027-03-01 07:00:00.000,NULL,Voss,000093,9,2027-03-01 07:00:00.003\n"
    );
    let (server, row) = (with_history(), "select _status, Town, Cost from Repair where _id = 'R-4'");
    server.write("bam_Repair_Completed.csv", &later);
    let ran =
        crate::running::run(&mut server.command(&["compare", "bam_Repair_Completed.csv", "--format", "json"]), b"");
    let found = serde_json::from_str::<Value>(&ran.out).unwrap()["activities"][0]["found"].clone();
    let differences = found["differences"].as_array().unwrap().iter().map(|it| it["what"].as_str().unwrap());
    assert_eq!((ran.ok, Vec::from_iter(differences)), (false, vec!["status", "Fixed", "Town", "Cost"]));
    assert_says(&server.ok(&["import", "bam_Repair_Completed.csv"]), &["1 open token had ended in BAM"]);
    server.ok(&[&["import"], &EXPORTS[..]].concat());
    assert_eq!(server.rows(row), "completed,Voss,9.0");
    assert_says(
        &server.ok(&["compare", "bam_Repair_Completed.csv"]),
        &["1 equal, 0 different, 0 only in BAM, 0 only here"],
    );

    // The token has ended in BAM, while the instance goes on.
    let server = with_history();
    server.write(EXPORTS[0], example(EXPORTS[0]).replace("R-4,1,1", "R-4,1,0").replace("07:00:02.113", "08:00:00.000"));
    server.write(EXPORTS[3], "");
    server.ok(&["import", EXPORTS[0], EXPORTS[3]]);
    assert_eq!(server.rows("select count(*) from bam_Repair_Continuations"), "0");
}

#[test]
fn a_reused_id_gives_two_instances_and_milestones_may_be_local() {
    let server = with_repairs();
    let row = |year: u16| {
        format!("{year},A,{year}-06-01 12:00:00.000,NULL,NULL,NULL,NULL,{year},{year}-06-01 10:00:01.000\n")
    };
    server.write("twice.csv", format!("{HEADER}{}{}", row(2020), row(2025)));
    assert_says(
        &server.ok(&["import", "twice.csv", "--activity", "Repair", "--zone", "Europe/Oslo"]),
        &["1 row repeated an ID"],
    );
    let rows = "2020-06-01T10:00:00Z,2020-06-01T10:00:01Z 2025-06-01T10:00:00Z,2025-06-01T10:00:01Z";
    assert_eq!(server.rows("select Booked, LastModified from bam_Repair_Completed order by 1"), rows);
}

#[test]
fn a_slow_instance_stays_one_whichever_export_comes_first() {
    let open =
        [("bam_Repair_Active.csv", "S,1,1,,,,,,,2026-01-01 10:00:00.000"), ("bam_Repair_Continuations.csv", "T,S")];
    let done = [("bam_Repair_Completed.csv", "1,S,,2026-06-01 10:00:00.000,,,,,2026-06-01 10:00:00.000")];
    for order in [[&open[..], &done], [&done, &open]] {
        let server = with_repairs();
        for files in order.into_iter().cycle().take(4) {
            files.iter().for_each(|(name, row)| _ = server.write(name, row));
            server.ok(&Vec::from_iter(["import"].into_iter().chain(files.iter().map(|(name, _)| *name))));
        }
        assert_eq!(server.rows("select _id, _status, Fixed from Repair"), "S,completed,2026-06-01T10:00:00Z");
    }
}

#[test]
fn a_value_may_look_like_a_header_and_a_document_may_hold_tabs() {
    let (server, document) = (with_history(), "<a>\r\n\t<b/>\t<c/>\r\n\t\t\t\t\t<d/>\r\n</a>");
    import(&server, "named.csv", "ActivityID,ReferenceType,ReferenceName,ReferenceData\nR-1,Note,ActivityID,1\n");
    import(
        &server,
        "bam_Repair_AllRelationships.dat",
        format!("R-1\tNote\tBody\t2\t{document}\r\nR-1\tNote\tNone\t3\t\r\n"),
    );
    let notes =
        "select LongReferenceData from bam_Repair_AllRelationships where ReferenceType = 'Note' order by ReferenceData";
    assert_eq!(server.json(&["sql", notes])["rows"], json!([[null], [document], [null]]));
}
