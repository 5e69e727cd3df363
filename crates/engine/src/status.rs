//! The engine's health and counts.

use milepost_api::{ActivityStatus, Counts, Source, Status};

use crate::records::Tally;
use crate::{Engine, archive};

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
        for activity in state.definitions().in_use() {
            let own = state.of(activity.no);
            total += own.tally;
            let reworking = !own.rework.is_done();
            activities.push(ActivityStatus {
                name: activity.name().into(),
                counts: counts(own.tally),
                reworking,
                archive_folder: archive::folder_of(&self.core.folders.archive, activity.no).display().to_string(),
                archive_bytes: state.archive.of(activity.no).map(|(_, bundle)| bundle.file.bytes()).sum(),
            });
        }
        let sources = state.sources.iter().map(|(name, source)| Source {
            name: if name.is_empty() { "(unnamed)".into() } else { name.to_string() },
            events: source.events,
            resends: source.resends,
            corrections: source.corrections,
            last_event_at: source.last_at.unwrap_or_default().to_string(),
            last_received_at: source.last_arrival.to_string(),
        });
        Status {
            version: env!("CARGO_PKG_VERSION").into(),
            definitions_version: state.progress.definitions_version,
            faults: self.faults(),
            backlog: self.core.intake.backlog(&state).events,
            rejected: state.progress.rejected,
            counts: counts(total),
            upkeep: self.core.upkeep.lock().report(&state),
            activities,
            sources: sources.collect(),
        }
    }
}
