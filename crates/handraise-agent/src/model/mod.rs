//! Talking to a model. Only this module knows `genai`.

mod id;
mod pictures;
mod retry;
mod wire;

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatStreamEvent, JsonSpec, StreamEnd};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use handraise::{Attachment, ToolDefinition};
use reqwest::Url;
use serde_json::{Value, json};

pub use id::ModelId;
pub use retry::Retry;

use crate::{Error, Event, Message, Reply};
use id::Provider;
use pictures::LeftOut;
use retry::Failure;

/// A local model on a CPU can read a long prompt for minutes before it sends a byte.
const SILENCE_LIMIT: Duration = Duration::from_secs(900);
const CONNECT_LIMIT: Duration = Duration::from_secs(20);
const ONE_WORD_TOKENS: u32 = 2;

/// Where a model's streamed text and its retries are reported.
pub(crate) type Report<'a> = &'a (dyn Fn(Event) + Sync);

/// A model behind a provider's API.
#[derive(Clone)]
pub struct Model {
    id: ModelId,
    base_url: Option<String>,
    client: Client,
    target: ServiceTarget,
    key: Option<String>,
    temperature: Option<f64>,
    is_local: bool,
    retry: Retry,
    /// Set once the server gave a reply in one piece that it could not give as a stream.
    streams_badly: Arc<AtomicBool>,
    left_out: LeftOut,
}

/// A short reply, with the likeliest first tokens and their probabilities if the server gave them.
pub(crate) struct Weighed {
    pub(crate) reply: Reply,
    pub(crate) first_tokens: Vec<(String, f64)>,
}

