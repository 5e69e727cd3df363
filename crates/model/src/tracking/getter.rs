//! Takes one value from a record or its body, as a profile says.

use std::cell::RefCell;

use foldhash::HashMap;
use itertools::Itertools;
use milepost_content::{Body, Format, Namespaces, Path, Scope};

use super::Record;
use crate::definitions::tracking::{Origin, Source, Term};
use crate::limits;
use crate::names::{quote, suggest};
use crate::value::parse_decimal;

type Field = fn(&Record<'_>) -> String;

const FIELDS: [(&str, Field); 10] = [
    ("kind", |record| record.kind.map_or("", super::Kind::name).into()),
    ("message", |record| record.message.to_string()),
    ("instance", |record| record.instance.to_string()),
    ("service", |record| record.service.to_string()),
    ("type", |record| record.message_type.to_string()),
    ("stage", |record| record.stage.to_string()),
    ("error", |record| record.error.to_string()),
    ("trace", |record| record.trace.to_string()),
    ("at", |record| record.at.to_string()),
    ("ended_at", |record| record.ended_at.map(|at| at.to_string()).unwrap_or_default()),
];

pub(super) struct Getter {
    place: Place,
    /// For errors.
    label: String,
    format: Option<String>,
    places: Option<u32>,
}

enum Place {
    Constant(String),
    Join(Vec<Getter>),
    Path(Path),
    Property(String),
    Field(Field),
}

#[derive(Clone)]
pub(super) enum Fault {
    /// It says what is not there.
    Missing(String),
    /// With the text that was found, for someone to correct.
    Failed { error: String, found: String },
}

impl Fault {
    pub(super) fn because(error: String) -> Self {
        Self::Failed { error, found: String::new() }
    }

    /// The error, and the text that was found.
    pub(super) fn into_parts(self) -> (String, String) {
        match self {
            Self::Missing(error) => (error, String::new()),
            Self::Failed { error, found } => (error, found),
        }
    }
}

/// Never empty.
type Values = Result<Vec<String>, Fault>;

/// One document of one record.
pub(super) struct Sources<'a> {
    pub(super) record: &'a Record<'a>,
    pub(super) body: Option<&'a Body<'a>>,
    /// What absolute paths gave, by their addresses. Each of many lines would otherwise search the whole document.
    pub(super) known: Option<RefCell<HashMap<usize, Values>>>,
}

impl Getter {
    pub(super) fn new(term: &Term, namespaces: &Namespaces) -> Result<Self, String> {
        let plain = |place| Self { place, label: "the join".into(), format: None, places: None };
        match term {
            Term::Constant(text) => Ok(plain(Place::Constant(text.clone()))),
            Term::Join(terms) => Ok(plain(Self::join(terms, namespaces)?)),
            Term::Source(source) => Self::of(source, namespaces),
        }
    }

    pub(super) fn of(Source { origin, format, places, .. }: &Source, namespaces: &Namespaces) -> Result<Self, String> {
        let (place, label) = match origin {
            Origin::Join(terms) => (Self::join(terms, namespaces)?, "the join".into()),
            Origin::Property(name) => (Place::Property(name.clone()), format!("property {}", quote(name))),
            Origin::Field(name) => {
                let unknown = || format!("there is no field {}; {}", quote(name), suggest(name, FIELDS.map(|it| it.0)));
                let (_, field) = FIELDS.iter().find(|(own, _)| own == name).ok_or_else(unknown)?;
                (Place::Field(*field), format!("field {name}"))
            }
            Origin::Xpath(text) | Origin::Jsonpath(text) | Origin::X12(text) | Origin::Edifact(text) => {
                (Place::Path(origin.path(namespaces)?), format!("path {}", quote(text)))
            }
        };
        if let Some(format) = format {
            let epoch = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
            let tried = jiff::fmt::strtime::format(format, &epoch).ok().and_then(|text| time_in(&text, format).ok());
            tried.ok_or_else(|| format!("{} reads no date; write it like \"%Y%m%d%H%M\"", quote(format)))?;
        }
        Ok(Self { place, label, format: format.clone(), places: *places })
    }

    fn join(terms: &[Term], namespaces: &Namespaces) -> Result<Place, String> {
        terms.iter().map(|term| Self::new(term, namespaces)).try_collect().map(Place::Join)
    }

    pub(super) fn label(&self) -> &str {
        &self.label
    }

