//! Routes for saved searches and pivot layouts.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use milepost_api::{Saved, SavedList, Saving};

use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

/// List the saved searches and layouts
#[utoipa::path(get, path = "/api/v1/saved", tag = "saved", responses((status = 200, body = SavedList, description = "The shared ones on what the caller reads, and their own")))]
pub(super) async fn saved(asker: Asker) -> Result<Json<SavedList>> {
    Ok(Json(asker.app.engine.saved(asker.caller).await?))
}

/// Save a search or a layout
///
/// It replaces one of the same name, kind, view and activity.
#[utoipa::path(post, path = "/api/v1/saved", tag = "saved", request_body = Saving,
    responses((status = 200, body = Saved, description = "It is stored")))]
pub(super) async fn save(asker: Asker, Payload(request): Payload<Saving>) -> Result<Json<Saved>> {
    Ok(Json(asker.queries().save(request).await?))
}

/// Delete a saved search or layout
#[utoipa::path(post, path = "/api/v1/saved/{number}/delete", tag = "saved", params(("number" = u64, Path)),
    responses((status = 204, description = "It is gone")))]
pub(super) async fn delete_saved(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    Ok(asker.app.engine.delete_saved(asker.caller, number).await.map(|()| StatusCode::NO_CONTENT)?)
}
