//! OpenAI Chat Completions. Ollama's requests have the same shape.

use serde_json::{Value, json};

use super::{event, items, logprobs, pieces, text, tool};
use crate::turn::raw;
use crate::{Ending, Message, Request, Role, Service, Tool, ToolCall, ToolResult, Turn};

pub(super) fn read(body: &Value) -> (Vec<Tool>, Vec<Message>) {
    let tools = items(&body["tools"]).iter();
    (
        tools.map(|offered| tool(&offered["function"])).collect(),
        items(&body["messages"]).iter().map(message).collect(),
    )
}

fn message(sent: &Value) -> Message {
    let mut message = Message::new(Role::read(&sent["role"]), text(&sent["content"]));
    if sent["role"] == "tool" {
        message.results.push(ToolResult {
            id: raw(sent.get("tool_call_id").unwrap_or(&sent["tool_name"])),
            text: std::mem::take(&mut message.text),
        });
    }
    for call in items(&sent["tool_calls"]) {
        message.calls.push(ToolCall {
            id: raw(&call["id"]),
            name: raw(&call["function"]["name"]),
            arguments: raw(&call["function"]["arguments"]),
        });
    }
    message
}

pub(super) fn whole(request: &Request, turn: &Turn) -> Value {
    let content = (!turn.text.is_empty()).then_some(&turn.text);
    let mut message = reasoning(request, &turn.reasoning, true);
    (message["role"], message["content"]) = (json!("assistant"), json!(content));
    if !turn.calls.is_empty() {
        message["tool_calls"] = calls(request, turn).collect();
    }
    let choices = json!([{
        "index": 0,
        "message": message,
        "logprobs": logprobs::write(request, turn),
        "finish_reason": finish(request, turn),
    }]);
    envelope(request, choices, usage(turn))
}

pub(super) fn stream(request: &Request, turn: &Turn) -> Vec<String> {
    let chunk = |delta: Value, finish: Option<&str>| {
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish}]);
        event(&envelope(request, choices, Value::Null))
    };
    let mut deltas = vec![json!({"role": "assistant", "content": ""})];
    deltas.extend(pieces(&turn.reasoning).map(|piece| reasoning(request, piece, false)));
    if request.service == Some(Service::OpenRouter) && !turn.reasoning.is_empty() {
        let signed =
            json!({"type": "reasoning.text", "signature": request.signature(), "index": 0});
        deltas.push(json!({"reasoning_details": [signed]}));
    }
    deltas.extend(pieces(&turn.text).map(|piece| json!({"content": piece})));
    for (index, (mut opening, made)) in calls(request, turn).zip(&turn.calls).enumerate() {
        if request.service == Some(Service::Google) {
            deltas.push(json!({"tool_calls": [opening]}));
            continue;
        }
        (opening["index"], opening["function"]["arguments"]) = (json!(index), json!(""));
        deltas.push(json!({"tool_calls": [opening]}));
        deltas.extend(pieces(&made.arguments).map(
            |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}),
        ));
    }
    let mut chunks: Vec<String> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
    let mut end = chunk(json!({}), Some(finish(request, turn)));
    if request.body["stream_options"]["include_usage"] == true {
        end += &event(&envelope(request, json!([]), usage(turn)));
    }
    chunks.push(end + "data: [DONE]\n\n");
    chunks
}

fn envelope(request: &Request, choices: Value, usage: Value) -> Value {
    json!({
        "id": format!("chatcmpl-{}", request.index),
        "object": if request.stream { "chat.completion.chunk" } else { "chat.completion" },
        "created": 0,
        "model": request.body["model"],
        "choices": choices,
        "usage": usage,
    })
}

/// The fields in which the service sends reasoning, or a piece of it.
fn reasoning(request: &Request, text: &str, is_whole: bool) -> Value {
    match request.service {
        _ if text.is_empty() => json!({}),
        Some(Service::Google) => json!({}),
        Some(Service::Groq | Service::Ollama | Service::OllamaBehindProxy) => {
            json!({"reasoning": text})
        }
        Some(Service::OpenRouter) => {
            let signature = is_whole.then(|| request.signature());
            let block =
                json!({"type": "reasoning.text", "text": text, "signature": signature, "index": 0});
            json!({"reasoning": text, "reasoning_details": [block]})
        }
        _ => json!({"reasoning_content": text}),
    }
}

fn calls(request: &Request, turn: &Turn) -> impl Iterator<Item = Value> {
    turn.calls.iter().enumerate().map(|(position, call)| {
        let function = json!({"name": call.name, "arguments": call.arguments});
        let mut made = json!({"id": call.id, "type": "function", "function": function});
        if position == 0 && request.service == Some(Service::Google) {
            made["extra_content"] = json!({"google": {"thought_signature": request.signature()}});
        }
        made
    })
}

fn finish(request: &Request, turn: &Turn) -> &'static str {
    let is_google = request.service == Some(Service::Google);
    match turn.ending {
        Ending::Length => "length",
        Ending::Failed if is_google => "function_call_filter: MALFORMED_FUNCTION_CALL",
        Ending::Failed => "error",
        _ if turn.calls.is_empty() || is_google && request.stream => "stop",
        _ => "tool_calls",
    }
}

fn usage(turn: &Turn) -> Value {
    json!({
        "prompt_tokens": turn.input_tokens,
        "completion_tokens": turn.output_tokens,
        "total_tokens": turn.total_tokens(),
    })
}
