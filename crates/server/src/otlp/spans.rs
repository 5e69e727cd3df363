//! Spans as service instances.
//!
//! A span is the service instance `TRACE-SPAN`, and puts out a message of that ID. It takes in its parent's message,
//! or the trace's ID if it has no parent, and those of the spans that it links to. Its events are track records.

use std::collections::BTreeMap;

use base64::Engine;
use milepost_engine::{Offer, Refusal};
use milepost_model::limits;
use milepost_model::time::Time;
use milepost_model::tracking::{Direction, Incoming, Kind, Record, pack_properties};
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use serde_json::{Value, json};

use super::Traces;

/// Values as JSON, by name.
type Attributes<'a> = BTreeMap<&'a str, String>;

pub(crate) fn offers(traces: &Traces) -> Box<dyn Iterator<Item = Offer<'_>> + '_> {
    Box::new(traces.resources.iter().flat_map(|resource| {
        let own = resource.resource.as_ref().map_or(&[][..], |resource| &resource.attributes);
        let service = text_of(own, "service.name").unwrap_or("unknown_service");
        resource.scope_spans.iter().flat_map(move |scope| {
            let mut shared = attributes(own);
            if let Some(scope) = &scope.scope {
                shared.extend(attributes(&scope.attributes));
                let named = [("otel.scope.name", &scope.name), ("otel.scope.version", &scope.version)];
                shared.extend(named.iter().filter(|it| !it.1.is_empty()).map(|it| (it.0, json!(it.1).to_string())));
            }
            scope.spans.iter().flat_map(move |span| match records(span, service, &shared) {
                Ok(records) => records.into_iter().map(|record| Ok(Incoming { record, body: None })).collect(),
                Err(error) => vec![Err(refusal(span, service, &shared, error))],
            })
        })
    }))
}

fn json_of(value: &AnyValue) -> Value {
    match &value.value {
        Some(any_value::Value::StringValue(text)) => json!(text),
        Some(any_value::Value::BoolValue(flag)) => json!(flag),
        Some(any_value::Value::IntValue(number)) => json!(number),
        Some(any_value::Value::DoubleValue(number)) if number.is_finite() => json!(number),
        Some(any_value::Value::DoubleValue(number)) => json!(number.to_string()),
        Some(any_value::Value::BytesValue(bytes)) => json!(base64::prelude::BASE64_STANDARD.encode(bytes)),
        Some(any_value::Value::ArrayValue(array)) => array.values.iter().map(json_of).collect(),
        Some(any_value::Value::KvlistValue(list)) => {
            list.values.iter().map(|pair| (&pair.key, pair.value.as_ref().map(json_of))).collect()
        }
        _ => Value::Null,
    }
}

fn attributes(pairs: &[KeyValue]) -> Attributes<'_> {
    pairs.iter().filter_map(|pair| Some((&*pair.key, json_of(pair.value.as_ref()?).to_string()))).collect()
}

fn text_of<'a>(pairs: &'a [KeyValue], key: &str) -> Option<&'a str> {
    match pairs.iter().find(|pair| pair.key == key)?.value.as_ref()?.value.as_ref()? {
        any_value::Value::StringValue(text) if !text.is_empty() => Some(text),
        _ => None,
    }
}

/// Its own hide those that it shares with other spans.
fn properties(own: &[KeyValue], shared: &Attributes<'_>) -> Result<String, String> {
    let own = attributes(own);
    let all = shared.iter().filter(|(name, _)| !own.contains_key(*name)).chain(&own);
    pack_properties(all.map(|(name, json)| (*name, &**json)).collect())
}

fn time(unix_nanos: u64) -> Time {
    Time((unix_nanos / 1000) as i64)
}

fn is_id(bytes: &[u8], length: usize) -> bool {
    bytes.len() == length && bytes.iter().any(|byte| *byte != 0)
}

fn id_of(trace: &[u8], span: &[u8]) -> String {
    format!("{}-{}", hex::encode(trace), hex::encode(span))
}

fn error_of(span: &Span) -> &str {
    let Some(status) = span.status.as_ref().filter(|status| status.code() == StatusCode::Error) else { return "" };
    let thrown = || span.events.iter().rev().find_map(|event| text_of(&event.attributes, "exception.message"));
    Some(&*status.message).filter(|message| !message.is_empty()).or_else(thrown).unwrap_or("error")
}

