//! Stateless streamable HTTP. Each call stands alone, so any server can take the next.

use std::sync::{Arc, Mutex};

use axum::Extension;
use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use handraise_inbox::{Asker, Credential, Inbox};
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::connection::{Connection, Receipt};
use crate::handler::{Handler, Link};
use crate::held::{HeldCalls, Sender};
use crate::{Server, Workplace, input, lock};

type Service = StreamableHttpService<Handler<Http>, NeverSessionManager>;

impl Server {
    /// A router with the one route `/mcp`, whose query may name a `project` and a `conversation`.
    ///
    /// It checks no token, `Host` or `Origin`. A layer around it must do that, and put the
    /// [`Inbox`] and the caller's [`Credential`] in the request's extensions. The caller acts as the
    /// agent of that name, whatever its role. When `stopping` ends, held calls return `pending`.
    ///
    /// There is no dialog. Without a `conversation`, a repeated call asks anew and no `updates` are
    /// sent. A client cancels a call by closing its response, or with `notifications/cancelled`.
    /// That reaches only a call with the same token, project and conversation on the same server
    /// process. Either way, the request stays pending.
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime.
    pub fn router(mut self, stopping: impl Future<Output = ()> + Send + 'static) -> Router {
        self.disk = None;
        let closing = CancellationToken::new();
        let stop = closing.clone();
        tokio::spawn(async move {
            stopping.await;
            stop.cancel();
        });
        let handler = move || {
            Ok(Handler {
                server: self.clone(),
                link: Http,
                closing: closing.clone(),
            })
        };
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_max_request_body_bytes(input::MESSAGE_BYTES)
            .disable_allowed_hosts();
        let service = Service::new(handler, Arc::default(), config);
        Router::new()
            .route("/mcp", any(respond))
            .with_state((service, Arc::default()))
    }
}

#[derive(Deserialize)]
struct Origin {
    project: Option<String>,
    conversation: Option<String>,
}

/// Passes between the HTTP request and the tool call in it.
#[derive(Clone)]
struct Exchange {
    workplace: Workplace,
    body: Arc<Mutex<Option<Bytes>>>,
    receipt: Arc<Mutex<Option<Receipt>>>,
}

async fn respond(
    State((service, held)): State<(Service, Arc<HeldCalls>)>,
    Extension(inbox): Extension<Inbox>,
    Extension(caller): Extension<Credential>,
    Query(origin): Query<Origin>,
    request: Request,
) -> Response {
    let mut asker = Asker::new(&caller.name);
    asker.project = origin.project.unwrap_or(asker.project);
    asker.conversation = origin.conversation.filter(|name| !name.is_empty());
    let (parts, body) = request.into_parts();
    let Ok(message) = to_bytes(body, service.config.max_request_body_bytes).await else {
        let why = format!("the body broke off, or is too large: {}", input::LIMITS);
        return (StatusCode::PAYLOAD_TOO_LARGE, why).into_response();
    };
    let body = Arc::new(Mutex::new(Some(message.clone())));
    let message = input::mended(&message).map_or(message, Bytes::from);
    // Clients that share a token and name no conversation cannot be told apart, so none may cancel.
    let cancellation = asker.conversation.clone().and_then(|conversation| {
        let sender = Sender {
            agent: caller.name.clone(),
            project: asker.project.clone(),
            conversation,
        };
        held.note(sender, &message)
    });
    let cancellation = cancellation.unwrap_or_default();
    let mut request = Request::from_parts(parts, Body::from(message));
    let receipt = Arc::new(Mutex::new(None));
    let inbox = inbox.as_holder_of(&caller).as_agent(&caller.name);
    request.extensions_mut().insert(Exchange {
        workplace: Workplace::new(inbox, move || asker.clone(), ""),
        body,
        receipt: receipt.clone(),
    });
    // A cancelled call ends as one whose client has left does: its response is dropped.
    let Some(response) = cancellation
        .run_until_cancelled(service.handle(request))
        .await
    else {
        return StatusCode::ACCEPTED.into_response();
    };
    let response = response.map(Body::new);
    if !response.status().is_success() {
        return response;
    }
    // A body is read only while its client is there, and the result is the last thing in it.
    response.map(|body| {
        let cancelled = async move { cancellation.cancelled().await };
        let chunks = body.into_data_stream().take_until(cancelled);
        let chunks = chunks.map_ok(move |chunk| {
            let receipt = lock(&receipt).take_if(|_| holds_a_result(&chunk));
            hand_over(chunk, receipt).map(Ok::<_, axum::Error>)
        });
        Body::from_stream(chunks.try_flatten())
    })
}

/// A progress notice can still be queued before the result.
fn holds_a_result(chunk: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Message {
        result: Option<serde::de::IgnoredAny>,
    }
    chunk.split(|&byte| byte == b'\n').any(|line| {
        let json = line.strip_prefix(b"data:").unwrap_or(line);
        serde_json::from_slice(json).is_ok_and(|message: Message| message.result.is_some())
    })
}

/// Holds the last byte back until the result is marked collected. A call that follows at once would
/// otherwise join that request, and one answer would be spent twice.
fn hand_over(mut chunk: Bytes, receipt: Option<Receipt>) -> impl Stream<Item = Bytes> {
    let end = chunk.len().saturating_sub(1);
    let rest = receipt.map(|receipt| (receipt, chunk.split_off(end)));
    let rest = stream::iter(rest).then(|(receipt, last_byte)| async move {
        // It gets a task of its own, since a client may leave as soon as it has read the JSON.
        let _ = tokio::spawn(receipt.collect()).await;
        last_byte
    });
    stream::iter([chunk]).chain(rest)
}

struct Http;

impl Link for Http {
    async fn connection(
        &self,
        context: &RequestContext<RoleServer>,
    ) -> Result<Arc<Connection>, String> {
        let exchange = exchange(context).ok_or("the call came with no HTTP request")?;
        let mut connection = Connection::new(exchange.workplace.clone(), false);
        connection.body = Mutex::new(lock(&exchange.body).take());
        Ok(Arc::new(connection))
    }

    fn collect_when_sent(&self, context: &RequestContext<RoleServer>, receipt: Receipt) {
        if let Some(exchange) = exchange(context) {
            *lock(&exchange.receipt) = Some(receipt);
        }
    }
}

fn exchange(context: &RequestContext<RoleServer>) -> Option<&Exchange> {
    context.extensions.get::<Parts>()?.extensions.get()
}
