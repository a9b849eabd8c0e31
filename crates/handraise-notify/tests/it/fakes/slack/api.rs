//! What all methods of the Web API share: tokens, scopes, encodings, rate limits and errors.

use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::{
    APP, APP_TOKEN, BOT, BOT_ID, BOT_TOKEN, CHANNELS, PRIVATE, Shared, TEAM, UNJOINED, USERS,
    Workspace, direct, socket, text,
};

/// These methods do not read a body of JSON, and behave as if it held no arguments.
const FORM_ONLY: [&str; 5] = [
    "bots.info",
    "conversations.history",
    "conversations.info",
    "files.getUploadURLExternal",
    "users.info",
];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// Slack's name for an error, which comes with the status 200.
    Error(&'static str),
    /// The seconds for which the method is refused.
    RateLimited(u64),
    /// The status of a proxy's error page.
    Status(u16),
}

pub(super) enum Refusal {
    /// An app cannot always foresee this error, so it fails no test.
    Error(&'static str),
    MissingScope(String),
    RateLimited(u64),
    /// Slack's name for the error, and the rule that the app has broken.
    Breach(&'static str, String),
}

pub(super) type Served<T = Value> = Result<T, Refusal>;

pub(super) fn require(holds: bool, error: &'static str, or_else: &str) -> Served<()> {
    let breach = || Refusal::Breach(error, or_else.to_owned());
    holds.then_some(()).ok_or_else(breach)
}

pub(super) fn required<'a>(arguments: &'a Value, name: &str) -> Served<&'a str> {
    let (value, missing) = (
        text(arguments, name),
        format!("missing required field: {name}"),
    );
    require(!value.is_empty(), "invalid_arguments", &missing).map(|()| value)
}

/// An argument that is no string. A form carries it as the text of its JSON.
pub(super) fn structured(arguments: &Value, name: &str) -> Value {
    let parsed = serde_json::from_str(text(arguments, name));
    parsed.unwrap_or_else(|_| arguments[name].clone())
}

pub(super) async fn serve(
    State(shared): State<Shared>,
    Path(method): Path<String>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let arguments = read(&method, &query.unwrap_or_default(), &headers, &body);
    if let Some(fault) = admit(&shared, &method, arguments.as_ref().ok()).await {
        return fault;
    }
    let mut state = shared.lock().unwrap();
    let served = arguments.and_then(|arguments| {
        check_token(&method, bearer(&headers))?;
        match &*method {
            "apps.connections.open" => Ok(socket::offer(&shared, state.new_id("ticket-"))),
            _ => state.call(&method, &arguments),
        }
    });
    state.respond(&method, served)
}

