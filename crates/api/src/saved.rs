//! Searches and pivot layouts that are kept under a name.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Pivot, Search, words};

words! {
    /// How a dashboard shows a pivot.
    Chart {
        #[default]
        Bars = "bars",
        Stacked = "stacked",
        Lines = "lines",
        Table = "table",
    }
}

/// Exactly one of `search` and `pivot`. A pivot is a tile of its view's dashboard, or without a view its activity's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Saving {
    pub name: String,
    pub view: Option<String>,
    pub activity: String,
    pub search: Option<Search>,
    pub pivot: Option<Pivot>,
    #[serde(default)]
    pub chart: Chart,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Saved {
    pub number: u64,
    /// Null for one of a view's `layouts`, which only a deployment changes.
    pub saved_at: Option<String>,
    /// What a designer or an operator saves is shared. What a reader saves is theirs alone.
    pub shared: bool,
    pub content: Saving,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SavedList {
    /// The deployed ones, then the others in the order in which their names were first saved.
    pub saved: Vec<Saved>,
}
