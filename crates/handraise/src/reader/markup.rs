//! The markup of a tool call, where it has leaked into one of the call's own values.
//!
//! A model that closes a parameter with the wrong tag has the rest of its call taken as part of that
//! value. So a leak runs to the end of the text and holds no prose, unlike a tag that is talked about.

use std::collections::HashMap;

use super::field::{is_one_of, same_word};
use super::tags::{self, Tag};
use crate::text::is_blank;

/// The tags around one option.
const ITEMS: &[&str] = &["suggest", "option", "item", "choice"];
const LISTS: &[&str] = &["options", "choices", "follow_up", "suggestions"];
const FIELDS: &[&str] = &[
    "question",
    "questions",
    "header",
    "context",
    "label",
    "description",
    "preview",
    "multiSelect",
    "recommended",
    "allowText",
    "kind",
    "wait",
    "assume",
    "action",
];

/// A value, taken apart.
pub(super) struct Leak<'a> {
    pub(super) own: &'a str,
    /// The later parameters, by name.
    pub(super) swallowed: Vec<(&'a str, &'a str)>,
}

/// Finds the leak in the value of the field `key`.
pub(super) fn leak<'a>(key: &str, text: &'a str) -> Option<Leak<'a>> {
    let tags = tags::find(text);
    let mut open: HashMap<&str, usize> = HashMap::new();
    let mut read_up_to = 0;
    for (index, tag) in tags.iter().enumerate() {
        let before = &text[..tag.start];
        let is_in_example = || {
            ["invoke", "function", "tool_call"]
                .iter()
                .any(|name| open.get(name) > Some(&0))
        };
        let may_start = match tag.closes {
            true => open.get(tag.name).is_none_or(|count| *count == 0),
            false => index == 0 && is_blank(before) || !is_in_sentence(before) && !is_in_example(),
        };
        if may_start && tag.start >= read_up_to && (tag.closes || opens_field(key, tag, index == 0))
        {
            match parameters(text, &tags[index..]) {
                Ok(swallowed) => return judge(key, text, &tags[index..], swallowed),
                Err(prose) => read_up_to = prose,
            }
        }
        let count = open.entry(tag.name).or_default();
        *count = if tag.closes {
            count.saturating_sub(1)
        } else {
            *count + 1
        };
    }
    None
}

/// The contents of `<suggest>One</suggest><suggest>Another</suggest>`, if that is all of the text.
pub(super) fn items(text: &str) -> Option<Vec<String>> {
    // An `<option>` with attributes is HTML.
    let is_item = |tag: &Tag| {
        ITEMS.contains(&tag.name) && (tag.attributes.is_empty() || tag.name == "suggest")
    };
    let tags = Vec::from_iter(tags::find(text).into_iter().filter(is_item));
    let (mut items, mut end) = (Vec::new(), 0);
    for pair in tags.chunks(2) {
        let [opening, closing] = pair else {
            return None;
        };
        if opening.closes || !closing.closes || !is_gap(&text[end..opening.start]) {
            return None;
        }
        let item = text[opening.end..closing.start].trim();
        items.push(
            item.replace("&lt;", "<")
                .replace("&gt;", ">")
                .replace("&amp;", "&"),
        );
        end = closing.end;
    }
    (end > 0 && is_gap(&text[end..])).then_some(items)
}

/// Whether a leak can start with this opening tag, where the model closed nothing.
fn opens_field(key: &str, tag: &Tag, is_first: bool) -> bool {
    let is_bare = tag.attributes.is_empty();
    match tag.parameter() {
        Some(name) => is_field(name) || same_word(name, key),
        None if matches!(tag.name, "arg_key" | "suggest") => true,
        None => {
            is_bare && LISTS.contains(&tag.name)
                || is_first && (tag.is_frame || is_bare && tag.name == key)
        }
    }
}

