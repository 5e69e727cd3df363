//! Routes that sign a browser in and out.

use axum::Json;
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use milepost_access::Credential;
use milepost_api::{Action, ProviderStart, SignIn, SignInCode, SignInWays, SignedIn};
use milepost_engine::Error;

use super::AppState;
use crate::App;
use crate::auth::{Asker, Origin, secrets_in};
use crate::problem::{Problem, Result};

fn cookie(app: &App, headers: &HeaderMap, value: &str, micros: i64) -> String {
    // Behind a proxy the server sees plain HTTP, but the browser says how it reached that.
    let encrypted = headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let (name, secure) = (&app.cookie_name, if encrypted { "; Secure" } else { "" });
    format!("{name}={value}; Path=/api; Max-Age={}; HttpOnly; SameSite=Strict{secure}", micros / 1_000_000)
}

/// Get the ways to sign in
#[utoipa::path(get, path = "/api/v1/sign-in", tag = "sign-in", security(()),
    responses((status = 200, body = SignInWays, description = "Passwords and tokens always work")))]
pub(super) async fn ways(app: AppState) -> Json<SignInWays> {
    Json(SignInWays { provider: app.access.provider.as_ref().and_then(|provider| provider.host()) })
}

/// Start to sign in through the OpenID provider
#[utoipa::path(post, path = "/api/v1/sign-in/provider", tag = "sign-in", security(()),
    responses((status = 200, body = ProviderStart, description = "Where to go")))]
pub(super) async fn start_with_provider(app: AppState, Origin(address): Origin) -> Result<Json<ProviderStart>> {
    app.blocking(move |app| app.access.start_with_provider(address)).await.map(Json)
}

/// Sign a browser in
///
/// Sets a cookie, which stands for the user or the token in requests that also carry the reply's proof.
#[utoipa::path(post, path = "/api/v1/sign-in", tag = "sign-in", security(()), request_body = SignIn,
    responses((status = 200, body = SignedIn, description = "It is signed in")))]
pub(super) async fn sign_in(
    app: AppState,
    Origin(address): Origin,
    headers: HeaderMap,
    Json(request): Json<SignIn>,
) -> Result<impl IntoResponse> {
    let (way, wrong) = match (&request.user, &request.provider) {
        (Some(_), _) => ("with a password", "the name or the password is wrong"),
        (None, Some(_)) => ("through the OpenID provider", "this user is disabled"),
        (None, None) => (
            "with a token or a link",
            "this token or link is not valid here; a link from `milepost portal` works once, for 10 minutes",
        ),
    };
    let signing_in = app.blocking(move |App { access, .. }| {
        let signed_in = access.sign_in(&request, address)?;
        // A full disk is when people need the portal. A token that only reads must not be able to fill one.
        _ = signed_in
            .as_ref()
            .filter(|it| it.caller.is_user || it.caller.reads_all())
            .map(|it| access.log(access.deed(&it.caller.name, address, Action::SignIn, way.into()).finished(true, "")));
        Ok(signed_in)
    });
    let milepost_access::SignedIn { secrets, until, .. } =
        signing_in.await?.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, wrong))?;
    let cookie = cookie(&app, &headers, &secrets.cookie, until.0 - app.engine.now().0);
    Ok(([(SET_COOKIE, cookie)], Json(SignedIn { proof: secrets.proof, expires_at: until.to_string() })))
}

/// End this browser's sign-in
#[utoipa::path(post, path = "/api/v1/sign-out", tag = "sign-in", responses((status = 204, description = "It has ended")))]
pub(super) async fn sign_out(app: AppState, headers: HeaderMap) -> Result<impl IntoResponse> {
    let (cookie, secrets) = (cookie(&app, &headers, "", 0), secrets_in(&headers, &app.cookie_name));
    app.blocking(move |app| secrets.map_or(Ok(()), |secrets| app.access.sign_out(&secrets))).await?;
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]))
}

/// Get a code for a link that signs in
///
/// The link is `/#sign-in=CODE`.
#[utoipa::path(post, path = "/api/v1/sign-in-codes", tag = "sign-in",
    responses((status = 200, body = SignInCode, description = "A new code")))]
pub(super) async fn code(asker: Asker) -> Result<Json<SignInCode>> {
    // A sign-in that could renew itself would never end.
    if !matches!(asker.credential, Credential::Token(_)) {
        return Err(Error::Forbidden("a link that signs in is made with a token".into()).into());
    }
    let (code, until) = asker.app.access.new_code(asker.credential);
    Ok(Json(SignInCode { code, expires_at: until.to_string() }))
}
