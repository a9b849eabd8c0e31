//! OpenAI Responses.

use serde_json::{Value, json};

use super::{items, named_event, pieces, text, tool};
use crate::turn::raw;
use crate::{Ending, Message, Request, Role, Tool, ToolCall, ToolResult, Turn};

pub(super) fn read(body: &Value) -> (Vec<Tool>, Vec<Message>) {
    let mut tools = Vec::new();
    for offered in items(&body["tools"]) {
        if offered["type"] == "namespace" {
            tools.extend(items(&offered["tools"]).iter().map(|inner| Tool {
                namespace: Some(raw(&offered["name"])),
                ..tool(inner)
            }));
        } else if offered.get("name").is_some() {
            tools.push(tool(offered));
        }
    }
    let said = |role, field: &str| Some(Message::new(role, body[field].as_str()?.to_owned()));
    let messages = said(Role::System, "instructions")
        .into_iter()
        .chain(said(Role::User, "input"))
        .chain(items(&body["input"]).iter().filter_map(message));
    (tools, messages.collect())
}

fn message(item: &Value) -> Option<Message> {
    let id = raw(&item["call_id"]);
    match item["type"].as_str().unwrap_or("message") {
        "message" => Some(Message::new(
            Role::read(&item["role"]),
            text(&item["content"]),
        )),
        "function_call" => Some(Message {
            calls: vec![ToolCall {
                id,
                name: raw(&item["name"]),
                arguments: raw(&item["arguments"]),
            }],
            ..Message::new(Role::Assistant, String::new())
        }),
        "function_call_output" => Some(Message {
            results: vec![ToolResult {
                id,
                text: text(&item["output"]),
            }],
            ..Message::new(Role::User, String::new())
        }),
        _ => None,
    }
}

/// An output item, with the field that is streamed in pieces and the event that carries them.
struct Item<'a> {
    whole: Value,
    field: (&'static str, Value),
    delta: &'static str,
    streamed: &'a str,
}

fn output<'a>(request: &Request, turn: &'a Turn) -> Vec<Item<'a>> {
    let mut output = Vec::new();
    if !turn.reasoning.is_empty() {
        let is_included =
            items(&request.body["include"]).contains(&json!("reasoning.encrypted_content"));
        output.push(Item {
            whole: json!({
                "type": "reasoning",
                "id": format!("rs_{}", request.index),
                "summary": [{"type": "summary_text", "text": turn.reasoning}],
                "encrypted_content": is_included.then(|| request.signature()),
            }),
            field: ("summary", json!([])),
            delta: "response.reasoning_summary_text.delta",
            streamed: &turn.reasoning,
        });
    }
    if !turn.text.is_empty() {
        output.push(Item {
            whole: json!({
                "type": "message",
                "id": format!("msg_{}", request.index),
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": turn.text, "annotations": []}],
            }),
            field: ("content", json!([])),
            delta: "response.output_text.delta",
            streamed: &turn.text,
        });
    }
    for call in &turn.calls {
        let mut whole = json!({
            "type": "function_call",
            "id": format!("fc_{}", call.id),
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
            "status": "completed",
        });
        let offered = request.tools.iter().find(|tool| tool.name == call.name);
        if let Some(namespace) = offered.and_then(|tool| tool.namespace.as_ref()) {
            whole["namespace"] = json!(namespace);
        }
        output.push(Item {
            whole,
            field: ("arguments", json!("")),
            delta: "response.function_call_arguments.delta",
            streamed: &call.arguments,
        });
    }
    output
}

pub(super) fn whole(request: &Request, turn: &Turn) -> Value {
    let mut response = opening(request);
    let output = output(request, turn).into_iter();
    response["output"] = output.map(|item| item.whole).collect();
    response["status"] = json!(status(turn));
    if turn.ending == Ending::Length {
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    if turn.ending == Ending::Failed {
        let message = "Rate limit reached. Please try again in 12ms.";
        response["error"] = json!({"code": "rate_limit_exceeded", "message": message});
    }
    response["usage"] = json!({
        "input_tokens": turn.input_tokens,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": turn.output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": turn.total_tokens(),
    });
    response
}

pub(super) fn stream(request: &Request, turn: &Turn) -> Vec<String> {
    let mut events = vec![json!({"type": "response.created", "response": opening(request)})];
    for (index, item) in output(request, turn).into_iter().enumerate() {
        let mut empty = item.whole.clone();
        empty[item.field.0] = item.field.1;
        events.push(
            json!({"type": "response.output_item.added", "output_index": index, "item": empty}),
        );
        events.extend(pieces(item.streamed).map(|piece| {
            json!({
                "type": item.delta,
                "item_id": item.whole["id"],
                "output_index": index,
                "content_index": 0,
                "summary_index": 0,
                "delta": piece,
            })
        }));
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item.whole}),
        );
    }
    let end = format!("response.{}", status(turn));
    events.push(json!({"type": end, "response": whole(request, turn)}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = json!(number);
    }
    events.iter().map(named_event).collect()
}

fn opening(request: &Request) -> Value {
    json!({
        "id": format!("resp_{}", request.index),
        "object": "response",
        "created_at": 0,
        "model": request.body["model"],
        "status": "in_progress",
        "output": [],
    })
}

fn status(turn: &Turn) -> &'static str {
    match turn.ending {
        Ending::Length => "incomplete",
        Ending::Failed => "failed",
        _ => "completed",
    }
}
