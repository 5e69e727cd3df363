//! Kills the server at random under load, and checks it against a ledger that is kept outside it. One run also
//! archives, purges and writes segments without pause.
//!
//! Events carry no time, so the server cannot tell one that it took twice from two. `MILEPOST_KILLS` sets how
//! many kills there are, and `MILEPOST_KILL_BATCH` the most events in a request.

use std::collections::BTreeMap;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use milepost_client::Client;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::running::{Server, TOKEN};

const SENDERS: u64 = 4;
/// Each request has two events of one brief instance, which is purged, and one of another, which stays open.
const BRIEF: &str = "activities.Brief = { keep = '0 seconds', items = {} }";

/// For each instance, how many events were acknowledged and the sum of their serial numbers.
type Ledger = BTreeMap<String, (u64, u64)>;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Each request is repeated under one idempotency key until it is acknowledged, and never after.
/// Also gives how many there were, and how many attempts failed.
fn send_until(stop: &AtomicBool, url: &RwLock<Option<String>>, sender: u64, finish: bool) -> (Ledger, (u64, u64)) {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let (mut random, mut ledger, mut serial, mut retried) = (StdRng::seed_from_u64(sender), Ledger::new(), 0, 0);
    let mut requests = 0;
    while !stop.load(Ordering::SeqCst) {
        requests += 1;
        let brief = |id: &str, end: bool| json!({"activity": "Brief", "id": format!("{id}-{sender}-{requests}"), "begin": !end, "end": end});
        let brief = [brief("open", false), brief("done", false), brief("done", true)];
        let count = random.random_range(1..=setting("MILEPOST_KILL_BATCH", 50));
        let event = |_| {
            serial += 1;
            // Some instances grow long enough to be sealed. The others come as a root and a token, in any order.
            let order = if random.random_bool(0.2) { 0 } else { serial / 10 + random.random_range(1..50) };
            let (root, token) = (format!("{sender}-{order}"), format!("token-{sender}-{order}"));
            let entry = ledger.entry(root.clone()).or_default();
            *entry = (entry.0 + 1, entry.1 + serial);
            let (id, tokens) = if random.random() { (root, vec![token]) } else { (token, vec![]) };
            json!({"activity": "Order", "id": id, "begin": finish, "end": finish, "continue": tokens, "data": {"Amount": serial}})
        };
        let body = (0..count).map(event).chain(brief).collect::<Value>().to_string();
        let mode = if sender.is_multiple_of(2) { "direct" } else { "buffered" };
        let attempt = || {
            let request = agent.post(format!("{}/api/v1/events?mode={mode}", url.read().unwrap().clone()?));
            request
                .header("authorization", format!("Bearer {TOKEN}"))
                .header("idempotency-key", format!("{sender}-{serial}"))
                .send(&body)
                .ok()
        };
        for failures in 0.. {
            if attempt().is_some() {
                break;
            }
            assert!(failures < 3000, "the server did not come back");
            retried += 1;
            std::thread::sleep(Duration::from_millis(20));
        }
        std::thread::sleep(Duration::from_millis(if mode == "buffered" { 10 } else { 0 }));
    }
    (ledger, (requests, retried))
}

/// Gives how many runs a kill cut short.
fn maintain_until(stop: &AtomicBool, url: &RwLock<Option<String>>) -> u64 {
    let mut cut_short = 0;
    while !stop.load(Ordering::SeqCst) {
        let url = url.read().unwrap().clone();
        let client = url.map(|url| Client::new(Some(&url), Some(TOKEN)).with_patience(Duration::ZERO));
        cut_short += u64::from(client.is_some_and(|client| client.maintain().is_err()));
        std::thread::sleep(Duration::from_millis(5));
    }
    cut_short
}

#[test]
fn every_acknowledged_event_is_there_exactly_once() {
    kill_and_check(false);
}

#[test]
fn kills_during_upkeep_lose_and_double_nothing() {
    kill_and_check(true);
}

fn kill_and_check(upkeep: bool) {
    let (mut server, stop, kills) = (Server::with_orders(), AtomicBool::new(false), setting("MILEPOST_KILLS", 12));
    server.write("more.toml", format!("{BRIEF}\nactivities.Order.online_window = '0 seconds'"));
    server.ok(&["deploy", "more.toml"]);
    let (url, mut random) = (RwLock::new(Some(server.url.clone())), StdRng::seed_from_u64(kills));
    let (ledgers, (requests, retried)): (Vec<Ledger>, (Vec<u64>, Vec<u64>)) = std::thread::scope(|scope| {
        let (stop, url) = (&stop, &url);
        let senders: Vec<_> =
            (0..SENDERS).map(|sender| scope.spawn(move || send_until(stop, url, sender, upkeep))).collect();
        let maintaining = upkeep.then(|| scope.spawn(|| maintain_until(stop, url)));
        for _ in 0..kills {
            std::thread::sleep(Duration::from_millis(random.random_range(20..600)));
            // No request may go to the old port once another process could have it.
            *url.write().unwrap() = None;
            server.kill_and_restart();
            *url.write().unwrap() = Some(server.url.clone());
        }
        stop.store(true, Ordering::SeqCst);
        assert!(maintaining.is_none_or(|runs| runs.join().unwrap() > 0), "no kill met upkeep");
        senders.into_iter().map(|sender| sender.join().unwrap()).unzip()
    });
    let ledger: Ledger = ledgers.into_iter().flatten().collect();
    assert!(retried.iter().sum::<u64>() > 0, "no kill met a request");

    let archived = server.json(&["status"])["archived"].as_u64().unwrap();
    assert_eq!(archived > 0, upkeep);
    assert_eq!(server.rows("select count(*) from Brief where _id like 'done%' and _events <> 2"), "0");
    server.ok(&["maintain"]);
    let (open, status) = (requests.iter().sum::<u64>(), server.json(&["status"]));
    assert_eq!(
        server.rows("select count(*), count(distinct _id), max(_status) from Brief"),
        format!("{open},{open},active")
    );
    assert_eq!(status["events"], open + ledger.values().map(|entry| entry.0).sum::<u64>());
    assert_eq!(server.rows("select count(*) from Order where _archived"), status["archived"].to_string());
    compare(&server.client(), &ledger);
    eprintln!("{kills} kills, {} events, {archived} instances archived", status["events"]);
}

fn compare(client: &Client, ledger: &Ledger) {
    let rows = client.sql("select replace(_id, 'token-', ''), _events from Order").unwrap().rows;
    let mut stored: Vec<(String, u64)> =
        rows.iter().map(|row| (row[0].to_string(), row[1].json().parse().unwrap())).collect();
    stored.sort();
    assert!(
        stored.iter().map(|(id, count)| (id, *count)).eq(ledger.iter().map(|(id, entry)| (id, entry.0))),
        "the rows differ from the ledger"
    );

    let sampled = ledger
        .iter()
        .enumerate()
        .filter(|(index, (id, _))| id.ends_with("-0") || index % (ledger.len() / 300 + 1) == 0);
    for (_, (id, (count, sum))) in sampled.filter(|(_, (_, entry))| entry.0 <= 10_000) {
        let query = milepost_client::api::InstanceQuery { limit: Some(10_000), ..Default::default() };
        let events = client.instance("Order", &format!("token-{id}"), &query).unwrap().story.events;
        let serials = events.iter().map(|event| event.data["Amount"].json().parse::<u64>().unwrap());
        assert_eq!((events.len() as u64, serials.sum::<u64>()), (*count, *sum), "{id}");
    }
}
