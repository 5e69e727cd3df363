//! Routes that make and manage alerts.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use milepost_api::{
    Action, Alert, AlertTrial, AlertTried, Alerts, Enabling, NewAlert, OverdueList, OverdueQuery, Subscribing,
};

use crate::audit::no_more;
use crate::auth::Asker;
use crate::body::Payload;
use crate::problem::Result;

fn told(alert: &Alert) -> String {
    format!("{} ({}), to [{}]", alert.name, alert.number, alert.rule.notify.join(", "))
}

/// List the alerts that the caller sees
#[utoipa::path(get, path = "/api/v1/alerts", tag = "alerts",
    responses((status = 200, body = Alerts, description = "All of them")))]
pub(super) async fn alerts(asker: Asker) -> Result<Json<Alerts>> {
    asker.blocking(|app, asker| Ok(app.alerts.list(&asker.caller))).await.map(Json)
}

/// Make an alert
///
/// Instances that match or are overdue already fire nothing.
#[utoipa::path(post, path = "/api/v1/alerts", tag = "alerts", request_body = NewAlert,
    responses((status = 200, body = Alert, description = "It judges every event from now on")))]
pub(super) async fn add_alert(asker: Asker, Payload(request): Payload<NewAlert>) -> Result<Json<Alert>> {
    asker
        .change(Action::Alert, "make an alert".into(), |app, asker| app.alerts.put(&asker.caller, None, request), told)
        .await
        .map(Json)
}

/// Change an alert
///
/// It starts afresh if it now watches for something else.
#[utoipa::path(post, path = "/api/v1/alerts/{number}", tag = "alerts", request_body = NewAlert,
    params(("number" = u64, Path)), responses((status = 200, body = Alert, description = "It is stored")))]
pub(super) async fn change_alert(
    asker: Asker,
    Path(number): Path<u64>,
    Payload(request): Payload<NewAlert>,
) -> Result<Json<Alert>> {
    asker
        .change(
            Action::Alert,
            format!("change alert {number}"),
            move |app, asker| app.alerts.put(&asker.caller, Some(number), request),
            told,
        )
        .await
        .map(Json)
}

/// Delete an alert
#[utoipa::path(post, path = "/api/v1/alerts/{number}/delete", tag = "alerts",
    params(("number" = u64, Path)), responses((status = 204, description = "Its notices still go to its channels")))]
pub(super) async fn delete_alert(asker: Asker, Path(number): Path<u64>) -> Result<StatusCode> {
    asker
        .change(
            Action::Alert,
            format!("delete alert {number}"),
            move |app, asker| app.alerts.delete(&asker.caller, number),
            no_more,
        )
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Enable or disable an alert
#[utoipa::path(post, path = "/api/v1/alerts/{number}/enable", tag = "alerts", request_body = Enabling,
    params(("number" = u64, Path)), responses((status = 200, body = Alert, description = "It is stored")))]
pub(super) async fn enable(
    asker: Asker,
    Path(number): Path<u64>,
    Payload(request): Payload<Enabling>,
) -> Result<Json<Alert>> {
    let what = format!("{} alert {number}", if request.enabled { "enable" } else { "disable" });
    asker
        .change(Action::Alert, what, move |app, asker| app.alerts.enable(&asker.caller, number, request.enabled), told)
        .await
        .map(Json)
}

/// Subscribe to an alert, or leave it
#[utoipa::path(post, path = "/api/v1/alerts/{number}/subscribe", tag = "alerts", request_body = Subscribing,
    params(("number" = u64, Path)), responses((status = 200, body = Alert, description = "It is stored")))]
pub(super) async fn subscribe(
    asker: Asker,
    Path(number): Path<u64>,
    Payload(request): Payload<Subscribing>,
) -> Result<Json<Alert>> {
    asker.blocking(move |app, asker| app.alerts.subscribe(&asker.caller, number, &request)).await.map(Json)
}

/// See what a rule would have fired on
#[utoipa::path(post, path = "/api/v1/alert-trials", tag = "alerts", request_body = AlertTrial,
    responses((status = 200, body = AlertTried, description = "Nothing is stored or sent")))]
pub(super) async fn try_alert(asker: Asker, Payload(request): Payload<AlertTrial>) -> Result<Json<AlertTried>> {
    Ok(Json(asker.queries().try_alert(request).await?))
}

/// List the instances that are overdue
#[utoipa::path(get, path = "/api/v1/overdue", tag = "alerts",
    params(OverdueQuery), responses((status = 200, body = OverdueList, description = "By alert")))]
pub(super) async fn overdue(asker: Asker, Query(query): Query<OverdueQuery>) -> Result<Json<OverdueList>> {
    Ok(Json(asker.app.alerts.overdue(&asker.caller, query).await?))
}
