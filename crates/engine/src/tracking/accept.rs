//! Takes a request's records. Each is masked, run through the profiles and thinned out before it reaches the journal.

use std::sync::atomic::{AtomicUsize, Ordering};

use milepost_api::{Mode, Receipt, Unmapped};
use milepost_content::{Body, Text};
use milepost_model::json::{Fields, Piece, Pieces};
use milepost_model::limits;
use milepost_model::time::Time;
use milepost_model::tracking::{self, BodyFacts, Incoming, Made, Record, Rules, Secrets};
use sha2::Digest;
use zstd::bulk::Compressor;

use crate::accept::{Draft, Place, readable};
use crate::bodies::Sha256;
use crate::parallel::in_shares;
use crate::records::{self, Reject};
use crate::{Engine, Error, Result};

/// Less is done before another thread could start.
const MIN_BYTES_PER_THREAD: usize = 64 << 10;
/// Spans repeat their resource's attributes, and profiles add events, so an entry can be far larger than its request.
const ENTRY_BYTES: usize = 4 * limits::REQUEST_BYTES;
const FASTEST_LEVEL: i32 = 1;

/// A record that cannot be taken.
pub struct Refusal {
    /// As a sender of messages would write it.
    pub text: String,
    pub error: String,
}

pub type Offer<'a> = std::result::Result<Incoming<'a>, Refusal>;

struct Prepared<'a> {
    /// `None` if its service keeps no events.
    record: Option<Record<'a>>,
    frame: Option<(Sha256, Vec<u8>)>,
    made: Vec<Made>,
}

/// One thread's means of preparing records.
struct Preparer<'r> {
    rules: &'r Rules,
    compressor: Option<Compressor<'static>>,
    /// Those of the record before, which the other records of its span may repeat.
    secrets: Secrets,
    /// Of the events that all threads have given for the request.
    bytes: &'r AtomicUsize,
}

impl<'r> Preparer<'r> {
    fn new(rules: &'r Rules, bytes: &'r AtomicUsize) -> Self {
        Self { rules, compressor: None, secrets: Secrets::default(), bytes }
    }

    fn prepare<'a>(&mut self, offer: Offer<'a>) -> Result<std::result::Result<Prepared<'a>, Reject>> {
        let mut incoming = match offer {
            Ok(incoming) => incoming,
            Err(Refusal { text, error }) => {
                self.count(text.len())?;
                let (text, error) = match self.rules.redact(&text) {
                    Some(text) => {
                        (text, format!("{error} (the text that is kept lacks what services mask or leave out)"))
                    }
                    None => (text, error),
                };
                return Ok(Err(Reject { text, error, is_message: true }));
            }
        };
        let policy = self.rules.policy(&incoming.record.service);
        if incoming.record.trace.is_empty() || incoming.record.is_whole_span() {
            self.secrets = Secrets::default();
        }
        policy.mask(&mut incoming, &mut self.secrets);
        let made = self.run_profiles(&incoming);
        self.count(incoming.record.properties.len() + made.iter().map(Made::bytes).sum::<usize>())?;
        if !policy.keeps_events {
            return Ok(Ok(Prepared { record: None, frame: None, made }));
        }
        policy.thin(&mut incoming);
        let Incoming { mut record, body } = incoming;
        let mut frame = None;
        if let Some(body) = body {
            let sha256: Sha256 = sha2::Sha256::digest(&body).into();
            record.body = Some(BodyFacts { sha256: hex::encode(sha256).into(), bytes: body.len() as u64 });
            frame = Some((sha256, self.compress(&body).map_err(Error::internal)?));
        }
        Ok(Ok(Prepared { record: Some(record), frame, made }))
    }

    fn count(&self, bytes: usize) -> Result<()> {
        if self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > ENTRY_BYTES {
            return Err(Error::TooLarge(format!(
                "the request gives over {} MiB of events; send several",
                ENTRY_BYTES >> 20
            )));
        }
        Ok(())
    }

    fn run_profiles(&self, Incoming { record, body }: &Incoming<'_>) -> Vec<Made> {
        let profiles: Vec<_> = self.rules.profiles.iter().filter(|profile| profile.may_apply(record).is_ok()).collect();
        let text = body.as_deref().filter(|_| profiles.iter().any(|profile| profile.reads_body())).map(Text::decode);
        let body = text.as_ref().map(Body::new);
        profiles.into_iter().flat_map(|profile| profile.apply(record, body.as_ref()).unwrap_or_default()).collect()
    }

    fn compress(&mut self, body: &[u8]) -> std::io::Result<Vec<u8>> {
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            none => {
                let compressor = none.insert(Compressor::new(FASTEST_LEVEL)?);
                compressor.include_checksum(true).map(|()| compressor)?
            }
        };
        compressor.compress(body)
    }
}

