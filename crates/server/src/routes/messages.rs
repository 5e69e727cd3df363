//! Routes that track messages and read them.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use milepost_api::{
    Action, BodyQuery, Flow, InstanceMessages, Message, MessageMatches, MessageSearch, MessagesQuery, PageQuery,
    Receipt, SendOptions, TrackedRecords,
};

use super::AppState;
use super::events::{answer, idempotency_key};
use crate::auth::{Asker, Rule};
use crate::body::{Payload, Text};
use crate::problem::Result;

/// Track messages
///
/// Takes the same forms as events do. Records that are equal are one record.
#[utoipa::path(post, path = "/api/v1/messages", tag = "messages", request_body = Vec<Message>,
    params(SendOptions, ("Idempotency-Key" = Option<String>, Header, description = "As for events")),
    responses(
        (status = 200, body = Receipt, description = "Every record is synced to disk, with its body and its profiles' events"),
        (status = 422, body = Receipt, description = "Some records were rejected and are kept; the others stay accepted")))]
pub(super) async fn track(
    asker: Asker,
    Query(options): Query<SendOptions>,
    headers: HeaderMap,
    body: Text,
) -> Result<(StatusCode, Json<Receipt>)> {
    Ok(answer(
        asker.app.engine.track(body, options.mode.unwrap_or_default(), idempotency_key(&asker, &headers)?).await?,
    ))
}

/// Search message events and track records
///
/// `text` needs the right to read bodies.
#[utoipa::path(post, path = "/api/v1/message-search", tag = "messages", request_body = MessageSearch,
    responses((status = 200, body = MessageMatches, description = "One page")))]
pub(super) async fn search_messages(
    asker: Asker,
    Payload(request): Payload<MessageSearch>,
) -> Result<Json<MessageMatches>> {
    if request.text.is_some() {
        asker.need(Rule::Bodies)?;
        // The text may be a name or an ID, which an erasure could not reach here.
        asker.log(Action::ReadBody, "a search in bodies".into()).await?;
    }
    Ok(Json(asker.queries().search_messages(request).await?))
}

/// Get the records of one message
#[utoipa::path(get, path = "/api/v1/messages/{id}", tag = "messages", params(("id" = String, Path), PageQuery),
    responses((status = 200, body = TrackedRecords, description = "One page")))]
pub(super) async fn message(app: AppState, id: Path<String>, query: Query<PageQuery>) -> Result<Json<TrackedRecords>> {
    Ok(Json(app.engine.message(id.0, query.0).await?))
}

/// Get everything upstream and downstream of a message
#[utoipa::path(get, path = "/api/v1/messages/{id}/flow", tag = "messages",
    params(("id" = String, Path, description = "A message's ID, or else a trace's or a service instance's"), PageQuery),
    responses((status = 200, body = Flow, description = "One page")))]
pub(super) async fn flow(app: AppState, id: Path<String>, query: Query<PageQuery>) -> Result<Json<Flow>> {
    Ok(Json(app.engine.flow(id.0, query.0).await?))
}

/// Get a message's body
#[utoipa::path(get, path = "/api/v1/messages/{id}/body", tag = "messages", params(("id" = String, Path), BodyQuery),
    responses((status = 200, description = "The bytes as they were sent, less what is masked",
        content(("application/octet-stream"), (String = "text/plain")))))]
pub(super) async fn body(asker: Asker, id: Path<String>, query: Query<BodyQuery>) -> Result<impl IntoResponse> {
    let media_type = if query.pretty == Some(true) { "text/plain; charset=utf-8" } else { "application/octet-stream" };
    // A body is anyone's content, and no browser may run it.
    let headers =
        [(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, "attachment"), (CONTENT_SECURITY_POLICY, "sandbox")];
    let what = format!("message {}", query.id.as_ref().unwrap_or(&id));
    let body = asker.app.engine.body(id.0, query.0).await?;
    asker.log(Action::ReadBody, what).await.map(|()| (headers, body))
}

/// Get the records of one service instance
#[utoipa::path(get, path = "/api/v1/service-instances/{id}", tag = "messages", params(("id" = String, Path), PageQuery),
    responses((status = 200, body = TrackedRecords, description = "One page")))]
pub(super) async fn service_instance(
    app: AppState,
    id: Path<String>,
    query: Query<PageQuery>,
) -> Result<Json<TrackedRecords>> {
    Ok(Json(app.engine.service_instance(id.0, query.0).await?))
}

/// List an instance's messages, with what failed in their flows
#[utoipa::path(get, path = "/api/v1/activities/{activity}/instances/{id}/messages", tag = "messages",
    params(("activity" = String, Path), ("id" = String, Path, description = "An ID or a token"), MessagesQuery),
    responses((status = 200, body = InstanceMessages, description = "One page")))]
pub(super) async fn messages_of(
    app: AppState,
    Path((activity, id)): Path<(String, String)>,
    Query(query): Query<MessagesQuery>,
) -> Result<Json<InstanceMessages>> {
    Ok(Json(app.engine.messages_of(activity, id, query).await?))
}
