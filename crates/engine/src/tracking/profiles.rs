//! Tries profiles without storing anything, and runs one over the stored records.

use std::sync::Arc;

use foldhash::HashMap;
use milepost_api::{self as api, Mode};
use milepost_content::{Body, Namespaces, Text};
use milepost_model::json::{EventParser, Fields};
use milepost_model::names::same_name;
use milepost_model::time::Time;
use milepost_model::tracking::{self, Incoming, Made, Mapper, Record, Secrets};

use milepost_store::Index;

use super::reading::{holders_of, not_tracked, read_records};
use super::walk::LISTED;

use crate::accept::{Draft, Place};
use crate::bodies::body_of;
use crate::clock::Clock;
use crate::numbers::{erased_term, sorted_set};
use crate::parallel::in_shares;
use crate::read::time_given;
use crate::records::{push_event, take_event};
use crate::rows::{Part, Piece};
use crate::{Core, Engine, Error, Result, State, wire};

const LISTED_ERRORS: usize = 100;
const RECORDS_PER_STEP: usize = 1024;
/// Each of a message's records is tried, up to this many.
const TRIED_RECORDS: usize = 100;

fn profile<'s>(state: &'s State, name: &str) -> Result<&'s Mapper> {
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
                    let records = read_records(&reader, &holders_of(&reader, id)?, |event, _| {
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

    /// The events are durable and visible when this returns. It can be repeated, since equal events are one.
    pub async fn backfill(&self, name: String, request: api::Backfill) -> Result<api::Backfilled> {
        let (from, to) = (time_given("from", request.from.as_deref())?, time_given("to", request.to.as_deref())?);
        self.blocking(Core::catch_up).await?;
        let state = self.sound_state().await?;
        profile(&state, &name)?;
        let (times, mut done) =
            (from.unwrap_or(Time(i64::MIN))..to.unwrap_or(Time(i64::MAX)), api::Backfilled::default());
        let pieces = state.tracking_pieces();
        let run = Arc::new(Run { state: State { rows: Default::default(), ..State::clone(&state) }, name, times });
        drop(state);
        for piece in pieces {
            let own = run.clone();
            let mut records = self.blocking(move |core| own.records_in(core, &piece)).await?.into_iter();
            while records.len() > 0 {
                let (own, records) = (run.clone(), Vec::from_iter(records.by_ref().take(RECORDS_PER_STEP)));
                let apply = move |core: &Core| {
                    in_shares(&records, RECORDS_PER_STEP / 8, |it| own.apply(core, it)).into_iter().collect()
                };
                let (shares, mut made): (Vec<_>, _) = (self.blocking(apply).await?, Vec::new());
                for (own, counts) in shares {
                    made.extend(own);
                    done += counts;
                }
                if !request.dry_run && !made.is_empty() {
                    let fill = move |draft: &mut Draft<'_>| {
                        draft.head.is_replay = true;
                        draft.add_made(made.iter().cloned(), Place::default());
                        Ok(())
                    };
                    self.submit(fill, false, Mode::Buffered, None).await?;
                }
            }
        }
        self.submit(|_| Ok(()), true, Mode::Direct, None).await.map(|_| done)
    }
}

/// As it would be stored.
fn checked(Made { event, error, .. }: &Made, parser: &EventParser) -> std::result::Result<api::Event, String> {
    error.clone().map_or(Ok(()), Err)?;
    let fields: Fields<'_> = serde_json::from_str(event).map_err(|error| error.to_string())?;
    let (activity, event) = parser.parse(&fields, Time::default(), Time::default())?;
    Ok(wire::sent(&event, parser.definitions().activity(activity), parser.definitions()))
}

fn try_on(mut incoming: Incoming<'_>, parser: &EventParser, profiles: &[&Mapper], tried: &mut [api::TriedProfile]) {
    parser.tracking.policy(&incoming.record.service).mask(&mut incoming, &mut Secrets::default());
    let text = incoming.body.as_deref().map(Text::decode);
    let body = text.as_ref().map(Body::new);
    for (profile, tried) in profiles.iter().zip(tried) {
        match profile.may_apply(&incoming.record).and_then(|()| profile.apply(&incoming.record, body.as_ref())) {
            Err(mismatch) => tried.mismatch = tried.mismatch.as_ref().map(|_| mismatch.to_string()),
            Ok(made) => {
                tried.mismatch = None;
                for checked in made.iter().map(|made| checked(made, parser)) {
                    tried.event_count += u64::from(checked.is_ok());
                    match checked {
                        Ok(event) => tried.events.extend((tried.events.len() < LISTED).then_some(event)),
                        Err(error) => tried.errors.extend((tried.errors.len() < LISTED_ERRORS).then_some(error)),
                    }
                }
            }
        }
    }
}

/// One profile's run over what is stored.
struct Run {
    state: State,
    name: String,
    times: std::ops::Range<Time>,
}

impl Run {
    /// Those that the profile may apply to, encoded.
    fn records_in(&self, core: &Core, piece: &Piece) -> Result<Vec<Vec<u8>>> {
        let (profile, mut records) = (profile(&self.state, &self.name)?, Vec::new());
        piece.each_batch(&self.state.tracking_columns(&[Part::Id, Part::Records]), |batch| {
            (0..batch.num_rows()).try_for_each(|row| {
                core.each_record(&batch, row, |event| {
                    if self.times.contains(&event.at) && profile.may_apply(&Record::of(event)).is_ok() {
                        records.push(push_event(Vec::new(), tracking::ACTIVITY, event));
                    }
                })
            })
        })?;
        Ok(records)
    }

    fn apply(&self, core: &Core, records: &[Vec<u8>]) -> Result<(Vec<Made>, api::Backfilled)> {
        let (profile, mut all, mut done) = (profile(&self.state, &self.name)?, Vec::new(), api::Backfilled::default());
        let mut by_body = HashMap::<_, Vec<_>>::default();
        for record in records {
            let event = take_event(record)?.1;
            by_body.entry(body_of(&event).filter(|_| profile.reads_body())).or_default().push(event);
        }
        let bodies: Vec<_> = by_body.keys().flatten().copied().collect();
        let mut apply = |sha256, bytes: Option<&[u8]>| {
            let text = bytes.map(Text::decode);
            for event in by_body.get(&sha256).into_iter().flatten() {
                let (record, body) = (Record::of(event), text.as_ref().map(Body::new));
                // What the record came with may have led to other events than what is left of it would.
                if body.is_none() && profile.reads_body() {
                    done.without_body += 1;
                } else if profile.may_miss_property(&record) {
                    done.without_property += 1;
                } else if let Ok(made) = profile.apply(&record, body.as_ref()) {
                    done.matched += 1;
                    all.extend(made.into_iter().map(|made| (event.order(), made)));
                }
            }
            Ok(())
        };
        apply(None, None)?;
        let stock = core.stock()?;
        stock.each_body(&bodies, |sha256, body| apply(Some(sha256), Some(body)))?;
        let term = |made: &Made| erased_term(self.state.definitions().activity(profile.activity), &made.id);
        let erased = stock.store.look_up(Index::Mentions, &sorted_set(all.iter().map(|(_, made)| term(made))))?;
        all.retain(|((.., arrival), made)| !erased.iter().any(|(id, at)| *id == term(made) && arrival.0 < *at as i64));
        all.sort_by_key(|(order, _)| *order);
        let good = all.iter().filter(|(_, made)| checked(made, &self.state.parser).is_ok()).count() as u64;
        (done.events, done.rejected) = (good, all.len() as u64 - good);
        Ok((all.into_iter().map(|(_, made)| made).collect(), done))
    }
}
