//! The server's health and upkeep.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Status {
    /// The program's version.
    pub version: String,
    /// The server's time.
    pub now: String,
    pub definitions_version: u64,
    /// What is failing now. Empty when all is well.
    pub faults: Vec<String>,
    /// Events accepted and not yet visible.
    pub backlog: u64,
    /// Rejected events that are kept.
    pub rejected: u64,
    /// Totals over all activities, with only the conflicts of service instances.
    #[serde(flatten)]
    pub counts: Counts,
    pub throughput: Throughput,
    pub storage: Storage,
    pub upkeep: Upkeep,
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
    /// Those of the completed ones that are in the archive.
    pub archived: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ActivityStatus {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// Its instances are being worked out again after a deployment.
    pub reworking: bool,
    /// Where its Parquet files are, on the server.
    pub archive_folder: String,
    pub archive_bytes: u64,
}

/// The events that were taken in, rejects and resends included, in the last hour, or since the server started.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Throughput {
    /// When the first step starts.
    pub from: String,
    pub step_seconds: u64,
    /// One count for each step. The last step is still under way.
    pub events: Vec<u64>,
}

/// Bytes on disk.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Storage {
    pub store: u64,
    pub journal: u64,
    pub segments: u64,
    pub archive: u64,
}

impl Storage {
    pub fn parts(self) -> [(&'static str, u64); 4] {
        [("store", self.store), ("journal", self.journal), ("segments", self.segments), ("archive", self.archive)]
    }
}

/// Archiving and purging, which run by themselves.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Upkeep {
    /// When the last run ended. Null if there was none since the server started.
    pub last_at: Option<String>,
    pub next_at: String,
    pub running: bool,
    /// What the last run did.
    pub last: Maintained,
}

/// Counts of instances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Maintained {
    pub archived: u64,
    pub purged: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Erase {
    /// Its ID or any of its tokens.
    pub id: String,
    /// For a reused ID, the run that was under way at this time.
    pub at: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
}

/// What was erased, or would be.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Erased {
    /// Its ID, then its tokens.
    pub ids: Vec<String>,
    pub events: u64,
    /// Rejected events that were sent under one of its IDs.
    pub rejects: u64,
    /// Rejected events that name one of its IDs but may be another instance's. They stay.
    pub other_rejects: u64,
    /// The service instances in its messages' flows that are its alone. They go too, with bodies that nothing else has.
    pub service_instances: u64,
    /// The first 100 of those that handled other messages too. They stay.
    pub shared_service_instances: Vec<String>,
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
    /// It has sent nothing for over 15 minutes, and for half as long again as its longest recent pause.
    pub silent: bool,
    /// Nothing more is expected from it, so it is never silent. That ends when it sends again.
    pub retired: bool,
}

impl Source {
    /// Imports and closings come only when someone runs a command.
    pub fn is_expected(&self) -> bool {
        !self.retired && ![crate::IMPORT_SOURCE, crate::OPERATOR_SOURCE].contains(&&*self.name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Retire {
    /// As the status names it.
    pub source: String,
}
