//! An instance's row, packed for its time in memory.

use std::borrow::Cow;
use std::sync::Arc;

use milepost_model::correlation::{Correlation, Group, Instance, Status};
use milepost_model::definitions::{Activity, Definitions, ItemNo};
use milepost_model::time::Time;
use milepost_model::value::Value;
use serde::{Deserialize, Serialize};

use crate::numbers::{activity_of, sorted_set};
use crate::stock::Stock;
use crate::{Error, Result, records};

/// Stands between texts that are searched as one.
pub const SEPARATOR: &str = "\u{1f}";

/// Stands for the length of a value that is this long or longer.
const LONG: u8 = u8::MAX;

/// Most queries want few of its parts, so text stays unchecked and values stay packed until they are wanted.
#[derive(Serialize, Deserialize)]
pub(super) struct Row<'a> {
    #[serde(serialize_with = "whole")]
    pub(super) id: &'a [u8],
    pub(super) status: Status,
    pub(super) first_at: Time,
    pub(super) last_at: Time,
    pub(super) run_at: Time,
    pub(super) events: u64,
    pub(super) changed_at: Time,
    pub(super) in_conflict: bool,
    pub(super) has_links: bool,
    pub(super) archived: bool,
    pub(super) has_steps: bool,
    #[serde(serialize_with = "whole")]
    pub(super) steps: &'a [u8],
    #[serde(serialize_with = "whole")]
    pub(super) records: &'a [u8],
    /// Its tokens, the values that its `keys` items no longer hold, and those of its records' properties.
    #[serde(serialize_with = "whole")]
    pub(super) aliases: &'a [u8],
    /// They follow the row, each after its item and its length.
    values: usize,
}

/// Serde would write one byte at a time.
fn whole<S: serde::Serializer>(bytes: &[u8], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// The rows of a group's instances, one after another.
pub(crate) fn encode(group: &Group<'_>, correlation: &Correlation, activity: &Activity, archived: bool) -> Arc<[u8]> {
    pack(group, correlation, &correlation.instances, activity, archived, true)
}

/// The same for some of them. Unless `whole`, they lack their steps, records and aliases.
pub(crate) fn pack(
    group: &Group<'_>,
    correlation: &Correlation,
    instances: &[Instance],
    activity: &Activity,
    archived: bool,
    whole: bool,
) -> Arc<[u8]> {
    let (mut bytes, has_history) = (Vec::with_capacity(384), whole && group.spans.is_empty());
    for instance in instances {
        let values = instance.values(group, activity);
        let held = |item, text: &str| {
            values.binary_search_by_key(&item, |(no, _)| *no).is_ok_and(|at| values[at].1.text() == text)
        };
        let keys = instance.history(group).flat_map(|event| event.key_values(activity));
        let former_keys = keys.filter(|(item, text)| !held(*item, text)).map(|(_, text)| text);
        let tokens = instance.runs[1..].iter().map(|run| Cow::Borrowed(correlation.run(*run).id(group)));
        let properties = instance.history(group).flat_map(|event| event.property_texts(activity)).map(|(_, text)| text);
        let aliases =
            if whole { sorted_set(tokens.chain(former_keys).chain(properties)).join(SEPARATOR) } else { String::new() };
        let has_records = activity.is_tracking() && has_history;
        let records = has_records.then(|| records::encode(&Vec::from_iter(instance.history(group))));
        let (first_at, last_at) = instance.extent(group);
        let steps = has_history.then(|| pack_steps(&instance.steps(group, activity, &values)));
        let row = Row {
            id: correlation.run(instance.root).id(group).as_bytes(),
            status: instance.status,
            first_at,
            last_at,
            run_at: correlation.run(instance.root).from,
            events: instance.event_count,
            changed_at: instance.history(group).map(|event| event.arrival).max().unwrap_or_default(),
            archived,
            has_steps: steps.is_some(),
            steps: steps.as_deref().unwrap_or_default(),
            records: records.as_deref().unwrap_or_default(),
            in_conflict: !instance.conflicts.is_empty(),
            has_links: !has_history
                || instance.history(group).any(|it| !it.related.is_empty() || !it.references.is_empty()),
            aliases: aliases.as_bytes(),
            values: values.len(),
        };
        bytes = records::encode_onto(bytes, &row);
        for (item, value) in values {
            let ([low, high], start) = (item.0.to_le_bytes(), bytes.len() + 3);
            bytes.extend([low, high, LONG]);
            bytes = records::encode_onto(bytes, value);
            bytes[start - 1] = u8::try_from(bytes.len() - start).unwrap_or(LONG);
        }
    }
    bytes.into()
}

/// The ID and the status of the first of some packed rows.
pub(crate) fn head_of(packed: &[u8]) -> (&[u8], Status) {
    postcard::from_bytes(packed).expect("a row starts with these")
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

/// Some rows, taken apart.
pub(super) struct Decoded<'a> {
    /// Each with its group number.
    pub(super) rows: Vec<(u64, Row<'a>)>,
    /// By item number. Only an item that was asked for has a list, with an entry for each row.
    pub(super) values: Vec<Option<Vec<Option<Value<'a>>>>>,
}

pub(super) fn decode<'a>(groups: &'a [(u64, Arc<[u8]>)], items: impl Iterator<Item = ItemNo>) -> Result<Decoded<'a>> {
    let (mut rows, mut values) = (Vec::with_capacity(groups.len()), Vec::new());
    for item in items.map(|item| usize::from(item.0)) {
        values.resize(values.len().max(item + 1), None);
        values[item] = Some(Vec::with_capacity(groups.len()));
    }
    for (number, bytes) in groups {
        let mut rest = &**bytes;
        while !rest.is_empty() {
            let row: Row<'_>;
            (row, rest) = postcard::take_from_bytes(rest).map_err(Error::internal)?;
            for _ in 0..row.values {
                let (item, length, packed) = (u16::from_le_bytes([rest[0], rest[1]]), rest[2], &rest[3..]);
                rest = match values.get_mut(usize::from(item)).and_then(Option::as_mut) {
                    None if length < LONG => &packed[length.into()..],
                    list => {
                        let (value, after) = postcard::take_from_bytes(packed).map_err(Error::internal)?;
                        if let Some(list) = list {
                            list.resize(rows.len(), None);
                            list.push(Some(value));
                        }
                        after
                    }
                };
            }
            rows.push((*number, row));
        }
    }
    values.iter_mut().flatten().for_each(|list| list.resize(rows.len(), None));
    Ok(Decoded { rows, values })
}
