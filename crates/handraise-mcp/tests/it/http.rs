use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode};
use axum::response::Response;
use axum::{Extension, Router};
use futures_util::StreamExt as _;
use handraise_inbox::{Credential, Role};
use handraise_mcp::{Dialog, Server};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::harness::{
    Desk, LEGACY, MODERN, ahead, database, hasty, id, next, patient, text, until,
};

const HALF_AN_EMOJI: &str = "<half an emoji>";

#[derive(Clone)]
pub(crate) struct Client {
    router: Router,
    credential: Credential,
    revision: &'static str,
    pub(crate) path: &'static str,
    stopping: CancellationToken,
}

impl Client {
    pub(crate) async fn new(
        desk: &Desk,
        server: Server,
        name: &str,
        revision: &'static str,
    ) -> Self {
        let stopping = CancellationToken::new();
        let router = (server.router(stopping.clone().cancelled_owned()))
            .layer(Extension(desk.inbox.clone()));
        Self {
            router,
            credential: credential(desk, name).await,
            revision,
            path: "/mcp",
            stopping,
        }
    }

    async fn post(&self, tool: &str, arguments: Value) -> Response {
        let mut params =
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}});
        if self.revision == MODERN {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = MODERN.into();
            meta["io.modelcontextprotocol/clientInfo"] = json!({"name": "tester", "version": "1"});
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({"elicitation": {}});
        }
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let response = self.send(&body).await;
        assert_eq!(response.status(), StatusCode::OK);
        assert!(!response.headers().contains_key("mcp-session-id"));
        response
    }

    async fn cancel(&self, id: Value) {
        let params = json!({"requestId": id});
        let body = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
        assert_eq!(self.send(&body).await.status(), StatusCode::ACCEPTED);
    }

    pub(crate) async fn send(&self, body: &Value) -> Response {
        // No `Value` can hold half of a surrogate pair.
        let text = body.to_string().replace(HALF_AN_EMOJI, r"\ud83d");
        let request = Request::post(self.path)
            .header("host", "inbox.example")
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json")
            .header("mcp-protocol-version", self.revision)
            .header("mcp-method", body["method"].as_str().unwrap())
            .header(
                "mcp-name",
                body["params"]["name"].as_str().unwrap_or_default(),
            )
            .extension(self.credential.clone())
            .body(Body::from(text));
        self.router.clone().oneshot(request.unwrap()).await.unwrap()
    }

    /// The whole result of a tool.
    pub(crate) async fn raw_call(&self, tool: &str, arguments: Value) -> Value {
        result(self.post(tool, arguments).await).await
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.raw_call(tool, arguments).await["structuredContent"].take()
    }
}

async fn credential(desk: &Desk, name: &str) -> Credential {
    let token = desk.inbox.create_token(name, Role::Agent).await.unwrap();
    desk.inbox.authenticate(&token).await.unwrap().unwrap()
}

pub(crate) async fn result(response: Response) -> Value {
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    let mut events = str::from_utf8(&body)
        .unwrap()
        .lines()
        .filter_map(|line| line.strip_prefix("data:"));
    serde_json::from_str::<Value>(events.next_back().unwrap()).unwrap()["result"].take()
}

#[tokio::test]
async fn a_call_is_held_answered_and_collected_under_its_tokens_name() {
    for revision in [LEGACY, MODERN] {
        let desk = Desk::new().await;
        let client = Client::new(&desk, patient().dialog(Dialog::On), "ci", revision).await;
        let response = client.post("ask", database()).await;
        let id = desk.pending().await;
        assert_eq!(desk.get(&id).await.asker.agent, "ci");
        desk.choose(&id, "SQLite").await;
        assert_eq!(
            result(response).await["structuredContent"]["status"],
            "answered"
        );
        // At once, or the same call sent next would get this answer again.
        assert!(desk.get(&id).await.collected);
    }
}

#[tokio::test]
async fn a_client_that_leaves_collects_nothing() {
    let desk = Desk::new().await;
    let client = Client::new(&desk, patient(), "ci", MODERN).await;
    let response = client.post("ask", database()).await;
    let id = desk.pending().await;
    desk.choose(&id, "SQLite").await;
    drop(response);
    until("the asker to leave", async || {
        (!desk.get(&id).await.waiting).then_some(())
    })
    .await;
    assert!(!desk.get(&id).await.collected);
}

#[tokio::test]
async fn a_cancelled_call_leaves_its_answer_for_the_next() {
    for (revision, answered_first) in [(LEGACY, false), (LEGACY, true), (MODERN, false)] {
        let desk = Desk::new().await;
        let mut client = Client::new(&desk, patient(), "ci", revision).await;
        client.path = "/mcp?conversation=c1";
        let response = client.post("ask", database()).await;
        let id = desk.pending().await;
        if answered_first {
            desk.choose(&id, "SQLite").await;
        }
        client.cancel(json!(1)).await;
        let rest = to_bytes(response.into_body(), usize::MAX).await.unwrap();
        assert!(!str::from_utf8(&rest).unwrap().contains("result"));
        until("the call to end", async || {
            (!desk.get(&id).await.waiting).then_some(())
        })
        .await;
        if !answered_first {
            desk.choose(&id, "SQLite").await;
        }
        assert!(!desk.get(&id).await.collected);
        let repeated = client.call("ask", database()).await;
        assert_eq!([&repeated["id"], &repeated["status"]], [&*id, "answered"]);
    }
}

