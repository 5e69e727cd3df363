//! Records in the forms of the API.

use base64::Engine;
use indexmap::IndexMap;
use milepost_api as api;
use milepost_model::tracking::{Direction, Kind, Record};

pub(super) fn some(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

pub(super) fn kind(kind: Kind) -> api::ServiceKind {
    match kind {
        Kind::Receive => api::ServiceKind::Receive,
        Kind::Process => api::ServiceKind::Process,
        Kind::Send => api::ServiceKind::Send,
    }
}

pub(super) fn direction(direction: Direction) -> api::Direction {
    match direction {
        Direction::In => api::Direction::In,
        Direction::Out => api::Direction::Out,
    }
}

pub(super) fn state(text: Option<String>) -> api::ServiceState {
    text.and_then(|state| state.parse().ok()).unwrap_or_default()
}

fn properties(record: &Record<'_>) -> IndexMap<String, api::Scalar> {
    let entry = |(name, json): (&str, &str)| Some((name.to_owned(), api::Scalar::from_json(json.into())?));
    record.properties().json().filter_map(entry).collect()
}

pub(super) fn tracked(record: &Record<'_>, state: api::ServiceState) -> api::TrackedRecord {
    api::TrackedRecord {
        instance: record.instance.to_string(),
        service: record.service.to_string(),
        state,
        at: record.at.to_string(),
        direction: record.direction.map(direction),
        message: some(&record.message),
        message_type: some(&record.message_type),
        stage: some(&record.stage),
        error: some(&record.error),
        properties: properties(record),
        body: record.body.as_ref().map(|body| api::BodyFacts { bytes: body.bytes, sha256: body.sha256.to_string() }),
        body_withheld: some(&record.body_withheld),
    }
}

/// The record as a sender would write it.
pub(crate) fn sent(record: &Record<'_>, body: Option<&[u8]>) -> api::Message {
    let api::TrackedRecord {
        instance, service, at, direction, message, message_type, stage, error, properties, ..
    } = tracked(record, api::ServiceState::default());
    api::Message {
        service,
        instance,
        kind: record.kind.map(kind),
        direction,
        message,
        stage,
        at: Some(at),
        seq: record.seq,
        message_type,
        error,
        properties,
        body: None,
        body_base64: body.map(|body| base64::prelude::BASE64_STANDARD.encode(body)),
    }
}
