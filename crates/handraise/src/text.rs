//! Keeps text as text: nothing that a model or a person wrote may steer a terminal.

use std::borrow::Cow;
use std::fmt::Write as _;

use serde::Serialize;
use serde_json::Value;

pub use crate::reader::encoding::to_utf8;
pub use crate::reader::escapes::without_half_pairs;
pub use crate::reply::typed::{NotText, decode_line, fold, narrow, without_lone_line_end};

/// Makes text safe for a terminal. Line ends and tabs stay; other control characters and
/// direction overrides become visible escapes, such as `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hazard) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(escape(&text.replace("\r\n", "\n"), is_hazard))
}

/// As [`printable`], on one line: each run of white space becomes one space.
pub fn printable_line(text: &str) -> String {
    printable(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Escapes in JSON text what JSON lets stand but a terminal acts on. The value is unchanged.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    escape_in_json(json, is_hazard)
}

/// As [`printable`], for text that is approved to the byte: every character that shows as nothing
/// or passes for a space becomes an escape, a carriage return too.
pub(crate) fn visible(text: &str) -> String {
    escape(text, is_hidden)
}

/// As [`visible`], on one line. A line end shows, since in a command it starts another.
pub(crate) fn visible_line(text: &str) -> String {
    visible(text).replace('\n', " ↵ ").replace('\t', "\\t")
}

/// As [`visible`], for JSON text. The value is unchanged.
pub(crate) fn visible_json(json: &str) -> String {
    escape_in_json(json, is_hidden).into_owned()
}

fn escape(text: &str, is_unwanted: fn(char) -> bool) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unwanted(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

fn escape_in_json(json: &str, is_unwanted: fn(char) -> bool) -> Cow<'_, str> {
    let needs_escape = |c: char| c >= '\u{7f}' && is_unwanted(c);
    if !json.chars().any(needs_escape) {
        return Cow::Borrowed(json);
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if needs_escape(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}

/// Whether a person could miss it: a hazard, an unusual space, or what Unicode lets a font ignore.
pub(crate) fn is_hidden(c: char) -> bool {
    let is_ignorable = matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}'
        | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff0}'..='\u{fffc}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
        | '\u{e0000}'..='\u{e0fff}');
    is_hazard(c) || is_ignorable || (c.is_whitespace() && !c.is_ascii())
}

fn is_hazard(c: char) -> bool {
    let steers_layout = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    steers_layout || (c.is_control() && c != '\n' && c != '\t')
}

/// The first `limit` characters of a text, and `…` if there were more.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Text as a Markdown code block that it cannot close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

/// An error followed by its causes, since the outermost message seldom names the fault.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    let mut messages: Vec<_> = chain.map(ToString::to_string).collect();
    messages.dedup_by(|cause, outer| outer.ends_with(&*cause));
    messages.join(": ")
}

/// Whether a person would see nothing in it.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(|c| {
        c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
    })
}

/// The start of a text, for naming it in a message.
pub(crate) fn excerpt(text: &str) -> String {
    shorten(text, 60)
}

/// The first few names of a list, for a message.
pub(crate) fn quoted_list<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 12;
    let hidden = names.len().saturating_sub(SHOWN);
    let shown: Vec<_> = names
        .take(SHOWN)
        .map(|name| format!("{:?}", excerpt(name)))
        .collect();
    match hidden {
        0 => shown.join(", "),
        _ => format!("{} and {hidden} more", shown.join(", ")),
    }
}

/// The type of a JSON value, for a message.
pub(crate) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

/// For this crate's own types, which have string keys alone and so always serialise.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the value has string keys alone")
}
