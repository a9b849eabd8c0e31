//! What the real services refuse in a request, apart from its pictures.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Api, items, logprobs, pictures};
use crate::turn::raw;
use crate::{Request, Role, Service};

/// What Google takes as the signature of a call that Gemini did not make.
const UNSIGNED: &str = "skip_thought_signature_validator";

/// Why the real service would answer this request with status 400, if it would.
pub(crate) fn fault(request: &Request) -> Option<String> {
    let own = match request.api {
        Api::Anthropic => anthropic(request),
        Api::Gemini => gemini(request),
        Api::OpenAiChat => chat(request),
        Api::OpenAiResponses => responses(request),
        Api::Ollama => None,
    };
    pictures::fault(request).or(own.map(str::to_owned))
}

/// The signature on reasoning that follows the first `count` messages. No other service takes it,
/// and that of a recent Claude model holds only while those messages and the tools stay the same.
pub(crate) fn signature(request: &Request, count: usize) -> String {
    let mut hasher = DefaultHasher::new();
    format!("{:?} {:?}", request.api, request.service).hash(&mut hasher);
    if binds_thinking(&request.model()) {
        let prefix = json!([request.tools, request.messages[..count]]);
        prefix.to_string().hash(&mut hasher);
    }
    STANDARD.encode(hasher.finish().to_be_bytes())
}

/// Whether the model signs its calls even when it shows no reasoning, and checks that they are.
pub(super) fn signs_calls(request: &Request) -> bool {
    request.model().contains("gemini-3")
}

/// Claude binds its thinking from version 5.1 on.
fn binds_thinking(model: &str) -> bool {
    let mut version = model
        .split(['-', '.'])
        .filter_map(|part| part.parse::<u8>().ok());
    model.contains("claude") && (version.next(), version.next()) >= (Some(5), Some(1))
}

/// The model's messages as they were sent, each with how many of `request.messages` stand before it.
fn replies<'a>(request: &'a Request, field: &str) -> impl Iterator<Item = (usize, &'a Value)> {
    let sent = items(&request.body[field]);
    // A system prompt that has a field of its own is the first of the messages as they were read.
    let positions = request.messages.len() - sent.len()..;
    (positions.zip(sent)).filter(|(at, _)| request.messages[*at].role == Role::Assistant)
}

fn anthropic(request: &Request) -> Option<&'static str> {
    let mut ids = HashSet::new();
    for call in request.messages.iter().flat_map(|said| &said.calls) {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if call.id.is_empty() || !call.id.chars().all(is_allowed) {
            return Some("the id of a tool_use block must match ^[a-zA-Z0-9_-]+$");
        }
        if !ids.insert(&call.id) {
            return Some("the ids of tool_use blocks must be unique");
        }
    }
    let is_invalid = |(at, reply): (usize, &Value)| {
        let mut blocks = items(&reply["content"]).iter();
        blocks.any(|block| {
            block["type"] == "thinking" && block["signature"] != signature(request, at)
        })
    };
    (replies(request, "messages").any(is_invalid))
        .then_some("a thinking block has an invalid signature, or is bound to another conversation")
}

fn gemini(request: &Request) -> Option<&'static str> {
    replies(request, "contents").find_map(|(at, reply)| {
        let mut parts = items(&reply["parts"]).iter();
        let first_call = parts
            .clone()
            .find(|part| part.get("functionCall").is_some());
        let foreign =
            parts.find_map(|part| foreign_to_gemini(request, at, &part["thoughtSignature"]));
        foreign.or_else(|| unsigned(request, at, &first_call?["thoughtSignature"]))
    })
}

fn foreign_to_gemini(request: &Request, at: usize, sent: &Value) -> Option<&'static str> {
    (!sent.is_null() && sent != UNSIGNED && *sent != signature(request, at))
        .then_some("a thought signature is corrupted")
}

/// Gemini checks only the calls that came after the user's last words.
fn unsigned(request: &Request, at: usize, sent: &Value) -> Option<&'static str> {
    let mut later = request.messages[at..].iter();
    let is_current = !later.any(|said| said.role == Role::User && !said.text.is_empty());
    (signs_calls(request) && is_current && sent.is_null())
        .then_some("a function call lacks its thought signature")
}

fn chat(request: &Request) -> Option<&'static str> {
    let fault_in = |(at, reply): (usize, &Value)| match request.service? {
        Service::DeepSeek => (reply.get("tool_calls").is_some()
            && reply.get("reasoning_content").is_none())
        .then_some("reasoning_content must be passed back beside tool calls"),
        Service::Google => {
            let sent = &reply["tool_calls"].get(0)?["extra_content"]["google"]["thought_signature"];
            foreign_to_gemini(request, at, sent).or(unsigned(request, at, sent))
        }
        Service::Groq => {
            let known = ["role", "content", "name", "tool_calls", "reasoning"];
            (reply
                .as_object()?
                .keys()
                .any(|key| !known.contains(&key.as_str())))
            .then_some("a property of an assistant message is unsupported")
        }
        Service::OpenRouter => {
            let mut blocks = items(&reply["reasoning_details"]).iter();
            let is_whole = |block: &Value| {
                block["signature"] == signature(request, at) && !raw(&block["text"]).is_empty()
            };
            (!blocks.all(is_whole)).then_some("a thinking block has an invalid signature")
        }
        _ => None,
    };
    temperature(request)
        .or(token_limit(request))
        .or(logprobs::fault(request))
        .or_else(|| replies(request, "messages").find_map(fault_in))
}

fn responses(request: &Request) -> Option<&'static str> {
    let wants_summary = request.body["reasoning"]["summary"].is_string();
    if wants_summary && request.service == Some(Service::UnverifiedOpenAi) {
        return Some("the organisation must be verified to get summaries of reasoning");
    }
    let mut sent = (items(&request.body["input"]).iter()).map(|item| &item["encrypted_content"]);
    if sent.any(|sent| sent.is_string() && *sent != signature(request, 0)) {
        return Some("the encrypted content could not be verified");
    }
    temperature(request)
}

/// Whether the name stands for one of OpenAI's reasoning models.
fn reasons(request: &Request) -> bool {
    let model = request.model();
    request.service == Some(Service::Gateway)
        || ["gpt-5", "o3", "o4"]
            .iter()
            .any(|family| model.starts_with(family))
}

fn token_limit(request: &Request) -> Option<&'static str> {
    (reasons(request) && !request.body["max_tokens"].is_null())
        .then_some("this model takes 'max_completion_tokens' in place of 'max_tokens'")
}

fn temperature(request: &Request) -> Option<&'static str> {
    let is_set = request.body["temperature"]
        .as_f64()
        .is_some_and(|set| set != 1.0);
    (reasons(request) && is_set)
        .then_some("this model supports only the default 'temperature' of 1")
}
