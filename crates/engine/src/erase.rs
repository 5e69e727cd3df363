//! Removes one instance for good.
//!
//! One commit takes it out of every answer, and notes where files may still hold it. Those are then rewritten, by
//! upkeep if the server is killed first.

use jiff::tz::TimeZone;
use milepost_api::{Erase, Erased, Maintained};
use milepost_model::correlation::Group;
use milepost_model::definitions::ActivityNo;
use milepost_model::names::quote;
use milepost_model::time::Time;
use milepost_model::tracking;
use milepost_store::{Changes, Index, Shelf};
use serde::Deserialize;
use serde_json::Value;

use crate::archive::Archiver;
use crate::fold::Batch;
use crate::forget::Traces;
use crate::numbers::{GROUPS_PER_SEGMENT, Term, activity_of, erased_term, sorted_set};
use crate::read::{Fetched, Reader, Story, time_given};
use crate::records::{Reject, records_from};
use crate::tracking::Owned;
use crate::{Core, Engine, Error, Result, State};

const LISTED_SHARED: usize = 100;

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
                let scrubbed =
                    [tracking::ACTIVITY, activity].into_iter().try_for_each(|it| core.scrub(&mut archiver, it));
                scrubbed.map_err(|error| {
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
        let state = reader.state.clone();
        let activity = state.activity(activity)?;
        let fetched = Fetched::by_ids(&reader, std::iter::once(&**id), true)?;
        let stories = fetched.open()?;
        let story = stories.need(activity, id, at)?;
        let runs: Vec<_> =
            stories.uses(activity.no, id).map(|(other, from, to)| (from, to, other.identity())).collect();
        let is_meant = |(from, to, identity): &(_, _, _)| {
            *identity == story.identity() && at.is_some_and(|at| (*from..=*to).contains(&at) || at == story.extent().0)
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
        let owned = Owned::by(&reader, &story)?;
        let (rejects, other_rejects) = rejects_of(&reader, &story, &ids, &owned)?;
        let Owned { alone, mut shared, .. } = owned;
        shared.truncate(LISTED_SHARED);
        let erased = Erased {
            ids: ids.iter().copied().map(String::from).collect(),
            events: story.instance.event_count,
            rejects: rejects.len() as u64,
            other_rejects,
            service_instances: alone.len() as u64,
            shared_service_instances: shared,
        };
        if *dry_run {
            return Ok((activity.no, erased));
        }
        drop(reader);
        // These go first. If the server is killed in between, the instance still leads to the rest.
        let services = Fetched::by_ids(&self.reader()?, alone.iter().map(String::as_str), true)?;
        let services = services.open()?;
        self.remove(&Vec::from_iter(alone.iter().filter_map(|id| services.locate(tracking::ACTIVITY, id, None))), &[])?;
        self.remove(&[story], &rejects).map(|()| (activity.no, erased))
    }

    /// The stories are of one activity. The caller holds `committing`.
    fn remove(&self, stories: &[Story<'_>], rejects: &[u64]) -> Result<()> {
        let Some(Story { activity, .. }) = stories.first() else { return Ok(()) };
        let (reader, events) = (self.reader()?, || stories.iter().flat_map(Story::history));
        let ids: Vec<&str> = stories.iter().flat_map(Story::runs).map(|(id, _)| id).collect();
        let arrivals = sorted_set(events().map(|event| event.arrival));
        let (mut next, mut changes) =
            Batch::new(self, &reader.state, &reader.stock, 0).erase(activity.no, &ids, &arrivals, rejects)?;
        // Groups that were merged into this one have left rows behind too, and the index still names them.
        let holders = reader.stock.store.look_up(Index::Ids, &sorted_set(ids.iter().map(|id| Term::Id.of(id))))?;
        let numbers =
            holders.into_iter().map(|(_, number)| number).filter(|number| activity_of(*number) == activity.no);
        next.edit(activity.no)
            .unscrubbed
            .extend(numbers.map(|number| number / GROUPS_PER_SEGMENT * GROUPS_PER_SEGMENT));
        let now = self.clock.tick().0 as u64;
        changes
            .mentions
            .extend(ids.iter().filter(|_| !activity.is_tracking()).map(|id| (erased_term(activity, id), now)));
        // Before, in case of a kill, and after, for a notice that was being made meanwhile.
        let runs: Vec<_> = stories.iter().flat_map(Story::id_runs).collect();
        let forget = || self.watcher().map_or(Ok(()), |watcher| watcher.forget(activity.no, &runs));
        drop(reader);
        forget().and_then(|()| self.commit(next, changes)).and_then(|()| forget())?;
        let mut traces = Traces::default();
        traces.add(&Group { events: events().cloned().collect(), spans: Vec::new() }, activity);
        self.forget(traces)
    }

    /// Rewrites the files that may hold instances that were erased from the activity.
    pub(crate) fn scrub(&self, archiver: &mut Archiver, activity: ActivityNo) -> Result<()> {
        let segments = self.state().of(activity).unscrubbed.clone();
        if segments.is_empty() {
            return Ok(());
        }
        self.drop_stray_notes()?;
        for segment in segments {
            self.tend_until_done(archiver, segment, self.clock.tick(), &mut Maintained::default())?;
            self.tend_segment(segment, true)?;
        }
        self.tend_bodies(archiver, self.clock.tick())?;
        self.compact()?;
        let _committing = self.committing.lock();
        let mut next = State::clone(&self.state());
        next.edit(activity).unscrubbed.clear();
        self.commit(next, Changes::default())
    }
}

/// A field of a rejected event. In what is not JSON, it is the first value after that key.
fn field_of(text: &str, key: &str) -> Option<String> {
    let value = match serde_json::from_str::<Value>(text) {
        Ok(mut event) => event.get_mut(key)?.take(),
        Err(_) => {
            let rest = text.split_once(&format!("\"{key}\""))?.1.trim_start().strip_prefix(':')?;
            Value::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?
        }
    };
    Some(value.as_str().map_or_else(|| value.to_string(), String::from))
}

/// The rejects that would have joined the instance, whose IDs are `ids`, and how many others name one of those.
fn rejects_of(reader: &Reader<'_>, story: &Story<'_>, ids: &[&str], owned: &Owned) -> Result<(Vec<u64>, u64)> {
    let activity = story.activity;
    let keys: foldhash::HashSet<_> = ids.iter().map(|id| activity.id_key(id)).collect();
    let is_key = |word: &str| keys.contains(&*activity.id_key(word));
    let fetched = Fetched::by_ids(reader, ids.iter().copied(), false)?;
    let (stories, mut own, mut others) = (fetched.open()?, Vec::new(), 0);
    for reject in records_from(&*reader.stock.store, Shelf::Rejects, 0) {
        let (number, reject) = reject?;
        if owned.has_reject(&reject) {
            own.push(number);
            continue;
        }
        let Reject { text, is_message, .. } = reject;
        let id = field_of(&text, if is_message { "instance" } else { "id" }).filter(|id| is_key(id));
        // A reject's number is the time of its arrival, which dates an event that has no time.
        let at = || field_of(&text, "at").and_then(|at| Time::parse(&at, Some(&TimeZone::UTC)).ok());
        let joined = id.as_ref().and_then(|id| stories.locate(activity.no, id, at().or(Some(Time(number as i64)))));
        if joined.is_some_and(|joined| joined.identity() == story.identity())
            && field_of(&text, "activity")
                .map_or(is_message && activity.is_tracking(), |name| activity.label.answers_to(&name))
        {
            own.push(number);
        } else if id.is_some() || text.split('"').any(is_key) {
            others += 1;
        }
    }
    Ok((own, others))
}
