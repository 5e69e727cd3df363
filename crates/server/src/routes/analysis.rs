//! Routes for views, pivots, searches and process maps. Each takes a view, or an activity with everything shown.

use axum::Json;
use axum::extract::{Path, Query};
use axum::response::Response;
use milepost_api::{MapQuery, Matches, Pivot, Pivoted, ProcessMap, Scope, Search, Views};
use milepost_query::Subject;

use super::reading::table;
use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

/// List the views, with their columns, dimensions and measures
#[utoipa::path(get, path = "/api/v1/views", tag = "analysis",
    responses((status = 200, body = Views, description = "The views")))]
pub(super) async fn views(asker: Asker) -> Result<Json<Views>> {
    Ok(Json(asker.queries().views().await?))
}

/// Total measures by dimensions in a view
#[utoipa::path(post, path = "/api/v1/views/{view}/pivot", tag = "analysis", request_body = Pivot,
    params(("view" = String, Path)), responses((status = 200, description = "The cells",
        content((Pivoted = "application/json"), (String = "text/csv"), ("application/vnd.apache.parquet"),
            ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn pivot_view(
    asker: Asker,
    Path(subject): Path<Subject>,
    Payload(request): Payload<Pivot>,
) -> Result<Response> {
    table(request.format, asker.queries().pivot(subject, request).await?).await
}

/// Total measures by dimensions in an activity
#[utoipa::path(post, path = "/api/v1/activities/{activity}/pivot", tag = "analysis", request_body = Pivot,
    params(("activity" = String, Path)), responses((status = 200, description = "The cells",
        content((Pivoted = "application/json"), (String = "text/csv"), ("application/vnd.apache.parquet"),
            ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn pivot_activity(asker: Asker, subject: Path<Subject>, request: Payload<Pivot>) -> Result<Response> {
    pivot_view(asker, subject, request).await
}

/// List the instances that match in a view
#[utoipa::path(post, path = "/api/v1/views/{view}/search", tag = "analysis", request_body = Search,
    params(("view" = String, Path)), responses((status = 200, description = "One page, or every match in another format",
        content((Matches = "application/json"), (String = "text/csv"), ("application/vnd.apache.parquet"),
            ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn search_view(
    asker: Asker,
    Path(subject): Path<Subject>,
    Payload(request): Payload<Search>,
) -> Result<Response> {
    table(request.format, asker.queries().search(subject, request).await?).await
}

/// List the instances that match in an activity
#[utoipa::path(post, path = "/api/v1/activities/{activity}/search", tag = "analysis", request_body = Search,
    params(("activity" = String, Path)), responses((status = 200, description = "One page, or every match in another format",
        content((Matches = "application/json"), (String = "text/csv"), ("application/vnd.apache.parquet"),
            ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn search_activity(
    asker: Asker,
    subject: Path<Subject>,
    request: Payload<Search>,
) -> Result<Response> {
    search_view(asker, subject, request).await
}

type Map = Result<Json<ProcessMap>>;

/// Map the process of the instances in a scope, as a view shows it
#[utoipa::path(post, path = "/api/v1/views/{view}/activities/{activity}/map", tag = "analysis", request_body = Scope,
    params(("view" = String, Path), ("activity" = String, Path), MapQuery),
    responses((status = 200, body = ProcessMap, description = "The map")))]
pub(super) async fn map_view_in_scope(
    asker: Asker,
    subject: Path<Subject>,
    query: Query<MapQuery>,
    scope: Payload<Scope>,
) -> Map {
    Ok(Json(asker.queries().map(subject.0, query.0, scope.0).await?))
}

/// Map the process as a view shows it
#[utoipa::path(get, path = "/api/v1/views/{view}/activities/{activity}/map", tag = "analysis",
    params(("view" = String, Path), ("activity" = String, Path), MapQuery),
    responses((status = 200, body = ProcessMap, description = "The map")))]
pub(super) async fn map_view(asker: Asker, subject: Path<Subject>, query: Query<MapQuery>) -> Map {
    map_view_in_scope(asker, subject, query, Payload(Scope::default())).await
}

/// Map the process of an activity's instances in a scope
#[utoipa::path(post, path = "/api/v1/activities/{activity}/map", tag = "analysis", request_body = Scope,
    params(("activity" = String, Path), MapQuery), responses((status = 200, body = ProcessMap, description = "The map")))]
pub(super) async fn map_activity_in_scope(
    asker: Asker,
    subject: Path<Subject>,
    query: Query<MapQuery>,
    scope: Payload<Scope>,
) -> Map {
    map_view_in_scope(asker, subject, query, scope).await
}

/// Map an activity's process
#[utoipa::path(get, path = "/api/v1/activities/{activity}/map", tag = "analysis",
    params(("activity" = String, Path), MapQuery), responses((status = 200, body = ProcessMap, description = "The map")))]
pub(super) async fn map_activity(asker: Asker, subject: Path<Subject>, query: Query<MapQuery>) -> Map {
    map_view(asker, subject, query).await
}
