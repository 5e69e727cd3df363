//! Follows messages from one service instance to the next, breadth first.
//!
//! Upstream leads to whoever put a message out, and on to all that they took in. Downstream is the reverse. A walk
//! never turns round, so one part of a split does not lead to the others.

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use milepost_api as api;
use milepost_model::time::Time;
use milepost_model::tracking::{self, Direction, Record};
use milepost_store::Index;

use super::wire;
use crate::Result;
use crate::numbers::{Term, sorted_set};
use crate::read::{Fetched, Reader, Story};

pub(super) const PER_READ: usize = 256;
pub(super) const LISTED: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Way {
    Up,
    Down,
}

impl Way {
    pub(super) const BOTH: [Self; 2] = [Self::Up, Self::Down];

    pub(super) fn reversed(self) -> Self {
        if self == Self::Up { Self::Down } else { Self::Up }
    }
}

/// A service instance, with all its messages.
pub(super) struct Hop {
    /// Without its messages.
    pub(super) service: api::FlowService,
    pub(super) started: Time,
    /// Each with the time of its first record.
    pub(super) inputs: IndexMap<String, Time>,
    pub(super) outputs: IndexMap<String, Time>,
    /// The messages that records with no direction name.
    mentioned: HashSet<String>,
    pub(super) failure: Option<api::Failure>,
}

impl Hop {
    fn of(story: &Story<'_>) -> Self {
        let (mut inputs, mut outputs, mut mentioned) = (IndexMap::new(), IndexMap::new(), HashSet::default());
        let [state, service, error, message_type, trace] =
            story.texts([tracking::STATE, tracking::SERVICE, tracking::ERROR, tracking::TYPE, tracking::TRACE]);
        let (state, started, mut failure) = (wire::state(state), story.extent().0, None);
        let (mut records, mut record_count, mut kind, mut ended_at) = (Vec::new(), 0, None, None);
        for record in story.history().map(Record::of) {
            match record.direction {
                Some(Direction::In) => _ = inputs.entry(record.message.to_string()).or_insert(record.at),
                // A span's children start while it is still under way.
                Some(Direction::Out) if !record.trace.is_empty() => {
                    _ = outputs.insert(record.message.to_string(), started)
                }
                Some(Direction::Out) => _ = outputs.entry(record.message.to_string()).or_insert(record.at),
                None => mentioned.extend(wire::some(&record.message)),
            }
            if record.is_track_record() {
                record_count += 1;
                records.extend((records.len() < LISTED).then(|| wire::tracked(&record, state)));
            }
            if !record.error.is_empty() {
                failure = Some(api::Failure {
                    instance: story.id().into(),
                    service: record.service.to_string(),
                    at: record.at.to_string(),
                    error: record.error.to_string(),
                    message: wire::some(&record.message).or(inputs.keys().next_back().cloned()),
                });
            }
            (kind, ended_at) = (kind.or(record.kind), ended_at.max(record.ended_at));
        }
        let service = api::FlowService {
            instance: story.id().into(),
            service: service.unwrap_or_default(),
            kind: kind.map(wire::kind),
            state,
            error,
            message_type,
            trace,
            started_at: started.to_string(),
            ended_at: ended_at.map(|at| at.to_string()),
            before_parent: false,
            inputs: Vec::new(),
            outputs: Vec::new(),
            in_count: inputs.len() as u64,
            out_count: outputs.len() as u64,
            records,
            record_count,
        };
        Self { service, started, inputs, outputs, mentioned, failure }
    }

    /// The messages by which a walk leaves it.
    pub(super) fn exits(&self, way: Way) -> &IndexMap<String, Time> {
        if way == Way::Up { &self.inputs } else { &self.outputs }
    }

    fn is_entered_by(&self, message: &str, way: Way) -> bool {
        self.exits(way.reversed()).contains_key(message)
    }
}

/// The service instances read so far, by the terms of their IDs.
pub(super) struct Hops<'r> {
    pub(super) reader: &'r Reader<'r>,
    read: HashMap<u64, Vec<Rc<Hop>>>,
}

impl<'r> Hops<'r> {
    pub(super) fn new(reader: &'r Reader<'r>) -> Self {
        Self { reader, read: HashMap::default() }
    }

