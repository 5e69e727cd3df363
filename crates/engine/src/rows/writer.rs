//! Decides which segment to write next, writes it, and replaces damaged files.

use std::sync::Arc;
use std::time::{Duration, Instant};

use milepost_store::Changes;

use super::columns::batch_of;
use super::{Rows, Segment, file, row};
use crate::numbers::{GROUPS_PER_SEGMENT, activity_of};
use crate::state::State;
use crate::{Core, Engine, Result};

pub(crate) const JOB: &str = "writing segments";

/// Fewer changed groups are quicker to keep in memory than to write.
const WORTH_WRITING_GROUPS: usize = 4096;
const SETTLED_AFTER: Duration = Duration::from_secs(3);
const OVERDUE_AFTER: Duration = Duration::from_secs(60);

impl Rows {
    /// Over the budget, the most changed segment. Below it, one that has many changes and is settled or overdue.
    fn due(&self, budget_bytes: usize, now: Instant) -> Option<u64> {
        let ripe = |segment: &Segment| {
            segment.pages().map(|page| page.len()).sum::<usize>() >= WORTH_WRITING_GROUPS
                && segment
                    .changed_between
                    .is_some_and(|(first, last)| now - last >= SETTLED_AFTER || now - first >= OVERDUE_AFTER)
        };
        let over_budget = self.changed_bytes() > budget_bytes;
        let due = self.0.iter().filter(|(_, segment)| over_budget || ripe(segment));
        due.max_by_key(|(_, segment)| segment.changed_bytes).map(|(first, _)| *first)
    }
}

impl Rows {
    /// The segments whose files were not checked since the start, or were touched after that.
    pub(crate) fn in_doubt(&self) -> impl Iterator<Item = u64> {
        let doubtful = |segment: &Segment| segment.file().is_some_and(|file| !file.is_known_intact());
        self.0.iter().filter(move |(_, segment)| doubtful(segment)).map(|(first, _)| *first)
    }
}

impl Engine {
    /// The state for a query that reads rows. A missing or damaged file is rebuilt first.
    pub async fn sound_state(&self) -> Result<Arc<State>> {
        loop {
            let state = self.state();
            let doubtful: Vec<u64> = state.rows.in_doubt().collect();
            if doubtful.is_empty() {
                return Ok(state);
            }
            drop(state);
            self.blocking(move |core| doubtful.into_iter().try_for_each(|first| core.tend_segment(first, false)))
                .await?;
        }
    }
}

impl Core {
    /// Writes a segment that is due, or else checks a file. Returns false if there is neither to do.
    pub(crate) fn tend_segments(&self) -> Result<bool> {
        let due = self.state().rows.due(self.settings.changed_rows_bytes, Instant::now());
        let Some(first) = due.or_else(|| self.state().rows.in_doubt().next()) else { return Ok(false) };
        self.tend_segment(first, due.is_some()).map(|()| true)
    }

    /// Replaces the segment's file if that is damaged, or if `write` is set and rows have changed.
    pub(crate) fn tend_segment(&self, first: u64, write: bool) -> Result<()> {
        let _writing = self.writing.lock();
        let Some(segment) = self.state().rows.0.get(&first).cloned() else { return Ok(()) };
        let (intact, changed) = (segment.file().is_none_or(|file| file.is_intact()), !segment.pages.is_empty());
        drop(segment);
        if !intact {
            self.rework_rows(first)?;
        }
        if !intact || (write && changed) { self.write_segment(first) } else { Ok(()) }
    }

    /// Gives up a segment's file, and works its rows out from the events.
    fn rework_rows(&self, first: u64) -> Result<()> {
        let _committing = self.committing.lock();
        let mut next = State::clone(&self.state());
        let damaged = next.rows.0.remove(&first).and_then(|segment| segment.file.clone());
        let numbers: Vec<u64> =
            (first..next.of(activity_of(first)).next_group.min(first + GROUPS_PER_SEGMENT)).collect();
        next.rows.change(row::work_out(&self.stock()?, next.parser.definitions(), &numbers)?);
        self.commit(next, Changes::default())?;
        if let Some(file) = damaged {
            tracing::warn!(file = %file.path().display(), "rebuilding a missing or damaged segment from the store");
            file.set_obsolete(true);
        }
        Ok(())
    }

    fn write_segment(&self, first: u64) -> Result<()> {
        let state = self.state();
        let Some(segment) = state.rows.0.get(&first).cloned() else { return Ok(()) };
        let mut columns = state.table(activity_of(first)).columns;
        columns.retain(|column| column.ever_set);
        // Holding the state would keep every other segment's old rows in memory.
        drop(state);

        let unchanged = segment.file().map(|file| file::read(file, &columns, segment.unchanged_rows()?)).transpose()?;
        let changed = segment.pages().map(|page| batch_of(&columns, page.build(&columns)?));
        let batches = unchanged.into_iter().flatten().chain(changed);
        let file = Arc::new(file::write(&self.folders.segments, first, self.clock.tick().0, &columns, batches)?);

        let _committing = self.committing.lock();
        let mut next = State::clone(&self.state());
        next.rows.replace_file(first, file.clone(), &segment);
        self.commit(next, Changes::default())?;
        file.set_obsolete(false);
        segment.file().inspect(|old| old.set_obsolete(true));
        Ok(())
    }
}
