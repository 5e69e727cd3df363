//! The routes. Each one's OpenAPI description comes from its handler.

mod analysis;
mod definitions;
mod events;
mod health;
mod messages;
mod notes;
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
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{App, auth, otlp, portal, problem};

const OPEN_BODY_BYTES: usize = 4096;

type AppState = axum::extract::State<Arc<App>>;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Milepost", description = "Tracks business transactions across systems and IDs."),
    security(("token" = [])),
    components(schemas(milepost_api::Problem, milepost_api::Operator))
)]
struct Description;

pub(crate) fn router(app: Arc<App>) -> Router {
    let open = OpenApiRouter::new()
        .routes(routes!(health::healthz))
        .routes(routes!(sign_in::sign_in))
        .layer(DefaultBodyLimit::max(OPEN_BODY_BYTES));
    let require_token = middleware::from_fn_with_state(app.clone(), auth::require_token);
    let traces = OpenApiRouter::new()
        .routes(routes!(traces::traces))
        .routes(routes!(traces::traces_by_grpc))
        .route_layer(require_token.clone())
        .route_layer(middleware::from_fn(otlp::translate_errors));
    let (router, description) = OpenApiRouter::with_openapi(<Description as utoipa::OpenApi>::openapi())
        .routes(routes!(events::send))
        .routes(routes!(events::rejects))
        .routes(routes!(events::replay))
        .routes(routes!(events::discard))
        .routes(routes!(events::close))
        .routes(routes!(reading::instance))
        .routes(routes!(reading::find))
        .routes(routes!(reading::attention))
        .routes(routes!(reading::sql))
        .routes(routes!(analysis::views))
        .routes(routes!(analysis::pivot_view))
        .routes(routes!(analysis::pivot_activity))
        .routes(routes!(analysis::search_view))
        .routes(routes!(analysis::search_activity))
        .routes(routes!(analysis::map_view, analysis::map_view_in_scope))
        .routes(routes!(analysis::map_activity, analysis::map_activity_in_scope))
        .routes(routes!(messages::track))
        .routes(routes!(messages::search_messages))
        .routes(routes!(messages::message))
        .routes(routes!(messages::flow))
        .routes(routes!(messages::body))
        .routes(routes!(messages::service_instance))
        .routes(routes!(messages::messages_of))
        .routes(routes!(profiles::try_profiles))
        .routes(routes!(profiles::outline))
        .routes(routes!(profiles::backfill))
        .routes(routes!(notes::notes, notes::add_note))
        .routes(routes!(notes::resolve_note))
        .routes(routes!(notes::delete_note))
        .routes(routes!(saved::saved, saved::save))
        .routes(routes!(saved::delete_saved))
        .routes(routes!(upkeep::maintain))
        .routes(routes!(upkeep::erase))
        .routes(routes!(definitions::activities))
        .routes(routes!(definitions::deploy, definitions::export))
        .routes(routes!(definitions::preview))
        .routes(routes!(definitions::versions))
        .routes(routes!(definitions::roll_back))
        .routes(routes!(health::status))
        .routes(routes!(health::retire))
        .routes(routes!(health::metrics))
        .routes(routes!(health::openapi))
        .routes(routes!(sign_in::sign_out))
        .routes(routes!(sign_in::code))
        .layer(require_token)
        .merge(traces)
        // Only what follows needs no token.
        .merge(open)
        .split_for_parts();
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
