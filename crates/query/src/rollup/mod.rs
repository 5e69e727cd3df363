//! Totals by keys over all of an activity's rows, kept from one query to the next.
//!
//! This is both the real-time aggregation and the cube. What is kept is only ever reused for the very same rows, so a
//! result is always that of the query's own state. Rows whose part depends on the clock are added afresh each time.

mod grouper;
mod recipe;
mod spread;
mod tree;

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use datafusion::error::Result;
use milepost_engine::rows::Column;
use milepost_model::definitions::ActivityNo;
use parking_lot::Mutex;

pub(crate) use self::grouper::{Cells, Grouper, Op};
use self::recipe::Key;
pub(crate) use self::recipe::Recipe;
pub(crate) use self::spread::{Precision, percentile};
use self::tree::{Builder, Node, Span, TREE_BYTES};
use crate::view::Lens;

const KEPT_BYTES: usize = 3 * TREE_BYTES;
const KEPT_TREES: usize = 256;
const HELD_BATCHES_AT_ONCE: usize = 64;

/// With the version of the definitions.
type Purpose = (u64, ActivityNo, Key);

/// The most recently used come first.
#[derive(Default)]
pub(crate) struct Rollups(Mutex<VecDeque<(Purpose, Arc<Node>)>>);

impl Rollups {
    /// Over the rows that `lens` shows.
    pub(crate) async fn cells(&self, lens: &Lens<'_>, recipe: Recipe) -> Result<Cells> {
        let recipe = Recipe { filter: lens.among_rows(recipe.filter), ..recipe };
        let ((key, columns), span) = (recipe.key(&lens.table.columns), Span::of(&lens.table.segments));
        let purpose = (lens.context.state.definitions_version(), lens.activity.no, key);
        let old = self.0.lock().iter().find(|(kept, _)| *kept == purpose).map(|(_, root)| root.clone());
        if let Some(root) = old.as_ref().filter(|root| root.is_for(&span) && root.held.is_empty()) {
            self.keep(purpose, root.clone());
            return Ok(root.cells.clone());
        }

        let session = &lens.context.session;
        let (compiled, schema) = (recipe.compile(&purpose.2, &columns, session)?, Column::schema(&columns));
        let builder = Arc::new(Builder {
            blank: compiled.cells(&RecordBatch::new_empty(schema.clone()))?,
            recipe: compiled,
            columns,
            ops: recipe.ops,
            pool: session.runtime_env().memory_pool.clone(),
            threads: session.config().target_partitions(),
        });
        let root = builder.clone().build(span, old).await?;
        self.keep(purpose, root.clone());
        if root.held.is_empty() {
            return Ok(root.cells.clone());
        }
        let mut grouper = builder.grouper()?;
        grouper.add(&root.cells)?;
        for held in root.held.chunks(HELD_BATCHES_AT_ONCE) {
            grouper.add(&builder.recipe.cells(&concat_batches(&schema, held)?)?)?;
        }
        grouper.finish()
    }

    fn keep(&self, purpose: Purpose, root: Arc<Node>) {
        let mut kept = self.0.lock();
        kept.retain(|(other, _)| *other != purpose && other.0 >= purpose.0);
        if root.bytes <= KEPT_BYTES / 2 {
            kept.push_front((purpose, root));
        }
        while kept.len() > KEPT_TREES || kept.iter().map(|(_, root)| root.bytes).sum::<usize>() > KEPT_BYTES {
            kept.pop_back();
        }
    }
}
