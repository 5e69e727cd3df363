//! What an alert watches for, and the channels that its notices take. Deployed files have the same keys.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Filter, Members, Scalar, words};

words! {
    Priority {
        Low = "low",
        #[default]
        Medium = "medium",
        High = "high",
    }
}

words! {
    /// Which key of a rule says what it watches for.
    AlertKind {
        /// `when`, `filter` or `slice` alone: an instance comes to match.
        #[default]
        Match = "match",
        Overdue = "overdue",
        Measure = "measure",
        Expect = "expect",
        Silent = "silent",
        Backlog = "backlog",
        Rejects = "rejects",
    }
}

/// At most one of `overdue`, `measure`, `expect`, `silent`, `backlog_above` and `rejects`. The last three are about the
/// server, and take no view or activity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AlertRule {
    /// Without one, the whole activity.
    pub view: Option<String>,
    pub activity: Option<String>,
    /// A SQL condition. With `overdue`, `measure` or `expect`, it narrows the instances, as do the next two.
    pub when: Option<String>,
    pub filter: Option<Filter>,
    #[schema(value_type = HashMap<String, Scalar>)]
    pub slice: Members,
    /// Replaces the view's time zone.
    pub zone: Option<String>,
    pub overdue: Option<Overdue>,
    /// One of the view's measures, or any such as `sum(Amount)`. It needs `above` or `below`.
    pub measure: Option<String>,
    pub above: Option<f64>,
    pub below: Option<f64>,
    /// For a measure, such as `1 hour`. Without `time`, it is a pivot's window.
    pub window: Option<String>,
    /// The milestone that must lie in the window.
    pub time: Option<String>,
    pub expect: Option<Expect>,
    pub silent: Option<Silent>,
    /// In events.
    pub backlog_above: Option<u64>,
    pub rejects: bool,
    /// Older events and deadlines are history, and fire nothing. `30 days` by default.
    pub ignore_older_than: Option<String>,
    /// Gathers what fires into one notice this often. By default 20 go at once and then one a minute, but for
    /// `rejects` one an hour.
    pub at_most_every: Option<String>,
    /// Goes into each notice.
    pub message: String,
    pub priority: Priority,
    /// Channels.
    pub notify: Vec<String>,
    /// True by default.
    pub enabled: Option<bool>,
}

/// An active instance has reached `from`, and not `to` in time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Overdue {
    pub from: String,
    pub to: String,
    /// Such as `4 hours`.
    pub within: String,
    /// Counts working time.
    pub calendar: Option<String>,
    /// Milestones that call the deadline off.
    #[serde(default)]
    pub unless: Vec<String>,
}

/// Too few instances have come by a time of day.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    pub at_least: u64,
    /// Such as `09:00`.
    pub by: String,
    /// When counting starts: `00:00` by default. A time that is not before `by` is on the day before.
    pub since: Option<String>,
    /// What counts as coming. The first event by default.
    pub milestone: Option<String>,
    /// Such as `mon-fri`. Every day by default.
    pub days: Option<String>,
    /// Only its working days, and in its zone.
    pub calendar: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Silent {
    /// Any source by default.
    pub source: Option<String>,
    /// Such as `30 minutes`. By default, as long as makes the status call it silent.
    #[serde(rename = "for")]
    pub period: Option<String>,
}

impl AlertRule {
    /// Every kind that it has a key for.
    pub fn kinds(&self) -> impl Iterator<Item = AlertKind> {
        let given = [
            (self.overdue.is_some(), AlertKind::Overdue),
            (self.measure.is_some(), AlertKind::Measure),
            (self.expect.is_some(), AlertKind::Expect),
            (self.silent.is_some(), AlertKind::Silent),
            (self.backlog_above.is_some(), AlertKind::Backlog),
            (self.rejects, AlertKind::Rejects),
        ];
        given.into_iter().filter_map(|(is_given, kind)| is_given.then_some(kind))
    }

    pub fn kind(&self) -> AlertKind {
        self.kinds().next().unwrap_or_default()
    }
}

impl AlertKind {
    pub fn is_about_server(self) -> bool {
        matches!(self, Self::Silent | Self::Backlog | Self::Rejects)
    }
}

/// Where the server finds a secret: in one of its environment variables, or in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Secret {
    Env(String),
    File(String),
}

impl Secret {
    /// Read for each use, so a file can be replaced while the server runs.
    pub fn reveal(&self) -> Result<String, String> {
        let found = match self {
            Self::Env(name) => std::env::var(name).map_err(|_| format!("the server's environment has no {name}")),
            Self::File(path) => {
                std::fs::read_to_string(path).map_err(|error| format!("cannot read {path} as UTF-8: {error}"))
            }
        };
        found.map(|text| text.trim_start_matches('\u{feff}').trim().into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a URL, or where to find it, like { env = \"NAME\" }")]
pub enum Address {
    Plain(String),
    Secret(Secret),
}

words! {
    /// What a webhook is sent.
    Shape {
        #[default]
        Json = "json",
        Slack = "slack",
        Teams = "teams",
    }
}

words! {
    Encryption {
        #[default]
        StartTls = "starttls",
        Tls = "tls",
        None = "none",
    }
}

/// Exactly one of `webhook`, `smtp` and `folder`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Channel {
    /// Slack's and Teams's are secrets.
    pub webhook: Option<Address>,
    pub shape: Shape,
    /// Signs a webhook.
    pub secret: Option<Secret>,
    /// A host, or `host:port`.
    pub smtp: Option<String>,
    pub encryption: Encryption,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub from: Option<String>,
    /// Subscribers get their own mail besides.
    pub to: Vec<String>,
    /// On the server. Each notice becomes a JSON file.
    pub folder: Option<String>,
}
