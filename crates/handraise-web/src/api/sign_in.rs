//! Who the caller is, and how a browser gets and loses its cookie.

use std::net::SocketAddr;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{ConnectInfo, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use handraise_inbox::{Credential, Error, Glob, Role};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::{Caller, cookie};
use crate::app::AppState;
use crate::problem::{Code, Problem};
use crate::{extract, link};

const OF_AN_AGENT: &str = "it is an agent's token, which cannot answer: make one with `handraise token create --role person`";
const REVOKED: &str = "it was revoked: get a new one from `handraise token create --role person`";
const UNKNOWN: &str =
    "this inbox does not know it: copy all of it again, or run `handraise open` to sign in";

/// Who a token or a cookie stands for.
#[derive(Serialize, ToSchema)]
pub(super) struct Me {
    /// The asker's `agent`, or the person's `by.name`.
    name: String,
    /// What it may do.
    role: Role,
    /// Whether a token proves the name, as it must for a vote. It is false in a browser that was
    /// signed in by a link from the inbox's own machine.
    vouched: bool,
    /// The projects that the token is limited to, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<Glob>,
}

/// The secret that signs a browser in.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SignIn {
    /// What follows `#sign-in=` in a link. `/sign-in` also takes a person token here.
    secret: String,
}

/// Who am I
#[utoipa::path(
    get, path = "/v1/me", tag = "Access",
    responses((status = 200, description = "The token's name and role.", body = Me, headers(
        ("Handraise-Tickets" = bool, description = "It is sent by a server that knows tickets."),
    ))),
)]
pub(super) async fn me(Extension(credential): Extension<Credential>) -> impl IntoResponse {
    let me = Me {
        vouched: credential.is_vouched(),
        name: credential.name,
        role: credential.role,
        project: credential.project,
    };
    ([("handraise-tickets", "true")], Json(me))
}

/// Make a sign-in link
///
/// The link is the server's address followed by `/#sign-in=SECRET`. It works once, within ten
/// minutes, and signs a browser in with this token's name and projects. Only a person token can
/// make one, and a signed-in browser cannot.
#[utoipa::path(
    post, path = "/v1/sign-in-links", tag = "Access",
    responses((status = 201, description = "The link's secret.", body = SignIn)),
)]
pub(super) async fn create_sign_in(caller: Caller) -> Result<(StatusCode, Json<SignIn>), Problem> {
    let secret = caller
        .inbox
        .create_sign_in(&caller.name, link::SIGN_IN_TIME)
        .await?;
    Ok((StatusCode::CREATED, Json(SignIn { secret })))
}

/// Sign a browser in
///
/// Turns the secret of a link, or a person token, into the page's cookie. The cookie is `HttpOnly`
/// and `SameSite=Strict`, and over HTTPS it is `Secure`. Behind a proxy, all failed sign-ins come
/// from one address, and so share one limit.
#[utoipa::path(
    post, path = "/sign-in", tag = "Access", security(()), request_body = SignIn,
    responses(
        (status = 204, description = "The cookie is set."),
        (status = 401, description = "The secret is wrong, used or expired."),
        (status = 429, description = "Too many sign-ins from this address have failed."),
    ),
)]
pub(super) async fn sign_in(
    State(state): State<AppState>,
    request: Parts,
    body: Bytes,
) -> Result<impl IntoResponse, Problem> {
    let SignIn { secret } = extract::json(&body, r#"{"secret":"…"}"#)?;
    let peer = request.extensions.get::<ConnectInfo<SocketAddr>>();
    let address = peer.map(|peer| peer.ip());
    state.throttle.attempt(address)?;
    let cookie = (redeem(&state, secret.trim()).await)
        .map_err(Problem::unavailable)?
        .map_err(|why| Problem::new(Code::Unauthorized, why))?;
    state.throttle.succeeded(address);
    let life = state.options.limits.signed_in_for;
    Ok(set_cookie(&state, &request, &cookie, life))
}

/// Gives the secret of a new cookie, or says why there is none.
async fn redeem(state: &AppState, secret: &str) -> Result<Result<String, &'static str>, Error> {
    let (inbox, life) = (&state.inbox, state.options.limits.signed_in_for);
    let link = match inbox.authenticate(secret).await? {
        None => secret.to_owned(),
        Some(credential) => {
            let holder = inbox.as_holder_of(&credential);
            match (holder.create_sign_in(&credential.name, link::SIGN_IN_TIME)).await {
                Err(Error::Forbidden(_)) => return Ok(Err(OF_AN_AGENT)),
                link => link?,
            }
        }
    };
    Ok(match inbox.redeem_sign_in(&link, life).await? {
        Some(cookie) => Ok(cookie),
        None if inbox.was_revoked(secret).await? => Err(REVOKED),
        None => Err(UNKNOWN),
    })
}

/// Sign a browser out
#[utoipa::path(
    post, path = "/sign-out", tag = "Access", security(()),
    responses((status = 204, description = "The cookie, if there was one, no longer works.")),
)]
pub(super) async fn sign_out(
    State(state): State<AppState>,
    request: Parts,
) -> Result<impl IntoResponse, Problem> {
    if let Some(secret) = cookie::read(&state.options, &request) {
        state
            .inbox
            .sign_out(secret)
            .await
            .map_err(Problem::unavailable)?;
    }
    Ok(set_cookie(&state, &request, "", Duration::ZERO))
}

fn set_cookie(
    state: &AppState,
    request: &Parts,
    secret: &str,
    life: Duration,
) -> impl IntoResponse + use<> {
    let cookie = cookie::write(&state.options, request, secret, life);
    (StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)])
}
