//! Answers that a person chose to have reused.

use axum::http::StatusCode;
use axum::routing::{delete, get};
use axum::{Json, Router};
use handraise_inbox::Page;
use utoipa::OpenApi;

use crate::access::Caller;
use crate::app::AppState;
use crate::extract::Id;
use crate::problem::Problem;

#[derive(OpenApi)]
#[openapi(paths(remembered, forget))]
pub(super) struct Spec;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route("/v1/remembered", get(remembered))
        .route("/v1/remembered/{id}", delete(forget))
}

/// List remembered answers
#[utoipa::path(
    get, path = "/v1/remembered", tag = "Answering",
    responses((status = 200, description = "The requests whose answers are reused, on one page.", body = Page)),
)]
async fn remembered(caller: Caller) -> Result<Json<Page>, Problem> {
    let mut page = Page::default();
    page.requests = caller.inbox.remembered().await?;
    Ok(Json(page))
}

/// Forget an answer
#[utoipa::path(
    delete, path = "/v1/remembered/{id}", tag = "Answering", params(Id),
    responses(
        (status = 204, description = "The answer is no longer reused. Its record stays."),
        (status = 400, description = "The request holds no remembered answer."),
    ),
)]
async fn forget(caller: Caller, Id { id }: Id) -> Result<StatusCode, Problem> {
    caller.inbox.forget(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}