    /// Itself, or the parts of its join.
    fn places(&self) -> Vec<&Place> {
        if let Place::Join(parts) = &self.place {
            parts.iter().flat_map(Self::places).collect()
        } else {
            vec![&self.place]
        }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.places().into_iter().filter_map(|place| if let Place::Path(path) = place { Some(path) } else { None })
    }

    pub(super) fn properties(&self) -> impl Iterator<Item = &str> {
        self.places()
            .into_iter()
            .filter_map(|place| if let Place::Property(name) = place { Some(&**name) } else { None })
    }

    /// The different values, in the order found.
    pub(super) fn all<'a>(&self, sources: &Sources<'a>, scope: &Scope<'a>) -> Values {
        let mut values = match &self.place {
            Place::Constant(text) => return Ok(vec![text.clone()]),
            Place::Join(parts) => joined(parts, sources, scope)?,
            Place::Property(name) => Vec::from_iter(sources.record.properties().get(name).map(String::from)),
            Place::Field(field) => vec![field(sources.record)],
            Place::Path(path) => match sources.known.as_ref().filter(|_| path.is_absolute()) {
                Some(known) => {
                    let address = std::ptr::from_ref(path).addr();
                    known.borrow_mut().entry(address).or_insert_with(|| self.look(path, sources, scope)).clone()?
                }
                None => self.look(path, sources, scope)?,
            },
        };
        values.retain(|value| !value.is_empty());
        if values.is_empty() {
            return Err(Fault::Missing(format!("{} gives nothing", self.label)));
        }
        values.into_iter().map(|value| self.convert(value)).collect()
    }

    /// Taking the first of several would be a guess.
    pub(super) fn one<'a>(&self, sources: &Sources<'a>, scope: &Scope<'a>) -> Result<String, Fault> {
        let mut values = self.all(sources, scope)?;
        match &values[..] {
            [first, second, ..] => Err(Fault::Failed {
                error: format!(
                    "{} gives {} values, such as {} and {}; choose one with an index, or use `each`",
                    self.label,
                    values.len(),
                    quote(first),
                    quote(second)
                ),
                found: first.clone(),
            }),
            _ => Ok(values.swap_remove(0)),
        }
    }

    /// EDIFACT allows a comma as the decimal mark, and has no other use for one in a number.
    pub(super) fn may_have_decimal_comma(&self) -> bool {
        matches!(&self.place, Place::Path(path) if path.format() == Format::Edifact)
    }

    fn look<'a>(&self, path: &Path, sources: &Sources<'a>, scope: &Scope<'a>) -> Values {
        let body = sources.body.ok_or_else(|| Fault::Missing(format!("there is no body for {}", self.label)))?;
        let values = body.values(path, scope).map_err(Fault::because)?;
        Ok(if values.len() > 1 { values.into_iter().unique().collect() } else { values })
    }

    fn convert(&self, found: String) -> Result<String, Fault> {
        let converted = match (&self.format, self.places) {
            (Some(format), _) => time_in(&found, format).map_err(|_| format!("is no time of the format {format}")),
            (None, Some(places)) => parse_decimal(&format!("{found}e-{places}")).map(|number| number.to_string()),
            (None, None) => return Ok(found),
        };
        converted.map_err(|error| Fault::Failed { error: format!("{} {error}", quote(&found)), found })
    }
}

/// One part may have several values, and gives as many joins.
fn joined<'a>(parts: &[Getter], sources: &Sources<'a>, scope: &Scope<'a>) -> Values {
    let mut joins = vec![String::new()];
    for part in parts {
        let values = part.all(sources, scope)?;
        if joins.len() > 1 && values.len() > 1 {
            return Err(Fault::because("two parts of the join give several values; use `each`".into()));
        }
        if joins.len().max(values.len()) * (joins[0].len() + values[0].len()) > limits::MAPPED_BYTES {
            return Err(Fault::because("the joins would be too long".into()));
        }
        joins = joins.iter().flat_map(|start| values.iter().map(move |value| format!("{start}{value}"))).collect();
    }
    Ok(joins)
}

/// As ISO 8601, with an offset if the text has one.
fn time_in(text: &str, format: &str) -> Result<String, jiff::Error> {
    let parts = jiff::fmt::strtime::parse(format, text)?;
    match parts.offset().is_some() || parts.timestamp().is_some() {
        true => parts.to_timestamp().map(|time| time.to_string()),
        false => parts.to_datetime().map(|time| time.to_string()),
    }
}
