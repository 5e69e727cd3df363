//! Routes that write events.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode};
use milepost_api::{Close, Closed, Discard, Discarded, Event, Receipt, Rejects, RejectsQuery, Replay, SendOptions};
use milepost_engine::Error;

use super::AppState;
use crate::body::{Payload, Text};
use crate::problem::Result;

const MAX_KEY_BYTES: usize = 255;

pub(super) fn answer(receipt: Receipt) -> (StatusCode, Json<Receipt>) {
    (if receipt.rejected.is_empty() { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY }, Json(receipt))
}

pub(super) fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>> {
    let key = headers.get("idempotency-key").map(|key| key.as_bytes().escape_ascii().to_string());
    if key.as_ref().is_some_and(|key| key.len() > MAX_KEY_BYTES) {
        return Err(Error::Invalid(format!("an Idempotency-Key has at most {MAX_KEY_BYTES} characters")).into());
    }
    Ok(key.filter(|key| !key.is_empty()))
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
    app: AppState,
    Query(options): Query<SendOptions>,
    headers: HeaderMap,
    body: Text,
) -> Result<(StatusCode, Json<Receipt>)> {
    Ok(answer(app.engine.send(body, options.mode.unwrap_or_default(), idempotency_key(&headers)?).await?))
}

/// List rejected events
#[utoipa::path(get, path = "/api/v1/rejects", tag = "events", params(RejectsQuery),
    responses((status = 200, body = Rejects, description = "One page")))]
pub(super) async fn rejects(app: AppState, Query(query): Query<RejectsQuery>) -> Result<Json<Rejects>> {
    Ok(Json(app.engine.rejects(query).await?))
}

/// Replay rejected events, as they are or corrected
#[utoipa::path(post, path = "/api/v1/rejects/replay", tag = "events", request_body = Replay,
    responses(
        (status = 200, body = Receipt, description = "All were accepted, and are no longer rejects"),
        (status = 422, body = Receipt, description = "Some were rejected again, and keep the text that they had")))]
pub(super) async fn replay(app: AppState, Payload(request): Payload<Replay>) -> Result<(StatusCode, Json<Receipt>)> {
    Ok(answer(app.engine.replay(request).await?))
}

/// Delete rejected events for good
#[utoipa::path(post, path = "/api/v1/rejects/discard", tag = "events", request_body = Discard,
    responses((status = 200, body = Discarded, description = "They are gone")))]
pub(super) async fn discard(app: AppState, Payload(request): Payload<Discard>) -> Result<Json<Discarded>> {
    Ok(Json(app.engine.discard(request).await?))
}

/// Close unfinished instances
///
/// Each gets the `end` events that it lacks, from the source `operator`.
#[utoipa::path(post, path = "/api/v1/activities/{activity}/close", tag = "events", request_body = Close,
    params(("activity" = String, Path)), responses((status = 200, body = Closed, description = "What was closed")))]
pub(super) async fn close(
    app: AppState,
    Path(activity): Path<String>,
    Payload(request): Payload<Close>,
) -> Result<Json<Closed>> {
    Ok(Json(app.queries.close(&activity, request).await?))
}
