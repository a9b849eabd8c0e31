//! `serve`, `open` and `token`. The API's own tests are in `handraise-web`.

mod links;
mod mcp;
mod serving;
mod tokens;

use std::time::Duration;

use reqwest::{Certificate, Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::clients::Served;
use crate::harness::{User, eventually};

/// Self-signed for 127.0.0.1, and trusted by nothing but these tests.
pub(crate) const CERTIFICATE: &str = include_str!("loopback-cert.pem");
pub(crate) const KEY: &str = include_str!("loopback-key.pem");

/// Unlike [`Served::by`], it prints its link.
fn serve(user: &User, args: &[&str]) -> Served {
    Served::start(user.command(&["serve", "--listen", "0"]).args(args))
}

impl Served {
    fn link(&self) -> String {
        eventually("the link is printed", || {
            let output = self.running.stdout();
            let line = output
                .split_inclusive('\n')
                .find(|line| line.contains("#sign-in="))?;
            line.strip_suffix('\n').map(str::to_owned)
        })
    }

    fn get(&self, token: &str, path: &str) -> RequestBuilder {
        http().get(format!("{}{path}", self.url)).bearer_auth(token)
    }

    fn post(&self, token: &str, path: &str, body: &Value) -> RequestBuilder {
        http()
            .post(format!("{}{path}", self.url))
            .bearer_auth(token)
            .json(body)
    }

    async fn ask(&self, token: &str) -> String {
        let result = json_of(self.post(token, "/v1/requests", &question())).await;
        result["id"].as_str().unwrap().to_owned()
    }
}

pub(crate) fn http() -> Client {
    #[allow(deprecated, reason = "ring is the workspace's one provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let trusted = Certificate::from_pem(CERTIFICATE.as_bytes()).unwrap();
    let builder = Client::builder().no_proxy().tls_certs_only([trusted]);
    builder.timeout(Duration::from_secs(180)).build().unwrap()
}

fn question() -> Value {
    json!({"question": "Which database?", "options": ["Postgres", "SQLite"]})
}

async fn send(request: RequestBuilder) -> Response {
    request.send().await.unwrap()
}

async fn status_of(request: RequestBuilder) -> u16 {
    send(request).await.status().as_u16()
}

async fn json_of(request: RequestBuilder) -> Value {
    send(request).await.json().await.unwrap()
}

/// Posts a link's secret to the server at `url`, as the page does.
async fn sign_in(url: &str, link: &str) -> Response {
    let secret = link.trim().split(['=', '&']).nth(1).unwrap();
    send(
        http()
            .post(format!("{url}/sign-in"))
            .json(&json!({"secret": secret})),
    )
    .await
}

fn until_waiting(user: &User, id: &str) {
    eventually("its asker waits", || {
        (user.record(id)["waiting"] == true).then_some(())
    });
}
