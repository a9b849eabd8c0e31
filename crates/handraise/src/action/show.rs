//! An action as a person reads it. Every surface draws these lines, and only chooses the colours.
//!
//! Tools are known by the shape of their input, since each harness names them in its own way. What
//! a shape does not account for is shown as JSON, so no part of the input is ever left out.

use serde::Serialize;
use serde_json::{Map, Value};
use similar::{Algorithm, ChangeTag};

use super::Action;
use crate::text::{is_hidden, shorten, visible, visible_json, visible_line};

const COMMAND: &[&str] = &["command", "cmd"];
const PATH: &[&str] = &["file_path", "filePath", "path", "file"];
const PATCH: &[&str] = &["diff", "patch", "patchText"];
const CONTENT: &[&str] = &["content", "contents", "file_text"];
const OLD_AND_NEW: &[[&str; 2]] = &[
    ["old_string", "new_string"],
    ["oldString", "newString"],
    ["old_str", "new_str"],
    ["old_text", "new_text"],
    ["oldText", "newText"],
    ["old", "new"],
];
/// Codex sends a patch in its own format as a command.
const PATCH_OPENING: &str = "*** Begin Patch";
/// Matching lines takes quadratic time, so longer texts are shown as all removed and all added.
const MOST_MATCHED_LINES: usize = 4000;
const GIST_CHARS: usize = 300;
const GIST_VALUE_CHARS: usize = 60;

/// One line of an action. Its text is safe for a terminal, and is never Markdown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ActionLine {
    /// What the line is.
    pub kind: LineKind,
    /// The line, with the sign that says the same as its colour would.
    pub text: String,
}

/// What a line of an action is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LineKind {
    /// The tool's name, and the file that it changes.
    Heading,
    /// A line of a command.
    Command,
    /// A line that a file gains.
    Added,
    /// A line that a file loses.
    Removed,
    /// Any other line of a diff.
    Kept,
    /// A line of JSON.
    Json,
    /// Says that there are hidden characters.
    Warning,
}

/// An input, taken apart.
struct Parts<'a> {
    path: Option<&'a str>,
    body: Body<'a>,
    rest: Vec<(&'a String, &'a Value)>,
}

