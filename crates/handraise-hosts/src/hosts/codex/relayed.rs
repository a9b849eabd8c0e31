//! What the [relay](super::relay) passes on from Codex's background server, and what goes back.
//!
//! An event has the `thread`, and then either a request of the server as `method` and `params`, or
//! the `turn` that has ended. A request to change files has both. A reply has `calls` to make, and
//! then the `result` of the request.
//!
//! Requests for network access and for further permissions follow Codex's schema, and have not been
//! tried in the real host.

use std::path::Path;

use handraise::Dialect;
use handraise_inbox::Record;
use serde_json::{Map, Value, json};

use crate::error::Result;
use crate::hook::{Decoded, Event, Fields, Instruction, Moment, Place, Stop, Unreadable};
use crate::hook::{UNNAMED, answers_or, denial, has_remarks, reply_text};

const COMMAND: &str = "item/commandExecution/requestApproval";
pub(super) const FILE_CHANGE: &str = "item/fileChange/requestApproval";
const PERMISSIONS: &str = "item/permissions/requestApproval";
const ELICITATION: &str = "mcpServer/elicitation/request";
const QUESTION: &str = "item/tool/requestUserInput";
/// The prompt that Codex's own menu sends when a plan is approved.
pub(super) const IMPLEMENT_PLAN: &str = "Implement the plan.";

pub(super) fn is_relayed(sent: &Fields) -> bool {
    sent.has("thread") && !sent.has("hook_event_name")
}

pub(super) fn decode(sent: &Fields) -> Decoded<Event> {
    let thread: Fields = sent.need("thread")?;
    let moment = match sent.has("method") {
        true => request(sent, &thread)?.map_or(Moment::Other, |stop| {
            Moment::Stopped(Place::Beside, Ok(stop))
        }),
        false => ended_turn(&sent.need_legible("turn")?)?,
    };
    Ok(Event::new(thread.need("id")?, thread.get("cwd"), moment))
}

/// There is no stop for a request that the terminal had better keep to itself.
fn request(sent: &Fields, thread: &Fields) -> Decoded<Option<Stop>> {
    let (method, params): (String, Fields) = (sent.need("method")?, sent.need("params")?);
    let stop = match method.as_str() {
        COMMAND => command(&params, thread)?,
        FILE_CHANGE => file_change(&params, &sent.need("turn")?)?,
        PERMISSIONS => Stop::action(UNNAMED, "permissions", params.need("permissions")?)
            .asking("Grant these permissions for this turn?")
            .or_always(
                "Always allow",
                "these permissions, in this session",
                json!("session"),
            ),
        ELICITATION => match params.need::<Fields>("_meta") {
            Ok(meta) if meta.get::<String>("codex_approval_kind") == "mcp_tool_call" => {
                mcp_call(&params, &meta)?
            }
            // It is a server's own form, perhaps that of our `ask`.
            _ => return Ok(None),
        },
        QUESTION => {
            let mut questions: Vec<Map<String, Value>> = params.need_legible("questions")?;
            for question in &mut questions {
                // Codex takes own words in any case.
                question.shift_remove("isOther");
            }
            let mut stop = Stop::question(UNNAMED, object([("questions", questions.into())]));
            // Codex gets the value of an `isSecret` question as from its own dialog, and gives it
            // to its model.
            stop.takes_secrets = true;
            stop
        }
        _ if method.contains("request") => {
            return Err(Unreadable::Changed(format!(
                "{method:?} is a new kind of request"
            )));
        }
        _ => return Ok(None),
    };
    Ok(Some(stop.because(
        params.get::<Option<String>>("reason").as_deref(),
    )))
}

