//! How a signed-in browser takes Web Push, and stops.

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use handraise_inbox::{Device, PushSubscription};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::access::Caller;
use crate::app::AppState;
use crate::extract;
use crate::problem::{Code, Problem};

/// How a browser stands with Web Push.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PushState {
    /// The `applicationServerKey` to subscribe with, or null if this server sends no Web Push.
    #[schema(required)]
    key: Option<String>,
    /// Where this browser's pushes go, if it has subscribed.
    #[schema(required)]
    endpoint: Option<String>,
    /// When that subscription ends, as the browser's sign-in does.
    #[schema(required)]
    ends_at: Option<Timestamp>,
}

/// Read this browser's subscription to Web Push
#[utoipa::path(
    get, path = "/v1/push", tag = "Access",
    responses((status = 200, description = "The server's key, and the subscription.", body = PushState)),
)]
pub(super) async fn push_state(
    State(state): State<AppState>,
    caller: Caller,
) -> Result<Json<PushState>, Problem> {
    let device = device_of(&caller, &state).await?;
    let key = match &state.options.push {
        Some(sender) => sender.key(&state.inbox).await?,
        None => None,
    };
    Ok(Json(PushState {
        key,
        ends_at: device.as_ref().and_then(|it| it.credential.expires_at),
        endpoint: device.map(|it| it.subscription.endpoint),
    }))
}

/// Subscribe this browser to Web Push
///
/// It needs the page's cookie, so a token cannot subscribe. It replaces any subscription that the
/// cookie had.
#[utoipa::path(
    put, path = "/v1/push", tag = "Access", request_body = PushSubscription,
    responses(
        (status = 204, description = "It is subscribed."),
        (status = 400, description = "The keys or the push service cannot be used, or this server sends no Web Push."),
    ),
)]
pub(super) async fn subscribe(
    State(state): State<AppState>,
    caller: Caller,
    body: Bytes,
) -> Result<StatusCode, Problem> {
    const EXAMPLE: &str = r#"{"endpoint":"https://…","keys":{"p256dh":"…","auth":"…"}}"#;
    caller.inbox.check_can_answer()?;
    let subscription = extract::json(&body, EXAMPLE)?;
    let checked = match &state.options.push {
        Some(sender) => sender.check(&subscription),
        None => Err("this server sends no Web Push: `handraise serve` does".to_owned()),
    };
    checked.map_err(|why| Problem::new(Code::Invalid, why))?;
    (state.inbox.add_device(caller.secret()?, &subscription)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// End this browser's subscription to Web Push
#[utoipa::path(
    delete, path = "/v1/push", tag = "Access",
    responses((status = 204, description = "The subscription, if there was one, has ended.")),
)]
pub(super) async fn unsubscribe(
    State(state): State<AppState>,
    caller: Caller,
) -> Result<StatusCode, Problem> {
    if let Some(Device { subscription, .. }) = device_of(&caller, &state).await? {
        state.inbox.remove_device(&subscription.endpoint).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

async fn device_of(caller: &Caller, state: &AppState) -> Result<Option<Device>, Problem> {
    caller.inbox.check_can_answer()?;
    Ok(state.inbox.device(caller.secret()?).await?)
}
