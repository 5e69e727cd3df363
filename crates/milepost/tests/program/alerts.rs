//! Alerts by the real clock. `clock.rs` has those that need days to pass.

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::receiver::{Receiver, brief};
use crate::running::{Server, assert_says, eventually, run};

struct Watched {
    server: Server,
    hook: Receiver,
    /// How many calls have been looked at.
    seen: usize,
}

pub fn ago(minutes: i64) -> String {
    (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes)).to_string()
}

fn order(id: &str, minutes: i64, amount: u32) -> Value {
    json!({"id": id, "at": ago(minutes), "begin": true, "milestone": "Received", "data": {"Amount": amount}})
}

fn alert(name: &str, rule: &str) -> String {
    format!("[alerts.{name}]\nactivity = 'Order'\nnotify = ['hook']\n{rule}\n")
}

impl Watched {
    fn new(alerts: &[(&str, &str)]) -> Self {
        let (server, hook) = (Server::with_orders(), Receiver::start());
        server.deploy(&format!(
            "channels.hook.webhook = '{}'\n{}",
            hook.url,
            alerts.iter().map(|(name, rule)| alert(name, rule)).join("")
        ));
        Self { server, hook, seen: 0 }
    }

    /// The next calls are these. One alert's come in order, so a last one shows that no other came before it.
    #[track_caller]
    fn expect(&mut self, expected: &[&str]) -> Vec<Value> {
        let calls =
            || self.hook.calls(true).into_iter().unique_by(|call| call["id"].to_string()).skip(self.seen).collect_vec();
        eventually(&format!("{expected:?} have come"), || calls().len() >= expected.len());
        let calls = calls();
        assert_eq!(calls.iter().map(brief).collect_vec(), expected);
        self.seen += calls.len();
        calls
    }
}

#[test]
fn an_instance_fires_when_it_comes_to_match_and_only_then() {
    let mut it = Watched::new(&[]);
    it.server.send([order("before", 9, 9000)]);
    it.server.deploy(&alert("Big", "when = 'Amount > 5000'"));
    let change = |id: &str, minutes, amount: u32| json!({"id": id, "at": ago(minutes), "data": {"Amount": amount}});
    let events = [
        order("brief", 9, 1),
        change("brief", 8, 6000),
        change("brief", 7, 2),
        order("small", 9, 5000),
        order("big", 9, 5001),
    ];
    it.server.send(events.clone());
    let call = &it.expect(&["Big fired brief big"])[0];
    assert_eq!(call["instances"][0]["activity"], "Order");
    assert_says(call["url"].as_str().unwrap(), &[&format!("{}/alerts?notice=", it.server.url)]);

    it.server.kill_and_restart();
    it.server.deploy(&alert("Big", "when = 'Amount > 5000'\npriority = 'high'"));
    it.server.send(events.into_iter().chain([
        change("before", 1, 9001),
        change("token", 2, 7000),
        order("history", 100_000, 9000),
    ]));
    it.server.send([json!({"id": "big", "at": ago(20), "data": {"City": "Oslo"}}), change("small", 1, 5000)]);
    it.server.send([json!({"id": "small", "continue": ["token"]}), change("token", 0, 8000)]);
    assert_eq!(it.expect(&["Big fired small"])[0]["priority"], "high");

    let readings = (0..3000)
        .map(|n| json!({"id": "long", "begin": n == 0, "data": {"Amount": if n == 2000 { 6000.125 } else { 1.0 }}}));
    it.server.send(readings);
    it.expect(&["Big fired long"]);
    assert_eq!(it.server.rows("select _events from Order where _id = 'long'"), "3000");
}

#[test]
fn an_instance_fires_when_it_takes_over_a_token_that_makes_it_match() {
    let mut it = Watched::new(&[("Big", "when = 'Amount > 5000'")]);
    it.server.send([json!({"id": "token", "at": ago(1), "data": {"Amount": 9000}})]);
    it.server.send([json!({"id": "A", "at": ago(3), "begin": true, "continue": ["token"]}), order("B", 5, 1)]);
    it.expect(&["Big fired A"]);
    it.server.send([json!({"id": "B", "at": ago(4), "continue": ["token"]})]);
    it.expect(&["Big fired B"]);
}

