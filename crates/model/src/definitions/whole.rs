//! Reads and writes entries that have the API's shape, and that a file replaces whole.

use milepost_api::{Expect, Filter, Overdue, Silent};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};
use toml_edit::de::ValueDeserializer;

use super::Problem;
use super::entry::Entry;

fn fields(settings: &impl Serialize) -> Map<String, Json> {
    serde_json::to_value(settings).and_then(serde_json::from_value).expect("settings are a JSON object")
}

/// Refuses the keys that `T` does not have.
fn check_keys<T: Default + Serialize>(entry: &Entry<'_>) -> Result<(), Problem> {
    let known = fields(&T::default());
    entry.settings(&Vec::from_iter(known.keys().map(String::as_str).chain(["removed"]))).map(drop)
}

/// Each key is first read on its own, so that an error points at it.
pub(super) fn read<T: Default + Serialize + DeserializeOwned>(entry: &Entry<'_>) -> Result<T, Problem> {
    check_keys::<T>(entry)?;
    let parse = |fields: Map<String, Json>, at: &Entry<'_>| {
        serde_json::from_str::<T>(&Json::Object(fields).to_string()).map_err(|error| {
            let error = error.to_string();
            at.problem(format!("{}: {}", at.key, error.split(" at line ").next().unwrap_or_default()), "correct it")
        })
    };
    let mut all = Map::new();
    for setting in entry.children()?.iter().filter(|setting| setting.key != "removed") {
        let text = setting.value.clone().into_value().map(|value| value.decorated("", "").to_string());
        let value =
            text.ok().and_then(|text| serde::Deserialize::deserialize(text.parse::<ValueDeserializer>().ok()?).ok());
        let value: Json = value.ok_or_else(|| setting.expected("text, a number, a list or a table"))?;
        match setting.key {
            "overdue" => check_keys::<Overdue>(setting)?,
            "expect" => check_keys::<Expect>(setting)?,
            "silent" => check_keys::<Silent>(setting)?,
            "filter" => check_keys::<Filter>(setting)?,
            "password" | "secret" if value.is_string() => {
                let remedy = "say where the server finds it, like { env = \"NAME\" } or { file = \"PATH\" }";
                return Err(setting.problem(format!("a {} cannot stand in the definitions", setting.key), remedy));
            }
            _ => {}
        }
        parse(Map::from_iter([(setting.key.into(), value.clone())]), setting)?;
        all.insert(setting.key.into(), value);
    }
    parse(all, entry)
}

/// Without what is empty or at its default.
pub(super) fn written<T: Default + Serialize>(settings: &T) -> Json {
    fn prune(value: &mut Json) {
        match value {
            Json::Object(fields) => {
                fields.retain(|_, value| !value.is_null());
                fields.values_mut().for_each(prune);
            }
            Json::Array(values) => values.iter_mut().for_each(prune),
            _ => {}
        }
    }
    let usual = fields(&T::default());
    let mut own = fields(settings).into_iter().filter(|(key, value)| usual.get(key) != Some(value)).collect();
    prune(&mut own);
    own
}
