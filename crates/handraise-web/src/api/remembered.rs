//! Answers that a person chose to have reused.

use axum::Json;
use axum::http::StatusCode;
use handraise_inbox::Page;

use crate::access::Caller;
use crate::extract::Id;
use crate::problem::Problem;

/// List remembered answers
#[utoipa::path(
    get, path = "/v1/remembered", tag = "Answering",
    responses((status = 200, description = "The requests whose answers are reused, on one page.", body = Page)),
)]
pub(super) async fn remembered(caller: Caller) -> Result<Json<Page>, Problem> {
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
pub(super) async fn forget(caller: Caller, Id { id }: Id) -> Result<StatusCode, Problem> {
    caller.inbox.forget(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}