fn command(params: &Fields, thread: &Fields) -> Decoded<Stop> {
    let line = params.need::<String>("command").map(without_shell);
    let mut input = object([
        ("command", line.clone().ok().into()),
        ("additionalPermissions", params.get("additionalPermissions")),
        ("network", params.get("networkApprovalContext")),
    ]);
    if !input.contains_key("network") {
        line?;
    }
    // These are shown only where they are not what anybody would assume.
    for (key, usual) in [("cwd", thread.get("cwd")), ("kind", json!("command"))] {
        if params.has(key) && params.get::<Value>(key) != usual {
            input.insert(key.to_owned(), params.get(key));
        }
    }
    let mut stop = Stop::action(UNNAMED, "Bash", input);
    for decision in params.get::<Vec<Value>>("availableDecisions") {
        if let Some((label, scope)) = always(&decision) {
            stop = stop.or_always(label, &scope, decision);
        }
    }
    Ok(stop)
}

/// Codex runs each command in a shell. Only the system's own are left out, since a model can name any.
fn without_shell(line: String) -> String {
    let is_systems = |shell: &str| {
        let name = shell.trim_start_matches("/usr").strip_prefix("/bin/");
        matches!(name, Some("bash" | "zsh" | "sh"))
    };
    match shlex::split(&line).as_deref() {
        Some([shell, flag, script]) if is_systems(shell) && (flag == "-lc" || flag == "-c") => {
            script.clone()
        }
        _ => line,
    }
}

/// Gives the label and the scope of a decision that allows more than one command.
fn always(decision: &Value) -> Option<(&'static str, String)> {
    if decision == "acceptForSession" {
        return Some((
            "Allow in this session",
            "the same again, in this session".to_owned(),
        ));
    }
    let network = &decision["applyNetworkPolicyAmendment"]["network_policy_amendment"];
    if network["action"] == "allow" {
        let scope = format!(
            "connections to {}, in all your projects",
            network["host"].as_str()?
        );
        return Some(("Always allow this host", scope));
    }
    let words = decision["acceptWithExecpolicyAmendment"]["execpolicy_amendment"].as_array()?;
    let words: Option<Vec<_>> = words.iter().map(Value::as_str).collect();
    let start = shlex::try_join(words?).ok()?;
    Some((
        "Always allow",
        format!("commands that start with {start}, in all your projects"),
    ))
}

fn file_change(params: &Fields, turn: &Fields) -> Decoded<Stop> {
    let (id, items): (Value, Vec<Value>) = (params.need("itemId")?, turn.need("items")?);
    let item = items.iter().find(|item| item["id"] == id);
    let changes = item.and_then(|item| item["changes"].as_array());
    let patch: Option<String> = changes.and_then(|changes| changes.iter().map(patch).collect());
    let patch = patch.ok_or_else(|| Unreadable::lacks("changes"))?;
    let input = object([
        ("patch", patch.into()),
        ("grantRoot", params.get("grantRoot")),
    ]);
    let scope = "changes to these files, in this session";
    let stop = Stop::action(UNNAMED, "apply_patch", input);
    Ok(stop.or_always("Always allow", scope, json!("acceptForSession")))
}

/// Gives one file's part of a patch. For a file that comes or goes, Codex sends its text and no
/// diff.
fn patch(change: &Value) -> Option<String> {
    let (path, diff) = (change["path"].as_str()?, change["diff"].as_str()?);
    let (verb, sign) = match change["kind"]["type"].as_str()? {
        "add" if Path::new(path).exists() => ("Overwrite", "+"),
        "add" => ("Add", "+"),
        "delete" => ("Delete", "-"),
        "update" => ("Update", ""),
        _ => return None,
    };
    let mut patch = format!("*** {verb} File: {path}\n");
    patch.extend((change["kind"]["move_path"].as_str()).map(|to| format!("*** Move to: {to}\n")));
    patch.extend(
        diff.split_terminator('\n')
            .map(|line| format!("{sign}{line}\n")),
    );
    Some(patch)
}

fn mcp_call(params: &Fields, meta: &Fields) -> Decoded<Stop> {
    let (server, tool): (String, String) = (params.need("serverName")?, meta.need("tool_name")?);
    let tool = format!("mcp__{server}__{tool}");
    let input = meta.need::<Option<_>>("tool_params")?.unwrap_or_default();
    let mut stop = Stop::action(UNNAMED, &tool, input);
    let offered: Vec<String> = meta.get("persist");
    for (persist, label, place) in [
        ("always", "Always allow", "in all your projects"),
        ("session", "Allow in this session", "in this session"),
    ] {
        if offered.iter().any(|it| it == persist) {
            stop = stop.or_always(
                label,
                &format!("any use of {tool}, {place}"),
                json!(persist),
            );
        }
    }
    Ok(stop)
}

