//! The engine's health and counts.

use milepost_api::{ActivityStatus, Counts, Status, Storage};

use crate::records::Tally;
use crate::{Engine, archive, bodies};

fn counts(tally: Tally) -> Counts {
    let [events, active, completed, orphans, conflicts, archived] =
        [tally.events, tally.active, tally.completed, tally.orphans, tally.conflicts, tally.archived]
            .map(|count| count as u64);
    Counts { events, active, completed, orphans, conflicts, archived }
}

impl Engine {
    pub fn faults(&self) -> Vec<String> {
        self.core.faults.lock().iter().map(|(job, error)| format!("{job} fails: {error}")).collect()
    }

    /// Events accepted and not yet visible.
    pub fn backlog(&self) -> u64 {
        self.core.intake.backlog(&self.state()).events
    }

    pub fn status(&self) -> Status {
        let state = self.state();
        let (mut total, mut activities) = (Tally::default(), Vec::new());
        for activity in state.listed_activities() {
            let own = state.of(activity.no);
            total += if activity.is_tracking() {
                Tally { conflicts: own.tally.conflicts, ..Tally::default() }
            } else {
                own.tally
            };
            let bodies = state.archive.of(bodies::NUMBERING).filter(|_| activity.is_tracking());
            let reworking = !own.rework.is_done();
            activities.push(ActivityStatus {
                name: activity.name().into(),
                counts: counts(own.tally),
                reworking,
                archive_folder: archive::folder_of(&self.core.folders.archive, activity.no).display().to_string(),
                archive_bytes: state.archive.of(activity.no).chain(bodies).map(|(_, bundle)| bundle.file.bytes()).sum(),
            });
        }
        let now = self.now();
        let storage = Storage {
            store: self.core.store.bytes(),
            journal: self.core.journal.bytes(),
            segments: state.rows.file_bytes(),
            archive: activities.iter().map(|activity| activity.archive_bytes).sum(),
        };
        Status {
            version: env!("CARGO_PKG_VERSION").into(),
            now: now.to_string(),
            definitions_version: state.progress.definitions_version,
            faults: self.faults(),
            backlog: self.core.intake.backlog(&state).events,
            rejected: state.progress.rejected,
            counts: counts(total),
            throughput: self.core.throughput.lock().report(now),
            storage,
            upkeep: self.core.upkeep.lock().report(&state),
            activities,
            sources: state.sources(now).collect(),
        }
    }
}
