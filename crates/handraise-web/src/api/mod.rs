//! The routes of the API, and the spec that is generated from them.
//!
//! A handler's `utoipa::path` gives both its route and its part of the spec.

mod ask;
mod call;
mod drafts;
mod events;
mod handover;
mod operations;
mod presence;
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

use crate::app::AppState;

type Routes = utoipa_axum::router::OpenApiRouter<AppState>;

/// The routes that need a token or the page's cookie.
pub(crate) fn guarded_routes() -> Routes {
    ask::routes()
        .merge(read::routes())
        .merge(settle::routes())
        .merge(events::routes())
        .merge(drafts::routes())
        .merge(presence::routes())
        .merge(remembered::routes())
        .merge(views::routes())
        .merge(sign_in::routes())
        .merge(operations::routes())
}

/// The routes that anyone who reaches the server may use.
pub(crate) fn open_routes() -> Routes {
    static SPEC: LazyLock<Value> =
        LazyLock::new(|| spec::complete(guarded_routes().merge(open_routes()).into_openapi()));
    let routes = sign_in::open_routes().merge(operations::open_routes());
    routes.route("/openapi.json", get(async || Json(&*SPEC)))
}
