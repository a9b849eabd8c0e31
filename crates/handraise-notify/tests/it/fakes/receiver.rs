//! Stands in for a webhook's receiver, an ntfy server or a push service.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse as _, Response};
use serde_json::Value;

use super::{Server, eventually};

pub(crate) struct Receiver {
    server: Server,
    state: Arc<Mutex<Inner>>,
}

#[derive(Default)]
struct Inner {
    posts: Vec<Post>,
    failure: Option<(u16, Vec<(&'static str, String)>)>,
    stalled: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Post {
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Receiver {
    pub(crate) fn start() -> Self {
        let state = Arc::<Mutex<Inner>>::default();
        let router = axum::Router::new().fallback(receive);
        let server = Server::start(router.with_state(state.clone()));
        Self { server, state }
    }

    pub(crate) fn url(&self) -> &str {
        &self.server.url
    }

    /// A `[[notify.webhook]]` table that posts here.
    pub(crate) fn webhook(&self) -> String {
        let url = self.url();
        format!("[[notify.webhook]]\nurl = \"{url}/hook/s3cret\"\nsecret = \"open sesame\"\n")
    }

    pub(crate) fn fail(&self, status: u16, headers: &[(&'static str, &str)]) {
        let headers = headers
            .iter()
            .map(|(name, value)| (*name, (*value).to_owned()));
        self.state.lock().unwrap().failure = Some((status, headers.collect()));
    }

    /// Takes posts in and does not respond, until it is mended.
    pub(crate) fn stall(&self) {
        self.state.lock().unwrap().stalled = true;
    }

    pub(crate) fn mend(&self) {
        let mut state = self.state.lock().unwrap();
        (state.failure, state.stalled) = (None, false);
    }

    /// Every post so far, failed ones too.
    pub(crate) fn posts(&self) -> Vec<Post> {
        self.state.lock().unwrap().posts.clone()
    }

    /// The request that each webhook post was about.
    pub(crate) fn ids(&self) -> Vec<String> {
        let id = |post: &Post| post.json()["data"]["id"].as_str().unwrap().to_owned();
        self.posts().iter().map(id).collect()
    }

    #[track_caller]
    pub(crate) fn await_posts(&self, count: usize) -> Vec<Post> {
        eventually("posts", || {
            Some(self.posts()).filter(|posts| posts.len() >= count)
        })
    }
}

impl Post {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

async fn receive(
    State(state): State<Arc<Mutex<Inner>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    // `doctor` knocks in this way, which is no post.
    if method == Method::HEAD {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    let (path, body) = (uri.path().to_owned(), String::from_utf8_lossy(&body).into());
    let failure = {
        let mut state = state.lock().unwrap();
        state.posts.push(Post {
            path,
            headers,
            body,
        });
        state.failure.clone()
    };
    while state.lock().unwrap().stalled {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let Some((status, headers)) = failure else {
        return StatusCode::OK.into_response();
    };
    let headers = axum::response::AppendHeaders(headers);
    (
        StatusCode::from_u16(status).unwrap(),
        headers,
        "out of order",
    )
        .into_response()
}
