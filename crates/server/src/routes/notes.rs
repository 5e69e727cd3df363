//! Routes for notes on instances.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use milepost_api::{NewNote, Note, Notes, NotesQuery};

use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

/// List notes
#[utoipa::path(get, path = "/api/v1/notes", tag = "notes", params(NotesQuery),
    responses((status = 200, body = Notes, description = "The newest")))]
pub(super) async fn notes(asker: Asker, Query(query): Query<NotesQuery>) -> Result<Json<Notes>> {
    Ok(Json(asker.queries().notes(query).await?))
}

/// Leave a note on an instance, to ask for help
#[utoipa::path(post, path = "/api/v1/notes", tag = "notes", request_body = NewNote,
    responses((status = 200, body = Note, description = "It is stored")))]
pub(super) async fn add_note(asker: Asker, Payload(request): Payload<NewNote>) -> Result<Json<Note>> {
    Ok(Json(asker.queries().add_note(request).await?))
}

/// Mark a note as resolved
#[utoipa::path(post, path = "/api/v1/notes/{number}/resolve", tag = "notes", params(("number" = u64, Path)),
    responses((status = 204, description = "It stays with its instance")))]
pub(super) async fn resolve_note(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    Ok(asker.app.engine.resolve_note(asker.caller, number).await.map(|()| StatusCode::NO_CONTENT)?)
}

/// Delete a note
#[utoipa::path(post, path = "/api/v1/notes/{number}/delete", tag = "notes", params(("number" = u64, Path)),
    responses((status = 204, description = "It is gone")))]
pub(super) async fn delete_note(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    Ok(asker.app.engine.delete_note(asker.caller, number).await.map(|()| StatusCode::NO_CONTENT)?)
}
