//! Applies a file's namespaces, profiles and services. Each one that it mentions is replaced whole.
//!
//! Whether their paths and names can work is for [`Rules`](crate::tracking::Rules) to say, once all files are read.

use toml_edit::{InlineTable, Value};

use super::{KeptProperties, On, Origin, Profile, Related, Service, Source, Term};
use crate::definitions::entry::{Entry, Settings};
use crate::definitions::views::read::apply_named;
use crate::definitions::{Definitions, Problem, Reading};
use crate::names::{fold_case, quote, same_name, suggest};
use crate::tracking::{Direction, Kind};

type Result<T> = std::result::Result<T, Problem>;

const PROFILE_KEYS: [&str; 15] = [
    "activity",
    "description",
    "on",
    "when",
    "each",
    "id",
    "at",
    "begin",
    "underway",
    "end",
    "milestone",
    "data",
    "continue",
    "related",
    "removed",
];
const ORIGINS: [&str; 7] = ["xpath", "jsonpath", "x12", "edifact", "property", "field", "join"];
const CONVERSIONS: [&str; 2] = ["format", "places"];
const CONDITION_KEYS: [&str; 4] = ["format", "places", "is", "is_not"];

pub(crate) fn apply_namespaces(definitions: &mut Definitions, section: &Entry<'_>) -> Result<()> {
    for entry in section.children()? {
        match entry.is_removed()? {
            true => definitions.namespaces.remove(entry.key),
            false => definitions.namespaces.insert(entry.key.into(), entry.text()?.into()),
        };
    }
    Ok(())
}

pub(crate) fn apply_services(definitions: &mut Definitions, section: &Entry<'_>, reading: &mut Reading) -> Result<()> {
    apply_named(&mut definitions.services, section, reading, |entry, _, reading| {
        let settings = entry.settings(&["events", "bodies", "properties", "mask", "removed"])?;
        let kept = |entry: &Entry<'_>| match entry.value.is_array() {
            true => entry.names().map(KeptProperties::Named),
            false => entry
                .one_of(&["all", "none"])
                .map(|word| [KeptProperties::All, KeptProperties::Named(Vec::new())][word].clone()),
        };
        reading.places.extend(settings.get("mask").map(|it| (format!("services.{}.mask", entry.key), it.span.clone())));
        Ok(Service {
            events: settings.get("events").map(Entry::flag).transpose()?,
            bodies: settings.get("bodies").map(Entry::flag).transpose()?,
            properties: settings.get("properties").map(kept).transpose()?,
            mask: each_of(&settings, "mask", |entry, value| Ok(source(entry, value, &[])?.origin))?,
        })
    })
}

pub(crate) fn apply_profiles(definitions: &mut Definitions, section: &Entry<'_>, reading: &mut Reading) -> Result<()> {
    let mentioned = section.children()?;
    for entry in &mentioned {
        if let Some(prefix) = entry.key.strip_suffix('*').map(fold_case)
            && entry.is_removed()?
        {
            let stays = |name: &str| mentioned.iter().any(|entry| same_name(entry.key, name));
            definitions.profiles.retain(|name| stays(name) || !fold_case(name).starts_with(&*prefix));
        }
    }
    apply_named(&mut definitions.profiles, section, reading, |entry, _, reading| {
        let settings = entry.settings(&PROFILE_KEYS)?;
        let data = settings.get("data").map(Entry::children).transpose()?.unwrap_or_default();
        for (prefix, parts) in [("", &entry.children()?), ("data.", &data)] {
            let place = |part: &Entry<'_>| (format!("profiles.{}.{prefix}{}", entry.key, part.key), part.span.clone());
            reading.places.extend(parts.iter().map(place));
        }
        let flag = |key| settings.get(key).map_or(Ok(false), Entry::flag);
        let related =
            settings.get("related").map(|entry| entry.list(&["activity", "id"])).transpose()?.unwrap_or_default();
        let relative = |to: &Settings<'_>| {
            Ok(Related { activity: to.need("activity")?.text()?.into(), id: term_of(to.need("id")?)? })
        };
        Ok(Profile {
            activity: settings.need("activity")?.text()?.into(),
            description: settings.text("description")?.unwrap_or_default(),
            on: settings.get("on").map(on).transpose()?.unwrap_or_default(),
            when: each_of(&settings, "when", |entry, value| source(entry, value, &CONDITION_KEYS))?,
            each: settings.get("each").map(|entry| Ok(source(entry, &value_of(entry), &[])?.origin)).transpose()?,
            id: term_of(settings.need("id")?)?,
            at: settings.get("at").map(term_of).transpose()?,
            begin: flag("begin")?,
            underway: flag("underway")?,
            end: flag("end")?,
            milestone: settings.text("milestone")?,
            tokens: settings.get("continue").map(term_of).transpose()?.map(tokens).unwrap_or_default(),
            related: related.iter().map(relative).collect::<Result<_>>()?,
            data: data.iter().map(|entry| Ok((entry.key.into(), term_of(entry)?))).collect::<Result<_>>()?,
        })
    })
}

