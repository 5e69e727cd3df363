//! Serves the portal's files, which are built from `portal/` and embedded gzipped. They hold no data, and need no token.

use std::io::Read;

use axum::http::header::{
    ACCEPT, ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY,
    VARY,
};
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use milepost_engine::Error;

use crate::problem::Result;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const INDEX: &str = "index.html";
const MEDIA_TYPES: [(&str, &str); 6] = [
    (".html", "text/html; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".css", "text/css; charset=utf-8"),
    (".txt", "text/plain; charset=utf-8"),
    (".svg", "image/svg+xml"),
    (".woff2", "font/woff2"),
];

#[derive(rust_embed::Embed)]
#[folder = "portal"]
struct Bundle;

/// Answers whatever no route takes.
pub(crate) async fn serve(method: Method, uri: Uri, headers: HeaderMap) -> Result<Response> {
    let says = |name: HeaderName, word: &str| {
        headers.get_all(name).iter().any(|value| value.to_str().is_ok_and(|value| value.contains(word)))
    };
    let file = |name| Bundle::get(&format!("{name}.gz")).map(|file| (name, file.data));
    let path = uri.path().strip_prefix('/').unwrap_or_default();
    // The portal routes its own pages. A program with a wrong address must get an error, and no page.
    let is_page = !path.starts_with("api/") && (path.is_empty() || says(ACCEPT, "text/html"));
    let found = file(path).or_else(|| file(INDEX).filter(|_| is_page));
    let Some((name, packed)) = found.filter(|_| matches!(method, Method::GET | Method::HEAD)) else {
        return Ok(StatusCode::NOT_FOUND.into_response());
    };
    let media_type = MEDIA_TYPES.iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, it)| (CONTENT_TYPE, *it));
    // An asset's name changes with its content.
    let caching = if name.starts_with("assets/") { "max-age=31536000, immutable" } else { "no-cache" };
    let common = [
        (CACHE_CONTROL, caching),
        (VARY, "accept, accept-encoding"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    ];
    let media_type = media_type.map(|header| [header]);
    if says(ACCEPT_ENCODING, "gzip") {
        return Ok((common, media_type, [(CONTENT_ENCODING, "gzip")], packed).into_response());
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&*packed).read_to_end(&mut plain).map_err(Error::internal)?;
    Ok((common, media_type, plain).into_response())
}
