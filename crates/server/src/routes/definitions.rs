//! Routes that read and change definitions.

use axum::Json;
use axum::extract::Query;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use milepost_api::{
    Action, Activities, Convert, Converted, Deploy, Deployed, ExportQuery, Preview, Previewed, Rollback, Upload,
    Versions,
};
use milepost_engine::Error;
use milepost_model::definitions::to_toml;
use milepost_model::tracking::Incoming;

use super::AppState;
use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

/// List the activities and their items
#[utoipa::path(get, path = "/api/v1/activities", tag = "definitions",
    responses((status = 200, body = Activities, description = "Those that the caller reads or writes")))]
pub(super) async fn activities(asker: Asker) -> Result<Json<Activities>> {
    Ok(Json(asker.queries().activities().await?))
}

fn changes(deployed: &Deployed) -> String {
    if deployed.changes.is_empty() {
        "no change".into()
    } else {
        format!("version {}: {}", deployed.version, deployed.changes.join("; "))
    }
}

/// Deploy TOML files
///
/// What the files do not mention stays. Mistakes come back with status 422, each with its file, line and remedy.
#[utoipa::path(post, path = "/api/v1/definitions", tag = "definitions", request_body = Deploy,
    responses((status = 200, body = Deployed, description = "What changed, or would")))]
pub(super) async fn deploy(asker: Asker, Payload(request): Payload<Deploy>) -> Result<Json<Deployed>> {
    let names = Vec::from_iter(request.files.iter().map(|file| &*file.name)).join(", ");
    let (what, queries) = ((!request.dry_run).then_some(names), asker.queries());
    asker.audited(Action::Deploy, what, async move { queries.deploy(request).await }, changes).await.map(Json)
}

/// Convert BizTalk's files to TOML
///
/// Nothing is deployed.
#[utoipa::path(post, path = "/api/v1/definitions/convert", tag = "definitions", request_body = Convert,
    responses((status = 200, body = Converted, description = "Files that deploy, and what they lack")))]
pub(super) async fn convert(app: AppState, Payload(request): Payload<Convert>) -> Result<Json<Converted>> {
    let decoded = |Upload { name, base64 }| match Incoming::decode_base64(&base64) {
        Ok(bytes) => Ok((name, bytes)),
        Err(_) => Err(Error::Invalid(format!("{name} is not in Base64"))),
    };
    let convert = move |app: &crate::App| {
        let files: milepost_engine::Result<_> = request.files.into_iter().map(decoded).collect();
        milepost_formats::biztalk::convert(files?, &|| Ok(app.engine.state().definitions().clone()))
            .map_err(|error| Error::Invalid(format!("{error:#}")))
    };
    app.blocking(convert).await.map(Json)
}

/// Try TOML files on the stored data
///
/// Runs a search and a pivot as if the files were deployed, and changes nothing. Mistakes come back as for a deployment.
#[utoipa::path(post, path = "/api/v1/definitions/preview", tag = "definitions", request_body = Preview,
    responses((status = 200, body = Previewed, description = "What would change, and what readers would see")))]
pub(super) async fn preview(asker: Asker, Payload(request): Payload<Preview>) -> Result<Json<Previewed>> {
    Ok(Json(asker.queries().preview(request).await?))
}

/// Export the definitions as TOML
#[utoipa::path(get, path = "/api/v1/definitions", tag = "definitions", params(ExportQuery),
    responses((status = 200, body = String, content_type = "application/toml", description = "A file that deploys")))]
pub(super) async fn export(app: AppState, Query(query): Query<ExportQuery>) -> Result<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "application/toml")], to_toml(&app.engine.definitions_at(query.version).await?)))
}

/// List every version of the definitions
#[utoipa::path(get, path = "/api/v1/definitions/versions", tag = "definitions",
    responses((status = 200, body = Versions, description = "The versions")))]
pub(super) async fn versions(app: AppState) -> Result<Json<Versions>> {
    Ok(Json(app.engine.versions().await?))
}

/// Return to an earlier version, keeping all data
#[utoipa::path(post, path = "/api/v1/definitions/rollback", tag = "definitions", request_body = Rollback,
    responses((status = 200, body = Deployed, description = "What changed, or would")))]
pub(super) async fn roll_back(asker: Asker, Payload(request): Payload<Rollback>) -> Result<Json<Deployed>> {
    let (what, queries) =
        ((!request.dry_run).then(|| format!("rollback to version {}", request.version)), asker.queries());
    asker.audited(Action::Deploy, what, async move { queries.roll_back(request).await }, changes).await.map(Json)
}
