//! Starts from what is on disk. A clean stop and a crash leave the same kind of state.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use milepost_model::json::EventParser;
use milepost_model::time::Time;
use milepost_store::{Journal, Shelf, Snapshot, Store};

use crate::clock::Clock;
use crate::intake::Intake;
use crate::records::{EntryHead, Version, decode};
use crate::rows::{self, Page, Rows, SegmentFile};
use crate::state::{Load, Progress, State};
use crate::{Core, Result, Settings};

pub(crate) fn recover(
    store: Box<dyn Store>,
    journal: Box<dyn Journal>,
    segments_folder: &Path,
    settings: Settings,
) -> anyhow::Result<Core> {
    let segments_folder = std::fs::create_dir_all(segments_folder)
        .and_then(|()| segments_folder.canonicalize())
        .with_context(|| format!("cannot create {}", segments_folder.display()))?;
    let mut state = stored_state(&*store.snapshot()?)?;
    let lost_segments = restore_rows(&mut state, &*store.snapshot()?, &segments_folder)?;
    let (intake, last_arrival) = survey_journal(&*journal, state.progress)?;
    let core = Core {
        settings,
        store,
        journal,
        segments_folder,
        clock: Clock::after(last_arrival),
        state: tokio::sync::watch::Sender::new(Arc::new(state)),
        committing: Default::default(),
        intake,
        faults: Default::default(),
    };
    for first in lost_segments {
        core.rebuild_segment(first)?;
    }
    Ok(core)
}

fn stored_state(store: &dyn Snapshot) -> Result<State> {
    let all = |shelf| store.scan(shelf, Shelf::KEYS, usize::MAX);
    let progress: Progress =
        all(Shelf::Progress)?.first().map(|(_, bytes)| decode(bytes)).transpose()?.unwrap_or_default();
    let version = store.get(Shelf::Definitions, &[progress.definitions_version])?.remove(0);
    let version = version.map(|bytes| Version::decode(&bytes)).transpose()?.unwrap_or_default();
    Ok(State {
        parser: Arc::new(EventParser::new(version.definitions)),
        progress,
        activities: all(Shelf::Activities)?.iter().map(|(_, bytes)| decode(bytes)).collect::<Result<_>>()?,
        sources: all(Shelf::Sources)?.iter().map(|(_, bytes)| decode(bytes)).collect::<Result<_>>()?,
        rows: Rows::default(),
        folded: Load::default(),
    })
}

/// Returns the segments whose files are unusable.
fn restore_rows(state: &mut State, store: &dyn Snapshot, folder: &Path) -> anyhow::Result<Vec<u64>> {
    let (mut current, mut lost) = (HashSet::new(), Vec::new());
    for (first, record) in store.scan(Shelf::Segments, Shelf::KEYS, usize::MAX)? {
        let file = SegmentFile::at(folder, first, decode(&record)?);
        lost.extend((!file.has_its_size()).then_some(first));
        current.insert(file.path().to_owned());
        state.rows.restore_file(first, file);
    }
    rows::remove_strays(folder, &current).with_context(|| format!("cannot tidy {}", folder.display()))?;
    for (first, bitmap) in store.scan(Shelf::ChangedPages, Shelf::KEYS, usize::MAX)? {
        let numbers: Vec<u64> = Page::numbers_in(first, &bitmap).collect();
        state.rows.change(rows::work_out(store, state.definitions(), &numbers)?);
    }
    Ok(lost)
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
            let (head, _) = EntryHead::split(&entry.bytes)?;
            unfolded = Load { events: unfolded.events + head.count, bytes: unfolded.bytes + entry.bytes.len() as u64 };
            (position, last_arrival) = (entry.position, last_arrival.max(head.last_arrival));
        }
    }
}
