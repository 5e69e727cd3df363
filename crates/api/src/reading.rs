//! Reading instances: one at a time, by search, and in SQL.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Reference, Scalar, words};

words! {
    InstanceStatus {
        /// It has begun, and some ID has not ended.
        #[default]
        Active = "active",
        Completed = "completed",
        /// No event has begun it.
        Orphan = "orphan",
    }
}

/// Where an instance stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Standing {
    pub activity: String,
    pub id: String,
    pub status: InstanceStatus,
    pub first_at: String,
    pub last_at: String,
    pub event_count: u64,
    /// Its events are in the archive.
    pub archived: bool,
    /// The milestone with the latest time.
    pub last_milestone: Option<String>,
    /// The IDs and tokens that have no `end` yet.
    pub waiting_for: Vec<String>,
    /// What keeps it from being completed, in words.
    pub lacks: Vec<String>,
    /// The first 100.
    pub conflicts: Vec<Conflict>,
    /// Only a service instance that has failed has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Conflict {
    /// `second-parent`, `cycle` or `begins-disagree`.
    pub kind: String,
    pub message: String,
    pub remedy: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Instance {
    #[serde(flatten)]
    pub standing: Standing,
    #[serde(flatten)]
    pub story: Story,
}

/// Serde's `flatten` buffers values, which would round decimals. So both halves read the same text.
impl<'de> Deserialize<'de> for Instance {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<serde_json::value::RawValue>::deserialize(deserializer)?;
        let read =
            || Ok(Self { standing: serde_json::from_str(json.get())?, story: serde_json::from_str(json.get())? });
        read().map_err(|error: serde_json::Error| serde::de::Error::custom(error))
    }
}

/// What is known about an instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Story {
    /// The other IDs that it has had.
    pub tokens: Vec<String>,
    /// The items that have a value.
    pub data: IndexMap<String, Scalar>,
    /// The milestones in `data`, earliest first.
    pub milestones: Vec<String>,
    /// The milestones passed, as the process map counts them: in order and with repeats. The last 100.
    pub steps: Vec<PassedStep>,
    /// One page of the history, in order.
    pub events: Vec<RecordedEvent>,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
    pub related: Vec<Related>,
    /// There are more related instances than `related_limit`.
    pub more_related: bool,
    pub references: Vec<Reference>,
    /// Other instances that used the same ID.
    pub other_runs: Vec<OtherRun>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PassedStep {
    pub name: String,
    pub at: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RecordedEvent {
    /// The ID or token that it was sent under.
    pub id: String,
    pub at: String,
    pub received_at: String,
    pub source: Option<String>,
    pub seq: Option<i64>,
    pub begin: bool,
    pub underway: bool,
    pub end: bool,
    pub milestone: Option<String>,
    pub data: IndexMap<String, Scalar>,
    #[serde(rename = "continue")]
    pub continues: Vec<String>,
    pub related: Vec<crate::InstanceName>,
    pub references: Vec<Reference>,
    /// Later tellings of this log row, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(no_recursion)]
    pub corrections: Vec<RecordedEvent>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Related {
    pub activity: String,
    pub id: String,
    /// Null while no event has come for it.
    pub first_at: Option<String>,
    pub status: Option<InstanceStatus>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct OtherRun {
    pub id: String,
    pub status: InstanceStatus,
    /// When its run of the ID starts. Ask with this as `at`.
    pub at: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct InstanceQuery {
    /// Replaces the path's ID. It is for `.` and `..`, which clients take out of a path.
    pub id: Option<String>,
    /// For a reused ID, the run that was under way at this time. The latest by default.
    pub at: Option<String>,
    /// Only what this view shows. By default, all that the caller may read.
    pub view: Option<String>,
    /// How many events to skip.
    pub offset: Option<usize>,
    /// How many events to give: 1,000 by default.
    pub limit: Option<usize>,
    /// 1,000 by default.
    pub related_limit: Option<usize>,
}

words! {
    /// How far a search goes.
    Depth {
        /// Like `all`, but among over 500,000 instances an exact ID, token or key ends the search.
        #[default]
        Auto = "auto",
        /// Whole IDs, tokens and keys.
        Keys = "keys",
        /// Also every other value, and parts of all these.
        All = "all",
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct FindQuery {
    /// Case is ignored.
    pub q: String,
    /// Only this activity.
    pub activity: Option<String>,
    #[param(inline)]
    pub depth: Option<Depth>,
    /// 50 by default, at most 10,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Found {
    /// Exact matches before partial ones; among each, IDs, tokens and keys before other values.
    pub hits: Vec<Hit>,
    /// There are more hits than `limit`.
    pub more: bool,
    /// What the search left out, if anything.
    pub not_searched: Option<String>,
    /// Accepted events that the search could not see yet.
    pub backlog: u64,
    /// Apart from those, it saw every event accepted by this time.
    pub now: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub standing: Standing,
    /// `id`, `token` or the name of an item.
    pub matched: String,
    /// The text that matched.
    pub value: String,
    pub exact: bool,
}

words! {
    Trouble {
        /// Any of the others.
        #[default]
        Any = "any",
        Orphans = "orphans",
        Conflicts = "conflicts",
        /// Begun, and still waiting for an `end`.
        Waiting = "waiting",
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct AttentionQuery {
    #[param(inline)]
    pub kind: Option<Trouble>,
    pub activity: Option<String>,
    /// Only those whose last event is at least this old, such as `2 days`.
    pub idle_for: Option<String>,
    pub offset: Option<usize>,
    /// 100 by default, at most 10,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attention {
    /// The longest idle first.
    pub instances: Vec<Standing>,
    pub next_offset: Option<usize>,
}

words! {
    TableFormat {
        #[default]
        Json = "json",
        /// Text that a spreadsheet would run as a formula gets a leading apostrophe.
        Csv = "csv",
        /// Text exactly as it is stored.
        RawCsv = "raw-csv",
        Parquet = "parquet",
        /// An Excel workbook, with a pivot table and a chart.
        Xlsx = "xlsx",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sql {
    /// One read-only statement.
    pub sql: String,
    /// Gives no more rows than this.
    pub limit: Option<u32>,
    #[serde(default)]
    pub format: TableFormat,
}

/// A query's result in the format `json`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Scalar>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Column {
    pub name: String,
    /// `timestamp`, `date`, `duration` (in seconds), `text`, `integer`, `decimal`, `float` or `boolean`.
    #[serde(rename = "type")]
    pub kind: String,
}
