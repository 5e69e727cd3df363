//! What is kept of one service's records, and what is masked first.

use std::borrow::Cow;

use base64::Engine;
use indexmap::IndexMap;
use milepost_content::{Body, MASK, Path, Scope, Text};
use serde_json::value::{RawValue, to_raw_value};

use super::parse::{FIELDS, properties_in};
use super::{Incoming, Misfit, Record, Rules, pack_properties};
use crate::definitions::Definitions;
use crate::definitions::tracking::{Origin, Service};
use crate::json::{Fields, scalar};
use crate::names::same_name;

pub(super) const ANY_SERVICE: &str = "*";
/// Shorter values would match parts of unrelated words.
const SHORTEST_ECHO: usize = 4;
/// An error quotes few values, and each is looked for in the whole of it.
const MOST_ECHOES: usize = 1000;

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
            misfits
                .extend(policy.add_masks(service, definitions).err().map(|it| (format!("services.{name}.mask"), it)));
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
            policy.add_masks(service, definitions).ok();
        }
        policy
    }

    fn add_masks(&mut self, service: &Service, definitions: &Definitions) -> Result<(), String> {
        for origin in &service.mask {
            match origin {
                Origin::Property(name) => self.masked_properties.push(name.clone()),
                _ => self.masked_paths.push(origin.nodes(&definitions.namespaces)?),
            }
        }
        Ok(())
    }

    fn is_open(&self) -> bool {
        let masks = self.masked_properties.len() + self.masked_paths.len();
        self.keeps_events && self.keeps_bodies && self.properties.is_none() && masks == 0
    }

    /// A body that cannot be masked is dropped, and the record says so. Masked values go from the error too.
    pub fn mask(&self, Incoming { record, body }: &mut Incoming<'_>) {
        let mut secrets = Vec::new();
        if !self.masked_properties.is_empty() {
            let is_masked = |name: &str| self.masked_properties.iter().any(|masked| same_name(masked, name));
            secrets.extend(record.properties().into_texts().filter(|it| is_masked(&it.0)).map(|it| it.1.into_owned()));
            let mask = format!("\"{MASK}\"");
            record.properties = repacked(record, |name, json| Some(if is_masked(name) { &mask } else { json }));
        }
        if let Some(bytes) = body.as_ref().filter(|bytes| !self.masked_paths.is_empty() && !bytes.is_empty()) {
            let text = Text::decode(bytes);
            let content = Body::new(&text);
            let quoted = self.masked_paths.iter().filter(|_| !record.error.is_empty());
            secrets.extend(quoted.flat_map(|path| content.values(path, &Scope::default())).flatten());
            let masked = content.masked(&Vec::from_iter(&self.masked_paths));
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
        for secret in secrets.iter().filter(|secret| secret.len() >= SHORTEST_ECHO).take(MOST_ECHOES) {
            if record.error.contains(secret) {
                record.error = record.error.replace(secret, MASK).into();
            }
        }
    }

    /// Leaves only what is kept. Profiles run before this.
    pub fn thin(&self, Incoming { record, body }: &mut Incoming<'_>) {
        if let Some(kept) = &self.properties {
            record.properties =
                repacked(record, |name, json| kept.iter().any(|it| same_name(it, name)).then_some(json));
        }
        if !self.keeps_bodies {
            (*body, record.body_withheld) = (None, Cow::default());
        }
    }
}

fn repacked<'r>(record: &'r Record<'_>, value: impl Fn(&str, &'r str) -> Option<&'r str>) -> Cow<'static, str> {
    let properties = record.properties();
    let kept = properties.json().filter_map(|(name, json)| Some((name, value(name, json)?)));
    pack_properties(kept.collect()).unwrap_or_default().into()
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
        policy.mask(&mut incoming);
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
