//! Turns records into the events that a sender would have written. The same record always gives the same events.

use std::fmt;

use indexmap::IndexMap;
use itertools::Itertools;
use jiff::tz::TimeZone;
use milepost_content::{Body, Document, MASK, Path, Scope};
use serde::Serialize;

use super::getter::{Fault, Getter, Sources};
use super::{Direction, Kind, MESSAGE_REFERENCE, Misfit, Record, SERVICE_REFERENCE};
use crate::definitions::tracking::{On, Profile, Source, Term};
use crate::definitions::{Activity, ActivityNo, Definitions};
use crate::names::{fold_case, quote, same_name};
use crate::value::{ItemType, Value};
use crate::{limits, time};

/// A profile that is ready to run.
pub struct Mapper {
    pub name: String,
    profile: Profile,
    pub activity: ActivityNo,
    activity_name: String,
    zone: Option<TimeZone>,
    when: Vec<Condition>,
    each: Option<Path>,
    id: Getter,
    at: Option<Getter>,
    data: Vec<(String, ItemType, Getter)>,
    tokens: Vec<Getter>,
    related: Vec<(String, Getter)>,
    reads_body: bool,
}

struct Condition {
    getter: Getter,
    source: Source,
}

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
struct Output {
    all: Vec<Made>,
    bytes: usize,
}

impl Output {
    fn push(&mut self, made: Made) {
        self.bytes += made.bytes();
        self.all.push(made);
    }

    fn is_full(&self) -> bool {
        self.bytes > limits::MAPPED_BYTES
    }
}

/// Why a profile does not apply to a record.
pub enum Mismatch<'m> {
    /// A key of `on`, and what it asks for.
    On(&'static str, &'m [String]),
    NoBody,
    When(&'m str),
}

impl fmt::Display for Mismatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::On(key, []) => write!(f, "it is a track record or a part of a span, and the profile names no {key}"),
            Self::On(key, wanted) => write!(f, "its {key} is not {}", wanted.iter().map(|it| quote(it)).join(" or ")),
            Self::NoBody => f.write_str("it has no body"),
            Self::When(label) => write!(f, "the condition on {label} does not hold"),
        }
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

fn item_type(activity: &Activity, name: &str) -> Result<ItemType, String> {
    activity.item_named(name).map(|no| activity.item(no).kind).ok_or_else(|| activity.unknown_item(name))
}

impl Mapper {
    pub(super) fn new(name: &str, profile: &Profile, definitions: &Definitions) -> Result<Self, Misfit> {
        let at_key = |key: &str| {
            let place = format!("profiles.{name}.{key}");
            move |error: String| (place, error)
        };
        let (namespaces, target) = (&definitions.namespaces, |name: &str| definitions.named_for_events(name));
        let getter = |key: &str, term: &Term| Getter::new(term, namespaces).map_err(at_key(key));
        let activity = target(&profile.activity).map_err(at_key("activity"))?;
        if let Some(milestone) = &profile.milestone
            && item_type(activity, milestone).map_err(at_key("milestone"))? != ItemType::Milestone
        {
            return Err(at_key("milestone")(format!("{} is not a milestone; set it under `data`", quote(milestone))));
        }
        let condition =
            |source: &Source| Ok(Condition { getter: Getter::of(source, namespaces)?, source: source.clone() });
        let data = profile.data.iter().map(|(item, term)| {
            let key = &format!("data.{item}");
            Ok((item.clone(), item_type(activity, item).map_err(at_key(key))?, getter(key, term)?))
        });
        let related = profile
            .related
            .iter()
            .map(|to| Ok((target(&to.activity).map_err(at_key("related"))?.name().into(), getter("related", &to.id)?)));
        let mut mapper = Self {
            name: name.into(),
            profile: profile.clone(),
            activity: activity.no,
            activity_name: activity.name().into(),
            zone: activity.zone.as_deref().and_then(|name| time::zone(name).ok()),
            when: profile.when.iter().map(condition).try_collect().map_err(at_key("when"))?,
            each: profile.each.as_ref().map(|each| each.each(namespaces)).transpose().map_err(at_key("each"))?,
            id: getter("id", &profile.id)?,
            at: profile.at.as_ref().map(|term| getter("at", term)).transpose()?,
            data: data.collect::<Result<_, Misfit>>()?,
            tokens: profile.tokens.iter().map(|term| getter("continue", term)).try_collect()?,
            related: related.collect::<Result<_, Misfit>>()?,
            reads_body: false,
        };
        mapper.reads_body = !profile.on.root.is_empty() || mapper.paths().next().is_some();
        Ok(mapper)
    }

    fn getters(&self) -> impl Iterator<Item = &Getter> {
        let lists = self.data.iter().map(|it| &it.2).chain(&self.tokens).chain(self.related.iter().map(|it| &it.1));
        lists.chain(self.when.iter().map(|it| &it.getter)).chain(&self.at).chain([&self.id])
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.getters().flat_map(Getter::paths).chain(&self.each)
    }

    /// The stored record may have come with a property that the profile reads, and that was not kept.
    pub fn may_miss_property(&self, record: &Record<'_>) -> bool {
        record.is_thinned
            && self.getters().flat_map(Getter::properties).any(|name| record.properties().get(name).is_none())
    }

    pub fn reads_body(&self) -> bool {
        self.reads_body
    }

