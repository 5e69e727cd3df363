//! Checks against other programs. `MILEPOST_PYTHON` names a Python that has `duckdb` and `pm4py`.

use std::process::Command;

use serde_json::{Value, json};

use crate::running::{Server, run};
use crate::samples::{import, sample};

/// The script's `result`. It runs in the server's home.
pub fn python(server: &Server, script: &str, argument: &str) -> Value {
    let script = format!("import json, sys\n{script}\nprint(json.dumps(result))");
    let mut python = Command::new(std::env::var("MILEPOST_PYTHON").unwrap());
    let ran = run(python.current_dir(server.home.path()).args(["-c", &script, argument]), b"");
    assert!(ran.ok, "{}", ran.err);
    serde_json::from_str(ran.out.lines().last().unwrap()).unwrap()
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES and MILEPOST_PYTHON"]
fn the_map_equals_pm4pys_directly_follows_graph() {
    let server = Server::empty();
    import(&server, "sepsis.xes.gz", "Sepsis");
    let script = "import pm4py
log = pm4py.read_xes(sys.argv[1])
(counts, starts, ends), waits = pm4py.discover_dfg(log), pm4py.discover_performance_dfg(log)[0]
edges = {' > '.join(edge): [int(count), float(waits[edge]['median'])] for edge, count in counts.items()}
result = [edges, dict(starts), dict(ends), len(pm4py.get_variants(log))]";
    let map = server.json(&["map", "Sepsis"]);
    let (edges, steps) = (map["edges"].as_array().unwrap(), map["steps"].as_array().unwrap());
    let name = |name: &Value| name.as_str().unwrap().to_owned();
    let edge = |it: &Value| {
        (format!("{} > {}", name(&it["from"]), name(&it["to"])), json!([it["count"], it["median_seconds"]]))
    };
    let counted = |key: &str| -> Value {
        steps.iter().filter(|step| step[key] != 0).map(|step| (name(&step["name"]), step[key].clone())).collect()
    };
    let ours =
        json!([edges.iter().map(edge).collect::<Value>(), counted("starts"), counted("ends"), map["path_count"]]);
    assert_eq!(ours, python(&server, script, &sample("sepsis.xes.gz")));
    assert_eq!((edges.len(), edges.iter().map(|it| it["count"].as_u64().unwrap()).sum::<u64>()), (115, 14_164));
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES and MILEPOST_PYTHON"]
fn duckdb_reads_the_archive() {
    let server = Server::empty();
    import(&server, "bpic2020-domestic.xes.gz", "Declaration");
    server.archive("Declaration");
    let theirs = "select _id, count(*), epoch_us(max(_at)), arg_max(Amount, _at)::double
        from read_parquet('data/archive/1/*.parquet', union_by_name = true) group by all order by 1";
    let ours = "select _id, _events, _last_at::bigint, round(Amount::double, 2) from Declaration order by 1";
    let script = "import duckdb\nresult = [[*row[:3], round(row[3], 2)] for row in duckdb.sql(sys.argv[1]).fetchall()]";
    let rows = python(&server, script, theirs);
    assert_eq!(rows.as_array().unwrap().len(), 10_500);
    assert!(rows == server.json(&["sql", ours])["rows"], "DuckDB reads other rows");
}
