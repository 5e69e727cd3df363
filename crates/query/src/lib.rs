//! SQL, search and export over the engine's rows.
//!
//! Queries run on threads of their own, under limits of time and memory, so that none can starve ingest.

mod attention;
mod candidates;
mod catalog;
mod checked;
mod export;
mod find;
mod growth;
mod rewrites;
mod runner;
mod sql;
mod statement;
mod table;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use milepost_engine::Engine;

pub use self::runner::Chunks;
use self::runner::Runner;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each query. Time that a client takes to read the result is not counted.
    pub time: Duration,
    /// For all queries together. Sorting and grouping go on in files when it is spent.
    pub memory_bytes: usize,
}

pub struct Queries {
    engine: Arc<Engine>,
    runner: Runner,
}

impl Queries {
    /// `scratch` is a folder for large sorts.
    pub fn new(engine: Arc<Engine>, scratch: &Path, limits: Limits) -> anyhow::Result<Self> {
        Ok(Self { engine, runner: Runner::new(scratch, limits)? })
    }
}
