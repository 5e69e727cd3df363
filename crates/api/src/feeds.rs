//! Feeds: secret addresses from which Excel, Power BI and the like fetch a query's current result.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Pivot, Search};

/// Exactly one of `search`, `pivot` and `sql`. The first two need `activity`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FeedQuery {
    pub view: Option<String>,
    pub activity: Option<String>,
    /// Its `limit`, `after`, `offset` and `now` are dropped.
    pub search: Option<Search>,
    pub pivot: Option<Pivot>,
    pub sql: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFeed {
    /// What it is for.
    pub name: String,
    pub query: FeedQuery,
    /// Such as `90 days`. By default never, or 30 days for a user of the OpenID provider.
    pub expires_in: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Feed {
    pub number: u64,
    pub name: String,
    /// It serves what this user or token may read at the time.
    pub maker: String,
    pub query: FeedQuery,
    pub created_at: String,
    pub expires_at: Option<String>,
    /// It has not expired, and its maker is still let in.
    pub works: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedFeed {
    /// It needs no token, and is not shown again. It ends in `.csv`; `.parquet`, `.xlsx` and `.json` work too.
    pub url: String,
    pub about: Feed,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Feeds {
    /// The caller's own, or for an admin all. Oldest first.
    pub feeds: Vec<Feed>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FeedOptions {
    /// Gives CSV as `raw-csv`, for tools that run no formulas.
    pub raw: Option<bool>,
}
