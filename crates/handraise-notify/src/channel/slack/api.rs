//! The Web API: how it is called, and what its errors mean for the set-up.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::settings::{AppToken, BotToken};
use crate::Failure;
use crate::http::{self, Http};
use crate::settings::values::Address;

/// A rate limit that ends within this many seconds is sat out. A longer one goes to the ledger.
const SHORT_WAIT: u64 = 30;
/// The one method that takes the app-level token.
pub(super) const OPEN_SOCKET: &str = "apps.connections.open";

pub(super) struct Api {
    /// It ends in a slash, and a method's name follows.
    pub(super) base: Url,
    app_token: AppToken,
    pub(super) bot_token: BotToken,
    http: Http,
    /// Files have a host of their own.
    pub(super) file_http: Http,
}

impl Api {
    pub(super) fn new(server: Option<&Address>, app_token: AppToken, bot_token: BotToken) -> Self {
        let slack = || Url::parse("https://slack.com/api").expect("this is a URL");
        let mut base = server.map_or_else(slack, |address| address.0.clone());
        base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        Self {
            base,
            app_token,
            bot_token,
            http: Http::default(),
            file_http: Http::default(),
        }
    }

    /// Calls a method that must succeed.
    pub(super) async fn call(&self, method: &str, arguments: &Value) -> Result<Value, Failure> {
        self.call_allowing(&[], method, arguments).await
    }

    /// As [`call`](Self::call), but the `harmless` errors mean that there is nothing to do.
    pub(super) async fn call_allowing(
        &self,
        harmless: &[&str],
        method: &str,
        arguments: &Value,
    ) -> Result<Value, Failure> {
        let (_, reply) = self.exchange(method, arguments).await?;
        match harmless.iter().any(|error| reply["error"] == *error) {
            true => Ok(reply),
            false => accepted(method, reply),
        }
    }

    /// Finds what is wrong with the tokens for taking answers, but for the scopes of a conversation.
    pub(super) async fn check_tokens(&self) -> Result<(), Failure> {
        let (headers, reply) = self.exchange("auth.test", &json!({})).await?;
        let bot = json!({"bot": accepted("auth.test", reply)?["bot_id"]});
        if let Some(granted) = headers
            .get("x-oauth-scopes")
            .and_then(|it| it.to_str().ok())
        {
            let lacks = |scope: &&str| !granted.split(',').any(|it| it.trim() == *scope);
            if let Some(scope) = ["chat:write", "files:read", "files:write"]
                .into_iter()
                .find(lacks)
            {
                return Err(Failure::new(advice_on_scope(scope)));
            }
        }
        let bots_app = text_at(&self.call("bots.info", &bot).await?, "/bot/app_id")?;
        if let Some(app) = self.app_token.app().filter(|app| *app != bots_app) {
            return Err(Failure::new(format!(
                "`app_token` and `bot_token` are of different apps, {app} and {bots_app}, so no answer would arrive"
            )));
        }
        // The socket itself is not opened, since it would take answers from the notifier that runs.
        self.call(OPEN_SOCKET, &json!({})).await.map(drop)
    }

    async fn exchange(
        &self,
        method: &str,
        arguments: &Value,
    ) -> Result<(HeaderMap, Value), Failure> {
        let url = (self.base.join(method)).map_err(|error| Failure::of(&error))?;
        let token = match method {
            OPEN_SOCKET => &self.app_token.0,
            _ => &self.bot_token.0,
        };
        let mut waits = 0;
        let response = loop {
            let request = (self.http.post(&url)?.bearer_auth(token))
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(as_form(arguments));
            let response = request.send().await.map_err(http::failure)?;
            if response.status() != StatusCode::TOO_MANY_REQUESTS {
                break response;
            }
            match http::retry_after(&response) {
                Some(seconds @ ..=SHORT_WAIT) if waits < 3 => {
                    waits += 1;
                    tokio::time::sleep(Duration::from_secs(seconds)).await;
                }
                wait => {
                    let message = format!("Slack asked for a pause in calls to {method}");
                    return Err(Failure::new(message).retry_after(wait));
                }
            }
        };
        let (status, headers) = (response.status(), response.headers().clone());
        let bytes = response.bytes().await.map_err(http::failure)?;
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(reply) if reply["ok"].is_boolean() => Ok((headers, reply)),
            _ => Err(Failure::new(format!(
                "the server said {status}, and not as Slack's API does"
            ))),
        }
    }
}

/// A text that Slack's reply must hold.
pub(super) fn text_at(reply: &Value, pointer: &str) -> Result<String, Failure> {
    let text = reply.pointer(pointer).and_then(Value::as_str);
    (text.map(str::to_owned)).ok_or_else(|| Failure::new(format!("Slack's reply lacks {pointer}")))
}

/// A URL that Slack's reply must hold.
pub(super) fn url_at(reply: &Value, pointer: &str) -> Result<Url, Failure> {
    Url::parse(&text_at(reply, pointer)?).map_err(|error| Failure::of(&error))
}

/// Only some methods read JSON, but all read a form, in which what is not text is JSON.
fn as_form(arguments: &Value) -> String {
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (name, value) in arguments.as_object().into_iter().flatten() {
        match value {
            Value::Null => &mut form,
            Value::String(text) => form.append_pair(name, text),
            other => form.append_pair(name, &other.to_string()),
        };
    }
    form.finish()
}

fn accepted(method: &str, reply: Value) -> Result<Value, Failure> {
    if reply["ok"] == true {
        return Ok(reply);
    }
    let error = reply["error"].as_str().unwrap_or_default();
    let needed = reply["needed"].as_str().unwrap_or("that it needs");
    let advice = match (error, method) {
        ("missing_scope", OPEN_SOCKET) => {
            ": make an app-level token with the scope connections:write".to_owned()
        }
        ("missing_scope", _) => format!(": {}", advice_on_scope(needed)),
        (
            "invalid_auth"
            | "not_authed"
            | "token_revoked"
            | "token_expired"
            | "account_inactive"
            | "not_allowed_token_type",
            _,
        ) => match method {
            OPEN_SOCKET => ": check `app_token`".to_owned(),
            _ => ": check `bot_token`, and that the app is still installed".to_owned(),
        },
        ("not_in_channel" | "channel_not_found", _) => {
            ": check `channel`, and add the app to that channel with /invite".to_owned()
        }
        ("is_archived", _) => ": set another `channel`".to_owned(),
        ("user_not_found", _) => ": check the ids in `users` and [people]".to_owned(),
        ("messages_tab_disabled", _) => {
            ": turn on the Messages Tab under the app's App Home".to_owned()
        }
        ("expired_trigger_id", _) => ": press the button again".to_owned(),
        _ => String::new(),
    };
    Err(Failure::new(format!(
        "Slack said \"{error}\" to {method}{advice}"
    )))
}

fn advice_on_scope(scope: &str) -> String {
    format!("add the scope {scope} under the app's OAuth & Permissions, and reinstall the app")
}
