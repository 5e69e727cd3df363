//! Routes that make, list, revoke and serve feeds.

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::Response;
use futures::{StreamExt, stream};
use milepost_api::{Action, CreatedFeed, FeedOptions, Feeds, NewFeed, TableFormat};
use milepost_engine::Error;

use super::AppState;
use super::reading::table;
use crate::audit::no_more;
use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

/// List the feeds, without their addresses
#[utoipa::path(get, path = "/api/v1/feeds", tag = "feeds", responses((status = 200, body = Feeds, description = "The feeds")))]
pub(super) async fn feeds(asker: Asker) -> Json<Feeds> {
    Json(asker.app.access.feeds(&asker.caller))
}

/// Make a secret address for a search, a pivot or SQL
#[utoipa::path(post, path = "/api/v1/feeds", tag = "feeds", request_body = NewFeed,
    responses((status = 200, body = CreatedFeed, description = "The address, which is not shown again")))]
pub(super) async fn create_feed(asker: Asker, Payload(request): Payload<NewFeed>) -> Result<Json<CreatedFeed>> {
    let request = NewFeed { query: asker.queries().check_feed(request.query).await?, ..request };
    let (what, tell) =
        (format!("make feed {}", request.name), |made: &CreatedFeed| format!("number {}", made.about.number));
    let create = |app: &crate::App, asker: &Asker| app.access.create_feed(&asker.caller, &asker.credential, request);
    asker.change(Action::Grant, what, create, tell).await.map(Json)
}

/// Make a feed's address void at once
#[utoipa::path(post, path = "/api/v1/feeds/{number}/revoke", tag = "feeds", params(("number" = u64, Path)),
    responses((status = 204, description = "It is gone")))]
pub(super) async fn revoke_feed(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    let revoke = move |app: &crate::App, asker: &Asker| app.access.revoke_feed(&asker.caller, number);
    asker.change(Action::Grant, format!("revoke feed {number}"), revoke, no_more).await.map(|()| StatusCode::NO_CONTENT)
}

/// Fetch a feed
///
/// The secret in the address takes the place of a token.
#[utoipa::path(get, path = "/feeds/{file}", tag = "feeds", security(()),
    params(("file" = String, Path, description = "The secret, and `.csv`, `.parquet`, `.xlsx` or `.json`"), FeedOptions),
    responses((status = 200, description = "Every row, as its maker may read it now",
        content((String = "text/csv"), ("application/vnd.apache.parquet"),
            ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub(super) async fn fetch(app: AppState, Path(file): Path<String>, options: Query<FeedOptions>) -> Result<Response> {
    let (secret, ending) = file.split_once('.').unwrap_or((&file, "csv"));
    let gone = || {
        Error::NotFound(
            "no feed has this address; it is mistyped, revoked or expired, or its maker's access has ended".into(),
        )
    };
    let (caller, query) = app.access.open_feed(secret).ok_or_else(gone)?;
    let format = match ending.parse().map_err(|remedy| Error::Invalid(format!("the ending is not known; {remedy}")))? {
        TableFormat::Csv if options.raw == Some(true) => TableFormat::RawCsv,
        format => format,
    };
    let response = table(format, app.admins_queries.for_caller(caller.into()).feed(query, format).await?).await?;
    // Without this mark, Excel does not read CSV as UTF-8.
    let mark = (format == TableFormat::Csv).then_some(Ok(Bytes::from("\u{feff}")));
    Ok(response.map(|body| Body::from_stream(stream::iter(mark).chain(body.into_data_stream()))))
}
