//! The tools as a model is told of them. Schemas are flat: small models cannot fill nested ones.

use handraise::{Dialect, ToolDefinition};
use serde_json::{Value, json};

use crate::state::Role;

pub(crate) const ASK_USER: &str = "askUser";

pub(crate) fn offered(role: Role, may_ask: bool) -> Vec<ToolDefinition> {
    let mut tools = vec![read(), grep(), bash()];
    if role != Role::Explorer {
        tools.extend([write(), edit()]);
    }
    if role == Role::Main {
        tools.push(task());
    }
    if may_ask {
        tools.push(ask_user(role == Role::Main));
    }
    tools
}

/// Lets the ask tool, if it is among these, ask for a secret.
pub(crate) fn offer_secrets(tools: &mut [ToolDefinition]) {
    for tool in tools.iter_mut().filter(|tool| tool.name == ASK_USER) {
        let meaning = "True only for a password or a key: you get a file that holds it";
        tool.input_schema["properties"]["secret"] = field("boolean", meaning);
    }
}

fn tool(
    name: &'static str,
    description: &str,
    required: &[&str],
    properties: Value,
) -> ToolDefinition {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    ToolDefinition::new(name, description, schema)
}

fn field(kind: &str, description: &str) -> Value {
    json!({"type": kind, "description": description})
}

fn read() -> ToolDefinition {
    let properties = json!({
        "path": field("string", "A file or a folder"),
        "offset": field("integer", "The first line, from 1"),
        "limit": field("integer", "How many lines, 500 at most"),
    });
    tool(
        "read",
        "Read a file as numbered lines, or list a folder.",
        &["path"],
        properties,
    )
}

fn grep() -> ToolDefinition {
    let properties = json!({
        "pattern": field("string", "A regular expression"),
        "path": field("string", "Where to search"),
        "glob": field("string", "Which files, such as *.ts"),
    });
    tool(
        "grep",
        "Find lines in the project's files.",
        &["pattern"],
        properties,
    )
}

fn bash() -> ToolDefinition {
    let description = "Run a shell command. One read-only command or pipeline runs at once; \
        anything else, or any use of ; && > or $, may need the user's approval.";
    tool(
        "bash",
        description,
        &["command"],
        json!({"command": field("string", "The command")}),
    )
}

fn write() -> ToolDefinition {
    let properties = json!({
        "path": field("string", "The file"),
        "content": field("string", "All of its text"),
    });
    let description = "Create a file, or replace all of one. To change part of a file, use edit.";
    tool("write", description, &["path", "content"], properties)
}

fn edit() -> ToolDefinition {
    let properties = json!({
        "path": field("string", "The file"),
        "old": field("string", "Exact text from the file, without line numbers"),
        "new": field("string", "The text to put in its place"),
        "replaceAll": field("boolean", "Replace every match"),
    });
    tool(
        "edit",
        "Replace text in a file.",
        &["path", "old", "new"],
        properties,
    )
}

fn task() -> ToolDefinition {
    let properties = json!({
        "prompt": field("string", "The whole job: the subagent sees nothing else"),
        "name": field("string", "A short name, shown to the user"),
        "type": {"type": "string", "enum": ["explorer", "executor"], "description": "An explorer only reads"},
    });
    tool(
        "task",
        "Hand a large job to a subagent, and get its report.",
        &["prompt"],
        properties,
    )
}

fn ask_user(may_work_ahead: bool) -> ToolDefinition {
    let mut description = Dialect::Vercel.tool().description;
    let mut properties = json!({
        "question": field("string", "The whole question"),
        "options": {"type": "array", "items": {"type": "string"}, "description": "2 to 4 distinct options"},
        "multiSelect": field("boolean", "Several options can be chosen"),
        "recommended": field("string", "The option that you suggest"),
        "context": field("string", "What you found that bears on the choice"),
        "attachments": {"type": "array", "items": {"type": "string"}, "description": "Paths of pictures to show, if any"},
    });
    if may_work_ahead {
        description += " If a choice is cheap to undo, set wait to false and assume an option; you will be told whether it held.";
        properties["wait"] = field("boolean", "False goes on at once");
        properties["assume"] = field("string", "With wait false: the option that you go on with");
    }
    tool(ASK_USER, &description, &["question"], properties)
}
