//! No token takes all connections, and people always find one.

use axum::Router;
use axum::routing::get;
use handraise_inbox::Role;
use handraise_web::{Limits, Options};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

use crate::harness::{Site, eventually};

/// Sends the head of a request, and gives the connection with the first bytes that come back.
pub(crate) async fn send(site: &Site, token: &str, line: &str, more: &str) -> (TcpStream, String) {
    let mut stream = start(site, token, line, more).await;
    let mut status = [0; 12];
    stream.read_exact(&mut status).await.unwrap();
    (stream, String::from_utf8_lossy(&status[9..]).into_owned())
}

async fn start(site: &Site, token: &str, line: &str, more: &str) -> TcpStream {
    let address = site.url.trim_start_matches("http://");
    let mut stream = TcpStream::connect(address).await.unwrap();
    let head = format!(
        "{line} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n{more}\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    stream
}

#[tokio::test]
async fn all_that_a_token_holds_open_counts_against_its_share() {
    let (entered, mut entries) = mpsc::unbounded_channel();
    let hang = async move || {
        entered.send(()).unwrap();
        std::future::pending::<()>().await;
    };
    let mut limits = Limits::default();
    limits.connections = 16;
    let routes = Router::new().route("/mcp", get(hang));
    let site = Site::with_routes(Options::new().limits(limits), routes).await;
    let token = site.inbox.create_token("ci", Role::Agent).await.unwrap();
    let mut held = Vec::new();
    for _ in 0..3 {
        let slow_body = "Content-Length: 9\r\nExpect: 100-continue\r\n";
        for (line, more, expected) in [
            ("GET /v1/events", "", "200"),
            ("POST /v1/requests", slow_body, "100"),
            // This one is answered, and then stays open and idle.
            ("GET /v1/requests", "", "200"),
        ] {
            let (stream, status) = send(&site, &token, line, more).await;
            assert_eq!(status, expected, "{line}");
            held.push(stream);
        }
        held.push(start(&site, &token, "GET /mcp", "").await);
        entries.recv().await;
    }

    let (mut refused, status) = send(&site, &token, "GET /v1/events", "").await;
    assert_eq!(status, "503");
    let mut rest = String::new();
    refused.read_to_string(&mut rest).await.unwrap();
    assert!(rest.contains("retry-after: 1") && rest.contains("too_many_connections"));
    site.agent("other").await.ask().await;
    site.person("ada").await.get("/v1/requests").await.is(200);

    held.pop();
    eventually("the token has room", async || {
        send(&site, &token, "GET /v1/events", "").await.1 == "200"
    })
    .await;
}

#[tokio::test]
async fn all_agents_together_leave_room_for_people() {
    let site = Site::limited(|limits| limits.connections = 20).await;
    let mut streams = Vec::new();
    for name in ["ci", "nightly"] {
        let agent = site.agent(name).await;
        for _ in 0..9 {
            streams.push(agent.stream("/v1/events").await);
        }
    }
    let refusal = site.agent("third").await.get("/v1/events").await;
    let refusal = refusal.refuses(503, "too_many_connections");
    assert!(refusal.text.contains("kept for people"));
    site.person("ada").await.stream("/v1/events").await;
}
