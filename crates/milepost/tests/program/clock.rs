//! Alerts under a clock that the tests set, with a real SMTP server and a webhook receiver that checks signatures.
//!
//! `MILEPOST_FAKETIME` names libfaketime, and `MILEPOST_PYTHON` a Python that has `aiosmtpd` and `standardwebhooks`.

use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::Duration;

use itertools::Itertools;
use milepost_client::api::Mode;
use serde_json::{Value, json};

use crate::access::PASSWORD;
use crate::portal::{SignedIn, try_password};
use crate::receiver::brief;
use crate::running::{Server, assert_says, eventually};

/// The clocks in Berlin go forward on Sunday, March 30th.
const FRIDAY: &str = "28T14:00";
const EVERY_KIND: [(&str, &str); 9] = [
    ("Big", "activity = 'Order', when = 'Amount > 5000'"),
    ("Aged", "activity = 'Order', when = \"Shipped is null and Received < now() - interval '1 day'\""),
    ("Late", "activity = 'Order', overdue = { from = 'Received', to = 'Shipped', within = '4 hours' }"),
    (
        "Slow",
        "activity = 'Order', overdue = { from = 'Received', to = 'Shipped', within = '4 hours', calendar = 'Office' }",
    ),
    ("Lull", "activity = 'Order', measure = 'sum(Amount)', window = '8 hours', time = 'Received', below = 1"),
    ("Night", "activity = 'Order', zone = 'Europe/Berlin', expect = { at_least = 1, by = '02:30', days = 'sun' }"),
    ("Quiet", "silent = { source = 'billing', for = '10 hours' }"),
    ("Backlog", "backlog_above = 10000"),
    ("Rejects", "rejects = true"),
];

struct Timed {
    server: Server,
    told: Vec<String>,
}

/// In March 2031, and UTC.
fn at(time: &str) -> String {
    format!("2031-03-{time}:00Z")
}

fn under_clock<'c>(command: &'c mut Command, home: &std::path::Path) -> &'c mut Command {
    command
        .env("LD_PRELOAD", std::env::var("MILEPOST_FAKETIME").unwrap())
        .env("FAKETIME_TIMESTAMP_FILE", home.join("clock"));
    command
        .env("FAKETIME_NO_CACHE", "1")
        .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
        .env("SSL_CERT_FILE", home.join("mail.crt"))
}

impl Timed {
    fn new() -> Self {
        let mut timed = Self { server: Server::with_orders(), told: Vec::new() };
        timed.server.certify("mail");
        timed.set_clock(FRIDAY);
        timed.kill();
        timed.server.deploy("calendars.Office = { zone = 'Europe/Berlin', hours = { mon-fri = '08:00-17:00' } }\nactivities.Invoice.items = {}");
        timed
    }

    fn set_clock(&self, time: &str) {
        let ahead = at(time).parse::<jiff::Timestamp>().unwrap().as_second() - jiff::Timestamp::now().as_second();
        std::fs::rename(self.server.write("clock.new", format!("{ahead:+}\n")), self.server.home.path().join("clock"))
            .unwrap();
    }

    fn kill(&mut self) {
        let home = self.server.home.path().to_owned();
        self.server.restart_with(|command| under_clock(command, &home).env("MAIL_PASSWORD", "mail password"));
    }

    fn notices(&self) -> Vec<Value> {
        serde_json::from_value(self.server.json(&["notices"])["notices"].clone()).unwrap()
    }

    /// These have been added to the notices, and after a while still no other has.
    #[track_caller]
    fn expect(&mut self, more: &[&str]) {
        self.told.extend(more.iter().map(ToString::to_string));
        eventually(&format!("{more:?} have fired"), || self.notices().len() >= self.told.len());
        std::thread::sleep(Duration::from_millis(1500));
        assert_eq!(
            self.notices().iter().map(brief).sorted().collect_vec(),
            self.told.iter().cloned().sorted().collect_vec()
        );
    }
}

struct Receivers(Child);

impl Drop for Receivers {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

/// Gives the ports, on which nothing listens yet.
fn deploy_every_kind(server: &Server) -> [String; 2] {
    let [smtp, hook] = [(); 2]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|it| it.local_addr().unwrap().port().to_string());
    server.write("hook.secret", "whsec_bWlsZXBvc3QgdGVzdCBrZXkgb2YgMzIgYnl0ZXMhISE=");
    let mail = "user = 'milepost', password = { env = 'MAIL_PASSWORD' }, from = 'Milepost <m@example.com>', to = ['desk@example.com']";
    let channels = format!(
        "channels.mail = {{ smtp = '127.0.0.1:{smtp}', {mail} }}\nchannels.hook = {{ webhook = 'http://127.0.0.1:{hook}', secret = {{ file = 'hook.secret' }} }}"
    );
    server.deploy(&format!(
        "{channels}\n{}",
        EVERY_KIND.map(|(name, rule)| format!("alerts.{name} = {{ {rule}, notify = ['mail', 'hook'] }}\n")).concat()
    ));
    [smtp, hook]
}

