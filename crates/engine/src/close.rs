//! Closes unfinished instances by sending the events that they lack.

use std::collections::HashSet;

use milepost_api::{Close, Closed, Event, Mode, Reference};
use milepost_model::correlation::Status;
use milepost_model::definitions::ActivityNo;
use milepost_model::names::quote;
use milepost_model::time::Time;

use crate::clock::Clock;
use crate::read::{Candidate, Fetched, Story};
use crate::{Caller, Engine, Error, Result};

const INSTANCES_PER_STEP: usize = 2000;
const EVENTS_PER_REQUEST: usize = 10_000;
const LISTED_IDS: usize = 100;

impl Engine {
    /// Closes those of `candidates` that are unfinished and, if `idle_since` is given, have no later event.
    pub async fn close(
        &self,
        activity: ActivityNo,
        candidates: Vec<Candidate>,
        idle_since: Option<Time>,
        request: &Close,
    ) -> Result<Closed> {
        let mut closed = Closed { closed: 0, ids: Vec::new() };
        for candidates in candidates.chunks(INSTANCES_PER_STEP) {
            let (candidates, reason) = (candidates.to_vec(), request.reason.clone().unwrap_or_default());
            let plans = self.blocking(move |core| {
                let fetched =
                    Fetched::by_ids(&core.reader()?, candidates.iter().map(|candidate| &*candidate.id), false)?;
                let (stories, mut seen, mut plans) = (fetched.open()?, HashSet::new(), Vec::new());
                for candidate in &candidates {
                    let story = stories.locate(activity, &candidate.id, candidate.run_at).ok_or_else(|| {
                        Error::NotFound(format!("there is no instance with the ID {}", quote(&candidate.id)))
                    })?;
                    let idle = idle_since.is_none_or(|since| story.extent().1 <= since);
                    if idle && story.instance.status != Status::Completed && seen.insert(story.identity()) {
                        plans.push((story.id().to_owned(), closing_events(&story, &reason)));
                    }
                }
                Ok(plans)
            });
            let (ids, events): (Vec<String>, Vec<Vec<Event>>) = plans.await?.into_iter().unzip();
            for events in events.concat().chunks(EVENTS_PER_REQUEST).filter(|_| !request.dry_run) {
                let receipt = self
                    .send(
                        Caller::admin().into(),
                        serde_json::to_vec(events).map_err(Error::internal)?,
                        Mode::Direct,
                        None,
                    )
                    .await?;
                if let Some(rejection) = receipt.rejected.first() {
                    return Err(Error::Invalid(format!("a closing event was rejected: {}", rejection.error)));
                }
            }
            closed.closed += ids.len() as u64;
            closed.ids.extend(ids.into_iter().take(LISTED_IDS - closed.ids.len()));
        }
        Ok(closed)
    }
}

/// An unfinished run is always the last of its ID, so an event dated after it joins it.
fn closing_events(story: &Story<'_>, reason: &str) -> Vec<Event> {
    let at = Clock::now().max(story.extent().1).to_string();
    let reference = Reference { kind: "Closed".into(), name: "reason".into(), value: reason.into(), body: None };
    let orphan = story.instance.status == Status::Orphan;
    let runs = story.runs().enumerate().filter(|(index, (_, run))| !run.ended || (orphan && *index == 0));
    runs.map(|(index, (id, _))| Event {
        at: Some(at.clone()),
        underway: orphan && index == 0,
        end: true,
        source: Some(milepost_api::OPERATOR_SOURCE.into()),
        references: Vec::from_iter((!reason.is_empty()).then(|| reference.clone())),
        ..Event::new(story.activity.name(), id)
    })
    .collect()
}
