//! Writes the events that a sender would have. The same record always gives the same events.

use indexmap::IndexMap;
use itertools::Itertools;
use milepost_content::{MASK, Scope};
use serde::Serialize;

use super::Mapper;
use crate::limits;
use crate::names::{fold_case, quote};
use crate::tracking::getter::{Fault, Getter, Sources};
use crate::tracking::{Direction, MESSAGE_REFERENCE, Record, SERVICE_REFERENCE};
use crate::value::{ItemType, Value};

/// An event as JSON.
#[derive(Clone)]
pub struct Made {
    /// That of its instance.
    pub id: String,
    pub event: String,
    /// With one, it is a reject.
    pub error: Option<String>,
}

impl Made {
    pub fn bytes(&self) -> usize {
        self.event.len() + self.error.as_ref().map_or(0, String::len)
    }
}

/// What one profile makes of one record. Each of many nodes may repeat a long value.
#[derive(Default)]
pub(super) struct Output {
    pub(super) all: Vec<Made>,
    bytes: usize,
}

impl Output {
    pub(super) fn push(&mut self, made: Made) {
        self.bytes += made.bytes();
        self.all.push(made);
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes > limits::MAPPED_BYTES
    }
}

#[derive(Clone, Default, Serialize)]
struct Written<'a> {
    activity: &'a str,
    id: String,
    at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<i64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    begin: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    underway: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    end: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    milestone: Option<&'a str>,
    occurrence: u32,
    source: &'a str,
    data: IndexMap<&'a str, String>,
    #[serde(rename = "continue", skip_serializing_if = "Vec::is_empty")]
    tokens: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Relative<'a>>,
    references: [Pointer<'a>; 1],
}

#[derive(Clone, Serialize)]
struct Relative<'a> {
    activity: &'a str,
    id: String,
}

#[derive(Clone, Default, Serialize)]
struct Pointer<'a> {
    r#type: &'a str,
    name: &'a str,
    value: &'a str,
}

impl Mapper {
    /// The same profile, record and node give the same occurrence, so that a changed profile corrects its old events.
    fn blank<'a>(&'a self, record: &'a Record<'a>, [document, node]: [usize; 2]) -> Written<'a> {
        let Record { instance, message, stage, at, seq, direction, .. } = record;
        let (name, direction, seq) = (fold_case(&self.name), direction.map_or("", Direction::name), seq.unwrap_or(0));
        let at = at.0;
        let origin = format!("{name}\n{instance}\n{message}\n{direction}\n{stage}\n{at}\n{seq}\n{document}\n{node}");
        let (r#type, value) = match record.message.is_empty() || !record.trace.is_empty() {
            true => (SERVICE_REFERENCE, &*record.instance),
            false => (MESSAGE_REFERENCE, &*record.message),
        };
        Written {
            activity: &self.activity_name,
            at: record.at.to_string(),
            seq: record.seq.filter(|_| record.trace.is_empty()),
            occurrence: xxhash_rust::xxh3::xxh3_64(origin.as_bytes()) as u32,
            source: &record.service,
            references: [Pointer { r#type, name: &record.service, value }],
            ..Written::default()
        }
    }

    fn whole<'a>(&'a self, blank: Written<'a>) -> Written<'a> {
        let profile = &self.profile;
        Written {
            begin: profile.begin,
            underway: profile.underway,
            end: profile.end,
            milestone: profile.milestone.as_deref(),
            ..blank
        }
    }

    pub(super) fn refusal(&self, record: &Record<'_>, error: &str) -> Made {
        self.made(&self.whole(self.blank(record, [0, 0])), &[error.into()])
    }

    fn made(&self, event: &Written<'_>, errors: &[String]) -> Made {
        let source = event.references[0].value;
        let error = || format!("profile {}, on {}: {}", self.name, quote(source), errors.iter().unique().join("; "));
        Made {
            id: event.id.clone(),
            event: serde_json::to_string(event).unwrap_or_default(),
            error: (!errors.is_empty()).then(error),
        }
    }

    /// Values that fail go into an event of their own, so that the instance gets the rest.
    pub(super) fn write<'a>(&self, sources: &Sources<'a>, scope: &Scope<'a>, place: [usize; 2], made: &mut Output) {
        let mut blank = self.blank(sources.record, place);
        let (mut fatal, mut errors) = (Vec::new(), Vec::new());
        let mut needed = |key: &str, value: Result<String, Fault>| {
            value.unwrap_or_else(|fault| {
                let (error, found) = fault.into_parts();
                fatal.push(format!("{key}: {error}"));
                found
            })
        };
        blank.id = needed("id", self.id.one(sources, scope).and_then(unmasked));
        if let Some(at) = &self.at {
            blank.at =
                needed("at", at.one(sources, scope).and_then(|text| self.checked(text, ItemType::Milestone, at)));
        }
        let (mut good, mut bad) = (self.whole(blank.clone()), blank);
        for (item, kind, getter) in &self.data {
            match getter.one(sources, scope).and_then(|text| self.checked(text, *kind, getter)) {
                Ok(text) => _ = good.data.insert(item, text),
                Err(Fault::Missing(_)) => {}
                Err(Fault::Failed { error, found }) => {
                    errors.push(format!("item {item}: {error}"));
                    bad.data.extend((!found.is_empty()).then_some((&**item, found)));
                }
            }
        }
        let mut ids = |key: &str, getter: &Getter| {
            match getter.all(sources, scope).and_then(|ids| ids.into_iter().map(unmasked).try_collect()) {
                Err(Fault::Failed { error, .. }) => errors.push(format!("{key}: {error}")),
                found => return found.unwrap_or_default(),
            }
            Vec::new()
        };
        good.tokens = self.tokens.iter().flat_map(|getter| ids("continue", getter)).collect();
        for (activity, getter) in &self.related {
            good.related.extend(ids("related", getter).into_iter().map(|id| Relative { activity, id }));
        }
        if !fatal.is_empty() {
            good.data.extend(bad.data);
            return made.push(self.made(&good, &[fatal, errors].concat()));
        }
        made.push(self.made(&good, &[]));
        if !errors.is_empty() {
            made.push(self.made(&bad, &errors));
        }
    }

    fn checked(&self, mut found: String, kind: ItemType, getter: &Getter) -> Result<String, Fault> {
        if matches!(kind, ItemType::Decimal | ItemType::Float | ItemType::Integer) && getter.may_have_decimal_comma() {
            found = found.replace(',', ".");
        }
        match Value::parse(kind, found.as_str().into(), self.zone.as_ref()).map(drop) {
            Ok(()) => Ok(found),
            Err(error) => Err(Fault::Failed { error: format!("{} {error}", quote(&found)), found }),
        }
    }
}

/// All instances would otherwise become one.
fn unmasked(id: String) -> Result<String, Fault> {
    if id.contains(MASK) { Err(Fault::because("it is masked, and cannot be an ID".into())) } else { Ok(id) }
}
