//! `Host`, `Origin`, and the page's own files.

use std::fs;

use axum::Router;
use handraise::AskTool;
use handraise_inbox::Role;
use handraise_web::{App, Options};
use reqwest::Method;
use serde_json::Value;

use crate::harness::{Site, choice, database, http};

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused_on_every_route() {
    let site = Site::new().await;
    let ada = site.person("ada").await;
    let id = ada.ask().await;
    let described = site
        .spec
        .operations()
        .into_iter()
        .map(|each| (each.method, each.path.replace("{id}", &id)));
    let others =
        ["/", "/main.js", "/openapi.json", "/nothing"].map(|path| (Method::GET, path.to_owned()));
    for (method, path) in described.chain(others) {
        for (header, value, code) in [
            ("host", "other.example", "foreign_host"),
            ("origin", "https://other.example", "foreign_origin"),
        ] {
            let client = ada.with(header, value);
            client
                .send(method.clone(), &path, choice("SQLite").to_string())
                .await
                .refuses(403, code);
        }
    }
    assert_eq!(site.record(&id).await["status"], "pending");
}

#[tokio::test]
async fn only_loopback_and_the_named_addresses_are_ours() {
    let options = Options::new()
        .public_url("https://ask.example/inbox".parse().unwrap())
        .other_url("http://inbox.internal:8080".parse().unwrap());
    let site = Site::with(options).await;
    for (header, value, status) in [
        ("host", "localhost:9", 200),
        ("host", "[::1]", 200),
        ("host", "ASK.example", 200),
        ("host", "inbox.internal:8080", 200),
        ("host", "ask.example.other.example", 403),
        ("host", "localhost.other.example", 403),
        ("host", "other.example@localhost", 403),
        ("host", "192.0.2.1", 403),
        ("origin", &site.url, 200),
        ("origin", "https://ask.example", 200),
        ("origin", "http://ask.example", 403),
        ("origin", "https://ask.example:8443", 403),
        ("origin", "http://127.0.0.1:9", 403),
        ("origin", "null", 403),
    ] {
        let reply = site.stranger().with(header, value).get("/healthz").await;
        assert_eq!(reply.status, status, "{header}: {value}");
    }
}

#[tokio::test]
async fn every_file_of_the_page_is_served_under_a_strict_policy() {
    let site = Site::new().await;
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/page")).unwrap() {
        let file = file.unwrap();
        let name = file.file_name().into_string().unwrap();
        if name.ends_with(".d.ts") {
            continue;
        }
        let reply = site
            .stranger()
            .get(&format!("/{}", name.replace("index.html", "")))
            .await;
        assert_eq!(
            reply.text,
            String::from_utf8_lossy(&fs::read(file.path()).unwrap()),
            "{name}"
        );
        let policy = reply.header("content-security-policy");
        assert!(
            policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'")
        );
        assert!(!policy.contains("unsafe") && !policy.contains('*'));
    }
}

#[tokio::test]
async fn an_application_mounts_the_router_and_asks_through_the_inbox() {
    let site = Site::new().await;
    let routes = App::new(site.inbox.clone(), Options::new()).router();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("http://{}/questions", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, Router::new().nest_service("/questions", routes)).into_future(),
    );
    let page = http()
        .get(&base)
        .send()
        .await
        .unwrap()
        .error_for_status()
        .unwrap();
    assert_eq!(page.url().path(), "/questions/");

    let token = site.inbox.create_token("ada", Role::Person).await.unwrap();
    let mut changes = site.inbox.changes().await.unwrap();
    let answer = async {
        while !matches!(changes.next().await, handraise_inbox::Change::Request(_)) {}
        let list = http()
            .get(format!("{base}/v1/requests"))
            .bearer_auth(&token);
        let list: Value = list.send().await.unwrap().json().await.unwrap();
        let id = list["requests"][0]["id"].as_str().unwrap();
        let post = http()
            .post(format!("{base}/v1/requests/{id}/answer"))
            .bearer_auth(&token);
        assert_eq!(
            post.json(&choice("SQLite")).send().await.unwrap().status(),
            200
        );
    };
    let tool: AskTool = AskTool::new(site.inbox.clone());
    let call = database().to_string();
    let (output, ()) = tokio::join!(tool.call(&call), answer);
    assert!(output.text.contains("SQLite"), "{}", output.text);
}
