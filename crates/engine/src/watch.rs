//! Lets alerts follow the fold, and look at instances as they are now.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::BooleanBuffer;
use milepost_model::definitions::ActivityNo;
use milepost_model::event::Event;
use milepost_model::names::same_name;
use milepost_model::time::Time;

use crate::numbers::Term;
use crate::read::Fetched;
use crate::rows::{self, Column, Part};
use crate::{Candidate, Core, Engine, Record, Result, State};

/// The engine calls these while it holds its lock on commits.
pub trait Watcher: Send + Sync {
    /// For one batch, whose rows have the types of `state`. It must not wait for a write to the store.
    fn judge(self: Arc<Self>, state: &State) -> Box<dyn Judge>;
    fn deployed(&self, state: &State) -> Result<()>;
    /// Deletes every mention of instances that are being erased.
    fn forget(&self, activity: ActivityNo, runs: &[IdRun]) -> Result<()>;
}

/// A batch may fail, so nothing counts before [`Verdict::committed`].
pub trait Judge: Sync {
    fn wants(&self, activity: ActivityNo) -> Option<&Wanted>;
    fn see(&self, activity: ActivityNo, transitions: Transitions<'_>) -> Result<()>;
    fn finish(self: Box<Self>, new_rejects: u64) -> Verdict;
}

pub struct Wanted {
    pub columns: Vec<Column>,
    /// Those to be seen after each event that changes them. With none, only the rows that the batch leaves are shown.
    pub each_event: Vec<Part>,
}

impl Wanted {
    /// Whether `events` change nothing of interest in an instance that keeps its status.
    pub(crate) fn ignores(&self, events: &[Event<'_>]) -> bool {
        self.each_event.iter().all(|part| match part {
            Part::Item(own) => events.iter().flat_map(|event| &event.data).all(|(item, _)| item != own),
            part => *part == Part::Status,
        })
    }

    pub(crate) fn has_steps(&self) -> bool {
        self.columns.iter().any(|column| column.part == Part::Steps)
    }
}

/// The rows of some instances after each of a batch's events.
pub struct Transitions<'a> {
    pub rows: RecordBatch,
    /// For each, the row that it becomes with the next event. `None` if the batch leaves it so.
    pub next: Vec<Option<usize>>,
    /// The [`id_term`]s of the IDs that these instances had before.
    pub touched: Vec<u64>,
    /// The rows that the batch found, each under the row that it becomes. Few are asked for, so they stay packed.
    pub(crate) stored: Vec<(u64, Arc<[u8]>)>,
    pub(crate) wanted: &'a Wanted,
}

impl Transitions<'_> {
    /// The rows that the batch found and that become one of `among`, with which one that is.
    pub fn stored_before(&self, among: &BooleanBuffer) -> Result<(RecordBatch, Vec<usize>)> {
        let packed = Vec::from_iter(self.stored.iter().filter(|(next, _)| among.value(*next as usize)).cloned());
        Ok((rows::batch_from(&packed, &self.wanted.columns)?, packed.iter().map(|(next, _)| *next as usize).collect()))
    }
}

/// The same for an ID in any case, and rarely for two IDs.
pub fn id_term(id: &str) -> u64 {
    Term::Id.of(id)
}

pub struct Verdict {
    /// They are stored in the batch's own commit.
    pub records: Vec<Record>,
    pub committed: Committed,
}

pub type Committed = Box<dyn FnOnce(Arc<State>)>;

/// An ID, and when an instance had it.
pub struct IdRun {
    pub id: String,
    pub(crate) ignores_case: bool,
    pub(crate) times: RangeInclusive<Time>,
}

impl IdRun {
    pub fn has(&self, id: &str, time: Time) -> bool {
        self.times.contains(&time) && (self.id == id || (self.ignores_case && same_name(&self.id, id)))
    }
}

pub struct Located {
    pub row: usize,
    pub runs: Vec<IdRun>,
}

impl Core {
    pub(crate) fn watcher(&self) -> Option<Arc<dyn Watcher>> {
        self.watcher.lock().clone()
    }
}

impl Engine {
    /// No batch is under way when this returns.
    pub fn set_watcher(&self, watcher: Option<Arc<dyn Watcher>>) {
        let _committing = self.core.committing.lock();
        *self.core.watcher.lock() = watcher;
        self.workers.wake_fold();
    }

    /// Returns once any batch that is under way has been committed.
    pub fn await_batch(&self) {
        drop(self.core.committing.lock());
    }

    /// A state holds all that was accepted so far once its [`State::folded_events`] is this.
    pub fn accepted_events(&self) -> u64 {
        self.core.intake.accepted_events()
    }

    /// Shows a background job's failure in the status, until it succeeds.
    pub fn report<T>(&self, job: &'static str, work: impl FnOnce() -> Result<T>) -> Option<T> {
        let outcome = crate::workers::contain(work);
        self.core.report(job, &outcome);
        outcome.ok()
    }

    /// The rows of instances of one activity, from their events. This reads the disk on the caller's thread.
    pub fn rows_of(&self, instances: &[Candidate], columns: &[Column]) -> Result<(RecordBatch, Vec<Option<Located>>)> {
        let fetched = Fetched::by_ids(&self.core.reader()?, instances.iter().map(|it| &*it.id), false)?;
        let (stories, mut packed) = (fetched.open()?, Vec::new());
        let locate = |instance: &Candidate| {
            let story = stories.locate(instance.activity, &instance.id, instance.run_at)?;
            packed.push((0, story.row()));
            Some(Located { row: packed.len() - 1, runs: story.id_runs() })
        };
        let located = instances.iter().map(locate).collect();
        Ok((rows::batch_from(&packed, columns)?, located))
    }
}
