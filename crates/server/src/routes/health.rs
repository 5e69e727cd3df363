//! Routes about the server itself.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use milepost_api::{Retire, Status};
use milepost_engine::Error;
use utoipa::openapi::OpenApi;

use super::AppState;
use crate::body::Payload;
use crate::problem::Result;

/// Get the backlog, the counts and each source's last event
#[utoipa::path(get, path = "/api/v1/status", tag = "health", responses((status = 200, body = Status, description = "The status")))]
pub(super) async fn status(app: AppState) -> Json<Status> {
    Json(app.status())
}

/// Stop expecting events from a source
#[utoipa::path(post, path = "/api/v1/sources/retire", tag = "health", request_body = Retire,
    responses((status = 204, description = "It is not called silent, until it has sent again")))]
pub(super) async fn retire(app: AppState, Payload(request): Payload<Retire>) -> Result<StatusCode> {
    Ok(app.engine.retire(request).await.map(|()| StatusCode::NO_CONTENT)?)
}

/// Get the status for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "health", responses((status = 200, body = String, description = "Prometheus text")))]
pub(super) async fn metrics(app: AppState) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], crate::metrics::render(&app.status()))
}

/// Check that the server is well
///
/// Needs no token. Gives 503 while a background job is failing.
#[utoipa::path(get, path = "/healthz", tag = "health", security(()), responses((status = 200, body = String, description = "All is well")))]
pub(super) async fn healthz(app: AppState) -> Result<&'static str> {
    match app.engine.faults().is_empty() {
        true => Ok("ok\n"),
        false => Err(Error::Unavailable("a background job is failing; see `milepost status`".into()).into()),
    }
}

/// Get this description
#[utoipa::path(get, path = "/api/v1/openapi.json", tag = "health", responses((status = 200, body = Object, description = "OpenAPI")))]
pub(super) async fn openapi(Extension(description): Extension<Arc<OpenApi>>) -> Json<Arc<OpenApi>> {
    Json(description)
}
