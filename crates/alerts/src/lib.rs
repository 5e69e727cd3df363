//! Judges alerts, and delivers their notices.
//!
//! Whatever fires is first a *firing*: a record that is stored in one commit with the state that makes it fire only
//! once. The fold stores those of conditions on instances, and two threads those of deadlines and of totals. A third
//! gathers firings into *notices*, at each alert's pace, and has them delivered until they have arrived.

mod channels;
mod clock;
mod deadlines;
mod delivery;
mod firings;
mod gather;
mod judge;
mod levels;
mod manage;
mod notices;
mod plan;
mod registry;
mod viewer;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use milepost_access::Access;
use milepost_engine::Engine;
use milepost_model::time::Time;
use milepost_query::Queries;
use parking_lot::{Mutex, RwLock};

use self::workers::{Bell, Workers};

/// Methods that are not `async` use the disk on the caller's thread, and what they change is durable when they return.
pub struct Alerts {
    engine: Arc<Engine>,
    queries: Queries,
    access: Arc<Access>,
    started_at: Time,
    /// The fold reads these two, so neither is locked while the store is written.
    registry: RwLock<Arc<registry::Registry>>,
    plan: Mutex<Arc<plan::Plan>>,
    /// Held from reading alerts, flags, firings or notices until they are stored. The engine's lock on commits comes first.
    books: Mutex<Books>,
    /// What the fold has left for the threads.
    inbox: Mutex<Inbox>,
    /// Numbers flags and firings.
    serial: AtomicU64,
    /// By alert, what went wrong when it was judged.
    problems: Mutex<BTreeMap<u64, String>>,
    bells: Bells,
}

struct Books {
    flags: deadlines::Flags,
    notices: notices::Ledger,
}

#[derive(Default)]
struct Inbox {
    /// The alerts that may have firings.
    fired: BTreeSet<u64>,
    nominations: Vec<deadlines::Nominations>,
    commits: levels::Commits,
}

#[derive(Default)]
struct Bells {
    levels: Bell,
    post: Bell,
}

/// Dropping it stops the threads, and the fold with them if that needs a watcher.
pub struct Running {
    pub alerts: Arc<Alerts>,
    _workers: Workers,
}

impl Alerts {
    pub fn start(engine: Arc<Engine>, queries: Queries, access: Arc<Access>) -> anyhow::Result<Running> {
        let registry = registry::Registry::load(&engine)?;
        let books = Books { flags: deadlines::Flags::load(&engine)?, notices: notices::Ledger::load(&engine)? };
        let (fired, last_serial) = firings::survey(&engine)?;
        let alerts = Arc::new(Self {
            serial: AtomicU64::new(last_serial.max(books.flags.last_serial()) + 1),
            started_at: engine.now(),
            registry: RwLock::new(registry.into()),
            plan: Mutex::default(),
            books: books.into(),
            inbox: Inbox { fired, ..Inbox::default() }.into(),
            problems: Mutex::default(),
            bells: Bells::default(),
            engine,
            queries,
            access,
        });
        alerts.engine.report(workers::POST_JOB, || alerts.follow_definitions(&alerts.engine.state()));
        alerts.engine.set_watcher(Some(alerts.clone()));
        Ok(Running { _workers: Workers::start(&alerts)?, alerts })
    }
}
