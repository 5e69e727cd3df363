//! OTLP's three encodings: reading a request, and answering as exporters expect.

mod json;
mod spans;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, Full};
use milepost_api::Receipt;
use milepost_engine::{Error, Result};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use prost::Message;
use serde_json::json;

pub(crate) use self::spans::offers;
use crate::body::{Framing, Text};
use crate::problem::Problem;

const ESCAPED_IN_GRPC: &AsciiSet = &CONTROLS.add(b'%');
const GRPC_STATUS: HeaderName = HeaderName::from_static("grpc-status");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wire {
    Json,
    Protobuf,
    Grpc,
    /// The request does not say, as when curl sends a file.
    Unstated,
}

pub(crate) struct Traces {
    resources: Vec<ResourceSpans>,
    /// Keeps its share of the memory for requests.
    _body: Text,
}

/// `google.rpc.Status`, which is OTLP's form for an error over HTTP.
#[derive(Message, serde::Serialize)]
struct Status {
    #[prost(int32, tag = "1")]
    code: i32,
    #[prost(string, tag = "2")]
    message: String,
}

impl Wire {
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        match headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default() {
            media if media.starts_with("application/grpc") => Self::Grpc,
            media if media.contains("protobuf") => Self::Protobuf,
            media if media.contains("json") => Self::Json,
            _ => Self::Unstated,
        }
    }

    pub(crate) fn framing(self) -> Framing {
        if self == Self::Grpc { Framing::Grpc } else { Framing::Plain }
    }

    pub(crate) fn or_by_content(self, body: &[u8]) -> Self {
        match self {
            Self::Unstated if body.starts_with(b"\n") => Self::Protobuf,
            other => other,
        }
    }

    pub(crate) fn decode(self, body: Text) -> Result<Traces> {
        let resources = match self {
            Self::Json | Self::Unstated => json::decode(body.as_ref()),
            Self::Protobuf | Self::Grpc => ExportTraceServiceRequest::decode(body.as_ref())
                .map(|it| it.resource_spans)
                .map_err(|it| it.to_string()),
        };
        let invalid = |cause| Error::Invalid(format!("the body is not an OTLP export of traces: {cause}"));
        Ok(Traces { resources: resources.map_err(invalid)?, _body: body })
    }

    /// What profiles could not map comes as a warning, which is a partial success that rejects nothing.
    pub(crate) fn reply(self, receipt: &Receipt) -> Response {
        let first_error = receipt.rejected.first().map(|it| &it.error).or(receipt.unmapped.first().map(|it| &it.error));
        let partial_success = first_error.map(|error| ExportTracePartialSuccess {
            rejected_spans: receipt.rejected.len() as i64,
            error_message: format!("{error} (see `milepost rejects`)"),
        });
        let json = partial_success.as_ref().map_or(json!({}), |it| {
            json!({"partialSuccess": {"rejectedSpans": it.rejected_spans.to_string(), "errorMessage": it.error_message}})
        });
        self.encode(&ExportTraceServiceResponse { partial_success }, &json)
    }

    fn encode(self, message: &impl Message, json: &impl serde::Serialize) -> Response {
        match self {
            Self::Json | Self::Unstated => axum::Json(json).into_response(),
            Self::Protobuf => ([(CONTENT_TYPE, "application/x-protobuf")], message.encode_to_vec()).into_response(),
            Self::Grpc => {
                let frame =
                    [&[0][..], &(message.encoded_len() as u32).to_be_bytes(), &message.encode_to_vec()].concat();
                let trailers = HeaderMap::from_iter([(GRPC_STATUS, HeaderValue::from(0))]);
                let body = Full::new(Bytes::from(frame)).with_trailers(async { Some(Ok::<_, !>(trailers)) });
                ([(CONTENT_TYPE, "application/grpc")], Body::new(body)).into_response()
            }
        }
    }
}

/// Turns problems into OTLP's errors, those of the token's check included.
pub(crate) async fn translate_errors(request: Request, next: Next) -> Response {
    let wire = Wire::of(request.headers());
    let response = next.run(request).await;
    let Some(problem) = response.extensions().get::<Problem>() else { return response };
    let (status, code) = (problem.status, problem.grpc_code());
    if wire == Wire::Grpc {
        let message = utf8_percent_encode(&problem.detail, ESCAPED_IN_GRPC).to_string();
        let headers = [(GRPC_STATUS, code.to_string()), (HeaderName::from_static("grpc-message"), message)];
        return ([(CONTENT_TYPE, "application/grpc")], headers).into_response();
    }
    let error = Status { code, message: problem.detail.clone() };
    let mut translated = wire.encode(&error, &error);
    // The protocol says to retry after either, but Python's exporter drops the spans after a 429.
    *translated.status_mut() =
        if status == StatusCode::TOO_MANY_REQUESTS { StatusCode::SERVICE_UNAVAILABLE } else { status };
    for name in [RETRY_AFTER, WWW_AUTHENTICATE] {
        translated.headers_mut().extend(response.headers().get(&name).map(|value| (name, value.clone())));
    }
    translated
}
