//! A blocking client for Milepost.
//!
//! ```no_run
//! use milepost_client::Client;
//! use milepost_client::api::{Event, Mode};
//!
//! let client = Client::from_env();
//! let received = Event { begin: true, milestone: Some("Received".into()), ..Event::new("Order", "PO-1") };
//! let receipt = client.send(&[received.with("City", "Redmond")], Mode::Direct)?;
//! assert!(receipt.rejected.is_empty());
//! # Ok::<(), milepost_client::Error>(())
//! ```

mod access;
mod alerts;
mod feeds;
mod messages;
mod stream;
mod transport;

use std::borrow::Cow;
use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
pub use milepost_api as api;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::stream::{BufferedStream, Trouble};
use self::transport::{Call, Transport};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The server answered with an error.
    #[error("{}", .0.detail)]
    Refused(api::Problem),
    /// No usable answer came. Events may or may not have been taken.
    #[error("no answer from Milepost at {url}: {cause}")]
    Connection { url: String, cause: String },
}

/// Where a server on this machine leaves a token for the user who started it.
pub fn local_token_file(port: u16) -> Option<PathBuf> {
    Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("milepost").join(format!("{port}.token")))
}

/// The time, and later than any given before, so that events keep their order when the clock is coarse or goes back.
fn next_stamp() -> Timestamp {
    static LAST: AtomicI64 = AtomicI64::new(0);
    let now = Timestamp::now();
    let later = |last: i64| now.as_microsecond().max(last + 1);
    Timestamp::from_microsecond(later(LAST.update(Ordering::Relaxed, Ordering::Relaxed, later))).unwrap_or(now)
}

fn stamped(event: api::Event) -> api::Event {
    api::Event { at: event.at.or_else(|| Some(next_stamp().to_string())), ..event }
}

/// Cheap to clone, and clones share their connections.
#[derive(Clone)]
pub struct Client(Transport);

fn segment(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, NON_ALPHANUMERIC)
}

/// An activity as a view shows it, or with no view the whole of it.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub view: Option<&'a str>,
    pub activity: &'a str,
}

impl Subject<'_> {
    /// It still needs its `search` or its `pivot`.
    pub fn feed_query(self) -> api::FeedQuery {
        api::FeedQuery { view: self.view.map(String::from), activity: Some(self.activity.into()), ..Default::default() }
    }

    fn path(self) -> String {
        match self.view {
            Some(view) => format!("/api/v1/views/{}", segment(view)),
            None => format!("/api/v1/activities/{}", segment(self.activity)),
        }
    }
}

impl Client {
    /// Without a URL, the default address. Without a token, that of a server which this user runs on this machine.
    pub fn new(url: Option<&str>, token: Option<&str>) -> Self {
        Self(Transport::new(url, token))
    }

    /// Reads `MILEPOST_URL` and `MILEPOST_TOKEN`.
    pub fn from_env() -> Self {
        Self::new(std::env::var("MILEPOST_URL").ok().as_deref(), std::env::var("MILEPOST_TOKEN").ok().as_deref())
    }

    /// How long sending goes on retrying while the server is busy or restarting. One minute by default.
    #[must_use]
    pub fn with_patience(mut self, patience: std::time::Duration) -> Self {
        self.0.patience = patience;
        self
    }

    /// For a thread that must end when it is asked to, whatever the server does.
    fn impatient(mut self) -> Self {
        (self.0.patience, self.0.time_limit) = (std::time::Duration::ZERO, Some(std::time::Duration::from_secs(30)));
        self
    }

    /// Events with no `at` get the time of this call. Rejected events are not an error: they are listed in the
    /// receipt, and kept by the server.
    pub fn send(&self, events: &[api::Event], mode: api::Mode) -> Result<api::Receipt> {
        let dated =
            events.iter().map(|it| if it.at.is_some() { Cow::Borrowed(it) } else { Cow::Owned(stamped(it.clone())) });
        self.send_json(&self.0.encode(&Vec::from_iter(dated))?, mode)
    }

    /// Sends a JSON array or NDJSON. Retries carry one idempotency key, so no event is taken twice.
    pub fn send_json(&self, body: &[u8], mode: api::Mode) -> Result<api::Receipt> {
        self.write("events", body, mode)
    }

    fn write(&self, what: &str, body: &[u8], mode: api::Mode) -> Result<api::Receipt> {
        self.write_once(what, body, mode, &format!("{:032x}", rand::random::<u128>()))
    }

    fn write_once(&self, what: &str, body: &[u8], mode: api::Mode, key: &str) -> Result<api::Receipt> {
        let path = format!("/api/v1/{what}?mode={mode}");
        self.0.decode(self.0.call_patiently(Call { path: &path, body: Some(body), idempotency_key: Some(key) })?)
    }

    pub fn rejects(&self, query: &api::RejectsQuery) -> Result<api::Rejects> {
        self.get("/api/v1/rejects", query)
    }

    pub fn replay(&self, request: &api::Replay) -> Result<api::Receipt> {
        self.post("/api/v1/rejects/replay", request)
    }

    pub fn discard(&self, request: &api::Discard) -> Result<api::Discarded> {
        self.post("/api/v1/rejects/discard", request)
    }

    pub fn close(&self, activity: &str, request: &api::Close) -> Result<api::Closed> {
        self.post(&format!("/api/v1/activities/{}/close", segment(activity)), request)
    }

    pub fn instance(&self, activity: &str, id: &str, query: &api::InstanceQuery) -> Result<api::Instance> {
        self.get(&format!("/api/v1/activities/{}/instances/{}", segment(activity), segment(id)), query)
    }

    pub fn find(&self, query: &api::FindQuery) -> Result<api::Found> {
        self.get("/api/v1/find", query)
    }

