//! What a remote inbox needs beyond asking and answering: to be there, and to say what reached it.

use std::convert::Infallible;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt as _, stream};
use handraise::Answer;
use handraise_inbox::{Error, Surface};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::settle::WayIn;
use crate::access::Caller;
use crate::app::AppState;
use crate::extract::{Id, Params};
use crate::problem::Problem;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Arrival {
    /// Says that an asker is there, under a random name that it has made up.
    session: Option<String>,
    /// True says that a person has the inbox open.
    inbox: Option<bool>,
    /// Says that a person has the form of the request with this id open.
    form: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Departure {
    /// The name under which the asker holds `/v1/presence` open.
    #[param(min_length = 1)]
    session: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Attendance {
    /// The name under which the asker holds `/v1/presence` open.
    #[param(min_length = 1)]
    session: String,
    /// True says that it now waits for the answer, and is not merely running. The default is false.
    awaits: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Prefix {
    /// The start of an id.
    #[param(min_length = 1)]
    prefix: String,
}

/// The places where people can see requests now.
#[derive(Serialize, ToSchema)]
pub(super) struct Surfaces {
    /// Each is `"inbox"`, `{"server": URL}` or `{"form": ID}`.
    #[schema(value_type = Vec<serde_json::Value>)]
    surfaces: Vec<Surface>,
}

/// The ids that start in a given way.
#[derive(Serialize, ToSchema)]
pub(super) struct Ids {
    /// Up to five of them.
    ids: Vec<String>,
}

/// Be there
///
/// An asker or a surface is there for as long as this stream is open, on every server of the
/// inbox. The stream holds only comments.
#[utoipa::path(
    get, path = "/v1/presence", tag = "Presence", params(Arrival),
    responses(
        (status = 200, description = "The stream.", content_type = "text/event-stream"),
        (status = 404, description = "The token is limited to some projects, and they have no such `form`."),
    ),
)]
pub(super) async fn arrive(
    State(state): State<AppState>,
    caller: Caller,
    Params(arrival): Params<Arrival>,
) -> Result<impl IntoResponse, Problem> {
    let session = match &arrival.session {
        Some(name) => Some(caller.inbox.session_named(name).await?),
        None => None,
    };
    let inbox = arrival.inbox.unwrap_or_default().then_some(Surface::Inbox);
    let mut shown = Vec::new();
    for surface in inbox.into_iter().chain(arrival.form.map(Surface::Form)) {
        shown.push(caller.inbox.show(surface).await?);
    }
    let held = (session, shown, state.metrics.event_streams.hold());
    let stopped = async move {
        state.stopping.cancelled().await;
        drop(held);
    };
    let comments = stream::iter([Ok::<_, Infallible>(Event::default().comment("connected"))]);
    Ok(
        Sse::new(comments.chain(stream::pending()).take_until(stopped))
            .keep_alive(KeepAlive::new()),
    )
}

/// Leave
///
/// Says at once that an asker has gone, since the end of its stream might be noticed late.
#[utoipa::path(
    delete, path = "/v1/presence", tag = "Presence", params(Departure),
    responses((status = 204, description = "The asker is no longer there.")),
)]
pub(super) async fn leave(
    caller: Caller,
    Params(departure): Params<Departure>,
) -> Result<StatusCode, Problem> {
    caller.inbox.end_sessions_named(&departure.session).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Be a request's asker
#[utoipa::path(
    post, path = "/v1/requests/{id}/attend", tag = "Presence", params(Id, Attendance),
    responses((status = 204, description = "The request is `waiting` while that asker is there.")),
)]
pub(super) async fn attend(
    caller: Caller,
    Id { id }: Id,
    Params(attendance): Params<Attendance>,
) -> Result<StatusCode, Problem> {
    let session = caller.inbox.session_named(&attendance.session).await?;
    session
        .attend(&id, attendance.awaits.unwrap_or_default())
        .await?;
    session.close().await;
    Ok(StatusCode::NO_CONTENT)
}

/// Mark a result as collected
///
/// Call this once you have handed on a result that you got from a record, or with `collect=false`.
/// It wipes the result's secrets. A pending request is left as it is, and so is one whose secrets
/// are another token's.
#[utoipa::path(
    post, path = "/v1/requests/{id}/collect", tag = "Presence", params(Id),
    responses((status = 204, description = "The result is collected, unless it was left as it is.")),
)]
pub(super) async fn collect(caller: Caller, Id { id }: Id) -> Result<StatusCode, Problem> {
    caller.inbox.collect(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Say that the agent has ended its turn
#[utoipa::path(
    post, path = "/v1/requests/{id}/stopped", tag = "Presence", params(Id),
    responses((status = 204, description = "People are told that the agent must be prompted to collect the answer.")),
)]
pub(super) async fn stopped(caller: Caller, Id { id }: Id) -> Result<StatusCode, Problem> {
    caller.inbox.mark_stopped(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Say that the agent got another answer
///
/// Call this on a settled request when the host's own dialog was first. The result stands, and the
/// record gains `supersededBy`. It needs a person token, and is refused under a rule.
#[utoipa::path(
    post, path = "/v1/requests/{id}/supersede", tag = "Presence", params(Id, WayIn),
    request_body = Answer,
    responses((status = 204, description = "The other answer is recorded.")),
)]
pub(super) async fn supersede(
    caller: Caller,
    Id { id }: Id,
    Params(way_in): Params<WayIn>,
    body: Bytes,
) -> Result<StatusCode, Problem> {
    let person = way_in.person(&caller)?;
    let answer = Answer::read(&body[..])?;
    caller.inbox.supersede(&id, &answer, &person).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the places where people can see requests now
#[utoipa::path(
    get, path = "/v1/surfaces", tag = "Presence",
    responses((status = 200, description = "The places. An agent token gets none.", body = Surfaces)),
)]
pub(super) async fn surfaces(caller: Caller) -> Result<Json<Surfaces>, Problem> {
    let surfaces = caller.inbox.surfaces().await?;
    Ok(Json(Surfaces { surfaces }))
}

/// Complete an id
#[utoipa::path(
    get, path = "/v1/ids", tag = "Reading", params(Prefix),
    responses((status = 200, description = "Up to five ids that start that way.", body = Ids)),
)]
pub(super) async fn ids(
    caller: Caller,
    Params(Prefix { prefix }): Params<Prefix>,
) -> Result<Json<Ids>, Problem> {
    let ids = match caller.inbox.resolve(&prefix).await {
        Err(Error::AmbiguousId { ids, .. }) => ids,
        Err(Error::NotFound { .. }) => Vec::new(),
        only => vec![only?],
    };
    Ok(Json(Ids { ids }))
}
