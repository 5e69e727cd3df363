//! Takes a request's events: validates them, has them journalled, and waits as long as the mode asks.

use std::sync::Arc;
use std::time::Duration;

use milepost_api::{Mode, Receipt, Rejection};
use milepost_model::definitions::ActivityNo;
use milepost_model::event::Event;
use milepost_model::json::{CUT_SHORT, EventParser, Fields, Piece, Pieces, is_cut_short};
use milepost_model::limits;
use milepost_model::time::Time;
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::clock::Clock;
use crate::intake::{Appended, Idempotency, Submission};
use crate::records::{EntryHead, Reject, encode, push_event};
use crate::{Caller, Core, Engine, Error, Result};

/// Smaller bodies are parsed faster than they could be handed to another thread.
const INLINE_BODY_BYTES: usize = 16 << 10;
const WAIT_FOR_ROOM: Duration = Duration::from_secs(10);
const WAIT_FOR_FOLD: Duration = Duration::from_secs(120);

/// A journal entry in the making, with the reply that goes with it.
pub(crate) struct Draft<'a> {
    pub(crate) parser: &'a EventParser,
    clock: &'a Clock,
    pub(crate) head: EntryHead,
    pub(crate) frames: Vec<u8>,
    pub(crate) events: Vec<u8>,
    pub(crate) receipt: Receipt,
}

/// Where an event or a record stands in its request.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub(crate) line: u64,
    pub(crate) index: u64,
}

impl Draft<'_> {
    /// Adds every event of `body`, keeping the bad ones as rejects.
    fn add_body(&mut self, body: &[u8], caller: &Caller) -> Result<()> {
        self.events.reserve(body.len() * 2 / 3);
        let (parser, mut trespass) = (self.parser, None);
        let own = || format!("this token may write only {}", caller.rights.write.join(", "));
        self.each_piece(body, limits::EVENT_BYTES, false, |draft, piece, place| {
            let arrival = draft.stamp();
            let added = piece.value.and_then(|fields| {
                if !caller.rights.admin {
                    // The usual error would suggest other activities' names.
                    let activity =
                        parser.activity_of(&fields).ok_or_else(|| format!("it names no known activity; {}", own()))?;
                    trespass = trespass.or((!caller.writes(activity)).then_some(place.line));
                }
                let hidden = |error: String| match error.contains("unknown activity") && !caller.rights.admin {
                    true => "it is related to no known activity".into(),
                    false => error,
                };
                draft.add_event(&fields, arrival, arrival).map_err(hidden)
            });
            match added {
                Ok(()) => draft.receipt.accepted += 1,
                Err(error) => {
                    let reject = Reject { text: readable(&body[piece.range]), error, is_message: false };
                    draft.reject(arrival.0 as u64, reject, place);
                }
            }
        })?;
        // As a reject, it would be one replay away from being written.
        let refusal =
            |line| Error::Forbidden(format!("line {line} is for another activity, and nothing was taken; {}", own()));
        trespass.map_or(Ok(()), |line| Err(refusal(line)))
    }

    /// An array that is cut short becomes a reject, unless a broken piece already shows that.
    pub(crate) fn each_piece<'b>(
        &mut self,
        body: &'b [u8],
        max_bytes: usize,
        is_message: bool,
        mut take: impl FnMut(&mut Self, Piece<Fields<'b>>, Place),
    ) -> Result<()> {
        let one_line = memchr::memchr2(b'\n', b'\r', body.trim_ascii()).is_none();
        let (mut index, mut is_broken) = (0, false);
        for piece in Pieces::<Fields<'_>>::up_to(max_bytes, body, true) {
            if index == limits::REQUEST_EVENTS as u64 {
                return Err(Error::TooLarge(format!("a request holds at most {index} events; send several")));
            }
            let line = if one_line { piece.line + index } else { piece.line };
            is_broken |= piece.value.is_err();
            take(self, piece, Place { line, index });
            index += 1;
        }
        if !is_broken && is_cut_short(body.trim_ascii().first(), body.trim_ascii().last()) {
            let line = if one_line { index } else { memchr::memchr_iter(b'\n', body).count() as u64 } + 1;
            let (arrival, reject) = (self.stamp(), Reject { text: "[".into(), error: CUT_SHORT.into(), is_message });
            self.reject(arrival.0 as u64, reject, Place { line, index });
        }
        Ok(())
    }

    /// Tries a kept reject again as `text`. It either goes, or keeps the text that was sent, which is the only copy.
    pub(crate) fn add_replay(&mut self, index: u64, id: u64, text: &str, kept: &Reject) {
        let (accepted, count, place) = (self.receipt.accepted, self.head.count, Place { line: index + 1, index });
        let (events, frames, unmapped) = (self.events.len(), self.frames.len(), self.head.unmapped.len());
        // An event with no `at` is dated when it first came, so that it keeps its place among the others.
        let outcome = match kept.is_message {
            true => self.add_message_text(text, Time(id as i64), place),
            false => Pieces::<Fields<'_>>::new(text.as_bytes(), true).try_for_each(|piece| {
                let arrival = self.stamp();
                self.add_event(&piece.value?, arrival, Time(id as i64)).map(|()| self.receipt.accepted += 1)
            }),
        };
        self.head.is_replay = true;
        let error = match outcome {
            Ok(()) if self.receipt.accepted > accepted => return self.forget_reject(id),
            Ok(()) => "the text holds no event; to drop the reject, discard it".into(),
            Err(error) => error,
        };
        self.events.truncate(events);
        self.frames.truncate(frames);
        self.head.unmapped.truncate(unmapped);
        self.receipt.unmapped.truncate(unmapped);
        (self.receipt.accepted, self.head.count) = (accepted, count);
        self.receipt.rejected.push(Rejection { line: index + 1, index, reject: id, error: error.clone() });
        // What is wrong with a correction is not what is wrong with the reject.
        self.head
            .rejects
            .push((id, Some(if text == kept.text { Reject { error, ..kept.clone() } } else { kept.clone() })));
        self.head.count += 1;
    }

    pub(crate) fn forget_reject(&mut self, id: u64) {
        self.head.rejects.push((id, None));
    }

    pub(crate) fn stamp(&mut self) -> Time {
        self.head.last_arrival = self.clock.stamp();
        self.head.last_arrival
    }

    pub(crate) fn add_event(
        &mut self,
        fields: &Fields<'_>,
        arrival: Time,
        undated_at: Time,
    ) -> std::result::Result<(), String> {
        let (activity, event) = self.parser.parse(fields, arrival, undated_at)?;
        self.push(activity, &event);
        Ok(())
    }

    pub(crate) fn push(&mut self, activity: ActivityNo, event: &Event<'_>) {
        self.events = push_event(std::mem::take(&mut self.events), activity, event);
        self.head.count += 1;
    }

    pub(crate) fn reject(&mut self, id: u64, reject: Reject, Place { line, index }: Place) {
        self.receipt.rejected.push(Rejection { line, index, reject: id, error: reject.error.clone() });
        self.head.rejects.push((id, Some(reject)));
        self.head.count += 1;
    }
}