/// Reads the text from the first of `tags` on as markup. The error is where prose goes on instead.
fn parameters<'a>(text: &'a str, mut tags: &[Tag<'a>]) -> Result<Vec<(&'a str, &'a str)>, usize> {
    let mut parameters = Vec::new();
    let start_of = |tags: &[Tag]| tags.first().map_or(text.len(), |tag| tag.start);
    while let [tag, rest @ ..] = tags {
        let opened = match (tag.parameter(), rest) {
            _ if tag.closes => None,
            (Some(name), _) => Some((name, tag.end, rest)),
            (_, [key_end, value, rest @ ..])
                if tag.name == "arg_key" && value.name == "arg_value" =>
            {
                Some((text[tag.end..key_end.start].trim(), value.end, rest))
            }
            _ if tag.is_frame => None,
            _ if tag.name == "suggest" => Some(("follow_up", tag.start, rest)),
            _ => Some((tag.name, tag.end, rest)),
        };
        if let Some((name, start, rest)) = opened {
            let ends_value =
                |next: &Tag| next.is_frame || next.closes && same_word(next.name, name);
            tags = &rest[rest.iter().position(ends_value).unwrap_or(rest.len())..];
            parameters.push((name, text[start..start_of(tags)].trim()));
        } else if is_gap(&text[tag.end..start_of(rest)]) {
            tags = rest;
        } else {
            return Err(tag.end);
        }
    }
    Ok(parameters)
}

/// Decides whether the markup that ends a text is a leak, or an example.
fn judge<'a>(
    key: &str,
    text: &'a str,
    tags: &[Tag],
    mut swallowed: Vec<(&'a str, &'a str)>,
) -> Option<Leak<'a>> {
    let first = tags.first()?;
    let before = &text[..first.start];
    swallowed.retain(|(_, value)| !is_blank(value));
    let own = swallowed.iter().position(|(name, _)| same_word(name, key));
    if let Some(own) = own.filter(|_| is_blank(before)) {
        let (_, own) = swallowed.remove(own);
        return Some(Leak { own, swallowed });
    }
    let is_leak = match first.closes {
        true => ends_call(key, text, tags) && !(is_blank(before) && swallowed.is_empty()),
        false => (swallowed.first()).is_some_and(|&(name, value)| is_parameter(first, name, value)),
    };
    let own = before.trim_end();
    is_leak.then_some(Leak { own, swallowed })
}

/// Whether these last tags of a text, of which the first closes something, are those of a call.
fn ends_call(key: &str, text: &str, tags: &[Tag]) -> bool {
    let is_ours = |tag: &Tag| {
        let is_field = matches!(tag.name, "question" | "questions" | "suggest")
            || LISTS.contains(&tag.name)
            || (key == "label" && ITEMS.contains(&tag.name));
        tag.is_frame || same_word(tag.name, key) || (tag.closes && is_field)
    };
    let ends_as_markup = tags.len() > 1 && text.trim_end().ends_with(['>', ']']);
    tags.iter().any(is_ours) && (ends_as_markup || !is_in_sentence(&text[..tags[0].start]))
}

/// Whether what this tag opens is a field of a call, with a value that suits it.
fn is_parameter(tag: &Tag, name: &str, value: &str) -> bool {
    let is_named = tag.parameter().is_some() || tag.name == "arg_key";
    match is_one_of(name, LISTS) {
        true => (is_named || !tag.is_frame) && (value.starts_with('[') || items(value).is_some()),
        false => is_named && is_field(name),
    }
}

fn is_field(name: &str) -> bool {
    is_one_of(name, FIELDS) || is_one_of(name, LISTS)
}

/// Whether what follows is a word of a sentence, as in "Close it with </label>".
fn is_in_sentence(before: &str) -> bool {
    let words = before.trim_end_matches(' ');
    words.len() < before.len() && words.ends_with(|c: char| c.is_alphanumeric() || ":,".contains(c))
}

fn is_gap(text: &str) -> bool {
    text.split("\\n").all(is_blank)
}
