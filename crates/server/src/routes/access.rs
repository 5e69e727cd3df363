//! Routes for users, groups, tokens and the audit log.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use milepost_api::{
    Action, Audit, AuditQuery, CreatedToken, Group, Groups, Me, Naming, NewToken, PasswordChange, Tokens, User,
    UserChange, Users,
};

use crate::App;
use crate::audit::{in_words, no_more};
use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

/// Get who is asking, and what they may do
#[utoipa::path(get, path = "/api/v1/me", tag = "access",
    responses((status = 200, body = Me, description = "The caller")))]
pub(super) async fn me(asker: Asker) -> Result<Json<Me>> {
    Ok(Json(asker.app.access.me(&asker.caller)))
}

/// Change your password
#[utoipa::path(post, path = "/api/v1/me/password", tag = "access", request_body = PasswordChange,
    responses((status = 204, description = "Your sign-ins have ended, this one too")))]
pub(super) async fn change_password(asker: Asker, Payload(request): Payload<PasswordChange>) -> Result<StatusCode> {
    let work = |app: &App, asker: &Asker| app.access.change_password(&asker.caller, request, asker.address);
    asker
        .change(Action::Grant, "change their own password".into(), work, no_more)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// List the users
#[utoipa::path(get, path = "/api/v1/users", tag = "access",
    responses((status = 200, body = Users, description = "All of them")))]
pub(super) async fn users(asker: Asker) -> Result<Json<Users>> {
    Ok(Json(asker.app.access.users()))
}

/// Add or change a user
#[utoipa::path(post, path = "/api/v1/users", tag = "access", request_body = UserChange,
    responses((status = 200, body = User, description = "It holds from the next request on")))]
pub(super) async fn set_user(asker: Asker, Payload(request): Payload<UserChange>) -> Result<Json<User>> {
    let what =
        format!("set user {}{}", request.name, if request.password.is_some() { " and their password" } else { "" });
    asker.change(Action::Grant, what, |app, _| app.access.set_user(request), in_words).await.map(Json)
}

/// Delete a user, with their tokens
#[utoipa::path(post, path = "/api/v1/users/delete", tag = "access", request_body = Naming,
    responses((status = 204, description = "They are gone")))]
pub(super) async fn delete_user(asker: Asker, Payload(request): Payload<Naming>) -> Result<StatusCode> {
    asker
        .change(
            Action::Grant,
            format!("delete user {}", request.name),
            move |app, _| app.access.delete_user(&request.name),
            no_more,
        )
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// List the groups
#[utoipa::path(get, path = "/api/v1/groups", tag = "access",
    responses((status = 200, body = Groups, description = "All of them")))]
pub(super) async fn groups(asker: Asker) -> Result<Json<Groups>> {
    Ok(Json(asker.app.access.groups()))
}

/// Add or replace a group
#[utoipa::path(post, path = "/api/v1/groups", tag = "access", request_body = Group,
    responses((status = 200, body = Group, description = "It holds from the next request on")))]
pub(super) async fn set_group(asker: Asker, Payload(request): Payload<Group>) -> Result<Json<Group>> {
    asker
        .change(Action::Grant, format!("set group {}", request.name), |app, _| app.access.set_group(request), in_words)
        .await
        .map(Json)
}

/// Delete a group
#[utoipa::path(post, path = "/api/v1/groups/delete", tag = "access", request_body = Naming,
    responses((status = 204, description = "It is gone")))]
pub(super) async fn delete_group(asker: Asker, Payload(request): Payload<Naming>) -> Result<StatusCode> {
    asker
        .change(
            Action::Grant,
            format!("delete group {}", request.name),
            move |app, _| app.access.delete_group(&request.name),
            no_more,
        )
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// List tokens, without their secrets
#[utoipa::path(get, path = "/api/v1/tokens", tag = "access",
    responses((status = 200, body = Tokens, description = "Expired ones too")))]
pub(super) async fn tokens(asker: Asker) -> Result<Json<Tokens>> {
    Ok(Json(asker.app.access.tokens(&asker.caller)))
}

/// Make a token
///
/// Admins may, and users who are signed in to the portal.
#[utoipa::path(post, path = "/api/v1/tokens", tag = "access", request_body = NewToken,
    responses((status = 200, body = CreatedToken, description = "Its secret is not shown again")))]
pub(super) async fn create_token(asker: Asker, Payload(request): Payload<NewToken>) -> Result<Json<CreatedToken>> {
    let work = |app: &App, asker: &Asker| app.access.create_token(&asker.caller, &asker.credential, request);
    asker.change(Action::Grant, "make a token".into(), work, |created| in_words(&created.about)).await.map(Json)
}

/// Revoke a token
#[utoipa::path(post, path = "/api/v1/tokens/{number}/revoke", tag = "access",
    params(("number" = u64, Path)), responses((status = 204, description = "It is void, and so are its sign-ins")))]
pub(super) async fn revoke_token(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    asker
        .change(
            Action::Grant,
            format!("revoke token {number}"),
            move |app, asker| app.access.revoke_token(&asker.caller, number),
            no_more,
        )
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Read the audit log
#[utoipa::path(get, path = "/api/v1/audit", tag = "access",
    params(AuditQuery), responses((status = 200, body = Audit, description = "One page")))]
pub(super) async fn audit(asker: Asker, Query(query): Query<AuditQuery>) -> Result<Json<Audit>> {
    asker.blocking(move |app, _| app.access.audit(&query)).await.map(Json)
}
