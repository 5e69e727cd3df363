//! Accepts events, folds them into instances and keeps their rows.
//!
//! Four threads run behind an [`Engine`]: one appends to the journal, one folds the journal into the store, one
//! writes changed rows to Parquet, and one archives and purges. Each commit publishes a new [`State`], which readers
//! hold for as long as they like.

mod accept;
mod archive;
mod bodies;
mod caller;
mod clock;
mod close;
mod deploy;
mod erase;
mod error;
mod files;
mod fold;
mod forget;
mod intake;
mod notes;
mod numbers;
mod parallel;
mod read;
mod records;
mod recover;
mod rejects;
pub mod rows;
mod saved;
mod shelves;
mod source;
mod state;
mod status;
mod stock;
mod throughput;
mod tracking;
mod upkeep;
pub mod watch;
mod wire;
mod workers;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Context;
use milepost_model::time::Time;
pub use milepost_store::Shelf;
use milepost_store::sqlite::{SqliteJournal, SqliteStore};
use milepost_store::{Journal, Store};
use parking_lot::Mutex;
use tokio::sync::watch::{Receiver, Sender};

pub use crate::caller::Caller;
use crate::clock::Clock;
pub use crate::deploy::{CheckViews, Misfit};
pub use crate::error::{Error, Result};
pub use crate::files::StoredFile;
use crate::intake::Intake;
pub use crate::read::{Candidate, Links, PageRange, Paging, RowTest, Screen, Search, Window, page_size, time_given};
pub use crate::records::{decode, encode};
pub use crate::shelves::Record;
pub use crate::state::State;
pub use crate::tracking::{Offer, Refusal};
use crate::workers::Workers;

/// Sizes that trade memory against work. The defaults suit a server; tests shrink them.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Changed rows beyond this are written to Parquet.
    pub changed_rows_bytes: usize,
    /// A group whose record grows beyond this is sealed.
    pub seal_bytes: usize,
    /// Senders wait, and are then refused, while the journal holds more than this.
    pub backlog_bytes: u64,
    /// A batch that touches more of the store than this is folded in smaller ones.
    pub batch_record_bytes: usize,
    pub linked_runs: usize,
    /// Nothing is folded while there is no watcher, so that it misses nothing.
    pub needs_watcher: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            changed_rows_bytes: 64 << 20,
            seal_bytes: 8 << 10,
            backlog_bytes: 128 << 20,
            batch_record_bytes: 96 << 20,
            linked_runs: milepost_model::limits::LINKED_RUNS,
            needs_watcher: false,
        }
    }
}

/// Dropping it stops its threads. What was acknowledged and not yet folded stays in the journal.
pub struct Engine {
    core: Arc<Core>,
    workers: Workers,
    /// Held from reading rejects until their fate is visible, so that none is replayed twice.
    mending: tokio::sync::Mutex<()>,
    _folder_lock: Option<File>,
}

/// What the threads share.
struct Core {
    settings: Settings,
    store: Box<dyn Store>,
    journal: Box<dyn Journal>,
    folders: Folders,
    clock: Clock,
    state: Sender<Arc<State>>,
    coming: Sender<Arc<State>>,
    /// Held from reading the state until publishing the next one. It holds the size of the next batch.
    committing: Mutex<fold::Pace>,
    /// Held while a segment's file is checked or written. It is taken before `committing`.
    writing: Mutex<()>,
    /// Held while the archive is changed, before either of those.
    archiving: Mutex<archive::Archiver>,
    /// The archive of the latest commit that changes it, from before that commit starts.
    coming_archive: Mutex<Arc<archive::Archive>>,
    /// Held from reading notes or saved searches until they are written. It is taken after `archiving`.
    editing: Mutex<()>,
    upkeep: Mutex<upkeep::Log>,
    throughput: Mutex<throughput::Throughput>,
    watcher: Mutex<Option<Arc<dyn watch::Watcher>>>,
    stopping: AtomicBool,
    intake: Intake,
    /// What is failing now, by the job that fails.
    faults: Mutex<BTreeMap<&'static str, String>>,
}

struct Folders {
    segments: PathBuf,
    archive: PathBuf,
}

impl Engine {
    /// Opens or creates a data folder, which no other engine may have open.
    pub fn open(folder: &Path, settings: Settings) -> anyhow::Result<Self> {
        let lock = lock_folder(folder)?;
        let store = SqliteStore::open(&folder.join("store.db"))?;
        let journal = SqliteJournal::open(&folder.join("journal.db"))?;
        let mut engine = Self::start(Box::new(store), Box::new(journal), folder, settings)?;
        engine._folder_lock = Some(lock);
        Ok(engine)
    }

    /// Parquet files go below `folder`.
    pub fn start(
        store: Box<dyn Store>,
        journal: Box<dyn Journal>,
        folder: &Path,
        settings: Settings,
    ) -> anyhow::Result<Self> {
        let core = Arc::new(recover::recover(store, journal, folder, settings)?);
        Ok(Self { workers: Workers::start(&core)?, core, mending: Default::default(), _folder_lock: None })
    }

    pub fn state(&self) -> Arc<State> {
        self.core.state()
    }

    /// Each state from before its commit, which may fail. It is for working ahead, never for an answer.
    pub fn coming_states(&self) -> Receiver<Arc<State>> {
        self.core.coming.subscribe()
    }

    pub fn now(&self) -> Time {
        Clock::now()
    }

    /// Runs work that reads the disk or takes long, off the async threads.
    async fn blocking<T: Send + 'static>(&self, work: impl FnOnce(&Core) -> Result<T> + Send + 'static) -> Result<T> {
        let core = self.core.clone();
        tokio::task::spawn_blocking(move || work(&core)).await.map_err(Error::internal)?
    }
}

impl Core {
    fn state(&self) -> Arc<State> {
        self.state.borrow().clone()
    }

    /// Keeps the outcome of a background job for `status`, and logs each change of it.
    fn report<T>(&self, job: &'static str, outcome: &Result<T>) {
        let mut faults = self.faults.lock();
        match outcome {
            Ok(_) if faults.remove(job).is_some() => tracing::info!(job, "works again"),
            Err(error) if faults.insert(job, error.to_string()).is_none() => tracing::error!(job, %error, "failing"),
            _ => {}
        }
    }
}

fn lock_folder(folder: &Path) -> anyhow::Result<File> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let lock = File::options()
        .append(true)
        .create(true)
        .open(folder.join("lock"))
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(std::fs::TryLockError::WouldBlock) => {
            anyhow::bail!(
                "{} is in use by another Milepost server; stop that one, or use another folder",
                folder.display()
            )
        }
        Err(error) => Err(error).with_context(|| format!("cannot lock {}", folder.display())),
    }
}
