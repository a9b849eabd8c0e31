//! Server-sent events, which say "look again".

use std::convert::Infallible;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt as _, stream};
use handraise_inbox::{Change, Changes, Surface};
use serde::Deserialize;
use serde_json::json;
use utoipa::IntoParams;

use crate::access::Caller;
use crate::app::AppState;
use crate::extract::Params;
use crate::problem::Problem;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct EventParams {
    /// Whether a person token's stream counts as someone who watches the inbox. The default is
    /// true. A token that is limited to some projects never counts, so that other projects' notices
    /// still go out.
    watching: Option<bool>,
}

/// Follow changes
///
/// Opens a stream of the server-sent events `request` and `reset`. A token hears only of the
/// requests that it can read.
#[utoipa::path(
    get, path = "/v1/events", tag = "Reading", params(EventParams),
    responses((status = 200, description = "The stream.", content_type = "text/event-stream")),
)]
pub(super) async fn events(
    State(state): State<AppState>,
    caller: Caller,
    Params(params): Params<EventParams>,
) -> Result<impl IntoResponse, Problem> {
    let surface = if caller.inbox.can_answer() && params.watching != Some(false) {
        Some(caller.inbox.show(Surface::Inbox).await?)
    } else {
        None
    };
    let held = (surface, state.metrics.event_streams.hold());
    let source = (caller.inbox.changes().await?, held);
    let changes = stream::unfold(source, |(mut changes, held)| async {
        Some((next_event(&mut changes).await, (changes, held)))
    });
    let events = stream::iter([Event::default().comment("connected")])
        .chain(changes)
        .take_until(state.stopping.clone().cancelled_owned());
    Ok(Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::new()))
}

async fn next_event(changes: &mut Changes) -> Event {
    loop {
        let (name, data) = match changes.next().await {
            Change::Request(id) => ("request", json!({"id": id})),
            Change::Credentials => continue,
            _ => ("reset", json!({})),
        };
        return Event::default().event(name).data(data.to_string());
    }
}
