//! SQL, views, pivots, the process map, search and export over the engine's rows.
//!
//! Queries run on threads of their own, under limits of time and memory, so that none can starve ingest.

mod attention;
mod barrier;
mod biztalk;
mod candidates;
mod catalog;
mod checked;
mod compact;
mod compile;
mod export;
mod feed;
mod find;
mod growth;
mod keeper;
mod map;
mod pivot;
mod preview;
mod probe;
mod reading;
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
mod watch;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arrow::temporal_conversions::timestamp_us_to_datetime;
use datafusion::execution::SessionState;
use futures::FutureExt;
use milepost_api::Scope;
use milepost_engine::{Caller, Engine, Error, Result, State, time_given};

use self::keeper::Keeper;
pub use self::probe::Probe;
use self::rollup::Rollups;
pub use self::runner::Chunks;
pub use self::runner::STACK_BYTES;
use self::runner::{Beside, Output, Runner};
use self::view::Context;
pub use self::view::Subject;
pub use self::watch::{Watch, audience};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For each query. Time that a client takes to read the result is not counted.
    pub time: Duration,
    /// For all queries together. Sorting and grouping go on in files when it is spent.
    pub memory_bytes: usize,
}

/// Answers one caller, with only what that one may read. Clones share the threads and what is kept.
#[derive(Clone)]
pub struct Queries {
    caller: Arc<Caller>,
    engine: Arc<Engine>,
    keeper: Arc<Keeper>,
    // Stops before the runner, whose timer it uses.
    _keeping: Arc<Beside>,
    runner: Arc<Runner>,
    rollups: Arc<Rollups>,
    /// Apart from the others, which the keeper would advance with every commit.
    alerts_rollups: Arc<Rollups>,
}

impl Queries {
    /// For an admin. `scratch` is a folder for large sorts.
    pub fn new(engine: Arc<Engine>, scratch: &Path, limits: Limits) -> anyhow::Result<Self> {
        let (runner, rollups) = (Arc::new(Runner::new(scratch, limits)?), Arc::<Rollups>::default());
        let keeper = Arc::new(Keeper::new(engine.clone(), runner.session(), rollups.clone()));
        let (running, caller) = (keeper.clone(), Caller::admin().into());
        let _keeping = runner.beside("roll-ups", async move { running.run().await })?.into();
        Ok(Self { caller, engine, keeper, _keeping, runner, rollups, alerts_rollups: Arc::default() })
    }

    #[must_use]
    pub fn for_caller(&self, caller: Arc<Caller>) -> Self {
        Self { caller, ..self.clone() }
    }

    fn context(&self, state: Arc<State>) -> Context {
        Context::new(self.runner.session(), self.engine.clone(), state, self.caller.clone())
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
        let asked = time_given("now", scope.now.as_deref())?;
        let zone = scope.zone.as_deref().map(milepost_model::time::zone).transpose().map_err(Error::Invalid)?;
        let start = |session: SessionState, output| {
            let mut context = Context { zone, ..Context::new(session, engine, state, self.caller.clone()) };
            context.now = asked.unwrap_or(context.present);
            // A row filter may read this clock too, by `current_date`.
            let start_time = if self.caller.reads_all() { context.now } else { context.present };
            context.session.execution_props_mut().query_execution_start_time =
                timestamp_us_to_datetime(start_time.0).map(|it| it.and_utc());
            query(context, output)
        };
        self.runner.start(start).await
    }
}
