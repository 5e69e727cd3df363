//! Starting and stopping: tokens, the folder's lock, signals, the demo and the benchmark.

use milepost_client::Client;

use crate::running::{Server, assert_says, eventually, program, run, spawn};

fn start(args: &[&str]) -> Server {
    let home = tempfile::tempdir().unwrap();
    let (process, url) = spawn(program(home.path()).env("TMPDIR", home.path()).args(args));
    Server { process, url, home }
}

#[test]
fn a_generated_token_outlives_restarts_and_is_stored_only_as_a_hash() {
    let mut server = start(&["serve", "--data", "data"]);
    let data = server.home.path().join("data");
    let token = std::fs::read_to_string(data.join("admin.token")).unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&data.join("admin.token").metadata().unwrap()) & 0o077, 0);
    server.process.kill().unwrap();
    server.process.wait().unwrap();
    for file in ["store.db", "store.db-wal"] {
        assert!(!String::from_utf8_lossy(&std::fs::read(data.join(file)).unwrap()).contains(&token));
    }
    (server.process, server.url) = spawn(program(server.home.path()).args(["serve", "--data", "data"]));
    Client::new(Some(&server.url), Some(&token)).status().unwrap();
    server.kill_and_restart();
    assert!(Client::new(Some(&server.url), Some(&token)).status().is_err(), "MILEPOST_ADMIN_TOKEN replaces it");
}

#[test]
fn a_second_server_on_one_folder_is_refused() {
    let server = Server::empty();
    assert_says(
        &server.fails(&["serve", "--data", "data", "--listen", "127.0.0.1:0"]),
        &["in use by another Milepost server"],
    );
    server.ok(&["status"]);
}

#[cfg(unix)]
fn stop_with(signal: &str, server: &mut Server) {
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", server.process.id())])
            .status()
            .unwrap()
            .success()
    );
    assert!(server.process.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_signal_stops_the_server_cleanly() {
    let mut server = Server::with_orders();
    let stranger = run(program(tempfile::tempdir().unwrap().path()).args(["status", "--url", &server.url]), b"");
    assert_says(&stranger.err, &["a token is needed"]);
    assert!(run(&mut server.command(&["send", "-", "--mode", "buffered"]), br#"{"activity":"Order","id":1}"#).ok);
    stop_with("TERM", &mut server);
    assert!(!server.home.path().join("data/store.db-wal").exists());
    assert_says(&server.fails(&["status"]), &["no answer from Milepost", "milepost serve"]);
    server.kill_and_restart();
    eventually("the event is visible", || server.rows("select _id from Order") == "1");
}

#[cfg(unix)]
#[test]
fn the_demo_has_a_history_faults_and_live_traffic_and_leaves_nothing() {
    let mut demo = start(&["demo"]);
    let status = demo.json(&["status"]);
    for count in ["active", "completed", "orphans", "conflicts", "rejected"] {
        assert!(status[count].as_u64().unwrap() > 0, "{count}: {status}");
    }
    assert_says(&demo.ok(&["find", "4711"]), &["PO-4711"]);
    assert_says(&demo.ok(&["show", "Order", "PO-4711"]), &["is active", "It lacks an end from \"TRK", "Invoice"]);
    assert_eq!(demo.rows("select count(Denied) between 200 and 500 from Order"), "true");
    eventually("live events arrive", || demo.json(&["status"])["events"] != status["events"]);
    stop_with("INT", &mut demo);
    let left: Vec<_> = std::fs::read_dir(demo.home.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!format!("{left:?}").contains("milepost-demo"), "{left:?}");
}

#[test]
fn the_benchmark_runs_and_checks_its_answers() {
    let ran = run(program(tempfile::tempdir().unwrap().path()).args(["bench", "--orders", "500"]), b"");
    assert!(ran.ok, "{}", ran.err);
    assert_says(&ran.out, &["500 orders", "Ingest, until visible", "One instance of 500 events"]);
    let ran = run(program(tempfile::tempdir().unwrap().path()).args(["bench", "--biztalk", "--orders", "500"]), b"");
    assert!(ran.ok && ran.out.contains("Loading the exports"), "{}", ran.err);
}
