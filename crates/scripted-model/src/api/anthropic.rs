//! Anthropic Messages.

use serde_json::{Value, json};

use super::{Api, items, named_event, pieces, text, tool};
use crate::turn::raw;
use crate::{Ending, Message, Request, Role, Tool, ToolCall, ToolResult, Turn};

pub(super) fn read(body: &Value) -> (Vec<Tool>, Vec<Message>) {
    let system = body.get("system");
    let system = system.map(|prompt| Message::new(Role::System, text(prompt)));
    let messages = items(&body["messages"]).iter().map(message);
    (
        items(&body["tools"]).iter().map(tool).collect(),
        system.into_iter().chain(messages).collect(),
    )
}

fn message(sent: &Value) -> Message {
    let mut message = Message::new(Role::read(&sent["role"]), text(&sent["content"]));
    for block in items(&sent["content"]) {
        match block["type"].as_str() {
            Some("tool_use") => message.calls.push(ToolCall {
                id: raw(&block["id"]),
                name: raw(&block["name"]),
                arguments: raw(&block["input"]),
            }),
            Some("tool_result") => message.results.push(ToolResult {
                id: raw(&block["tool_use_id"]),
                text: text(&block["content"]),
            }),
            _ => {}
        }
    }
    message
}

/// A content block: whole, and as the opening and the deltas that add up to it.
struct Block {
    whole: Value,
    opening: Value,
    deltas: Vec<Value>,
}

fn blocks(request: &Request, turn: &Turn) -> Vec<Block> {
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<Value> {
        let delta = |piece| json!({"type": kind, field: piece});
        pieces(text).map(delta).collect()
    };
    let mut blocks = Vec::new();
    if !turn.reasoning.is_empty() {
        let mut deltas = deltas("thinking_delta", "thinking", &turn.reasoning);
        deltas.push(json!({"type": "signature_delta", "signature": request.signature()}));
        blocks.push(Block {
            whole: json!({"type": "thinking", "thinking": turn.reasoning, "signature": request.signature()}),
            opening: json!({"type": "thinking", "thinking": "", "signature": ""}),
            deltas,
        });
    }
    if !turn.text.is_empty() {
        blocks.push(Block {
            whole: json!({"type": "text", "text": turn.text}),
            opening: json!({"type": "text", "text": ""}),
            deltas: deltas("text_delta", "text", &turn.text),
        });
    }
    blocks.extend(turn.calls.iter().map(|call| Block {
        whole: json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.value()}),
        opening: json!({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}),
        deltas: deltas("input_json_delta", "partial_json", &call.arguments),
    }));
    blocks
}

pub(super) fn whole(request: &Request, turn: &Turn) -> Value {
    let mut message = opening(request, turn);
    message["content"] = blocks(request, turn)
        .into_iter()
        .map(|block| block.whole)
        .collect();
    message["stop_reason"] = json!(stop_reason(turn));
    message["usage"]["output_tokens"] = json!(turn.output_tokens);
    message
}

pub(super) fn stream(request: &Request, turn: &Turn) -> Vec<String> {
    let mut events = vec![json!({"type": "message_start", "message": opening(request, turn)})];
    for (index, block) in blocks(request, turn).into_iter().enumerate() {
        events.push(
            json!({"type": "content_block_start", "index": index, "content_block": block.opening}),
        );
        for delta in block.deltas {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let end = [
        json!({
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason(turn), "stop_sequence": null},
            "usage": {"output_tokens": turn.output_tokens},
        }),
        json!({"type": "message_stop"}),
    ];
    let end = match turn.ending {
        Ending::Failed => named_event(&Api::Anthropic.error(529, &Turn::text("Overloaded"))),
        _ => end.iter().map(named_event).collect(),
    };
    events.iter().map(named_event).chain([end]).collect()
}

fn opening(request: &Request, turn: &Turn) -> Value {
    json!({
        "id": format!("msg_{}", request.index),
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {"input_tokens": turn.input_tokens, "output_tokens": 0},
    })
}

fn stop_reason(turn: &Turn) -> &'static str {
    match turn.ending {
        Ending::Length => "max_tokens",
        _ if turn.calls.is_empty() => "end_turn",
        _ => "tool_use",
    }
}