    /// Judges all that needs no body.
    pub fn may_apply(&self, record: &Record<'_>) -> Result<(), Mismatch<'_>> {
        let On { service, kind, direction, message_type, stage, .. } = &self.profile.on;
        if record.is_span_link() || (stage.is_empty() && record.direction.is_none()) {
            return Err(Mismatch::On("stage", &[]));
        }
        let tests = [
            ("service", service, Some(&*record.service)),
            ("kind", kind, Some(record.kind.map_or("", Kind::name))),
            // A span is one record, which stands for both directions.
            ("direction", direction, (!record.is_whole_span()).then(|| record.direction.map_or("", Direction::name))),
            ("type", message_type, Some(&*record.message_type)),
            ("stage", stage, Some(&*record.stage)),
        ];
        tests.into_iter().try_for_each(|(key, wanted, own)| own.map_or(Ok(()), |own| among(key, wanted, own)))
    }

    /// The record has passed [`Self::may_apply`].
    pub fn apply<'a>(&self, record: &'a Record<'a>, body: Option<&'a Body<'a>>) -> Result<Vec<Made>, Mismatch<'_>> {
        let root = &self.profile.on.root;
        let documents = match body.filter(|_| self.reads_body) {
            None if !root.is_empty() || self.each.is_some() => return Err(Mismatch::NoBody),
            None => vec![Document { root: None, scope: Scope::default() }],
            Some(body) => match body.documents() {
                Ok(documents) => documents,
                Err(_) if !root.is_empty() && self.paths().any(|path| Some(path.format()) != body.format()) => {
                    Vec::new()
                }
                Err(error) => return Ok(vec![self.refusal(record, &error)]),
            },
        };
        let (mut made, mut mismatch) = (Output::default(), Some(Mismatch::On("root", root)));
        for (document, Document { root: own, scope }) in documents.into_iter().enumerate() {
            if among("root", root, own.as_deref().unwrap_or_default()).is_err() {
                continue;
            }
            let sources = Sources { record, body, known: self.each.as_ref().map(|_| Default::default()) };
            let outcome = self.apply_to_document(&sources, &scope, document, &mut made);
            mismatch = if let Ok(Some(unmet)) = outcome {
                mismatch.and(Some(Mismatch::When(unmet.getter.label())))
            } else {
                None
            };
            outcome.err().into_iter().for_each(|error| made.push(self.refusal(record, &error)));
            if made.is_full() {
                let error = format!("the events would be over {} MiB", limits::MAPPED_BYTES >> 20);
                return Ok(vec![self.refusal(record, &error)]);
            }
        }
        mismatch.map_or(Ok(made.all), Err)
    }

    /// Gives the condition that does not hold, if there is one.
    fn apply_to_document<'a>(
        &self,
        sources: &Sources<'a>,
        scope: &Scope<'a>,
        document: usize,
        made: &mut Output,
    ) -> Result<Option<&Condition>, String> {
        let is_for_nodes = |it: &&Condition| self.each.is_some() && it.getter.paths().any(|it| !it.is_absolute());
        let (for_nodes, for_all): (Vec<_>, Vec<_>) = self.when.iter().partition(is_for_nodes);
        for condition in for_all {
            if !condition.holds(sources, scope)? {
                return Ok(Some(condition));
            }
        }
        let scopes = match self.each.as_ref().zip(sources.body) {
            Some((each, body)) => body.each(each, scope)?,
            None => vec![scope.clone()],
        };
        if scopes.len() > limits::REPEATS {
            return Err(format!("`each` selects {} nodes, and at most {} are taken", scopes.len(), limits::REPEATS));
        }
        for (node, scope) in scopes.iter().enumerate() {
            if !made.is_full()
                && for_nodes
                    .iter()
                    .map(|it| it.holds(sources, scope))
                    .process_results(|mut it| it.all(|holds| holds))?
            {
                self.write(sources, scope, self.blank(sources.record, [document, node]), made);
            }
        }
        Ok(None)
    }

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
        Written { begin: profile.begin, end: profile.end, milestone: profile.milestone.as_deref(), ..blank }
    }

    fn refusal(&self, record: &Record<'_>, error: &str) -> Made {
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
    fn write<'a, 'w>(&'w self, sources: &Sources<'a>, scope: &Scope<'a>, mut blank: Written<'w>, made: &mut Output) {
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

fn among<'m>(key: &'static str, wanted: &'m [String], own: &str) -> Result<(), Mismatch<'m>> {
    (wanted.is_empty() || wanted.iter().any(|it| same_name(it, own))).then_some(()).ok_or(Mismatch::On(key, wanted))
}

impl Condition {
    fn holds<'a>(&self, sources: &Sources<'a>, scope: &Scope<'a>) -> Result<bool, String> {
        let values = match self.getter.all(sources, scope) {
            Err(Fault::Failed { error, .. }) => return Err(format!("when: {error}")),
            found => found.unwrap_or_default(),
        };
        let Source { is, is_not, .. } = &self.source;
        let any_among = |wanted: &[String]| values.iter().any(|value| wanted.contains(value));
        Ok(match is.is_empty() && is_not.is_empty() {
            true => values.iter().any(|value| value != "false"),
            false => (is.is_empty() || any_among(is)) && !any_among(is_not),
        })
    }
}
