//! The bytes in the journal and the store.
//!
//! Everything is postcard, which writes fields in order and without names; definitions, receipts and the requests
//! of saved searches are JSON. A change to a type that is encoded here is therefore a change of
//! `milepost_store::FORMAT_VERSION`.

use std::ops::AddAssign;

use itertools::Itertools;
use milepost_model::correlation::{Correlation, Group, Span, Status};
use milepost_model::definitions::{Activity, ActivityNo, Definitions};
use milepost_model::event::Event;
use milepost_model::names::fold_case;
use milepost_model::time::Time;
use milepost_store::{Sealed, SealedRange, Shelf, Snapshot};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::bodies::{Arrivals, Sha256};
use crate::{Error, Result};

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    encode_onto(Vec::new(), value)
}

pub(crate) fn encode_onto(bytes: Vec<u8>, value: &impl Serialize) -> Vec<u8> {
    postcard::serialize_with_flavor(value, bytes).expect("writing to memory cannot fail")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(damaged::<T>)
}

/// From the key `first` on, in order, a few at a time.
pub(crate) fn raw_records_from(
    store: &dyn Snapshot,
    shelf: Shelf,
    first: u64,
) -> impl Iterator<Item = Result<(u64, Vec<u8>)>> {
    let scan = move |from: u64| store.scan(shelf, from..Shelf::KEYS.end, 64);
    let reads = std::iter::successors(Some(scan(first)), move |read| Some(scan(read.as_ref().ok()?.last()?.0 + 1)));
    reads.flatten_ok().map(|record| Ok(record?))
}

pub(crate) fn records_from<T: DeserializeOwned>(
    store: &dyn Snapshot,
    shelf: Shelf,
    first: u64,
) -> impl Iterator<Item = Result<(u64, T)>> {
    raw_records_from(store, shelf, first).map(|record| record.and_then(|(key, bytes)| Ok((key, decode(&bytes)?))))
}

fn damaged<T>(error: impl std::fmt::Display) -> Error {
    Error::Unavailable(format!("a stored {} is damaged: {error}", std::any::type_name::<T>()))
}

/// One request in the journal. Its bodies follow it, each as [`push_frame`] writes it, and then its events, each as
/// [`push_event`] does.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct EntryHead {
    /// Events and rejects.
    pub(crate) count: u64,
    pub(crate) last_arrival: Time,
    /// `None` deletes the reject.
    pub(crate) rejects: Vec<(u64, Option<Reject>)>,
    /// Rejects that profiles made. A resend or a backfill makes them again, so each is kept only once.
    pub(crate) unmapped: Vec<(u64, Reject)>,
    /// Someone asked for these events, so they say nothing about whether their sources are alive.
    pub(crate) is_replay: bool,
    pub(crate) frame_bytes: usize,
}

impl EntryHead {
    /// With the entry's bodies, and its events.
    pub(crate) fn split(entry: &[u8]) -> Result<(Self, &[u8], &[u8])> {
        let (head, rest) = postcard::take_from_bytes::<Self>(entry).map_err(damaged::<Self>)?;
        let parts = rest.split_at_checked(head.frame_bytes).ok_or(postcard::UnexpectedEnd);
        parts.map(|(frames, events)| (head, frames, events)).map_err(damaged::<Self>)
    }
}

/// Its hash, its length and then the compressed body.
pub(crate) fn push_frame(bytes: &mut Vec<u8>, sha256: &Sha256, frame: &[u8]) {
    *bytes = encode_onto(std::mem::take(bytes), &(sha256, frame.len()));
    bytes.extend_from_slice(frame);
}

pub(crate) fn take_frames<'a>(mut bytes: &'a [u8], arrivals: &mut Arrivals<'a>) -> Result<()> {
    while !bytes.is_empty() {
        let (sha256, frame);
        ((sha256, frame), bytes) = postcard::take_from_bytes(bytes).map_err(damaged::<Arrivals<'_>>)?;
        arrivals.insert(sha256, frame);
    }
    Ok(())
}

/// Kept under its arrival time.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Reject {
    pub(crate) text: String,
    pub(crate) error: String,
    pub(crate) is_message: bool,
}

pub(crate) fn push_event(bytes: Vec<u8>, activity: ActivityNo, event: &Event<'_>) -> Vec<u8> {
    encode_onto(bytes, &(activity, &event.id, event))
}

/// The first event of `bytes`, and the bytes after it.
pub(crate) fn take_event(bytes: &[u8]) -> Result<(ActivityNo, Event<'_>, &[u8])> {
    let ((activity, id, mut event), rest) =
        postcard::take_from_bytes::<(ActivityNo, &str, Event<'_>)>(bytes).map_err(damaged::<Event<'_>>)?;
    event.id = id.into();
    Ok((activity, event, rest))
}