fn check(span: &Span, service: &str) -> Result<(), String> {
    let names = span.events.iter().map(|event| &*event.name).chain([&*span.name, service]);
    let faults = [
        (!is_id(&span.trace_id, 16), "the trace's ID is not 16 bytes (32 hex digits), or is all zeros".into()),
        (!is_id(&span.span_id, 8), "the span's ID is not 8 bytes (16 hex digits), or is all zeros".into()),
        (![0, 8].contains(&span.parent_span_id.len()), "the parent's ID is not 8 bytes (16 hex digits)".into()),
        (span.start_time_unix_nano == 0, "the span has no start time".into()),
        (names.map(str::len).max() > Some(limits::TEXT_BYTES), format!("a name is over {} bytes", limits::TEXT_BYTES)),
        (service.len() > limits::ID_BYTES, format!("service.name is over {} bytes", limits::ID_BYTES)),
        (
            error_of(span).len() > limits::PROPERTIES_BYTES,
            format!("the error is over {} bytes", limits::PROPERTIES_BYTES),
        ),
    ];
    faults.into_iter().find(|(is_there, _)| *is_there).map_or(Ok(()), |(_, fault): (_, String)| Err(fault))
}

fn records<'a>(span: &'a Span, service: &'a str, shared: &Attributes<'_>) -> Result<Vec<Record<'a>>, String> {
    check(span, service)?;
    let (id, trace, start) =
        (id_of(&span.trace_id, &span.span_id), hex::encode(&span.trace_id), time(span.start_time_unix_nano));
    let end = if span.end_time_unix_nano == 0 { start } else { time(span.end_time_unix_nano) };
    let kind = match span.kind() {
        SpanKind::Server | SpanKind::Consumer => Kind::Receive,
        SpanKind::Client | SpanKind::Producer => Kind::Send,
        SpanKind::Internal | SpanKind::Unspecified => Kind::Process,
    };
    let (instance, service, trace) = (id.clone().into(), service.into(), trace.into());
    let plain = Record { instance, service, kind: Some(kind), trace, at: start, ..Record::default() };
    let parent = is_id(&span.parent_span_id, 8).then(|| id_of(&span.trace_id, &span.parent_span_id).into());
    let mut records = vec![Record {
        direction: Some(Direction::In),
        message: parent.unwrap_or_else(|| plain.trace.clone()),
        message_type: span.name.as_str().into(),
        error: error_of(span).into(),
        ended_at: Some(end),
        properties: properties(&span.attributes, shared)?.into(),
        ..plain.clone()
    }];
    for link in &span.links {
        let is_valid = is_id(&link.trace_id, 16) && is_id(&link.span_id, 8);
        let (direction, message) =
            is_valid.then(|| (Direction::In, id_of(&link.trace_id, &link.span_id).into())).unzip();
        let (stage, properties) =
            (if is_valid { "" } else { "link" }, properties(&link.attributes, &Attributes::new())?.into());
        records.push(Record {
            direction,
            message: message.unwrap_or_default(),
            stage: stage.into(),
            properties,
            ..plain.clone()
        });
    }
    for event in &span.events {
        records.push(Record {
            stage: if event.name.is_empty() { "event" } else { &event.name }.into(),
            at: if event.time_unix_nano == 0 { start } else { time(event.time_unix_nano) },
            properties: properties(&event.attributes, &Attributes::new())?.into(),
            ..plain.clone()
        });
    }
    records.push(Record { direction: Some(Direction::Out), message: id.into(), at: end, ..plain });
    (0..).zip(&mut records).for_each(|(seq, record)| record.seq = Some(seq));
    Ok(records)
}

/// It is kept as a message's record, which can be corrected and replayed.
fn refusal(span: &Span, service: &str, shared: &Attributes<'_>, error: String) -> Refusal {
    let all = shared.clone().into_iter().chain(attributes(&span.attributes));
    let properties: Value = all.map(|(name, json)| (name, serde_json::from_str::<Value>(&json).ok())).collect();
    let id = id_of(&span.trace_id, &span.span_id);
    let text = json!({
        "service": service, "instance": id, "direction": "out", "message": id, "type": span.name,
        "at": time(span.start_time_unix_nano).to_string(), "error": error_of(span), "properties": properties,
    });
    Refusal { text: text.to_string(), error: format!("a span was rejected: {error}") }
}
