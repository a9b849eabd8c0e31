//! The events of Claude Code's hooks, and the replies that it takes.

use handraise::{Answer, Dialect, Kind, Status};
use handraise_inbox::Record;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::permission::{self, PLAN_TOOL};
use super::{HOST, OUR_TOOLS, background, question};
use crate::Machine;
use crate::error::Result;
use crate::hook::{Codec, Decoded, DialogSign, Event, Fields, Instruction, Moment, Place};
use crate::hook::{Stop, Subject, ToolUse, denial, referral, reply_text};
use crate::hosts::hook_protocol::{block, context, decision, event, event_name, warning};

/// How the result of a tool begins when a person has said no in its dialog.
const REJECTED: &str = "The user doesn't want to proceed";

pub(super) struct Hooks;

impl Codec for Hooks {
    fn model_name(&self) -> &'static str {
        "Claude"
    }

    fn decode(&self, sent: &Fields, machine: &Machine) -> Decoded<Event> {
        if is_from_another_host(sent, machine) {
            return Ok(Event::new(String::new(), None, Moment::Other));
        }
        let tool: String = sent.get("tool_name");
        let is_question = tool == Dialect::Claude.tool_name();
        let by_subagent = sent.has("agent_id");
        let closing = |call: &Fields| (subject(call), call.get("tool_response"));
        let mut closed = Vec::new();
        let moment = match event_name(sent)?.as_str() {
            "PermissionRequest" if is_question => {
                let call = sent.need_legible("tool_input");
                let stop = call.map(|call| Stop::question(subject(sent), call));
                Moment::Stopped(Place::Beside, stop)
            }
            "PermissionRequest" => approval(sent, machine),
            "PostToolUse" if is_question => {
                closed.push(closing(sent));
                Moment::Other
            }
            "PostToolUse" if tool.starts_with(OUR_TOOLS) => Moment::OurToolRan(ToolUse {
                by_subagent,
                ..ToolUse::new(sent.get("tool_input"), &sent.get("tool_response"))
            }),
            "PostToolUse" => {
                // Its batch ends only with the last call, whose dialog may stay up for long.
                closed.push((subject(sent), Value::Null));
                // A subagent that was reminded would collect what the main conversation needs.
                if by_subagent {
                    Moment::Other
                } else {
                    Moment::OtherToolRan
                }
            }
            // This alone comes for every call, whether it ran, failed or was denied.
            "PostToolBatch" => {
                closed.extend(sent.need::<Vec<Fields>>("tool_calls")?.iter().map(closing));
                Moment::Other
            }
            "UserPromptSubmit" => Moment::Prompted(sent.get("prompt")),
            // Typing ends the wait, and a headless run has always waited for its own questions.
            // Only a slash command is queued, until the person presses Esc.
            "Stop" => Moment::TurnEnded { blocks_host: false },
            _ => Moment::Other,
        };
        Ok(Event {
            closed,
            ..event(sent, moment)?
        })
    }

    fn encode(&self, sent: &Fields, instruction: Instruction) -> Result<Value> {
        let deny = |text: &str| decision(sent, json!({"behavior": "deny", "message": text}));
        Ok(match instruction {
            Instruction::Answer(record) if let Some(text) = referral(record) => deny(&text),
            Instruction::Answer(record) if record.status() == Status::Answered => {
                let input = question::updated_input(record)?;
                decision(sent, json!({"behavior": "allow", "updatedInput": input}))
            }
            Instruction::Answer(record) => deny(&record.result.next),
            Instruction::Allow(always) => decision(sent, permission::allowance(sent, always)),
            Instruction::Deny(record) => deny(&denial(record)),
            Instruction::Remind(text) => context(sent, &text),
            Instruction::GoOn(text) => block(&text),
            // The model is warned that a hook's text is not the user's, so it is told how to check.
            Instruction::Reply(record) => block(&format!(
                "The user is away, and has replied to your last message in handraise. Call the handraise `wait` tool with the id {} to confirm their reply, then go on with it. It reads: {}",
                record.id(),
                reply_text(record)
            )),
            Instruction::Warn(text) => warning(&text),
        })
    }

    fn last_message(&self, sent: &Fields) -> Option<String> {
        (!background::will_report(sent)).then(|| sent.get("last_assistant_message"))
    }

    fn has_work_queued(&self, sent: &Fields) -> bool {
        background::has_ended(sent)
    }

    fn reports_responses(&self) -> bool {
        true
    }

    fn answer_in(&self, record: &Record, response: &Value) -> Option<Answer> {
        if record.request.kind != Kind::Approval {
            return question::answer_in(record, response);
        }
        let label = if is_rejection(response) {
            "Deny"
        } else {
            "Allow"
        };
        Some(Answer::new().select(&record.request.questions.first()?.id, [label]))
    }

    fn carries(&self, response: &Value, record: &Record) -> bool {
        match record.request.kind {
            _ if record.result.is_approved() => !is_rejection(response),
            Kind::Question if record.status() == Status::Answered && !response.is_string() => {
                question::carries(response, record)
            }
            // Each of our denials names its request.
            _ => response
                .as_str()
                .is_some_and(|text| text.contains(record.id())),
        }
    }
}

/// Cursor and other hosts can run the hooks in Claude Code's settings. They take other replies,
/// and name themselves or stamp the time, which Claude Code does not.
fn is_from_another_host(sent: &Fields, machine: &Machine) -> bool {
    sent.has("cursor_version") || sent.has("timestamp") && machine.value("CLAUDE_PID").is_none()
}

/// `PermissionRequest` has no id for its tool call, so only the call itself can name it.
fn subject(call: &Fields) -> Subject {
    let (tool, mut input): (String, Value) = (call.get("tool_name"), call.get("tool_input"));
    if tool == Dialect::Claude.tool_name() {
        return input.get("questions").cloned().unwrap_or_default();
    }
    // The host adds the plan to the input, and takes it out again.
    if tool == PLAN_TOOL {
        input = Value::Null;
    }
    input.sort_all_objects();
    hex::encode(Sha256::digest(format!("{tool} {input}"))).into()
}

fn approval(sent: &Fields, machine: &Machine) -> Moment {
    let is_attended = machine.value("CLAUDE_CODE_SESSION_ATTENDED").as_deref() == Some("1");
    // The dialog of a subagent in the background is held back until the hook has ended.
    let by_subagent = sent.has("agent_id");
    let place = match is_attended && !by_subagent {
        true => Place::Beside,
        false => Place::Instead,
    };
    let stop = permission::stop(subject(sent), sent).map(|mut stop| {
        stop.outlasts_turn = by_subagent;
        stop.sign = dialog_sign(machine).filter(|_| place == Place::Beside);
        stop
    });
    Moment::Stopped(place, stop)
}

/// Finds the file in which Claude Code says whether it shows a dialog. After a Yes in the dialog,
/// no event comes until the command has finished. This file is no documented interface, and without
/// it the request stays in the inbox until then.
fn dialog_sign(machine: &Machine) -> Option<DialogSign> {
    let process: u32 = machine.value("CLAUDE_PID")?.parse().ok()?;
    Some(DialogSign {
        file: ((HOST.folder)(machine).ok()?).join(format!("sessions/{process}.json")),
        shows_dialog: |session| session["status"] == "waiting",
    })
}

fn is_rejection(response: &Value) -> bool {
    (response.as_str()).is_some_and(|text| text.starts_with(REJECTED))
}
