//! Helps to write profiles: tries them, and outlines a sample. Nothing is stored.

use milepost_api as api;
use milepost_content::{Body, Namespaces, Text};
use milepost_model::definitions::ActivityNo;
use milepost_model::event::Event;
use milepost_model::json::{EventParser, Fields};
use milepost_model::names::same_name;
use milepost_model::time::Time;
use milepost_model::tracking::{self, Incoming, Made, Mapper, Record, Secrets};

use super::reading::{holders_of, not_tracked, read_records};
use super::walk::LISTED;
use crate::bodies::body_of;
use crate::clock::Clock;
use crate::records::{push_event, take_event};
use crate::{Engine, Error, Result, State, wire};

const LISTED_ERRORS: usize = 100;
/// Each of a message's records is tried, up to this many.
const TRIED_RECORDS: usize = 100;

pub(super) fn profile<'s>(state: &'s State, name: &str) -> Result<&'s Mapper> {
    state.definitions().profiles.named("profile", name).map_err(Error::NotFound)?;
    let found = state.parser.tracking.profiles.iter().find(|profile| same_name(&profile.name, name));
    found.ok_or_else(|| Error::internal("a deployed profile does not work"))
}

impl Engine {
    /// `state` has the definitions to try.
    pub async fn try_profiles(&self, state: State, trial: api::Trial) -> Result<api::Tried> {
        self.blocking(move |core| {
            let chosen = trial.profile.as_deref().map(|name| profile(&state, name)).transpose()?;
            let profiles: Vec<_> =
                chosen.map_or_else(|| state.parser.tracking.profiles.iter().collect(), |it| vec![it]);
            let blank = |profile: &&Mapper| api::TriedProfile {
                name: profile.name.clone(),
                mismatch: Some(String::new()),
                ..Default::default()
            };
            let mut tried: Vec<_> = profiles.iter().map(blank).collect();
            let mut try_one = |incoming: Incoming<'_>| try_on(incoming, &state.parser, &profiles, &mut tried);
            match (&trial.sample, &trial.message) {
                (Some(sample), None) => {
                    let json = serde_json::to_string(sample).map_err(Error::internal)?;
                    let incoming =
                        Incoming::parse(&serde_json::from_str(&json).map_err(Error::internal)?, Clock::now());
                    try_one(incoming.map_err(|error| Error::Invalid(format!("the sample: {error}")))?);
                }
                (None, Some(id)) => {
                    let reader = core.reader()?;
                    let records = read_records(&reader, &holders_of(&reader, [&**id])?, |event, _| {
                        let record = Record::of(event);
                        let own_id = if record.trace.is_empty() { &record.message } else { &record.instance };
                        (own_id == id).then(|| push_event(Vec::new(), tracking::ACTIVITY, event))
                    })?;
                    records.first().ok_or_else(|| not_tracked("message or span", id))?;
                    for record in records.iter().take(TRIED_RECORDS) {
                        let event = take_event(record)?.1;
                        let body = body_of(&event).map(|sha256| reader.stock.body(sha256)).transpose()?.flatten();
                        try_one(Incoming { record: Record::of(&event), body: body.map(Into::into) });
                    }
                }
                _ => return Err(Error::Invalid("give either a sample or the ID of a stored message".into())),
            }
            Ok(api::Tried { profiles: tried })
        })
        .await
    }

    pub async fn outline(&self, sample: api::Sample, namespaces: Namespaces) -> Result<api::Outline> {
        self.blocking(move |_| {
            let bytes = match (sample.body, sample.body_base64) {
                (Some(text), None) => text.into_bytes(),
                (None, Some(base64)) => Incoming::decode_base64(&base64).map_err(Error::Invalid)?,
                _ => return Err(Error::Invalid("give either body or body_base64".into())),
            };
            let text = Text::decode(&bytes);
            let body = Body::new(&text);
            let outline = body.outline(&namespaces).map_err(Error::Invalid)?;
            let node = |milepost_content::OutlineNode { depth, name, value, path, repeated }| {
                let (each, relative) = Option::unzip(repeated);
                api::OutlineNode { depth, name, value, path, each, relative }
            };
            Ok(api::Outline {
                language: body.format().map(|format| format.language().into()).unwrap_or_default(),
                root: body.documents().map_err(Error::Invalid)?.into_iter().next().and_then(|first| first.root),
                namespaces: outline.namespaces.into_iter().collect(),
                nodes: outline.nodes.into_iter().map(node).collect(),
                more: outline.more,
            })
        })
        .await
    }
}

/// As it would be stored.
pub(super) fn parsed<'a>(made: &'a Made, parser: &EventParser) -> std::result::Result<(ActivityNo, Event<'a>), String> {
    made.error.clone().map_or(Ok(()), Err)?;
    let fields: Fields<'_> = serde_json::from_str(&made.event).map_err(|error| error.to_string())?;
    parser.parse(&fields, Time::default(), Time::default())
}

fn try_on(mut incoming: Incoming<'_>, parser: &EventParser, profiles: &[&Mapper], tried: &mut [api::TriedProfile]) {
    parser.tracking.policy(&incoming.record.service).mask(&mut incoming, &mut Secrets::default());
    let text = incoming.body.as_deref().map(Text::decode);
    let body = text.as_ref().map(Body::new);
    let definitions = parser.definitions();
    let sent = |(no, event): (_, Event<'_>)| wire::sent(&event, definitions.activity(no), definitions);
    for (profile, tried) in profiles.iter().zip(tried) {
        match profile.may_apply(&incoming.record).and_then(|()| profile.apply(&incoming.record, body.as_ref())) {
            Err(mismatch) => tried.mismatch = tried.mismatch.as_ref().map(|_| mismatch.to_string()),
            Ok(made) => {
                tried.mismatch = None;
                for checked in made.iter().map(|made| parsed(made, parser)) {
                    tried.event_count += u64::from(checked.is_ok());
                    match checked {
                        Ok(event) => tried.events.extend((tried.events.len() < LISTED).then(|| sent(event))),
                        Err(error) => tried.errors.extend((tried.errors.len() < LISTED_ERRORS).then_some(error)),
                    }
                }
            }
        }
    }
}