#[test]
fn a_path_fires_once_in_a_long_history() {
    let mut it = Watched::new(&[("Path", "filter = { field = '_path', op = '=', value = ['Received', 'Shipped'] }")]);
    let chatter =
        |id: &'static str, count| (0..count).map(move |n| json!({"id": id, "data": {"City": format!("{n:0100}")}}));
    let ship = |id: &str| json!({"id": id, "milestone": "Shipped"});
    it.server.send([order("burst", 9, 1), ship("burst")].into_iter().chain(chatter("burst", 40)));
    it.expect(&["Path fired burst"]);
    it.server.send([order("long", 9, 1)].into_iter().chain(chatter("long", 1000)));
    it.server.send([ship("long")]);
    it.expect(&["Path fired long"]);
    it.server.send(chatter("long", 3).chain([order("last", 9, 1), ship("last")]));
    it.expect(&["Path fired last"]);
    assert_eq!(it.server.rows("select _events from Order where _id = 'long'"), "1005");
}

#[test]
fn the_same_instances_fire_however_events_share_commits() {
    let server = Server::with_orders();
    server.deploy("alerts.Big = { activity = 'Order', when = 'Amount > 5', at_most_every = '1 second' }");
    let minutes = Vec::from_iter((0..20).map(ago));
    let event = |way: usize, story: u64, step: u64| {
        let mut random = StdRng::seed_from_u64(100 * story + step);
        let [id, token] = [(); 2].map(|()| format!("{way} {story}-{}", random.random_range(0..3)));
        let mut event = json!({"id": id, "at": minutes[random.random_range(0..20)], "begin": random.random_bool(0.4), "end": random.random_bool(0.2)});
        event["data"] = if random.random_bool(0.6) { json!({"Amount": random.random_range(0..10)}) } else { json!({}) };
        event["continue"] = json!(Vec::from_iter((random.random_bool(0.3) && id != token).then_some(token)));
        event
    };
    for (way, steps_per_commit) in [1, 4, 12].into_iter().enumerate() {
        for steps in &(0..12).chunks(steps_per_commit) {
            server.send(steps.cartesian_product(0..100).map(|(step, story)| event(way, story, step)));
        }
    }
    server.send([order("last", 0, 9)]);
    let client = server.client();
    let fired = || {
        let notices = client.notices(&Default::default()).unwrap().notices;
        notices.iter().flat_map(|it| client.notice(it.number).unwrap().instances).map(|it| it.id).sorted().collect_vec()
    };
    eventually("all are told of", || fired().contains(&"last".into()));
    let fired = fired();
    let [singly, others @ ..] = ["0 ", "1 ", "2 "]
        .map(|way| fired.iter().filter_map(|id| id.strip_prefix(way).map(String::from)).collect_vec());
    assert!(singly.len() > 100);
    assert_eq!(others, [singly.clone(), singly]);
}

#[test]
fn a_total_fires_on_each_crossing_and_not_while_it_stays_over() {
    let mut it = Watched::new(&[("Open", "measure = 'count()'\nwhen = 'Shipped is null'\nabove = 2")]);
    let ship = |id: &str| json!({"id": id, "milestone": "Shipped"});
    it.server.send([order("a", 1, 1), order("b", 1, 1), json!({"id": "orphan"})]);
    for event in [order("c", 1, 1), ship("a"), order("d", 1, 1), order("e", 1, 1)] {
        it.server.send([event]);
    }
    assert_says(it.expect(&["Open fired", "Open fired"])[1]["text"].as_str().unwrap(), &["above 2", "It is 3."]);
    it.server.kill_and_restart();
    it.server.send([order("f", 1, 1)]);
    it.server.send(["b", "c", "d"].map(ship));
    it.server.send(["g", "h", "i", "j", "k"].map(|id| order(id, 1, 1)));
    assert_says(it.expect(&["Open fired"])[0]["text"].as_str().unwrap(), &["It is 7."]);
}

