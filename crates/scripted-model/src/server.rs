//! The HTTP side: records a request, asks the script, and sends its turn.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::api::rules;
use crate::{Api, Ending, Request, Service, Turn, context};

pub(crate) struct Shared {
    pub(crate) script: Arc<Script>,
    judge: Mutex<Option<Arc<Script>>>,
    loaded: context::Loaded,
}

impl Shared {
    pub(crate) fn new(script: Script) -> Self {
        Self {
            script: Arc::new(script),
            judge: Mutex::default(),
            loaded: context::Loaded::default(),
        }
    }

    pub(crate) fn judge(&self) -> Option<Arc<Script>> {
        let judge = self.judge.lock();
        judge.unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set_judge(&self, judge: Script) {
        *self.judge.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(judge));
    }
}

pub(crate) struct Script {
    next_turn: Box<dyn Fn(&Request) -> Turn + Send + Sync>,
    requests: Mutex<Vec<Request>>,
}

impl Script {
    pub(crate) fn new(next_turn: impl Fn(&Request) -> Turn + Send + Sync + 'static) -> Self {
        Self {
            next_turn: Box::new(next_turn),
            requests: Mutex::default(),
        }
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        let requests = self.requests.lock();
        requests.unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn record(&self, request: &mut Request) {
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        request.index = requests.len();
        requests.push(request.clone());
    }
}

pub(crate) fn spawn(
    listener: std::net::TcpListener,
    shared: Arc<Shared>,
    stopped: oneshot::Receiver<()>,
) {
    listener.set_nonblocking(true).expect("a socket of our own");
    let router = Router::new()
        .fallback(respond)
        .layer(DefaultBodyLimit::disable())
        .with_state(shared);
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .expect("a runtime");
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener).expect("a runtime");
            // Otherwise each reply that comes in chunks waits 40 ms for the client's acknowledgement.
            let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
            tokio::select! {
                _ = axum::serve(listener, router) => {}
                _ = stopped => {}
            }
        });
        // A script may be blocked on something that will now never happen.
        runtime.shutdown_background();
    });
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let path = uri.path();
    if path.ends_with("/count_tokens") || path.ends_with(":countTokens") {
        return Json(json!({"input_tokens": 1, "totalTokens": 1})).into_response();
    }
    if let Some(reply) = shared.loaded.respond(path, &body) {
        return Json(reply).into_response();
    }
    let Some(api) = Api::at(path) else {
        return (StatusCode::NOT_FOUND, format!("no model API at {path}")).into_response();
    };
    let body = match serde_json::from_slice::<Value>(&body) {
        Ok(body) => body,
        Err(error) => return refuse(api, &Turn::error(400, format!("bad JSON: {error}"))),
    };
    let headers = headers.iter().map(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        (name.to_string(), value.into_owned())
    });
    let mut request = api.read(path, headers.collect(), body);
    let fault = rules::fault(&request);
    if request.service.is_some_and(Service::is_ollama) {
        context::truncate(&mut request);
    }
    let judge = request.judged_task().and_then(|_| shared.judge());
    let script = judge.unwrap_or_else(|| shared.script.clone());
    script.record(&mut request);
    if let Some(fault) = fault {
        return refuse(api, &Turn::error(400, fault));
    }

    let played = tokio::task::spawn_blocking(move || {
        let turn = (script.next_turn)(&request);
        reply(&request, turn)
    });
    played
        .await
        .unwrap_or_else(|panic| refuse(api, &Turn::error(400, panic.to_string())))
}

fn reply(request: &Request, mut turn: Turn) -> Response {
    if turn.status.is_some() {
        return refuse(request.api, &turn);
    }
    if request.service.is_some_and(Service::is_ollama) {
        turn.input_tokens = context::tokens_read(request);
    }
    for (position, call) in turn.calls.iter_mut().enumerate() {
        if call.id.is_empty() {
            call.id = format!("call_{}_{position}", request.index);
        }
    }
    let (content_type, mut chunks) = request.api.write(request, &turn);
    let mut failure = None;
    if turn.ending == Ending::Disconnect {
        let last = chunks.pop().unwrap_or_default();
        chunks.push(last.chars().take(8).collect());
        failure = Some(io::Error::from(io::ErrorKind::ConnectionAborted));
    }
    let parts = chunks.into_iter().map(Ok).chain(failure.map(Err));
    // Yielding lets each chunk reach the socket before the next one, or before the failure.
    let parts = stream::iter(parts).then(|part| async {
        tokio::task::yield_now().await;
        part
    });
    let headers = [(header::CONTENT_TYPE, content_type)];
    (headers, Body::from_stream(parts)).into_response()
}

fn refuse(api: Api, turn: &Turn) -> Response {
    let status = turn.status.and_then(|code| StatusCode::from_u16(code).ok());
    let status = status.unwrap_or(StatusCode::BAD_REQUEST);
    let retry = turn.retry_after.clone().filter(|_| api != Api::Gemini);
    let retry = retry.map(|value| [(header::RETRY_AFTER, value)]);
    (status, retry, Json(api.error(status.as_u16(), turn))).into_response()
}
