//! Ollama's context, and the routes of its own API that tell of it.

use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use crate::turn::raw;
use crate::{Message, Request, Role};

/// Ollama's default on a machine with little video memory.
const LENGTH: usize = 4096;
const BYTES_PER_TOKEN: usize = 4;

/// The name of the model that is in memory. Only such a model is listed with its context.
#[derive(Default)]
pub(crate) struct Loaded(Mutex<Option<String>>);

impl Loaded {
    pub(crate) fn respond(&self, path: &str, body: &[u8]) -> Option<Value> {
        let mut loaded = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match path {
            "/ollama/api/generate" => {
                let name = raw(&serde_json::from_slice::<Value>(body).ok()?["model"]);
                let tag = if name.contains(':') { "" } else { ":latest" };
                *loaded = Some(name + tag);
                Some(json!({"response": "", "done": true, "done_reason": "load"}))
            }
            "/ollama/api/ps" => {
                let entry = |name| json!({"name": name, "model": name, "context_length": LENGTH});
                Some(json!({"models": Vec::from_iter(loaded.iter().map(entry))}))
            }
            _ => None,
        }
    }
}

/// Drops the oldest messages until the rest fit, but never the system prompt or the last one.
pub(crate) fn truncate(request: &mut Request) {
    while size(request) > LENGTH {
        let earlier = &request.messages[..request.messages.len().saturating_sub(1)];
        let Some(oldest) = earlier.iter().position(|said| said.role != Role::System) else {
            return;
        };
        request.messages.remove(oldest);
    }
}

/// The tokens that Ollama reports as read, cached ones included.
pub(crate) fn tokens_read(request: &Request) -> u64 {
    size(request).min(LENGTH) as u64
}

fn size(request: &Request) -> usize {
    let bytes = |said: &Message| {
        let calls = said.calls.iter().map(|call| call.arguments.len());
        let results = said.results.iter().map(|result| result.text.len());
        said.text.len() + calls.chain(results).sum::<usize>()
    };
    let said: usize = request.messages.iter().map(bytes).sum();
    (said + request.body["tools"].to_string().len()) / BYTES_PER_TOKEN
}