/// Text that loses no byte: those that are not UTF-8 become `\xNN`.
pub(crate) fn readable(bytes: &[u8]) -> String {
    bytes.utf8_chunks().fold(String::new(), |mut text, chunk| {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
        text
    })
}

impl Core {
    fn draft(&self, fill: &impl Fn(&mut Draft<'_>) -> Result<()>) -> Result<Submission> {
        let state = self.state();
        self.clock.advance();
        let (head, frames, events, receipt) = Default::default();
        let mut draft = Draft { parser: &state.parser, clock: &self.clock, head, frames, events, receipt };
        fill(&mut draft)?;
        draft.head.frame_bytes = draft.frames.len();
        draft.receipt.rejected.sort_by_key(|rejection| rejection.index);
        Ok(Submission {
            definitions_version: state.progress.definitions_version,
            entry: [encode(&draft.head), draft.frames, draft.events].concat(),
            count: draft.head.count,
            receipt: draft.receipt,
            idempotency: None,
        })
    }
}

impl Engine {
    /// Takes a JSON array or NDJSON in UTF-8. The accepted events and the rejects are durable when this returns.
    pub async fn send<B>(
        &self,
        caller: Arc<Caller>,
        body: B,
        mode: Mode,
        idempotency_key: Option<String>,
    ) -> Result<Receipt>
    where
        B: AsRef<[u8]> + Send + Sync + 'static,
    {
        self.take(body, move |draft, body| draft.add_body(body, &caller), mode, idempotency_key).await
    }

    pub(crate) async fn take(
        &self,
        body: impl AsRef<[u8]> + Send + Sync + 'static,
        add: impl Fn(&mut Draft<'_>, &[u8]) -> Result<()> + Send + Sync + 'static,
        mode: Mode,
        idempotency_key: Option<String>,
    ) -> Result<Receipt> {
        let digest = |key| Idempotency { key, digest: xxhash_rust::xxh3::xxh3_128(body.as_ref()) };
        let (idempotency, small) = (idempotency_key.map(digest), body.as_ref().len() <= INLINE_BODY_BYTES);
        self.submit(move |draft| add(draft, body.as_ref()), small, mode, idempotency).await
    }

    /// `fill` runs again if a deployment comes between it and the journal.
    pub(crate) async fn submit(
        &self,
        fill: impl Fn(&mut Draft<'_>) -> Result<()> + Send + Sync + 'static,
        small: bool,
        mode: Mode,
        idempotency: Option<Idempotency>,
    ) -> Result<Receipt> {
        self.wait_for_room(mode).await?;
        let fill = Arc::new(fill);
        let (position, receipt) = loop {
            let fill = fill.clone();
            let drafted =
                if small { self.core.draft(&*fill) } else { self.blocking(move |core| core.draft(&*fill)).await };
            let (reply, appended) = oneshot::channel();
            self.workers.append(Submission { idempotency: idempotency.clone(), ..drafted? }, reply);
            match appended.await.map_err(|_| Error::Unavailable("the server is stopping".into()))?? {
                Appended::At { position, receipt } => break (position, receipt),
                Appended::DefinitionsChanged => {}
            }
        };
        if mode == Mode::Direct {
            let mut states = self.core.state.subscribe();
            if timeout(WAIT_FOR_FOLD, states.wait_for(|state| state.progress.position >= position)).await.is_err() {
                return Err(Error::Unavailable(
                    "the events are stored but not yet visible; see `milepost status`".into(),
                ));
            }
        }
        Ok(receipt)
    }

    async fn wait_for_room(&self, mode: Mode) -> Result<()> {
        if let Some(fault) = self.core.faults.lock().get(crate::fold::JOB).filter(|_| mode == Mode::Direct) {
            return Err(Error::Unavailable(format!("events cannot be made visible now, and none was taken: {fault}")));
        }
        let mut states = self.core.state.subscribe();
        let room = states.wait_for(|state| self.core.intake.backlog(state).bytes < self.core.settings.backlog_bytes);
        match timeout(WAIT_FOR_ROOM, room).await {
            Ok(_) => Ok(()),
            Err(_) => Err(Error::Busy("the backlog is full, and no event was taken; send them again shortly".into())),
        }
    }
}
