//! What is kept of one service's records, and what is masked first.

use std::borrow::Cow;

use base64::Engine;
use indexmap::IndexMap;
use milepost_content::{Body, MASK, Path, Scope, Text};
use serde_json::value::{RawValue, to_raw_value};

use super::parse::{FIELDS, properties_in};
use super::{Incoming, Misfit, Record, Rules, Secrets, pack_properties};
use crate::definitions::Definitions;
use crate::definitions::tracking::{Origin, Service};
use crate::json::{Fields, scalar};
use crate::names::same_name;

pub(super) const ANY_SERVICE: &str = "*";

pub struct Policy {
    pub keeps_events: bool,
    pub keeps_bodies: bool,
    /// `None` keeps all.
    properties: Option<Vec<String>>,
    masked_properties: Vec<String>,
    masked_paths: Vec<Path>,
}

impl Policy {
    const OPEN: Self = Self {
        keeps_events: true,
        keeps_bodies: true,
        properties: None,
        masked_properties: Vec::new(),
        masked_paths: Vec::new(),
    };

    /// A service's own settings replace those for all, and its masks are added to them.
    pub(super) fn of(name: &str, definitions: &Definitions, misfits: &mut Vec<Misfit>) -> Self {
        let mut policy = Self::OPEN;
        for name in [ANY_SERVICE].into_iter().chain((name != ANY_SERVICE).then_some(name)) {
            let Some(service) = definitions.services.get(name) else { continue };
            policy.keeps_events = service.events.unwrap_or(policy.keeps_events);
            policy.keeps_bodies = service.bodies.unwrap_or(policy.keeps_bodies);
            policy.properties =
                service.properties.as_ref().map_or(policy.properties, |kept| kept.names().map(Vec::from));
            misfits.extend(policy.add_masks(service).err().map(|it| (format!("services.{name}.mask"), it)));
        }
        policy
    }

    pub(super) fn strictest(definitions: &Definitions) -> Self {
        let mut policy = Self::OPEN;
        for (_, service) in definitions.services.iter() {
            policy.keeps_events &= service.events != Some(false);
            policy.keeps_bodies &= service.bodies != Some(false);
            if service.properties.as_ref().is_some_and(|kept| kept.names().is_some()) {
                policy.properties = Some(Vec::new());
            }
            policy.add_masks(service).ok();
        }
        policy
    }

    fn add_masks(&mut self, service: &Service) -> Result<(), String> {
        for origin in &service.mask {
            match origin {
                Origin::Property(name) => self.masked_properties.push(name.clone()),
                _ => self.masked_paths.push(origin.mask()?),
            }
        }
        Ok(())
    }

    fn is_open(&self) -> bool {
        let masks = self.masked_properties.len() + self.masked_paths.len();
        self.keeps_events && self.keeps_bodies && self.properties.is_none() && masks == 0
    }

    /// A body that cannot be masked is dropped, and the record says so. `secrets` gains the masked values.
    pub fn mask(&self, Incoming { record, body }: &mut Incoming<'_>, secrets: &mut Secrets) {
        if !self.masked_properties.is_empty() {
            let is_masked = |name: &str| self.masked_properties.iter().any(|masked| same_name(masked, name));
            secrets.add(record.properties().into_texts().filter(|it| is_masked(&it.0)).map(|it| it.1.into_owned()));
            record.properties =
                repacked(record, |name, json| Some(if is_masked(name) { json_text(MASK) } else { json.into() }));
        }
        if let Some(bytes) = body.as_ref().filter(|bytes| !self.masked_paths.is_empty() && !bytes.is_empty()) {
            let text = Text::decode(bytes);
            let content = Body::new(&text);
            let masked = content.masked(&Vec::from_iter(&self.masked_paths));
            let found = self.masked_paths.iter().filter(|_| matches!(masked, Ok(Some(_))));
            secrets.add(found.flat_map(|path| content.values(path, &Scope::default())).flatten());
            if masked.is_err() {
                secrets.add_words_in_both(&record.error, text.as_str());
            }
            drop(content);
            match masked {
                Ok(None) => {}
                Ok(Some(masked)) => *body = Some(masked.into()),
                // A parser's own words may quote the body.
                Err(error) => {
                    let cause = error.split(':').next().unwrap_or_default();
                    (*body, record.body_withheld) = (None, format!("it could not be masked: {cause}").into());
                }
            }
        }
        if let Some(error) = secrets.hidden_in_error(&record.error) {
            record.error = error.into();
        }
        if secrets.may_be_in(&record.properties) {
            let hidden = |json: &str| {
                secrets.hidden_in_property(&serde_json::from_str::<String>(json).unwrap_or_else(|_| json.to_owned()))
            };
            record.properties =
                repacked(record, |_, json| Some(hidden(json).map_or(json.into(), |text| json_text(&text))));
        }
    }

