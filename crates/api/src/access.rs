//! Users, groups, tokens and the audit log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::words;

/// Values that views' row filters can name, such as `$partner`.
pub type Attributes = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rights {
    /// Everything. Only an admin grants rights, defines channels, erases, and reads the audit log.
    pub admin: bool,
    /// Reads all data but message bodies, and deploys.
    pub designer: bool,
    /// Reads all data but message bodies, mends rejects, closes instances and runs upkeep.
    pub operator: bool,
    /// Lets a designer or an operator read message bodies.
    pub bodies: bool,
    /// The views that may be read.
    pub views: Vec<String>,
    /// The activities that events may be sent for. `ServiceInstance` stands for messages and traces.
    pub write: Vec<String>,
}

/// Who is asking.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Me {
    pub name: String,
    /// False for a token that stands for nobody.
    pub is_user: bool,
    pub email: Option<String>,
    pub has_password: bool,
    /// With those of the groups. An admin has every flag.
    pub rights: Rights,
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub attributes: Attributes,
}

/// Adds a user, or changes the one of that name. What is left out stays.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UserChange {
    pub name: String,
    /// It ends the user's sign-ins.
    pub password: Option<String>,
    /// Empty text removes it.
    pub email: Option<String>,
    pub groups: Option<Vec<String>>,
    pub rights: Option<Rights>,
    #[schema(value_type = Option<HashMap<String, Vec<String>>>)]
    pub attributes: Option<Attributes>,
    pub disabled: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub name: String,
    pub email: Option<String>,
    /// Those that an admin gave.
    pub groups: Vec<String>,
    /// Those that follow from the OpenID provider's groups.
    pub mapped_groups: Vec<String>,
    /// Without those of the groups.
    pub rights: Rights,
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub attributes: Attributes,
    pub disabled: bool,
    /// The user signs in through the OpenID provider, and has no password.
    pub from_provider: bool,
    pub has_password: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Users {
    pub users: Vec<User>,
}

/// Sending one replaces the group of that name.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub name: String,
    #[serde(default)]
    pub rights: Rights,
    /// Members get these values too.
    #[serde(default)]
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub attributes: Attributes,
    /// Whoever the OpenID provider puts in one of these is a member.
    #[serde(default)]
    pub provider_groups: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Groups {
    pub groups: Vec<Group>,
}

/// Names what to delete.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Naming {
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    pub old: String,
    pub new: String,
}

/// One to which an admin gives rights stands for nobody. Any other stands for its user, and never has more rights.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewToken {
    /// What it is for. The audit log shows it.
    pub name: Option<String>,
    /// A user who gives none gets a token with all of their rights.
    pub rights: Option<Rights>,
    /// Only an admin gives these.
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub attributes: Attributes,
    /// Such as `90 days` or `never`. `1 year` by default, but at most `30 days` for a user of the OpenID provider.
    pub expires_in: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub number: u64,
    pub name: String,
    /// The user that it stands for.
    pub user: Option<String>,
    /// Null if it has all of its user's.
    pub rights: Option<Rights>,
    #[schema(value_type = HashMap<String, Vec<String>>)]
    pub attributes: Attributes,
    pub created_at: String,
    pub expires_at: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CreatedToken {
    /// The secret. The server keeps only its hash.
    pub token: String,
    pub about: Token,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Tokens {
    /// All of them for an admin, and otherwise the caller's own.
    pub tokens: Vec<Token>,
}

words! {
    Action {
        /// A deployment or a rollback.
        #[default]
        Deploy = "deploy",
        /// A change to a user, a group, a token or a feed.
        Grant = "grant",
        Replay = "replay",
        Discard = "discard",
        Close = "close",
        Erase = "erase",
        /// Also a search in bodies, a trial on a stored message, a backfill, and a list with rejected messages.
        ReadBody = "read-body",
        /// A change to an alert.
        Alert = "alert",
        SignIn = "sign-in",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub number: u64,
    pub at: String,
    pub who: String,
    /// Where the request came from.
    pub address: String,
    pub action: Action,
    pub what: String,
    /// `done`, `failed`, or `started` if the server stopped meanwhile.
    pub outcome: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    #[param(inline)]
    pub action: Option<Action>,
    /// A part of who did it or of what was done, or an erased ID.
    pub q: Option<String>,
    /// The `next` of the page before.
    pub before: Option<u64>,
    /// 100 by default, at most 10,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    /// Newest first.
    pub entries: Vec<AuditEntry>,
    pub next: Option<u64>,
}
