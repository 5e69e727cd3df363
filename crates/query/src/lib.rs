//! SQL, views, pivots, the process map, search and export over the engine's rows.
//!
//! Queries run on threads of their own, under limits of time and memory, so that none can starve ingest.

mod attention;
mod candidates;
mod catalog;
mod checked;
mod compact;
mod compile;
mod export;
mod find;
mod growth;
mod keeper;
mod map;
mod pivot;
mod preview;
mod rewrites;
mod rollup;
mod runner;
mod saving;
mod search;
mod seek;
mod sql;
mod statement;
mod table;
mod tracking;
mod view;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arrow::temporal_conversions::timestamp_us_to_datetime;
use datafusion::execution::SessionState;
use futures::FutureExt;
use milepost_api::Scope;
use milepost_engine::{Engine, Error, Result, time_given};

use self::keeper::Keeper;
use self::rollup::Rollups;
pub use self::runner::Chunks;
use self::runner::{Beside, Output, Runner};
use self::view::Context;
pub use self::view::Subject;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each query. Time that a client takes to read the result is not counted.
    pub time: Duration,
    /// For all queries together. Sorting and grouping go on in files when it is spent.
    pub memory_bytes: usize,
}

pub struct Queries {
    engine: Arc<Engine>,
    keeper: Arc<Keeper>,
    // Stops before the runner, whose timer it uses.
    _keeping: Beside,
    runner: Runner,
    rollups: Arc<Rollups>,
}

impl Queries {
    /// `scratch` is a folder for large sorts.
    pub fn new(engine: Arc<Engine>, scratch: &Path, limits: Limits) -> anyhow::Result<Self> {
        let (runner, rollups) = (Runner::new(scratch, limits)?, Arc::<Rollups>::default());
        let keeper = Arc::new(Keeper::new(engine.clone(), runner.session(), rollups.clone()));
        let running = keeper.clone();
        let _keeping = runner.beside("roll-ups", async move { running.run().await })?;
        Ok(Self { engine, keeper, _keeping, runner, rollups })
    }

    /// Works out what every view declares, as happens in the background for large activities.
    pub async fn prepare(&self) -> Result<()> {
        let keeper = self.keeper.clone();
        self.runner.run(|_| async move { keeper.prepare(0).map(Ok).await }).await
    }

    /// Starts a query over the rows as they are now. The scope may replace the clock and the time zone.
    async fn analyse<T, F>(&self, scope: &Scope, query: impl FnOnce(Context, Output<T>) -> F) -> Result<Chunks<T>>
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let (engine, state) = (self.engine.clone(), self.engine.sound_state().await?);
        let now = time_given("now", scope.now.as_deref())?.unwrap_or_else(|| engine.now());
        let zone = scope.zone.as_deref().map(milepost_model::time::zone).transpose().map_err(Error::Invalid)?;
        let start = |mut session: SessionState, output| {
            session.execution_props_mut().query_execution_start_time =
                timestamp_us_to_datetime(now.0).map(|it| it.and_utc());
            query(Context { session, engine, state, now, zone }, output)
        };
        self.runner.start(start).await
    }
}
