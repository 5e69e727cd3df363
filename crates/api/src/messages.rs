//! Tracking messages, and reading their flow.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{InstanceStatus, Scalar, words};

words! {
    ServiceKind {
        Receive = "receive",
        #[default]
        Process = "process",
        Send = "send",
    }
}

words! {
    Direction {
        #[default]
        In = "in",
        Out = "out",
    }
}

words! {
    ServiceState {
        /// It has put no message out yet.
        #[default]
        Active = "active",
        Completed = "completed",
        /// One of its records has an `error`.
        Failed = "failed",
    }
}

/// A service instance took a message in or put one out. With `stage` and no `direction`, it is a track record.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Message {
    pub service: String,
    /// One run of the service. No other service may use the same ID.
    pub instance: String,
    pub kind: Option<ServiceKind>,
    pub direction: Option<Direction>,
    /// The message's ID. It is needed with `direction`.
    pub message: Option<String>,
    pub stage: Option<String>,
    /// The server's time if left out.
    pub at: Option<String>,
    /// Orders records of the same time.
    pub seq: Option<i64>,
    #[serde(rename = "type")]
    pub message_type: Option<String>,
    pub error: Option<String>,
    #[serde(default)]
    pub properties: IndexMap<String, Scalar>,
    /// Stored as UTF-8.
    pub body: Option<String>,
    /// Any bytes, in place of `body`.
    pub body_base64: Option<String>,
}

/// A message event or a track record, as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrackedRecord {
    pub instance: String,
    pub service: String,
    /// Of the service instance, now.
    pub state: ServiceState,
    pub at: String,
    pub direction: Option<Direction>,
    pub message: Option<String>,
    #[serde(rename = "type")]
    pub message_type: Option<String>,
    pub stage: Option<String>,
    pub error: Option<String>,
    pub properties: IndexMap<String, Scalar>,
    pub body: Option<BodyFacts>,
    /// Why the body that was sent is not stored.
    pub body_withheld: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BodyFacts {
    pub bytes: u64,
    pub sha256: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct BodyQuery {
    /// Replaces the path's ID. It is for `.` and `..`, which clients take out of a path.
    pub id: Option<String>,
    /// Which one, if services tracked different bodies under this ID. The earliest by default.
    pub sha256: Option<String>,
    /// Gives UTF-8 text for reading: XML and JSON indented, EDI with a segment a line, other bytes as a hex dump.
    pub pretty: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct PageQuery {
    /// Replaces the path's ID. It is for `.` and `..`, which clients take out of a path.
    pub id: Option<String>,
    pub offset: Option<usize>,
    /// 1,000 by default, at most 10,000.
    pub limit: Option<usize>,
}

/// Everything upstream and downstream of a message.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Flow {
    /// A page holds those nearest to the message that no earlier page held. They are in order of their start.
    pub services: Vec<FlowService>,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
    /// The first 1,000 instances that refer to this page's part of the flow.
    pub instances: Vec<LinkedInstance>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FlowService {
    pub instance: String,
    pub service: String,
    pub kind: Option<ServiceKind>,
    pub state: ServiceState,
    /// Its latest.
    pub error: Option<String>,
    /// The type of its first message that has one. For a span, the span's name.
    #[serde(rename = "type")]
    pub message_type: Option<String>,
    /// For a span, its trace's ID.
    pub trace: Option<String>,
    pub started_at: String,
    pub ended_at: Option<String>,
    /// It took a message in before the time at which that was put out, so two clocks disagree.
    pub before_parent: bool,
    /// The first 1,000 message IDs, and all others that link it to a service on this page.
    #[serde(rename = "in")]
    pub inputs: Vec<String>,
    /// The same for what it put out.
    #[serde(rename = "out")]
    pub outputs: Vec<String>,
    pub in_count: u64,
    pub out_count: u64,
    /// The first 1,000 track records.
    pub records: Vec<TrackedRecord>,
    pub record_count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct LinkedInstance {
    pub activity: String,
    pub id: String,
    pub first_at: String,
    pub status: InstanceStatus,
}

/// One page of records, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TrackedRecords {
    pub records: Vec<TrackedRecord>,
    pub total: u64,
    pub next_offset: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct MessagesQuery {
    /// Replaces the path's ID. It is for `.` and `..`, which clients take out of a path.
    pub id: Option<String>,
    /// For a reused ID, the run that was under way at this time. The latest by default.
    pub at: Option<String>,
    pub offset: Option<usize>,
    /// 100 by default, at most 10,000.
    pub limit: Option<usize>,
}

/// The messages that an instance refers to, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct InstanceMessages {
    pub messages: Vec<InstanceMessage>,
    pub total: u64,
    pub next_offset: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct InstanceMessage {
    /// What to ask the flow of: a message's ID, or a service instance's.
    pub id: String,
    /// When the event that refers to it happened.
    pub at: String,
    pub milestone: Option<String>,
    /// Null if the message is not tracked, or is purged.
    pub record: Option<TrackedRecord>,
    /// The size of its flow. Only the nearest 1,000 are looked at.
    pub services: u64,
    pub more_services: bool,
    /// The first 10 among those that failed.
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub instance: String,
    pub service: String,
    pub at: String,
    pub error: String,
    /// The message that it failed on, or else the last that it took in.
    pub message: Option<String>,
}

/// All that is given must hold. Names and text ignore case.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MessageSearch {
    pub service: Option<String>,
    #[serde(rename = "type")]
    pub message_type: Option<String>,
    /// Of the service instance.
    pub state: Option<ServiceState>,
    pub direction: Option<Direction>,
    /// At or after this time.
    pub from: Option<String>,
    /// Before this time.
    pub to: Option<String>,
    /// Whole values, by name.
    pub properties: IndexMap<String, Scalar>,
    /// A part of the body.
    pub text: Option<String>,
    /// 100 by default, at most 10,000.
    pub limit: Option<usize>,
    /// The `next` of the page before. The rest of the request stays the same.
    pub after: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MessageMatches {
    /// Newest first.
    pub records: Vec<TrackedRecord>,
    /// Set if there may be more, even if this page is short or empty.
    pub next: Option<String>,
    /// What the search has left out, if anything.
    pub not_searched: Option<String>,
}