    pub fn attention(&self, query: &api::AttentionQuery) -> Result<api::Attention> {
        self.get("/api/v1/attention", query)
    }

    pub fn sql(&self, sql: &str) -> Result<api::Table> {
        self.0.decode(self.export(sql, api::TableFormat::Json)?)
    }

    /// Streams a query's result. If the query fails midway, so does reading.
    pub fn export(&self, sql: &str, format: api::TableFormat) -> Result<impl Read + use<>> {
        self.post_for_body("/api/v1/sql", &api::Sql { sql: sql.into(), limit: None, format })
    }

    pub fn views(&self) -> Result<api::Views> {
        self.get("/api/v1/views", &())
    }

    pub fn pivot(&self, subject: Subject<'_>, request: &api::Pivot) -> Result<api::Pivoted> {
        self.0.decode(self.export_pivot(subject, &api::Pivot { format: api::TableFormat::Json, ..request.clone() })?)
    }

    /// Streams the result in the request's format.
    pub fn export_pivot(&self, subject: Subject<'_>, request: &api::Pivot) -> Result<impl Read + use<>> {
        let request = api::Pivot { activity: Some(subject.activity.into()), ..request.clone() };
        self.post_for_body(&format!("{}/pivot", subject.path()), &request)
    }

    /// One page.
    pub fn search(&self, subject: Subject<'_>, request: &api::Search) -> Result<api::Matches> {
        self.0.decode(self.export_search(subject, &api::Search { format: api::TableFormat::Json, ..request.clone() })?)
    }

    /// Streams the result in the request's format.
    pub fn export_search(&self, subject: Subject<'_>, request: &api::Search) -> Result<impl Read + use<>> {
        let request = api::Search { activity: Some(subject.activity.into()), ..request.clone() };
        self.post_for_body(&format!("{}/search", subject.path()), &request)
    }

    pub fn map(&self, subject: Subject<'_>, query: &api::MapQuery, scope: &api::Scope) -> Result<api::ProcessMap> {
        let activity = subject.view.map(|_| format!("/activities/{}", segment(subject.activity))).unwrap_or_default();
        self.post(&self.with_query(&format!("{}{activity}/map", subject.path()), query)?, scope)
    }

    pub fn notes(&self, query: &api::NotesQuery) -> Result<api::Notes> {
        self.get("/api/v1/notes", query)
    }

    pub fn add_note(&self, request: &api::NewNote) -> Result<api::Note> {
        self.post("/api/v1/notes", request)
    }

    pub fn resolve_note(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/notes/{number}/resolve"), &()).map(drop)
    }

    pub fn delete_note(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/notes/{number}/delete"), &()).map(drop)
    }

    pub fn saved(&self) -> Result<api::SavedList> {
        self.get("/api/v1/saved", &())
    }

    /// Replaces one of the same name, kind, view and activity.
    pub fn save(&self, request: &api::Saving) -> Result<api::Saved> {
        self.post("/api/v1/saved", request)
    }

    pub fn delete_saved(&self, number: u64) -> Result<()> {
        self.post_for_body(&format!("/api/v1/saved/{number}/delete"), &()).map(drop)
    }

    /// A link that opens the portal signed in, once.
    pub fn sign_in_link(&self) -> Result<String> {
        let api::SignInCode { code, .. } = self.post("/api/v1/sign-in-codes", &())?;
        Ok(api::sign_in_link(&self.0.url, &code))
    }

    /// Returns when archiving and purging are done.
    pub fn maintain(&self) -> Result<api::Maintained> {
        self.post("/api/v1/maintain", &())
    }

    pub fn erase(&self, activity: &str, request: &api::Erase) -> Result<api::Erased> {
        self.post(&format!("/api/v1/activities/{}/erase", segment(activity)), request)
    }

    pub fn status(&self) -> Result<api::Status> {
        self.get("/api/v1/status", &())
    }

    pub fn retire(&self, source: &str) -> Result<()> {
        self.post_for_body("/api/v1/sources/retire", &api::Retire { source: source.into() }).map(drop)
    }

    pub fn activities(&self) -> Result<api::Activities> {
        self.get("/api/v1/activities", &())
    }

    pub fn deploy(&self, request: &api::Deploy) -> Result<api::Deployed> {
        self.post("/api/v1/definitions", request)
    }

    /// The definitions as TOML.
    pub fn definitions(&self, query: &api::ExportQuery) -> Result<String> {
        std::io::read_to_string(self.get_body("/api/v1/definitions", query)?).map_err(|error| self.0.failed(error))
    }

    pub fn versions(&self) -> Result<api::Versions> {
        self.get("/api/v1/definitions/versions", &())
    }

    pub fn roll_back(&self, request: &api::Rollback) -> Result<api::Deployed> {
        self.post("/api/v1/definitions/rollback", request)
    }

    fn get<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        self.0.decode(self.get_body(path, query)?)
    }

    fn get_body(&self, path: &str, query: &impl Serialize) -> Result<transport::Reply> {
        self.0.call(Call { path: &self.with_query(path, query)?, body: None, idempotency_key: None })
    }

    fn with_query(&self, path: &str, query: &impl Serialize) -> Result<String> {
        Ok(format!("{path}?{}", serde_urlencoded::to_string(query).map_err(|error| self.0.failed(error))?))
    }

    fn post<T: DeserializeOwned>(&self, path: &str, request: &impl Serialize) -> Result<T> {
        self.0.decode(self.post_for_body(path, request)?)
    }

    fn post_for_body(&self, path: &str, request: &impl Serialize) -> Result<transport::Reply> {
        self.0.call(Call { path, body: Some(&self.0.encode(request)?), idempotency_key: None })
    }
}
