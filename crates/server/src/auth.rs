//! Bearer tokens. The server keeps only their hashes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use milepost_engine::Engine;
use sha2::{Digest, Sha256};

use crate::problem::Problem;
use crate::{App, Config};

pub(crate) struct Tokens {
    hashes: [Vec<u8>; 2],
}

fn hash(token: &str) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}

pub(crate) fn new_token() -> String {
    format!("mp_{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>())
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
        let (stored, file) = (engine.admin_token_hash()?, config.data.join("admin.token"));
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
            engine.set_admin_token_hash(&admin)?;
            if !generated {
                std::fs::remove_file(&file).ok();
            }
        }
        Ok((Self { hashes: [admin, hash(local_token)] }, generated.then_some(file)))
    }
}

pub(crate) async fn require_token(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let token =
        header.and_then(|value| value.split_once(' ')).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let detail = match token {
        _ if request.uri().path() == "/healthz" => return next.run(request).await,
        // Hashes are compared, so the time that takes tells nothing about a token.
        Some((_, token)) if app.tokens.hashes.contains(&hash(token.trim())) => return next.run(request).await,
        Some(_) => "this token is not valid here; use the admin token of this server",
        None => "a token is needed; send `Authorization: Bearer TOKEN`, or set MILEPOST_TOKEN for the program",
    };
    crate::body::discard(request.into_body().into_data_stream()).await;
    Problem::new(StatusCode::UNAUTHORIZED, detail).into_response()
}
