//! OTLP as JSON. The generated types read only some of the spellings that Protobuf's JSON allows.

use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    #[serde(borrow)]
    resource_spans: Option<Vec<&'a RawValue>>,
    /// Unknown fields are to be ignored, but this one means that every span would be.
    #[serde(rename = "resource_spans", alias = "batches", alias = "resourceLogs", alias = "resourceMetrics")]
    misnamed: Option<serde::de::IgnoredAny>,
}

/// It may be several requests one after another, as the collector's file exporter writes them.
pub(super) fn decode(body: &[u8]) -> Result<Vec<ResourceSpans>, String> {
    let mut resources = Vec::new();
    for request in serde_json::Deserializer::from_slice(body).into_iter() {
        let Request { resource_spans, misnamed: None } = request.map_err(|error| error.to_string())? else {
            return Err("spans go under \"resourceSpans\"".into());
        };
        for text in resource_spans.into_iter().flatten().map(RawValue::get) {
            // A tree of values takes several times the memory, so it is built only where it is needed.
            let resource = serde_json::from_str(text).or_else(|_| {
                let mut value = serde_json::from_str(text)?;
                respell(&mut value);
                serde_json::from_value(value)
            });
            resources.push(resource.map_err(|error| error.to_string())?);
        }
    }
    Ok(resources)
}

fn respell(value: &mut Value) {
    value.as_array_mut().into_iter().flatten().for_each(respell);
    let Value::Object(members) = value else { return };
    members.retain(|_, member| !member.is_null());
    if let Some(Value::String(text)) = members.get("doubleValue") {
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        *value = number.map_or(json!({ "stringValue": text }), |number| json!({ "doubleValue": number }));
        return;
    }
    for (name, member) in members {
        respell(member);
        match (&**name, &mut *member) {
            ("arrayValue" | "kvlistValue", Value::Object(list)) => _ = list.entry("values").or_insert(json!([])),
            ("kind", Value::String(word)) => *member = json!(SpanKind::from_str_name(word).map_or(0, i32::from)),
            ("code", Value::String(word)) => *member = json!(StatusCode::from_str_name(word).map_or(0, i32::from)),
            // One byte is no ID, so that span alone is rejected.
            ("traceId" | "spanId" | "parentSpanId", Value::String(id)) if hex::decode(&*id).is_err() => {
                *id = "00".into()
            }
            _ => {}
        }
    }
}
