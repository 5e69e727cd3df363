//! The routes, each under the rule for who may call it. A route's OpenAPI description comes from its handler.

mod access;
mod alerts;
mod analysis;
mod definitions;
mod events;
mod feeds;
mod health;
mod messages;
mod notes;
mod notices;
mod profiles;
mod reading;
mod saved;
mod sign_in;
mod traces;
mod upkeep;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::{Extension, Router, middleware};
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};
use utoipa_axum::routes;

use crate::auth::{self, Rule};
use crate::{App, otlp, portal, problem};

const OPEN_BODY_BYTES: usize = 16 << 10;

type AppState = axum::extract::State<Arc<App>>;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Milepost", description = "Tracks business transactions across systems and IDs."),
    security(("token" = [])),
    components(schemas(milepost_api::Problem, milepost_api::Operator, milepost_api::Dispatch))
)]
struct Description;

/// Each rule, and the handlers that it guards. There is no other way to add a route.
macro_rules! by_rule {
    ($($rule:ident: $($handler:path),+;)+) => { vec![$($((Rule::$rule, routes!($handler)),)+)+] };
}

fn all_routes() -> Vec<(Rule, UtoipaMethodRouter<Arc<App>>)> {
    by_rule! {
        Open:
            health::healthz, sign_in::ways, sign_in::sign_in, sign_in::start_with_provider, feeds::fetch;
        Known:
            health::openapi, sign_in::sign_out, sign_in::code, access::me, access::change_password,
            access::tokens, access::create_token, access::revoke_token, definitions::activities, analysis::views,
            feeds::feeds, feeds::revoke_feed;
        Reader:
            reading::instance, reading::find, reading::attention, reading::sql, analysis::pivot_view,
            analysis::search_view, analysis::map_view, analysis::map_view_in_scope, notes::notes, saved::saved,
            alerts::alerts, alerts::try_alert, alerts::overdue, notices::notices, notices::notice,
            notices::channels, feeds::create_feed;
        Keeper:
            notes::add_note, notes::resolve_note, notes::delete_note, saved::save, saved::delete_saved,
            alerts::add_alert, alerts::change_alert, alerts::delete_alert, alerts::enable, alerts::subscribe,
            notices::acknowledge, notices::acknowledge_all;
        Writer:
            events::send;
        Tracker:
            messages::track, traces::traces, traces::traces_by_grpc;
        Staff:
            analysis::pivot_activity, analysis::search_activity, analysis::map_activity,
            analysis::map_activity_in_scope, events::rejects, messages::search_messages, messages::message,
            messages::flow, messages::service_instance, messages::messages_of, definitions::export,
            definitions::versions, health::status, health::metrics;
        Bodies:
            messages::body;
        Designer:
            definitions::deploy, definitions::preview, definitions::roll_back, profiles::try_profiles,
            profiles::outline, profiles::backfill, definitions::convert;
        Operator:
            events::replay, events::discard, events::close, upkeep::maintain, health::retire, notices::retry;
        Admin:
            upkeep::erase, access::users, access::set_user, access::delete_user, access::groups,
            access::set_group, access::delete_group, access::audit, notices::test_channel;
    }
}

/// Also states the rule in the description, as `x-access`.
fn guarded(
    app: &Arc<App>,
    rule: Rule,
    (schemas, mut paths, route): UtoipaMethodRouter<Arc<App>>,
) -> UtoipaMethodRouter<Arc<App>> {
    let (word, who) = rule.described();
    for operation in paths.paths.values_mut().flat_map(|path| [&mut path.get, &mut path.post]).flatten() {
        operation.extensions.get_or_insert_default().insert("x-access".into(), word.into());
        let description = operation.description.get_or_insert_default();
        *description = format!("{description}\n\nFor {who}.").trim_start().into();
    }
    let mut route = match rule {
        Rule::Open => route.route_layer(DefaultBodyLimit::max(OPEN_BODY_BYTES)),
        _ => route.route_layer(middleware::from_fn_with_state((app.clone(), rule), auth::guard)),
    };
    if paths.paths.keys().any(|path| rule == Rule::Tracker && !path.starts_with("/api/")) {
        route = route.route_layer(middleware::from_fn(otlp::translate_errors));
    }
    (schemas, paths, route)
}

pub(crate) fn router(app: Arc<App>) -> Router {
    let blank = OpenApiRouter::with_openapi(<Description as utoipa::OpenApi>::openapi());
    let all = all_routes().into_iter().fold(blank, |router, (rule, route)| router.routes(guarded(&app, rule, route)));
    let (router, description) = all.split_for_parts();
    router
        .fallback(portal::serve)
        .layer(Extension(Arc::new(complete(description))))
        .layer(CatchPanicLayer::new())
        .layer(middleware::map_response(problem::normalise))
        .with_state(app)
}

/// Adds what every route shares: the token, and errors as problems.
fn complete(mut description: OpenApi) -> OpenApi {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let error = ResponseBuilder::new()
        .description("An error. Retry after 429 and 503.")
        .content(problem::MEDIA_TYPE, content)
        .build();
    for path in description.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post].into_iter().flatten() {
            operation.responses.responses.insert("default".into(), error.clone().into());
        }
    }
    description
}
