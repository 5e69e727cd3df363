//! The audit log. An entry can be stored before its deed starts, so that none is done unrecorded. None is ever deleted.

use milepost_api::{Action, Audit, AuditEntry, AuditQuery};
use milepost_engine::{Error, Result, Shelf, page_size};
use milepost_model::names::fold_case;
use milepost_model::time::Time;

use crate::{Access, secrets};

const WHAT_CHARS: usize = 4000;
const ENTRIES_PER_READ: usize = 1024;
/// A search gives what it has after looking at this many, with a `next`.
const ENTRIES_PER_PAGE: usize = 500_000;

/// An entry, whose outcome is `started` until it is finished.
pub struct Deed(AuditEntry);

/// Stands for an ID that must not be kept. A search for the ID still finds it.
pub fn erased_id(id: &str) -> String {
    format!("the ID with the SHA-256 {}", hex::encode(secrets::hash(id)))
}

/// The newest comes first on the shelf.
fn key(number: u64) -> u64 {
    (Shelf::KEYS.end - 1).saturating_sub(number)
}

impl Deed {
    /// `more` is added to what it says.
    #[must_use]
    pub fn finished(self, is_done: bool, more: &str) -> Self {
        let what = if more.is_empty() { self.0.what } else { format!("{}: {more}", self.0.what) };
        Self(AuditEntry { what, outcome: if is_done { "done" } else { "failed" }.into(), ..self.0 })
    }
}

impl Access {
    pub fn deed(&self, who: &str, address: std::net::IpAddr, action: Action, what: String) -> Deed {
        let (number, address) = (self.engine.next_number(), address.to_canonical().to_string());
        let at = Time(number as i64).to_string();
        Deed(AuditEntry { number, at, who: who.into(), address, action, what, outcome: "started".into() })
    }

    /// It replaces what the deed said before, and is durable when this returns.
    pub fn log(&self, Deed(mut entry): Deed) -> Result<Deed> {
        if let Some((end, _)) = entry.what.char_indices().nth(WHAT_CHARS) {
            entry.what.replace_range(end.., "…");
        }
        let json = serde_json::to_vec(&entry).map_err(Error::internal)?;
        self.engine.store(vec![(Shelf::Audit, key(entry.number), Some(json))]).map(|()| Deed(entry))
    }

    pub fn audit(&self, query: &AuditQuery) -> Result<Audit> {
        let (limit, text) = (page_size(query.limit, 100)?, query.q.as_deref().unwrap_or_default().trim());
        let (folded, erased) = (fold_case(text), erased_id(text));
        let fits = |entry: &AuditEntry| {
            let says = [&entry.who, &entry.what].into_iter().any(|own| fold_case(own).contains(&*folded));
            query.action.is_none_or(|action| action == entry.action) && (says || entry.what.contains(&erased))
        };
        let (mut entries, mut last, mut seen) = (Vec::new(), query.before, 0);
        loop {
            let read = self.engine.stored_in(
                Shelf::Audit,
                last.map_or(0, |last| key(last) + 1)..Shelf::KEYS.end,
                ENTRIES_PER_READ,
            )?;
            if read.is_empty() {
                return Ok(Audit { entries, next: None });
            }
            for (_, json) in read {
                let entry: AuditEntry = serde_json::from_slice(&json).map_err(Error::internal)?;
                if seen == ENTRIES_PER_PAGE || (entries.len() == limit && fits(&entry)) {
                    return Ok(Audit { entries, next: last });
                }
                (last, seen) = (Some(entry.number), seen + 1);
                entries.extend(fits(&entry).then_some(entry));
            }
        }
    }
}
