//! Views as they were written. They name items by text, which holds through renames because old names stay.
//!
//! The types serialise to the shape of the TOML. Whether the names fit the activity is for the query layer to check.

pub(super) mod read;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use milepost_api::{Pivot, Scope};
use serde::{Deserialize, Serialize};

use super::{Activity, ActivityNo};
use crate::names::{quote, same_name, suggest};
use crate::time::DAY_MICROS;
use crate::time_level::TimeLevel;

/// Things under names that ignore case, in the order in which they were defined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Named<T>(IndexMap<String, T>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub description: String,
    pub zone: String,
    pub facets: BTreeMap<ActivityNo, Facet>,
}

/// What a view shows of one activity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facet {
    /// `None` shows every item.
    pub show: Option<Vec<String>>,
    /// A SQL condition.
    pub rows: Option<String>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub aliases: Named<String>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub groups: Named<Vec<String>>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub durations: Named<Duration>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub dimensions: Named<Dimension>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub measures: Named<String>,
    /// Tiles of the view's dashboard.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub layouts: Named<Layout>,
    /// BAM's real-time aggregations, which SQL has as tables.
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub aggregations: Named<Layout>,
    /// Stands for `VIEW_ViewACTIVITY` in BizTalk's names.
    pub bam_name: Option<String>,
    /// What those names call its cubes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bam_cubes: Vec<String>,
}

/// A pivot that is part of a view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub dimensions: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub across: Vec<String>,
    pub measures: Vec<String>,
    pub window: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Duration {
    pub from: String,
    pub to: Option<String>,
    pub unit: Unit,
    /// An active instance that has not reached `to` counts up to now.
    pub so_far: bool,
    pub calendar: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Seconds,
    Minutes,
    Hours,
    Days,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Dimension {
    Data { items: Vec<String> },
    Time { time: String, levels: Vec<TimeLevel> },
    Ranges { number: String, ranges: Vec<Range> },
    Progress { progress: Vec<Stage> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub name: String,
    pub from: Option<serde_json::Number>,
    pub to: Option<serde_json::Number>,
}

/// SQL has schemas of these names, so no view can.
pub const RESERVED: [&str; 4] = ["public", "information_schema", "tracking", "dbo"];

/// The member for a number that is in no range.
pub const OUT_OF_RANGE: &str = "(Out of range)";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    /// Only a leaf's milestone is tested, so other stages need none.
    pub at: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<Stage>,
}

/// Names one part of a view, such as `Sales.Order.measures.Revenue`.
pub fn place(view: &str, activity: &str, part: &str) -> String {
    format!("{view}.{activity}.{part}")
}

impl Facet {
    /// What stands between `bam_` and `_View` in SQL.
    pub fn name_in_bam(&self, view: &str, activity: &Activity) -> String {
        self.bam_name.clone().unwrap_or_else(|| format!("{view}_View{}", activity.name()))
    }

    /// The names of its aliases, groups and durations.
    pub fn own_columns(&self) -> impl Iterator<Item = &str> {
        self.aliases.0.keys().chain(self.groups.0.keys()).chain(self.durations.0.keys()).map(String::as_str)
    }
}

impl Layout {
    pub fn pivot(&self) -> Pivot {
        let Self { dimensions, across, measures, window } = self.clone();
        Pivot { dimensions, across, measures, scope: Scope { window, ..Scope::default() }, ..Pivot::default() }
    }
}

impl Unit {
    pub const ALL: [Self; 4] = [Self::Seconds, Self::Minutes, Self::Hours, Self::Days];

    pub fn name(self) -> &'static str {
        ["seconds", "minutes", "hours", "days"][self as usize]
    }

    pub fn micros(self) -> i64 {
        [1_000_000, 60_000_000, 3_600_000_000, DAY_MICROS][self as usize]
    }
}

impl Default for View {
    fn default() -> Self {
        Self { description: String::new(), zone: "UTC".into(), facets: BTreeMap::new() }
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T> Named<T> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.iter().map(|(name, part)| (&**name, part))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0.keys().position(|own| same_name(own, name))
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        Some(&self.0[self.position(name)?])
    }

    /// Replaces any of that name.
    pub fn insert(&mut self, name: &str, part: T) {
        match self.position(name) {
            Some(at) => self.0[at] = part,
            None => _ = self.0.insert(name.into(), part),
        }
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| keep(name));
    }

    /// With its name as defined. `kind` is the word for it in the error.
    pub fn named(&self, kind: &str, name: &str) -> Result<(&str, &T), String> {
        let unknown = || format!("unknown {kind} {}; {}", quote(name), suggest(name, self.iter().map(|it| it.0)));
        self.iter().find(|(own, _)| same_name(own, name)).ok_or_else(unknown)
    }

    pub(super) fn missing_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        self.iter().map(|(name, _)| name).filter(|name| other.get(name).is_none())
    }
}