fn ended_turn(turn: &Value) -> Decoded<Moment> {
    let status = turn["status"].as_str().filter(|_| turn["items"].is_array());
    let status = status.ok_or_else(|| Unreadable::lacks("turn"))?;
    Ok(match (status, last_text(turn, "plan")) {
        ("completed", Some(plan)) => {
            let mut stop = Stop::plan(UNNAMED, plan);
            stop.ends_turn = true;
            Moment::Stopped(Place::Beside, Ok(stop))
        }
        ("completed" | "failed", _) => Moment::TurnEnded { blocks_host: false },
        _ => Moment::Other,
    })
}

pub(super) fn last_message(turn: &Value) -> &str {
    let error = turn["error"]["message"].as_str();
    error
        .or(last_text(turn, "plan"))
        .or(last_text(turn, "agentMessage"))
        .unwrap_or_default()
}

pub(super) fn last_text<'a>(turn: &'a Value, kind: &str) -> Option<&'a str> {
    let mut items = turn["items"].as_array()?.iter();
    items.rfind(|item| item["type"] == kind)?["text"].as_str()
}

pub(super) fn encode(sent: &Fields, instruction: Instruction) -> Result<Value> {
    let (thread, params): (Value, Value) = (sent.get("thread"), sent.get("params"));
    let method: Option<String> = sent.get("method");
    let saying =
        |text: &str| json!({"threadId": thread["id"], "input": [{"type": "text", "text": text}]});
    let new_turn = |params: Value| json!({"calls": [{"method": "turn/start", "params": params}]});
    Ok(match (instruction, method.as_deref()) {
        (Instruction::Answer(record), _) => json!({"result": answers(record)}),
        (Instruction::Allow(always), Some(method)) => json!({"result": match method {
            ELICITATION => json!({"action": "accept", "content": {}, "_meta": {"persist": always}}),
            PERMISSIONS => json!({"permissions": params["permissions"], "scope": always.unwrap_or(&json!("turn"))}),
            _ => json!({"decision": always.unwrap_or(&json!("accept"))}),
        }}),
        (Instruction::Deny(record), Some(method)) => {
            // A refusal has no room for a reason, so that goes ahead of it as a message.
            let steer = has_remarks(record).then(|| {
                let mut steer = saying(&denial(record));
                steer["expectedTurnId"] = params["turnId"].clone();
                json!({"method": "turn/steer", "params": steer})
            });
            json!({"calls": Vec::from_iter(steer), "result": match method {
                ELICITATION => json!({"action": "decline"}),
                PERMISSIONS => json!({"permissions": {}}),
                _ => json!({"decision": "decline"}),
            }})
        }
        // A plan is no request. Its turn has ended, and the next one settles it.
        (Instruction::Allow(_), None) => {
            let mut start = saying(IMPLEMENT_PLAN);
            let settings =
                json!({"model": thread["model"], "reasoning_effort": thread["reasoningEffort"]});
            start["collaborationMode"] = json!({"mode": "default", "settings": settings});
            new_turn(start)
        }
        (Instruction::Deny(record), None) => match has_remarks(record) {
            true => new_turn(saying(&denial(record))),
            false => json!({}),
        },
        (Instruction::GoOn(text), _) => new_turn(saying(&text)),
        (Instruction::Reply(record), _) => new_turn(saying(&reply_text(record))),
        (Instruction::Remind(_) | Instruction::Warn(_), _) => json!({}),
    })
}

fn answers(record: &Record) -> Value {
    answers_or(record, Dialect::Codex, |outcome| {
        let questions = record.request.questions.iter();
        Value::from_iter(questions.map(|it| (&it.id, json!({"answers": [outcome]}))))
    })
}

/// Makes an object of the fields that are not null.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    present
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}
