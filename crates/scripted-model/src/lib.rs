//! A language model on loopback that follows a script, for tests.
//!
//! It speaks OpenAI Chat, OpenAI Responses, Anthropic Messages, Gemini and Ollama, streaming or
//! not, on one port, and records every request. It runs on a thread of its own, so both plain and
//! async tests can use it. It refuses what the real API would refuse in pictures, signed
//! reasoning and the ids of calls, and can pose as a [`Service`] that has rules of its own.
//!
//! ```
//! use scripted_model::{ScriptedModel, Turn};
//! use serde_json::json;
//!
//! let model = ScriptedModel::start([
//!     Turn::call("ask", json!({"question": "Which database?"})),
//!     Turn::text("Done."),
//! ]);
//! // Point the agent at `model.url()`, run it, then look at what it sent.
//! assert!(model.requests().is_empty());
//! ```

mod api;
mod context;
mod judge;
mod request;
mod server;
mod service;
mod turn;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use tokio::sync::oneshot;

pub use api::Api;
pub use judge::{LEFT_OPEN, finds_open};
pub use request::{Message, Picture, Request, Role, Tool, ToolResult};
pub use service::Service;
pub use turn::{Ending, ToolCall, Turn};

use server::{Script, Shared};

/// A running model. Dropping it closes the port.
pub struct ScriptedModel {
    address: SocketAddr,
    state: Arc<Shared>,
    _stop: oneshot::Sender<()>,
}

impl ScriptedModel {
    /// Plays `turns` in order, one for each request. A request past the end gets status 400.
    pub fn start(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns: Vec<Turn> = turns.into_iter().collect();
        Self::with(move |request| {
            turns
                .get(request.index)
                .cloned()
                .unwrap_or_else(Turn::script_ended)
        })
    }

    /// Asks `script` for each turn. It may block, and runs for several requests at once.
    ///
    /// # Panics
    ///
    /// When no loopback port can be opened.
    pub fn with(script: impl Fn(&Request) -> Turn + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free loopback port");
        let address = listener.local_addr().expect("a bound port has an address");
        let state = Arc::new(Shared::new(Script::new(script)));
        let (stop, stopped) = oneshot::channel();
        server::spawn(listener, state.clone(), stopped);
        Self {
            address,
            state,
            _stop: stop,
        }
    }

    /// Has `judge` reply to the ambiguity check, which then takes no turn of the script. It is
    /// given the [`Request::judged_task`].
    #[must_use]
    pub fn judging(self, judge: impl Fn(&str) -> Turn + Send + Sync + 'static) -> Self {
        let next_turn = move |request: &Request| judge(request.judged_task().unwrap_or_default());
        self.state.set_judge(Script::new(next_turn));
        self
    }

    /// The address with no path, such as `http://127.0.0.1:4021`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The address with the version that `api` usually has, such as `http://127.0.0.1:4021/v1`.
    pub fn base_url(&self, api: Api) -> String {
        format!("{}{}", self.url(), api.version_path())
    }

    /// The address at which it poses as `service`, such as `http://127.0.0.1:4021/groq/v1`.
    pub fn base_url_of(&self, service: Service) -> String {
        format!("{}{}v1", self.url(), service.path())
    }

    /// Every request for a turn of the script so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.state.script.requests()
    }

    /// Every request that went to the judge so far, oldest first.
    pub fn judgements(&self) -> Vec<Request> {
        let judge = self.state.judge();
        judge.map(|judge| judge.requests()).unwrap_or_default()
    }
}
