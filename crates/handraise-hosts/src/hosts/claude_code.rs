//! Claude Code.

use std::path::PathBuf;
use std::time::Duration;

use handraise::{Answer, Call, Dialect, Question, Status};
use handraise_inbox::Record;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Host, HostFile, McpClient, Obstacle, lists};
use crate::Edit;
use crate::error::{Error, Result};
use crate::hook::{Codec, Event, Instruction, Moment, ToolUse};
use crate::install::Registration;

pub(super) static HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    client: McpClient {
        // Past 120 s it tells the model that the result is no input from the user.
        hold: Duration::from_secs(110),
        cuts_messages: true,
        // Its limit on a call can be raised only for all of its servers at once.
        has_limit_per_server: false,
        conversation_variable: Some("CLAUDE_CODE_SESSION_ID"),
        ..McpClient::USUAL
    },
    program: "claude",
    folder: |machine| machine.folder("CLAUDE_CONFIG_DIR", ".claude"),
    files: &[
        HostFile {
            path: |machine| {
                Ok(machine
                    .folder("CLAUDE_CONFIG_DIR", "")?
                    .join(".claude.json"))
            },
            edits: |ours| ours.usual_entry([]),
        },
        HostFile {
            path: |machine| Ok((HOST.folder)(machine)?.join("settings.json")),
            edits: permissions_and_hooks,
        },
    ],
    entry: "mcpServers.handraise",
    obstacles: &[
        Obstacle {
            path: "disableAllHooks",
            applies: |disabled| *disabled == true,
            advice: "turns the hooks off: remove it",
        },
        Obstacle {
            path: "permissions.deny",
            applies: |rules| lists(rules, "mcp__handraise"),
            advice: "forbids the tools: take handraise out of it",
        },
        Obstacle {
            path: "permissions.ask",
            applies: |rules| lists(rules, "mcp__handraise"),
            advice: "puts a prompt before each question: take handraise out of it",
        },
    ],
    codec: Some(&Hooks),
};

const OUR_TOOLS: &str = "mcp__handraise__";
/// Claude Code counts a hook's time in milliseconds, which must fit in 31 bits.
const WAIT_SECONDS: u64 = 14 * 24 * 60 * 60;

fn permissions_and_hooks(ours: &Registration) -> Vec<Edit> {
    let mut edits = ours.permissions(|tools| {
        let names = tools.iter().map(|tool| format!("{OUR_TOOLS}{tool}"));
        vec![Edit::Include(
            "permissions.allow".to_owned(),
            names.collect(),
        )]
    });
    let hook = |event, matcher, handler| Edit::Hook {
        event,
        matcher,
        handler,
    };
    let runs =
        |seconds: u64| json!({"type": "command", "command": ours.hook_line(), "timeout": seconds});
    let mut holds = runs(WAIT_SECONDS);
    holds["statusMessage"] = json!("handraise: waiting for any open question");
    edits.extend([
        hook(
            "PermissionRequest",
            Some("AskUserQuestion"),
            runs(WAIT_SECONDS),
        ),
        // These two never wait for a person, and would hold up all work if they hung.
        hook("PostToolUse", Some("*"), runs(60)),
        hook("UserPromptSubmit", None, runs(60)),
        hook("Stop", None, holds),
    ]);
    edits
}

struct Hooks;

#[derive(Deserialize)]
struct HookInput {
    hook_event_name: String,
    session_id: String,
    cwd: Option<PathBuf>,
    /// Only a subagent's events have this.
    agent_id: Option<String>,
    #[serde(default)]
    tool_name: String,
    #[serde(default, deserialize_with = "or_null")]
    tool_input: Value,
    #[serde(default, deserialize_with = "or_null")]
    tool_response: Value,
}

