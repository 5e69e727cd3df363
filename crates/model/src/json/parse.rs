//! Turns one JSON object into an [`Event`], or into a sentence that says what to correct.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use jiff::tz::TimeZone;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::definitions::{Activity, ActivityNo, Definitions, ItemNo};
use crate::event::{Event, Reference, Relation, Token};
use crate::limits;
use crate::names::{fold_case, quote, suggest};
use crate::time::{self, Time};
use crate::tracking::Rules;
use crate::value::{ItemType, Value, parse_integer};

const EVENT_FIELDS: [&str; 14] = [
    "activity",
    "id",
    "at",
    "seq",
    "begin",
    "underway",
    "end",
    "milestone",
    "occurrence",
    "source",
    "data",
    "continue",
    "related",
    "references",
];

const IN_DATA: &str = "an item's value goes inside \"data\"";

/// A JSON object whose values are still text, so that numbers keep every digit.
pub struct Fields<'a>(pub(crate) Vec<(Token<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut fields = Vec::with_capacity(8);
                while let Some(field) = map.next_entry()? {
                    fields.push(field);
                }
                Ok(Fields(fields))
            }
        }
        deserializer.deserialize_map(Collect)
    }
}

impl<'a> Fields<'a> {
    pub(crate) fn of(what: &str, json: &'a RawValue) -> Result<Self, String> {
        serde_json::from_str(json.get()).map_err(|_| format!("{what} must be an object, in {{ }}"))
    }

    /// The values of `names`, in that order. Names ignore case, and null is no value.
    pub(crate) fn pick<const N: usize>(
        &self,
        names: [&str; N],
        remedy: &str,
    ) -> Result<[Option<&'a RawValue>; N], String> {
        let mut values = [None; N];
        for (Token(key), value) in &self.0 {
            let Some(index) = names.iter().position(|name| name.eq_ignore_ascii_case(key)) else {
                let hint = suggest(key, names);
                return Err(format!("unknown field {} ({hint}); {remedy}", quote(key)));
            };
            if value.get() != "null" && values[index].replace(*value).is_some() {
                return Err(format!("field {} is given twice; keep one", quote(key)));
            }
        }
        Ok(values)
    }
}

/// Definitions, indexed for parsing.
pub struct EventParser {
    definitions: Definitions,
    activity_numbers: HashMap<String, ActivityNo>,
    lookups: Vec<Lookup>,
    pub tracking: Rules,
}

struct Lookup {
    item_numbers: HashMap<String, ItemNo>,
    zone: Option<TimeZone>,
}

/// Holds each name as written, for speed, and folded.
fn index_names<'a, N: Copy>(named: impl Iterator<Item = (&'a str, N)>) -> HashMap<String, N> {
    named.flat_map(|(name, no)| [(name.to_owned(), no), (fold_case(name).into_owned(), no)]).collect()
}

fn look_up<N: Copy>(numbers: &HashMap<String, N>, name: &str) -> Option<N> {
    numbers.get(name).or_else(|| numbers.get(&*fold_case(name.trim()))).copied()
}

