//! Tells one instance's whole story.

use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::Itertools;
use milepost_api as api;
use milepost_model::definitions::Definitions;
use milepost_model::value::ItemType;
use milepost_store::Index;

use super::fetch::Stories;
use super::{Candidate, Fetched, Reader, Screen, Story, page_size, time_given};
use crate::numbers::{Term, sorted_set};
use crate::{Engine, Result, rows, wire};

const RELATIONS_PER_READ: usize = 1024;
const LISTED_STEPS: usize = 100;

impl Engine {
    /// `id` may be a token.
    pub async fn instance(
        &self,
        screen: Screen,
        activity: String,
        id: String,
        query: api::InstanceQuery,
    ) -> Result<api::Instance> {
        let (limit, related_limit) = (page_size(query.limit, 1000)?, page_size(query.related_limit, 1000)?);
        let (at, offset) = (time_given("at", query.at.as_deref())?, query.offset.unwrap_or(0));
        let id = query.id.unwrap_or(id);
        self.blocking(move |core| {
            let reader = core.reader_behind(screen)?;
            let (activity, definitions) = (reader.state.activity(&activity)?, reader.state.definitions());
            let fetched = Fetched::by_ids(&reader, std::iter::once(&*id), true)?;
            let stories = fetched.open()?;
            let story = stories.need(activity, &id, at)?;
            let mut related = related(&reader, &story, related_limit)?;
            let others = stories.uses(activity.no, &id).filter(|(other, ..)| other.identity() != story.identity());
            let other_runs = others.sorted_by_key(|(_, from, _)| *from).map(|(other, from, _)| api::OtherRun {
                id: other.id().into(),
                status: wire::status(other.instance.status),
                at: from.to_string(),
            });
            let with_references =
                story.history().filter(|event| !event.references.is_empty()).filter_map(|it| story.shown(it));
            let references = with_references.flat_map(|event| wire::sent(&event, activity, definitions).references);
            let mut events = history_page(&story, definitions, offset, limit + 1);
            let next_offset = events.drain(limit.min(events.len())..).next().map(|_| offset + limit);
            let told = api::Story {
                tokens: story.runs().skip(1).map(|(id, _)| id.into()).collect(),
                data: wire::data(story.values().into_iter(), story.activity),
                milestones: story.milestones(),
                steps: last_steps(&story),
                events,
                next_offset,
                more_related: !related.split_off(related_limit.min(related.len())).is_empty(),
                related,
                references: references.unique().collect(),
                other_runs: other_runs.collect(),
            };
            Ok(api::Instance { standing: story.standing(), story: told })
        })
        .await
    }

    /// An instance's steps, packed as rows hold them. This reads the disk on the caller's thread.
    pub fn steps(&self, instance: &Candidate) -> Result<Vec<u8>> {
        let fetched = Fetched::by_ids(&self.core.reader()?, std::iter::once(&*instance.id), true)?;
        let stories = fetched.open()?;
        let story = stories.locate(instance.activity, &instance.id, instance.run_at);
        let steps = story.map(|story| story.steps());
        Ok(rows::pack_steps(&steps.unwrap_or_default()))
    }
}

fn last_steps(story: &Story<'_>) -> Vec<api::PassedStep> {
    let steps = story.steps().into_iter().map(|(item, at)| (story.activity.item(item), at));
    let last = steps.filter(|(item, _)| !item.label.removed && item.kind == ItemType::Milestone).tail(LISTED_STEPS);
    last.map(|(item, at)| api::PassedStep { name: item.name().into(), at: at.to_string() }).collect()
}

fn history_page(story: &Story<'_>, definitions: &Definitions, offset: usize, limit: usize) -> Vec<api::RecordedEvent> {
    let recorded = |event: Cow<'_, _>| wire::recorded(&event, story.activity, definitions);
    let tellings = story.instance.tellings(story.group, story.activity).into_iter();
    let shown = tellings.filter_map(|(event, corrections)| Some((story.shown(event)?, corrections)));
    let told = |(event, corrections): (_, Vec<_>)| api::RecordedEvent {
        corrections: corrections.into_iter().filter_map(|event| story.shown(event)).map(recorded).collect(),
        ..recorded(event)
    };
    shown.skip(offset).take(limit).map(told).collect()
}

fn as_related(story: &Story<'_>) -> api::Related {
    let (first_at, status) = (Some(story.extent().0.to_string()), Some(wire::status(story.instance.status)));
    api::Related { activity: story.activity.name().into(), id: story.id().into(), first_at, status }
}

/// Both the instances that this one names and those that name it. It stops somewhere past `limit`.
fn related(reader: &Reader<'_>, story: &Story<'_>, limit: usize) -> Result<Vec<api::Related>> {
    let definitions = reader.state.definitions();
    let mut found = BTreeSet::new();
    let named: Vec<_> =
        story.history().flat_map(|event| event.related.iter().map(|relation| (relation, event.at))).collect();
    for named in named.chunks(RELATIONS_PER_READ) {
        if found.len() > limit {
            break;
        }
        let fetched = Fetched::by_ids(reader, named.iter().map(|(relation, _)| &*relation.id), false)?;
        let others = fetched.open()?;
        found.extend(named.iter().filter_map(|(relation, at)| {
            match others.target(relation.activity, &relation.id, *at) {
                Some(other) => other.as_ref().map(as_related),
                None => reader.screen.shows_every(relation.activity).then(|| {
                    let activity = definitions.activity(relation.activity).name().into();
                    api::Related { activity, id: relation.id.to_string(), first_at: None, status: None }
                }),
            }
        }));
    }

    let terms = sorted_set(story.runs().map(|(id, _)| Term::Related.of(id)));
    let senders = sorted_set(reader.stock.store.look_up(Index::Mentions, &terms)?.into_iter().map(|pair| pair.1));
    // A reused ID names whichever of its runs is nearest in time, so the other runs are needed to tell.
    let own = Fetched::by_ids(reader, story.runs().map(|(id, _)| id).filter(|_| !senders.is_empty()), true)?;
    let own = own.open()?;
    for senders in senders.chunks(RELATIONS_PER_READ) {
        if found.len() > limit {
            break;
        }
        let fetched = Fetched::by_terms(reader, senders.iter().copied(), true)?;
        found.extend(fetched.open()?.all().filter(|other| names(other, story, &own)).map(|other| as_related(&other)));
    }
    Ok(found.into_iter().collect())
}

fn names(other: &Story<'_>, story: &Story<'_>, own: &Stories<'_>) -> bool {
    other.history().any(|event| {
        let mut targets = event.related.iter().filter_map(|to| own.target(to.activity, &to.id, event.at)?);
        targets.any(|target| target.identity() == story.identity())
    })
}
