//! The asking routes of the API over a pair of streams, for a program that has started this one.
//!
//! The Python and TypeScript libraries reach an inbox that has no server this way, and so speak one
//! protocol to every inbox. Each message is a line of JSON, and any number of requests may be open:
//!
//! ```text
//! → {"id":1,"agent":"python","method":"POST","path":"/v1/requests","key":"db","body":"{…}"}
//! ← {"id":1,"status":201,"body":"{…}"}
//! → {"id":2,"agent":"python","method":"GET","path":"/v1/requests/k3f9x2ab/result?wait=25"}
//! → {"cancel":2}
//! ```

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{DefaultBodyLimit, Request};
use axum::response::{IntoResponse as _, Response};
use futures_util::StreamExt as _;
use handraise_inbox::{Asker, Inbox};
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt as _};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::sleep;
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tower::ServiceExt as _;

use crate::access::Caller;
use crate::problem::{Code, Problem};
use crate::{App, Options, api};

/// A library starts another process when it needs one, so its users have nothing to close.
const IDLE_TIME: Duration = Duration::from_secs(10);
/// This is far more than a call may have, so that one that is too large still gets its own refusal.
const LINE_MEBIBYTES: usize = 64;

#[derive(Deserialize)]
#[serde(untagged)]
enum Message {
    Send(Sent),
    Cancel { cancel: u64 },
}

#[derive(Deserialize)]
struct Sent {
    id: u64,
    agent: String,
    method: String,
    path: String,
    /// The `Idempotency-Key` header.
    key: Option<String>,
    body: Option<String>,
}

/// Serves until `input` ends, or until no request has been open for ten seconds. `asker` describes
/// the agent of a given name.
///
/// # Errors
///
/// If a stream fails, or a line is no message.
pub async fn serve(
    inbox: Inbox,
    asker: impl Fn(&str) -> Asker,
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let router = Router::from(api::asking_routes())
        .with_state(App::new(inbox.clone(), Options::new()).state)
        .layer(DefaultBodyLimit::disable());
    let mut lines = FramedRead::new(input, LinesCodec::new_with_max_length(LINE_MEBIBYTES << 20));
    let mut replies = JoinSet::new();
    let mut open = HashMap::<u64, AbortHandle>::new();
    loop {
        tokio::select! {
            line = lines.next() => match line.map(read).transpose()? {
                Some(Message::Send(sent)) => {
                    let caller = Caller::parent(inbox.clone(), asker(&sent.agent));
                    open.insert(sent.id, replies.spawn(reply(router.clone(), caller, sent)));
                }
                Some(Message::Cancel { cancel }) => {
                    if let Some(task) = open.remove(&cancel) {
                        task.abort();
                    }
                }
                None => return Ok(()),
            },
            Some(ended) = replies.join_next() => if let Ok((id, line)) = ended {
                open.remove(&id);
                output.write_all(line.as_bytes()).await?;
                output.flush().await?;
            },
            () = sleep(IDLE_TIME), if replies.is_empty() => return Ok(()),
        }
    }
}

fn read(line: Result<String, LinesCodecError>) -> io::Result<Message> {
    match line {
        Ok(line) => Ok(serde_json::from_str(&line)?),
        Err(LinesCodecError::Io(error)) => Err(error),
        Err(LinesCodecError::MaxLineLengthExceeded) => Err(io::Error::other(format!(
            "a line is longer than {LINE_MEBIBYTES} MiB"
        ))),
    }
}

async fn reply(router: Router, caller: Caller, sent: Sent) -> (u64, String) {
    let id = sent.id;
    let response = route(router, caller, sent).await;
    let status = response.status().as_u16();
    let body = to_bytes(response.into_body(), usize::MAX).await;
    let body = String::from_utf8_lossy(body.as_deref().unwrap_or_default());
    let line = json!({"id": id, "status": status, "body": body});
    (id, format!("{line}\n"))
}

async fn route(router: Router, caller: Caller, sent: Sent) -> Response {
    let request = Request::builder()
        .method(sent.method.as_str())
        .uri(sent.path)
        .header("idempotency-key", sent.key.unwrap_or_default().as_bytes())
        .extension(caller)
        .body(Body::from(sent.body.unwrap_or_default()));
    match request {
        Ok(request) => router.oneshot(request).await.into_response(),
        Err(error) => Problem::new(Code::Invalid, format!("bad request: {error}")).into_response(),
    }
}
