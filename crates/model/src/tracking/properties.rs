//! A record's properties. They are stored as one JSON object, sorted by name, so that equal sets are equal text.

use std::borrow::Cow;
use std::io::Write;

use serde_json::value::RawValue;

use crate::event::Token;
use crate::json::{Fields, scalar};
use crate::limits;
use crate::names::{quote, same_name};

pub struct Properties<'a>(Vec<(Token<'a>, &'a RawValue)>);

/// Takes names with their values as JSON. Null is no value, and none at all gives empty text.
pub fn pack_properties(mut properties: Vec<(&str, &str)>) -> Result<String, String> {
    properties.retain(|(_, json)| *json != "null");
    properties.sort_unstable();
    properties.dedup();
    if let Some(pair) = properties.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(format!("property {} is given twice; keep one", quote(pair[0].0)));
    }
    let mut packed = Vec::with_capacity(properties.iter().map(|(name, json)| name.len() + json.len() + 5).sum());
    for (name, json) in properties {
        packed.push(if packed.is_empty() { b'{' } else { b',' });
        let written = serde_json::to_writer(&mut packed, name).and_then(|()| {
            packed.push(b':');
            // Senders differ in what they escape.
            match json.starts_with('"') && json.contains('\\') {
                true => serde_json::to_writer(&mut packed, &serde_json::from_str::<String>(json)?),
                false => packed.write_all(json.as_bytes()).map_err(serde_json::Error::io),
            }
        });
        written.map_err(|_| format!("property {} has a broken \\u escape", quote(name)))?;
    }
    packed.extend((!packed.is_empty()).then_some(b'}'));
    if packed.len() > limits::PROPERTIES_BYTES {
        return Err(format!("the properties are over {} bytes; put long text in the body", limits::PROPERTIES_BYTES));
    }
    String::from_utf8(packed).map_err(|error| error.to_string())
}

impl<'a> Properties<'a> {
    pub fn of(packed: &'a str) -> Self {
        Self(if packed.is_empty() {
            Vec::new()
        } else {
            serde_json::from_str(packed).map_or(Vec::new(), |Fields(it)| it)
        })
    }

    /// Each name with its value as JSON.
    pub fn json(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(name, value)| (&*name.0, value.get()))
    }

    /// Text comes without its quotes, and anything else as JSON.
    pub fn into_texts(self) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        self.0.into_iter().map(|(name, value)| (name.0, text_of(value)))
    }

    /// Names ignore case, and the exact one comes first.
    pub fn get(&self, name: &str) -> Option<Cow<'a, str>> {
        let exact = self.0.iter().find(|(own, _)| own.0 == name);
        exact.or_else(|| self.0.iter().find(|(own, _)| same_name(&own.0, name))).map(|(_, value)| text_of(value))
    }
}

fn text_of(json: &RawValue) -> Cow<'_, str> {
    scalar("", json).unwrap_or(Cow::Borrowed(json.get()))
}
