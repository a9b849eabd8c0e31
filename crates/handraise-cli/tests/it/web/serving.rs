use std::fs;

#[cfg(unix)]
use rustix::process::Signal;
use serde_json::json;

use super::{
    CERTIFICATE, KEY, http, json_of, question, send, serve, sign_in, status_of, until_waiting,
};
use crate::clients::Served;
use crate::harness::User;

#[tokio::test]
async fn by_default_it_is_on_loopback_needs_a_token_and_finds_a_free_port() {
    let user = User::new();
    let servers = [(); 2].map(|()| Served::start(&mut user.command(&["serve"])));
    assert_ne!(servers[0].url, servers[1].url);
    for server in &servers {
        assert!(
            server.url.starts_with("http://127.0.0.1:"),
            "{}",
            server.url
        );
        for (path, status) in [
            ("/", 200),
            ("/healthz", 200),
            ("/v1/requests", 401),
            ("/metrics", 401),
        ] {
            assert_eq!(
                status_of(http().get(format!("{}{path}", server.url))).await,
                status,
                "{path}"
            );
        }
        assert!(!server.running.stderr().contains("plain HTTP"));
    }
    let taken = servers[0].url.trim_start_matches("http://");
    user.run(&["serve", "--listen", taken])
        .exits(1)
        .says(&format!("could not listen on {taken}"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_api_and_the_command_line_share_one_inbox() {
    let user = User::new();
    let (server, agent, ada) = (
        serve(&user, &[]),
        user.token("agent", "ci"),
        user.token("person", "ada"),
    );
    let id = server.ask(&agent).await;
    let poll = tokio::spawn(json_of(
        server.get(&agent, &format!("/v1/requests/{id}/result?wait=600")),
    ));
    until_waiting(&user, &id);
    user.run(&["answer", &id, "2"]).succeeds();
    assert_eq!(
        poll.await.unwrap()["answers"][0]["selected"],
        json!(["SQLite"])
    );

    let mut events = send(server.get(&ada, "/v1/events")).await;
    let asker = user.start(&["ask", "Why?"]);
    let (id, mut heard) = (user.pending(1).remove(0), String::new());
    while !heard.contains(&id) {
        heard += str::from_utf8(&events.chunk().await.unwrap().unwrap()).unwrap();
    }
    let (path, answer) = (
        format!("/v1/requests/{id}/answer"),
        json!({"answers": [{"id": "q1", "text": "Speed"}]}),
    );
    assert_eq!(status_of(server.post(&agent, &path, &answer)).await, 403);
    assert_eq!(status_of(server.post(&ada, &path, &answer)).await, 200);
    assert_eq!(asker.finish().succeeds().stdout, "Speed\n");
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn a_signal_returns_pending_to_waiters_and_the_next_server_goes_on() {
    let user = User::new();
    let agent = user.token("agent", "ci");
    for signal in [Signal::TERM, Signal::INT] {
        let server = serve(&user, &[]);
        let id = server.ask(&agent).await;
        let path = format!("/v1/requests/{id}/result?wait=600");
        let poll = tokio::spawn(json_of(server.get(&agent, &path)));
        let events = send(server.get(&agent, "/v1/events")).await;
        until_waiting(&user, &id);
        server.running.signal(signal);
        assert_eq!(poll.await.unwrap()["status"], "pending");
        events.text().await.unwrap();
        server.running.finish().succeeds();

        user.run(&["answer", &id, "1"]).succeeds();
        let next = serve(&user, &[]);
        assert_eq!(json_of(next.get(&agent, &path)).await["status"], "answered");
    }
}

#[tokio::test]
async fn tls_is_served_from_the_files_in_the_config() {
    let user = User::new();
    user.configure("[server]\ntls_cert = 'cert.pem'\ntls_key = 'key.pem'");
    fs::write(user.state().join("cert.pem"), CERTIFICATE).unwrap();
    fs::write(user.state().join("key.pem"), KEY).unwrap();
    let server = serve(&user, &[]);
    assert!(server.link().starts_with("https://127.0.0.1:"));
    let plain = http().get(server.url.replace("https:", "http:"));
    plain.send().await.unwrap_err();
    let response = sign_in(&server.url, &server.link()).await;
    assert!(
        response.headers()["set-cookie"]
            .as_bytes()
            .ends_with(b"; Secure")
    );
}

#[test]
fn bad_flags_name_their_cause() {
    let user = User::new();
    fs::write(user.project().join("cert.pem"), CERTIFICATE).unwrap();
    for (flags, cause) in [
        ("--tls-cert cert.pem", "both a certificate and its key"),
        (
            "--tls-cert cert.pem --tls-key cert.pem",
            "cert.pem holds no unencrypted private key",
        ),
        (
            "--tls-cert gone.pem --tls-key cert.pem",
            "cannot read the certificate in gone.pem",
        ),
        (
            "--public-url ask.example",
            "does not start with http:// or https://",
        ),
        ("--listen everywhere", "no address to listen on"),
    ] {
        let args: Vec<_> = ["serve"].into_iter().chain(flags.split(' ')).collect();
        assert_eq!(user.run(&args).exits(2).says(cause).stdout, "");
    }
}

#[tokio::test]
async fn limits_and_addresses_are_set_in_the_config() {
    let user = User::new();
    user.configure(
        "[server]
        other_urls = ['http://inbox.example']
        max_wait = '10ms'
        max_stall = '5m'
        max_body_bytes = 500
        max_pending_per_token = 1
        signed_in_for = '1h'",
    );
    let (server, agent) = (serve(&user, &[]), user.token("agent", "ci"));
    let ask = |call| server.post(&agent, "/v1/requests?wait=600", &call);
    assert_eq!(
        status_of(ask(json!({"question": "x".repeat(500)}))).await,
        413
    );
    assert_eq!(
        status_of(ask(question()).header("host", "inbox.example")).await,
        201
    );
    assert_eq!(status_of(ask(question())).await, 429);
    let response = sign_in(&server.url, &server.link()).await;
    assert!(
        response.headers()["set-cookie"]
            .to_str()
            .unwrap()
            .contains("Max-Age=3600;")
    );
}
