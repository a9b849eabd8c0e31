//! Talking to a model. Only this module knows `genai`.

mod chat;
mod exchange;
mod id;
mod ollama;
mod pictures;
mod retry;
mod route;
#[cfg(test)]
mod tests;
mod weigh;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use genai::Client;
use genai::chat::JsonSpec;
use handraise::{Attachment, ToolDefinition};
use serde_json::Value;

pub use id::ModelId;
pub use retry::Retry;
pub(crate) use weigh::{Token, WEIGHED_TOKENS, Weighed};

use crate::{Error, Event, Message, Reply};
use pictures::LeftOut;
use route::Route;

/// A local model on a CPU can read a long prompt for minutes before it sends a byte.
const SILENCE_LIMIT: Duration = Duration::from_secs(900);
const CONNECT_LIMIT: Duration = Duration::from_secs(20);

/// Where a model's streamed text and its retries are reported.
pub(crate) type Report<'a> = &'a (dyn Fn(Event) + Sync);

/// A model behind a provider's API.
///
/// A model counts as local if it is on Ollama, or on a compatible server on loopback such as
/// llama.cpp. It then gets a temperature of 0 and shorter prompts. A gateway on loopback, such as
/// LiteLLM, is known by a name such as `gpt-5` or `claude-…`, or else once it refuses the
/// temperature.
///
/// Ollama is known by `ollama/NAME`, or by port 11434. OpenAI's Responses API is used only at
/// `api.openai.com`, for models such as `gpt-5`. Unlike the other APIs' requests, those are not
/// tested against the types of the provider's SDK.
#[derive(Clone)]
pub struct Model {
    id: ModelId,
    base_url: Option<String>,
    route: Route,
    http: reqwest::Client,
    client: Client,
    key: Option<String>,
    temperature: Option<f64>,
    /// Cleared once the server turns out to be a gateway to a hosted model.
    is_local: Arc<AtomicBool>,
    retry: Retry,
    /// Set once the server gave a reply in one piece that it could not give as a stream.
    streams_badly: Arc<AtomicBool>,
    left_out: LeftOut,
}

/// What a model is given for one reply.
#[derive(Clone, Copy, Default)]
struct Prompt<'a> {
    system: &'a str,
    messages: &'a [Message],
    tools: &'a [ToolDefinition],
    /// Of the pictures in `messages`, only these are sent.
    shown: &'a [&'a Attachment],
    /// Whether the reply's length is limited.
    is_short: bool,
    shape: Option<&'a JsonSpec>,
}

impl<'a> Prompt<'a> {
    fn short(system: &'a str, messages: &'a [Message]) -> Self {
        Self {
            system,
            messages,
            is_short: true,
            ..Self::default()
        }
    }
}

impl Model {
    /// Prepares a model without calling it. `base_url` ends with the API version, such as `/v1`.
    ///
    /// Ollama and an OpenAI-compatible server at a `base_url` work without a key.
    pub fn new(id: ModelId, base_url: Option<&str>, key: Option<String>) -> Result<Self, Error> {
        let route = Route::new(&id, base_url)?;
        let key = key.map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        if key.is_none() && route.needs_key() {
            return Err(Error::MissingKey {
                provider: id.provider.name(),
                variable: id.key_variables()[0],
            });
        }
        let (http, client) = clients(route.is_loopback(), SILENCE_LIMIT)?;
        Ok(Self {
            is_local: Arc::new(route.seems_local(&id).into()),
            route,
            http,
            client,
            temperature: None,
            id,
            base_url: base_url.map(str::to_owned),
            key,
            retry: Retry::default(),
            streams_badly: Arc::default(),
            left_out: LeftOut::default(),
        })
    }

    /// Sets the sampling temperature. The default is the provider's, or 0 for a local model.
    #[must_use]
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.temperature = Some(temperature);
        self
    }

    /// Sets how failed requests are tried again.
    #[must_use]
    pub fn retry(mut self, retry: Retry) -> Self {
        self.retry = retry;
        self
    }

    /// Which model this is.
    pub fn id(&self) -> &ModelId {
        &self.id
    }

    /// Whether a server such as Ollama or llama.cpp runs it.
    pub(crate) fn is_local(&self) -> bool {
        self.is_local.load(Relaxed)
    }

    pub(crate) fn base_url(&self) -> Option<&str> {
        self.base_url.as_deref()
    }

    pub(crate) fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Takes one step of a conversation. `report` gets [`Event::Text`] as the reply streams in, and
    /// [`Event::Retry`] before each new attempt. A reply that is empty or cut off is an error.
    pub async fn reply(
        &self,
        system: &str,
        messages: &[Message],
        tools: &[ToolDefinition],
        report: &(dyn Fn(Event) + Sync),
    ) -> Result<Reply, Error> {
        self.step(system, messages, tools, false, report).await
    }

    pub(crate) async fn step<'a>(
        &self,
        system: &str,
        messages: &'a [Message],
        tools: &[ToolDefinition],
        is_short: bool,
        report: Report<'_>,
    ) -> Result<Reply, Error> {
        let attempt = |shown: Vec<&'a Attachment>| async move {
            let prompt = Prompt {
                system,
                messages,
                tools,
                shown: &shown,
                is_short,
                shape: None,
            };
            self.stream(prompt, report).await
        };
        (self.left_out)
            .show(self.route.adapter, messages, attempt, report)
            .await
    }

    /// Asks for JSON of the given shape. The caller still checks it: not every server obeys.
    pub(crate) async fn reply_as(
        &self,
        system: &str,
        messages: &[Message],
        (name, schema): (&str, Value),
        report: Report<'_>,
    ) -> Result<Reply, Error> {
        let (plain, shape) = (Prompt::short(system, messages), JsonSpec::new(name, schema));
        let shaped = Prompt {
            shape: Some(&shape),
            ..plain
        };
        let quiet = without_text(report);
        match self.stream(shaped, &quiet).await {
            Err(error) if error.is_rejection() => self.stream(plain, &quiet).await,
            other => other,
        }
    }
}

pub(crate) fn without_text(report: Report<'_>) -> impl Fn(Event) + Sync {
    move |event| {
        if !matches!(event, Event::Text { .. }) {
            report(event);
        }
    }
}

fn clients(is_loopback: bool, silence: Duration) -> Result<(reqwest::Client, Client), Error> {
    #[allow(deprecated, reason = "the other provider takes far longer to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = reqwest::Client::builder()
        .connect_timeout(CONNECT_LIMIT)
        .read_timeout(silence);
    if is_loopback {
        http = http.no_proxy();
    }
    let failed = |cause: String| Error::Invalid(format!("cannot set up an HTTP client: {cause}"));
    let http = http.build().map_err(|error| failed(error.to_string()))?;
    let client = Client::builder().with_reqwest(http.clone()).build();
    Ok((http, client.map_err(|error| failed(error.to_string()))?))
}