impl Codec for Hooks {
    fn model_name(&self) -> &'static str {
        "Claude"
    }

    fn decode(&self, input: &[u8]) -> Result<Event> {
        let input: HookInput = serde_json::from_slice(input).map_err(|error| {
            Error::Other(format!(
                "standard input holds no event of Claude Code: {error}"
            ))
        })?;
        let is_question = input.tool_name == Dialect::Claude.tool_name();
        // `PermissionRequest` has no id for its tool call, so only the questions can name it.
        let subject = || input.tool_input["questions"].clone();
        let moment = match input.hook_event_name.as_str() {
            "PermissionRequest" if is_question => {
                let subject = subject();
                let call = Call::from_value(input.tool_input);
                Moment::DialogOpened(subject, call.map_err(|why| Error::Other(why.to_string()))?)
            }
            "PostToolUse" if is_question => Moment::DialogClosed(subject(), input.tool_response),
            "PostToolUse" if input.tool_name.starts_with(OUR_TOOLS) => {
                Moment::OurToolRan(ToolUse {
                    input: input.tool_input,
                    output: texts(&input.tool_response),
                    by_subagent: input.agent_id.is_some(),
                })
            }
            // A subagent that was reminded would collect what the main conversation needs.
            "PostToolUse" if input.agent_id.is_none() => Moment::OtherToolRan,
            "UserPromptSubmit" => Moment::PersonTyped,
            "Stop" => Moment::TurnEnded,
            _ => Moment::Other,
        };
        Ok(Event {
            conversation: input.session_id,
            folder: input.cwd,
            moment,
        })
    }

    fn encode(&self, moment: &Moment, instruction: Instruction) -> Result<Value> {
        let about = |event: &str, key: &str, value: Value| {
            let output = json!({"hookEventName": event, key: value});
            json!({"hookSpecificOutput": output})
        };
        let decide = |decision| about("PermissionRequest", "decision", decision);
        Ok(match (instruction, moment) {
            (Instruction::Resolve(record), _) if record.status() == Status::Answered => {
                decide(json!({"behavior": "allow", "updatedInput": updated_input(record)?}))
            }
            (Instruction::Resolve(record), _) => {
                decide(json!({"behavior": "deny", "message": record.result.next}))
            }
            (Instruction::Remind(text), Moment::PersonTyped) => {
                about("UserPromptSubmit", "additionalContext", json!(text))
            }
            (Instruction::Remind(text), _) => {
                about("PostToolUse", "additionalContext", json!(text))
            }
            (Instruction::GoOn(text), _) => json!({"decision": "block", "reason": text}),
            (Instruction::Warn(text), _) => json!({"systemMessage": text}),
        })
    }

    fn answer_in(&self, record: &Record, response: &Value) -> Option<Answer> {
        // The dialog can send itself when nobody is at the keyboard. That is a timer, not a person.
        if !response["afkTimeoutMs"].is_null() {
            return None;
        }
        let mut answer = Answer::new();
        for (index, question) in record.request.questions.iter().enumerate() {
            let sent = &record.call["questions"][index];
            let key = sent["question"].as_str().unwrap_or(&question.question);
            let (value, annotation) = (&response["answers"][key], &response["annotations"][key]);
            let unanswered = annotation["unanswered"].as_str();
            let is_skipped = value == "[No preference]"
                || matches!(
                    unanswered,
                    Some("skipped" | "replied_in_chat" | "dismissed")
                );
            let given = answer.entry(&question.id);
            given.note = annotation["notes"].as_str().map(str::to_owned);
            if let Some(value) = value.as_str().filter(|_| !is_skipped) {
                (given.selected, given.text) = split(question, sent, value);
            }
        }
        if let Some(words) = response["response"].as_str() {
            match answer.answers.iter().all(|given| given.is_skipped()) {
                true => answer.answers.first_mut()?.text = Some(words.to_owned()),
                false => answer.note = Some(words.to_owned()),
            }
        }
        record.request.check(&answer).is_ok().then_some(answer)
    }

    fn carries(&self, response: &Value, record: &Record) -> bool {
        let checked = |response: &Value| {
            record
                .request
                .check(&self.answer_in(record, response)?)
                .ok()
        };
        updated_input(record).is_ok_and(|sent| checked(&sent) == checked(response))
    }
}

/// Every tool's input and output comes by, and `serde_json` refuses some that JavaScript writes,
/// such as text that was cut in the middle of an emoji.
fn or_null<'de, D: Deserializer<'de>>(source: D) -> Result<Value, D::Error> {
    let raw = Box::<RawValue>::deserialize(source)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_default())
}

/// An MCP tool's result comes as text, as blocks of text or as JSON.
fn texts(response: &Value) -> Vec<String> {
    match response {
        Value::String(text) => vec![text.clone()],
        Value::Array(blocks) => blocks
            .iter()
            .flat_map(|block| texts(&block["text"]))
            .collect(),
        result => vec![result.to_string()],
    }
}

fn updated_input(record: &Record) -> Result<Value> {
    serde_json::from_str(&Dialect::Claude.render(&record.to_call(), &record.result))
        .map_err(|_| Error::Other("the answer has no form that Claude Code takes".to_owned()))
}

/// Splits the one string that the dialog gives for a question. Labels come first, joined by `, `
/// and JSON-quoted if they hold that. The rest is own words.
fn split(question: &Question, sent: &Value, value: &str) -> (Vec<String>, Option<String>) {
    let mut spellings = Vec::new();
    for (position, option) in question.options.iter().enumerate() {
        // The reader takes `(Recommended)` off a label.
        let as_sent = sent["options"][position]["label"].as_str();
        let as_sent = as_sent.filter(|sent| sent.contains(&option.label));
        for spelling in [as_sent, Some(&option.label)].into_iter().flatten() {
            spellings.push((spelling.to_owned(), &option.label));
            spellings.push((Value::from(spelling).to_string(), &option.label));
        }
    }
    spellings.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));

    let (mut selected, mut rest) = (Vec::new(), value);
    while let Some((label, after)) = spellings.iter().find_map(|(spelling, label)| {
        let after = match rest.strip_prefix(spelling)? {
            "" => "",
            // Where one option can be chosen, "Yes, but later" is own words and no yes.
            after => after.strip_prefix(", ").filter(|_| question.multi_select)?,
        };
        (!selected.contains(*label)).then_some((*label, after))
    }) {
        selected.push(label.clone());
        rest = after;
    }
    (
        selected,
        Some(rest.to_owned()).filter(|rest| !rest.is_empty()),
    )
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_string_is_split_into_labels_and_own_words() {
        for (multi, value, selected, text) in [
            (false, "Yes", &["Yes"][..], None),
            (false, "Yes, but later", &[], Some("Yes, but later")),
            (false, "Yes, all", &["Yes, all"], None),
            (false, "\"Yes, all\"", &["Yes, all"], None),
            (false, "No (Recommended)", &["No"], None),
            (
                true,
                "Yes, \"Yes, all\", No (Recommended)",
                &["Yes", "Yes, all", "No"],
                None,
            ),
            (
                true,
                "Yes, and more, please",
                &["Yes"],
                Some("and more, please"),
            ),
            (true, "Yesterday", &[], Some("Yesterday")),
        ] {
            let options =
                ["Yes", "Yes, all", "No (Recommended)"].map(|label| json!({"label": label}));
            let sent = json!({"question": "Which?", "multiSelect": multi, "options": options});
            let call = Call::from_value(json!({"questions": [sent]})).unwrap();
            let (got, words) = split(&call.request.questions[0], &sent, value);
            assert_eq!(got, selected, "{value}");
            assert_eq!(words.as_deref(), text, "{value}");
        }
    }
}
