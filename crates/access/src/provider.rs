//! Signing in through an OpenID Connect provider, by the authorisation code flow with PKCE.
//!
//! The server keeps nothing between the two steps. The browser holds one secret, from which the state, the nonce and
//! the PKCE verifier follow, so a code is of use only to the browser that asked for it.

use std::time::Duration;

use milepost_api::{Attributes, ProviderReply, ProviderStart};
use milepost_engine::{Error, Result};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm,
    CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ureq::tls::{RootCerts, TlsConfig};

use crate::directory::{Provided, checked_attributes};
use crate::secrets::{hash, new_secret};
use crate::{Access, Credential};

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct OtherClaims(Map<String, Value>);

impl AdditionalClaims for OtherClaims {}

pub struct Provider {
    pub issuer: String,
    pub client: String,
    pub secret: Option<String>,
    /// Besides `openid`, `profile` and `email`.
    pub scopes: Vec<String>,
    /// Dots lead into nested claims.
    pub groups_claim: String,
    /// Each attribute's name, and its claim.
    pub attribute_claims: Vec<(String, String)>,
}

/// For calls to other servers. It follows no redirect, which could lead a secret anywhere.
pub fn outbound_agent() -> ureq::Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let config = ureq::Agent::config_builder().tls_config(tls).http_status_as_error(false).max_redirects(0);
    config.user_agent("Milepost").timeout_global(Some(Duration::from_secs(15))).build().into()
}

fn call(request: HttpRequest) -> std::result::Result<HttpResponse, ureq::Error> {
    let (head, body) = request.into_parts();
    let reply = match body.is_empty() {
        true => outbound_agent().run(ureq::http::Request::from_parts(head, ())),
        false => outbound_agent().run(ureq::http::Request::from_parts(head, body)),
    };
    let (head, mut body) = reply?.into_parts();
    Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
}

fn failed(error: impl Into<anyhow::Error>) -> Error {
    Error::Invalid(format!("signing in through the OpenID provider failed: {:#}", error.into()))
}

fn derived(secret: &str, purpose: &str) -> String {
    hex::encode(hash(&format!("{purpose} {secret}")))
}

fn texts(claims: &Value, name: &str) -> Vec<String> {
    let found = claims.get(name).or_else(|| name.split('.').try_fold(claims, |claims, key| claims.get(key)));
    let values =
        found.map(|found| found.as_array().map_or(std::slice::from_ref(found), Vec::as_slice)).unwrap_or_default();
    values
        .iter()
        .filter_map(|value| value.as_str().map(String::from).or(value.as_number().map(ToString::to_string)))
        .collect()
}

impl Provider {
    pub fn check(&self) -> anyhow::Result<()> {
        let is_local = matches!(self.host().as_deref(), Some("localhost" | "127.0.0.1" | "[::1]"));
        anyhow::ensure!(
            self.issuer.starts_with("https://") || is_local,
            "the OpenID issuer must be an https:// address"
        );
        checked_attributes(self.attribute_claims.iter().map(|(name, _)| (name.clone(), Vec::new())).collect())?;
        Ok(())
    }

    pub fn host(&self) -> Option<String> {
        IssuerUrl::new(self.issuer.clone()).ok()?.url().host_str().map(String::from)
    }

    /// Asked afresh each time, so that new keys are known at once.
    fn client(&self, public_url: &str) -> Result<Client> {
        let metadata = CoreProviderMetadata::discover(&IssuerUrl::new(self.issuer.clone()).map_err(failed)?, &call)
            .map_err(failed)?;
        let client = CoreClient::from_provider_metadata(
            metadata,
            ClientId::new(self.client.clone()),
            self.secret.clone().map(ClientSecret::new),
        );
        Ok(client.set_redirect_uri(RedirectUrl::new(format!("{public_url}/signed-in")).map_err(failed)?))
    }

    fn start(&self, public_url: &str) -> Result<ProviderStart> {
        let (client, secret) = (self.client(public_url)?, new_secret());
        let (state, nonce) = (CsrfToken::new(derived(&secret, "state")), Nonce::new(derived(&secret, "nonce")));
        let challenge =
            PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(derived(&secret, "verifier")));
        let scopes = ["profile", "email"].map(String::from).into_iter().chain(self.scopes.clone()).map(Scope::new);
        let request = client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce);
        Ok(ProviderStart { url: request.add_scopes(scopes).set_pkce_challenge(challenge).url().0.into(), secret })
    }

    /// Those of the ID token, over those of the user info.
    fn claims(&self, public_url: &str, reply: &ProviderReply, secret: &str) -> Result<Value> {
        if reply.state != derived(secret, "state") {
            return Err(Error::Invalid("this sign-in was not started in this browser tab; start it again".into()));
        }
        let client = self.client(public_url)?;
        let exchange = client.exchange_code(AuthorizationCode::new(reply.code.clone())).map_err(failed)?;
        let tokens = exchange
            .set_pkce_verifier(PkceCodeVerifier::new(derived(secret, "verifier")))
            .request(&call)
            .map_err(failed)?;
        let id_token = tokens.id_token().ok_or_else(|| failed(anyhow::anyhow!("it gave no ID token")))?;
        let id_token: IdToken<
            OtherClaims,
            CoreGenderClaim,
            CoreJweContentEncryptionAlgorithm,
            CoreJwsSigningAlgorithm,
        > = id_token.to_string().parse().map_err(failed)?;
        let own =
            id_token.claims(&client.id_token_verifier(), &Nonce::new(derived(secret, "nonce"))).map_err(failed)?;
        let mut claims = Map::new();
        if let Ok(request) = client.user_info(tokens.access_token().clone(), Some(own.subject().clone())) {
            let info: UserInfoClaims<OtherClaims, CoreGenderClaim> = request.request(&call).map_err(failed)?;
            claims = serde_json::to_value(info).and_then(serde_json::from_value).map_err(failed)?;
        }
        claims.extend(serde_json::to_value(own).and_then(serde_json::from_value::<Map<_, _>>).map_err(failed)?);
        Ok(claims.into())
    }
}

impl Access {
    fn need_provider(&self) -> Result<&Provider> {
        self.provider
            .as_ref()
            .ok_or_else(|| Error::NotFound("this server has no OpenID provider; see `serve --oidc-issuer`".into()))
    }

    /// Anyone can ask, and each start holds a thread while the provider answers. The throttle bounds how many do.
    pub fn start_with_provider(&self, address: std::net::IpAddr) -> Result<ProviderStart> {
        let provider = self.need_provider()?;
        let started =
            self.throttle.attempt(address, None, self.engine.now(), || provider.start(&self.public_url).map(Some))?;
        started.ok_or_else(|| Error::internal("a start gave nothing"))
    }

    pub(crate) fn by_provider(&self, reply: &ProviderReply, secret: &str) -> Result<Credential> {
        let provider = self.need_provider()?;
        let claims = provider.claims(&self.public_url, reply, secret)?;
        let first = |name: &str| texts(&claims, name).into_iter().next();
        let (subject, email) =
            (first("sub").unwrap_or_default(), first("email").filter(|_| claims["email_verified"] != false));
        let name = first("preferred_username").or(email.clone()).unwrap_or_else(|| subject.clone());
        let attributes: Attributes =
            provider.attribute_claims.iter().map(|(name, claim)| (name.clone(), texts(&claims, claim))).collect();
        let (identity, groups) = ([provider.issuer.clone(), subject], texts(&claims, &provider.groups_claim));
        self.admit(name.trim(), email, Provided { identity, groups, attributes: checked_attributes(attributes)? })
    }
}
