//! Who is asking: a bearer token, or a sign-in that stands for one. The server keeps only their hashes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use milepost_engine::{Engine, Secret};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::problem::Problem;
use crate::sign_ins::Secrets;
use crate::{App, Config};

/// The hash of the token whose rights a request has.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Caller(Vec<u8>);

pub(crate) struct Tokens {
    callers: [Caller; 2],
}

pub(crate) fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

pub(crate) fn new_secret() -> String {
    format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>())
}

pub(crate) fn new_token() -> String {
    format!("mp_{}", new_secret())
}

/// Writes a file that only its owner can read. It is durable when this returns.
pub fn write_secret(path: &Path, secret: &str) -> anyhow::Result<()> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut write = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        // A file that is already there may be readable by others.
        std::fs::remove_file(path).ok();
        let mut file = options.write(true).create_new(true).open(path)?;
        file.write_all(secret.as_bytes())?;
        file.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

impl Tokens {
    /// Also gives the file of an admin token that it generated.
    pub(crate) fn load(engine: &Engine, config: &Config, local_token: &str) -> anyhow::Result<(Self, Option<PathBuf>)> {
        let (stored, file) = (engine.secret(Secret::AdminTokenHash)?, config.data.join("admin.token"));
        let (admin, generated) = match (config.admin_token.as_deref().map(str::trim), &stored) {
            (Some(given), _) => {
                let sendable = !given.is_empty() && given.bytes().all(|byte| byte.is_ascii_graphic());
                ensure!(sendable, "MILEPOST_ADMIN_TOKEN must be letters, digits and punctuation, with no spaces");
                (hash(given), false)
            }
            (None, Some(stored)) => (stored.clone(), false),
            (None, None) => {
                let token = new_token();
                write_secret(&file, &token)?;
                (hash(&token), true)
            }
        };
        if stored.as_ref() != Some(&admin) {
            engine.set_secret(Secret::AdminTokenHash, &admin)?;
            if !generated {
                std::fs::remove_file(&file).ok();
            }
        }
        Ok((Self { callers: [admin, hash(local_token)].map(Caller) }, generated.then_some(file)))
    }

    /// Hashes are compared, so the time that takes tells nothing about a token.
    pub(crate) fn caller(&self, token: &str) -> Option<Caller> {
        Some(Caller(hash(token))).filter(|caller| self.callers.contains(caller))
    }
}

pub(crate) fn secrets_in(headers: &HeaderMap, cookie_name: &str) -> Option<Secrets> {
    // Other programs on this host may have set cookies that are not ASCII.
    let pairs = headers.get_all(COOKIE).iter().flat_map(|value| value.as_bytes().split(|byte| *byte == b';'));
    let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    let (_, cookie) = pairs.find(|(name, _)| *name == cookie_name)?;
    Some(Secrets { cookie: cookie.into(), proof: headers.get("milepost-proof")?.to_str().ok()?.into() })
}

fn identify(app: &App, headers: &HeaderMap) -> Result<Caller, &'static str> {
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if let Some((_, token)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        return app
            .tokens
            .caller(token.trim())
            .ok_or("this token is not valid here; use the admin token of this server");
    }
    let secrets = secrets_in(headers, &app.cookie_name)
        .ok_or("a token is needed; send `Authorization: Bearer TOKEN`, or set MILEPOST_TOKEN for the program")?;
    let caller = app.sign_ins.caller(&secrets, app.engine.now());
    caller.filter(|caller| app.tokens.callers.contains(caller)).ok_or("this sign-in has ended; sign in again")
}

pub(crate) async fn require_token(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    match identify(&app, request.headers()) {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(detail) => {
            crate::body::discard(request.into_body().into_data_stream()).await;
            Problem::new(StatusCode::UNAUTHORIZED, detail).into_response()
        }
    }
}
