//! Routes that archive and delete.

use axum::Json;
use axum::extract::Path;
use milepost_access::erased_id;
use milepost_api::{Action, Erase, Erased, Maintained};

use super::AppState;
use crate::auth::Asker;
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
    asker: Asker,
    Path(activity): Path<String>,
    Payload(request): Payload<Erase>,
) -> Result<Json<Erased>> {
    let (what, engine) =
        ((!request.dry_run).then(|| format!("{activity}, {}", erased_id(&request.id))), asker.app.engine.clone());
    let tell = |erased: &Erased| format!("{} events, {} service instances", erased.events, erased.service_instances);
    asker.audited(Action::Erase, what, async move { engine.erase(activity, request).await }, tell).await.map(Json)
}
