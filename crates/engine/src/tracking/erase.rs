//! Tells which service instances go when an instance is erased.

use foldhash::HashSet;
use itertools::Itertools;
use milepost_model::limits;
use milepost_store::Index;

use super::flow::is_to_service;
use super::walk::{Hop, Hops, Walk, Way};
use crate::numbers::{Term, sorted_set};
use crate::read::{Reader, Story};
use crate::records::Reject;
use crate::{Error, Result};

const MOST: usize = limits::LINKED_RUNS;

/// The service instances in the flows of one instance's messages, by ID.
pub(crate) struct Owned {
    pub(crate) alone: Vec<String>,
    /// These hold what belongs to other messages, or to other instances.
    pub(crate) shared: Vec<String>,
    /// The IDs of those that go, and of their messages.
    ids: HashSet<String>,
}

impl Owned {
    pub(crate) fn by(reader: &Reader<'_>, story: &Story<'_>) -> Result<Self> {
        let (mut hops, mut walks) = (Hops::new(reader), Vec::new());
        for to in story.history().flat_map(|event| event.flow_references()).unique_by(|to| (&to.kind, &to.value)) {
            walks.push(Walk::from_reference(&mut hops, to, MOST)?);
        }
        let in_flows: HashSet<_> = walks.iter().flat_map(|walk| walk.found.keys()).map(|id| Term::Id.of(id)).collect();
        let mut others = Walk::default();
        for walk in &walks {
            for (hop, way) in walk.found.values().cartesian_product(Way::BOTH) {
                // A splitter has other parts, and so has all that leads to it. The same holds for a batch, downstream.
                if hop.exits(way).keys().any(|message| !walks.iter().any(|walk| walk.has_message(message))) {
                    others.pass(hop, &[way.reversed()]);
                }
            }
            // So has a sender whose message went to other services too.
            let outputs = walk.found.values().flat_map(|hop| hop.outputs.keys().map(move |id| (Term::Key.of(id), hop)));
            let senders = outputs.into_group_map();
            for (message, holder) in
                reader.stock.store.look_up(Index::Mentions, &sorted_set(senders.keys().copied()))?
            {
                senders[&message]
                    .iter()
                    .filter(|_| !in_flows.contains(&holder))
                    .for_each(|it| others.pass(it, &[Way::Up]));
            }
            let own: Vec<&Hop> = walk.found.values().map(|hop| &**hop).collect();
            walk.each_linked(reader, &own, |other, to| {
                // An order's lines are made of the order's message, and name the order. They do not keep it.
                let mut relations = other.history().flat_map(|event| &event.related);
                let is_part = other.activity.no != story.activity.no
                    && relations.any(|to| to.activity == story.activity.no && story.runs().any(|(id, _)| id == to.id));
                let is_peer = !is_part && other.identity() != story.identity();
                match walk.found.get(&*to.value).filter(|_| is_to_service(to)) {
                    _ if !is_peer => {}
                    Some(hop) => others.pass(hop, &Way::BOTH),
                    None => Way::BOTH.into_iter().for_each(|way| others.follow(way, &to.value)),
                }
                true
            })?;
        }
        others.run(&mut hops, MOST)?;
        if walks.iter().chain([&others]).any(|walk| walk.found.len() > MOST) {
            return Err(Error::TooLarge(format!(
                "its messages' flows have over {MOST} service instances; erase some of those first"
            )));
        }
        let all = walks.iter().flat_map(|walk| walk.found.keys()).unique().cloned();
        let (shared, alone): (_, Vec<_>) = all.partition(|id| others.found.contains_key(id));
        let gone = walks.iter().flat_map(|walk| &walk.found).filter(|(id, _)| !others.found.contains_key(*id));
        let ids = gone.flat_map(|(id, hop)| hop.inputs.keys().chain(hop.outputs.keys()).chain([id])).cloned().collect();
        Ok(Self { alone, shared, ids })
    }

    /// A rejected record of one that goes, or what a profile could find no instance for in its messages.
    pub(crate) fn has_reject(&self, reject: &Reject) -> bool {
        let Some(Ok(json)) = (!self.ids.is_empty()).then(|| serde_json::from_str::<serde_json::Value>(&reject.text))
        else {
            return false;
        };
        let id = if reject.is_message { &json["instance"] } else { &json["references"][0]["value"] };
        (reject.is_message || json["id"] == "")
            && self.ids.contains(&id.as_str().map_or_else(|| id.to_string(), String::from))
    }
}
