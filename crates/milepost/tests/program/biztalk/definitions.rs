//! Definitions, workbooks and tracking profiles.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{beside_examples, example, with_repairs};
use crate::running::{Server, assert_says, eventually, utf16};

fn exported(server: &Server) -> String {
    server.ok(&["definitions", "export"])
}

/// The definitions after deploying the files, which a second deployment must not change.
fn model(files: &[&str]) -> String {
    let (server, deploy) = (Server::empty(), [&["deploy"], files].concat());
    assert_ne!(server.json(&deploy)["changes"], json!([]), "{files:?}");
    assert_eq!(server.json(&deploy)["changes"], json!([]), "{files:?}");
    let (original, converted) = (exported(&server), Server::empty());
    files.iter().for_each(|file| _ = converted.deploy(&server.ok(&["convert", file])));
    assert_eq!(exported(&converted), original, "{files:?}");
    original
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES"]
fn every_sample_deploys_twice_and_a_workbook_equals_its_xml_and_its_toml() {
    let folder = |name: &str| PathBuf::from(std::env::var("MILEPOST_SAMPLES").unwrap()).join(name);
    let files = |name| Vec::from_iter(folder(name).read_dir().unwrap().map(|entry| entry.unwrap().path()));
    let stem = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap().to_owned();
    let (mut workbooks, mut profiles) = (files("bam-workbooks"), files("tracking-profiles"));
    assert!(workbooks.len() >= 4 && !profiles.is_empty());
    for definition in files("bam-definitions") {
        let own = model(&[definition.to_str().unwrap()]);
        for workbook in workbooks.extract_if(.., |it| stem(it) == stem(&definition)) {
            assert_eq!(model(&[workbook.to_str().unwrap()]), own);
        }
        for profile in profiles.extract_if(.., |it| stem(it) == stem(&definition)) {
            assert_says(&model(&[definition.to_str().unwrap(), profile.to_str().unwrap()]), &["[profiles."]);
        }
    }
    assert_eq!((workbooks, profiles), (vec![], vec![]));
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES"]
fn the_sample_profile_continues_an_instance_that_code_began() {
    let (server, samples) = (Server::empty(), std::env::var("MILEPOST_SAMPLES").unwrap());
    let files = ["bam-workbooks/btdf-end-to-end.xls", "tracking-profiles/btdf-end-to-end.btt"]
        .map(|it| format!("{samples}/{it}"));
    assert_says(&server.ok(&["deploy", &files[0], &files[1]]), &["\"Received\" is not mapped"]);
    server.send([
        json!({"activity": "EndToEndActivity", "id": "D-1", "begin": true, "continue": ["Orch1_D-1"], "end": true}),
    ]);
    let part = "<p:BAMPart xmlns:p='urn:DeploymentFramework.Samples.Bam.Services.BAMPartSchema' DocumentID='D-1'/>";
    let records = json!([
        {"service": "Orchestration1", "instance": "o", "stage": "Send_1", "direction": "out", "message": "b", "at": "2027-01-04T09:00:05Z"},
        {"service": "Orchestration1", "instance": "o", "stage": "Receive1", "direction": "in", "message": "a", "at": "2027-01-04T09:00:00Z",
            "properties": {"DocumentID": "D-1"}, "body": part},
    ]);
    server.write("records.json", records.to_string());
    server.ok(&["messages", "send", "records.json"]);
    assert_eq!(
        server.rows("select _id, _status, Data1, SEnd1 - SBegin1 from EndToEndActivity"),
        "D-1,completed,D-1,5.0"
    );
}

#[test]
fn a_definition_gives_one_model_in_any_encoding_and_as_toml() {
    let server = beside_examples();
    let wide = server.write("wide.xml", utf16(&example("repairs.xml").replace('\n', "\r\n")));
    let own = model(&[server.home.path().join("repairs.xml").to_str().unwrap()]);
    assert_eq!(model(&[wide.to_str().unwrap()]), own);
    assert_says(
        &own,
        &[
            "keys = [\"Serial No\"]\nids = \"ignore-case\"",
            "Closed = [\"Fixed\", \"Scrapped\"]",
            "ranges = [{ name = \"Minor\", from = 0, to = 100 }, { name = \"Major\", from = 100 }]",
            "\"Repairs by branch\" = { dimensions = [\"Place.Branch\"], across = [\"Stage.2\"], measures = [\"Repairs\"] }",
            "at_most_every = \"900 seconds\"",
            "slice = { \"Place.Branch\" = \"Oslo\", \"Stage.2\" = \"OnBench\" }",
        ],
    );
}

#[test]
fn layouts_and_alerts_work_and_what_users_set_stays() {
    let server = with_repairs();
    server.send([json!({"activity": "Repair", "id": "R-9", "begin": true, "milestone": "Booked", "data": {"Town": "Oslo", "Cost": 501}})]);
    assert_eq!(server.json(&["saved", "run", "Repairs by branch"])["rows"], json!([["Oslo", "OnBench", 1]]));
    assert_says(&server.fails(&["saved", "delete", "Repairs by branch"]), &["part of its view"]);
    eventually("the alert fires", || server.ok(&["notices"]).contains("Costly"));
    server.deploy("views.Workshop = { zone = 'Europe/Oslo', activities.Repair.aggregations.Live.window = '1 hour' }");
    server.deploy("activities.Repair = { zone = 'Europe/Oslo', keys = ['Serial No', 'Town'] }");
    server.write("less.xml", example("repairs.xml").replace("<Alias Name=\"Fixed\"", "<Alias Name=\"Done\""));
    assert_eq!(server.json(&["deploy", "repairs.xml"])["changes"], json!([]));
    assert_says(&server.ok(&["deploy", "less.xml", "--dry-run"]), &["Workshop.Repair goes on showing Fixed"]);

    // Another file's alerts and cube have the same names.
    server.write(
        "other.xml",
        example("repairs.xml")
            .replace("<View Name=\"Workshop", "<View Name=\"Desk")
            .replace("<Cube Name=\"Workshop", "<Cube Name=\"Till"),
    );
    assert_says(&server.ok(&["deploy", "other.xml"]), &["add alert Costly 2"]);
    assert_eq!(server.json(&["deploy", "other.xml", "repairs.xml"])["changes"], json!([]));
    assert_eq!(server.rows("select sum(_Count) from bam_Till_Live_RTAView"), "1");
}

#[test]
fn what_cannot_be_carried_over_is_listed() {
    let (server, xml) = (beside_examples(), example("repairs.xml"));
    let changed = xml
        .replace("Name=\"Town\"", "Name=\"_Town\"")
        .replace("<View Name=\"Workshop\"", "<View Name=\"Tracking\"")
        .replace("Condition=\"Is empty\"", "Condition=\"sounds like\"")
        .replace("[Stage].[Level 03]", "[Gone].[Level 03]")
        .replace("<Index ", "<Trigger/><Index ");
    server.write("odd.xml", changed);
    server.write(
        "odd.btt",
        example("repairs.btt").replace("\"Town\" DataType=\"NVARCHAR", "\"Photo\" DataType=\"DocumentUrl"),
    );
    assert_says(
        &server.ok(&["deploy", "odd.xml", "odd.btt"]),
        &[
            "Checkpoint \"_Town\" is called X_Town",
            "as the view \"Tracking 2\"",
            "\"Costly\" is left out, since the condition \"sounds like\" is not known",
            "its cube has no field \"[Gone].[Level 03]\"",
            "Trigger in Activity \"Repair\" is not known",
            "the mapping of \"Photo\" from DataLevel \"Town\" is left out",
        ],
    );
    server.send([json!({"activity": "Repair", "id": "R-9", "begin": true, "data": {"_Town": "Oslo"}})]);
    assert_eq!(server.rows("select Branch from bam_Tracking_ViewRepair_View"), "Oslo");

    let broken = [
        (xml.replace("<CheckpointRef>cost<", "<CheckpointRef>price<"), "CheckpointRef on line 16 refers to \"price\""),
        (xml.replace("\"FLOAT\"", "\"MONEY\""), "Checkpoint \"Cost\" on line 9 has the DataType \"MONEY\""),
        (xml[..900].into(), "XML"),
        ("<Order/>".into(), "its root is Order"),
        ("PK\u{3}\u{4}rest".into(), "damaged or encrypted workbook"),
    ];
    for (text, error) in broken {
        server.write("broken.xml", text);
        assert_says(&server.fails(&["deploy", "broken.xml"]), &["broken.xml", error]);
    }
}

fn track(server: &Server, records: &[Value]) {
    server.write("records.json", json!(records).to_string());
    server.ok(&["messages", "send", "records.json"]);
}

#[test]
fn segments_join_in_any_order_and_wait_for_each_other() {
    let records: Vec<Value> =
        example("messages.ndjson").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (server, row) = (with_repairs(), "select _id, _status, Town, Cost, Fixed - Booked from Repair");
    track(&server, &records[..3]);
    assert_eq!(server.rows(row), "R-5,active,Oslo,,");
    track(&server, &records);
    assert_eq!(server.rows(row), "R-5,completed,Oslo,45.0,7200.0");

    let server = with_repairs();
    records.iter().rev().for_each(|record| track(&server, std::slice::from_ref(record)));
    assert_eq!(server.rows(row), "R-5,completed,Oslo,45.0,7200.0");
}

#[test]
fn a_profile_replaces_its_earlier_version_and_may_leave_the_id_unmapped() {
    let server = with_repairs();
    let shape = |item: &str, name: &str| {
        let source = format!(
            "Name='{name}' SourceTypeSelected='Orchestration Shape' OrchestrationReference='Shop.Mend' ShapeID='{name}-id'"
        );
        format!("<Dimension Name='{item}' DataType='DATETIME'><DataLevel {source}/></Dimension>")
    };
    let (first, last) = (shape("Booked", "Take"), shape("Fixed", "Give"));
    server.write("next.btt", format!("<TrackingProfile Name='Repair'><Dimension Name='ActivityID' DataType='TraceID'/>{first}{last}</TrackingProfile>"));
    assert_says(
        &server.ok(&["deploy", "next.btt"]),
        &["remove profile Repair/JobsIn/in", "add profile Repair/Mend/Take"],
    );
    let record = |instance: &str, stage: &str, second: u8| json!({"service": "Shop.Mend", "instance": instance, "stage": stage, "at": format!("2027-01-04T09:00:0{second}Z")});
    let out = json!({"service": "Shop.Mend", "instance": "o-1", "direction": "out", "message": "m"});
    track(&server, &[record("o-1", "Take", 1), record("o-2", "Take-id", 2), record("o-1", "Give", 4), out]);
    assert_eq!(
        server.rows("select _id, _status, Fixed - Booked from Repair order by 1"),
        "o-1,completed,3.0 o-2,active,"
    );
}

#[test]
fn a_message_id_continues_from_one_side_of_a_port_to_a_shape_with_no_name() {
    let server = with_repairs();
    let property = |name: &str, kind: &str, label: &str, place: &str| {
        format!("<Dimension Name='{label}' DataType='{kind}'><DataLevel Name='{name}' {place}</DataLevel></Dimension>")
    };
    let port = "SourceTypeSelected='Messaging Property'><Port Name='Desk' Direction='Receive'/>";
    let shape = "SourceTypeSelected='Orchestration Message Property' OrchestrationReference='Mend' ShapeID='s-1'>";
    let dimensions = [
        property("InstanceID", "TraceID", "ActivityID", port),
        property("PortStartTime", "DATETIME", "Booked", port),
        property("MessageID", "Continuation", "Go_", port),
        property("MessageID", "ContinuationID", "Go_", shape),
        property("InterchangeID", "NVARCHAR", "Town", shape),
    ];
    server.write("next.btt", format!("<TrackingProfile Name='Repair'>{}</TrackingProfile>", dimensions.concat()));
    server.ok(&["deploy", "next.btt"]);
    let hops = [("Desk", "receive", "a"), ("Mend", "process", "b"), ("Desk", "send", "c")].into_iter().zip(0..);
    let records = hops.flat_map(|((service, kind, instance), hop)| {
        [("in", hop), ("out", hop + 1)].map(|(direction, message)| {
            json!({"service": service, "kind": kind, "instance": instance, "direction": direction, "message": message, "properties": {"InterchangeID": "x"}})
        })
    });
    track(&server, &Vec::from_iter(records));
    assert_eq!(server.rows("select _id, _status, Town, Booked is not null from Repair"), "a,completed,x,true");
    assert_eq!(server.json(&["status"])["conflicts"], 0);
}