#[test]
fn a_deadline_fires_with_no_event_and_is_resolved() {
    let mut it = Watched::new(&[]);
    it.server.deploy("activities.Order.items.Denied = 'milestone'");
    it.server.send([order("before", 600, 1)]);
    it.server.deploy(&alert(
        "Late",
        "overdue = { from = 'Received', to = 'Shipped', within = '1 hour 3 seconds', unless = ['Denied'] }",
    ));
    let ends = [
        json!({"id": "shipped", "milestone": "Shipped"}),
        json!({"id": "denied", "milestone": "Denied"}),
        json!({"id": "ended", "end": true}),
    ];
    let (at, orphan) = (ago(60), json!({"id": "orphan", "at": ago(90), "milestone": "Received"}));
    let begun = ["late", "private", "shipped", "denied", "ended"]
        .map(|id| json!({"id": id, "at": at, "begin": true, "milestone": "Received"}));
    it.server.send(begun.into_iter().chain(ends).chain([orphan, order("history", 100_000, 1)]));
    it.server.kill_and_restart();
    it.expect(&["Late fired late private"]);
    assert_says(&it.server.ok(&["show", "Order", "late"]), &["overdue: Shipped was due"]);
    let listed = it.server.json(&["overdue"])["deadlines"][0].clone();
    let due = at.parse::<jiff::Timestamp>().unwrap().as_microsecond() + 3_603_000_000;
    assert_eq!(
        (&listed["total"], &listed["instances"][3]["due_at"]),
        (&json!(4), &json!(milepost_model::time::Time(due).to_string()))
    );

    it.server.client().erase("Order", &serde_json::from_value(json!({"id": "private"})).unwrap()).unwrap();
    let stored = ["store.db", "store.db-wal"]
        .map(|name| std::fs::read(it.server.home.path().join("data").join(name)).unwrap_or_default());
    assert!(!String::from_utf8_lossy(&stored.concat()).contains("private"));
    it.server.send([json!({"id": "parent", "begin": true, "at": ago(70), "continue": ["late"]})]);
    it.server.send([json!({"id": "before", "milestone": "Shipped"}), json!({"id": "late", "milestone": "Shipped"})]);
    it.expect(&["Late resolved late"]);
    it.server.write("try.toml", alert("Late", "overdue = { from = 'Received', to = 'Shipped', within = '2 hours' }"));
    assert_eq!(it.server.json(&["alerts", "try", "try.toml"])["Late"]["instances"][0]["id"], "before");
}

#[test]
fn a_notice_is_retried_under_one_id_and_a_burst_is_gathered() {
    let mut it = Watched::new(&[("Big", "when = 'Amount > 5000'\nat_most_every = '3 seconds'")]);
    it.hook.fail(true);
    it.server.send([order("first", 1, 9000)]);
    eventually("it has failed twice", || it.hook.calls(false).len() >= 2);
    it.server.kill_and_restart();
    it.hook.fail(false);
    let id = it.expect(&["Big fired first"])[0]["id"].clone();
    assert!(it.hook.calls(false).iter().all(|call| call["id"] == id));
    let number = id.as_str().unwrap().split('-').next().unwrap();
    eventually("the history shows it", || it.server.ok(&["notices", "show", number]).contains("arrived"));
    assert_says(&it.server.ok(&["notices", "show", number]), &["answered 503", "delivered"]);
    it.server.ok(&["notices", "acknowledge", number]);
    assert_says(&it.server.ok(&["notices", "--open"]), &["no such notices"]);

    (0..30).for_each(|request| it.server.send((0..50).map(|n| order(&format!("{request}-{n}"), 1, 9000))));
    let told = || {
        it.hook
            .calls(true)
            .iter()
            .unique_by(|call| call["id"].to_string())
            .map(|call| call["count"].as_u64().unwrap())
            .collect_vec()
    };
    eventually("all are told of", || told().iter().sum::<u64>() >= 1501);
    assert!(told().iter().sum::<u64>() == 1501 && told().len() < 15, "{:?}", told());
}

