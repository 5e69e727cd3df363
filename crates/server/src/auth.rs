//! Finds who is asking, and holds each route to its rule.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE};
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use milepost_access::{Credential, Secrets};
use milepost_engine::{Caller, Error};
use milepost_model::tracking;
use milepost_query::Queries;

use crate::App;
use crate::problem::{Problem, Result};

/// Who may call a route. What they then get is narrowed to their views by the queries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rule {
    Open,
    Known,
    Reader,
    /// Leaves notes, saved searches and alerts. A token for a view only reads.
    Keeper,
    Writer,
    Tracker,
    Staff,
    Bodies,
    Designer,
    Operator,
    Admin,
}

impl Rule {
    /// Its word in the OpenAPI description, and who it lets in.
    pub(crate) fn described(self) -> (&'static str, &'static str) {
        match self {
            Self::Open => ("open", "anyone"),
            Self::Known => ("known", "anyone with a token or a sign-in"),
            Self::Reader => ("reader", "a reader of some view, a designer or an operator"),
            Self::Keeper => ("keeper", "a user who reads some view, a designer or an operator"),
            Self::Writer => ("writer", "a writer of some activity"),
            Self::Tracker => ("tracker", "a writer of ServiceInstance"),
            Self::Staff => ("staff", "a designer or an operator"),
            Self::Bodies => ("bodies", "a designer or an operator with the right to read bodies"),
            Self::Designer => ("designer", "a designer"),
            Self::Operator => ("operator", "an operator"),
            Self::Admin => ("admin", "an admin"),
        }
    }
}

/// A request that has passed its route's rule.
#[derive(Clone)]
pub(crate) struct Asker {
    pub(crate) app: Arc<App>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) credential: Credential,
    pub(crate) address: IpAddr,
}

impl<S: Sync> FromRequestParts<S> for Asker {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Ok(parts.extensions.remove().ok_or_else(|| Error::internal("an open route asks who is calling"))?)
    }
}

/// Where a request comes from.
pub(crate) struct Origin(pub(crate) IpAddr);

impl Origin {
    fn of(app: &App, headers: &HeaderMap, extensions: &Extensions) -> Self {
        // Only the last entry is the proxy's own. The client can write the others.
        let list = headers.get_all("x-forwarded-for").iter().next_back().filter(|_| app.is_behind_proxy);
        let last = list.and_then(|list| list.to_str().ok()?.rsplit(',').next()).map(str::trim);
        let forwarded = last.and_then(|last| last.parse().ok().or(last.parse::<SocketAddr>().ok().map(|it| it.ip())));
        let peer = extensions.get::<ConnectInfo<SocketAddr>>().map(|ConnectInfo(peer)| peer.ip());
        Self(forwarded.or(peer).unwrap_or(IpAddr::from([0; 4])))
    }
}

impl FromRequestParts<Arc<App>> for Origin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        Ok(Self::of(app, &parts.headers, &parts.extensions))
    }
}

impl Asker {
    pub(crate) fn queries(&self) -> Queries {
        self.app.admins_queries.for_caller(self.caller.clone())
    }

    pub(crate) fn need(&self, rule: Rule) -> Result<()> {
        let (caller, rights) = (&self.caller, &self.caller.rights);
        let is_allowed = match rule {
            Rule::Open | Rule::Known => true,
            Rule::Reader => caller.reads_all() || !rights.views.is_empty(),
            Rule::Keeper => caller.reads_all() || (caller.is_user && !rights.views.is_empty()),
            Rule::Writer => rights.admin || !rights.write.is_empty(),
            Rule::Tracker => caller.writes(self.app.engine.state().definitions().activity(tracking::ACTIVITY)),
            Rule::Staff => caller.reads_all(),
            Rule::Bodies => caller.reads_bodies(),
            Rule::Designer => rights.designer,
            Rule::Operator => rights.operator,
            Rule::Admin => rights.admin,
        };
        let refusal = || Error::Forbidden(format!("this is for {}; ask an admin for the right", rule.described().1));
        Ok(if is_allowed { Ok(()) } else { Err(refusal()) }?)
    }

    /// Runs work that uses the disk or the network, off the async threads.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&App, &Self) -> milepost_engine::Result<T> + Send + 'static,
    ) -> Result<T> {
        let asker = self.clone();
        self.app.blocking(move |app| work(app, &asker)).await
    }
}

pub(crate) fn secrets_in(headers: &HeaderMap, cookie_name: &str) -> Option<Secrets> {
    // Other programs on this host may have set cookies that are not ASCII.
    let pairs = headers.get_all(COOKIE).iter().flat_map(|value| value.as_bytes().split(|byte| *byte == b';'));
    let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    let (_, cookie) = pairs.find(|(name, _)| *name == cookie_name)?;
    Some(Secrets { cookie: cookie.into(), proof: headers.get("milepost-proof")?.to_str().ok()?.into() })
}

fn identify(app: &App, headers: &HeaderMap) -> std::result::Result<(Caller, Credential), &'static str> {
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (credential, error) = match header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) => {
            (Some(Credential::of_token(token)), "this token is not valid here, or has expired or been revoked")
        }
        None => {
            let secrets = secrets_in(headers, &app.cookie_name).ok_or(
                "a token is needed; send `Authorization: Bearer TOKEN`, or set MILEPOST_TOKEN for the program",
            )?;
            (app.access.signed_in(&secrets), "this sign-in has ended; sign in again")
        }
    };
    credential.and_then(|credential| Some((app.access.caller(&credential)?, credential))).ok_or(error)
}

pub(crate) async fn guard(State((app, rule)): State<(Arc<App>, Rule)>, mut request: Request, next: Next) -> Response {
    let Origin(address) = Origin::of(&app, request.headers(), request.extensions());
    let known = identify(&app, request.headers()).map_err(|detail| Problem::new(StatusCode::UNAUTHORIZED, detail));
    let asker = known.map(|(caller, credential)| Asker { app, caller: caller.into(), credential, address });
    match asker.and_then(|asker| asker.need(rule).map(|()| asker)) {
        Ok(asker) => {
            request.extensions_mut().insert(asker);
            next.run(request).await
        }
        Err(problem) => {
            crate::body::discard(request.into_body().into_data_stream()).await;
            problem.into_response()
        }
    }
}
