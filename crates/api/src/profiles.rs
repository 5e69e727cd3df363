//! Trying profiles on a sample, and running them over stored messages.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Event, File, Message};

/// Give `sample` or `message`. Nothing is stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Trial {
    /// Tried as if these were deployed.
    pub files: Vec<File>,
    /// Only this one. All by default.
    pub profile: Option<String>,
    pub sample: Option<Message>,
    /// The ID of a stored message or span. Each of its records is tried.
    pub message: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Tried {
    pub profiles: Vec<TriedProfile>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct TriedProfile {
    pub name: String,
    /// Why it does not apply. Null if it does.
    pub mismatch: Option<String>,
    /// The first 1,000 that it would send.
    pub events: Vec<Event>,
    pub event_count: u64,
    /// The first 100 values that would become rejects.
    pub errors: Vec<String>,
}

/// Give one of the two.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sample {
    pub body: Option<String>,
    pub body_base64: Option<String>,
    /// Tried as if these were deployed, so that paths use their namespace prefixes.
    pub files: Vec<File>,
}

/// A body as a tree, with the path that a profile needs for each node.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Outline {
    /// The key that its paths go under in a profile: `xpath`, `jsonpath`, `x12` or `edifact`.
    pub language: String,
    /// For a profile's `on.root`. JSON has none.
    pub root: Option<String>,
    /// Prefixes that the paths use and `[namespaces]` lacks, with their URIs.
    pub namespaces: indexmap::IndexMap<String, String>,
    /// In document order. The first 5,000.
    pub nodes: Vec<OutlineNode>,
    pub more: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OutlineNode {
    /// From 0.
    pub depth: usize,
    pub name: String,
    /// The first 200 characters. Null for a node that only holds others.
    pub value: Option<String>,
    /// Selects this node alone.
    pub path: String,
    /// If it is or lies in a repeating node, the path of all the nearest such, for a profile's `each`.
    pub each: Option<String>,
    /// Its path within one of `each`.
    pub relative: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Backfill {
    /// Only records at or after this time.
    pub from: Option<String>,
    /// Only records before this time.
    pub to: Option<String>,
    pub dry_run: bool,
}

/// What a run did, or would do.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Backfilled {
    /// The records that the profile applies to.
    pub matched: u64,
    /// Those that were there already are counted, and change nothing.
    pub events: u64,
    pub rejected: u64,
    /// Records that it might apply to, if they had a stored body.
    pub without_body: u64,
    /// The same, if all their properties had been kept.
    pub without_property: u64,
}

impl std::ops::AddAssign for Backfilled {
    fn add_assign(&mut self, other: Self) {
        self.matched += other.matched;
        self.events += other.events;
        self.rejected += other.rejected;
        self.without_body += other.without_body;
        self.without_property += other.without_property;
    }
}
