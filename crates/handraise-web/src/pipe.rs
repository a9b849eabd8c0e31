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
//! → {"id":3,"agent":"python","method":"GET","path":"/v1/requests/k3f9x2ab/attachments/9f2c…","download":812}
//! ← {"id":3,"status":200,"data":"iVBORw0K…"}
//! ```

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{DefaultBodyLimit, Request};
use axum::response::{IntoResponse as _, Response};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures_util::StreamExt as _;
use handraise::{Dialect, Reach, Tray};
use handraise_inbox::{Asker, Inbox, Record};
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
/// This is far more than a call may have with its files, so that one that is too large still gets its own refusal.
const LINE_MEBIBYTES: usize = 64;

/// The disk that this process shares with the program at the other end.
#[derive(Clone, Debug)]
pub struct Disk {
    tray: Tray,
    pub(crate) reach: Reach,
}

impl Disk {
    /// The files of results go into `tray`. A library sends a program's own files as bytes, so a
    /// path in a call may be a model's, and is kept within `reach`.
    pub fn new(tray: Tray, reach: Reach) -> Self {
        Self { tray, reach }
    }

    /// Gives a result its secrets and the paths of its files. With a dialect it is for a model.
    pub(crate) async fn unpack(
        &self,
        inbox: &Inbox,
        record: &mut Record,
        dialect: Option<Dialect>,
    ) -> Result<(), Problem> {
        inbox.unpack(record).await?;
        let saved = match dialect {
            Some(_) => self.tray.for_model(&record.request, &mut record.result),
            None => self.tray.for_program(&record.request, &mut record.result),
        };
        saved.map_err(|error| {
            let id = record.id();
            let detail =
                format!("request {id} is answered and kept, but was not handed over: {error}");
            Problem::new(Code::Unavailable, detail)
        })
    }
}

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
    /// The size of the file that is asked for, if one is. Its reply has `data`, in base64.
    download: Option<u64>,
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
    disk: Disk,
    input: impl AsyncRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let router = Router::from(api::asking_routes())
        .with_state(App::new(inbox.clone(), Options::new()).state)
        .layer(DefaultBodyLimit::disable());
    let mut lines = FramedRead::new(input, LinesCodec::new_with_max_length(LINE_MEBIBYTES << 20));
    let disk = Arc::new(disk);
    let mut replies = JoinSet::new();
    let mut open = HashMap::<u64, AbortHandle>::new();
    loop {
        tokio::select! {
            line = lines.next() => match line.map(read).transpose()? {
                Some(Message::Send(sent)) => {
                    let caller = Caller::parent(inbox.clone(), asker(&sent.agent), Arc::clone(&disk));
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
    let (id, is_download) = (sent.id, sent.download.is_some());
    let response = route(router, caller, sent).await;
    let status = response.status().as_u16();
    let body = to_bytes(response.into_body(), usize::MAX).await;
    let body = body.as_deref().unwrap_or_default();
    let line = match is_download && status == 200 {
        true => json!({"id": id, "status": status, "data": BASE64_STANDARD.encode(body)}),
        false => json!({"id": id, "status": status, "body": String::from_utf8_lossy(body)}),
    };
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
