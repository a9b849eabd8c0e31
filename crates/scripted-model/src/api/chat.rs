//! OpenAI Chat Completions. Ollama's requests have the same shape.

use serde_json::{Value, json};

use super::{event, items, pieces, text, tool};
use crate::turn::raw;
use crate::{Ending, Message, Request, Role, Tool, ToolCall, ToolResult, Turn};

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
    let mut message = json!({"role": "assistant", "content": content});
    if !turn.reasoning.is_empty() {
        message["reasoning_content"] = json!(turn.reasoning);
    }
    if !turn.calls.is_empty() {
        let calls = turn.calls.iter();
        message["tool_calls"] = calls.map(|made| call(made, &made.arguments)).collect();
    }
    let choices = json!([{"index": 0, "message": message, "finish_reason": finish(turn)}]);
    envelope(request, choices, usage(turn))
}

pub(super) fn stream(request: &Request, turn: &Turn) -> Vec<String> {
    let chunk = |delta: Value, finish: Option<&str>| {
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish}]);
        event(&envelope(request, choices, Value::Null))
    };
    let mut deltas = vec![json!({"role": "assistant", "content": ""})];
    deltas.extend(pieces(&turn.reasoning).map(|piece| json!({"reasoning_content": piece})));
    deltas.extend(pieces(&turn.text).map(|piece| json!({"content": piece})));
    for (index, made) in turn.calls.iter().enumerate() {
        let mut opening = call(made, "");
        opening["index"] = json!(index);
        deltas.push(json!({"tool_calls": [opening]}));
        deltas.extend(pieces(&made.arguments).map(
            |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}),
        ));
    }
    let mut chunks: Vec<String> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
    let mut end = chunk(json!({}), Some(finish(turn)));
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

fn call(call: &ToolCall, arguments: &str) -> Value {
    json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}})
}

fn finish(turn: &Turn) -> &'static str {
    match turn.ending {
        Ending::Length => "length",
        _ if turn.calls.is_empty() => "stop",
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