impl Model {
    /// Prepares a model without calling it. `base_url` ends with the API version, such as `/v1`.
    ///
    /// Ollama and an OpenAI-compatible server at a `base_url` work without a key.
    pub fn new(id: ModelId, base_url: Option<&str>, key: Option<String>) -> Result<Self, Error> {
        let url = parse_base_url(base_url.unwrap_or(id.provider.base_url()), id.provider)?;
        let is_openai_itself = url.host_str() == Some("api.openai.com");
        let adapter = match id.provider {
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::Gemini => AdapterKind::Gemini,
            Provider::OpenAi if is_openai_itself && prefers_responses(&id.name) => {
                AdapterKind::OpenAIResp
            }
            // Ollama gets this adapter too, since genai's own one for it sends no JSON schema.
            Provider::OpenAi | Provider::Ollama => AdapterKind::OpenAI,
        };
        let key = key.map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        if key.is_none() && (adapter != AdapterKind::OpenAI || is_openai_itself) {
            return Err(Error::MissingKey {
                provider: id.provider.name(),
                variable: id.key_variables()[0],
            });
        }
        let is_local =
            id.provider == Provider::Ollama || is_loopback(&url) && adapter == AdapterKind::OpenAI;
        Ok(Self {
            client: client(is_loopback(&url))?,
            target: ServiceTarget {
                endpoint: Endpoint::from_owned(url.as_str()),
                auth: AuthData::Key(key.clone().unwrap_or_else(|| "none".to_owned())),
                model: ModelIden::new(adapter, id.name.clone()),
            },
            // Small local models call tools far worse at their servers' default of 1.
            temperature: is_local.then_some(0.0),
            is_local,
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
        self.is_local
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

    pub(crate) async fn step(
        &self,
        system: &str,
        messages: &[Message],
        tools: &[ToolDefinition],
        is_short: bool,
        report: Report<'_>,
    ) -> Result<Reply, Error> {
        let options = match is_short {
            true => self.short_options(),
            false => self.options(),
        };
        let attempt = |shown: &[&Attachment]| {
            let request = wire::request(self.adapter(), system, messages, tools, shown);
            self.stream(request, options.clone(), report)
        };
        (self.left_out)
            .show(self.adapter(), messages, attempt, report)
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
        let request = wire::request(self.adapter(), system, messages, &[], &[]);
        let options = self.short_options();
        let shaped = options.clone();
        let shaped = shaped.with_response_format(JsonSpec::new(name, schema));
        let quiet = without_text(report);
        match self.stream(request.clone(), shaped, &quiet).await {
            Err(error) if error.is_rejection() => self.stream(request, options, &quiet).await,
            other => other,
        }
    }

    /// Asks for one word, with the probabilities of its first token where the API has them.
    pub(crate) async fn weigh(
        &self,
        system: &str,
        messages: &[Message],
        report: Report<'_>,
    ) -> Result<Weighed, Error> {
        let request = wire::request(self.adapter(), system, messages, &[], &[]);
        if self.adapter() == AdapterKind::OpenAI {
            match self.first_tokens(&request, report).await {
                Ok(weighed) if !weighed.reply.text.trim().is_empty() => return Ok(weighed),
                Err(error) if !error.is_rejection() => return Err(error),
                // A reasoning model refuses these options, or spends the few tokens on thinking.
                _ => {}
            }
        }
        let options = self.short_options();
        Ok(Weighed {
            reply: self.stream(request, options, &without_text(report)).await?,
            first_tokens: Vec::new(),
        })
    }

    async fn first_tokens(
        &self,
        request: &ChatRequest,
        report: Report<'_>,
    ) -> Result<Weighed, Error> {
        let options = ChatOptions::default()
            .with_temperature(0.0)
            .with_max_tokens(ONE_WORD_TOKENS)
            .with_capture_raw_body(true)
            .with_extra_body(json!({"logprobs": true, "top_logprobs": 10}));
        let attempt = || async {
            let target = self.target.clone();
            let response = self
                .client
                .exec_chat(target, request.clone(), Some(&options));
            Ok(response.await?)
        };
        let response = self.retry.run(&self.id, attempt, report).await?;
        Ok(wire::weighed(response))
    }

    async fn stream(
        &self,
        request: ChatRequest,
        options: ChatOptions,
        report: Report<'_>,
    ) -> Result<Reply, Error> {
        let attempt = || async {
            if !self.streams_badly.load(Relaxed) {
                match self.in_pieces(&request, &options, report).await? {
                    Some(end) => return Ok(end),
                    None if self.adapter() != AdapterKind::OpenAI => return Err(Failure::cut_off()),
                    // Compatible servers keep to the plain format far better than to the streamed.
                    None => report(Event::Warning {
                        text: "the server's stream was incomplete, so the reply is requested in one piece".to_owned(),
                    }),
                }
            }
            self.in_one_piece(&request, &options, report).await
        };
        let end = self.retry.run(&self.id, attempt, report).await?;
        wire::reply(self.adapter(), end)
    }

    /// Streams a reply. Returns `None` if the response came to its end and held no whole reply.
    async fn in_pieces(
        &self,
        request: &ChatRequest,
        options: &ChatOptions,
        report: Report<'_>,
    ) -> Result<Option<StreamEnd>, Failure> {
        let target = self.target.clone();
        let response = self
            .client
            .exec_chat_stream(target, request.clone(), Some(options));
        let mut stream = response.await?.stream;
        while let Some(event) = stream.next().await {
            match event? {
                ChatStreamEvent::Chunk(chunk) if !chunk.content.is_empty() => {
                    report(Event::Text {
                        text: chunk.content,
                    });
                }
                ChatStreamEvent::End(end) if wire::is_whole(self.adapter(), &end) => {
                    return Ok(Some(end));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    async fn in_one_piece(
        &self,
        request: &ChatRequest,
        options: &ChatOptions,
        report: Report<'_>,
    ) -> Result<StreamEnd, Failure> {
        let target = self.target.clone();
        let response = self
            .client
            .exec_chat(target, request.clone(), Some(options));
        let response = response.await?;
        self.streams_badly.store(true, Relaxed);
        if let Some(text) = response.first_text().filter(|text| !text.is_empty()) {
            report(Event::Text {
                text: text.to_owned(),
            });
        }
        Ok(StreamEnd {
            captured_usage: Some(response.usage),
            captured_stop_reason: response.stop_reason,
            captured_content: Some(response.content),
            captured_reasoning_content: response.reasoning_content,
            captured_response_id: None,
        })
    }

    fn adapter(&self) -> AdapterKind {
        self.target.model.adapter_kind
    }

    /// Leaves a reasoning model room to think, and stops a small one that repeats itself.
    fn short_options(&self) -> ChatOptions {
        self.options()
            .with_max_tokens(if self.is_local { 1024 } else { 4096 })
    }

    fn options(&self) -> ChatOptions {
        let mut options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            // Gemini's signatures come without this, and its older models refuse the option.
            .with_capture_reasoning_content(self.adapter() != AdapterKind::Gemini);
        options.temperature = self.temperature;
        options
    }
}

fn without_text(report: Report<'_>) -> impl Fn(Event) + Sync {
    move |event| {
        if !matches!(event, Event::Text { .. }) {
            report(event);
        }
    }
}

fn prefers_responses(name: &str) -> bool {
    matches!(AdapterKind::from_model(name), Ok(AdapterKind::OpenAIResp))
}

fn parse_base_url(text: &str, provider: Provider) -> Result<Url, Error> {
    let url = Url::parse(text.trim()).ok();
    let mut url = url
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a base URL: write one such as {}",
                provider.base_url()
            ))
        })?;
    // Without the closing slash, joining a route would replace the version.
    let path = match url.path().trim_end_matches('/') {
        "" if provider == Provider::Ollama => "/v1/".to_owned(),
        path => format!("{path}/"),
    };
    url.set_path(&path);
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

fn client(is_loopback: bool) -> Result<Client, Error> {
    #[allow(deprecated, reason = "the other provider takes far longer to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = reqwest::Client::builder()
        .connect_timeout(CONNECT_LIMIT)
        .read_timeout(SILENCE_LIMIT);
    if is_loopback {
        http = http.no_proxy();
    }
    let failed = |cause: String| Error::Invalid(format!("cannot set up an HTTP client: {cause}"));
    let http = http.build().map_err(|error| failed(error.to_string()))?;
    let client = Client::builder().with_reqwest(http).build();
    client.map_err(|error| failed(error.to_string()))
}

#[cfg(test)]
mod tests {
    use scripted_model::{Api, ScriptedModel, Turn};

    use super::*;

    /// Only OpenAI's own address selects this API, so no test from outside can reach it.
    #[tokio::test]
    async fn a_call_and_its_result_make_the_round_trip_on_the_responses_api() {
        let call = Turn::call("read", json!({"path": "a"})).reasoning("Look.");
        let server = ScriptedModel::start([call, Turn::text("Done.").usage(7, 2)]);
        let mut model =
            Model::new("openai/gpt-5".parse().unwrap(), None, Some("k".into())).unwrap();
        let url = format!("{}/", server.base_url(Api::OpenAiResponses));
        (model.target.endpoint, model.client) = (Endpoint::from_owned(url), client(true).unwrap());
        let tools = crate::tools::offered(crate::state::Role::Main, true);

        let mut messages = vec![Message::user("Go")];
        let reply = model
            .step("Be brief.", &messages, &tools, false, &drop)
            .await
            .unwrap();
        assert_eq!(reply.calls[0].arguments, json!({"path": "a"}));
        let results = vec![reply.calls[0].result("its text")];
        let pictures = Vec::from_iter(Attachment::new("a.gif", None, *b"GIF89a"));
        messages.extend([Message::Assistant(reply), Message::Tool { results }]);
        messages.push(Message::Pictures { pictures });
        let reply = model
            .step("Be brief.", &messages, &tools, false, &drop)
            .await
            .unwrap();
        assert_eq!((reply.text.as_str(), reply.usage.input), ("Done.", 7));
        let request = &server.requests()[1];
        assert_eq!(request.api, Api::OpenAiResponses);
        assert_eq!(request.tool_results(), ["its text"]);
        assert_eq!(request.pictures[0].data, "R0lGODlh");
    }

    #[tokio::test]
    async fn a_silent_server_is_named_as_such_and_not_tried_again() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", silent.local_addr().unwrap());
        let mut model = Model::new("ollama/x".parse().unwrap(), Some(&url), None).unwrap();
        let http = reqwest::Client::builder().no_proxy();
        let http = http.read_timeout(Duration::from_millis(50)).build();
        model.client = Client::builder()
            .with_reqwest(http.unwrap())
            .build()
            .unwrap();
        let messages = [Message::user("Go")];
        let error = model.reply("", &messages, &[], &drop).await.unwrap_err();
        assert!(
            error.to_string().ends_with("sent nothing for 15 minutes"),
            "{error}"
        );
    }

    #[test]
    fn each_model_gets_its_api_and_address() {
        let route = |id: &str, base_url| {
            let model = Model::new(id.parse().unwrap(), base_url, Some("k".into())).unwrap();
            format!("{:?} {}", model.adapter(), model.target.endpoint.base_url())
        };
        let proxy = Some("https://proxy.test/api/v1");
        assert_eq!(
            route("openai/gpt-5", None),
            "OpenAIResp https://api.openai.com/v1/"
        );
        assert_eq!(
            route("openai/gpt-4.1", None),
            "OpenAI https://api.openai.com/v1/"
        );
        assert_eq!(
            route("openai/gpt-5", proxy),
            "OpenAI https://proxy.test/api/v1/"
        );
        assert_eq!(
            route("openai/org/claude", proxy),
            "OpenAI https://proxy.test/api/v1/"
        );
        assert_eq!(
            route("anthropic/new", None),
            "Anthropic https://api.anthropic.com/v1/"
        );
        assert_eq!(
            route("ollama/smol", Some("http://box:11434")),
            "OpenAI http://box:11434/v1/"
        );
    }
}
