//! What an asker does: ask, and wait for the result.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use handraise::{AskResult, Call, Dialect};
use handraise_inbox::{Join, NewRequest};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::call::AnyCall;
use super::handover::{Handover, check_way_for_secrets, long_poll};
use crate::access::Caller;
use crate::app::AppState;
use crate::extract::{self, Id, Params};
use crate::problem::{Code, Problem};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub(super) struct AskParams {
    /// How many seconds to wait for an answer before returning `pending`. The default is 0, and the
    /// server's `max_wait` is the most. The end of a wait never ends the request.
    #[serde(deserialize_with = "extract::duration")]
    #[param(value_type = Option<f64>, minimum = 0)]
    wait: Option<Duration>,
    /// Adds `dialect` to the result, which is the text that this harness gives its model. It is
    /// refused where a question asks for a secret.
    #[serde(deserialize_with = "extract::parsed")]
    dialect: Option<Dialect>,
    /// What the asker works on. Keys and remembered answers hold within one project.
    project: Option<String>,
    /// The agent's session. With it, a repeat of a call joins the earlier request, unless someone
    /// still waits on that.
    conversation: Option<String>,
    /// The asker's machine, which helps people to tell agents apart.
    machine: Option<String>,
    /// The asker's working folder, which helps people to tell agents apart.
    folder: Option<String>,
    /// The asker's git branch, which helps people to tell agents apart.
    branch: Option<String>,
    /// Ends the request as `expired` after this many seconds. A duration such as `10m` works too.
    #[serde(deserialize_with = "extract::duration")]
    #[param(value_type = Option<f64>, minimum = 0)]
    expire_after: Option<Duration>,
    /// True reads the call as if it had `"wait": false`.
    no_wait: Option<bool>,
    /// True refuses whatever would be a repair, and enforces the dialect's own limits.
    strict: Option<bool>,
    /// Whether a repeat may join an earlier request. By default it may if it names a conversation,
    /// or if its own `session` asked that request.
    join: Option<bool>,
    /// A random key for all tries of this one call. Unlike `Idempotency-Key`, it lets the first try
    /// join an earlier request. Until the result is collected, a retry keeps the rule of its first
    /// try. A key that starts with `ticket-` is a ticket.
    retry_key: Option<String>,
    /// Only older clients send this. A call with any value here joins nothing.
    taken: Option<String>,
    /// The name under which the asker holds `/v1/presence` open.
    session: Option<String>,
    /// False leaves a settled result uncollected, and its secrets stored, until you call
    /// `/collect`. The default is true.
    collect: Option<bool>,
    /// What the call relies on, so that a server that is too old refuses it and does not ignore
    /// those fields. `approvals` is for `action` and `grants`, `richer` for secrets, typed input
    /// and files, and `rules` for `rule` and `requestedBy`. Each value implies those before it.
    #[param(inline)]
    needs: Option<Feature>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Feature {
    Approvals,
    Richer,
    Rules,
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct ResultParams {
    /// How many seconds to wait for an answer before returning `pending`. The default is 0, and the
    /// server's `max_wait` is the most. The end of a wait never ends the request.
    #[serde(deserialize_with = "extract::duration")]
    #[param(value_type = Option<f64>, minimum = 0)]
    wait: Option<Duration>,
    /// Adds `dialect` to the result, which is the text that this harness gives its model. It is
    /// refused where a question asks for a secret.
    #[serde(deserialize_with = "extract::parsed")]
    dialect: Option<Dialect>,
    /// False leaves a settled result uncollected, and its secrets stored, until you call
    /// `/collect`. The default is true.
    collect: Option<bool>,
}

/// Ask
///
/// Stores a `Call` as a request, and returns its result, which is `pending` until a person answers.
#[utoipa::path(
    post, path = "/v1/requests", tag = "Asking",
    params(
        AskParams,
        ("Idempotency-Key" = Option<String>, Header, nullable = false,
            description = "The same agent and project with the same key get the same request, at any age."),
    ),
    request_body = AnyCall,
    responses(
        (status = 201, description = "The call made a new request.", body = AskResult),
        (status = 200, description = "The call joined an earlier request.", body = AskResult),
        (status = 400, description = "The call was refused. `detail` tells a model how to mend it."),
        (status = 403, description = "The token is limited to other projects."),
        (status = 422, description = "The key was used for another call."),
        (status = 429, description = "This token has too many pending requests, or has asked too much in the last hour."),
    ),
)]
pub(super) async fn ask(
    State(state): State<AppState>,
    caller: Caller,
    Params(params): Params<AskParams>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Problem> {
    let session = match &params.session {
        Some(name) => caller.inbox.session_named(name).await?,
        None => caller.inbox.session(),
    };
    let (dialect, collects) = (params.dialect, params.collect != Some(false));
    let (status, wait, pending) = {
        let wait = params.wait;
        let mut new = new_request(&caller, params, headers, &body)?;
        new.max_pending = Some(state.options.limits.pending_per_token);
        let wait = wait.filter(|_| new.call.request.wait);
        let asked = Box::pin(session.ask(new)).await?;
        // The body has kept the server's room for its files, which no long poll may hold on to.
        drop(body);
        let status = match asked.joined {
            true => StatusCode::OK,
            false => StatusCode::CREATED,
        };
        let handover = Box::pin(Handover::of(&caller, asked.record, dialect));
        (status, wait, handover.await?)
    };
    let handover = match long_poll(&state, &caller, &session, &pending, wait).await {
        Ok(Some(settled)) => settled,
        // The request is stored, and its asker needs the id more than an error.
        Ok(None) => pending,
        Err(problem) if problem.is_passing() => pending,
        Err(problem) => return Err(problem),
    };
    Ok((status, handover.send(caller.inbox, session, collects)).into_response())
}

/// It takes the headers by value, so that no long poll holds on to them.
fn new_request(
    caller: &Caller,
    params: AskParams,
    headers: HeaderMap,
    body: &[u8],
) -> Result<NewRequest, Problem> {
    let dialect = params.dialect.unwrap_or_default();
    let call = match params.strict {
        Some(true) => Call::read_strict(body, dialect),
        _ => Call::read(body),
    };
    let mut call = call.map_err(|refusal| refusal.in_dialect(dialect))?;
    match caller.disk() {
        Some(disk) => call.load_files(&disk.reach)?,
        None => call.check_files()?,
    }
    check_way_for_secrets(caller, &call.request, params.dialect)?;
    if params.no_wait == Some(true) {
        call = call.without_waiting();
    }
    let join = match (params.join, &params.conversation, &params.session) {
        // An older client knows of a living asker whose request it must not join.
        _ if params.taken.is_some() => Join::Never,
        (Some(true), ..) | (None, Some(_), _) => Join::Unattended,
        // Two programs with one token look alike, and must not share one "yes".
        (None, None, Some(_)) => Join::Own,
        (Some(false), ..) | (None, None, None) => Join::Never,
    };
    let mut asker = caller.asker();
    asker.project = params.project.unwrap_or(asker.project);
    asker.conversation = params.conversation;
    asker.machine = params.machine.or(asker.machine);
    asker.folder = params.folder.or(asker.folder);
    asker.branch = params.branch.or(asker.branch);
    let mut new = NewRequest::new(call, asker);
    (new.join, new.key) = (join, idempotency_key(&headers)?);
    (new.expire_after, new.retry_key) = (params.expire_after, params.retry_key);
    Ok(new)
}

/// Wait for the result
///
/// Returns as soon as the request is settled or `wait` has passed, and marks a settled result as
/// collected. You can fetch a result again at any time, but a secret in it comes only once.
#[utoipa::path(
    get, path = "/v1/requests/{id}/result", tag = "Asking",
    params(Id, ResultParams),
    responses((status = 200, description = "The result, which may still be `pending`.", body = AskResult)),
)]
pub(super) async fn result(
    State(state): State<AppState>,
    caller: Caller,
    Id { id }: Id,
    Params(params): Params<ResultParams>,
) -> Result<Response, Problem> {
    let session = caller.inbox.session();
    let first = Box::pin(async {
        let record = caller.inbox.get(&id).await?;
        Handover::of(&caller, record, params.dialect).await
    });
    let (first, collects) = (first.await?, params.collect != Some(false));
    let settled = long_poll(&state, &caller, &session, &first, params.wait).await?;
    Ok((settled.unwrap_or(first)).send(caller.inbox, session, collects))
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, Problem> {
    let Some(value) = headers.get("idempotency-key") else {
        return Ok(None);
    };
    let key = str::from_utf8(value.as_bytes())
        .map_err(|_| Problem::new(Code::Invalid, "the Idempotency-Key header is not UTF-8"))?;
    Ok((!key.is_empty()).then(|| key.to_owned()))
}
