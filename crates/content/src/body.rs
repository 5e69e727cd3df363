//! One interface to every format: paths, where they start, and what they give.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::edi::{self, Interchange};
use crate::json::{self, Json};
use crate::xml::{self, Xml};
use crate::{Budget, Format, MASK, Result, Text, limits};

/// URIs by prefix.
pub type Namespaces = BTreeMap<String, String>;

pub struct Path {
    format: Format,
    steps: Steps,
}

enum Steps {
    Xml(xml::Expr),
    Json(json::Path),
    Edi(edi::Path),
}

impl Path {
    /// The error has the form "what is wrong; what to do".
    pub fn parse(format: Format, text: &str, namespaces: &Namespaces) -> Result<Self> {
        Self::read(format, text, Some(namespaces))
    }

    /// Its XML names match in any namespace, so that no slip of a prefix leaves a value unmasked.
    pub fn parse_mask(format: Format, text: &str) -> Result<Self> {
        Self::read(format, text, None)
    }

    fn read(format: Format, text: &str, namespaces: Option<&Namespaces>) -> Result<Self> {
        let steps = match format {
            Format::Xml => Steps::Xml(xml::Expr::parse(text, namespaces)?),
            Format::Json => Steps::Json(json::Path::parse(text)?),
            Format::X12 | Format::Edifact => Steps::Edi(edi::Path::parse(text)?),
        };
        Ok(Self { format, steps })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// It gives the same for every scope in one document.
    pub fn is_absolute(&self) -> bool {
        match &self.steps {
            Steps::Xml(expr) => expr.is_absolute(),
            Steps::Json(path) => !path.is_relative,
            Steps::Edi(path) => path.is_absolute,
        }
    }

    /// It selects parts of the body, and works nothing out.
    pub fn selects_nodes(&self) -> bool {
        !matches!(&self.steps, Steps::Xml(expr) if !expr.gives_nodes())
    }
}

/// Where a relative path starts.
#[derive(Clone, Default)]
pub struct Scope<'b>(Start<'b>);

#[derive(Clone, Default)]
enum Start<'b> {
    #[default]
    Top,
    Xml(xml::Focus),
    Json(&'b serde_json::Value),
    Edi(edi::Loop),
}

/// The whole of an XML or JSON body, or one transaction of an interchange.
pub struct Document<'b> {
    /// The root element's local name, or the transaction's type.
    pub root: Option<String>,
    pub scope: Scope<'b>,
}

