//! Signing in to the portal.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// A token or a sign-in code. With `user`, the password; with `provider`, the secret of the start.
    pub secret: String,
    pub user: Option<String>,
    pub provider: Option<ProviderReply>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInWays {
    /// The OpenID provider's host, if there is one.
    pub provider: Option<String>,
}

/// The browser keeps `secret` and goes to `url`. The provider sends it back to `/signed-in`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ProviderStart {
    pub url: String,
    pub secret: String,
}

/// From the query string of `/signed-in`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProviderReply {
    pub code: String,
    pub state: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignedIn {
    /// Send it as `Milepost-Proof` with each request. The cookie is void without it.
    pub proof: String,
    pub expires_at: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInCode {
    /// It signs in once, with the rights of whoever asked for it.
    pub code: String,
    pub expires_at: String,
}

/// Opens the portal signed in. Browsers send a fragment to no server, so no log holds the secret.
pub fn sign_in_link(url: &str, secret: &str) -> String {
    format!("{url}/#sign-in={secret}")
}