impl EventParser {
    pub fn new(definitions: Definitions) -> Self {
        let lookup = |activity: &Activity| Lookup {
            // Removed items still take values, so that a removal breaks no sender and can be undone.
            item_numbers: index_names(
                activity.numbered_items().flat_map(|(no, item)| item.label.names().map(move |name| (name, no))),
            ),
            zone: activity.zone.as_deref().and_then(|name| time::zone(name).ok()),
        };
        let names =
            definitions.in_business().flat_map(|activity| activity.label.names().map(|name| (name, activity.no)));
        let (activity_numbers, lookups) = (index_names(names), definitions.activities.iter().map(lookup).collect());
        Self { tracking: Rules::new(&definitions), definitions, activity_numbers, lookups }
    }

    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// An event with no `at` is dated `undated_at`.
    pub fn parse<'a>(
        &self,
        fields: &Fields<'a>,
        arrival: Time,
        undated_at: Time,
    ) -> Result<(ActivityNo, Event<'a>), String> {
        let [
            activity,
            id,
            at,
            seq,
            begin,
            underway,
            end,
            milestone,
            occurrence,
            source,
            data,
            tokens,
            related,
            references,
        ] = fields.pick(EVENT_FIELDS, IN_DATA)?;
        let activity = self.activity(activity)?;
        let zone = self.lookups[usize::from(activity.no.0)].zone.as_ref();
        let at = optional("at", at, |text| Time::parse(text, zone).map_err(|error| error.to_string()))?;
        let mut event = Event {
            id: identifier("id", id)?,
            at: at.unwrap_or(undated_at),
            seq: optional("seq", seq, parse_integer)?,
            arrival,
            begin: flag("begin", begin)?,
            underway: flag("underway", underway)?,
            end: flag("end", end)?,
            step: milestone.map(|name| self.milestone(activity, name)).transpose()?,
            occurrence: optional("occurrence", occurrence, |text| text.parse().map_err(|_| "is not a count".into()))?,
            correction: false,
            source: short_text("source", source, limits::ID_BYTES)?,
            data: Vec::new(),
            continues: list("continue", tokens, |token| identifier("continue", Some(token)).map(Token))?,
            related: list("related", related, |relation| self.relation(relation))?,
            references: list("references", references, reference)?,
        };
        if activity.ids_ignore_case {
            event.continues.sort_by_cached_key(|token| fold_case(&token.0).into_owned());
        }
        event.data = self.data(activity, data, event.step.map(|step| (step, Value::Time(event.at))))?;
        Ok((activity.no, event))
    }

    /// The activity that an event names, if there is one of that name.
    pub fn activity_of(&self, fields: &Fields<'_>) -> Option<&Activity> {
        let (_, name) = fields.0.iter().find(|(Token(key), _)| key.eq_ignore_ascii_case("activity"))?;
        self.activity(Some(name)).ok()
    }

    fn activity(&self, name: Option<&RawValue>) -> Result<&Activity, String> {
        let name = scalar("activity", name.ok_or("field \"activity\" is missing; name the activity")?)?;
        match look_up(&self.activity_numbers, &name) {
            Some(no) => Ok(self.definitions.activity(no)),
            None => self.definitions.named_for_events(&name),
        }
    }

    fn item(&self, activity: &Activity, name: &str) -> Result<ItemNo, String> {
        look_up(&self.lookups[usize::from(activity.no.0)].item_numbers, name).ok_or_else(|| activity.unknown_item(name))
    }

    fn milestone(&self, activity: &Activity, name: &RawValue) -> Result<ItemNo, String> {
        let no = self.item(activity, &scalar("milestone", name)?)?;
        match activity.item(no) {
            item if item.kind == ItemType::Milestone => Ok(no),
            item => Err(format!("item {} is {}, not a milestone; give it a value in \"data\"", item.name(), item.kind)),
        }
    }

    fn data<'a>(
        &self,
        activity: &Activity,
        data: Option<&'a RawValue>,
        step: Option<(ItemNo, Value<'a>)>,
    ) -> Result<Vec<(ItemNo, Value<'a>)>, String> {
        let zone = self.lookups[usize::from(activity.no.0)].zone.as_ref();
        let fields = data.map(|data| Fields::of("\"data\"", data)).transpose()?.map_or(Vec::new(), |fields| fields.0);
        let mut values = Vec::with_capacity(fields.len() + 1);
        values.extend(step);
        for (Token(name), json) in fields {
            let no = self.item(activity, &name)?;
            let item = activity.item(no);
            let text = scalar(item.name(), json)?;
            if json.get() == "null" || (item.kind != ItemType::Text && text.trim().is_empty()) {
                continue;
            }
            let value = Value::parse(item.kind, text.clone(), zone);
            values.push((no, value.map_err(|error| format!("item {}: {} {error}", item.name(), quote(&text)))?));
        }
        values.sort_by_key(|(no, _)| *no);
        values.dedup();
        match values.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            None => Ok(values),
            Some(pair) => {
                let (name, one, other) = (activity.item(pair[0].0).name(), pair[0].1.text(), pair[1].1.text());
                Err(format!("item {name} is given both {} and {}; keep one", quote(&one), quote(&other)))
            }
        }
    }

    fn relation<'a>(&self, json: &'a RawValue) -> Result<Relation<'a>, String> {
        let [activity, id] = Fields::of("each of \"related\"", json)?.pick(["activity", "id"], IN_DATA)?;
        let read = || Ok(Relation { activity: self.activity(activity)?.no, id: identifier("id", id)? });
        read().map_err(|error: String| format!("in \"related\": {error}"))
    }
}