#[test]
fn a_firing_that_waits_is_worded_by_the_rule_that_fired() {
    let mut it = Watched::new(&[("Big", "when = 'Amount > 5000'\nat_most_every = '1 hour'")]);
    it.server.send([order("first", 1, 9000)]);
    it.expect(&["Big fired first"]);
    it.server.send([order("second", 1, 9000)]);
    it.server.deploy(&alert("Big", "when = 'Amount < 5'\nat_most_every = '1 second'"));
    assert_says(it.expect(&["Big fired second"])[0]["text"].as_str().unwrap(), &["Amount > 5000"]);
}

#[test]
fn slack_teams_and_files_get_users_text_as_text_and_no_secret_is_shown() {
    let mut it = Watched::new(&[]);
    let url = it.hook.url.clone();
    it.server.write("teams.url", format!("\u{feff}{url}\r\n"));
    it.server.restart_with(|command| command.env("SLACK", &url).env("BROKEN", "not a/SECRET url"));
    it.server.deploy(
        r#"
        channels.slack = { webhook = { env = "SLACK" }, shape = "slack" }
        channels.teams = { webhook = { file = "teams.url" }, shape = "teams" }
        channels.broken = { webhook = { env = "BROKEN" } }
        channels.files = { folder = "out" }
        alerts."<!here>" = { activity = "ServiceInstance", filter = { field = "state", op = "=", value = "failed" }, notify = ["slack", "teams", "files"] }
        "#,
    );
    let failed =
        json!({"service": "S", "instance": "<!channel> *x*", "direction": "in", "message": "m", "error": "down"});
    assert!(run(&mut it.server.command(&["messages", "send", "-"]), failed.to_string().as_bytes()).ok);
    let files =
        || std::fs::read_dir(it.server.home.path().join("out")).into_iter().flatten().map(|file| file.unwrap().path());
    eventually("all have it", || {
        it.hook.calls(true).len() == 2 && files().any(|path| path.extension().unwrap() == "json")
    });
    assert_eq!(
        brief(&serde_json::from_slice(&std::fs::read(files().next().unwrap()).unwrap()).unwrap()),
        "<!here> fired <!channel> *x*"
    );
    let (slack, teams) =
        it.hook.calls(true).into_iter().sorted_by_key(|call| call["blocks"].is_null()).collect_tuple().unwrap();
    assert_eq!((&slack["text"], &slack["blocks"][2]["text"]["type"]), (&json!("&lt;!here&gt;"), &json!("plain_text")));
    assert_eq!(teams["attachments"][0]["content"]["body"][2]["inlines"][0]["text"], "ServiceInstance <!channel> *x*");

    let (refused, exported) =
        (it.server.fails(&["channels", "test", "broken"]), it.server.ok(&["definitions", "export"]));
    assert!(
        refused.contains("no URL") && !refused.contains("SECRET") && exported.contains("env = \"SLACK\""),
        "{refused}{exported}"
    );
    assert_says(&it.server.deploy(&exported), &["Nothing changes"]);
}

#[test]
fn a_rule_that_fails_on_one_instance_still_fires_for_the_others() {
    let mut it = Watched::new(&[("Code", "when = 'cast(City as int) > 5'")]);
    it.server.send(
        [("a", "9"), ("b", "Oslo"), ("c", "7")]
            .map(|(id, city)| json!({"id": id, "begin": true, "data": {"City": city}})),
    );
    it.expect(&["Code fired a c"]);
    assert_says(&it.server.ok(&["alerts"]), &["failing", "fails on some instances"]);
    it.server.ok(&["alerts", "disable", "code"]);
    it.server.send([json!({"id": "d", "begin": true, "data": {"City": "9"}})]);
    it.server.deploy(&alert("Code", "when = 'cast(City as int) > 5'\nmessage = 'Look'"));
    assert_says(&it.server.ok(&["alerts"]), &["disabled"]);
    it.server.ok(&["alerts", "enable", "code"]);
    it.server.send([json!({"id": "e", "begin": true, "data": {"City": "9"}})]);
    it.expect(&["Code fired e"]);
}

