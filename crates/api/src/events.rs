//! Sending events, and mending those that were rejected or never came.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Scalar, words};

fn is_false(flag: &bool) -> bool {
    !flag
}

/// Something that happened to one instance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub activity: String,
    /// The instance's ID, or one of its tokens.
    pub id: String,
    /// When it happened. The server's time if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// Orders events of the same time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<i64>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub begin: bool,
    /// The instance has begun, though maybe not with this event.
    #[serde(default, skip_serializing_if = "is_false")]
    pub underway: bool,
    /// Nothing more is expected under this ID.
    #[serde(default, skip_serializing_if = "is_false")]
    pub end: bool,
    /// An item to set to `at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<String>,
    /// Makes this a log row, known by ID, milestone, time and this number. Sent again with other values, it is
    /// a correction and not a new event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurrence: Option<u32>,
    /// The sender's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub data: IndexMap<String, Scalar>,
    /// Tokens under which other systems will report on this instance.
    #[serde(rename = "continue", default, skip_serializing_if = "Vec::is_empty")]
    pub continues: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<InstanceName>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
}

impl Event {
    pub fn new(activity: impl Into<String>, id: impl Into<String>) -> Self {
        Self { activity: activity.into(), id: id.into(), ..Self::default() }
    }

    #[must_use]
    pub fn with(mut self, item: impl Into<String>, value: impl Into<Scalar>) -> Self {
        self.data.insert(item.into(), value.into());
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct InstanceName {
    pub activity: String,
    pub id: String,
}

/// A pointer to something outside, such as a document.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Reference {
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

words! {
    /// When the reply comes. In both modes the events are then synced to disk.
    Mode {
        /// When the events are visible to every read.
        #[default]
        Direct = "direct",
        /// At once. The events become visible shortly.
        Buffered = "buffered",
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct SendOptions {
    #[param(inline)]
    pub mode: Option<Mode>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    pub accepted: u64,
    pub rejected: Vec<Rejection>,
    /// What profiles could not make of accepted messages. Each is kept as a reject.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmapped: Vec<Unmapped>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Unmapped {
    /// As for a rejection.
    pub line: u64,
    pub index: u64,
    pub error: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Rejection {
    /// The line where the event starts. In a body of one line, its place in that line, from 1.
    pub line: u64,
    /// The event's place in the body, from 0.
    pub index: u64,
    /// The number under which the event is kept.
    pub reject: u64,
    pub error: String,
}

/// A rejected event, as it was sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reject {
    pub id: u64,
    pub received_at: String,
    /// Its text is a message record, and not an event.
    pub is_message: bool,
    pub error: String,
    /// Bytes that were not UTF-8 are written as `\xNN`. A message's is empty without the right to read bodies.
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct RejectsQuery {
    /// Only those whose text or error contains this, in any case.
    pub q: Option<String>,
    /// The `next` of the page before.
    pub after: Option<u64>,
    /// 100 by default, at most 10,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Rejects {
    /// Oldest first.
    pub rejects: Vec<Reject>,
    /// How many are kept in all.
    pub total: u64,
    pub next: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    pub rejects: Vec<Correction>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Correction {
    pub id: u64,
    /// Replaces the kept text. Without it, that text is tried again.
    pub text: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Discard {
    pub ids: Vec<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Discarded {
    pub discarded: u64,
}

/// Which unfinished instances to close. Give `ids`, `idle_for` or both.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    #[serde(default)]
    pub ids: Vec<String>,
    /// Those whose last event is at least this old, such as `30 days`.
    pub idle_for: Option<String>,
    /// Lets `idle_for` close orphans too. They then count as begun.
    #[serde(default)]
    pub orphans: bool,
    /// Recorded with each closing event.
    pub reason: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Closed {
    /// How many instances were closed, or would be.
    pub closed: u64,
    /// The first 100 of them.
    pub ids: Vec<String>,
}
