//! Routes that help to write profiles, and run them over history. Profiles are deployed as other definitions are.

use axum::Json;
use axum::extract::Path;
use milepost_api::{Action, Backfill, Backfilled, Outline, Sample, Trial, Tried};

use crate::audit::in_words;
use crate::auth::{Asker, Rule};
use crate::body::Payload;
use crate::problem::Result;

/// Try profiles on a sample or a stored message
///
/// A stored message needs the right to read bodies.
#[utoipa::path(post, path = "/api/v1/profile-trials", tag = "profiles", request_body = Trial,
    responses((status = 200, body = Tried, description = "What each would do. Nothing is stored")))]
pub(super) async fn try_profiles(asker: Asker, Payload(request): Payload<Trial>) -> Result<Json<Tried>> {
    if let Some(message) = &request.message {
        asker.need(Rule::Bodies)?;
        asker.log(Action::ReadBody, format!("a trial of profiles on message {message}")).await?;
    }
    Ok(Json(asker.queries().try_profiles(request).await?))
}

/// Get a body's nodes, each with its path
#[utoipa::path(post, path = "/api/v1/outlines", tag = "profiles", request_body = Sample,
    responses((status = 200, body = Outline, description = "The tree. Nothing is stored")))]
pub(super) async fn outline(asker: Asker, Payload(request): Payload<Sample>) -> Result<Json<Outline>> {
    Ok(Json(asker.queries().outline(request).await?))
}

/// Run a profile over the stored messages
///
/// It needs the right to read bodies.
#[utoipa::path(post, path = "/api/v1/profiles/{name}/backfill", tag = "profiles", request_body = Backfill,
    params(("name" = String, Path)), responses((status = 200, body = Backfilled, description = "Its events are visible")))]
pub(super) async fn backfill(
    asker: Asker,
    name: Path<String>,
    Payload(request): Payload<Backfill>,
) -> Result<Json<Backfilled>> {
    asker.need(Rule::Bodies)?;
    let (what, engine) = (Some(format!("a backfill of profile {}", name.0)), asker.app.engine.clone());
    asker
        .audited(Action::ReadBody, what, async move { engine.backfill(name.0, request).await }, in_words)
        .await
        .map(Json)
}