enum Body<'a> {
    Command(String),
    Patch(&'a str),
    Replacements(Vec<[&'a str; 2]>),
    Unknown,
}

impl Action {
    /// All of it: a command as a command, a file change as a diff, and anything else as JSON.
    pub fn lines(&self) -> Vec<ActionLine> {
        let Parts { path, body, rest } = Parts::of(&self.input);
        let mut heading = visible_line(&self.tool);
        heading.extend(path.map(|path| format!(" {}", visible_line(path))));
        let mut lines = vec![line(LineKind::Heading, "", &heading)];
        if self.tool.contains(is_hidden) || fields_hide_something(&self.input) {
            let warning = r"! It holds hidden characters. They are shown as escapes.";
            lines.push(line(LineKind::Warning, "", warning));
        }
        lines.extend(body.lines());
        if !rest.is_empty() {
            let rest = rest.into_iter().map(|(key, value)| (key, value.clone()));
            let json = visible_json(&format!("{:#}", Value::from_iter(rest)));
            lines.extend(json.lines().map(|text| line(LineKind::Json, "", text)));
        }
        lines
    }

    /// The [`lines`](Self::lines), for a place without colours.
    pub fn to_plain_text(&self) -> String {
        let lines = self.lines().into_iter().map(|line| line.text);
        lines.collect::<Vec<_>>().join("\n")
    }

    /// One short line that tells it from other actions, for a list or a notice.
    pub fn gist(&self) -> String {
        let Parts { path, body, rest } = Parts::of(&self.input);
        let what = match (body, path) {
            (Body::Command(command), _) => command,
            (_, Some(path)) => path.to_owned(),
            (Body::Patch(patch), None) => patched_files(patch),
            _ => arguments(&rest),
        };
        let tool = shorten(&self.tool, GIST_VALUE_CHARS);
        // Padding must not push the part that matters out of a short line.
        let words: Vec<_> = what
            .split([' ', '\t'])
            .filter(|it| !it.is_empty())
            .collect();
        visible_line(&match words.is_empty() {
            true => tool,
            false => format!("{tool}: {}", shorten(&words.join(" "), GIST_CHARS)),
        })
    }

    /// What is asked where the call has no question.
    pub(crate) fn question(&self) -> String {
        match Parts::of(&self.input).body {
            Body::Command(_) => "Run this command?".to_owned(),
            Body::Unknown => {
                let tool = shorten(&self.tool, GIST_VALUE_CHARS);
                format!("Run {}?", visible_line(&tool))
            }
            _ => "Make this change?".to_owned(),
        }
    }
}

impl<'a> Parts<'a> {
    fn of(input: &'a Map<String, Value>) -> Self {
        let text = |keys: &[&'static str]| {
            (keys.iter()).find_map(|key| Some((*key, input.get(*key)?.as_str()?)))
        };
        let command = (COMMAND.iter()).find_map(|key| Some((*key, command(input.get(*key)?)?)));
        let is_patch = |(_, command): &(_, &str)| command.starts_with(PATCH_OPENING);
        let patch = text(COMMAND).filter(is_patch);
        let mut path = text(PATH);
        let (body, mut shown) = if let (Some((key, command)), None) = (command, patch) {
            (Body::Command(command), vec![key])
        } else if let Some((key, patch)) = patch.or(text(PATCH)) {
            (Body::Patch(patch), vec![key])
        } else if let (Some((keys, texts)), Some(_)) = (replacement(input), path) {
            (Body::Replacements(vec![texts]), keys.to_vec())
        } else if let (Some(all), Some(_)) = (input.get("edits").and_then(replacements), path) {
            (Body::Replacements(all), vec!["edits"])
        } else if let (Some((key, content)), Some(_)) = (text(CONTENT), path) {
            (Body::Replacements(vec![["", content]]), vec![key])
        } else {
            (Body::Unknown, Vec::new())
        };
        path.take_if(|_| matches!(body, Body::Command(_) | Body::Unknown));
        shown.extend(path.map(|(key, _)| key));
        let rest = input.iter().filter(|(key, _)| !shown.contains(&&***key));
        Self {
            path: path.map(|(_, path)| path),
            body,
            rest: rest.collect(),
        }
    }
}

/// A line for a shell, or a program with its arguments as such a line.
fn command(value: &Value) -> Option<String> {
    match value {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => {
            let words: Option<Vec<_>> = words.iter().map(Value::as_str).collect();
            shlex::try_join(words?).ok()
        }
        _ => None,
    }
}

/// The keys of an old and a new text, and those texts.
fn replacement(fields: &Map<String, Value>) -> Option<([&'static str; 2], [&str; 2])> {
    let text = |key| fields.get(key)?.as_str();
    (OLD_AND_NEW.iter()).find_map(|&[old, new]| Some(([old, new], [text(old)?, text(new)?])))
}

/// None if any entry holds more than its two texts, which a diff would leave out.
fn replacements(list: &Value) -> Option<Vec<[&str; 2]>> {
    let entries = list.as_array().filter(|list| !list.is_empty())?.iter();
    entries
        .map(|entry| replacement(entry.as_object().filter(|it| it.len() == 2)?))
        .map(|found| Some(found?.1))
        .collect()
}

impl Body<'_> {
    fn lines(&self) -> Vec<ActionLine> {
        match self {
            Self::Command(command) => (command.split('\n').enumerate())
                .map(|(at, text)| line(LineKind::Command, if at == 0 { "$ " } else { "> " }, text))
                .collect(),
            Self::Patch(patch) => patch.split_terminator('\n').map(patch_line).collect(),
            Self::Replacements(all) => {
                let diffs: Vec<_> = all.iter().map(|[old, new]| diff(old, new)).collect();
                diffs.join(&line(LineKind::Kept, "", "@@"))
            }
            Self::Unknown => Vec::new(),
        }
    }
}

fn patch_line(text: &str) -> ActionLine {
    let kind = match text.chars().next() {
        Some('+') => LineKind::Added,
        Some('-') => LineKind::Removed,
        _ => LineKind::Kept,
    };
    line(kind, "", text)
}

fn diff(old: &str, new: &str) -> Vec<ActionLine> {
    // Where only one text ends its last line, the empty line after it shows that.
    let ends_differ =
        !old.is_empty() && !new.is_empty() && old.ends_with('\n') != new.ends_with('\n');
    let [old, new] = [old, new].map(|text| match ends_differ {
        true => Vec::from_iter(text.split('\n')),
        false => Vec::from_iter(text.split_terminator('\n')),
    });
    let changes: Vec<_> = if old.len() + new.len() > MOST_MATCHED_LINES {
        let removed = old.iter().map(|text| (ChangeTag::Delete, *text));
        removed
            .chain(new.iter().map(|text| (ChangeTag::Insert, *text)))
            .collect()
    } else {
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        let changes = steps.iter().flat_map(|step| step.iter_changes(&old, &new));
        changes.map(|it| (it.tag(), it.value())).collect()
    };
    let draw = |(tag, text)| match tag {
        ChangeTag::Delete => line(LineKind::Removed, "-", text),
        ChangeTag::Insert => line(LineKind::Added, "+", text),
        ChangeTag::Equal => line(LineKind::Kept, " ", text),
    };
    changes.into_iter().map(draw).collect()
}

fn line(kind: LineKind, sign: &str, text: &str) -> ActionLine {
    ActionLine {
        kind,
        text: format!("{sign}{}", visible(text)),
    }
}

fn fields_hide_something(fields: &Map<String, Value>) -> bool {
    (fields.iter()).any(|(key, value)| key.contains(is_hidden) || hides_something(value))
}

fn hides_something(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(is_hidden),
        Value::Array(items) => items.iter().any(hides_something),
        Value::Object(fields) => fields_hide_something(fields),
        _ => false,
    }
}

/// The files that a patch names, or its start if it names none.
fn patched_files(patch: &str) -> String {
    let named = patch.lines().filter_map(|line| {
        let in_codex_format = || Some(line.strip_prefix("*** ")?.split_once("File: ")?.1);
        line.strip_prefix("+++ ").or_else(in_codex_format)
    });
    match named.collect::<Vec<_>>().join(", ") {
        files if files.is_empty() => patch.to_owned(),
        files => files,
    }
}

/// Each value is cut short, so that a long one does not hide the amount that follows it.
fn arguments(input: &[(&String, &Value)]) -> String {
    let argument = |(key, value): &(&String, &Value)| {
        format!("{key}={}", shorten(&value.to_string(), GIST_VALUE_CHARS))
    };
    input.iter().map(argument).collect::<Vec<_>>().join(", ")
}
