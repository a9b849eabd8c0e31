use std::convert::Infallible;

use futures_util::stream;
use reqwest::{Body, Method};
use serde_json::json;

use crate::harness::{Site, database, eventually};

#[tokio::test]
async fn a_body_is_limited_whether_or_not_it_states_its_length() {
    let site = Site::limited(|limits| limits.body_bytes = 1000).await;
    let agent = site.agent("ci").await;
    for (size, status) in [(1000, 201), (1001, 413)] {
        let call = format!("{:size$}", database().to_string());
        let chunks = Body::wrap_stream(stream::iter([Ok::<_, Infallible>(call.clone())]));
        for body in [call.into(), chunks] {
            agent
                .send(Method::POST, "/v1/requests", body)
                .await
                .is(status);
        }
    }
    let reply = site
        .stranger()
        .send(Method::POST, "/sign-in", " ".repeat(1001))
        .await;
    assert!(reply.refuses(413, "too_large").text.contains("1000 bytes"));
}

#[tokio::test]
async fn a_call_and_an_answer_have_their_own_limit() {
    let site = Site::new().await;
    let (ada, text) = (site.person("ada").await, "x".repeat(1 << 20));
    ada.post("/v1/requests", json!({"question": text}))
        .await
        .refuses(413, "too_large");
    let answer = json!({"answers": [{"id": "db", "text": text, "note": "and more"}]});
    ada.act(&ada.ask().await, "answer", answer)
        .await
        .refuses(413, "too_large");
}

#[tokio::test]
async fn pending_requests_are_limited_per_token() {
    let site = Site::limited(|limits| limits.pending_per_token = 1).await;
    let agent = site.agent("ci").await;
    let keyed = agent.with("idempotency-key", "k");
    let id = keyed.ask().await;
    let refusal = agent
        .post("/v1/requests", database())
        .await
        .refuses(429, "too_many_pending");
    assert_eq!(refusal.json["limit"], 1);
    keyed.post("/v1/requests", database()).await.is(200);
    site.agent("other").await.ask().await;
    agent.act(&id, "withdraw", json!({})).await.is(200);
    agent.ask().await;
}

#[tokio::test]
async fn requests_that_end_at_once_still_use_up_a_tokens_hour() {
    let site =
        Site::limited(|limits| (limits.pending_per_token, limits.requests_per_hour) = (2, 4)).await;
    let agent = site.agent("ci").await;
    let keyed = agent.with("idempotency-key", "k");
    keyed.ask().await;
    for _ in 0..3 {
        keyed.post("/v1/requests", database()).await.is(200);
        let brief = "/v1/requests?expireAfter=0.01&wait=60";
        agent.post(brief, database()).await.is(201);
    }
    let refusal = agent
        .post("/v1/requests", database())
        .await
        .refuses(429, "too_fast");
    let seconds: u32 = refusal.header("retry-after").parse().unwrap();
    assert!((600..=901).contains(&seconds), "{seconds}");
    keyed.post("/v1/requests", database()).await.is(200);
    site.agent("other").await.ask().await;
}

#[tokio::test]
async fn large_calls_use_up_a_tokens_bytes_and_a_small_one_still_fits() {
    let site = Site::limited(|limits| limits.bytes_per_hour = 250_000).await;
    let (agent, large) = (
        site.agent("ci").await,
        json!({"question": "Why?", "context": "x".repeat(100_000)}),
    );
    for status in [201, 201, 429, 429] {
        agent.post("/v1/requests", large.clone()).await.is(status);
    }
    agent.ask().await;
}

#[tokio::test]
async fn a_full_server_says_so_until_a_connection_closes() {
    let site = Site::limited(|limits| limits.connections = 1).await;
    let events = site.agent("ci").await.stream("/v1/events").await;
    let refusal = site
        .stranger()
        .get("/healthz")
        .await
        .refuses(503, "too_many_connections");
    assert_eq!(refusal.header("retry-after"), "1");
    drop(events);
    eventually("there is room", async || {
        site.stranger().get("/healthz").await.status == 200
    })
    .await;
}

/// Elsewhere, the server's own buffer would have to fill first.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_stalled_stream_loses_its_slot_and_no_longer_counts_as_watching() {
    use handraise::Call;
    use handraise_inbox::{Asker, Join, NewRequest, Role};
    use tokio::io::AsyncWriteExt as _;

    let site = Site::limited(|limits| {
        limits.connections = 1;
        limits.longest_stall = std::time::Duration::from_secs(1);
    })
    .await;
    let token = site.inbox.create_token("ada", Role::Person).await.unwrap();
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(1).unwrap();
    let address = site.url.trim_start_matches("http://");
    let mut stalled = socket.connect(address.parse().unwrap()).await.unwrap();
    let head = format!(
        "GET /v1/events HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\r\n"
    );
    stalled.write_all(head.as_bytes()).await.unwrap();
    let is_watched = async || !site.inbox.surfaces().await.unwrap().is_empty();
    eventually("it watches", async || is_watched().await).await;

    let session = site.inbox.session();
    eventually("it is cut", async || {
        let call = Call::read(database().to_string()).unwrap();
        let mut request = NewRequest::new(call, Asker::new("ci"));
        request.join = Join::Never;
        session.ask(request).await.unwrap();
        !is_watched().await
    })
    .await;
    eventually("there is room", async || {
        site.stranger().get("/healthz").await.status == 200
    })
    .await;
}
