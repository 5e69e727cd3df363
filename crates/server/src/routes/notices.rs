//! Routes for what alerts have said, and the channels that it goes through.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use milepost_api::{Channels, Notice, Notices, NoticesQuery};

use crate::auth::Asker;
use crate::problem::Result;

/// List notices
#[utoipa::path(get, path = "/api/v1/notices", tag = "alerts",
    params(NoticesQuery), responses((status = 200, body = Notices, description = "One page")))]
pub(super) async fn notices(asker: Asker, Query(query): Query<NoticesQuery>) -> Result<Json<Notices>> {
    asker.blocking(move |app, asker| app.alerts.notices(&asker.caller, &query)).await.map(Json)
}

/// Get a notice, with its instances and deliveries
#[utoipa::path(get, path = "/api/v1/notices/{number}", tag = "alerts",
    params(("number" = u64, Path)), responses((status = 200, body = Notice, description = "The notice")))]
pub(super) async fn notice(asker: Asker, Path(number): Path<u64>) -> Result<Json<Notice>> {
    asker.blocking(move |app, asker| app.alerts.notice(&asker.caller, number)).await.map(Json)
}

/// Acknowledge a notice
#[utoipa::path(post, path = "/api/v1/notices/{number}/acknowledge", tag = "alerts",
    params(("number" = u64, Path)), responses((status = 204, description = "It is no longer open")))]
pub(super) async fn acknowledge(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    asker
        .blocking(move |app, asker| app.alerts.acknowledge(&asker.caller, number))
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Acknowledge all of an alert's notices
#[utoipa::path(post, path = "/api/v1/alerts/{number}/acknowledge", tag = "alerts",
    params(("number" = u64, Path)), responses((status = 204, description = "None is open")))]
pub(super) async fn acknowledge_all(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    asker
        .blocking(move |app, asker| app.alerts.acknowledge_alert(&asker.caller, number))
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Try again to deliver a notice
#[utoipa::path(post, path = "/api/v1/notices/{number}/retry", tag = "alerts",
    params(("number" = u64, Path)), responses((status = 204, description = "What had not arrived is pending")))]
pub(super) async fn retry(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    asker.blocking(move |app, asker| app.alerts.retry(&asker.caller, number)).await.map(|()| StatusCode::NO_CONTENT)
}

/// List the channels
#[utoipa::path(get, path = "/api/v1/channels", tag = "alerts",
    responses((status = 200, body = Channels, description = "All of them")))]
pub(super) async fn channels(asker: Asker) -> Result<Json<Channels>> {
    asker.blocking(|app, asker| Ok(app.alerts.channels(&asker.caller))).await.map(Json)
}

/// Send a test through a channel
#[utoipa::path(post, path = "/api/v1/channels/{name}/test", tag = "alerts",
    params(("name" = String, Path)), responses((status = 204, description = "It arrived")))]
pub(super) async fn test_channel(asker: Asker, Path(name): Path<String>) -> Result<StatusCode> {
    asker
        .blocking(move |app, asker| app.alerts.test_channel(&asker.caller, &name))
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
