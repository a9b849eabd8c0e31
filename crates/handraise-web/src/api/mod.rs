//! The routes of the API, and the spec that is generated from them.
//!
//! A handler's `utoipa::path` gives both its route and its part of the spec.

mod ask;
mod away;
mod call;
mod drafts;
mod events;
mod files;
mod handover;
mod operations;
mod presence;
mod push;
mod read;
mod remembered;
mod settle;
mod sign_in;
mod spec;
mod views;

use std::sync::LazyLock;

use axum::Json;
use axum::routing::get;
use serde_json::Value;
use utoipa_axum::routes;

use crate::app::AppState;

type Routes = utoipa_axum::router::OpenApiRouter<AppState>;

/// The routes that an asker needs, none of which can answer.
pub(crate) fn asking_routes() -> Routes {
    Routes::new()
        .routes(routes!(ask::ask))
        .routes(routes!(ask::result))
        .routes(routes!(settle::withdraw))
        .routes(routes!(files::attachment))
}

/// The routes that need a token or the page's cookie.
pub(crate) fn guarded_routes() -> Routes {
    asking_routes()
        .routes(routes!(read::list))
        .routes(routes!(read::count))
        .routes(routes!(read::facets))
        .routes(routes!(read::record))
        .routes(routes!(read::traces))
        .routes(routes!(files::attach))
        .routes(routes!(settle::answer))
        .routes(routes!(settle::decline))
        .routes(routes!(events::events))
        .routes(routes!(
            drafts::draft,
            drafts::save_draft,
            drafts::merge_draft
        ))
        .routes(routes!(presence::arrive, presence::leave))
        .routes(routes!(presence::attend))
        .routes(routes!(presence::collect))
        .routes(routes!(presence::stopped))
        .routes(routes!(presence::supersede))
        .routes(routes!(presence::surfaces))
        .routes(routes!(presence::ids))
        .routes(routes!(remembered::remembered))
        .routes(routes!(remembered::forget))
        .routes(routes!(away::away, away::set_away))
        .routes(routes!(views::summaries))
        .routes(routes!(views::view))
        .routes(routes!(sign_in::me))
        .routes(routes!(sign_in::create_sign_in))
        .routes(routes!(
            push::push_state,
            push::subscribe,
            push::unsubscribe
        ))
        .routes(routes!(operations::metrics))
}

/// The routes that anyone who reaches the server may use.
pub(crate) fn open_routes() -> Routes {
    static SPEC: LazyLock<Value> =
        LazyLock::new(|| spec::complete(guarded_routes().merge(open_routes()).into_openapi()));
    Routes::new()
        .routes(routes!(sign_in::sign_in))
        .routes(routes!(sign_in::sign_out))
        .routes(routes!(operations::health))
        .route("/openapi.json", get(async || Json(&*SPEC)))
}
