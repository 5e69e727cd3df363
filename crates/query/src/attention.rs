//! The instances that need someone: listing them, and closing them in bulk.

use std::sync::Arc;

use arrow::array::AsArray;
use milepost_api::{Attention, AttentionQuery, Close, Closed, Trouble};
use milepost_engine::rows::{Column, Part};
use milepost_engine::{Candidate, Error, Paging, Result, Screen};
use milepost_model::correlation::Status;
use milepost_model::time::{Period, Time};

use crate::Queries;
use crate::candidates::{Picker, Place, Rows, Scan};
use crate::reading::shown_activities;

const PAGING: Paging = Paging { usual_limit: 100, remedy: "filter on _status in SQL" };

impl Queries {
    pub async fn attention(&self, query: AttentionQuery) -> Result<Attention> {
        let page = PAGING.page(query.offset, query.limit)?;
        let (statuses, conflicts): (&[Status], _) = match query.kind.unwrap_or_default() {
            Trouble::Any => (&[Status::Active, Status::Orphan], true),
            Trouble::Orphans => (&[Status::Orphan], false),
            Trouble::Conflicts => (&[], true),
            Trouble::Waiting => (&[Status::Active], false),
        };
        let (state, idle_since) = (self.engine.sound_state().await?, self.idle_since(query.idle_for.as_deref())?);
        let screen = self.screen(None, query.activity.as_deref()).await?;
        let activities = shown_activities(&state, &screen, query.activity.as_deref())?;
        let scans = activities
            .iter()
            // Many a service never puts a message out, and nothing is wrong with that.
            .map(|activity| (activity, if activity.is_tracking() && query.activity.is_none() { &[] } else { statuses }))
            .filter(|(activity, statuses)| !statuses.is_empty() || (conflicts && state.has_conflicts(activity.no)))
            .flat_map(|(it, statuses)| {
                Scan::behind(&screen, &state, it.no, Arc::new(Troubled { statuses, conflicts, idle_since }))
            })
            .collect();
        let found = self.candidates(scans, page.end() + 1).await?;
        let next_offset = page.next(found.len());
        let instances = self.engine.standings(screen, page.of_all(found.into_iter()).collect()).await?;
        Ok(Attention { instances, next_offset })
    }

    pub async fn close(&self, activity: &str, request: Close) -> Result<Closed> {
        let (state, idle_since) = (self.engine.sound_state().await?, self.idle_since(request.idle_for.as_deref())?);
        let activity = state.activity(activity)?;
        if activity.is_tracking() {
            return Err(Error::Invalid("service instances are not closed; `keep` purges unfinished ones too".into()));
        }
        let candidates = if !request.ids.is_empty() {
            request.ids.iter().map(|id| Candidate { activity: activity.no, id: id.clone(), run_at: None }).collect()
        } else if idle_since.is_some() {
            let statuses: &[Status] =
                if request.orphans { &[Status::Active, Status::Orphan] } else { &[Status::Active] };
            let picker = Arc::new(Troubled { statuses, conflicts: false, idle_since });
            self.candidates(Scan::behind(&Screen::Open, &state, activity.no, picker), usize::MAX).await?
        } else {
            return Err(Error::Invalid(
                "say which instances to close: give their IDs, or how long they have been idle".into(),
            ));
        };
        let activity = activity.no;
        // Closing can take long, and the state would keep old rows in memory.
        drop(state);
        self.engine.close(activity, candidates, idle_since, &request).await
    }

    fn idle_since(&self, idle_for: Option<&str>) -> Result<Option<Time>> {
        let period = idle_for.map(Period::parse).transpose().map_err(Error::Invalid)?;
        Ok(period.map(|period| period.before(self.engine.now())))
    }
}

/// The instances that have one of `statuses`, or a conflict if that is asked for. The longest idle come first.
struct Troubled {
    statuses: &'static [Status],
    conflicts: bool,
    idle_since: Option<Time>,
}

impl Picker for Troubled {
    fn needs(&self, column: &Column) -> bool {
        matches!(column.part, Part::Status | Part::InConflict)
    }

    fn pick(&self, rows: &Rows<'_>, take: &mut dyn FnMut(usize, Place)) -> datafusion::error::Result<()> {
        let (statuses, in_conflict) =
            (rows.column(Part::Status).as_string_view(), rows.column(Part::InConflict).as_boolean());
        for (row, last_at) in rows.times(Part::LastAt).iter().enumerate() {
            let troubled = self.statuses.iter().any(|status| status.name() == statuses.value(row))
                || (self.conflicts && in_conflict.value(row));
            if troubled && self.idle_since.is_none_or(|since| *last_at <= since.0) {
                take(row, (0, *last_at));
            }
        }
        Ok(())
    }
}
