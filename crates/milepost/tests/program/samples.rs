//! Public event logs, which are not part of the project. `MILEPOST_SAMPLES` names the folder that holds them.

use crate::running::{Server, assert_says};

fn samples() -> std::path::PathBuf {
    std::path::absolute(std::env::var("MILEPOST_SAMPLES").unwrap()).unwrap()
}

pub fn sample(file: &str) -> String {
    samples().join("event-logs").join(file).to_str().unwrap().into()
}

/// Sorted.
pub fn samples_in(folder: &str) -> Vec<String> {
    let files =
        samples().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    itertools::sorted(files).collect()
}

pub fn import(server: &Server, file: &str, activity: &str) -> String {
    server.ok(&["import", &sample(file), "--activity", activity])
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES"]
fn road_traffic_fines_load_and_tell_a_story() {
    let server = Server::empty();
    assert_says(&import(&server, "road-traffic-fines.xes.gz", "Fine"), &["Loaded 150,370 cases and 561,470 events"]);
    assert_eq!(server.rows(r#"select count(*), sum(_events), count("Send Fine") from Fine"#), "150370,561470,103987");
    assert_eq!(server.json(&["find", "A100"])["hits"][0]["id"], "A100");
    let story = ["Create Fine", "Send Fine", "Insert Fine Notification", "Add penalty", "Send for Credit Collection"];
    assert_eq!(server.json(&["show", "Fine", "A100"])["milestones"], serde_json::json!(story));

    // These are rows enough for several segments, and many archive files.
    let pivot = ["pivot", "Fine", "--by", "Create Fine.year", "--measures", "count(),median(amount),distinct(article)"];
    let pivot =
        || server.ok(&[&pivot[..], &["--format", "raw-csv"]].concat()).lines().skip(1).collect::<Vec<_>>().join(" ");
    let sql = r#"select to_char("Create Fine", '%Y'), count(*), median(amount::double), count(distinct article)
        from Fine group by 1 order by 1"#;
    assert_eq!(pivot(), server.rows(sql));
    let answers = || {
        (
            pivot(),
            server.json(&["map", "Fine"])["edges"].take(),
            server.json(&["show", "Fine", "A100"])["events"].take(),
        )
    };
    let before = answers();
    server.archive("Fine");
    assert_eq!((server.json(&["status"])["archived"].as_u64(), answers()), (Some(150_370), before));
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES"]
fn the_other_logs_load_whole_and_only_once() {
    let server = Server::empty();
    for (file, activity, counts) in [
        ("sepsis.csv", "FromCsv", "1050,15214"),
        ("sepsis.xes.gz", "FromXes", "1050,15214"),
        ("helpdesk.xes.gz", "Ticket", "4580,21348"),
        ("bpic2020-domestic.xes.gz", "Declaration", "10500,56437"),
    ] {
        import(&server, file, activity);
        assert_says(&import(&server, file, activity), &[": 0 new,", " 0 corrected"]);
        assert_eq!(
            server.rows(&format!("select count(*), sum(_events) from {activity} where _status = 'completed'")),
            counts
        );
    }
    let facts =
        |table| format!(r#"select _id, _events, Age, Diagnose, "Leucocytes value"::double, Hypoxie from {table}"#);
    assert_eq!(server.rows(&format!("{} except {}", facts("FromCsv"), facts("FromXes"))), "");
}
