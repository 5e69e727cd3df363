//! Removes one instance for good.
//!
//! One commit takes it out of every answer, and notes where files may still hold it. Those are then rewritten, by
//! upkeep if the server is killed first.

use itertools::Itertools;
use milepost_api::{Erase, Erased, Maintained};
use milepost_model::correlation::Group;
use milepost_model::definitions::{Activity, ActivityNo};
use milepost_model::names::quote;
use milepost_store::{Changes, Index};

use crate::archive::Archiver;
use crate::fold::Batch;
use crate::forget::Traces;
use crate::numbers::{GROUPS_PER_SEGMENT, Term, activity_of, sorted_set};
use crate::read::{Fetched, Reader, time_given};
use crate::rejects::rejects_from;
use crate::{Core, Engine, Error, Result, State};

impl Engine {
    /// No file in the data folder holds the instance when this returns, unless a query is still reading that file.
    pub async fn erase(&self, activity: String, request: Erase) -> Result<Erased> {
        let _mending = self.mending.lock().await;
        self.blocking(move |core| {
            core.catch_up()?;
            let mut archiver = core.archiving.lock();
            let (activity, erased) = core.take_out(&activity, &request)?;
            if !request.dry_run {
                tracing::info!(events = erased.events, "erased an instance");
                core.scrub(&mut archiver, activity).map_err(|error| {
                    Error::Unavailable(format!("it is erased, but files may hold it until upkeep succeeds: {error}"))
                })?;
            }
            Ok(erased)
        })
        .await
    }
}

impl Core {
    fn take_out(&self, activity: &str, Erase { id, at, dry_run }: &Erase) -> Result<(ActivityNo, Erased)> {
        let at = time_given("at", at.as_deref())?;
        let _committing = self.committing.lock();
        let reader = self.reader()?;
        let activity = reader.state.activity(activity)?;
        let fetched = Fetched::by_ids(&reader, std::iter::once(&**id), true)?;
        let stories = fetched.open()?;
        let story = stories.need(activity, id, at)?;
        let runs: Vec<_> =
            stories.uses(activity.no, id).map(|(other, from, to)| (from, to, other.identity())).collect();
        let is_meant = |(from, to, identity): &(_, _, _)| {
            *identity == story.identity() && at.is_some_and(|at| (*from..=*to).contains(&at))
        };
        // Showing the nearest run is a help, and erasing it would be a guess.
        if (at.is_some() || runs.iter().any(|run| run.2 != story.identity())) && !runs.iter().any(is_meant) {
            let starts: Vec<_> =
                sorted_set(runs.iter().map(|run| run.0)).iter().take(20).map(ToString::to_string).collect();
            return Err(Error::Invalid(format!(
                "say which run of {} to erase, by giving its start as `at`: {}",
                quote(id),
                starts.join(" or ")
            )));
        }
        let ids: Vec<&str> = story.runs().map(|(id, _)| id).collect();
        let rejects = rejects_under(&reader, activity, &ids)?;
        let erased = Erased {
            ids: ids.iter().copied().map(String::from).collect(),
            events: story.instance.event_count,
            rejects: rejects.len() as u64,
        };
        if *dry_run {
            return Ok((activity.no, erased));
        }
        let arrivals = sorted_set(story.history().map(|event| event.arrival));
        let (mut next, changes) =
            Batch::new(self, &reader.state, &reader.stock, 0).erase(activity.no, &ids, &arrivals, &rejects)?;
        // Groups that were merged into this one have left rows behind too, and the index still names them.
        let holders = reader.stock.store.look_up(Index::Ids, &sorted_set(ids.iter().map(|id| Term::Id.of(id))))?;
        let numbers =
            holders.into_iter().map(|(_, number)| number).filter(|number| activity_of(*number) == activity.no);
        next.edit(activity.no)
            .unscrubbed
            .extend(numbers.map(|number| number / GROUPS_PER_SEGMENT * GROUPS_PER_SEGMENT));
        self.commit(next, changes)?;
        let mut traces = Traces::default();
        traces.add(&Group { events: story.history().cloned().collect(), spans: Vec::new() }, activity);
        self.forget(traces).map(|()| (activity.no, erased))
    }

    /// Rewrites the files that may hold instances that were erased from the activity.
    pub(crate) fn scrub(&self, archiver: &mut Archiver, activity: ActivityNo) -> Result<()> {
        let segments = self.state().of(activity).unscrubbed.clone();
        if segments.is_empty() {
            return Ok(());
        }
        for segment in segments {
            self.tend_until_done(archiver, segment, self.clock.tick(), &mut Maintained::default())?;
            self.tend_segment(segment, true)?;
        }
        // Appending nothing trims the journal.
        self.append(Vec::new())?;
        self.journal.compact()?;
        self.store.compact()?;
        let _committing = self.committing.lock();
        let mut next = State::clone(&self.state());
        next.edit(activity).unscrubbed.clear();
        self.commit(next, Changes::default())
    }
}

/// The rejects that were sent under one of `ids`, unless they name another activity.
fn rejects_under(reader: &Reader<'_>, activity: &Activity, ids: &[&str]) -> Result<Vec<u64>> {
    let keys: foldhash::HashSet<_> = ids.iter().map(|id| activity.id_key(id)).collect();
    let is_ours = |text: &str| match serde_json::from_str::<serde_json::Value>(text) {
        Ok(event) => {
            let named = event["activity"].as_str().and_then(|name| reader.state.activity(name).ok());
            let id = event["id"].as_str().map_or_else(|| event["id"].to_string(), String::from);
            named.is_none_or(|named| named.no == activity.no) && keys.contains(&*activity.id_key(&id))
        }
        // What is not JSON has no fields to go by.
        Err(_) => text.split('"').any(|word| keys.contains(&*activity.id_key(word))),
    };
    rejects_from(&*reader.stock.store, 0).filter_map_ok(|(id, reject)| is_ours(&reject.text).then_some(id)).collect()
}
