//! Ollama's own `/api/chat`.

use serde_json::{Value, json};

use super::pieces;
use crate::{Ending, Request, Turn};

pub(super) fn whole(request: &Request, turn: &Turn) -> Value {
    let mut message = json!({"content": turn.text});
    if !turn.reasoning.is_empty() {
        message["thinking"] = json!(turn.reasoning);
    }
    if !turn.calls.is_empty() {
        message["tool_calls"] = calls(turn);
    }
    last(request, turn, message)
}

pub(super) fn stream(request: &Request, turn: &Turn) -> Vec<String> {
    let thoughts = pieces(&turn.reasoning).map(|piece| json!({"content": "", "thinking": piece}));
    let words = pieces(&turn.text).map(|piece| json!({"content": piece}));
    let calls = (!turn.calls.is_empty()).then(|| json!({"content": "", "tool_calls": calls(turn)}));
    let messages = thoughts.chain(words).chain(calls);
    messages
        .map(|message| envelope(request, message))
        .chain([last(request, turn, json!({"content": ""}))])
        .map(|line| format!("{line}\n"))
        .collect()
}

fn calls(turn: &Turn) -> Value {
    let calls = turn.calls.iter();
    calls
        .map(|call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.value()}}))
        .collect()
}

fn envelope(request: &Request, mut message: Value) -> Value {
    message["role"] = json!("assistant");
    json!({
        "model": request.body["model"],
        "created_at": "1970-01-01T00:00:00Z",
        "message": message,
        "done": false,
    })
}

fn last(request: &Request, turn: &Turn, message: Value) -> Value {
    let mut reply = envelope(request, message);
    reply["done"] = json!(true);
    reply["done_reason"] = json!(match turn.ending {
        Ending::Length => "length",
        _ => "stop",
    });
    reply["prompt_eval_count"] = json!(turn.input_tokens);
    reply["eval_count"] = json!(turn.output_tokens);
    reply
}
