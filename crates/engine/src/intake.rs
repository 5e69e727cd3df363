//! Appends to the journal. Requests that wait together share one sync.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use milepost_api::Receipt;
use milepost_store::{JournalEntry, JournalWrite};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::records::{decode, encode};
use crate::state::{Load, State};
use crate::{Core, Error, Result};

pub(crate) const JOB: &str = "writing the journal";
const KEEP_RECEIPTS_MICROS: i64 = 24 * 3_600_000_000;

pub(crate) struct Intake {
    /// The last position written. Holding it keeps the journal from growing.
    pub(crate) position: Mutex<u64>,
    accepted_events: AtomicU64,
    accepted_bytes: AtomicU64,
}

pub(crate) struct Submission {
    /// The version that the events were checked against.
    pub(crate) definitions_version: u64,
    pub(crate) entry: Vec<u8>,
    pub(crate) count: u64,
    pub(crate) receipt: Receipt,
    pub(crate) idempotency: Option<Idempotency>,
}

#[derive(Clone)]
pub(crate) struct Idempotency {
    pub(crate) key: String,
    pub(crate) digest: u128,
}

pub(crate) enum Appended {
    At { position: u64, receipt: Receipt },
    DefinitionsChanged,
}

#[derive(Serialize, Deserialize)]
struct Remembered {
    digest: u128,
    position: u64,
    /// As JSON.
    receipt: String,
}

impl Intake {
    pub(crate) fn new(position: u64, unfolded: Load) -> Self {
        Self {
            position: position.into(),
            accepted_events: unfolded.events.into(),
            accepted_bytes: unfolded.bytes.into(),
        }
    }

    pub(crate) fn accepted_events(&self) -> u64 {
        self.accepted_events.load(Ordering::SeqCst)
    }

    pub(crate) fn backlog(&self, state: &State) -> Load {
        Load {
            events: self.accepted_events().saturating_sub(state.folded.events),
            bytes: self.accepted_bytes.load(Ordering::SeqCst).saturating_sub(state.folded.bytes),
        }
    }
}

impl Core {
    /// Answers each submission. Those that were appended are durable when this returns. It also trims the journal.
    pub(crate) fn append(&self, submissions: Vec<Submission>) -> Result<Vec<Result<Appended>>> {
        let mut last_position = self.intake.position.lock();
        let (progress, now) = (self.state().progress, Clock::now().0);
        let mut write = JournalWrite {
            trim_through: progress.position,
            forget_receipts_before: now - KEEP_RECEIPTS_MICROS,
            ..JournalWrite::default()
        };
        let mut in_this_write = HashMap::<String, Vec<u8>>::default();
        let (mut answers, mut load) = (Vec::new(), Load::default());
        for Submission { definitions_version, entry, count, receipt, idempotency } in submissions {
            if let Some(Idempotency { key, digest }) = &idempotency {
                let earlier =
                    in_this_write.get(key).cloned().map_or_else(|| self.journal.receipt(key), |bytes| Ok(Some(bytes)));
                if let Some(earlier) = earlier? {
                    answers.push(answer_again(&earlier, *digest));
                    continue;
                }
            }
            if definitions_version != progress.definitions_version {
                answers.push(Ok(Appended::DefinitionsChanged));
                continue;
            }
            let position = *last_position + write.entries.len() as u64 + 1;
            load = Load { events: load.events + count, bytes: load.bytes + entry.len() as u64 };
            write.entries.push(JournalEntry { position, bytes: entry });
            if let Some(Idempotency { key, digest }) = idempotency {
                let receipt = serde_json::to_string(&receipt).map_err(Error::internal)?;
                in_this_write.insert(key, encode(&Remembered { digest, position, receipt }));
            }
            answers.push(Ok(Appended::At { position, receipt }));
        }
        write.receipts.extend(in_this_write.into_iter().map(|(key, bytes)| milepost_store::Receipt {
            key,
            at: now,
            bytes,
        }));
        self.journal.write(&write)?;
        *last_position += write.entries.len() as u64;
        self.intake.accepted_events.fetch_add(load.events, Ordering::SeqCst);
        self.intake.accepted_bytes.fetch_add(load.bytes, Ordering::SeqCst);
        Ok(answers)
    }
}

fn answer_again(remembered: &[u8], digest: u128) -> Result<Appended> {
    let earlier: Remembered = decode(remembered)?;
    if earlier.digest != digest {
        return Err(Error::Conflict(
            "this Idempotency-Key was used for other events; use a new key for new events".into(),
        ));
    }
    Ok(Appended::At {
        position: earlier.position,
        receipt: serde_json::from_str(&earlier.receipt).map_err(Error::internal)?,
    })
}
