//! The records of one message or one service instance, and a message's body.

use milepost_api as api;
use milepost_model::event::Event;
use milepost_model::names::quote;
use milepost_model::tracking::{self, Record};
use milepost_store::Index;

use super::walk::{LISTED, PER_READ};
use super::wire;
use crate::bodies::from_hex;
use crate::numbers::{Term, sorted_set};
use crate::read::{Fetched, Paging, Reader};
use crate::{Engine, Error, Result};

pub(super) const PAGING: Paging = Paging { usual_limit: LISTED, remedy: "use the tracking tables in SQL" };

/// What `read` makes of the records of some service instances, in order. They are named by the terms of their IDs.
pub(super) fn read_records<T>(
    reader: &Reader<'_>,
    holders: &[u64],
    mut read: impl FnMut(&Event<'_>, api::ServiceState) -> Option<T>,
) -> Result<Vec<T>> {
    let mut found = Vec::new();
    for holders in holders.chunks(PER_READ) {
        let fetched = Fetched::by_terms(reader, holders.iter().copied(), true)?;
        for story in fetched.open()?.all().filter(|story| story.activity.is_tracking()) {
            let state = wire::state(story.text(tracking::STATE));
            found.extend(story.history().filter_map(|event| Some((event.order(), read(event, state)?))));
        }
    }
    found.sort_by_key(|(order, _)| *order);
    Ok(found.into_iter().map(|(_, read)| read).collect())
}

/// The terms of the service instances that may have a record of one of the messages.
pub(super) fn holders_of<'a>(reader: &Reader<'_>, messages: impl IntoIterator<Item = &'a str>) -> Result<Vec<u64>> {
    let terms = sorted_set(messages.into_iter().map(|id| Term::Key.of(id)));
    Ok(reader.stock.store.look_up(Index::Mentions, &terms)?.into_iter().map(|pair| pair.1).collect())
}

fn records_of_message(reader: &Reader<'_>, id: &str) -> Result<Vec<api::TrackedRecord>> {
    read_records(reader, &holders_of(reader, [id])?, |event, state| {
        (event.text(tracking::MESSAGE) == id).then(|| wire::tracked(&Record::of(event), state))
    })
}

fn records_of_service(reader: &Reader<'_>, id: &str) -> Result<Vec<api::TrackedRecord>> {
    read_records(reader, &[Term::Id.of(id)], |event, state| {
        (event.id == id).then(|| wire::tracked(&Record::of(event), state))
    })
}

pub(super) fn not_tracked(what: &str, id: &str) -> Error {
    Error::NotFound(format!("no {what} has the ID {}; `find` also matches parts and properties", quote(id)))
}

type ReadAll = fn(&Reader<'_>, &str) -> Result<Vec<api::TrackedRecord>>;

impl Engine {
    pub async fn message(&self, id: String, query: api::PageQuery) -> Result<api::TrackedRecords> {
        self.records("message", records_of_message, id, query).await
    }

    pub async fn service_instance(&self, id: String, query: api::PageQuery) -> Result<api::TrackedRecords> {
        self.records("service instance", records_of_service, id, query).await
    }

    async fn records(
        &self,
        what: &'static str,
        read: ReadAll,
        id: String,
        query: api::PageQuery,
    ) -> Result<api::TrackedRecords> {
        let (page, id) = (PAGING.page(query.offset, query.limit)?, query.id.unwrap_or(id));
        self.blocking(move |core| {
            let all = Some(read(&core.reader()?, &id)?)
                .filter(|all| !all.is_empty())
                .ok_or_else(|| not_tracked(what, &id))?;
            let (total, next_offset) = (all.len() as u64, page.next(all.len()));
            Ok(api::TrackedRecords { records: page.of_all(all.into_iter()).collect(), total, next_offset })
        })
        .await
    }

    pub async fn body(&self, id: String, query: api::BodyQuery) -> Result<Vec<u8>> {
        self.blocking(move |core| {
            let (reader, id) = (core.reader()?, query.id.unwrap_or(id));
            let records = records_of_message(&reader, &id)?;
            let mut stored = records.iter().filter_map(|record| Some(&*record.body.as_ref()?.sha256));
            let sha256 = stored.find(|own| query.sha256.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(own)));
            match sha256.and_then(from_hex).map(|sha256| reader.stock.body(sha256)).transpose()?.flatten() {
                Some(body) if query.pretty == Some(true) => Ok(milepost_content::pretty(&body).into_bytes()),
                Some(body) => Ok(body),
                None if records.is_empty() => Err(not_tracked("message", &id)),
                None => {
                    let usual = if query.sha256.is_some() {
                        "none has that hash"
                    } else {
                        "none was sent, or its service keeps none"
                    };
                    let cause = records.iter().find_map(|record| record.body_withheld.as_deref()).unwrap_or(usual);
                    Err(Error::NotFound(format!("no body is stored for {}, because {cause}", quote(&id))))
                }
            }
        })
        .await
    }
}