/// Records a call, and gives the response of a fault or a rate limit that stands in its way.
pub(super) async fn admit(
    shared: &Shared,
    method: &str,
    arguments: Option<&Value>,
) -> Option<Response> {
    let call = (method.to_owned(), arguments.cloned().unwrap_or_default());
    shared.lock().unwrap().calls.push(call);
    while shared.lock().unwrap().stalled == Some(method) {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let mut state = shared.lock().unwrap();
    let until = state.limited.get(method);
    if let Some(left) = until.and_then(|until| until.checked_duration_since(Instant::now())) {
        return Some(state.respond(method, Err(Refusal::RateLimited(left.as_secs() + 1))));
    }
    let index = state.faults.iter().position(|(of, _)| *of == method)?;
    Some(match state.faults.remove(index).1 {
        Fault::Error(error) => state.respond(method, Err(Refusal::Error(error))),
        Fault::RateLimited(seconds) => {
            let until = Instant::now() + Duration::from_secs(seconds);
            state.limited.insert(method.to_owned(), until);
            state.respond(method, Err(Refusal::RateLimited(seconds)))
        }
        Fault::Status(code) => {
            let status = StatusCode::from_u16(code).unwrap();
            (status, Html(format!("<h1>{status}</h1>"))).into_response()
        }
    })
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    header(headers, "authorization").strip_prefix("Bearer ")
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default()
}

fn read(method: &str, query: &str, headers: &HeaderMap, body: &[u8]) -> Served {
    let form = |bytes| url::form_urlencoded::parse(bytes).collect::<Value>();
    match header(headers, "content-type").split(';').next() {
        _ if body.is_empty() => Ok(form(query.as_bytes())),
        Some("application/x-www-form-urlencoded") => Ok(form(body)),
        Some("application/json") if FORM_ONLY.contains(&method) => Ok(form(query.as_bytes())),
        Some("application/json") => serde_json::from_slice(body)
            .map_err(|error| Refusal::Breach("invalid_json", error.to_string())),
        other => Err(Refusal::Breach("invalid_post_type", format!("{other:?}"))),
    }
}

fn check_token(method: &str, token: Option<&str>) -> Served<()> {
    match (token, method) {
        (Some(APP_TOKEN), "apps.connections.open" | "auth.test") => Ok(()),
        (Some(APP_TOKEN), _) | (Some(BOT_TOKEN), "apps.connections.open") => {
            Err(Refusal::Error("not_allowed_token_type"))
        }
        (Some(BOT_TOKEN), _) => Ok(()),
        (Some(_), _) => Err(Refusal::Error("invalid_auth")),
        (None, _) => Err(Refusal::Error("not_authed")),
    }
}

impl Workspace {
    fn call(&mut self, method: &str, arguments: &Value) -> Served {
        match method.split('.').next() {
            Some("chat") => self.need("chat:write")?,
            Some("files") => self.need("files:write")?,
            Some("bots" | "users") => self.need("users:read")?,
            _ => {}
        }
        match method {
            "auth.test" => Ok(json!({
                "url": self.origin, "team": "Team", "team_id": TEAM,
                "user": "handraise", "user_id": BOT, "bot_id": BOT_ID,
            })),
            "bots.info" => Ok(json!({"bot": {"id": required(arguments, "bot")?, "app_id": APP}})),
            "chat.delete" => self.delete(arguments),
            "chat.postEphemeral" => self.post_ephemeral(arguments),
            "chat.postMessage" => self.post(arguments),
            "chat.update" => self.update(arguments),
            "conversations.history" => self.history(required(arguments, "channel")?),
            "conversations.info" => self.conversation(required(arguments, "channel")?),
            "conversations.open" => self.open_conversation(required(arguments, "users")?),
            "files.completeUploadExternal" => self.complete_upload(arguments),
            "files.getUploadURLExternal" => self.begin_upload(arguments),
            "users.info" => Ok(json!({"user": user(text(arguments, "user"))?})),
            "views.open" => self.open_view(arguments),
            "views.update" => self.update_view(arguments),
            _ => Err(Refusal::Breach("unknown_method", method.to_owned())),
        }
    }

    fn respond(&mut self, method: &str, served: Served) -> Response {
        let mut body = match served {
            Ok(body) => body,
            Err(Refusal::Error(error)) => json!({"error": error}),
            Err(Refusal::MissingScope(needed)) => {
                json!({"error": "missing_scope", "needed": needed, "provided": self.scopes.join(",")})
            }
            Err(Refusal::RateLimited(seconds)) => {
                let wait = [("retry-after", seconds.to_string())];
                let body = Json(json!({"ok": false, "error": "ratelimited"}));
                return (StatusCode::TOO_MANY_REQUESTS, wait, body).into_response();
            }
            Err(Refusal::Breach(error, rule)) => {
                self.breaches.push(format!("{method}: {error}: {rule}"));
                let messages = [format!("[ERROR] {rule}")];
                json!({"error": error, "response_metadata": {"messages": messages}})
            }
        };
        body["ok"] = body.get("error").is_none().into();
        ([("x-oauth-scopes", self.scopes.join(","))], Json(body)).into_response()
    }

    pub(super) fn need(&self, scope: &str) -> Served<()> {
        let missing = || Refusal::MissingScope(scope.to_owned());
        let has_it = self.scopes.contains(&scope);
        has_it.then_some(()).ok_or_else(missing)
    }

    fn open_conversation(&self, with: &str) -> Served {
        self.need("im:write")?;
        user(with)?;
        Ok(json!({"channel": {"id": direct(with)}}))
    }

    fn history(&self, id: &str) -> Served {
        let channel = channel(id)?;
        self.need(&format!("{}:history", scope_family(id)))?;
        if channel["is_member"] == false {
            return Err(Refusal::Error("not_in_channel"));
        }
        let here = self.messages.iter().rev().filter(|it| it.channel == id);
        let shown = here.filter(|it| it.thread.is_none() && it.only_for.is_none());
        Ok(json!({"messages": Value::from_iter(shown.map(|it| self.wire(it)))}))
    }

    fn conversation(&self, id: &str) -> Served {
        let channel = channel(id)?;
        self.need(&format!("{}:read", scope_family(id)))?;
        Ok(json!({"channel": channel}))
    }
}

pub(super) fn user(id: &str) -> Served {
    let found = USERS.iter().find(|user| user.0 == id);
    let (_, handle, name) = found.ok_or(Refusal::Error("user_not_found"))?;
    Ok(json!({
        "id": id, "team_id": TEAM, "name": handle, "real_name": name, "deleted": false,
        "is_bot": id == BOT, "profile": {"real_name": name, "display_name": name},
    }))
}

pub(super) fn channel(id: &str) -> Served {
    if let Some((user, ..)) = USERS.iter().find(|user| direct(user.0) == id) {
        return Ok(json!({"id": id, "is_im": true, "is_archived": false, "user": user}));
    }
    let found = CHANNELS.iter().find(|channel| channel.0 == id);
    let (_, name) = found.ok_or(Refusal::Error("channel_not_found"))?;
    Ok(json!({
        "id": id, "name": name, "is_channel": true, "is_im": false, "is_archived": false,
        "is_private": id == PRIVATE, "is_member": id != UNJOINED,
    }))
}

/// The first word of the scopes that let an app read about this conversation.
pub(super) fn scope_family(channel: &str) -> &'static str {
    match channel {
        PRIVATE => "groups",
        _ if channel.starts_with('D') => "im",
        _ => "channels",
    }
}
