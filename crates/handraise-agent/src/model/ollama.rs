//! How long Ollama's context is. Its `/v1` API can neither set nor tell that, and drops the oldest
//! messages of a longer conversation without a word.
//!
//! The oldest message is the task, so a run asks for the length and keeps within it. Below 24 GiB
//! of video memory the default is 4,096 tokens, of which the agent's prompt and tools take about a
//! third. `OLLAMA_CONTEXT_LENGTH` raises it, unless the model's Modelfile sets `num_ctx`.

use reqwest::{RequestBuilder, Response};
use serde::Deserialize;
use serde_json::json;

use super::Model;

#[derive(Deserialize)]
struct Loaded {
    models: Vec<LoadedModel>,
}

#[derive(Deserialize)]
struct LoadedModel {
    name: String,
    context_length: Option<usize>,
}

impl Model {
    pub(crate) fn is_on_ollama(&self) -> bool {
        self.route.is_ollama
    }

    /// Gives the tokens that Ollama allows the model, if the server has Ollama's own API and tells.
    /// Behind a proxy that passes only `/v1`, it does not.
    ///
    /// It is asked before each step, since Ollama may have been started anew with another length.
    pub(crate) async fn context_length(&self) -> Option<usize> {
        if !self.is_on_ollama() {
            return None;
        }
        // A server that only goes by Ollama's name is sent nothing but this harmless request.
        self.loaded().await?;
        // Only a loaded model has a length. A request with no prompt loads it, as the step would.
        let load = self.http.post(self.route.url.join("../api/generate").ok()?);
        let load = self.call(load.json(&json!({"model": self.id.name})));
        load.await?.bytes().await.ok()?;
        let untagged = |name: &str| name.trim_end_matches(":latest").to_lowercase();
        let mut models = self.loaded().await?.models.into_iter();
        let model = models.find(|model| untagged(&model.name) == untagged(&self.id.name))?;
        model.context_length.filter(|length| *length > 0)
    }

    async fn loaded(&self) -> Option<Loaded> {
        let listing = self.http.get(self.route.url.join("../api/ps").ok()?);
        self.call(listing).await?.json().await.ok()
    }

    /// A failure is not reported, since the step that follows names any that matters.
    async fn call(&self, mut request: RequestBuilder) -> Option<Response> {
        if let Some(key) = self.key() {
            request = request.bearer_auth(key);
        }
        request.send().await.ok()?.error_for_status().ok()
    }
}