fn offer<'a>(body: &[u8], piece: &Piece<Fields<'a>>, undated_at: Time) -> Offer<'a> {
    let parsed = piece.value.as_ref().map_err(Clone::clone).and_then(|fields| Incoming::parse(fields, undated_at));
    parsed.map_err(|error| Refusal { text: readable(&body[piece.range.clone()]), error })
}

impl Draft<'_> {
    fn add_messages(&mut self, body: &[u8]) -> Result<()> {
        let mut pieces = Vec::new();
        self.each_piece(body, limits::REQUEST_BYTES, true, |draft, piece, place| {
            pieces.push((piece, place, draft.stamp()))
        })?;
        let (rules, bytes) = (&self.parser.tracking, &AtomicUsize::new(0));
        let shares = in_shares(&pieces, MIN_BYTES_PER_THREAD * pieces.len() / body.len().max(1), |share| {
            let mut preparer = Preparer::new(rules, bytes);
            share.iter().map(|(piece, _, now)| preparer.prepare(offer(body, piece, *now))).collect::<Result<Vec<_>>>()
        });
        let shares = shares.into_iter().collect::<Result<Vec<_>>>()?;
        for (prepared, (_, place, now)) in shares.into_iter().flatten().zip(&pieces) {
            match prepared {
                Ok(prepared) => self.add_prepared(prepared, *place),
                Err(reject) => self.reject(now.0 as u64, reject, *place),
            }
        }
        Ok(())
    }

    /// For a replay. On an error, the caller undoes what was added.
    pub(crate) fn add_message_text(
        &mut self,
        text: &str,
        undated_at: Time,
        place: Place,
    ) -> std::result::Result<(), String> {
        let bytes = AtomicUsize::new(self.events.len());
        let mut preparer = Preparer::new(&self.parser.tracking, &bytes);
        for piece in Pieces::<Fields<'_>>::up_to(limits::REQUEST_BYTES, text.as_bytes(), true) {
            let prepared = preparer.prepare(offer(text.as_bytes(), &piece, undated_at)).map_err(|it| it.to_string())?;
            self.add_prepared(prepared.map_err(|reject| reject.error)?, place);
        }
        Ok(())
    }

    fn add_prepared(&mut self, Prepared { record, frame, made }: Prepared<'_>, place: Place) {
        if let Some(record) = record {
            let event = record.event(self.stamp(), self.parser.definitions().activity(tracking::ACTIVITY));
            self.push(tracking::ACTIVITY, &event);
        }
        if let Some((sha256, frame)) = frame {
            records::push_frame(&mut self.frames, &sha256, &frame);
        }
        self.receipt.accepted += 1;
        self.add_made(made, place);
    }

    pub(super) fn add_made(&mut self, made: impl IntoIterator<Item = Made>, Place { line, index }: Place) {
        for Made { event: text, error, .. } in made {
            let arrival = self.stamp();
            let added = error.map_or(Ok(()), Err).and_then(|()| {
                let fields = serde_json::from_str(&text).map_err(|error| error.to_string())?;
                self.add_event(&fields, arrival, arrival).map_err(|error| format!("a profile's event: {error}"))
            });
            if let Err(error) = added {
                self.receipt.unmapped.push(Unmapped { line, index, error: error.clone() });
                self.head.unmapped.push((arrival.0 as u64, Reject { text, error, is_message: false }));
                self.head.count += 1;
            }
        }
    }
}

impl Engine {
    /// As [`Self::send`], for records of messages. Their bodies and their profiles' events are durable with them.
    pub async fn track<B>(&self, body: B, mode: Mode, idempotency_key: Option<String>) -> Result<Receipt>
    where
        B: AsRef<[u8]> + Send + Sync + 'static,
    {
        self.take(body, |draft, body| draft.add_messages(body), mode, idempotency_key).await
    }

    /// The same for records that come in another form. `offers` may be called more than once.
    pub async fn track_offers<S: Send + Sync + 'static>(
        &self,
        source: S,
        offers: for<'a> fn(&'a S) -> Box<dyn Iterator<Item = Offer<'a>> + 'a>,
        mode: Mode,
    ) -> Result<Receipt> {
        let fill = move |draft: &mut Draft<'_>| {
            let bytes = AtomicUsize::new(0);
            let mut preparer = Preparer::new(&draft.parser.tracking, &bytes);
            for (index, offer) in (0..).zip(offers(&source)) {
                let place = Place { line: index + 1, index };
                match preparer.prepare(offer)? {
                    Ok(prepared) => draft.add_prepared(prepared, place),
                    Err(reject) => {
                        let arrival = draft.stamp();
                        draft.reject(arrival.0 as u64, reject, place);
                    }
                }
            }
            Ok(())
        };
        self.submit(fill, false, mode, None).await
    }
}
