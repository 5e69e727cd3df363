//! Notes that ask for help with an instance.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    pub activity: String,
    /// The instance's ID, or one of its tokens.
    pub id: String,
    /// For a reused ID, the run that was under way at this time. The latest by default.
    pub at: Option<String>,
    pub text: String,
    /// A user's own name replaces it.
    #[serde(default)]
    pub author: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Note {
    pub number: u64,
    pub activity: String,
    pub id: String,
    /// When the instance starts. With `id`, this names it even if the ID is used again.
    pub first_at: String,
    pub text: String,
    pub author: String,
    pub written_at: String,
    /// Null while it still asks for help.
    pub resolved_at: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct NotesQuery {
    /// Only those on this activity.
    pub activity: Option<String>,
    /// Only those on this instance, by its ID or a token. It needs `activity`.
    pub id: Option<String>,
    /// For a reused ID, the run that was under way at this time.
    pub at: Option<String>,
    /// Only those that are not resolved.
    pub open: Option<bool>,
    /// 100 by default, at most 10,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Notes {
    /// Newest first.
    pub notes: Vec<Note>,
    /// How many match in all.
    pub total: u64,
}
