//! The model APIs, one module each: how a request is read, and how a turn is written.

mod anthropic;
mod chat;
mod gemini;
mod logprobs;
mod ollama;
mod pictures;
mod responses;
pub(crate) mod rules;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::turn::raw;
use crate::{Request, Service, Tool, Turn};

/// A model API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    /// `…/chat/completions`
    OpenAiChat,
    /// `…/responses`
    OpenAiResponses,
    /// `…/messages`
    Anthropic,
    /// `…:generateContent` and `…:streamGenerateContent`
    Gemini,
    /// `…/api/chat`
    Ollama,
}

impl Api {
    pub(crate) fn at(path: &str) -> Option<Self> {
        [
            ("/chat/completions", Self::OpenAiChat),
            ("/responses", Self::OpenAiResponses),
            ("/messages", Self::Anthropic),
            (":generateContent", Self::Gemini),
            (":streamGenerateContent", Self::Gemini),
            ("/api/chat", Self::Ollama),
        ]
        .into_iter()
        .find_map(|(end, api)| path.ends_with(end).then_some(api))
    }

    pub(crate) fn version_path(self) -> &'static str {
        match self {
            Self::Gemini => "/v1beta",
            Self::Ollama => "",
            _ => "/v1",
        }
    }

    pub(crate) fn read(
        self,
        path: &str,
        headers: BTreeMap<String, String>,
        body: Value,
    ) -> Request {
        let (tools, messages) = match self {
            Self::OpenAiChat | Self::Ollama => chat::read(&body),
            Self::OpenAiResponses => responses::read(&body),
            Self::Anthropic => anthropic::read(&body),
            Self::Gemini => gemini::read(&body),
        };
        let stream = match self {
            Self::Gemini => path.ends_with(":streamGenerateContent"),
            Self::Ollama => body["stream"] != false,
            _ => body["stream"] == true,
        };
        Request {
            index: 0,
            api: self,
            service: Service::at(path),
            path: path.to_owned(),
            headers,
            stream,
            tools,
            messages,
            pictures: pictures::read(self, &body),
            body,
        }
    }

    /// The content type and the chunks of a reply. The last chunk is the one that ends the turn.
    pub(crate) fn write(self, request: &Request, turn: &Turn) -> (&'static str, Vec<String>) {
        const EVENTS: &str = "text/event-stream";
        if !request.stream {
            let whole = match self {
                Self::OpenAiChat => chat::whole(request, turn),
                Self::OpenAiResponses => responses::whole(request, turn),
                Self::Anthropic => anthropic::whole(request, turn),
                Self::Gemini => gemini::whole(request, turn),
                Self::Ollama => ollama::whole(request, turn),
            };
            return ("application/json", vec![whole.to_string()]);
        }
        match self {
            Self::OpenAiChat => (EVENTS, chat::stream(request, turn)),
            Self::OpenAiResponses => (EVENTS, responses::stream(request, turn)),
            Self::Anthropic => (EVENTS, anthropic::stream(request, turn)),
            Self::Gemini => (EVENTS, gemini::stream(request, turn)),
            Self::Ollama => ("application/x-ndjson", ollama::stream(request, turn)),
        }
    }

    pub(crate) fn error(self, status: u16, turn: &Turn) -> Value {
        let message = &turn.text;
        let kind = match status {
            401 => "authentication_error",
            429 => "rate_limit_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        match self {
            Self::Ollama => json!({"error": message}),
            Self::Gemini => {
                let details = Vec::from_iter(turn.retry_after.iter().map(|seconds| {
                    let kind = "type.googleapis.com/google.rpc.RetryInfo";
                    json!({"@type": kind, "retryDelay": format!("{seconds}s")})
                }));
                json!({"error": {"code": status, "message": message, "details": details}})
            }
            Self::Anthropic => {
                json!({"type": "error", "error": {"type": kind, "message": message}})
            }
            _ => json!({"error": {"type": kind, "message": message}}),
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The words of a content field, which is a string or a list of parts.
fn text(content: &Value) -> String {
    let Value::Array(parts) = content else {
        return raw(content);
    };
    let spoken = parts.iter().filter(|part| part["thought"] != true);
    let texts: Vec<&str> = spoken.filter_map(|part| part["text"].as_str()).collect();
    texts.join("\n")
}

fn tool(definition: &Value) -> Tool {
    let schema = ["parameters", "input_schema", "parametersJsonSchema"]
        .iter()
        .find_map(|key| definition.get(key));
    Tool {
        name: raw(&definition["name"]),
        namespace: None,
        description: raw(&definition["description"]),
        schema: schema.cloned().unwrap_or_default(),
    }
}

/// Text in two pieces, so that a client has to join what it is streamed.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first, second].into_iter().filter(|half| !half.is_empty())
}

fn event(data: &Value) -> String {
    format!("data: {data}\n\n")
}

fn named_event(data: &Value) -> String {
    format!("event: {}\n{}", raw(&data["type"]), event(data))
}
