//! Deploying and reading definitions.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Matches, Pivot, Pivoted, Search, ViewActivity};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Deploy {
    /// Applied in order, all or none.
    pub files: Vec<File>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: String,
    pub text: String,
}

/// BizTalk's files: BAM definition XML, BAM workbooks and tracking profiles. TOML passes unchanged.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Convert {
    pub files: Vec<Upload>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    pub name: String,
    pub base64: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Converted {
    /// As TOML, ready to deploy.
    pub files: Vec<File>,
    /// What was not carried over, or works differently. Each starts with its file's name.
    pub notes: Vec<String>,
}

/// A deployment to try on the stored data.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Preview {
    pub files: Vec<File>,
    pub view: Option<String>,
    /// What to look at, under its name in `files`. Without it, only the changes come back.
    pub activity: Option<String>,
    pub search: Option<Search>,
    pub pivot: Option<Pivot>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Previewed {
    pub changes: Vec<String>,
    pub shown: Option<ViewActivity>,
    /// A change of `take` or `reuse_after` does not show here or in `pivot`, since it needs the events.
    pub matches: Option<Matches>,
    pub pivot: Option<Pivoted>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FileError {
    pub file: String,
    pub line: u64,
    /// Where the mistake starts, in bytes of the file's text.
    pub offset: usize,
    pub length: usize,
    pub message: String,
    pub remedy: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rollback {
    pub version: u64,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Deployed {
    /// The version now in force.
    pub version: u64,
    /// Empty when the definitions already said the same.
    pub changes: Vec<String>,
    /// What was asked for and not done.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Versions {
    /// Oldest first.
    pub versions: Vec<Version>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Version {
    pub version: u64,
    pub deployed_at: String,
    /// The files' names, or the version that was restored.
    pub origin: String,
    pub changes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ExportQuery {
    /// The current one by default.
    pub version: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Activities {
    pub activities: Vec<Activity>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Activity {
    pub name: String,
    /// It still answers to these.
    pub former_names: Vec<String>,
    pub description: String,
    pub zone: Option<String>,
    /// It is message tracking's own activity, which is listed once it has data.
    pub built_in: bool,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Item {
    pub name: String,
    /// It still takes events under these.
    pub former_names: Vec<String>,
    /// `milestone`, `text`, `integer`, `decimal`, `float` or `boolean`.
    #[serde(rename = "type")]
    pub kind: String,
    pub key: bool,
}
