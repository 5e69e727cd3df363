//! Reads and writes a file's alerts and channels. They have the API's shape, and an entry replaces the whole of one.

use milepost_api::{Address, AlertRule, Channel, Encryption, Expect, Filter, Overdue, Shape, Silent};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};
use toml_edit::de::ValueDeserializer;

use super::entry::Entry;
use super::views::read::apply_named;
use super::{Definitions, Problem, Reading};
use crate::alerts::Fault;

fn fields(settings: &impl Serialize) -> Map<String, Json> {
    serde_json::to_value(settings).and_then(serde_json::from_value).expect("settings are a JSON object")
}

/// Refuses the keys that `T` does not have.
fn check_keys<T: Default + Serialize>(entry: &Entry<'_>) -> Result<(), Problem> {
    let known = fields(&T::default());
    entry.settings(&Vec::from_iter(known.keys().map(String::as_str).chain(["removed"]))).map(drop)
}

/// Each key is first read on its own, so that an error points at it.
fn read<T: Default + Serialize + DeserializeOwned>(entry: &Entry<'_>) -> Result<T, Problem> {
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

/// Names one key of an alert, or with an empty one the whole alert.
pub fn place(alert: &str, key: &str) -> String {
    format!("alerts.{alert}.{key}").trim_end_matches('.').into()
}

pub(super) fn apply_alerts(
    definitions: &mut Definitions,
    section: &Entry<'_>,
    reading: &mut Reading,
) -> Result<(), Problem> {
    apply_named(&mut definitions.alerts, section, reading, |entry, _, reading| {
        reading.places.push((place(entry.key, ""), entry.span.clone()));
        reading.places.extend(entry.children()?.into_iter().map(|it| (place(entry.key, it.key), it.span)));
        read::<AlertRule>(entry)
    })
}

pub(super) fn apply_channels(
    definitions: &mut Definitions,
    section: &Entry<'_>,
    reading: &mut Reading,
) -> Result<(), Problem> {
    apply_named(&mut definitions.channels, section, reading, |entry, _, _| {
        let (channel, settings) = (read(entry)?, entry.children()?);
        let located = |(key, error): Fault| settings.iter().find(|it| it.key == key).unwrap_or(entry).explained(&error);
        check_channel(&channel).map(|()| channel).map_err(located)
    })
}

fn check_channel(channel: &Channel) -> Result<(), Fault> {
    let refuse = |wrong: bool, key, error: &str| if wrong { Err((key, error.to_owned())) } else { Ok(()) };
    let Channel { webhook, shape, secret, smtp, encryption, user, password, from, to, folder } = channel;
    let kinds = [webhook.is_some(), smtp.is_some(), folder.is_some()].into_iter().filter(|is_given| *is_given).count();
    refuse(kinds != 1, "", "a channel is of one kind; give it webhook, smtp or folder")?;
    let for_hooks = *shape != Shape::Json || secret.is_some();
    refuse(for_hooks && webhook.is_none(), "", "shape and secret go with a webhook; leave them out")?;
    let for_mail = user.is_some() || from.is_some() || !to.is_empty() || *encryption != Encryption::StartTls;
    refuse(for_mail && smtp.is_none(), "", "encryption, user, from and to go with smtp; leave them out")?;
    refuse(smtp.is_some() && from.is_none(), "smtp", "mail needs a sender; add from = …")?;
    refuse(user.is_some() != password.is_some(), "user", "user and password go together; give both or neither")?;
    let exposed = password.is_some() && *encryption == Encryption::None;
    refuse(exposed, "encryption", "the password would travel unencrypted; use starttls or tls")?;
    let is_bad =
        |address: &String| !is_mail_address(address.trim_end_matches('>').rsplit('<').next().unwrap_or_default());
    refuse(from.iter().any(is_bad), "from", "this is no e-mail address; write it like milepost@example.com")?;
    refuse(to.iter().any(is_bad), "to", "one of these is no e-mail address; write each like desk@example.com")?;
    if let Some(Address::Plain(url)) = webhook {
        let host = ["http://", "https://"].iter().find_map(|scheme| url.strip_prefix(scheme)?.split('/').next());
        refuse(host.is_none_or(str::is_empty), "webhook", "this is no URL; start it with https:// or http://")?;
        let holds_secret = *shape != Shape::Json || host.is_some_and(|host| host.contains('@'));
        refuse(
            holds_secret,
            "webhook",
            "this URL is a secret; say where the server finds it, like { env = \"NAME\" }",
        )?;
    }
    Ok(())
}

/// The mail library has the last word. This catches the slips at once.
pub fn is_mail_address(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "@,;<>".contains(c))
    };
    text.len() <= 254 && text.split_once('@').is_some_and(|(name, host)| is_part(name) && is_part(host))
}
