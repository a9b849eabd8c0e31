//! The parts of Claude Code's hook protocol that Codex and Gemini CLI have taken up too.

use serde_json::{Value, json};

use crate::hook::{Decoded, Event, Fields, Moment};

pub(super) fn event_name(sent: &Fields) -> Decoded<String> {
    sent.need("hook_event_name")
}

pub(super) fn event(sent: &Fields, moment: Moment) -> Decoded<Event> {
    Ok(Event::new(
        sent.need("session_id")?,
        sent.get("cwd"),
        moment,
    ))
}

/// A reply that only the event which was `sent` takes.
pub(super) fn specific(sent: &Fields, mut output: Value) -> Value {
    output["hookEventName"] = sent.get("hook_event_name");
    json!({"hookSpecificOutput": output})
}

pub(super) fn decision(sent: &Fields, decision: Value) -> Value {
    specific(sent, json!({"decision": decision}))
}

pub(super) fn context(sent: &Fields, text: &str) -> Value {
    specific(sent, json!({"additionalContext": text}))
}

/// Keeps a tool from running, or a turn from ending, and gives the model the reason.
pub(super) fn block(reason: &str) -> Value {
    json!({"decision": "block", "reason": reason})
}

pub(super) fn warning(text: &str) -> Value {
    json!({"systemMessage": text})
}
