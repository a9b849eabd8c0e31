//! Keeps text as text: nothing that a model or a person wrote may steer a terminal.

use std::borrow::Cow;
use std::fmt::Write as _;

use serde::Serialize;

pub use crate::reader::encoding::to_utf8;

/// Makes text safe for a terminal. Line ends and tabs stay; other control characters and
/// direction overrides become visible escapes, such as `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hazard) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_hazard(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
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
    let needs_escape = |c: char| c >= '\u{7f}' && is_hazard(c);
    if !json.chars().any(needs_escape) {
        return Cow::Borrowed(json);
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if needs_escape(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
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

/// For this crate's own types, which have string keys alone and so always serialise.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the value has string keys alone")
}
