//! JSON bodies and JSONPath (RFC 9535).

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use serde_json_path::JsonPath;

use crate::Result;

pub(crate) struct Path {
    path: JsonPath,
    /// It starts with `@`.
    pub(crate) is_relative: bool,
}

impl Path {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let relative = text.trim().strip_prefix('@').map(|rest| format!("${rest}"));
        let path = JsonPath::parse(relative.as_deref().unwrap_or(text.trim()))
            .map_err(|error| format!("this is not JSONPath ({error}); write it like $.order.lines[*].sku"))?;
        Ok(Self { path, is_relative: relative.is_some() })
    }
}

pub(crate) struct Json<'t> {
    text: &'t str,
    /// Boxed, since values are known by their addresses.
    pub(crate) root: Box<Value>,
    /// Where each value is written, by its address. A parsed value has lost its digits and its place.
    places: OnceCell<Vec<(usize, Range<usize>)>>,
}

/// An object's members as they are written, repeated names included.
struct Members<'t>(Vec<(String, &'t RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Self, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<std::result::Result<_, _>>().map(Self)
    }
}

fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

impl<'t> Json<'t> {
    pub(crate) fn parse(text: &'t str) -> Result<Self> {
        let root = serde_json::from_str(text).map_err(|error| format!("the body is not valid JSON: {error}"))?;
        Ok(Self { text, root, places: OnceCell::new() })
    }

    pub(crate) fn select<'j>(&'j self, path: &Path, start: Option<&'j Value>) -> std::vec::IntoIter<&'j Value> {
        path.path.query(start.filter(|_| path.is_relative).unwrap_or(&self.root)).all().into_iter()
    }

    /// A string without its quotes, nothing for null, and anything else as it is written.
    pub(crate) fn text(&self, value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Number(number) if !number.is_f64() => number.to_string(),
            _ => self.places_of(value).last().map(|place| self.text[place].into()).unwrap_or_default(),
        }
    }

    pub(crate) fn ranges(&self, path: &Path) -> impl Iterator<Item = Range<usize>> {
        self.select(path, None).flat_map(|value| self.places_of(value))
    }

    /// More than one if an object repeats the name.
    fn places_of(&self, value: &Value) -> impl Iterator<Item = Range<usize>> {
        let places = self.places.get_or_init(|| {
            let mut places = Vec::new();
            self.find_places(&self.root, self.text.trim(), &mut places);
            places.sort_by_key(|(address, _)| *address);
            places
        });
        let wanted = address(value);
        let own = places[places.partition_point(|place| place.0 < wanted)..].iter();
        own.take_while(move |place| place.0 == wanted).map(|place| place.1.clone())
    }

    fn find_places(&self, value: &Value, written: &str, places: &mut Vec<(usize, Range<usize>)>) {
        let start = written.as_ptr().addr() - self.text.as_ptr().addr();
        places.push((address(value), start..start + written.len()));
        match value {
            Value::Array(elements) => {
                let written: Vec<&RawValue> = serde_json::from_str(written).unwrap_or_default();
                elements.iter().zip(written).for_each(|(value, own)| self.find_places(value, own.get(), places));
            }
            Value::Object(values) => {
                for (name, own) in serde_json::from_str(written).map_or(Vec::new(), |Members(members)| members) {
                    values.get(&name).into_iter().for_each(|value| self.find_places(value, own.get(), places));
                }
            }
            _ => {}
        }
    }
}
