//! Works roll-ups out ahead of the queries that will want them, for activities that are too large to scan at once.
//!
//! What views declare is prepared now and then. What was asked for lately follows each commit, starting while that is
//! still being written. No answer depends on any of this: a query does whatever is left to do.

use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::execution::SessionState;
use datafusion::execution::memory_pool::{GreedyMemoryPool, MemoryPool};
use milepost_engine::{Caller, Engine, State};
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};

use crate::rollup::{Cells, EXACT_INSTANCES, KEPT_BYTES, KEPT_ROLLUPS, Key, Recipe, Rollups};
use crate::view::{Context, Lens, Subject};
use crate::{map, pivot};

const MEMORY_BYTES: usize = 64 << 20;
/// Regrouping a larger roll-up for each pivot would gain too little over a scan.
const PREPARED_BYTES: usize = 16 << 20;
const FOLLOWED_ROLLUPS: usize = 16;
const FOLLOWED_FOR: Duration = Duration::from_secs(120);
/// Between two attempts at a roll-up that failed or was too large.
const RETRY_AFTER: Duration = Duration::from_secs(3600);
const TICK: Duration = Duration::from_secs(1);

pub(crate) struct Keeper {
    engine: Arc<Engine>,
    session: SessionState,
    rollups: Arc<Rollups>,
    pool: Arc<dyn MemoryPool>,
    given_up: Mutex<Vec<(Key, Instant)>>,
}

impl Keeper {
    pub(crate) fn new(engine: Arc<Engine>, session: SessionState, rollups: Arc<Rollups>) -> Self {
        let pool = Arc::new(GreedyMemoryPool::new(MEMORY_BYTES));
        Self { engine, session, rollups, pool, given_up: Mutex::default() }
    }

    /// Never returns. The pauses keep its share of the time small.
    pub(crate) async fn run(&self) {
        let following = async {
            let mut coming = self.engine.coming_states();
            while coming.changed().await.is_ok() {
                let (state, started) = (coming.borrow_and_update().clone(), Instant::now());
                self.follow(state).await;
                sleep((2 * started.elapsed()).max(TICK / 10)).await;
            }
        };
        let preparing = async {
            let (mut coming, mut took) = (self.engine.coming_states(), Duration::ZERO);
            loop {
                let (version, started) = (self.engine.state().definitions_version(), Instant::now());
                self.prepare(EXACT_INSTANCES).await;
                // One long round, such as the first, says nothing about the next.
                let pause = (50 * took.min(started.elapsed())).clamp(TICK, 30 * TICK);
                took = started.elapsed();
                _ = timeout(pause, coming.wait_for(|state| state.definitions_version() > version)).await;
                sleep(TICK / 10).await;
            }
        };
        futures::join!(following, preparing);
    }

    async fn follow(&self, state: Arc<State>) {
        for rollup in self.rollups.asked_within(FOLLOWED_FOR).into_iter().take(FOLLOWED_ROLLUPS) {
            if state.instance_count(rollup.key().activity) > EXACT_INSTANCES {
                _ = rollup.advance(&state, &self.pool, self.threads()).await;
            }
        }
        self.rollups.trim();
    }

    /// For the activities that have more than `instances`. They get half of the room for roll-ups.
    pub(crate) async fn prepare(&self, instances: u64) {
        self.given_up.lock().retain(|(_, at)| at.elapsed() < RETRY_AFTER);
        let (mut bytes, mut count) = (0, 0);
        for subject in self.subjects(instances) {
            let Ok(state) = self.engine.sound_state().await else { return };
            let context = Context::new(self.session.clone(), self.engine.clone(), state, Caller::admin().into());
            let Ok(lens) = context.lens(&subject) else { continue };
            let precision = lens.precision(false);
            for recipe in pivot::cubes(&lens, precision).into_iter().chain([map::whole(&lens, precision)]) {
                if bytes >= KEPT_BYTES / 2 || count >= KEPT_ROLLUPS / 2 {
                    return;
                }
                (bytes, count) = (bytes + self.prepare_one(&lens, &recipe).await, count + 1);
                self.rollups.trim();
            }
        }
    }

    fn subjects(&self, instances: u64) -> Vec<Subject> {
        let (state, mut subjects) = (self.engine.state(), Vec::new());
        for (name, view) in state.definitions().views.iter() {
            let large = state.definitions().facets(view).filter(|(it, _)| state.instance_count(it.no) > instances);
            subjects.extend(large.map(|(it, _)| Subject { view: Some(name.into()), activity: Some(it.name().into()) }));
        }
        subjects
    }

    fn threads(&self) -> usize {
        self.session.config().target_partitions()
    }

    /// Gives the memory that it takes. It leaves half of the threads to queries.
    async fn prepare_one(&self, lens: &Lens<'_>, recipe: &Recipe) -> usize {
        let (key, _) = recipe.key(lens);
        if key.is_clocked || self.given_up.lock().iter().any(|(other, _)| *other == key) {
            return 0;
        }
        let is_small =
            |cells: Cells| cells.iter().map(|it| it.get_array_memory_size()).sum::<usize>() <= PREPARED_BYTES;
        if let Ok((rollup, _)) = self.rollups.open(lens, recipe)
            && rollup
                .advance(&lens.context.state, &self.pool, self.threads().div_ceil(2))
                .await
                .is_ok_and(|cells| cells.is_some_and(is_small))
            && rollup.bytes() <= KEPT_BYTES / 2
        {
            return rollup.bytes();
        }
        self.rollups.forget(&key);
        self.given_up.lock().push((key, Instant::now()));
        0
    }
}
