//! The server's health.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Status {
    /// The program's version.
    pub version: String,
    pub definitions_version: u64,
    /// What is failing now. Empty when all is well.
    pub faults: Vec<String>,
    /// Events accepted and not yet visible.
    pub backlog: u64,
    /// Rejected events that are kept.
    pub rejected: u64,
    /// Totals over all activities.
    #[serde(flatten)]
    pub counts: Counts,
    pub activities: Vec<ActivityStatus>,
    pub sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub events: u64,
    pub active: u64,
    pub completed: u64,
    pub orphans: u64,
    /// Instances with a conflict.
    pub conflicts: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ActivityStatus {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// Its instances are being worked out again after a deployment.
    pub reworking: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Source {
    pub name: String,
    /// Without resends and corrections.
    pub events: u64,
    pub resends: u64,
    /// Log rows that came again with other values.
    pub corrections: u64,
    /// The latest `at` that it sent.
    pub last_event_at: String,
    pub last_received_at: String,
}
