//! Gemini's `generateContent`.

use serde_json::{Value, json};

use super::{event, items, pieces, rules, text, tool};
use crate::turn::raw;
use crate::{Ending, Message, Request, Role, Tool, ToolCall, ToolResult, Turn};

pub(super) fn read(body: &Value) -> (Vec<Tool>, Vec<Message>) {
    let groups = items(&body["tools"]).iter();
    let tools = groups.flat_map(|group| {
        items(either(
            group,
            "functionDeclarations",
            "function_declarations",
        ))
    });
    let system = either(body, "systemInstruction", "system_instruction").get("parts");
    let system = system.map(|parts| Message::new(Role::System, text(parts)));
    let messages = items(&body["contents"]).iter().map(message);
    (
        tools.map(tool).collect(),
        system.into_iter().chain(messages).collect(),
    )
}

/// The API takes each field in both spellings.
fn either<'a>(object: &'a Value, camel: &str, snake: &str) -> &'a Value {
    object.get(camel).unwrap_or(&object[snake])
}

fn message(sent: &Value) -> Message {
    let mut message = Message::new(Role::read(&sent["role"]), text(&sent["parts"]));
    for part in items(&sent["parts"]) {
        if let Some(call) = part.get("functionCall") {
            message.calls.push(ToolCall {
                id: raw(&call["id"]),
                name: raw(&call["name"]),
                arguments: raw(&call["args"]),
            });
        }
        if let Some(result) = part.get("functionResponse") {
            let response = &result["response"];
            let output = ["output", "content", "error"]
                .iter()
                .find_map(|key| response.get(key));
            message.results.push(ToolResult {
                id: raw(result.get("id").unwrap_or(&result["name"])),
                text: raw(output.unwrap_or(response)),
            });
        }
    }
    message
}

pub(super) fn whole(request: &Request, turn: &Turn) -> Value {
    let thought = (!turn.reasoning.is_empty()).then(|| thought(&turn.reasoning));
    let words = (!turn.text.is_empty()).then(|| json!({"text": turn.text}));
    last(
        turn,
        thought.into_iter().chain(words).chain(calls(request, turn)),
    )
}

pub(super) fn stream(request: &Request, turn: &Turn) -> Vec<String> {
    let words = pieces(&turn.text).map(|piece| json!({"text": piece}));
    let parts = pieces(&turn.reasoning).map(thought).chain(words);
    let mut parts: Vec<Value> = parts.chain(calls(request, turn)).collect();
    let final_part = parts.pop();
    let chunks = parts.into_iter().map(|part| candidate([part]));
    let chunks = chunks.chain([last(turn, final_part)]);
    chunks.map(|chunk| event(&chunk)).collect()
}

fn thought(text: &str) -> Value {
    json!({"text": text, "thought": true})
}

fn calls(request: &Request, turn: &Turn) -> impl Iterator<Item = Value> {
    turn.calls.iter().enumerate().map(|(position, call)| {
        let mut part = json!({"functionCall": {"name": call.name, "args": call.value()}});
        if position == 0 && (!turn.reasoning.is_empty() || rules::signs_calls(request)) {
            part["thoughtSignature"] = json!(request.signature());
        }
        part
    })
}

fn candidate(parts: impl IntoIterator<Item = Value>) -> Value {
    let parts: Value = parts.into_iter().collect();
    json!({"candidates": [{"index": 0, "content": {"role": "model", "parts": parts}}]})
}

fn last(turn: &Turn, parts: impl IntoIterator<Item = Value>) -> Value {
    let mut reply = candidate(parts);
    reply["candidates"][0]["finishReason"] = json!(match turn.ending {
        Ending::Length => "MAX_TOKENS",
        Ending::Failed => "MALFORMED_FUNCTION_CALL",
        _ => "STOP",
    });
    reply["usageMetadata"] = json!({
        "promptTokenCount": turn.input_tokens,
        "candidatesTokenCount": turn.output_tokens,
        "totalTokenCount": turn.total_tokens(),
    });
    reply
}