#[tokio::test]
async fn nobody_cancels_the_call_of_another() {
    const OURS: &str = "/mcp?project=shop&conversation=c1";
    let desk = Desk::new().await;
    let mut client = Client::new(&desk, patient(), "ci", LEGACY).await;
    let (same, other) = (client.credential.clone(), credential(&desk, "other").await);
    for (held_at, credential, path, request_id) in [
        (OURS, &other, OURS, json!(1)),
        (OURS, &same, "/mcp?project=shop&conversation=c2", json!(1)),
        (OURS, &same, "/mcp?project=blog&conversation=c1", json!(1)),
        (OURS, &same, "/mcp?project=shop", json!(1)),
        (OURS, &same, OURS, json!(2)),
        (OURS, &same, OURS, json!("1")),
        ("/mcp", &same, "/mcp", json!(1)),
    ] {
        client.path = held_at;
        let response = client.post("ask", database()).await;
        let id = desk.pending().await;
        let stranger = Client {
            credential: credential.clone(),
            path,
            ..client.clone()
        };
        stranger.cancel(request_id).await;
        desk.choose(&id, "SQLite").await;
        assert_eq!(
            result(response).await["structuredContent"]["status"],
            "answered"
        );
    }
}

#[tokio::test]
async fn a_result_that_a_layer_holds_back_is_not_collected() {
    let desk = Desk::new().await;
    let client = Client::new(&desk, patient(), "ci", LEGACY).await;
    let response = client.post("ask", database()).await;
    let id = desk.pending().await;
    desk.choose(&id, "SQLite").await;
    let mut chunks = response.into_body().into_data_stream();
    let mut text = String::new();
    while !text.contains("structuredContent") {
        text += str::from_utf8(&chunks.next().await.unwrap().unwrap()).unwrap();
    }
    drop(chunks);
    // A later result's collection shows that this one's would be done by now.
    let later = client.post("ask", database()).await;
    let later_id = desk.pending().await;
    desk.choose(&later_id, "SQLite").await;
    result(later).await;
    desk.collected(&later_id).await;
    assert!(!desk.get(&id).await.collected);
}

#[tokio::test]
async fn another_agents_request_is_unknown() {
    let desk = Desk::new().await;
    let asked = Client::new(&desk, hasty(), "ci", LEGACY)
        .await
        .call("ask", database())
        .await;
    let other = Client::new(&desk, hasty(), "other", LEGACY).await;
    for tool in ["wait", "withdraw"] {
        let refused = result(other.post(tool, json!({"id": id(&asked)})).await).await;
        assert!(text(&refused).starts_with("`id` is unknown"), "{refused}");
    }
    assert_eq!(desk.pending().await, id(&asked));
}

#[tokio::test]
async fn only_a_named_conversation_joins_and_gets_updates() {
    let desk = Desk::new().await;
    let mut client = Client::new(&desk, hasty(), "ci", LEGACY).await;
    for (path, named) in [("/mcp", false), ("/mcp?project=shop&conversation=c1", true)] {
        client.path = path;
        let assumed = client.call("ask", ahead("First?")).await;
        let first = client.call("ask", database()).await;
        until("the call to end", async || {
            (!desk.get(id(&first)).await.waiting).then_some(())
        })
        .await;
        desk.choose(id(&assumed), "SQLite").await;
        let second = client.call("ask", database()).await;
        assert_eq!(second["id"] == first["id"], named);
        assert_eq!(second["updates"][0]["id"] == assumed["id"], named);
    }
}

#[tokio::test]
async fn a_stopping_server_returns_pending() {
    let desk = Desk::new().await;
    let client = Client::new(&desk, patient(), "ci", LEGACY).await;
    let response = client.post("ask", database()).await;
    desk.pending().await;
    client.stopping.cancel();
    assert_eq!(
        result(response).await["structuredContent"]["status"],
        "pending"
    );
}

#[tokio::test]
async fn the_limits_on_pending_requests_and_on_waiting_hold() {
    let desk = Desk::new().await;
    let client = Client::new(&desk, hasty().max_pending(1), "ci", LEGACY).await;
    let asked = client.call("ask", database()).await;
    assert_eq!(
        result(client.post("ask", ahead("More?")).await).await["isError"],
        true
    );
    desk.pass(30 * 60);
    assert!(next(&client.call("wait", json!({"id": id(&asked)})).await).contains("end your turn"));
}

#[tokio::test]
async fn a_question_with_half_an_emoji_is_asked() {
    for revision in [LEGACY, MODERN] {
        let desk = Desk::new().await;
        let client = Client::new(&desk, hasty(), "ci", revision).await;
        let question = json!({"question": format!("Ship {HALF_AN_EMOJI}?")});
        let asked = client.call("ask", question).await;
        assert!(
            asked["repairs"].to_string().contains("surrogate"),
            "{asked}"
        );
        let request = desk.get(&desk.pending().await).await.request;
        assert_eq!(request.questions[0].question, "Ship \u{fffd}?");
    }
}
