//! Turns one JSON object into a record with its body. No error quotes a body or a property, which may need masking.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::value::RawValue;

use super::{Direction, Kind, Record, pack_properties};
use crate::json::{Fields, identifier, optional, required, scalar, short_text};
use crate::limits;
use crate::time::{Time, TimeError};
use crate::value::parse_integer;

pub(super) const FIELDS: [&str; 13] = [
    "service",
    "instance",
    "kind",
    "direction",
    "message",
    "stage",
    "at",
    "seq",
    "type",
    "error",
    "properties",
    "body",
    "body_base64",
];

/// A record before anything is masked or left out.
#[derive(Default)]
pub struct Incoming<'a> {
    pub record: Record<'a>,
    pub body: Option<Cow<'a, [u8]>>,
}

impl<'a> Incoming<'a> {
    /// A record with no `at` is dated `undated_at`.
    pub fn parse(fields: &Fields<'a>, undated_at: Time) -> Result<Self, String> {
        let [
            service,
            instance,
            kind,
            direction,
            message,
            stage,
            at,
            seq,
            kind_of_message,
            error,
            properties,
            body,
            base64,
        ] = fields.pick(FIELDS, "a property goes inside \"properties\"")?;
        let time = |text: &str| {
            Time::parse(text, None).map_err(|error| match error {
                // Records have no zone to fall back on.
                TimeError::NoOffset => "has no offset; add one (Z or +01:00)".into(),
                error => error.to_string(),
            })
        };
        let mut record = Record {
            instance: identifier("instance", instance)?,
            service: required("service", service, "name the port or process")?,
            kind: optional("kind", kind, |text| word(text, &Kind::ALL, Kind::name))?,
            direction: optional("direction", direction, |text| word(text, &Direction::ALL, Direction::name))?,
            message_type: short_text("type", kind_of_message, limits::ID_BYTES)?,
            stage: short_text("stage", stage, limits::ID_BYTES)?,
            error: error
                .filter(|json| json.get() != "false")
                .map(|json| whole("error", json))
                .transpose()?
                .unwrap_or_default(),
            at: optional("at", at, time)?.unwrap_or(undated_at),
            seq: optional("seq", seq, parse_integer)?,
            properties: properties.map(properties_in).transpose()?.unwrap_or_default().into(),
            ..Record::default()
        };
        let body = Self::body_in(body, base64)?;
        if message.is_some() || record.direction.is_some() || body.is_some() {
            record.message =
                identifier("message", message).map_err(|error| format!("{error}, as a direction or a body needs"))?;
        }
        if record.error.len() > limits::PROPERTIES_BYTES {
            return Err(format!("the error is over {} bytes; shorten it", limits::PROPERTIES_BYTES));
        }
        record.ended_at = (record.direction == Some(Direction::Out) || !record.error.is_empty()).then_some(record.at);
        Ok(Self { record, body })
    }

    pub(super) fn body_in(
        text: Option<&'a RawValue>,
        base64: Option<&'a RawValue>,
    ) -> Result<Option<Cow<'a, [u8]>>, String> {
        let body = match (text, base64) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => return Err("both body and body_base64 are given; keep one".into()),
            (Some(text), None) => match whole("body", text)? {
                Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
                Cow::Owned(text) => Cow::Owned(text.into_bytes()),
            },
            (None, Some(base64)) => Cow::Owned(Self::decode_base64(&whole("body_base64", base64)?)?),
        };
        if body.len() > limits::BODY_BYTES {
            return Err(format!("the body is over {} MiB; track the message without it", limits::BODY_BYTES >> 20));
        }
        Ok(Some(body))
    }

    /// Padding is optional, and lines may be wrapped.
    pub fn decode_base64(text: &str) -> Result<Vec<u8>, String> {
        const LENIENT: GeneralPurpose = GeneralPurpose::new(
            &base64::alphabet::STANDARD,
            GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
        );
        let decoded =
            LENIENT.decode(text).or_else(|_| LENIENT.decode(text.split_ascii_whitespace().collect::<String>()));
        decoded.map_err(|_| "body_base64 is not Base64; encode the bytes with A-Z, a-z, 0-9, + and /".into())
    }
}

fn word<T: Copy>(text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T, String> {
    let names = || Vec::from_iter(all.iter().copied().map(name)).join(", ");
    let found = all.iter().copied().find(|word| name(*word).eq_ignore_ascii_case(text.trim()));
    found.ok_or_else(|| format!("is not known; use one of: {}", names()))
}

/// A string's text, or any other JSON as it is written.
fn whole<'a>(what: &str, json: &'a RawValue) -> Result<Cow<'a, str>, String> {
    match json.get().starts_with('"') {
        true => scalar(what, json).map_err(|_| format!("{what} has a broken \\u escape")),
        false => Ok(json.get().into()),
    }
}

pub(super) fn properties_in(json: &RawValue) -> Result<String, String> {
    let Fields(fields) = Fields::of("\"properties\"", json)?;
    pack_properties(fields.iter().map(|(name, value)| (&*name.0, value.get())).collect())
}