    fn load(&mut self, terms: impl Iterator<Item = u64>) -> Result<()> {
        let unread = sorted_set(terms.filter(|term| !self.read.contains_key(term)));
        if unread.is_empty() {
            return Ok(());
        }
        self.read.extend(unread.iter().map(|term| (*term, Vec::new())));
        let fetched = Fetched::by_terms(self.reader, unread.into_iter(), true)?;
        for story in fetched.open()?.all().filter(|story| story.activity.is_tracking()) {
            self.read.entry(Term::Id.of(story.id())).or_default().push(Rc::new(Hop::of(&story)));
        }
        Ok(())
    }

    pub(super) fn named(&mut self, id: &str) -> Result<Option<Rc<Hop>>> {
        self.load([Term::Id.of(id)].into_iter())?;
        Ok(self.read[&Term::Id.of(id)].iter().find(|hop| hop.service.instance == id).cloned())
    }
}

#[derive(Default)]
pub(super) struct Walk {
    /// The nearest first, by ID. The same data gives the same order.
    pub(super) found: IndexMap<String, Rc<Hop>>,
    /// The messages of the flow.
    followed: HashSet<(Way, String)>,
    left: HashSet<(Way, String)>,
    queue: VecDeque<(Way, String)>,
    /// A trace's ID or a message's, for which other records than those that link count too.
    start: Option<String>,
}

impl Walk {
    /// From a message or a trace. It stops once it has found more than `most`.
    pub(super) fn from(hops: &mut Hops<'_>, id: &str, most: usize) -> Result<Self> {
        let mut walk = Self { start: Some(id.into()), ..Self::default() };
        walk.follow(Way::Up, id);
        walk.follow(Way::Down, id);
        walk.run(hops, most).map(|()| walk)
    }

    pub(super) fn from_service(hops: &mut Hops<'_>, id: &str, most: usize) -> Result<Self> {
        let mut walk = Self::default();
        hops.named(id)?.inspect(|hop| walk.pass(hop, &Way::BOTH));
        walk.run(hops, most).map(|()| walk)
    }

    pub(super) fn follow(&mut self, way: Way, message: &str) {
        if self.followed.insert((way, message.into())) {
            self.queue.push_back((way, message.into()));
        }
    }

    pub(super) fn pass(&mut self, hop: &Rc<Hop>, ways: &[Way]) {
        self.found.entry(hop.service.instance.clone()).or_insert_with(|| hop.clone());
        for way in ways {
            if self.left.insert((*way, hop.service.instance.clone())) {
                hop.exits(*way).keys().for_each(|message| self.follow(*way, message));
            }
        }
    }

    pub(super) fn has_message(&self, message: &str) -> bool {
        Way::BOTH.into_iter().any(|way| self.followed.contains(&(way, message.into())))
    }

    pub(super) fn run(&mut self, hops: &mut Hops<'_>, most: usize) -> Result<()> {
        let term = |(way, message): &(Way, String)| if *way == Way::Up { Term::Output } else { Term::Key }.of(message);
        while !self.queue.is_empty() {
            let messages: Vec<_> = self.queue.drain(..self.queue.len().min(PER_READ)).collect();
            let pairs = hops.reader.stock.store.look_up(Index::Mentions, &sorted_set(messages.iter().map(term)))?;
            let holders = |message| {
                let own = term(message);
                let first = pairs.partition_point(|pair| pair.0 < own);
                pairs[first..].iter().take_while(move |pair| pair.0 == own).map(move |pair| (message, pair.1))
            };
            for holders in messages.iter().flat_map(holders).collect::<Vec<_>>().chunks(PER_READ) {
                if self.found.len() > most {
                    return Ok(());
                }
                hops.load(holders.iter().map(|(_, holder)| *holder))?;
                for ((way, message), holder) in holders {
                    hops.read[holder].iter().for_each(|hop| self.meet(hop, *way, message));
                }
            }
        }
        Ok(())
    }

    fn meet(&mut self, hop: &Rc<Hop>, way: Way, message: &str) {
        let is_start = self.start.as_deref() == Some(message);
        if is_start && hop.service.trace.as_deref() == Some(message) {
            self.pass(hop, &Way::BOTH);
        } else if hop.is_entered_by(message, way) {
            self.pass(hop, &[way]);
        } else if is_start && hop.mentioned.contains(message) {
            self.pass(hop, &[]);
        }
    }
}
