//! An instance's row, packed for its time in memory.

use std::borrow::Cow;
use std::sync::Arc;

use milepost_model::correlation::{Correlation, Group, Status};
use milepost_model::definitions::{Activity, Definitions, ItemNo};
use milepost_model::time::Time;
use milepost_model::value::Value;
use serde::{Deserialize, Serialize};

use crate::numbers::{activity_of, sorted_set};
use crate::stock::Stock;
use crate::{Result, records};

/// Stands between texts that are searched as one.
pub(crate) const SEPARATOR: &str = "\u{1f}";

#[derive(Serialize, Deserialize)]
pub(super) struct Row<'a, V = Value<'a>> {
    pub(super) id: &'a str,
    pub(super) status: Status,
    pub(super) first_at: Time,
    pub(super) last_at: Time,
    pub(super) run_at: Time,
    pub(super) events: u64,
    pub(super) changed_at: Time,
    pub(super) in_conflict: bool,
    pub(super) archived: bool,
    pub(super) steps: Option<&'a [u8]>,
    /// Its tokens, and the values that its `keys` items no longer hold.
    pub(super) aliases: &'a str,
    pub(super) values: Vec<(ItemNo, V)>,
}

/// The rows of a group's instances, one after another.
pub(crate) fn encode(group: &Group<'_>, correlation: &Correlation, activity: &Activity, archived: bool) -> Arc<[u8]> {
    let mut bytes = Vec::with_capacity(256);
    for instance in &correlation.instances {
        let values = instance.values(group, activity);
        let held = |item, text: &str| {
            values.binary_search_by_key(&item, |(no, _)| *no).is_ok_and(|at| values[at].1.text() == text)
        };
        let keys = instance.history(group).flat_map(|event| event.key_values(activity));
        let former_keys = keys.filter(|(item, text)| !held(*item, text)).map(|(_, text)| text);
        let tokens = instance.runs[1..].iter().map(|run| Cow::Borrowed(correlation.run(*run).id(group)));
        let aliases = sorted_set(tokens.chain(former_keys)).join(SEPARATOR);
        let (first_at, last_at) = instance.extent(group);
        let steps = group.spans.is_empty().then(|| pack_steps(&instance.steps(group, activity, &values)));
        let row = Row {
            id: correlation.run(instance.root).id(group),
            status: instance.status,
            first_at,
            last_at,
            run_at: correlation.run(instance.root).from,
            events: instance.event_count,
            changed_at: instance.history(group).map(|event| event.arrival).max().unwrap_or_default(),
            archived,
            steps: steps.as_deref(),
            in_conflict: !instance.conflicts.is_empty(),
            aliases: &aliases,
            values,
        };
        bytes = records::encode_onto(bytes, &row);
    }
    bytes.into()
}

/// The rows of stored groups. A number with no group gets no bytes.
pub(crate) fn work_out(stock: &Stock<'_>, definitions: &Definitions, numbers: &[u64]) -> Result<Vec<(u64, Arc<[u8]>)>> {
    let mut rows: Vec<_> = numbers.iter().map(|number| (*number, Arc::default())).collect();
    stock.each_group(numbers, |index, record| {
        let activity = definitions.activity(activity_of(numbers[index]));
        let (tally, group) = records::decode_group(&record)?;
        rows[index].1 = encode(&group, &Correlation::of(&group, activity), activity, tally.archived > 0);
        Ok(())
    })?;
    Ok(rows)
}

/// Each step is its item and the time since the step before.
pub(crate) fn pack_steps(steps: &[(ItemNo, Time)]) -> Vec<u8> {
    let (mut bytes, mut before) = (Vec::with_capacity(12 * steps.len()), 0);
    for (item, time) in steps {
        bytes = records::encode_onto(bytes, &(item, time.0 - before));
        before = time.0;
    }
    bytes
}

/// Reads a value of [`Part::Steps`](super::Part::Steps).
pub fn steps_in(mut bytes: &[u8]) -> impl Iterator<Item = (ItemNo, Time)> {
    let mut time = 0;
    std::iter::from_fn(move || {
        let ((item, later), rest): ((ItemNo, i64), _) = postcard::take_from_bytes(bytes).ok()?;
        (time, bytes) = (time + later, rest);
        Some((item, Time(time)))
    })
}

pub(super) fn decode<'a>(mut bytes: &'a [u8], mut take: impl FnMut(Row<'a>)) -> Result<()> {
    while !bytes.is_empty() {
        let (row, rest) = postcard::take_from_bytes(bytes).map_err(crate::Error::internal)?;
        take(row);
        bytes = rest;
    }
    Ok(())
}
