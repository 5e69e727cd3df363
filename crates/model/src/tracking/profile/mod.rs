//! A profile that is ready to run: which records, documents and nodes it applies to.

mod write;

use std::fmt;

use itertools::Itertools;
use jiff::tz::TimeZone;
use milepost_content::{Body, Document, Path, Scope};

pub use self::write::Made;
use self::write::Output;
use super::getter::{Fault, Getter, Sources};
use super::{Direction, Kind, Misfit, Record};
use crate::definitions::tracking::{On, Profile, Source, Term};
use crate::definitions::{Activity, ActivityNo, Definitions};
use crate::names::{quote, same_name};
use crate::value::ItemType;
use crate::{limits, time};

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
                self.write(sources, scope, [document, node], made);
            }
        }
        Ok(None)
    }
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
