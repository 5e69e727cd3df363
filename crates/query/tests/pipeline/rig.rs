//! An engine and its queries on a temporary folder, behind blocking calls.

use std::sync::Arc;
use std::time::{Duration, Instant};

use milepost_api::*;
use milepost_engine::{Caller, Engine, Result, Settings};
use milepost_query::{Chunks, Limits, Queries, Subject};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub const ORDERS: &str = r#"
[activities.Order]
keys = ["Ref"]
[activities.Order.items]
Received = "milestone"
Shipped = "milestone"
Ref = "text"
City = "text"
Quantity = "integer"
Amount = "decimal"
[activities.Invoice.items]
Total = "decimal"
"#;

const LIMITS: Limits = Limits { time: Duration::from_secs(60), memory_bytes: 256 << 20 };

pub struct Rig {
    pub queries: Queries,
    pub engine: Arc<Engine>,
    pub runtime: Runtime,
    settings: Settings,
    pub folder: TempDir,
}

/// Seals almost every group, folds requests in pieces, and writes a segment after almost every commit.
pub fn cramped() -> Settings {
    Settings { changed_rows_bytes: 100, seal_bytes: 40, batch_record_bytes: 300, ..Settings::default() }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` run more cases, or other ones.
pub fn config(cases: u32) -> Config {
    let (usual, given) = (Config::default(), |name| std::env::var_os(name).is_some());
    Config {
        cases: if given("PROPTEST_CASES") { usual.cases } else { cases },
        rng_seed: if given("PROPTEST_RNG_SEED") { usual.rng_seed } else { RngSeed::Fixed(4711) },
        failure_persistence: None,
        max_shrink_time: 60_000,
        ..usual
    }
}

fn subject() -> Subject {
    Subject { view: Some("V".into()), activity: Some("Order".into()) }
}

pub fn parsed<T: serde::de::DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).unwrap()
}

pub fn sorted<T: Ord>(mut list: Vec<T>) -> Vec<T> {
    list.sort();
    list
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, phrase: &str) {
    let told = format!("{:?}", outcome.unwrap_err());
    assert!(told.contains(phrase), "{phrase:?} is not in {told}");
}

pub fn eventually(what: &str, check: impl Fn() -> bool) {
    let started = Instant::now();
    while !check() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Rig {
    pub fn new() -> Self {
        Self::with(ORDERS, Settings::default())
    }

    pub fn with(definitions: &str, settings: Settings) -> Self {
        let rig = Self::open(tempfile::tempdir().unwrap(), settings);
        rig.deploy(definitions).unwrap();
        rig
    }

    pub fn open(folder: TempDir, settings: Settings) -> Self {
        Self::around(Engine::open(&folder.path().join("a b%#/.."), settings.clone()).unwrap(), folder, settings)
    }

    pub fn around(engine: Engine, folder: TempDir, settings: Settings) -> Self {
        let engine = Arc::new(engine);
        let queries = Queries::new(engine.clone(), &folder.path().join("scratch"), LIMITS).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        Self { queries, engine, runtime, settings, folder }
    }

    pub fn limited(mut self, limits: Limits) -> Self {
        self.queries = Queries::new(self.engine.clone(), &self.folder.path().join("scratch"), limits).unwrap();
        self
    }

    pub fn stop(self) -> (TempDir, Settings) {
        (self.folder, self.settings)
    }

    pub fn restart(self) -> Self {
        let (folder, settings) = self.stop();
        Self::open(folder, settings)
    }

    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    pub fn deploy(&self, text: &str) -> Result<Deployed> {
        self.run(
            self.queries
                .deploy(Deploy { files: vec![File { name: "test.toml".into(), text: text.into() }], dry_run: false }),
        )
    }

    pub fn send_text(&self, body: &str, mode: Mode) -> Result<Receipt> {
        self.run(self.engine.send(Caller::admin().into(), body.to_owned(), mode, None))
    }

    /// Events that name no activity are orders. All must be accepted.
    pub fn send(&self, events: impl IntoIterator<Item = Value>) {
        self.send_in(Mode::Direct, events);
    }

    pub fn send_in(&self, mode: Mode, events: impl IntoIterator<Item = Value>) {
        let complete = |mut event: Value| {
            event.as_object_mut().unwrap().entry("activity").or_insert("Order".into());
            event
        };
        let receipt = self.send_text(&Value::from_iter(events.into_iter().map(complete)).to_string(), mode).unwrap();
        assert_eq!(receipt.rejected, []);
    }

    fn text(&self, query: impl Future<Output = Result<Chunks>>) -> Result<String> {
        self.run(async {
            let (mut chunks, mut bytes) = (query.await?, Vec::new());
            while let Some(chunk) = chunks.next().await? {
                bytes.extend(chunk);
            }
            Ok(String::from_utf8(bytes).unwrap())
        })
    }

    pub fn export(&self, sql: &str, format: TableFormat) -> Result<String> {
        self.text(self.queries.sql(Sql { sql: sql.into(), limit: None, format }))
    }

    /// This and the next two are about orders in the view `V`, and take and give the API's JSON.
    pub fn pivot(&self, request: Value) -> Result<Value> {
        self.text(self.queries.pivot(subject(), parsed(&request.to_string()))).map(|text| parsed(&text))
    }

    pub fn search(&self, request: Value) -> Result<Value> {
        self.text(self.queries.search(subject(), parsed(&request.to_string()))).map(|text| parsed(&text))
    }

    pub fn map(&self, scope: Value) -> Value {
        let map = self.run(self.queries.map(subject(), MapQuery::default(), parsed(&scope.to_string())));
        serde_json::to_value(map.unwrap()).unwrap()
    }

    /// The first column of every page of a search.
    pub fn pages(&self, mut request: Value) -> Vec<String> {
        let mut found = Vec::new();
        loop {
            let page = self.search(request.clone()).unwrap();
            found.extend(page["rows"].as_array().unwrap().iter().map(|row| row[0].as_str().unwrap().to_owned()));
            request["after"] = page["next"].clone();
            if page["next"].is_null() {
                return found;
            }
        }
    }

    /// Gives how many instances were archived, and how many purged.
    pub fn maintain(&self) -> (u64, u64) {
        self.run(self.engine.maintain()).map(|done| (done.archived, done.purged)).unwrap()
    }

    /// Moves every finished order to the archive, and leaves later ones online.
    pub fn archive(&self) {
        self.deploy("activities.Order.online_window = '0 seconds'").unwrap();
        self.maintain();
        self.deploy("activities.Order.online_window = '6 months'").unwrap();
    }

    /// The rows as CSV lines.
    pub fn rows(&self, sql: &str) -> Vec<String> {
        self.export(sql, TableFormat::RawCsv).unwrap().lines().skip(1).map(String::from).collect()
    }

    pub fn instance(&self, activity: &str, id: &str, query: InstanceQuery) -> Result<Instance> {
        self.run(self.queries.instance(activity.into(), id.into(), query))
    }

    pub fn order(&self, id: &str) -> Instance {
        self.instance("Order", id, InstanceQuery::default()).unwrap()
    }

    /// Each hit as its ID and what matched.
    pub fn find(&self, text: &str, depth: Depth) -> Vec<String> {
        let found = self
            .run(self.queries.find(FindQuery { q: text.into(), depth: Some(depth), ..FindQuery::default() }))
            .unwrap();
        found.hits.iter().map(|hit| format!("{} {}", hit.standing.id, hit.matched)).collect()
    }

    pub fn rejects(&self) -> Vec<Reject> {
        self.run(self.engine.rejects(&Caller::admin(), RejectsQuery::default())).unwrap().rejects
    }

    pub fn wait_for_segment(&self) {
        let written = || {
            let state = self.engine.state();
            let table = state.table(state.activity("Order").unwrap().no);
            table.segments.iter().all(|segment| segment.file().is_some() && segment.pages().next().is_none())
        };
        eventually("every row is in a file", written);
    }
}

/// Midnight, `days` into 2027.
pub fn day(days: i64) -> String {
    milepost_model::time::Time(1_798_761_600_000_000 + days * 86_400_000_000).to_string()
}