#[test]
#[ignore = "needs MILEPOST_FAKETIME and MILEPOST_PYTHON"]
fn every_kind_fires_once_across_resends_kills_and_clock_changes_and_arrives() {
    let mut it = Timed::new();
    let order = |id: &str, amount: u32| json!({"id": id, "at": at(FRIDAY), "begin": true, "milestone": "Received", "data": {"Amount": amount}});
    let shipped = json!({"id": "prompt", "at": at(FRIDAY), "milestone": "Shipped"});
    it.server.send([
        order("prompt", 1),
        shipped.clone(),
        json!({"activity": "Invoice", "id": "1", "source": "billing"}),
    ]);
    let ports = deploy_every_kind(&it.server);
    it.server
        .client()
        .set_user(
            &serde_json::from_value(
                json!({"name": "ann", "password": PASSWORD, "email": "ann@example.com", "rights": {"operator": true}}),
            )
            .unwrap(),
        )
        .unwrap();
    let ann = SignedIn::from(try_password(&it.server, "ann", PASSWORD));
    assert_eq!(ann.ask(&it.server, "POST", "/api/v1/alerts/1/subscribe", r#"{"subscribed": true}"#).status, 200);
    let events = [order("A", 9000), order("prompt", 1), shipped];
    it.server.send(events.clone());
    it.server.client().send_json(b"{}", Mode::Direct).unwrap();
    it.server.send((0..60_000).map(|n| json!({"activity": "Invoice", "id": n})));
    it.expect(&["Big fired A", "Rejects fired", "Backlog fired"]);

    let (home, mut python) =
        (it.server.home.path().to_owned(), Command::new(std::env::var("MILEPOST_PYTHON").unwrap()));
    let mut receivers = None;
    let steps: [(&str, &[&str]); 9] = [
        ("28T17:59", &[]),
        ("28T18:01", &["Late fired A"]),
        ("29T14:30", &["Aged fired A", "Lull fired", "Quiet fired"]),
        ("30T00:29", &[]),
        ("30T01:31", &["Night fired"]),
        ("31T07:59", &[]),
        ("31T08:01", &["Slow fired A"]),
        ("28T14:30", &[]),
        ("31T09:00", &[]),
    ];
    for (time, fired) in steps {
        it.set_clock(time);
        it.expect(fired);
        it.kill();
        it.server.send(events.clone());
        if time == "30T00:29" {
            receivers = Some(Receivers(
                under_clock(&mut python, &home)
                    .current_dir(&home)
                    .args(["-c", include_str!("receivers.py")])
                    .args(&ports)
                    .spawn()
                    .unwrap(),
            ));
        }
    }
    it.server.send([json!({"id": "A", "at": at("31T09:00"), "milestone": "Shipped"})]);
    it.expect(&["Late resolved A", "Slow resolved A"]);

    let is_delivered =
        |notice: &Value| notice["deliveries"].as_array().unwrap().iter().all(|it| it["state"] == "delivered");
    eventually("all have arrived", || it.notices().iter().all(is_delivered));
    drop(receivers);
    check_received(&it);
}

fn check_received(it: &Timed) {
    assert_says(&it.notices().last().unwrap()["deliveries"].to_string(), &["mail through", "was not reached"]);
    let received = std::fs::read_to_string(it.server.home.path().join("received.ndjson")).unwrap();
    let received =
        received.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).unique_by(|it| it["id"].to_string());
    let (mails, calls): (Vec<_>, Vec<_>) = received.partition(|it| it["to"].is_array());
    assert_eq!(calls.iter().map(brief).sorted().collect_vec(), it.told.iter().cloned().sorted().collect_vec());
    let subjects = |to: &str| {
        mails.iter().filter(|it| it["to"] == json!([to])).map(|it| it["subject"].as_str().unwrap()).sorted().join(", ")
    };
    let all = "Aged, Backlog, Big, Late, Late: resolved, Lull, Night, Quiet, Rejects, Slow, Slow: resolved";
    assert_eq!([subjects("desk@example.com"), subjects("ann@example.com")], [all, "Big"]);
    assert_says(
        mails.iter().find(|it| it["subject"] == "Big").unwrap()["text"].as_str().unwrap(),
        &["Order A", "/alerts?notice="],
    );
}

#[test]
#[ignore = "needs MILEPOST_FAKETIME"]
fn an_outage_gives_one_notice_that_names_the_silent_source() {
    let mut it = Timed::new();
    it.server.deploy(&format!("alerts.Late = {{ {} }}", EVERY_KIND[2].1));
    let order = |id: &str, time: &str| json!({"id": id, "at": at(time), "begin": true, "milestone": "Received"});
    let ship = |id: &str| json!({"id": id, "milestone": "Shipped", "source": "wms"});
    it.server.send([
        order("prompt", FRIDAY),
        ship("prompt"),
        order("A", "28T13:00"),
        order("B", "28T13:10"),
        order("C", "28T13:40"),
    ]);
    it.server.send([order("D", "28T13:50"), order("E", FRIDAY)]);
    it.server.process.kill().unwrap();
    it.set_clock("28T17:30");
    it.kill();
    it.expect(&["Late fired A B"]);
    assert_says(it.notices()[0]["text"].as_str().unwrap(), &["The source wms, which reports Shipped, has been silent"]);
    for time in ["28T17:45", "28T19:00"] {
        it.set_clock(time);
        it.expect(&[]);
    }
    it.server.send([ship("A"), ship("C")]);
    it.expect(&["Late resolved A"]);
    it.set_clock("28T19:02");
    it.expect(&["Late fired D E"]);
}
