//! Whether the person has left the server's machine.

use axum::Json;
use axum::body::Bytes;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::Caller;
use crate::extract;
use crate::problem::Problem;

/// Whether the person is away from the server's machine.
#[derive(Serialize, ToSchema)]
pub(super) struct AwayState {
    /// It is null for a token that is limited to some projects, and for an inbox in PostgreSQL,
    /// which belongs to no one machine.
    #[schema(required)]
    away: Option<bool>,
}

/// The body that sets the away switch.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AwaySwitch {
    /// True goes away, and false comes back.
    away: bool,
}

/// Read whether you are away
#[utoipa::path(
    get, path = "/v1/away", tag = "Answering",
    responses((status = 200, description = "The switch of the server's machine.", body = AwayState)),
)]
pub(super) async fn away(caller: Caller) -> Result<Json<AwayState>, Problem> {
    caller.inbox.check_can_answer()?;
    let away = caller.inbox.is_away();
    Ok(Json(AwayState { away }))
}

/// Go away, or come back
///
/// While you are away, agents on the server's machine that stop or end a turn wait in the inbox.
/// Every stream of events gets a `reset`. It needs a person token that is not limited to some
/// projects.
#[utoipa::path(
    put, path = "/v1/away", tag = "Answering", request_body = AwaySwitch,
    responses(
        (status = 204, description = "It is switched."),
        (status = 400, description = "The body cannot be read, or the inbox is in PostgreSQL."),
    ),
)]
pub(super) async fn set_away(caller: Caller, body: Bytes) -> Result<StatusCode, Problem> {
    caller.inbox.check_can_answer()?;
    let AwaySwitch { away } = extract::json(&body, r#"{"away":true}"#)?;
    caller.inbox.set_away(away).await?;
    Ok(StatusCode::NO_CONTENT)
}
