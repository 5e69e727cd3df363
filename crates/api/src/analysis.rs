//! Pivots, searches and process maps over what a view shows of one activity.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Column, Scalar, TableFormat, words};

/// Exactly one of: `all`, `any`, `not`, `sql`, or `field` with `op` and mostly `value`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(no_recursion)]
pub struct Filter {
    pub all: Option<Vec<Filter>>,
    pub any: Option<Vec<Filter>>,
    /// Every instance that this filter does not match, those with empty values included.
    pub not: Option<Box<Filter>>,
    /// A SQL condition over the view's columns.
    pub sql: Option<String>,
    /// A column, a dimension's level, or `_path` for the milestones passed.
    pub field: Option<String>,
    pub op: Option<Operator>,
    /// A list for `in` and for `_path`.
    pub value: Option<Scalar>,
}

words! {
    /// An empty value matches only `empty`.
    Operator {
        #[default]
        Equal = "=",
        NotEqual = "!=",
        Less = "<",
        AtMost = "<=",
        Greater = ">",
        AtLeast = ">=",
        In = "in",
        /// This and the next three ignore case.
        Contains = "contains",
        NotContains = "not-contains",
        StartsWith = "starts-with",
        EndsWith = "ends-with",
        /// From a span such as `2 days` ago up to now.
        InLast = "in-last",
        BeforeLast = "before-last",
        Empty = "empty",
        NotEmpty = "not-empty",
    }
}

/// Levels of dimensions, each with one member or a list of them. Null is the empty member.
pub type Members = IndexMap<String, Scalar>;

/// Which instances count. By default, all that the view shows.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    #[serde(default)]
    #[schema(value_type = HashMap<String, Scalar>)]
    pub slices: Members,
    pub filter: Option<Filter>,
    /// Leaves out completed instances whose last event is older than this, such as `1 hour`.
    pub window: Option<String>,
    /// The time that windows, ages and `in-last` count from. A reply's `now` repeats its answer.
    pub now: Option<String>,
    /// Replaces the view's time zone, or UTC, for days, months and times with no offset.
    pub zone: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pivot {
    /// Not needed if the path names it, or the view has only one.
    pub activity: Option<String>,
    /// Dimensions, levels such as `When.month`, or columns.
    pub dimensions: Vec<String>,
    /// More of the same, for a table's columns. They follow `dimensions`, and are totalled on their own.
    pub across: Vec<String>,
    /// The view's measures, or any such as `sum(Amount)`. All of the view's by default.
    pub measures: Vec<String>,
    pub scope: Scope,
    /// Adds total rows, and a last column `_totalled` in which bit N is set if the row totals column N.
    pub subtotals: bool,
    /// Gives exact medians and percentiles at any size. Formats other than JSON always do.
    pub exact: bool,
    pub format: TableFormat,
}

/// A pivot's result in the format `json`: the dimensions' columns, then the measures.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Pivoted {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Scalar>>,
    /// How many of the dimensions' columns, from the last, came from `across`.
    pub across: usize,
    /// The order of a table's columns: one row's position for each different combination of the `across` levels.
    pub across_order: Vec<usize>,
    pub measures: Vec<MeasureNote>,
    /// The instances counted.
    pub instances: u64,
    /// Instances in scope that were left out because they have not begun.
    pub orphans: u64,
    pub now: String,
}

/// What a reader must know about one measure.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MeasureNote {
    pub name: String,
    /// For a duration, such as `hours` or `working days`.
    pub unit: Option<String>,
    /// For a duration, the active instances that have none yet.
    pub omitted_open: Option<u64>,
    /// Set if the figures are approximate: each value that went into them is off by at most this fraction.
    pub relative_error: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// Not needed if the path names it, or the view has only one.
    pub activity: Option<String>,
    /// All by default.
    pub columns: Vec<String>,
    pub scope: Scope,
    /// Drills through: the members of a pivot's row, less the totalled ones. Give that pivot's scope too.
    #[schema(value_type = Option<HashMap<String, Scalar>>)]
    pub cell: Option<Members>,
    /// Columns, each with `-` in front for descending. Empty values come last. `-_first_at` by default.
    pub sort: Vec<String>,
    /// For JSON, 100 by default and at most 10,000. Other formats give every match by default.
    pub limit: Option<usize>,
    /// The `next` of the page before. The rest of the request stays the same.
    pub after: Option<String>,
    /// How many matches to skip. Unlike `after`, it can miss or repeat rows between pages while events arrive.
    pub offset: Option<usize>,
    pub format: TableFormat,
}

/// One page of a search in the format `json`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Matches {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Scalar>>,
    /// All matches. Only the first page has it.
    pub total: Option<u64>,
    pub next: Option<String>,
    pub now: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct MapQuery {
    /// How many of the commonest paths to give: 10 by default.
    pub paths: Option<usize>,
    /// Gives exact medians at any size.
    pub exact: Option<bool>,
}

/// Which milestone directly follows which, among the instances that have begun.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ProcessMap {
    /// The most frequent first, as are edges, paths and waiting places.
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    pub paths: Vec<Path>,
    /// How many different paths there are.
    pub path_count: u64,
    pub waiting: Vec<Waiting>,
    pub instances: u64,
    /// Instances in scope that were left out because they have not begun.
    pub orphans: u64,
    /// Set if the medians are approximate: each wait that went into them is off by at most this fraction.
    pub relative_error: Option<f64>,
    pub now: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Step {
    pub name: String,
    /// Repeats included.
    pub count: u64,
    /// The instances that passed it.
    pub instances: u64,
    /// The instances whose first step it is.
    pub starts: u64,
    /// The completed instances whose last step it is.
    pub ends: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Edge {
    pub from: String,
    pub to: String,
    /// Repeats included.
    pub count: u64,
    pub median_seconds: f64,
    pub mean_seconds: f64,
    pub p95_seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Path {
    pub steps: Vec<String>,
    pub count: u64,
    /// Those among them that are still active.
    pub active: u64,
}

/// The active instances that have the same last step.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Waiting {
    /// Null for those that have passed none.
    pub step: Option<String>,
    pub count: u64,
    /// How long they have been there.
    pub mean_seconds: f64,
    pub longest_seconds: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Views {
    pub views: Vec<View>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct View {
    pub name: String,
    pub description: String,
    pub zone: String,
    pub activities: Vec<ViewActivity>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ViewActivity {
    pub name: String,
    pub columns: Vec<Column>,
    /// The unit of each column that is a duration.
    pub units: IndexMap<String, String>,
    pub dimensions: Vec<Dimension>,
    pub measures: Vec<Measure>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Dimension {
    pub name: String,
    /// `data`, `time`, `range` or `progress`.
    #[serde(rename = "type")]
    pub kind: String,
    /// As a pivot takes them, outermost first.
    pub levels: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Measure {
    pub name: String,
    pub formula: String,
    pub unit: Option<String>,
}
