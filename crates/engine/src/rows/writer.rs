//! Decides which segment to write next, writes it, and replaces damaged files.

use std::sync::Arc;
use std::time::{Duration, Instant};

use milepost_store::Changes;

use super::columns::batch_of;
use super::{Rows, Segment, SegmentFile, row};
use crate::numbers::{GROUPS_PER_SEGMENT, activity_of};
use crate::state::State;
use crate::{Core, Result};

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

impl Core {
    /// Writes a segment that is due, or else checks a file from before the start. Returns false if there is neither.
    pub(crate) fn tend_segments(&self) -> Result<bool> {
        let rows = self.state().rows.clone();
        let unchecked = || rows.0.iter().find(|(_, segment)| segment.file().is_some_and(|file| !file.was_checked()));
        let due = rows.due(self.settings.changed_rows_bytes, Instant::now());
        let Some(first) = due.or_else(|| Some(*unchecked()?.0)) else { return Ok(false) };
        let file = rows.0[&first].file.clone();
        drop(rows);
        match file {
            Some(file) if !file.is_intact() => self.rebuild_segment(first)?,
            _ if due.is_some() => self.write_segment(first)?,
            _ => {}
        }
        Ok(true)
    }

    /// Replaces a damaged file with one made from the store.
    pub(crate) fn rebuild_segment(&self, first: u64) -> Result<()> {
        let committing = self.committing.lock();
        let mut next = State::clone(&self.state());
        let damaged = next.rows.0.remove(&first).and_then(|segment| segment.file.clone());
        let numbers: Vec<u64> =
            (first..next.of(activity_of(first)).next_group.min(first + GROUPS_PER_SEGMENT)).collect();
        next.rows.change(row::work_out(&*self.store.snapshot()?, next.parser.definitions(), &numbers)?);
        self.commit(next, Changes::default())?;
        drop(committing);
        if let Some(file) = damaged {
            tracing::warn!(file = %file.path().display(), "rebuilding a missing or damaged segment from the store");
            file.set_obsolete(true);
        }
        self.write_segment(first)
    }

    fn write_segment(&self, first: u64) -> Result<()> {
        let state = self.state();
        let Some(segment) = state.rows.0.get(&first).cloned() else { return Ok(()) };
        let mut columns = state.table(activity_of(first)).columns;
        columns.retain(|column| column.ever_set);
        // Holding the state would keep every other segment's old rows in memory.
        drop(state);

        let unchanged = segment.file().map(|file| file.read(&columns, segment.unchanged_rows()?)).transpose()?;
        let changed = segment.pages().map(|page| batch_of(&columns, page.build(&columns)?));
        self.clock.advance();
        let batches = unchanged.into_iter().flatten().chain(changed);
        let file = Arc::new(SegmentFile::write(&self.segments_folder, first, self.clock.stamp().0, &columns, batches)?);

        let _committing = self.committing.lock();
        let mut next = State::clone(&self.state());
        next.rows.replace_file(first, file.clone(), &segment);
        self.commit(next, Changes::default())?;
        file.set_obsolete(false);
        segment.file().inspect(|old| old.set_obsolete(true));
        Ok(())
    }
}
