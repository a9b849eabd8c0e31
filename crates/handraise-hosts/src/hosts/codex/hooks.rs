//! The events of Codex's hooks. They cover the runs that do not use its background server.
//!
//! A hook that waits hides Codex's dialog, so none waits unless the person is away.

use handraise::Dialect;
use serde_json::{Value, json};

use super::relayed;
use crate::Machine;
use crate::error::Result;
use crate::hook::{Codec, Decoded, Event, Fields, Instruction, Moment, Place, Stop, ToolUse};
use crate::hook::{UNNAMED, answer_as_refusal, denial, reply_text};
use crate::hosts::hook_protocol::{block, context, decision, event, event_name};
use crate::hosts::hook_protocol::{specific, warning};

/// Reads the events of hooks, and hands those of the relay on to [`relayed`].
pub(super) struct Hooks;

impl Codec for Hooks {
    fn model_name(&self) -> &'static str {
        "Codex"
    }

    fn decode(&self, sent: &Fields, _: &Machine) -> Decoded<Event> {
        if relayed::is_relayed(sent) {
            return relayed::decode(sent);
        }
        let tool: String = sent.get("tool_name");
        let name = event_name(sent)?;
        let moment = match name.as_str() {
            "PermissionRequest" => Moment::Stopped(Place::Instead, approval(sent)),
            "PreToolUse" if tool == Dialect::Codex.tool_name() => {
                let call = sent.need_legible("tool_input");
                let stop = call.map(|call| Stop::question(UNNAMED, call));
                Moment::Stopped(Place::Instead, stop)
            }
            "PostToolUse" if tool.starts_with("mcp__handraise__") => Moment::OurToolRan(
                ToolUse::new(sent.get("tool_input"), &sent.get("tool_response")),
            ),
            // A subagent that was reminded would collect what the main conversation needs.
            "PostToolUse" if !sent.has("agent_id") => Moment::OtherToolRan,
            "UserPromptSubmit" => Moment::Prompted(task(sent)),
            "Stop" => Moment::TurnEnded { blocks_host: true },
            "Interrupt" => Moment::BrokenOff,
            _ => Moment::Other,
        };
        Ok(Event {
            may_be_relayed: name != "PostToolUse",
            ..event(sent, moment)?
        })
    }

    fn encode(&self, sent: &Fields, instruction: Instruction) -> Result<Value> {
        if relayed::is_relayed(sent) {
            return relayed::encode(sent, instruction);
        }
        Ok(match instruction {
            Instruction::Answer(record) => {
                let reason = answer_as_refusal(record, Dialect::Codex);
                let refusal =
                    json!({"permissionDecision": "deny", "permissionDecisionReason": reason});
                specific(sent, refusal)
            }
            Instruction::Allow(_) => decision(sent, json!({"behavior": "allow"})),
            Instruction::Deny(record) => {
                decision(sent, json!({"behavior": "deny", "message": denial(record)}))
            }
            Instruction::Remind(text) => context(sent, &text),
            Instruction::GoOn(text) => block(&text),
            Instruction::Reply(record) => block(&reply_text(record)),
            Instruction::Warn(text) => warning(&text),
        })
    }

    fn last_message(&self, sent: &Fields) -> Option<String> {
        Some(match relayed::is_relayed(sent) {
            true => relayed::last_message(&sent.get("turn")).to_owned(),
            false => sent.get("last_assistant_message"),
        })
    }
}

/// A subagent's prompt comes from a model, and an approved plan has settled its choices.
fn task(sent: &Fields) -> String {
    let prompt: String = sent.get("prompt");
    match sent.has("agent_id") || prompt == relayed::IMPLEMENT_PLAN {
        true => String::new(),
        false => prompt,
    }
}

/// A hook is offered no "always".
fn approval(sent: &Fields) -> Decoded<Stop> {
    let (tool, input): (String, _) = (sent.need("tool_name")?, sent.need("tool_input")?);
    let mut stop = match tool.starts_with("mcp__") {
        true => Stop::action(UNNAMED, &tool, input),
        false => Stop::command(UNNAMED, &tool, input),
    };
    stop.outlasts_turn = sent.has("agent_id");
    Ok(stop)
}