/// Counts of instances and their events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) events: i64,
    pub(crate) active: i64,
    pub(crate) completed: i64,
    pub(crate) orphans: i64,
    pub(crate) conflicts: i64,
    /// These count as completed too.
    pub(crate) archived: i64,
}

impl Tally {
    pub(crate) fn of(correlation: &Correlation) -> Self {
        let mut tally = Self::default();
        for instance in &correlation.instances {
            tally.events += instance.event_count as i64;
            tally.conflicts += i64::from(!instance.conflicts.is_empty());
            *match instance.status {
                Status::Active => &mut tally.active,
                Status::Completed => &mut tally.completed,
                Status::Orphan => &mut tally.orphans,
            } += 1;
        }
        tally
    }

    pub(crate) fn is_finished(self) -> bool {
        self.active + self.orphans == 0
    }

    pub(crate) fn in_archive(self) -> Self {
        Self { archived: self.completed, ..self }
    }

    pub(crate) fn negated(self) -> Self {
        let [events, active, completed, orphans, conflicts, archived] =
            [self.events, self.active, self.completed, self.orphans, self.conflicts, self.archived].map(|count| -count);
        Self { events, active, completed, orphans, conflicts, archived }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.events += other.events;
        self.active += other.active;
        self.completed += other.completed;
        self.orphans += other.orphans;
        self.conflicts += other.conflicts;
        self.archived += other.archived;
    }
}

/// A group's record: its tally, its spans, then its events in series that share an ID. Reorders the events.
pub(crate) fn encode_group(tally: Tally, group: &mut Group<'_>) -> Vec<u8> {
    group.events.sort_by(|a, b| a.id.cmp(&b.id));
    let series: Vec<_> = group.events.chunk_by(|a, b| a.id == b.id).map(|events| (&events[0].id, events)).collect();
    encode_onto(Vec::with_capacity(64 + 56 * group.events.len()), &(tally, &group.spans, series))
}

pub(crate) fn decode_group(bytes: &[u8]) -> Result<(Tally, Group<'_>)> {
    let (tally, spans, series): (_, _, Vec<(&str, Vec<Event<'_>>)>) = decode(bytes)?;
    let mut events = Vec::with_capacity(8);
    for (id, series) in series {
        events.extend(series.into_iter().map(|event| Event { id: id.into(), ..event }));
    }
    Ok((tally, Group { events, spans }))
}

/// Where a group's sealed events are, read without decoding the rest of its record.
pub(crate) fn sealed_ranges(record: &[u8], activity: &Activity) -> Result<Vec<SealedRange>> {
    let (_, spans): (Tally, Vec<Span<'_>>) = decode(record)?;
    Ok(spans.iter().map(|span| sealed_range(activity, &span.id, span.from, span.to)).collect())
}

pub(crate) fn sealed_range(activity: &Activity, id: &str, from: Time, to: Time) -> SealedRange {
    SealedRange { activity: activity.no.0, id: activity.id_key(id).into(), at: from.0..=to.0, fingerprint: None }
}

pub(crate) fn seal_event(event: &Event<'_>, activity: &Activity) -> Sealed {
    let keys = event.key_values(activity).map(|it| it.1).chain(event.property_texts(activity).map(|it| it.1));
    let keys: Vec<_> = keys.map(|value| fold_case(&value).into_owned()).collect();
    Sealed {
        activity: activity.no.0,
        id: activity.id_key(&event.id).into(),
        at: event.at.0,
        fingerprint: event.fingerprint(activity),
        arrival: event.arrival.0,
        keys: keys.join(crate::rows::SEPARATOR),
        event: push_event(Vec::new(), activity.no, event),
    }
}

pub(crate) fn decode_sealed(sealed: &[Vec<u8>]) -> Result<Vec<Event<'_>>> {
    sealed.iter().map(|bytes| Ok(take_event(bytes)?.1)).collect()
}

/// Gives a group its whole history back.
pub(crate) fn unseal<'a>(group: &mut Group<'a>, sealed: &'a [Vec<u8>]) -> Result<()> {
    if sealed.is_empty() {
        return Ok(());
    }
    group.spans.clear();
    group.events.extend(decode_sealed(sealed)?);
    // Spans can overlap while a new `reuse_after` is being applied.
    group.events.sort_by_key(|event| event.arrival);
    group.events.dedup_by_key(|event| event.arrival);
    Ok(())
}

/// One version of the definitions, kept under its number.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Version {
    pub(crate) definitions: Definitions,
    pub(crate) deployed_at: Time,
    pub(crate) origin: String,
    pub(crate) changes: Vec<String>,
}

impl Version {
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        serde_json::to_vec(self).map_err(Error::internal)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes)
            .map_err(|error| Error::Unavailable(format!("stored definitions are damaged: {error}")))
    }
}