pub(crate) enum Parsed<'t> {
    Xml(Xml<'t>),
    Json(Json<'t>),
    Edi(Interchange<'t>),
}

/// It is parsed when a path first needs that.
pub struct Body<'t> {
    text: &'t Text<'t>,
    parsed: OnceCell<Result<Parsed<'t>>>,
    budget: Budget,
}

impl<'t> Body<'t> {
    pub fn new(text: &'t Text<'t>) -> Self {
        Self { text, parsed: OnceCell::new(), budget: Budget::new() }
    }

    pub fn format(&self) -> Option<Format> {
        self.text.format()
    }

    pub(crate) fn parsed(&self) -> Result<&Parsed<'t>> {
        let text = self.text.as_str();
        let parse = || match self.format() {
            None => Err("the body is not XML, JSON, X12 or EDIFACT".into()),
            _ if text.len() > limits::PARSED_BYTES => {
                Err(format!("the body is over {} MiB, which is too large to parse", limits::PARSED_BYTES >> 20))
            }
            _ if self.text.is_damaged => Err("the body has bytes that are not valid in its encoding".into()),
            Some(Format::Xml) => Xml::parse(text).map(Parsed::Xml),
            Some(Format::Json) => Json::parse(text).map(Parsed::Json),
            Some(format) => Interchange::parse(text, format).map(Parsed::Edi),
        };
        self.parsed.get_or_init(parse).as_ref().map_err(Clone::clone)
    }

    /// This reads no more of XML than its first element.
    pub fn documents(&self) -> Result<Vec<Document<'_>>> {
        let whole = |root| vec![Document { root, scope: Scope::default() }];
        match self.format() {
            Some(Format::Xml) => Ok(whole(Some(xml::root_name(self.text.as_str())?))),
            Some(Format::Json) | None => Ok(whole(None)),
            Some(Format::X12 | Format::Edifact) => {
                let Parsed::Edi(interchange) = self.parsed()? else { return Ok(whole(None)) };
                let document = |(root, own)| Document { root, scope: Scope(Start::Edi(own)) };
                Ok(interchange.transactions().map(document).collect())
            }
        }
    }

    fn parsed_for(&self, path: &Path) -> Result<&Parsed<'t>> {
        match self.format() {
            Some(format) if format != path.format => {
                Err(format!("the body is {}, and the path is for {}", format.name(), path.format.name()))
            }
            _ => self.parsed(),
        }
    }

    /// A scope for each node that the path selects.
    pub fn each<'b>(&'b self, path: &Path, Scope(start): &Scope<'b>) -> Result<Vec<Scope<'b>>> {
        let starts: Vec<_> = match (self.parsed_for(path)?, &path.steps) {
            (Parsed::Xml(xml), Steps::Xml(expr)) => {
                xml.select(expr, start.xml(), &self.budget)?.into_iter().map(Start::Xml).collect()
            }
            (Parsed::Json(json), Steps::Json(path)) => json.select(path, start.json()).map(Start::Json).collect(),
            (Parsed::Edi(edi), Steps::Edi(path)) => {
                edi.select(path, start.edi(), &self.budget)?.into_iter().map(Start::Edi).collect()
            }
            _ => Vec::new(),
        };
        Ok(starts.into_iter().map(Scope).collect())
    }

    /// The text of each node, without space around it. Empty ones are left out.
    pub fn values<'b>(&'b self, path: &Path, Scope(start): &Scope<'b>) -> Result<Vec<String>> {
        let mut values = match (self.parsed_for(path)?, &path.steps) {
            (Parsed::Xml(xml), Steps::Xml(expr)) => xml.values(expr, start.xml(), &self.budget)?,
            (Parsed::Json(json), Steps::Json(path)) => {
                json.select(path, start.json()).map(|it| json.text(it)).collect()
            }
            (Parsed::Edi(edi), Steps::Edi(path)) => edi.values(path, start.edi(), &self.budget)?,
            _ => Vec::new(),
        };
        values.retain_mut(|value| {
            if value.trim().len() < value.len() {
                *value = value.trim().into();
            }
            !value.is_empty()
        });
        Ok(values)
    }

    /// The bytes with [`MASK`] for whatever the paths of its format select, or `None` if that is nothing.
    pub fn masked(&self, paths: &[&Path]) -> Result<Option<Vec<u8>>> {
        let mut ranges = Vec::new();
        for path in paths.iter().filter(|path| self.format().is_none_or(|format| format == path.format)) {
            match (self.parsed()?, &path.steps) {
                (Parsed::Xml(xml), Steps::Xml(expr)) => ranges.extend(xml.ranges(expr, &self.budget)?),
                (Parsed::Json(json), Steps::Json(path)) => ranges.extend(json.ranges(path)),
                (Parsed::Edi(edi), Steps::Edi(path)) => ranges.extend(edi.ranges(path, &self.budget)?),
                _ => {}
            }
        }
        let mask = if self.format() == Some(Format::Json) { &format!("\"{MASK}\"") } else { MASK };
        Ok((!ranges.is_empty()).then(|| self.text.replaced(ranges, mask)))
    }
}

impl<'b> Start<'b> {
    fn xml(&self) -> Option<xml::Focus> {
        if let Self::Xml(node) = self { Some(*node) } else { None }
    }

    fn json(&self) -> Option<&'b serde_json::Value> {
        if let Self::Json(value) = self { Some(value) } else { None }
    }

    fn edi(&self) -> Option<&edi::Loop> {
        if let Self::Edi(own) = self { Some(own) } else { None }
    }
}
