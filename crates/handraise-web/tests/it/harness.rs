//! A server on a throwaway inbox, and its clients.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use handraise_inbox::{Inbox, Location, Role, Rules};
use handraise_web::{App, Limits, Options, Server};
use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::spec::Spec;

/// For a fault, not for a slow machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Site {
    pub(crate) inbox: Inbox,
    pub(crate) url: String,
    pub(crate) spec: Arc<Spec>,
    pub(crate) folder: TempDir,
    seconds_ahead: Arc<AtomicI64>,
    stop: CancellationToken,
    server: JoinHandle<()>,
}

#[derive(Clone)]
pub(crate) struct Client {
    url: String,
    spec: Arc<Spec>,
    headers: HeaderMap,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
    /// Null unless the body is JSON.
    pub(crate) json: Value,
}

/// Server-sent events.
pub(crate) struct Stream {
    response: reqwest::Response,
    unread: String,
}

pub(crate) fn database() -> Value {
    json!({"questions": [{"id": "db", "question": "Which database?",
        "options": [{"label": "Postgres"}, {"label": "SQLite"}]}]})
}

pub(crate) fn choice(label: &str) -> Value {
    json!({"answers": [{"id": "db", "selected": [label]}]})
}

pub(crate) async fn eventually(what: &str, mut check: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !check().await {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub(crate) fn http() -> reqwest::Client {
    #[allow(deprecated, reason = "ring is the workspace's one provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder().no_proxy().timeout(PATIENCE);
    builder.tls_certs_only([]).build().unwrap()
}

impl Site {
    pub(crate) async fn new() -> Self {
        Self::with(Options::new()).await
    }

    pub(crate) async fn limited(change: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = Limits::default();
        change(&mut limits);
        Self::with(Options::new().limits(limits)).await
    }

    pub(crate) async fn with(options: Options) -> Self {
        Self::with_routes(options, Router::new()).await
    }

    pub(crate) async fn with_routes(options: Options, routes: Router) -> Self {
        Self::start(options, routes, Rules::default()).await
    }

    pub(crate) async fn ruled(rules: Value) -> Self {
        let rules = serde_json::from_value(rules).unwrap();
        Self::start(Options::new(), Router::new(), rules).await
    }

    async fn start(options: Options, routes: Router, rules: Rules) -> Self {
        let (folder, seconds_ahead) = (TempDir::new().unwrap(), Arc::new(AtomicI64::new(0)));
        let ahead = Arc::clone(&seconds_ahead);
        let clock =
            move || Timestamp::now() + SignedDuration::from_secs(ahead.load(Ordering::SeqCst));
        let location = Location::Folder(folder.path().to_owned());
        let settings = handraise_inbox::Options::new().clock(clock).rules(rules);
        let inbox = Inbox::connect(location, settings).await.unwrap();
        let server = Server::bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let (url, stop) = (
            format!("http://{}", server.address()),
            CancellationToken::new(),
        );
        let app = App::new(inbox.clone(), options).with_routes(routes);
        Self {
            spec: Arc::new(Spec::of(&app).await),
            server: tokio::spawn(server.serve(app, stop.clone().cancelled_owned())),
            inbox,
            url,
            folder,
            seconds_ahead,
            stop,
        }
    }

    pub(crate) fn stranger(&self) -> Client {
        Client {
            url: self.url.clone(),
            spec: Arc::clone(&self.spec),
            headers: HeaderMap::new(),
        }
    }

    pub(crate) async fn agent(&self, name: &str) -> Client {
        self.holder(name, Role::Agent, None).await
    }

    pub(crate) async fn person(&self, name: &str) -> Client {
        self.holder(name, Role::Person, None).await
    }

    pub(crate) async fn holder(&self, name: &str, role: Role, project: Option<&str>) -> Client {
        let project = project.map(|glob| glob.parse().unwrap());
        let token = self.inbox.create_token_for(name, role, project);
        let token = token.await.unwrap();
        self.stranger()
            .with("authorization", &format!("Bearer {token}"))
    }

    pub(crate) fn pass_time(&self, seconds: i64) {
        self.seconds_ahead.fetch_add(seconds, Ordering::SeqCst);
    }

    pub(crate) async fn record(&self, id: &str) -> Value {
        serde_json::to_value(self.inbox.get(id).await.unwrap()).unwrap()
    }

    pub(crate) async fn until_waiting(&self, id: &str, waiting: bool) {
        let check = async || self.record(id).await["waiting"] == waiting;
        eventually(&format!("`waiting` is {waiting}"), check).await;
    }

    /// A long poll that the server is holding.
    pub(crate) async fn poll(&self, client: &Client, id: &str) -> JoinHandle<Reply> {
        let (client, path) = (client.clone(), format!("/v1/requests/{id}/result?wait=600"));
        let poll = tokio::spawn(async move { client.get(&path).await });
        self.until_waiting(id, true).await;
        poll
    }

    pub(crate) async fn stop(&mut self) {
        self.stop.cancel();
        (&mut self.server).await.unwrap();
    }
}

impl Client {
    pub(crate) fn with(&self, header: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(header, value.parse().unwrap());
        client
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, "").await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Reply {
        self.send(Method::POST, path, body.to_string()).await
    }

    /// Posts to one of a request's routes.
    pub(crate) async fn act(&self, id: &str, action: &str, body: Value) -> Reply {
        self.post(&format!("/v1/requests/{id}/{action}"), body)
            .await
    }

    /// Gives the new request's id.
    pub(crate) async fn ask(&self) -> String {
        self.post("/v1/requests", database()).await.is(201).id()
    }

    /// Of a stream, it reads only the head.
    pub(crate) async fn send(
        &self,
        method: Method,
        path: &str,
        body: impl Into<reqwest::Body>,
    ) -> Reply {
        let response = self
            .request(method.clone(), path)
            .body(body)
            .send()
            .await
            .unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = match headers.get("content-type") {
            Some(name) if name == "text/event-stream" => String::new(),
            _ => response.text().await.unwrap(),
        };
        let json = serde_json::from_str(&text).unwrap_or_default();
        let reply = Reply {
            status,
            headers,
            text,
            json,
        };
        self.spec.check(&method, path, &reply);
        reply
    }

    pub(crate) async fn stream(&self, path: &str) -> Stream {
        let response = self.request(Method::GET, path).send().await.unwrap();
        assert_eq!(response.status(), 200);
        let mut stream = Stream {
            response,
            unread: String::new(),
        };
        assert_eq!(stream.block().await.unwrap(), ": connected");
        stream
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        http()
            .request(method, format!("{}{path}", self.url))
            .headers(self.headers.clone())
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn refuses(self, status: u16, code: &str) -> Self {
        assert_eq!(self.json["code"], code, "{}", self.text);
        self.is(status)
    }

    pub(crate) fn id(&self) -> String {
        self.json["id"].as_str().unwrap().to_owned()
    }

    /// The ids in a list of requests.
    pub(crate) fn ids(&self) -> Vec<&str> {
        let requests = self.json["requests"].as_array().unwrap();
        requests
            .iter()
            .map(|request| request["id"].as_str().unwrap())
            .collect()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

impl Stream {
    /// The id in the next `request` event. None when the stream has ended.
    pub(crate) async fn changed(&mut self) -> Option<String> {
        loop {
            if let Some(data) = self.block().await?.strip_prefix("event: request\ndata: ") {
                let data: Value = serde_json::from_str(data).unwrap();
                return Some(data["id"].as_str().unwrap().to_owned());
            }
        }
    }

    /// Reads to the end, which must be a clean one.
    pub(crate) async fn ends(mut self) {
        while self.block().await.is_some() {}
    }

    async fn block(&mut self) -> Option<String> {
        loop {
            if let Some((block, rest)) = self.unread.split_once("\n\n") {
                let block = block.to_owned();
                self.unread = rest.to_owned();
                return Some(block);
            }
            self.unread += str::from_utf8(&self.response.chunk().await.unwrap()?).unwrap();
        }
    }
}