    /// Leaves only what is kept. Profiles run before this.
    pub fn thin(&self, Incoming { record, body }: &mut Incoming<'_>) {
        if let Some(kept) = &self.properties {
            let thinned = repacked(record, |name, json| kept.iter().any(|it| same_name(it, name)).then(|| json.into()));
            (record.is_thinned, record.properties) = (thinned.len() < record.properties.len(), thinned);
        }
        if !self.keeps_bodies {
            (*body, record.body_withheld) = (None, Cow::default());
        }
    }
}

fn json_text(text: &str) -> Cow<'static, str> {
    serde_json::Value::from(text).to_string().into()
}

fn repacked<'r>(record: &'r Record<'_>, value: impl Fn(&str, &'r str) -> Option<Cow<'r, str>>) -> Cow<'static, str> {
    let properties = record.properties();
    let kept: Vec<_> = properties.json().filter_map(|(name, json)| Some((name, value(name, json)?))).collect();
    pack_properties(kept.iter().map(|(name, json)| (*name, &**json)).collect()).unwrap_or_default().into()
}

impl Rules {
    /// What may be kept of a rejected record. `None` if that is all of it.
    pub fn redact(&self, text: &str) -> Option<String> {
        if self.strictest.is_open() {
            return None;
        }
        let Ok(Fields(fields)) = serde_json::from_str(text) else {
            return Some("(withheld, because text that is not a JSON object cannot be masked)".into());
        };
        let field = |name: &str| fields.iter().find(|(own, _)| own.0.eq_ignore_ascii_case(name)).map(|it| it.1);
        let text_in = |name: &str| field(name).and_then(|json| scalar(name, json).ok());
        let service = text_in("service").filter(|service| !service.trim().is_empty());
        let policy = service.map_or(&self.strictest, |service| self.policy(&service));
        if policy.is_open() {
            return None;
        }
        let properties = field("properties").and_then(|json| properties_in(json).ok()).unwrap_or_default();
        let record =
            Record { properties: properties.into(), error: text_in("error").unwrap_or_default(), ..Record::default() };
        let body = Incoming::body_in(field("body"), field("body_base64")).ok().flatten();
        let mut incoming = Incoming { record, body };
        policy.mask(&mut incoming, &mut Secrets::default());
        policy.thin(&mut incoming);

        let mut kept = IndexMap::<&str, Box<RawValue>>::new();
        let raw = |text: &str| to_raw_value(text).ok();
        let Incoming { record, body } = if policy.keeps_events { incoming } else { Incoming::default() };
        for (name, json) in &fields {
            let value = match &*name.0.to_ascii_lowercase() {
                "properties" => RawValue::from_string(record.properties.to_string()).ok(),
                "error" => raw(&record.error),
                "body" => body.as_ref().and_then(|body| raw(str::from_utf8(body).ok()?)),
                "body_base64" => body.as_ref().and_then(|body| raw(&base64::prelude::BASE64_STANDARD.encode(body))),
                known if FIELDS.contains(&known) => Some((*json).to_owned()),
                _ => raw(MASK),
            };
            kept.extend(value.map(|value| (&*name.0, value)));
        }
        Some(serde_json::to_string(&kept).unwrap_or_default())
    }
}
