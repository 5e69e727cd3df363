//! A tracking profile's sources: which records of which service each one reads, and what it takes from them.

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use milepost_content::{Format, Namespaces, Path};
use milepost_model::definitions::tracking::{On, Origin};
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

    /// It picks out the records that are meant, and not all of a service's.
    pub(super) fn is_narrow(&self) -> bool {
        *self != Self::default()
    }

    pub(super) fn label(&self) -> String {
        let parts = Vec::from_iter([self.shape.map(|[name, _]| name), self.direction, self.root].into_iter().flatten());
        if parts.is_empty() { "any message".into() } else { parts.join(" ") }
    }

    /// `service` says the rest.
    pub(super) fn on(&self, service: &On) -> On {
        let list = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
        let stage = list(self.shape.as_ref().map_or(&[], |names| names));
        On { stage, direction: list(self.direction.as_slice()), root: list(self.root.as_slice()), ..service.clone() }
    }
}

/// By ID. Only a source that is the shape itself gives its name.
pub(super) fn shape_names(profile: Element<'_>) -> HashMap<&str, &str> {
    let shapes = profile.within("DataLevel").filter(|level| level.says("SourceTypeSelected", "Orchestration Shape"));
    shapes.filter_map(|shape| shape.get("ShapeID").zip(shape.get("Name"))).collect()
}

/// The names in a path whose every step tests `local-name()`.
fn steps(xpath: &str) -> impl Iterator<Item = &str> {
    xpath.split("local-name()='").skip(1).filter_map(|rest| rest.split('\'').next())
}

/// One for each port that a `DataLevel` lists, or for its orchestration. The error says why there is none.
pub(super) fn read<'a>(level: Element<'a>, shapes: &HashMap<&'a str, &'a str>) -> Result<Vec<Source<'a>>> {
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
    let shape = level.get("ShapeID").and_then(|id| Some([*shapes.get(id)?, id]));
    let source = |service: Service<'a>| {
        let (origin, point) = origin(level, &service)?;
        Ok(Source { service, point: Point { shape, ..point }, origin })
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
