//! Routes that read instances.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use milepost_api::{Attention, AttentionQuery, FindQuery, Found, Instance, InstanceQuery, Sql, Table, TableFormat};
use milepost_query::Chunks;

use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

/// Get one instance with its history
#[utoipa::path(get, path = "/api/v1/activities/{activity}/instances/{id}", tag = "reading",
    params(("activity" = String, Path), ("id" = String, Path, description = "An ID or a token"), InstanceQuery),
    responses((status = 200, body = Instance, description = "The instance")))]
pub(super) async fn instance(
    asker: Asker,
    Path((activity, id)): Path<(String, String)>,
    Query(query): Query<InstanceQuery>,
) -> Result<Json<Instance>> {
    Ok(Json(asker.queries().instance(activity, id, query).await?))
}

/// Find instances by any ID, token, key or value
#[utoipa::path(get, path = "/api/v1/find", tag = "reading", params(FindQuery),
    responses((status = 200, body = Found, description = "The best hits")))]
pub(super) async fn find(asker: Asker, Query(query): Query<FindQuery>) -> Result<Json<Found>> {
    Ok(Json(asker.queries().find(query).await?))
}

/// List orphans, conflicts and instances that are waiting
#[utoipa::path(get, path = "/api/v1/attention", tag = "reading", params(AttentionQuery),
    responses((status = 200, body = Attention, description = "One page")))]
pub(super) async fn attention(asker: Asker, Query(query): Query<AttentionQuery>) -> Result<Json<Attention>> {
    Ok(Json(asker.queries().attention(query).await?))
}

/// Run a read-only query
///
/// Large results are streamed. If a query fails after its first 4 MiB, the connection is cut.
#[utoipa::path(post, path = "/api/v1/sql", tag = "reading", request_body = Sql,
    responses((status = 200, description = "The result",
        content((Table = "application/json"), (String = "text/csv"), ("application/vnd.apache.parquet"),
            ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn sql(asker: Asker, Payload(request): Payload<Sql>) -> Result<Response> {
    table(request.format, asker.queries().sql(request).await?).await
}

/// An error in the first chunk is answered as one.
pub(super) async fn table(format: TableFormat, mut chunks: Chunks) -> Result<Response> {
    let media_type = match format {
        TableFormat::Json => "application/json",
        TableFormat::Csv | TableFormat::RawCsv => "text/csv; charset=utf-8",
        TableFormat::Parquet => "application/vnd.apache.parquet",
        TableFormat::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    };
    let first = chunks.next().await?;
    let rest = stream::try_unfold(chunks, |mut chunks| async {
        let next = chunks.next().await.inspect_err(|error| tracing::warn!(%error, "a result was cut off"));
        next.map(|chunk| chunk.map(|chunk| (chunk, chunks)))
    });
    Ok(([(CONTENT_TYPE, media_type)], Body::from_stream(stream::iter(first.map(Ok)).chain(rest))).into_response())
}
