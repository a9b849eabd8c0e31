//! A new request as a call to `POST /v1/requests`.

use handraise::{Call, Dialect, Question, Status};
use reqwest::header::HeaderValue;
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{self, Client};
use crate::backoff::Backoff;
use crate::guard::Holder;
use crate::{Error, Join, NewRequest, Result, sha256_hex};

/// The request that a call got, as it stood at that moment.
#[derive(Deserialize)]
pub(super) struct Accepted {
    pub(super) id: String,
    pub(super) status: Status,
}

/// Sends the call, and says whether its request is new. It needs a `retry_key`, as it may be resent.
pub(super) async fn ask(
    server: &Client,
    new: &NewRequest,
    session: Option<&Holder>,
) -> Result<(Accepted, bool)> {
    let (asker, (mut body, is_exact)) = (&new.asker, body_of(&new.call));
    if new.call.request.files().next().is_some() {
        body = new.call.to_wire().to_string();
    }
    // The server lets a call join another session's request only within a conversation.
    let joins = match new.join {
        Join::Never => false,
        Join::Own => asker.conversation.is_none(),
        Join::Unattended => true,
    };
    let expire_after = new.expire_after.map(|after| after.as_secs_f64());
    let needs = needs(&new.call);
    let mut request = (server.route(Method::POST, &["requests"]))
        .query(&[
            ("strict", Some(is_exact)),
            ("collect", Some(false)),
            ("noWait", Some(!new.call.request.wait)),
            ("join", (!joins).then_some(false)),
        ])
        .query(&[
            ("project", Some(&asker.project)),
            ("conversation", asker.conversation.as_ref()),
            ("machine", asker.machine.as_ref()),
            ("folder", asker.folder.as_ref()),
            ("branch", asker.branch.as_ref()),
            ("session", session.map(|session| &session.id)),
            ("retryKey", new.retry_key.as_ref()),
        ])
        .query(&[("expireAfter", expire_after)])
        .query(&[("needs", needs.map(|(name, _)| name))])
        .body(body);
    if let Some(key) = &new.key {
        request = request.header("Idempotency-Key", key_header(key).as_bytes());
    }
    match client::exchange(request, Backoff::new()).await {
        Ok((accepted, status, _)) => Ok((accepted, status == StatusCode::CREATED)),
        Err(Error::KeyReused { id, .. }) => Err(Error::KeyReused {
            key: new.key.clone().unwrap_or_default(),
            id,
        }),
        Err(Error::Invalid(why))
            if why.contains("`needs`")
                && let Some((_, loss)) = needs =>
        {
            Err(Error::Store(format!(
                "the server is too old for {loss}: upgrade it"
            )))
        }
        Err(error) => Err(error),
    }
}

/// The value of `needs` for a call that says what an older server would repair away, and what
/// would then be lost. Each value implies those that came before it.
fn needs(call: &Call) -> Option<(&'static str, &'static str)> {
    let request = &call.request;
    if request.rule.is_some() || request.requested_by.is_some() {
        return Some(("rules", "rules, and would let anyone answer this call"));
    }
    let is_richer = |it: &Question| it.secret || it.required || it.input.is_some();
    if request.files().next().is_some() || request.questions.iter().any(is_richer) {
        let loss =
            "this call, and would drop its files, show its secrets or leave its input unchecked";
        return Some(("richer", loss));
    }
    let loss = "this approval, and would not show its action or say whether it was granted";
    needs_verdicts(call).then_some(("approvals", loss))
}

fn needs_verdicts(call: &Call) -> bool {
    call.request.action.is_some()
        || (call.request.can_be_granted() && call.sent.to_string().contains("grants"))
}

/// A key that a header would change or refuse goes as its hash.
fn key_header(key: &str) -> String {
    match key.trim() == key && HeaderValue::from_bytes(key.as_bytes()).is_ok() {
        true => key.to_owned(),
        false => sha256_hex(key),
    }
}

/// The call as it was sent, which the server reads for itself, unless code has changed it since.
/// With it comes whether the server must read it strictly, so as to mend nothing that is meant.
fn body_of(call: &Call) -> (String, bool) {
    let sent = match &call.sent {
        Value::String(text) => text.clone(),
        value => value.to_string(),
    };
    let again = Call::read(&sent).map(|again| {
        if call.request.wait {
            again
        } else {
            again.without_waiting()
        }
    });
    match again {
        Ok(again) if again.request == call.request => (sent, false),
        _ => {
            let read = json!(call.request).to_string();
            let is_exact = Call::read_strict(read.as_bytes(), Dialect::Native).is_ok();
            (read, is_exact)
        }
    }
}
