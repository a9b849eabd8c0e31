//! The events of Gemini CLI's hooks.
//!
//! A hook could approve only as the gate behind a policy that allows, and the action would run if
//! the hook failed. So the person is only told that an approval waits in the terminal.
//!
//! No event says that its dialog was answered. The notice clears when the tool has finished, or
//! after Esc with the next prompt. So a command that runs for long raises a notification although
//! it was allowed at once.

use std::path::{Path, PathBuf};

use handraise::text::{fenced, printable_line, shorten};
use handraise::{Action, Dialect};
use serde_json::{Map, Value, json};

use crate::Machine;
use crate::error::{Error, Result};
use crate::hook::{Codec, Decoded, Event, Fields, Instruction, Moment, Place, Stop, ToolUse};
use crate::hook::{answer_as_refusal, reply_text};
use crate::hosts::hook_protocol::{block, context, event, event_name, warning};

/// The host shows one dialog at a time and gives it no id, so its kind is all the subject it needs.
const NOTICE: &str = "notice";
const QUESTION: &str = "question";

pub(super) struct Hooks;

impl Codec for Hooks {
    fn model_name(&self) -> &'static str {
        "Gemini"
    }

    fn decode(&self, sent: &Fields, _: &Machine) -> Decoded<Event> {
        let tool: String = sent.get("tool_name");
        let (moment, closed) = match event_name(sent)?.as_str() {
            "BeforeTool" if tool == Dialect::Gemini.tool_name() => {
                let call = sent.need_legible("tool_input");
                let stop = call.map(|call| Stop::question(QUESTION.into(), call));
                (Moment::Stopped(Place::Instead, stop), &[NOTICE][..])
            }
            "Notification" if sent.get::<String>("notification_type") == "ToolPermission" => {
                let stop = notice(&sent.need("details")?)?;
                (Moment::StoppedOutOfReach(stop), &[NOTICE][..])
            }
            "AfterTool" if tool.starts_with("mcp_handraise_") => {
                let result = &sent.get::<Value>("tool_response")["returnDisplay"];
                let ours = ToolUse::new(sent.get("tool_input"), result);
                (Moment::OurToolRan(ours), &[NOTICE][..])
            }
            "AfterTool" => (Moment::OtherToolRan, &[NOTICE][..]),
            // Esc sends no event, and leaves a hook running. The next prompt is the first sign of
            // it, and an answer that comes in between reaches nobody.
            "BeforeAgent" => (Moment::Prompted(typed(sent)), &[NOTICE, QUESTION][..]),
            "AfterAgent" => (Moment::TurnEnded { blocks_host: true }, &[][..]),
            "SessionEnd" => (Moment::BrokenOff, &[][..]),
            _ => (Moment::Other, &[][..]),
        };
        Ok(Event {
            closed: closed.iter().map(|it| (json!(it), Value::Null)).collect(),
            ..event(sent, moment)?
        })
    }

    fn encode(&self, sent: &Fields, instruction: Instruction) -> Result<Value> {
        Ok(match instruction {
            Instruction::Answer(record) => block(&answer_as_refusal(record, Dialect::Gemini)),
            Instruction::Allow(_) | Instruction::Deny(_) => {
                return Err(Error::Other(
                    "Gemini CLI takes no approval from a hook".to_owned(),
                ));
            }
            Instruction::Remind(text) => context(sent, &text),
            Instruction::GoOn(text) => block(&text),
            Instruction::Reply(record) => block(&reply_text(record)),
            Instruction::Warn(text) => warning(&text),
        })
    }

    /// The event has the whole turn's text, with spaces inside words and most of it twice.
    fn last_message(&self, sent: &Fields) -> Option<String> {
        let said = last_in_transcript(&sent.get::<PathBuf>("transcript_path"));
        Some(said.unwrap_or_else(|| sent.get("prompt_response")))
    }
}

/// Gives the prompt without the files that `@` names in it, whose text the host has appended.
fn typed(sent: &Fields) -> String {
    let mut prompt: String = sent.get("prompt");
    let files = prompt.find("--- Content from referenced files ---");
    prompt.truncate(files.unwrap_or(prompt.len()));
    prompt
}

fn last_in_transcript(file: &Path) -> Option<String> {
    let transcript =
        String::from_utf8(handraise::limits::read_file_within(file, 256).ok()?).ok()?;
    let lines = transcript.lines().rev();
    let mut entries = lines.filter_map(|line| serde_json::from_str::<Fields>(line).ok());
    let last = entries.find(|entry| entry.has("content"))?;
    last.need_legible("content")
        .ok()
        .filter(|_| last.get::<String>("type") == "gemini")
}

/// Makes a request whose one option only clears it, so that nobody takes it for the approval.
fn notice(details: &Fields) -> Decoded<Stop> {
    let kind: String = details.need("type")?;
    let text = |key| details.get::<String>(key);
    let action = match kind.as_str() {
        "exec" => Some(Action::new("Shell").with("command", text("command"))),
        "edit" => {
            let edit = Action::new("Edit").with("path", text("filePath"));
            Some(edit.with("diff", text("fileDiff")))
        }
        "mcp" => Some(Action::new(format!(
            "{}/{}",
            text("serverName"),
            text("toolName")
        ))),
        _ => None,
    };
    let title = || shorten(&printable_line(&text("title")), 200);
    let what = action.as_ref().map_or_else(title, Action::gist);
    let mut call = Map::new();
    call.insert(
        "question".into(),
        format!("Waiting in its terminal · {what}").into(),
    );
    let seen = json!({"label": "Seen", "description": "Clears this notice, and decides nothing"});
    call.insert("options".into(), json!([seen]));
    call.insert("allowText".into(), false.into());
    let mut context = "Gemini CLI takes the answer only in its own terminal.".to_owned();
    context.extend(action.map(|action| format!("\n\n{}", fenced(&action.to_plain_text()))));
    let stop = Stop::question(NOTICE.into(), call).because(Some(&context));
    Ok(stop.about_permission(kind != Dialect::Gemini.tool_name()))
}
