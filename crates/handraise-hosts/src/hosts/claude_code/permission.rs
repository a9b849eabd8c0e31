//! Claude Code's requests for permission, with the "always" that it offers.

use std::fs;

use serde_json::{Map, Value, json};

use crate::hook::{Decoded, Fields, Stop, Subject};

pub(super) const PLAN_TOOL: &str = "ExitPlanMode";
/// What the mode `acceptEdits` allows, which is more than its name says.
const EDITS: &str = "all edits, and commands that make, move or delete files";
/// With the new text, a larger file might not fit into a call.
const MOST_COMPARED_BYTES: u64 = 256 << 10;

pub(super) fn stop(subject: Subject, sent: &Fields) -> Decoded<Stop> {
    let tool: String = sent.need("tool_name")?;
    if tool == PLAN_TOOL {
        let plan: String = sent.need::<Fields>("tool_input")?.need_legible("plan")?;
        let grant = switch_to("acceptEdits");
        let scope = &format!("also {EDITS}, in this session");
        return Ok(Stop::plan(subject, &plan).or_always("Allow, with its edits", scope, grant));
    }
    let stop = match sent.need("tool_input")? {
        input if tool == "Bash" => Stop::command(subject, &tool, input),
        input if tool == "Write" => write(subject, input),
        input => Stop::action(subject, &tool, input),
    };
    // What cannot be spelt out is not granted.
    let suggestions = sent.get::<Vec<Value>>("permission_suggestions").into_iter();
    let (scopes, grant): (Vec<_>, Vec<_>) = suggestions
        .filter_map(|suggestion| Some((scope(&suggestion)?, suggestion)))
        .unzip();
    Ok(match scopes.is_empty() {
        true => stop,
        false => stop.or_always("Always allow", &scopes.join("; "), grant.into()),
    })
}

/// The input alone would show a file that is overwritten as if it were new.
fn write(subject: Subject, mut input: Map<String, Value>) -> Stop {
    let path = input
        .get("file_path")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let Ok(file) = fs::metadata(path) else {
        return Stop::action(subject, "Write", input);
    };
    if file.is_file()
        && file.len() <= MOST_COMPARED_BYTES
        && let Ok(old) = fs::read_to_string(path)
        && let Some(new) = input.shift_remove("content")
    {
        input.extend([("old".to_owned(), old.into()), ("new".to_owned(), new)]);
    }
    Stop::action(subject, "Write", input).asking("Overwrite this file?")
}

/// The decision that lets the tool run.
pub(super) fn allowance(sent: &Fields, always: Option<&Value>) -> Value {
    let mut decision = json!({"behavior": "allow"});
    if sent.get::<String>("tool_name") == PLAN_TOOL {
        // Without an input, the approval of a plan is ignored.
        decision["updatedInput"] = json!({});
        // Otherwise the mode from before the plan comes back. That is often `acceptEdits`, which
        // nobody chose: Shift+Tab passes through it on the way to plan mode.
        decision["updatedPermissions"] = switch_to("default");
    }
    if let Some(grant) = always {
        decision["updatedPermissions"] = grant.clone();
    }
    decision
}

fn switch_to(mode: &str) -> Value {
    json!([{"type": "setMode", "mode": mode, "destination": "session"}])
}

/// What a suggestion would allow from now on, and where.
fn scope(suggestion: &Value) -> Option<String> {
    let list = |key: &str, name: fn(&Value) -> Option<String>| {
        let names: Option<Vec<_>> = suggestion[key].as_array()?.iter().map(name).collect();
        Some(names?.join(", "))
    };
    let what = match suggestion["type"].as_str()? {
        "addRules" if suggestion["behavior"] == "allow" => list("rules", rule)?,
        "addDirectories" => list("directories", |it| {
            Some(format!("files in {}", it.as_str()?))
        })?,
        "setMode" if suggestion["mode"] == "acceptEdits" => EDITS.to_owned(),
        _ => return None,
    };
    let place = match suggestion["destination"].as_str()? {
        "session" => "in this session",
        "localSettings" => "in this project",
        "projectSettings" => "for everyone in this project",
        "userSettings" => "in all your projects",
        _ => return None,
    };
    Some(format!("{what}, {place}"))
}

fn rule(rule: &Value) -> Option<String> {
    let tool = rule["toolName"].as_str()?;
    Some(match rule["ruleContent"].as_str() {
        Some(content) => format!("{tool}({content})"),
        None => format!("any use of {tool}"),
    })
}
