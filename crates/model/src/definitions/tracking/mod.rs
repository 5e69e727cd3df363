//! Profiles and the services' settings as they were written. The types serialise to the shape of the TOML.

pub(super) mod read;

use indexmap::IndexMap;
use milepost_content::{Format, Namespaces, Path};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub activity: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub on: On,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Source>,
    pub each: Option<Origin>,
    pub id: Term,
    pub at: Option<Term>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub begin: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub underway: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub end: bool,
    pub milestone: Option<String>,
    /// Each is a join, so that a list of them cannot be taken for one.
    #[serde(rename = "continue", default, skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<Term>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub data: IndexMap<String, Term>,
}

/// An empty list takes anything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct On {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub service: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kind: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub direction: Vec<String>,
    #[serde(rename = "type", skip_serializing_if = "Vec::is_empty")]
    pub message_type: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stage: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub root: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Related {
    pub activity: String,
    pub id: Term,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Term {
    Constant(String),
    Join(Vec<Term>),
    Source(Source),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    #[serde(flatten)]
    pub origin: Origin,
    /// How a time is written, as for `strptime`.
    pub format: Option<String>,
    /// Decimal places that a number implies.
    pub places: Option<u32>,
    /// Only a condition has these two.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub is: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub is_not: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Xpath(String),
    Jsonpath(String),
    X12(String),
    Edifact(String),
    Property(String),
    Field(String),
    Join(Vec<Term>),
}

/// What it leaves out is as for all services.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Service {
    pub events: Option<bool>,
    pub bodies: Option<bool>,
    pub properties: Option<KeptProperties>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KeptProperties {
    All,
    #[serde(untagged)]
    Named(Vec<String>),
}

impl Profile {
    pub fn new(activity: &str, on: On, id: Term) -> Self {
        let (description, when, each, at, milestone, tokens, related, data) = Default::default();
        let (activity, [begin, underway, end]) = (activity.into(), [false; 3]);
        Self { activity, description, on, when, each, id, at, begin, underway, end, milestone, tokens, related, data }
    }
}

impl From<Origin> for Source {
    fn from(origin: Origin) -> Self {
        Self { origin, format: None, places: None, is: Vec::new(), is_not: Vec::new() }
    }
}

impl KeptProperties {
    pub fn names(&self) -> Option<&[String]> {
        if let Self::Named(names) = self { Some(names) } else { None }
    }
}

impl Origin {
    pub fn path(&self, namespaces: &Namespaces) -> Result<Path, String> {
        self.written().and_then(|(format, text)| Path::parse(format, text, namespaces))
    }

    pub fn each(&self, namespaces: &Namespaces) -> Result<Path, String> {
        self.path(namespaces).and_then(of_nodes)
    }

    pub fn mask(&self) -> Result<Path, String> {
        self.written().and_then(|(format, text)| Path::parse_mask(format, text)).and_then(of_nodes)
    }

    fn written(&self) -> Result<(Format, &str), String> {
        match self {
            Self::Xpath(text) => Ok((Format::Xml, text)),
            Self::Jsonpath(text) => Ok((Format::Json, text)),
            Self::X12(text) => Ok((Format::X12, text)),
            Self::Edifact(text) => Ok((Format::Edifact, text)),
            _ => Err("this is no part of a body; use xpath, jsonpath, x12 or edifact".into()),
        }
    }
}

fn of_nodes(path: Path) -> Result<Path, String> {
    let wrong = || "the XPath works out a value; write one that selects elements or attributes".into();
    Some(path).filter(Path::selects_nodes).ok_or_else(wrong)
}