fn on(entry: &Entry<'_>) -> Result<On> {
    let settings = entry.settings(&["service", "kind", "direction", "type", "stage", "root"])?;
    let names = |key| settings.get(key).map_or(Ok(Vec::new()), |entry| entry.filled(entry.names()?));
    let words = |key, known: &[&str]| match names(key)?.iter().find(|it| !known.contains(&&*it.to_ascii_lowercase())) {
        Some(wrong) => {
            Err(entry.problem(format!("{key} cannot be {}", quote(wrong)), &suggest(wrong, known.iter().copied())))
        }
        None => names(key),
    };
    Ok(On {
        service: names("service")?,
        kind: words("kind", &Kind::ALL.map(Kind::name))?,
        direction: words("direction", &Direction::ALL.map(Direction::name))?,
        message_type: names("type")?,
        stage: names("stage")?,
        root: names("root")?,
    })
}

fn tokens(term: Term) -> Vec<Term> {
    match term {
        Term::Join(joins) if joins.iter().all(|join| matches!(join, Term::Join(_))) => joins,
        Term::Join(_) => vec![term],
        single => vec![Term::Join(vec![single])],
    }
}

/// The same, whether a table was written in braces, with dots or under a header.
fn value_of(entry: &Entry<'_>) -> Value {
    entry.value.clone().into_value().unwrap_or_else(|_| InlineTable::new().into())
}

fn listed(value: &Value) -> Vec<&Value> {
    value.as_array().map_or(vec![value], |array| array.iter().collect())
}

/// One may come without its brackets.
fn each_of<T>(settings: &Settings<'_>, key: &str, read: impl Fn(&Entry<'_>, &Value) -> Result<T>) -> Result<Vec<T>> {
    let Some(entry) = settings.get(key) else { return Ok(Vec::new()) };
    listed(&value_of(entry)).into_iter().map(|value| read(entry, value)).collect()
}

fn term_of(entry: &Entry<'_>) -> Result<Term> {
    term(entry, &value_of(entry))
}

fn term(entry: &Entry<'_>, value: &Value) -> Result<Term> {
    match value {
        Value::Array(_) => terms(entry, value).map(Term::Join),
        Value::InlineTable(_) => source(entry, value, &CONVERSIONS).map(Term::Source),
        _ => constant(entry, value).map(Term::Constant),
    }
}

fn terms(entry: &Entry<'_>, value: &Value) -> Result<Vec<Term>> {
    entry.filled(listed(value))?.into_iter().map(|value| term(entry, value)).collect()
}

fn constant(entry: &Entry<'_>, value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.value().clone()),
        Value::Integer(number) => Ok(number.value().to_string()),
        Value::Float(number) => Ok(number.value().to_string()),
        Value::Boolean(flag) => Ok(flag.value().to_string()),
        Value::Datetime(time) => Ok(time.value().to_string()),
        _ => Err(entry.problem(format!("a {} stands where text is needed", value.type_name()), "write text in quotes")),
    }
}

/// It may have the keys `more` beside its origin.
fn source(entry: &Entry<'_>, value: &Value, more: &[&str]) -> Result<Source> {
    let table = value.as_inline_table().ok_or_else(|| entry.expected("a table, like { xpath = \"/Order/ID\" }"))?;
    let known = [&ORIGINS[..], more].concat();
    if let Some((key, _)) = table.iter().find(|(key, _)| !known.contains(key)) {
        return Err(entry.problem(format!("unknown key {}", quote(key)), &suggest(key, known)));
    }
    let [(key, given)] = table.iter().filter(|(key, _)| ORIGINS.contains(key)).collect::<Vec<_>>()[..] else {
        return Err(
            entry.problem("a value comes from one place".into(), &format!("give one of {}", ORIGINS.join(", ")))
        );
    };
    let origin = match key {
        "xpath" => Origin::Xpath(constant(entry, given)?),
        "jsonpath" => Origin::Jsonpath(constant(entry, given)?),
        "x12" => Origin::X12(constant(entry, given)?),
        "edifact" => Origin::Edifact(constant(entry, given)?),
        "property" => Origin::Property(constant(entry, given)?),
        "field" => Origin::Field(constant(entry, given)?),
        _ => Origin::Join(terms(entry, given)?),
    };
    let constants =
        |key| table.get(key).into_iter().flat_map(listed).map(|it| constant(entry, it)).collect::<Result<_>>();
    let places = table.get("places").map(|places| {
        let count = places.as_integer().filter(|count| (0..=18).contains(count));
        count.map(|count| count as u32).ok_or_else(|| entry.problem("places is not 0 to 18".into(), "write places = 2"))
    });
    Ok(Source {
        origin,
        format: table.get("format").map(|format| constant(entry, format)).transpose()?,
        places: places.transpose()?,
        is: constants("is")?,
        is_not: constants("is_not")?,
    })
}
