//! Routes that take OpenTelemetry traces.

use std::sync::Arc;

use axum::extract::{Query, Request};
use axum::response::Response;
use milepost_api::SendOptions;
use milepost_engine::Error;

use super::AppState;
use crate::App;
use crate::body::Text;
use crate::otlp::{self, Wire};
use crate::problem::Result;

async fn export(app: &Arc<App>, options: SendOptions, request: Request) -> Result<Response> {
    let wire = Wire::of(request.headers());
    let body = Text::read(request, app, wire.framing()).await?;
    let wire = wire.or_by_content(body.as_ref());
    let traces = tokio::task::spawn_blocking(move || wire.decode(body)).await.map_err(Error::internal)??;
    Ok(wire.reply(&app.engine.track_offers(traces, otlp::offers, options.mode.unwrap_or_default()).await?))
}

/// Take spans by OTLP over HTTP
///
/// Each span becomes a service instance. Errors are OTLP's `Status`, in the encoding of the request.
#[utoipa::path(post, path = "/v1/traces", tag = "messages", params(SendOptions),
    request_body(content(("application/x-protobuf"), (Object = "application/json"))),
    responses((status = 200, description = "An ExportTraceServiceResponse. It counts the spans that were rejected and kept",
        content(("application/x-protobuf"), (Object = "application/json")))))]
pub(super) async fn traces(app: AppState, Query(options): Query<SendOptions>, request: Request) -> Result<Response> {
    export(&app, options, request).await
}

/// Take spans by OTLP over gRPC
#[utoipa::path(post, path = "/opentelemetry.proto.collector.trace.v1.TraceService/Export", tag = "messages",
    request_body(content(("application/grpc"))),
    responses((status = 200, description = "A gRPC reply, over HTTP/2", content(("application/grpc")))))]
pub(super) async fn traces_by_grpc(app: AppState, request: Request) -> Result<Response> {
    export(&app, SendOptions::default(), request).await
}