#[test]
fn a_trial_tells_what_would_have_fired() {
    let server = Server::with_orders();
    let day = 24 * 60;
    let shipped = |id: &str, minutes| json!({"id": id, "at": ago(minutes), "milestone": "Shipped", "end": true});
    server.send([
        order("a", 20 * day, 1),
        order("b", 19 * day, 9),
        shipped("a", 15 * day),
        order("c", 5 * day, 1),
        order("old", 50 * day, 9),
        shipped("old", 45 * day),
    ]);
    let rules = [
        ("Big", "when = 'Amount > 5'"),
        ("Open", "measure = 'count()'\nwhen = 'Shipped is null'\nabove = 1"),
        ("Daily", "expect = { at_least = 1, by = '24:00' }"),
    ];
    server.write("try.toml", rules.map(|(name, rule)| alert(name, rule)).concat());
    let tried = server.json(&["alerts", "try", "try.toml"]);
    assert_eq!(["Big", "Open", "Daily"].map(|name| tried[name]["count"].as_u64().unwrap()), [1, 2, 27]);
    assert_says(&server.fails(&["alerts", "add", "try.toml"]), &["unknown channel"]);
    server.deploy("channels.hook.folder = 'out'");
    assert_says(&server.ok(&["alerts", "add", "try.toml"]), &["private", "fewer than 1 by 24:00"]);
    server.client().set_user(&serde_json::from_value(json!({"name": "Ann"})).unwrap()).unwrap();
    for _ in 0..2 {
        server.ok(&["alerts", "add", "try.toml", "--public", "--owner", "ann"]);
    }
    server.ok(&["alerts", "delete", "Big"]);
    assert_eq!(
        server.client().alerts().unwrap().alerts.iter().map(|it| (&*it.name, it.public)).collect_vec(),
        [("Open", true), ("Daily", true)]
    );
}

#[test]
fn mistakes_in_alerts_and_channels_are_shown_in_their_place() {
    let server = Server::with_orders();
    for (text, line, phrase) in [
        ("[alerts.A]\nactivity = 'Order'\nwen = 'x'", 3, "did you mean \"when\""),
        ("[alerts.A]\nactivity = 'Order'\nwhen = 'Amont > 1'", 3, "did you mean \"Amount\""),
        ("[alerts.A]\nactivity = 'Order'\nwhen = 'Received < current_date'", 3, "now()"),
        ("[alerts.A]\nrejects = true\nnotify = ['ops']", 3, "unknown channel"),
        (
            "[alerts.A]\nactivity = 'Order'\noverdue = { from = 'Received', to = 'City', within = '1 hour' }",
            3,
            "not a milestone",
        ),
        (
            "[alerts.A]\nactivity = 'Order'\noverdue = { from = 'Received', to = 'Shipped', witin = '1 hour' }",
            3,
            "\"within\"",
        ),
        ("[alerts.A]\nactivity = 'Order'\nexpect = { at_least = 1, by = '9 am' }", 3, "no time of day"),
        ("[alerts.A]\nactivity = 'Order'\nmeasure = 'count()'", 3, "above"),
        ("[alerts.A]\nactivity = 'Order'\nabove = 'many'", 3, "above: invalid type"),
        ("\n[alerts.A]\nactivity = 'Order'", 2, "watches for nothing"),
        ("[channels.c]\nsmtp = 'h'\npassword = 'hunter2'", 3, "cannot stand in the definitions"),
        ("[channels.c]\nshape = 'slack'\nwebhook = 'https://hooks.example/x'", 3, "is a secret"),
        ("[views.V.activities.Order]\n\nrows = 'City = :partner'", 3, "as in Customer = $partner"),
        ("[views.V.activities.Order]\n\nrows = 'City <> $partner'", 3, "can only be compared"),
    ] {
        server.write("wrong.toml", text);
        let ran = run(&mut server.command(&["deploy", "wrong.toml", "--format", "json"]), b"");
        let error = serde_json::from_str::<Value>(&ran.out).unwrap()["errors"][0].clone();
        assert_eq!(error["line"], line, "{text}: {error}");
        assert_says(
            &format!("{}; {}", error["message"].as_str().unwrap(), error["remedy"].as_str().unwrap()),
            &[phrase],
        );
    }
    server.deploy("alerts.A = { activity = 'Order', when = 'Amount > 1' }");
    server.write("break.toml", "activities.Order.items.Amount.removed = true");
    assert_says(&server.fails(&["deploy", "break.toml"]), &["would break alerts.A.when"]);
}
