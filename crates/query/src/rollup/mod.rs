//! Totals by keys over all of an activity's rows, kept from one query to the next.
//!
//! This is both the real-time aggregation and the cube. What is kept is only ever reused for the very same rows, so a
//! result is always that of the query's own state. Rows whose part depends on the clock are added afresh each time.

mod grouper;
mod recipe;
pub(crate) mod spread;
mod tree;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryPool;
use milepost_engine::State;
use milepost_engine::rows::{Column, Segment};
use parking_lot::Mutex;

pub(crate) use self::grouper::{Cells, Grouper, Op};
pub(crate) use self::recipe::{Key, Recipe};
pub(crate) use self::spread::{EXACT_INSTANCES, Precision};
use self::tree::{Builder, Node, Span, TREE_BYTES};
use crate::view::Lens;

pub(crate) const KEPT_BYTES: usize = 4 * TREE_BYTES;
pub(crate) const KEPT_ROLLUPS: usize = 256;
const HELD_BATCHES_AT_ONCE: usize = 64;

/// The most recently used come first.
#[derive(Default)]
pub(crate) struct Rollups(Mutex<VecDeque<Arc<Rollup>>>);

pub(crate) struct Rollup {
    key: Key,
    builder: Builder,
    /// Held while a tree is built, so that no two queries do the same work.
    building: tokio::sync::Mutex<()>,
    /// The latest, and the one before without its branches. The latest may be for a commit that is still under way.
    roots: Mutex<Vec<Arc<Node>>>,
    asked_at: Mutex<Option<Instant>>,
}

impl Rollup {
    async fn root(&self, builder: &Builder, segments: &[Arc<Segment>]) -> Result<Arc<Node>> {
        let span = Span::of(segments);
        let known = || self.roots.lock().iter().find(|root| root.is_for(&span)).cloned();
        if let Some(root) = known() {
            return Ok(root);
        }
        let _building = self.building.lock().await;
        if let Some(root) = known() {
            return Ok(root);
        }
        let old = self.roots.lock().first().cloned();
        let root = Arc::new(builder.clone()).build(span, old.clone(), TREE_BYTES).await?;
        *self.roots.lock() = [root.clone()].into_iter().chain(old.map(|old| old.cut(0))).collect();
        Ok(root)
    }

    /// Does the work that a query of `state` would need, and gives the cells of the settled rows.
    pub(crate) async fn advance(
        &self,
        state: &State,
        pool: &Arc<dyn MemoryPool>,
        threads: usize,
    ) -> Result<Option<Cells>> {
        let table = state.table(self.key.activity);
        let is_there =
            |own: &Column| table.columns.iter().any(|it| it.part == own.part && it.data_type == own.data_type);
        if !self.builder.columns.iter().all(is_there) || self.roots.lock().first().is_some_and(|root| !root.lasts()) {
            return Ok(None);
        }
        let root = self.root(&Builder { pool: pool.clone(), threads, ..self.builder.clone() }, &table.segments).await;
        root.map(|root| Some(root.cells.clone())).inspect_err(|_| *self.asked_at.lock() = None)
    }

    pub(crate) fn key(&self) -> &Key {
        &self.key
    }

    pub(crate) fn bytes(&self) -> usize {
        self.roots.lock().iter().map(|root| root.bytes).sum()
    }
}

impl Rollups {
    /// Over the rows that `lens` shows.
    pub(crate) async fn cells(&self, lens: &Lens<'_>, recipe: &Recipe) -> Result<Cells> {
        let (rollup, builder) = self.open(lens, recipe)?;
        *rollup.asked_at.lock() = Some(Instant::now());
        let root = rollup.root(&builder, &lens.table.segments).await?;
        self.trim();
        if root.held.is_empty() {
            return Ok(root.cells.clone());
        }
        let mut grouper = builder.grouper()?;
        grouper.add(&root.cells)?;
        for held in root.held.chunks(HELD_BATCHES_AT_ONCE) {
            grouper.add(&builder.recipe.cells(&concat_batches(held[0].schema_ref(), held)?)?)?;
        }
        grouper.finish()
    }

    /// Whether only what changed lately would have to be worked out.
    pub(crate) fn has(&self, lens: &Lens<'_>, recipe: &Recipe) -> bool {
        self.find(&recipe.key(lens).0).is_some_and(|rollup| !rollup.roots.lock().is_empty())
    }

    fn find(&self, key: &Key) -> Option<Arc<Rollup>> {
        self.0.lock().iter().find(|rollup| rollup.key == *key).cloned()
    }

    /// Also gives a builder with the clock and the memory of `lens`.
    pub(crate) fn open(&self, lens: &Lens<'_>, recipe: &Recipe) -> Result<(Arc<Rollup>, Builder)> {
        let (session, (key, columns)) = (&lens.context.session, recipe.key(lens));
        let pool = session.runtime_env().memory_pool.clone();
        let builder = match self.find(&key).filter(|_| !key.is_clocked) {
            Some(known) => Builder { pool, ..known.builder.clone() },
            None => {
                let compiled = recipe.compile(&key, &columns, session)?;
                Builder {
                    blank: compiled.cells(&RecordBatch::new_empty(Column::schema(&columns)))?,
                    recipe: Arc::new(compiled),
                    columns,
                    ops: recipe.ops.clone(),
                    pool,
                    threads: session.config().target_partitions(),
                }
            }
        };
        let mut kept = self.0.lock();
        let known = kept.iter().position(|rollup| rollup.key == key).and_then(|position| kept.remove(position));
        let rollup = known.unwrap_or_else(|| {
            let (building, roots, asked_at) = Default::default();
            Arc::new(Rollup { key, builder: builder.clone(), building, roots, asked_at })
        });
        kept.push_front(rollup.clone());
        kept.truncate(KEPT_ROLLUPS);
        Ok((rollup, builder))
    }

    pub(crate) fn asked_within(&self, span: Duration) -> Vec<Arc<Rollup>> {
        let is_recent = |rollup: &&Arc<Rollup>| rollup.asked_at.lock().is_some_and(|at| at.elapsed() < span);
        self.0.lock().iter().filter(is_recent).cloned().collect()
    }

    pub(crate) fn forget(&self, key: &Key) {
        self.0.lock().retain(|rollup| rollup.key != *key);
    }

    pub(crate) fn trim(&self) {
        let mut total = 0;
        self.0.lock().retain(|rollup| {
            let bytes = rollup.bytes();
            let fits = bytes <= KEPT_BYTES / 2 && total + bytes <= KEPT_BYTES;
            total += if fits { bytes } else { 0 };
            fits
        });
    }
}
