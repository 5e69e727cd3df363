//! Routes that help to write profiles, and run them over history. Profiles are deployed as other definitions are.

use axum::Json;
use axum::extract::Path;
use milepost_api::{Backfill, Backfilled, Outline, Sample, Trial, Tried};

use super::AppState;
use crate::body::Payload;
use crate::problem::Result;

/// Try profiles on a sample or a stored message
#[utoipa::path(post, path = "/api/v1/profile-trials", tag = "profiles", request_body = Trial,
    responses((status = 200, body = Tried, description = "What each would do. Nothing is stored")))]
pub(super) async fn try_profiles(app: AppState, Payload(request): Payload<Trial>) -> Result<Json<Tried>> {
    Ok(Json(app.queries.try_profiles(request).await?))
}

/// Get a body's nodes, each with its path
#[utoipa::path(post, path = "/api/v1/outlines", tag = "profiles", request_body = Sample,
    responses((status = 200, body = Outline, description = "The tree. Nothing is stored")))]
pub(super) async fn outline(app: AppState, Payload(request): Payload<Sample>) -> Result<Json<Outline>> {
    Ok(Json(app.queries.outline(request).await?))
}

/// Run a profile over the stored messages
#[utoipa::path(post, path = "/api/v1/profiles/{name}/backfill", tag = "profiles", request_body = Backfill,
    params(("name" = String, Path)), responses((status = 200, body = Backfilled, description = "Its events are visible")))]
pub(super) async fn backfill(
    app: AppState,
    name: Path<String>,
    Payload(request): Payload<Backfill>,
) -> Result<Json<Backfilled>> {
    Ok(Json(app.engine.backfill(name.0, request).await?))
}
