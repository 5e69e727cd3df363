//! Routes that sign a browser in and out.

use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use milepost_api::{SignIn, SignInCode, SignedIn};
use milepost_engine::Error;

use super::AppState;
use crate::App;
use crate::auth::{Caller, secrets_in};
use crate::problem::{Problem, Result};
use crate::sign_ins::LIFE_MICROS;

fn cookie(app: &App, headers: &HeaderMap, value: &str, micros: i64) -> String {
    // The server sees only plain HTTP, but the browser says how it reached the proxy in front.
    let encrypted = headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let (name, secure) = (&app.cookie_name, if encrypted { "; Secure" } else { "" });
    format!("{name}={value}; Path=/api; Max-Age={}; HttpOnly; SameSite=Strict{secure}", micros / 1_000_000)
}

/// Sign a browser in
///
/// Sets a cookie, which stands for the token in requests that also carry the reply's proof.
#[utoipa::path(post, path = "/api/v1/sign-in", tag = "sign-in", security(()), request_body = SignIn,
    responses((status = 200, body = SignedIn, description = "It is signed in")))]
pub(super) async fn sign_in(
    app: AppState,
    headers: HeaderMap,
    Json(request): Json<SignIn>,
) -> Result<impl IntoResponse> {
    let secret = request.secret.trim();
    let caller = app.tokens.caller(secret).or_else(|| app.sign_ins.use_code(secret, app.engine.now()));
    let unknown = "this token or link is not valid here; a link from `milepost portal` works once, for 10 minutes";
    let (caller, own) = (caller.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, unknown))?, app.clone());
    let started = tokio::task::spawn_blocking(move || own.sign_ins.start(&own.engine, caller));
    let (secrets, until) = started.await.map_err(Error::internal)?;
    let cookie = cookie(&app, &headers, &secrets.cookie, LIFE_MICROS);
    Ok(([(SET_COOKIE, cookie)], Json(SignedIn { proof: secrets.proof, expires_at: until.to_string() })))
}

/// End this browser's sign-in
#[utoipa::path(post, path = "/api/v1/sign-out", tag = "sign-in", responses((status = 204, description = "It has ended")))]
pub(super) async fn sign_out(app: AppState, headers: HeaderMap) -> Result<impl IntoResponse> {
    let (cookie, secrets) = (cookie(&app, &headers, "", 0), secrets_in(&headers, &app.cookie_name));
    let end = move || secrets.map_or(Ok(()), |secrets| app.sign_ins.end(&app.engine, &secrets));
    tokio::task::spawn_blocking(end).await.map_err(Error::internal)??;
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]))
}

/// Get a code for a link that signs in
///
/// The link is `/#sign-in=CODE`.
#[utoipa::path(post, path = "/api/v1/sign-in-codes", tag = "sign-in",
    responses((status = 200, body = SignInCode, description = "A new code")))]
pub(super) async fn code(app: AppState, Extension(caller): Extension<Caller>) -> Json<SignInCode> {
    let (code, until) = app.sign_ins.new_code(caller, app.engine.now());
    Json(SignInCode { code, expires_at: until.to_string() })
}
