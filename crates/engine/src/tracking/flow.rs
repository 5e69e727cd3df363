//! A message's flow, and the links between flows and the instances of activities.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::{Either, Itertools};
use milepost_api as api;
use milepost_model::event::Reference;
use milepost_model::names::quote;
use milepost_model::time::Time;
use milepost_model::tracking::{MESSAGE, Record, SERVICE_REFERENCE};
use milepost_store::Index;

use super::reading::{PAGING, holders_of, read_records};
use super::walk::{Hop, Hops, LISTED, PER_READ, Walk};
use super::wire::tracked;
use crate::numbers::{Term, sorted_set};
use crate::read::{Fetched, Paging, Reader, Story, time_given};
use crate::{Engine, Error, Result, wire};

const LISTED_FAILURES: usize = 10;

pub(super) fn is_to_service(reference: &Reference<'_>) -> bool {
    reference.kind.eq_ignore_ascii_case(SERVICE_REFERENCE)
}

impl Walk {
    pub(super) fn from_reference(hops: &mut Hops<'_>, to: &Reference<'_>, most: usize) -> Result<Self> {
        if is_to_service(to) { Self::from_service(hops, &to.value, most) } else { Self::from(hops, &to.value, most) }
    }

    /// Calls `take` with the instances that refer to `hops`, or to their messages in this flow, until it gives false.
    pub(super) fn each_linked(
        &self,
        reader: &Reader<'_>,
        hops: &[&Hop],
        mut take: impl FnMut(&Story<'_>, &Reference<'_>) -> bool,
    ) -> Result<()> {
        let messages = hops.iter().flat_map(|hop| hop.inputs.keys().chain(hop.outputs.keys()));
        let messages = messages.filter(|message| self.has_message(message)).map(|message| (false, &**message));
        let ids: HashSet<_> = messages.chain(hops.iter().map(|hop| (true, &*hop.service.instance))).collect();
        let pairs =
            reader.stock.store.look_up(Index::Mentions, &sorted_set(ids.iter().map(|it| Term::Flow.of(it.1))))?;
        for senders in sorted_set(pairs.into_iter().map(|pair| pair.1)).chunks(PER_READ) {
            let fetched = Fetched::by_terms(reader, senders.iter().copied(), true)?;
            for story in fetched.open()?.all() {
                let references = story.history().flat_map(|event| event.flow_references());
                if !references.filter(|to| ids.contains(&(is_to_service(to), &*to.value))).all(|to| take(&story, to)) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

impl Engine {
    /// `id` is a message's, a trace's or a service instance's.
    pub async fn flow(&self, id: String, query: api::PageQuery) -> Result<api::Flow> {
        let (page, id) = (PAGING.page(query.offset, query.limit)?, query.id.unwrap_or(id));
        self.blocking(move |core| {
            let reader = core.reader()?;
            let mut hops = Hops::new(&reader);
            let mut walk = Walk::from(&mut hops, &id, page.end())?;
            if walk.found.is_empty() {
                walk = Walk::from_service(&mut hops, &id, page.end())?;
            }
            if walk.found.is_empty() {
                return Err(Error::NotFound(format!(
                    "no message, trace or service instance has the ID {}; `find` also matches parts and properties",
                    quote(&id)
                )));
            }
            let mut hops: Vec<&Hop> = page.of_all(walk.found.values()).map(|hop| &**hop).collect();
            hops.sort_by_key(|hop| (hop.started, &hop.service.instance));
            let mut instances = BTreeMap::new();
            walk.each_linked(&reader, &hops, |story, _| {
                let (activity, id, first_at) = (story.activity.name().into(), story.id().into(), story.extent().0);
                let status = wire::status(story.instance.status);
                let linked = api::LinkedInstance { activity, id, first_at: first_at.to_string(), status };
                instances.insert((story.activity.no, first_at, story.identity()), linked);
                instances.len() < LISTED
            })?;
            let instances = instances.into_values().collect();
            Ok(api::Flow { services: services(&walk, &hops, &id), next_offset: page.next(walk.found.len()), instances })
        })
        .await
    }

    /// The messages that an instance's events refer to, each with what failed in its flow.
    pub async fn messages_of(
        &self,
        activity: String,
        id: String,
        query: api::MessagesQuery,
    ) -> Result<api::InstanceMessages> {
        let (page, at) = (
            Paging { usual_limit: 100, ..PAGING }.page(query.offset, query.limit)?,
            time_given("at", query.at.as_deref())?,
        );
        let id = query.id.unwrap_or(id);
        self.blocking(move |core| {
            let reader = core.reader()?;
            let fetched = Fetched::by_ids(&reader, std::iter::once(&*id), true)?;
            let stories = fetched.open()?;
            let story = stories.need(reader.state.activity(&activity)?, &id, at)?;
            let all = story.history().flat_map(|event| event.flow_references().map(move |to| (event, to)));
            let all: Vec<_> = all.unique_by(|(_, to)| (is_to_service(to), &to.value)).collect();
            let (mut hops, mut messages) = (Hops::new(&reader), Vec::new());
            let mut records = records_named(&reader, page.of_all(all.iter()).map(|(_, to)| *to))?;
            for (event, to) in page.of_all(all.iter()) {
                // The spans of a trace work together, so one that fails beside this one matters too.
                let span = if is_to_service(to) { hops.named(&to.value)? } else { None };
                let walk = match span.and_then(|span| span.service.trace.clone()) {
                    Some(trace) => Walk::from(&mut hops, &trace, LISTED)?,
                    None => Walk::from_reference(&mut hops, to, LISTED)?,
                };
                let failed = walk.found.values().sorted_by_key(|hop| hop.started).filter_map(|hop| hop.failure.clone());
                let records = records.remove(&(is_to_service(to), &*to.value)).unwrap_or_default();
                messages.push(api::InstanceMessage {
                    id: to.value.to_string(),
                    at: event.at.to_string(),
                    milestone: event.step.map(|step| story.activity.item(step).name().into()),
                    record: records.into_iter().min_by_key(|record| (record.service != to.name, record.body.is_none())),
                    services: walk.found.len().min(LISTED) as u64,
                    more_services: walk.found.len() > LISTED,
                    failures: failed.take(LISTED_FAILURES).collect(),
                });
            }
            Ok(api::InstanceMessages { messages, total: all.len() as u64, next_offset: page.next(all.len()) })
        })
        .await
    }
}

/// By whether the reference is to a service instance, and its value. One splitter may hold them all, so it is read once.
fn records_named<'a>(
    reader: &Reader<'_>,
    references: impl Iterator<Item = &'a Reference<'a>>,
) -> Result<std::collections::HashMap<(bool, &'a str), Vec<api::TrackedRecord>>> {
    let (services, messages): (HashSet<_>, HashSet<_>) = references
        .partition_map(|to| if is_to_service(to) { Either::Left(&*to.value) } else { Either::Right(&*to.value) });
    let of_messages = holders_of(reader, messages.iter().copied())?;
    let holders = sorted_set(of_messages.into_iter().chain(services.iter().map(|id| Term::Id.of(id))));
    let found = read_records(reader, &holders, |event, state| {
        let named =
            [services.get(&*event.id).map(|id| (true, *id)), messages.get(event.text(MESSAGE)).map(|id| (false, *id))];
        named.iter().any(Option::is_some).then(|| (named, tracked(&Record::of(event), state)))
    })?;
    Ok(found
        .into_iter()
        .flat_map(|(named, record)| named.into_iter().flatten().map(move |it| (it, record.clone())))
        .into_group_map())
}

fn services(walk: &Walk, page: &[&Hop], asked: &str) -> Vec<api::FlowService> {
    let mut put_out_at = HashMap::<&str, Time>::default();
    for (message, at) in walk.found.values().flat_map(|hop| &hop.outputs) {
        put_out_at.entry(message).and_modify(|first| *first = (*first).min(*at)).or_insert(*at);
    }
    let inputs: HashSet<&String> = page.iter().flat_map(|hop| hop.inputs.keys()).collect();
    let outputs: HashSet<&String> = page.iter().flat_map(|hop| hop.outputs.keys()).collect();
    let listed = |own: &indexmap::IndexMap<String, Time>, linking: &HashSet<&String>| {
        let is_listed = |(index, id): &(usize, &String)| *index < LISTED || *id == asked || linking.contains(id);
        own.keys().enumerate().filter(is_listed).map(|(_, id)| id.clone()).collect()
    };
    let service = |hop: &&Hop| api::FlowService {
        before_parent: hop
            .inputs
            .iter()
            .any(|(id, at)| !hop.outputs.contains_key(id) && put_out_at.get(&**id) > Some(at)),
        inputs: listed(&hop.inputs, &outputs),
        outputs: listed(&hop.outputs, &inputs),
        ..hop.service.clone()
    };
    page.iter().map(service).collect()
}
