//! A single JSON value that keeps its digits.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::openapi::RefOr;
use utoipa::openapi::schema::{ObjectBuilder, Schema, SchemaType};

/// Text, a number, a boolean or null. A number never passes through a float, so decimals stay exact.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Scalar(Box<RawValue>);

impl Scalar {
    /// `None` unless `json` is valid JSON, such as `19.90`.
    pub fn from_json(json: String) -> Option<Self> {
        RawValue::from_string(json).ok().map(Self)
    }

    pub fn json(&self) -> &str {
        self.0.get()
    }

    pub fn is_null(&self) -> bool {
        self.json() == "null"
    }

    /// Where a list may stand in place of one value: its values, or this one.
    pub fn list(&self) -> Vec<Self> {
        serde_json::from_str(self.json()).unwrap_or_else(|_| vec![self.clone()])
    }

    /// The value without JSON's quotes and escapes. Null is empty.
    pub fn text(&self) -> Cow<'_, str> {
        match serde_json::from_str::<Option<String>>(self.json()) {
            Ok(text) => text.unwrap_or_default().into(),
            Err(_) => self.json().into(),
        }
    }
}

macro_rules! scalar_from {
    ($($source:ty),+) => {$(
        impl From<$source> for Scalar {
            fn from(value: $source) -> Self {
                Self(serde_json::value::to_raw_value(&value).expect("plain values always serialise"))
            }
        }
    )+};
}
scalar_from!((), &str, String, bool, i32, i64, u64, f64, Vec<Scalar>);

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl Eq for Scalar {}

impl std::hash::Hash for Scalar {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.json().hash(state);
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl utoipa::PartialSchema for Scalar {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new()
            .schema_type(SchemaType::AnyValue)
            .description(Some("Text, a number, a boolean or null"))
            .into()
    }
}

impl utoipa::ToSchema for Scalar {}