fn reference(json: &RawValue) -> Result<Reference<'_>, String> {
    let [kind, name, value, body] =
        Fields::of("each of \"references\"", json)?.pick(["type", "name", "value", "body"], IN_DATA)?;
    Ok(Reference {
        kind: short_text("a reference's type", kind, limits::ID_BYTES)?,
        name: short_text("a reference's name", name, limits::ID_BYTES)?,
        value: short_text("a reference's value", value, limits::TEXT_BYTES)?,
        body: short_text("a reference's body", body, limits::EVENT_BYTES)?,
    })
}

/// The text of a string, number or boolean.
pub(crate) fn scalar<'a>(what: &str, json: &'a RawValue) -> Result<Cow<'a, str>, String> {
    let text = json.get();
    match text.as_bytes()[0] {
        b'"' if !text.contains('\\') => Ok(Cow::Borrowed(&text[1..text.len() - 1])),
        b'"' => serde_json::from_str(text)
            .map(Cow::Owned)
            .map_err(|_| format!("{what}: {} has a broken \\u escape", quote(text))),
        b'{' | b'[' => Err(format!("{what}: {} is a list or an object; give one value", quote(text))),
        _ => Ok(Cow::Borrowed(text)),
    }
}

pub(crate) fn short_text<'a>(what: &str, json: Option<&'a RawValue>, max_bytes: usize) -> Result<Cow<'a, str>, String> {
    match json.map(|json| scalar(what, json)).transpose()?.unwrap_or_default() {
        text if text.len() > max_bytes => {
            Err(format!("{what}: {} is over {max_bytes} bytes; shorten it", quote(&text)))
        }
        text => Ok(text),
    }
}

pub(crate) fn identifier<'a>(what: &str, json: Option<&'a RawValue>) -> Result<Cow<'a, str>, String> {
    required(what, json, "give an ID as text or a number")
}

/// An ID or a name.
pub(crate) fn required<'a>(what: &str, json: Option<&'a RawValue>, remedy: &str) -> Result<Cow<'a, str>, String> {
    let id = short_text(what, json, limits::ID_BYTES)?;
    if id.trim().is_empty() || json.is_some_and(|json| matches!(json.get(), "null" | "true" | "false")) {
        return Err(format!("field \"{what}\" is missing or empty; {remedy}"));
    }
    // Some JSON writers turn the number 4711 into 4711.0.
    let is_fraction = json.is_some_and(|json| !json.get().starts_with('"')) && id.contains(['.', 'e', 'E']);
    Ok(is_fraction.then(|| parse_integer(&id).ok()).flatten().map_or(id, |number| number.to_string().into()))
}

pub(crate) fn optional<T>(
    what: &str,
    json: Option<&RawValue>,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    let Some(json) = json else { return Ok(None) };
    let text = scalar(what, json)?;
    parse(&text).map(Some).map_err(|error| format!("field \"{what}\": {} {error}", quote(&text)))
}

fn flag(what: &str, json: Option<&RawValue>) -> Result<bool, String> {
    let parse =
        |text: &str| Value::parse(ItemType::Boolean, text.into(), None).map(|flag| flag == Value::Boolean(true));
    Ok(optional(what, json, parse)?.unwrap_or(false))
}

/// A list as a sorted set. One element may come without its brackets, as PowerShell writes it.
fn list<'a, T: Ord>(
    what: &str,
    json: Option<&'a RawValue>,
    parse: impl Fn(&'a RawValue) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let Some(json) = json else { return Ok(Vec::new()) };
    let elements = serde_json::from_str::<Vec<&RawValue>>(json.get()).unwrap_or_else(|_| vec![json]);
    if elements.len() > limits::LINKS_PER_EVENT {
        return Err(format!(
            "\"{what}\" has over {} entries; spread them over several events",
            limits::LINKS_PER_EVENT
        ));
    }
    let mut parsed = elements.into_iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    parsed.sort();
    parsed.dedup();
    Ok(parsed)
}
