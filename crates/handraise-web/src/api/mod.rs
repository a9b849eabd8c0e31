//! The routes of the API, and the spec that is generated from them.
//!
//! Each module of routes has a `routes()` and a `Spec`. To add one, give it a line in `guarded_routes` and
//! one in `spec`.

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

use axum::Router;
use utoipa::OpenApi as _;

use crate::app::AppState;

/// The routes that need a token or the page's cookie.
pub(crate) fn guarded_routes() -> Router<AppState> {
    Router::new()
        .merge(ask::routes())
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
pub(crate) fn open_routes() -> Router<AppState> {
    sign_in::open_routes().merge(operations::open_routes())
}

fn spec() -> serde_json::Value {
    spec::assemble([
        ask::Spec::openapi(),
        read::Spec::openapi(),
        settle::Spec::openapi(),
        events::Spec::openapi(),
        drafts::Spec::openapi(),
        presence::Spec::openapi(),
        remembered::Spec::openapi(),
        views::Spec::openapi(),
        sign_in::Spec::openapi(),
        operations::Spec::openapi(),
    ])
}
