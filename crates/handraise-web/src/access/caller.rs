//! Turns a token or a cookie into a caller, and ends its responses when it is revoked.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::StreamExt as _;
use handraise_inbox::{Asker, Inbox};
use percent_encoding::percent_decode;

use super::lease::Lease;
use super::{Seat, cookie};
use crate::app::AppState;
use crate::pipe::Disk;
use crate::problem::{Code, Problem};

/// How long a stream has to end by itself once the server is stopping.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// An empty comment, which tells nothing and so is not worth a look-up.
const HEARTBEAT: &[u8] = b":\n\n";

/// Whoever sent this request.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) name: String,
    /// It holds the caller to its rights, so no route tests a role itself.
    pub(crate) inbox: Inbox,
    proof: Proof,
}

/// Why a caller is trusted.
#[derive(Clone)]
enum Proof {
    Credential(Arc<Lease>),
    /// It started this process, and so has the same rights and works in the same place.
    Parent(Arc<Asker>, Arc<Disk>),
}

impl Caller {
    /// The program at the other end of a [pipe](crate::pipe).
    pub(crate) fn parent(inbox: Inbox, asker: Asker, disk: Arc<Disk>) -> Self {
        Self {
            name: asker.agent.clone(),
            inbox,
            proof: Proof::Parent(Arc::new(asker), disk),
        }
    }

    /// What is known of it before it says anything of itself.
    pub(crate) fn asker(&self) -> Asker {
        match &self.proof {
            Proof::Credential(_) => Asker::new(&self.name),
            Proof::Parent(asker, _) => Asker::clone(asker),
        }
    }

    /// The disk that it shares with this process. A server's clients share none.
    pub(crate) fn disk(&self) -> Option<&Disk> {
        match &self.proof {
            Proof::Credential(_) => None,
            Proof::Parent(_, disk) => Some(disk),
        }
    }

    /// Its token or its cookie.
    pub(crate) fn secret(&self) -> Result<&str, Problem> {
        match &self.proof {
            Proof::Credential(lease) => Ok(&lease.secret),
            Proof::Parent(..) => Err(no_token()),
        }
    }

    /// Call this after a wait, since news of a revocation and of an answer can come in either order.
    pub(crate) async fn check_again(&self, state: &AppState) -> Result<(), Problem> {
        let Proof::Credential(lease) = &self.proof else {
            return Ok(());
        };
        let credential = state.inbox.authenticate(&lease.secret).await?;
        credential.map(drop).ok_or_else(revoked)
    }

    /// A store that is down has revoked nothing, and a held call must still be able to say so.
    async fn is_revoked(&self, state: &AppState) -> bool {
        (self.check_again(state).await).is_err_and(|problem| !problem.is_passing())
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        parts.extensions.remove().ok_or_else(no_token)
    }
}

pub(crate) async fn authenticate(
    State(state): State<AppState>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (mut parts, body) = request.into_parts();
    // Any other scheme is meant for a proxy on the way, which passes the header on.
    let secret = bearer(&parts).or_else(|| cookie::read(&state.options, &parts));
    // The lease comes first, so that no revocation falls between it and the check.
    let lease = state.leases.take(secret.ok_or_else(no_token)?).await;
    let lease = lease.map_err(Problem::unavailable)?;
    let credential = (state.inbox.authenticate(&lease.secret).await)
        .map_err(Problem::unavailable)?
        .ok_or_else(revoked)?;
    check_person(&parts, &credential.name)?;
    let inbox = state.inbox.as_holder_of(&credential);
    if let Some(seat) = parts.extensions.remove::<Arc<Seat>>() {
        seat.give_to(&credential.name, !inbox.can_answer())?;
    }
    // An application's own routes decide for themselves what a person may do there.
    let for_added_routes = if inbox.can_answer() && credential.project.is_none() {
        &state.inbox
    } else {
        &inbox
    };
    parts.extensions.insert(for_added_routes.clone());
    parts.extensions.insert(Caller {
        name: credential.name.clone(),
        inbox,
        proof: Proof::Credential(Arc::clone(&lease)),
    });
    parts.extensions.insert(credential);

    let response = tokio::select! {
        biased;
        () = lease.end.cancelled() => return Err(revoked()),
        response = next.run(Request::from_parts(parts, body)) => response,
    };
    if !is_event_stream(&response) {
        return Ok(response);
    }
    let end = async move {
        let stopped = async {
            state.stopping.cancelled().await;
            tokio::time::sleep(LAST_WORDS).await;
        };
        tokio::select! {
            () = lease.end.cancelled() => {}
            () = stopped => {}
        }
    };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_until(end))))
}

/// Does [`Caller::check_again`] for added routes, which may wait and cannot do it themselves.
pub(crate) async fn check_before_sending(
    State(state): State<AppState>,
    caller: Caller,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let response = next.run(request).await;
    if !is_event_stream(&response) {
        if caller.is_revoked(&state).await {
            return Err(revoked());
        }
        return Ok(response);
    }
    let may_send = move |chunk: &Result<Bytes, axum::Error>| {
        let is_heartbeat = chunk.as_ref().is_ok_and(|bytes| bytes[..] == *HEARTBEAT);
        let (caller, state) = (caller.clone(), Arc::clone(&state));
        async move { is_heartbeat || !caller.is_revoked(&state).await }
    };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_while(may_send))))
}

fn is_event_stream(response: &Response) -> bool {
    let media_type = response.headers().get(header::CONTENT_TYPE);
    media_type.is_some_and(|name| name.as_bytes().starts_with(b"text/event-stream"))
}

fn bearer(request: &Parts) -> Option<&str> {
    let value = request.headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// A browser's tabs share one cookie, so a sign-in in one tab changes who all the others act as.
/// The page therefore says whose name it shows.
fn check_person(request: &Parts, name: &str) -> Result<(), Problem> {
    match request.headers.get("handraise-person") {
        Some(shown) if !percent_decode(shown.as_bytes()).eq(name.bytes()) => Err(Problem::new(
            Code::Unauthorized,
            "this browser is now signed in under another name",
        )),
        _ => Ok(()),
    }
}

fn no_token() -> Problem {
    Problem::new(
        Code::Unauthorized,
        "a token is needed: send `Authorization: Bearer TOKEN`, with one from `handraise token create`",
    )
}

fn revoked() -> Problem {
    Problem::new(
        Code::Unauthorized,
        "the token is wrong, revoked or expired: get a new one from `handraise token create`",
    )
}
