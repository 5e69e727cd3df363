//! Starts from what is on disk. A clean stop and a crash leave the same kind of state.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use milepost_model::json::EventParser;
use milepost_model::time::Time;
use milepost_store::{Journal, Shelf, Snapshot, Store};
use tokio::sync::watch;

use crate::archive::Archive;
use crate::clock::Clock;
use crate::files::{self, StoredFile};
use crate::intake::Intake;
use crate::records::{EntryHead, Version, decode};
use crate::rows::{self, Page, Rows};
use crate::state::{BODIES_KEY, Load, Progress, State};
use crate::stock::Stock;
use crate::{Core, Error, Folders, Result, Settings};

pub(crate) fn recover(
    store: Box<dyn Store>,
    journal: Box<dyn Journal>,
    folder: &Path,
    settings: Settings,
) -> anyhow::Result<Core> {
    let create = |name: &str| {
        let folder = folder.join(name);
        let created = std::fs::create_dir_all(&folder).and_then(|()| folder.canonicalize());
        created.with_context(|| format!("cannot create {}", folder.display()))
    };
    let folders = Folders { segments: create("segments")?, archive: create("archive")? };
    let mut state = stored_state(&*store.snapshot()?)?;
    let (intake, last_arrival) = survey_journal(&*journal, state.progress)?;
    state.archive = Arc::new(Archive::restore(&*store.snapshot()?, &state, &folders.archive)?);
    let stock = Stock::new(store.snapshot()?, state.archive.clone());
    restore_rows(&mut state, &stock, &folders.segments)?;
    drop(stock);
    Ok(Core {
        settings,
        store,
        journal,
        folders,
        clock: Clock::after(last_arrival.max(state.archive.version)),
        coming_archive: state.archive.clone().into(),
        coming: watch::Sender::new(Arc::new(state.clone())),
        state: watch::Sender::new(Arc::new(state)),
        committing: Default::default(),
        writing: Default::default(),
        archiving: Default::default(),
        editing: Default::default(),
        upkeep: Default::default(),
        throughput: Default::default(),
        watcher: Default::default(),
        stopping: false.into(),
        intake,
        faults: Default::default(),
    })
}

fn stored_state(store: &dyn Snapshot) -> Result<State> {
    let all = |shelf| store.scan(shelf, Shelf::KEYS, usize::MAX);
    let progress: Progress =
        all(Shelf::Progress)?.first().map(|(_, bytes)| decode(bytes)).transpose()?.unwrap_or_default();
    let version = store.get(Shelf::Definitions, &[progress.definitions_version])?.remove(0);
    let version = version.map(|bytes| Version::decode(&bytes)).transpose()?.unwrap_or_default();
    let mut activities = vec![Arc::default(); version.definitions.activities.len()];
    for (number, bytes) in all(Shelf::Activities)? {
        *activities.get_mut(number as usize).ok_or_else(|| Error::internal("an activity has no definition"))? =
            decode(&bytes)?;
    }
    let bodies = store.get(Shelf::Progress, &[BODIES_KEY])?.remove(0);
    Ok(State {
        parser: Arc::new(EventParser::new(version.definitions)),
        progress,
        activities,
        bodies: bodies.map(|bytes| decode(&bytes)).transpose()?.unwrap_or_default(),
        sources: all(Shelf::Sources)?.iter().map(|(_, bytes)| decode(bytes)).collect::<Result<_>>()?,
        rows: Rows::default(),
        archive: Arc::default(),
        folded: Load::default(),
    })
}

/// Files are checked later, in the background or by the first query.
fn restore_rows(state: &mut State, stock: &Stock<'_>, folder: &Path) -> anyhow::Result<()> {
    let mut current = HashSet::new();
    for (first, record) in stock.store.scan(Shelf::Segments, Shelf::KEYS, usize::MAX)? {
        let file = StoredFile::restore(decode(&record)?, |generation| rows::path_of(folder, first, generation));
        current.insert(file.path().to_owned());
        state.rows.restore_file(first, file);
    }
    let tidy = || files::strays(folder, &current)?.into_iter().try_for_each(|(path, _)| std::fs::remove_file(path));
    tidy().with_context(|| format!("cannot tidy {}", folder.display()))?;
    for (first, bitmap) in stock.store.scan(Shelf::ChangedPages, Shelf::KEYS, usize::MAX)? {
        let numbers: Vec<u64> = Page::numbers_in(first, &bitmap).collect();
        state.rows.change(rows::work_out(stock, state.definitions(), &numbers)?);
    }
    Ok(())
}

fn survey_journal(journal: &dyn Journal, progress: Progress) -> anyhow::Result<(Intake, Time)> {
    let (mut position, mut last_arrival, mut unfolded) = (progress.position, progress.last_arrival, Load::default());
    loop {
        let entries = journal.read_after(position, 8 << 20)?;
        if entries.is_empty() {
            return Ok((Intake::new(position, unfolded), last_arrival));
        }
        for entry in entries {
            ensure!(
                entry.position == position + 1,
                "the store ends at journal position {position}, and the journal goes on at {}; \
                 restore both from the same backup",
                entry.position
            );
            let (head, ..) = EntryHead::split(&entry.bytes)?;
            unfolded = Load { events: unfolded.events + head.count, bytes: unfolded.bytes + entry.bytes.len() as u64 };
            (position, last_arrival) = (entry.position, last_arrival.max(head.last_arrival));
        }
    }
}
