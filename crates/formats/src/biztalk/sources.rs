//! A tracking profile's sources: which records of which service each one reads, and what it takes from them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use milepost_content::{Format, Namespaces, Path};
use milepost_model::definitions::tracking::{On, Origin, Profile, Source as Condition};
use milepost_model::names::quote;

use super::element::Element;

/// A port or an orchestration. Each of its service instances is one segment.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Service<'a> {
    pub(super) name: &'a str,
    /// For a port, `receive` or `send`.
    pub(super) kind: Option<&'static str>,
}

/// The records of a service that a source reads. With nothing set, all that carry a message.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Point<'a> {
    /// Its name and its ID.
    shape: Option<[&'a str; 2]>,
    /// The ID of a shape that the file does not name. Its records are any that are not another shape's.
    unnamed: Option<&'a str>,
    direction: Option<&'static str>,
    root: Option<&'a str>,
}

pub(super) struct Source<'a> {
    pub(super) service: Service<'a>,
    pub(super) point: Point<'a>,
    pub(super) origin: Origin,
}

impl<'a> Service<'a> {
    /// An orchestration's name without its .NET namespace.
    pub(super) fn short_name(&self) -> &'a str {
        if self.kind.is_some() { self.name } else { self.name.rsplit('.').next().unwrap_or(self.name) }
    }
}

impl Point<'_> {
    pub(super) fn last() -> Self {
        Self { direction: Some("out"), ..Self::default() }
    }

    pub(super) fn label(&self) -> String {
        let parts = Vec::from_iter([self.shape.map(|[name, _]| name), self.direction, self.root].into_iter().flatten());
        if parts.is_empty() { "any message".into() } else { parts.join(" ") }
    }

    /// `service` is a profile for all of a service's records.
    pub(super) fn narrow(&self, service: &Profile, shapes: &Shapes<'_>) -> Profile {
        let list = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
        let stage = list(self.shape.as_ref().map_or(&[], |names| names));
        let on = On {
            stage,
            direction: list(self.direction.as_slice()),
            root: list(self.root.as_slice()),
            ..service.on.clone()
        };
        let others = shapes.iter().filter(|(id, _)| self.unnamed.is_some_and(|own| own != **id));
        let others = Vec::from_iter(others.flat_map(|(id, name)| [Some(*id), *name]).flatten());
        let when = service.when.iter().cloned().chain((!others.is_empty()).then(|| unless("stage", &others)));
        Profile { on, when: when.collect(), ..service.clone() }
    }
}

impl Source<'_> {
    /// Each record of its point has its value, and one that lacks it is a mistake to report.
    pub(super) fn is_sure(&self) -> bool {
        self.point.shape.is_some() || self.point.root.is_some() || matches!(self.origin, Origin::Field(_))
    }

    /// An orchestration's many messages would each give another ID. It takes its own from the one that comes in, and
    /// passes tokens on with those that go out.
    pub(super) fn face(&mut self, direction: &'static str) {
        if self.point.unnamed.is_some() && self.point.root.is_none() && self.origin != Origin::Field("instance".into())
        {
            self.point.direction = Some(direction);
        }
    }
}

pub(super) fn unless(field: &str, values: &[&str]) -> Condition {
    Condition { is_not: values.iter().map(|value| (*value).into()).collect(), ..Origin::Field(field.into()).into() }
}

/// By ID, with any name. Only a source that is the shape itself gives that.
pub(super) type Shapes<'a> = BTreeMap<&'a str, Option<&'a str>>;

pub(super) fn shapes(profile: Element<'_>) -> Shapes<'_> {
    let mut shapes = Shapes::new();
    for (level, id) in profile.within("DataLevel").filter_map(|level| Some((level, level.get("ShapeID")?))) {
        let name = shapes.entry(id).or_default();
        *name = name.or(level.get("Name").filter(|_| level.says("SourceTypeSelected", "Orchestration Shape")));
    }
    shapes
}

/// The names in a path whose every step tests `local-name()`.
fn steps(xpath: &str) -> impl Iterator<Item = &str> {
    xpath.split("local-name()='").skip(1).filter_map(|rest| rest.split('\'').next())
}

/// One for each port that a `DataLevel` lists, or for its orchestration. The error says why there is none.
pub(super) fn read<'a>(level: Element<'a>, shapes: &Shapes<'a>) -> Result<Vec<Source<'a>>> {
    let port = |port: Element<'a>| {
        Ok(Service { name: port.name()?, kind: Some(if port.says("Direction", "Send") { "send" } else { "receive" }) })
    };
    let services: Vec<_> = match level.get("OrchestrationReference") {
        Some(name) => vec![Service { name, kind: None }],
        None => level.all("Port").map(port).collect::<Result<_>>()?,
    };
    if services.is_empty() {
        bail!("it names no port and no orchestration");
    }
    let shape = level.get("ShapeID").and_then(|id| Some([(*shapes.get(id)?)?, id]));
    let unnamed = level.get("ShapeID").filter(|_| shape.is_none());
    let source = |service: Service<'a>| {
        let (origin, point) = origin(level, &service)?;
        Ok(Source { service, point: Point { shape, unnamed, ..point }, origin })
    };
    services.into_iter().map(source).collect()
}

fn origin<'a>(level: Element<'a>, service: &Service<'_>) -> Result<(Origin, Point<'a>)> {
    let kind = level.need("SourceTypeSelected")?;
    let is = |word: &str| kind.to_ascii_lowercase().contains(word);
    let property = || level.get("XPath").and_then(|xpath| steps(xpath).last()).map_or_else(|| level.name(), Ok);
    let field = |name: &str, direction| Ok((Origin::Field(name.into()), Point { direction, ..Point::default() }));
    if is("payload") {
        let xpath = level.need("XPath")?;
        // Of a node that repeats, BAM takes one.
        let first = format!("({xpath})[1]");
        Path::parse(Format::Xml, &first, &Namespaces::default()).ok().context("its XPath cannot be read")?;
        return Ok((Origin::Xpath(first), Point { root: steps(xpath).next(), ..Point::default() }));
    }
    match (is("shape"), is("property"), is("context")) {
        (true, ..) => field("at", None),
        (_, true, false) => match property()? {
            "PortStartTime" => field("at", Some("in")),
            "PortEndTime" => field("at", Some("out")),
            // The message that the MessageBox holds.
            "MessageID" => field("message", service.kind.map(|kind| if kind == "send" { "in" } else { "out" })),
            "InstanceID" => field("instance", None),
            "ServiceID" => field("service", None),
            other => Ok((Origin::Property(other.into()), Point::default())),
        },
        (_, true, true) => Ok((Origin::Property(property()?.into()), Point::default())),
        _ => bail!("the kind of source {} is not known", quote(kind)),
    }
}
