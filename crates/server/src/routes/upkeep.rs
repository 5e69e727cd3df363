//! Routes that archive and delete.

use axum::Json;
use axum::extract::Path;
use milepost_api::{Erase, Erased, Maintained};

use super::AppState;
use crate::body::Payload;
use crate::problem::Result;

/// Archive and purge what is due, and wait for it
#[utoipa::path(post, path = "/api/v1/maintain", tag = "upkeep",
    responses((status = 200, body = Maintained, description = "What this run did")))]
pub(super) async fn maintain(app: AppState) -> Result<Json<Maintained>> {
    Ok(Json(app.engine.maintain().await?))
}

/// Remove one instance for good, from the archive too
#[utoipa::path(post, path = "/api/v1/activities/{activity}/erase", tag = "upkeep", request_body = Erase,
    params(("activity" = String, Path)), responses((status = 200, body = Erased, description = "What was erased")))]
pub(super) async fn erase(
    app: AppState,
    Path(activity): Path<String>,
    Payload(request): Payload<Erase>,
) -> Result<Json<Erased>> {
    Ok(Json(app.engine.erase(activity, request).await?))
}
