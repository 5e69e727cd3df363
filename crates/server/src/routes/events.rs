//! Routes that write events.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode};
use milepost_api::{
    Action, Close, Closed, Discard, Discarded, Event, Receipt, Rejects, RejectsQuery, Replay, SendOptions,
};
use milepost_engine::Error;

use crate::audit::no_more;
use crate::auth::Asker;
use crate::body::{Payload, Text};
use crate::problem::Result;

const MAX_KEY_BYTES: usize = 255;

pub(super) fn answer(receipt: Receipt) -> (StatusCode, Json<Receipt>) {
    (if receipt.rejected.is_empty() { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY }, Json(receipt))
}

pub(super) fn idempotency_key(asker: &Asker, headers: &HeaderMap) -> Result<Option<String>> {
    let key = headers.get("idempotency-key").map(|key| key.as_bytes().escape_ascii().to_string());
    if key.as_ref().is_some_and(|key| key.len() > MAX_KEY_BYTES) {
        return Err(Error::Invalid(format!("an Idempotency-Key has at most {MAX_KEY_BYTES} characters")).into());
    }
    // Each sender has keys of its own.
    Ok(key.filter(|key| !key.is_empty()).map(|key| format!("{} {key}", asker.caller.number)))
}

fn rejects_numbered(numbers: impl IntoIterator<Item = u64>) -> String {
    format!("rejects {}", Vec::from_iter(numbers.into_iter().map(|number| number.to_string())).join(", "))
}

/// Send events
///
/// Takes a JSON array or objects one after another (NDJSON), gzipped or not. Events that are equal are one event.
#[utoipa::path(post, path = "/api/v1/events", tag = "events", request_body = Vec<Event>,
    params(SendOptions, ("Idempotency-Key" = Option<String>, Header,
        description = "For 24 hours, a request with the same key and body gets the first reply and changes nothing")),
    responses(
        (status = 200, body = Receipt, description = "Every event is synced to disk"),
        (status = 422, body = Receipt, description = "Some events were rejected and are kept; the others stay accepted")))]
pub(super) async fn send(
    asker: Asker,
    Query(options): Query<SendOptions>,
    headers: HeaderMap,
    body: Text,
) -> Result<(StatusCode, Json<Receipt>)> {
    let key = idempotency_key(&asker, &headers)?;
    Ok(answer(asker.app.engine.send(asker.caller, body, options.mode.unwrap_or_default(), key).await?))
}

/// List rejected events
#[utoipa::path(get, path = "/api/v1/rejects", tag = "events", params(RejectsQuery),
    responses((status = 200, body = Rejects, description = "One page")))]
pub(super) async fn rejects(asker: Asker, Query(query): Query<RejectsQuery>) -> Result<Json<Rejects>> {
    let page = asker.app.engine.rejects(&asker.caller, query).await?;
    let with_bodies: Vec<u64> =
        page.rejects.iter().filter(|it| it.is_message && !it.text.is_empty()).map(|it| it.id).collect();
    if !with_bodies.is_empty() {
        asker.log(Action::ReadBody, rejects_numbered(with_bodies)).await?;
    }
    Ok(Json(page))
}

/// Replay rejected events, as they are or corrected
#[utoipa::path(post, path = "/api/v1/rejects/replay", tag = "events", request_body = Replay,
    responses(
        (status = 200, body = Receipt, description = "All were accepted, and are no longer rejects"),
        (status = 422, body = Receipt, description = "Some were rejected again, and keep the text that they had")))]
pub(super) async fn replay(asker: Asker, Payload(request): Payload<Replay>) -> Result<(StatusCode, Json<Receipt>)> {
    let (what, engine) = (rejects_numbered(request.rejects.iter().map(|reject| reject.id)), asker.app.engine.clone());
    let corrected = request.rejects.iter().filter(|reject| reject.text.is_some()).count();
    let what = Some(if corrected > 0 { format!("{corrected} corrected among {what}") } else { what });
    let tell = |receipt: &Receipt| format!("{} accepted, {} rejected again", receipt.accepted, receipt.rejected.len());
    asker.audited(Action::Replay, what, async move { engine.replay(request).await }, tell).await.map(answer)
}

/// Delete rejected events for good
#[utoipa::path(post, path = "/api/v1/rejects/discard", tag = "events", request_body = Discard,
    responses((status = 200, body = Discarded, description = "They are gone")))]
pub(super) async fn discard(asker: Asker, Payload(request): Payload<Discard>) -> Result<Json<Discarded>> {
    let (what, engine) = (Some(rejects_numbered(request.ids.clone())), asker.app.engine.clone());
    asker.audited(Action::Discard, what, async move { engine.discard(request).await }, no_more).await.map(Json)
}

/// Close unfinished instances
///
/// Each gets the `end` events that it lacks, from the source `operator`.
#[utoipa::path(post, path = "/api/v1/activities/{activity}/close", tag = "events", request_body = Close,
    params(("activity" = String, Path)), responses((status = 200, body = Closed, description = "What was closed")))]
pub(super) async fn close(
    asker: Asker,
    Path(activity): Path<String>,
    Payload(request): Payload<Close>,
) -> Result<Json<Closed>> {
    // It names no ID, which an erasure would have to reach. The instances' own histories tell.
    let (what, queries) = ((!request.dry_run).then(|| activity.clone()), asker.queries());
    let tell = |closed: &Closed| format!("{} closed", closed.closed);
    asker.audited(Action::Close, what, async move { queries.close(&activity, request).await }, tell).await.map(Json)
}
