//! An event once parsed. It names activities and items by permanent numbers, and borrows its text.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::definitions::{Activity, ActivityNo, ItemNo};
use crate::time::Time;
use crate::tracking;
use crate::value::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Event<'a> {
    /// Whatever holds encoded events writes the ID beside them, once for a whole series.
    #[serde(skip)]
    pub id: Cow<'a, str>,
    pub at: Time,
    pub seq: Option<i64>,
    /// The node's time when the event came. No two events share one, so it is also the journal's order.
    pub arrival: Time,
    pub begin: bool,
    /// The instance has begun, though maybe not with this event.
    pub underway: bool,
    pub end: bool,
    /// The item that the sender named as `milestone`. Its value is in `data` too.
    pub step: Option<ItemNo>,
    /// Marks a log row: it is known by ID, step, time and this number, whatever else it says.
    pub occurrence: Option<u32>,
    /// A later telling of a log row that is already stored. It does not count as an event of its own.
    pub correction: bool,
    #[serde(borrow)]
    pub source: Cow<'a, str>,
    /// Sorted by item, with no item twice.
    #[serde(borrow)]
    pub data: Vec<(ItemNo, Value<'a>)>,
    #[serde(borrow)]
    pub continues: Vec<Token<'a>>,
    #[serde(borrow)]
    pub related: Vec<Relation<'a>>,
    #[serde(borrow)]
    pub references: Vec<Reference<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Token<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Relation<'a> {
    pub activity: ActivityNo,
    #[serde(borrow)]
    pub id: Cow<'a, str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reference<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub value: Cow<'a, str>,
    #[serde(borrow)]
    pub body: Cow<'a, str>,
}

impl<'a> Event<'a> {
    /// Events take effect in this order.
    pub fn order(&self) -> (Time, Option<i64>, Time) {
        (self.at, self.seq, self.arrival)
    }

    /// A row of a table tells all about its instance as of some export, and has no step.
    pub fn is_table_row(&self) -> bool {
        self.occurrence.is_some() && self.step.is_none()
    }

    pub fn value(&self, item: ItemNo) -> Option<&Value<'a>> {
        self.data.binary_search_by_key(&item, |(no, _)| *no).ok().map(|index| &self.data[index].1)
    }

    /// The event's own ID, then the tokens that it names.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.id).chain(self.continues.iter().map(|token| &*token.0))
    }

    pub fn key_values(&self, activity: &Activity) -> impl Iterator<Item = (ItemNo, Cow<'_, str>)> {
        activity.keys.iter().filter_map(|item| Some((*item, self.value(*item)?.text())))
    }

    /// The names and values of its properties, if it is a service instance's. `find` matches them without an index.
    pub fn property_texts(&self, activity: &Activity) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
        activity.is_tracking().then(|| self.properties().into_texts()).into_iter().flatten()
    }

    /// What it points to in a flow: IDs of messages and of service instances.
    pub fn flow_references(&self) -> impl Iterator<Item = &Reference<'a>> {
        self.references.iter().filter(|to| tracking::is_flow_reference(&to.kind))
    }

    /// Without the items that only copy a property, which a resend may have and the first telling not.
    fn sent_data(&self, activity: &Activity) -> &[(ItemNo, Value<'a>)] {
        let is_sent = |(item, _): &(ItemNo, _)| !activity.is_tracking() || usize::from(item.0) < tracking::OWN_ITEMS;
        &self.data[..self.data.partition_point(is_sent)]
    }

    /// Among events of one ID and time, those that may be one event share this number. It is stored, so it
    /// is fed bytes that are the same on every platform.
    pub fn fingerprint(&self, activity: &Activity) -> u64 {
        let mut hasher = Xxh3Default::new();
        let mut feed = |bytes: &[u8]| hasher.update(bytes);
        if let Some(occurrence) = self.occurrence {
            feed(&occurrence.to_le_bytes());
            feed(&self.step.map_or(u16::MAX, |step| step.0).to_le_bytes());
            return hasher.digest();
        }
        feed(&self.seq.unwrap_or(0).to_le_bytes());
        feed(self.source.as_bytes());
        for (item, value) in self.sent_data(activity) {
            feed(&item.0.to_le_bytes());
            feed(value.canonical().as_bytes());
        }
        self.continues.iter().for_each(|token| feed(activity.id_key(&token.0).as_bytes()));
        self.related.iter().for_each(|relation| feed(relation.id.as_bytes()));
        let texts = self.references.iter().flat_map(|to| [&to.kind, &to.name, &to.value, &to.body]);
        texts.for_each(|text| feed(text.as_bytes()));
        hasher.digest()
    }

    /// Whether two events of one ID and time are equal once parsed.
    pub fn same_as(&self, other: &Event<'_>, activity: &Activity) -> bool {
        fn tokens<'e>(event: &'e Event<'_>, activity: &'e Activity) -> impl Iterator<Item = Cow<'e, str>> {
            event.continues.iter().map(|token| activity.id_key(&token.0))
        }
        let flags = |event: &Event<'_>| (event.seq, event.begin, event.underway, event.end, event.occurrence);
        let (data, other_data) = (self.sent_data(activity), other.sent_data(activity));
        flags(self) == flags(other)
            && self.source == other.source
            && data.len() == other_data.len()
            && data.iter().zip(other_data).all(|(a, b)| a.0 == b.0 && a.1.same_as(&b.1))
            && tokens(self, activity).eq(tokens(other, activity))
            && self.related == other.related
            && self.references == other.references
    }
}
