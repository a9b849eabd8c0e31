//! Files over HTTP: how they are served, and how much a body may hold.

use handraise::Attachment;
use handraise::limits::{FILE_BYTES, WIRE_BYTES};
use handraise_inbox::Role;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt as _;

use crate::harness::{Site, choice, database, eventually};
use crate::shares::send;

const GIF: &str = "GIF89a\x01\0\x01\0\0\0\0;";

fn inline(name: &str, bytes: &[u8]) -> Value {
    let data = Attachment::new(name, None, bytes).unwrap().base64();
    json!([{"name": name, "data": data}])
}

fn call_with(size: usize) -> Value {
    let mut call = database();
    call["attachments"] = inline("large.bin", &vec![7; size]);
    call
}

#[tokio::test]
async fn only_a_picture_is_shown_inline() {
    let site = Site::new().await;
    let (agent, ada) = (site.agent("ci").await, site.person("ada").await);
    let id = agent.ask().await;
    let route = format!("/v1/requests/{id}/attachments");
    for (name, claim, bytes, served_as, disposition) in [
        (
            "a.gif",
            "text/html",
            GIF,
            "image/gif",
            "inline; filename=\"a.gif\"",
        ),
        (
            "a.png",
            "image/png",
            "<script>",
            "application/octet-stream",
            "attachment; filename=\"a.png\"",
        ),
        (
            "a.svg",
            "image/svg+xml",
            "<svg/>",
            "application/octet-stream",
            "attachment; filename=\"a.svg\"",
        ),
        (
            "..%2F%C3%BC%22%0D%0A.js",
            "text/javascript",
            "f()",
            "application/octet-stream",
            "attachment; filename=\"_",
        ),
    ] {
        let upload = format!("{route}?name={name}");
        let uploader = ada.with("content-type", claim);
        let file = uploader.send(Method::POST, &upload, bytes).await.is(201);
        let route = format!("{route}/{}", file.id());
        let reply = agent.get(&route).await.is(200);
        assert_eq!(
            (&*reply.text, reply.header("content-type")),
            (bytes, served_as)
        );
        assert!(
            reply.header("content-disposition").starts_with(disposition),
            "{reply:?}"
        );
        assert!(
            reply
                .header("content-security-policy")
                .starts_with("sandbox; default-src 'none'")
        );
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
    agent
        .get(&format!("{route}/none"))
        .await
        .refuses(404, "not_found");
}

#[tokio::test]
async fn another_agent_cannot_fetch_a_file() {
    let site = Site::new().await;
    let (agent, other) = (site.agent("ci").await, site.agent("other").await);
    let id = agent.post("/v1/requests", call_with(3)).await.is(201).id();
    let file = &site.record(&id).await["request"]["attachments"][0]["id"];
    let route = format!("/v1/requests/{id}/attachments/{}", file.as_str().unwrap());
    agent.get(&route).await.is(200);
    other.get(&route).await.refuses(404, "not_found");
}

#[tokio::test]
async fn a_server_reads_no_path() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let path = site.folder.path().join("note.txt");
    std::fs::write(&path, "private").unwrap();
    let (mut call, mut answer) = (database(), choice("SQLite"));
    call["attachments"] = json!([{"path": path}]);
    answer["attachments"] = json!([{"path": path}]);
    ada.post("/v1/requests", call)
        .await
        .refuses(400, "bad_call");
    ada.act(&ada.ask().await, "answer", answer).await.is(400);
}

#[tokio::test]
async fn a_bad_answer_names_its_question() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let call =
        json!({"questions": [{"id": "n", "question": "How many?", "input": {"type": "integer"}}]});
    let id = ada
        .post("/v1/requests?needs=richer", call)
        .await
        .is(201)
        .id();
    let answer = json!({"answers": [{"id": "n", "text": "lots"}]});
    let refusal = ada
        .act(&id, "answer", answer)
        .await
        .refuses(400, "bad_answer");
    assert_eq!(refusal.json["question"], "n");
}

#[tokio::test]
async fn a_body_past_its_routes_limit_is_refused_before_it_is_sent() {
    let site = Site::new().await;
    let token = site.inbox.create_token("ada", Role::Person).await.unwrap();
    for (route, limit) in [
        ("POST /v1/requests", WIRE_BYTES),
        ("POST /v1/requests/x/answer", WIRE_BYTES),
        ("POST /v1/requests/x/supersede", WIRE_BYTES),
        ("POST /v1/requests/x/attachments", FILE_BYTES),
        ("POST /v1/requests/x/decline", 4 << 20),
        ("PUT /v1/requests/x/draft", 4 << 20),
        ("POST /sign-in", 4 << 20),
    ] {
        for (length, status) in [(limit, "100"), (limit + 1, "413")] {
            let head = format!("Content-Length: {length}\r\nExpect: 100-continue\r\n");
            assert_eq!(send(&site, &token, route, &head).await.1, status, "{route}");
        }
    }
    let agent = site.agent("ci").await;
    let mut call = call_with(FILE_BYTES);
    let data = call["attachments"][0]["data"].as_str().unwrap();
    call["attachments"][0]["data"] = format!("AAAA{data}").into();
    agent
        .post("/v1/requests", call)
        .await
        .refuses(413, "too_large");
}

#[tokio::test]
async fn files_use_up_a_tokens_hour() {
    let site = Site::limited(|limits| limits.bytes_per_hour = 250_000).await;
    let agent = site.agent("ci").await;
    for status in [201, 201, 429] {
        agent
            .post("/v1/requests", call_with(100_000))
            .await
            .is(status);
    }
}

#[tokio::test]
async fn large_bodies_take_turns_and_people_have_their_own() {
    let site = Site::new().await;
    let token = site.inbox.create_token("ci", Role::Agent).await.unwrap();
    let (agent, ada) = (site.agent("other").await, site.person("ada").await);
    // A long poll must have given its room back, or the two bodies below would not both fit.
    let poller = agent.clone();
    let poll = tokio::spawn(async move {
        poller
            .post("/v1/requests?wait=600", call_with(1 << 20))
            .await
    });
    eventually("it polls", async || {
        ada.get("/metrics").await.text.contains("long_polls 1")
    })
    .await;

    let mut unfinished = Vec::new();
    for _ in 0..2 {
        let head = format!("Content-Length: {WIRE_BYTES}\r\nExpect: 100-continue\r\n");
        let (mut stream, _) = send(&site, &token, "POST /v1/requests", &head).await;
        // No buffer on the way takes this much, so the server has read some of it.
        stream.write_all(&vec![b' '; WIRE_BYTES - 1]).await.unwrap();
        unfinished.push(stream);
    }
    let id = agent.ask().await;
    let answer = json!({"attachments": inline("large.bin", &vec![7; 1 << 20])});
    ada.act(&id, "answer", answer).await.is(200);
    let refusal = agent.post("/v1/requests", call_with(1 << 20)).await;
    assert_eq!(
        refusal.refuses(503, "unavailable").header("retry-after"),
        "1"
    );

    unfinished.pop();
    agent.post("/v1/requests", call_with(1 << 20)).await.is(201);
    assert!(!poll.is_finished());
}
