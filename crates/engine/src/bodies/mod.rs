//! Message bodies, each stored once.
//!
//! An event names its body by SHA-256. An index leads from that to the body's number, which is dense and rises. Under
//! the number are a head, which counts the events that use the body, and its bytes as one Zstandard frame. The count
//! changes in the commit that adds or drops those events, and at zero the body goes. Past the online window the bytes
//! move to the archive, and the head stays.

mod archive;

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexMap;
use milepost_model::definitions::{Activity, ActivityNo};
use milepost_model::event::Event;
use milepost_model::limits;
use milepost_model::time::Time;
use milepost_model::tracking;
use milepost_store::{Changes, Index, Shelf, Snapshot};
use serde::{Deserialize, Serialize};

use crate::numbers::{GROUPS_PER_BUNDLE, group_numbers, sorted_set};
use crate::records::{decode, encode};
use crate::stock::Stock;
use crate::{Error, Result, State};

/// Bodies are numbered and bundled as this activity's groups would be.
pub(crate) const NUMBERING: ActivityNo = ActivityNo(u16::MAX);

pub(crate) type Sha256 = [u8; 32];
/// The frames that came with some journal entries.
pub(crate) type Arrivals<'a> = HashMap<Sha256, &'a [u8]>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Bodies {
    pub(crate) next: u64,
    /// Those with lower numbers have their bytes in the archive.
    archived_to: u64,
    /// The bundles whose files still hold bodies that are gone.
    stale: BTreeSet<u64>,
}

impl Default for Bodies {
    fn default() -> Self {
        let first = group_numbers(NUMBERING).start;
        Self { next: first, archived_to: first, stale: BTreeSet::new() }
    }
}

#[derive(Serialize, Deserialize)]
struct Head {
    sha256: Sha256,
    uses: i64,
    stored_at: Time,
}

pub(crate) fn from_hex(text: &str) -> Option<Sha256> {
    let mut sha256 = Sha256::default();
    hex::decode_to_slice(text, &mut sha256).ok().map(|()| sha256)
}

/// The event must be a service instance's.
pub(crate) fn body_of(event: &Event<'_>) -> Option<Sha256> {
    from_hex(event.text(tracking::BODY))
}

pub(crate) fn bodies_in(events: &[Event<'_>], activity: &Activity) -> impl Iterator<Item = Sha256> {
    events.iter().take_while(|_| activity.is_tracking()).filter_map(body_of)
}

fn term(sha256: &Sha256) -> u64 {
    u64::from_le_bytes(sha256.as_chunks().0[0])
}

fn bundle_of(number: u64) -> u64 {
    number / GROUPS_PER_BUNDLE * GROUPS_PER_BUNDLE
}

pub(crate) fn unpack(frame: &[u8]) -> Result<Vec<u8>> {
    let damaged = |cause: String| Error::Unavailable(format!("a stored body is damaged: {cause}"));
    let bytes =
        zstd::zstd_safe::get_frame_content_size(frame).ok().flatten().filter(|it| *it <= 2 * limits::BODY_BYTES as u64);
    let bytes = bytes.ok_or_else(|| damaged("it has no size".into()))?;
    zstd::bulk::decompress(frame, bytes as usize).map_err(|error| damaged(error.to_string()))
}

/// Those that are stored, each with its number.
fn heads(store: &dyn Snapshot, wanted: impl Iterator<Item = Sha256>) -> Result<HashMap<Sha256, (u64, Head)>> {
    let pairs = store.look_up(Index::Bodies, &sorted_set(wanted.map(|sha256| term(&sha256))))?;
    let numbers = sorted_set(pairs.into_iter().map(|(_, number)| number));
    let found = numbers.iter().zip(store.get(Shelf::Bodies, &numbers)?).filter_map(|(number, it)| Some((number, it?)));
    found.map(|(number, bytes)| decode(&bytes).map(|head: Head| (head.sha256, (*number, head)))).collect()
}

/// Adds each change to its body's count of uses. The caller holds `committing`, and `archiving` if one is negative.
pub(crate) fn count_uses(
    uses: Vec<(Sha256, i64)>,
    arrivals: &Arrivals<'_>,
    store: &dyn Snapshot,
    next: &mut State,
    changes: &mut Changes,
) -> Result<()> {
    if uses.is_empty() {
        return Ok(());
    }
    let mut totals = IndexMap::<_, i64, foldhash::fast::RandomState>::default();
    uses.into_iter().for_each(|(sha256, change)| *totals.entry(sha256).or_default() += change);
    let (mut heads, mut forgotten) = (heads(store, totals.keys().copied())?, Vec::new());
    let (stored_at, bodies) = (next.progress.last_arrival, std::sync::Arc::make_mut(&mut next.bodies));
    for (sha256, change) in totals {
        let (number, mut head) = match (heads.remove(&sha256), arrivals.get(&sha256)) {
            (Some(stored), _) => stored,
            (None, Some(frame)) => {
                changes.records.push((Shelf::BodyBytes, bodies.next, Some(frame.to_vec())));
                changes.bodies.push((term(&sha256), bodies.next));
                bodies.next += 1;
                (bodies.next - 1, Head { sha256, uses: 0, stored_at })
            }
            (None, None) => return Err(Error::Unavailable(format!("the body {} is missing", hex::encode(sha256)))),
        };
        head.uses += change;
        changes.records.push((Shelf::Bodies, number, (head.uses > 0).then(|| encode(&head))));
        if head.uses <= 0 {
            changes.records.push((Shelf::BodyBytes, number, None));
            forgotten.push((term(&sha256), number));
            bodies.stale.extend((number < bodies.archived_to).then(|| bundle_of(number)));
        }
    }
    changes.forgotten.extend((!forgotten.is_empty()).then_some((Index::Bodies, forgotten)));
    Ok(())
}

impl Stock<'_> {
    /// Calls `take` once for each of them that is stored, in any order.
    pub(crate) fn each_body(&self, wanted: &[Sha256], mut take: impl FnMut(Sha256, &[u8]) -> Result<()>) -> Result<()> {
        let heads = heads(&*self.store, wanted.iter().copied())?;
        let mut archived = Vec::new();
        for (number, sha256) in sorted_set(wanted.iter().filter_map(|sha256| Some((heads.get(sha256)?.0, *sha256)))) {
            match self.store.get(Shelf::BodyBytes, &[number])?.remove(0) {
                Some(frame) => take(sha256, &unpack(&frame)?)?,
                None => archived.push((number, sha256)),
            }
        }
        archive::each_body(&self.archive, &archived, &mut |index, body| take(archived[index].1, body))
    }

    pub(crate) fn body(&self, wanted: Sha256) -> Result<Option<Vec<u8>>> {
        let mut found = None;
        self.each_body(&[wanted], |_, body| {
            found = Some(body.to_vec());
            Ok(())
        })?;
        Ok(found)
    }
}
