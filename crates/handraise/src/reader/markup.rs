//! The markup of a tool call, where it has leaked into one of the call's own values.
//!
//! A model that closes a parameter with the wrong tag has the rest of its call taken as part of that
//! value. So a leak holds no prose up to the end of the call, unlike a tag that is talked about.
//!
//! Tags therefore stay in backticks or a fence, and as a word of a sentence. A whole element also
//! stays after a colon or in a field that may show HTML, unless it holds a call's own list of
//! options or questions.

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

/// The fields in which a person may well be shown HTML or XML.
const DISPLAYS: &[&str] = &[
    "context",
    "description",
    "preview",
    "markdown",
    "label",
    "title",
    "name",
    "value",
];

/// A value, taken apart.
pub(super) struct Leak<'a> {
    pub(super) own: &'a str,
    /// The later parameters, by name.
    pub(super) swallowed: Vec<(&'a str, &'a str)>,
    /// What follows the end of the call, such as another call.
    pub(super) left_out: Option<&'a str>,
}

/// Finds the leak in the value of the field `key`.
pub(super) fn leak<'a>(key: &str, text: &'a str) -> Option<Leak<'a>> {
    let tags = tags::find(text);
    let partners = tags::partners(&tags);
    let (mut shows_markup, mut shows_call) = (is_one_of(key, DISPLAYS), false);
    let mut read_up_to = 0;
    for (index, tag) in tags.iter().enumerate() {
        let (before, partner) = (&text[..tag.start], partners[index].map(|it| &tags[it]));
        shows_markup |= before.trim_end().ends_with([':', '：']);
        let may_start = if tag.closes {
            partner.is_none()
        } else if index == 0 && is_blank(before) && wraps_field(key, tag) {
            true
        } else {
            let is_example = shows_markup && partner.is_some() && !is_only_in_calls(text, tag);
            opens_field(key, tag) && !is_example && !shows_call && !is_in_sentence(before)
        };
        if may_start && tag.start >= read_up_to {
            match parameters(text, &tags[index..]) {
                Ok(leak) => return judge(key, text, &tags[index..], leak),
                Err(prose) => read_up_to = prose,
            }
        }
        match partner {
            // All that a whole element holds is part of it.
            Some(partner) => read_up_to = read_up_to.max(partner.end),
            None => shows_call |= !tag.closes && tag.bounds_call(),
        }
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
        let is_pair = !opening.closes && closing.closes && opening.name == tags[0].name;
        if !is_pair || !is_gap(&text[end..opening.start]) {
            return None;
        }
        let item = text[opening.end..closing.start].trim();
        let label = (item.strip_prefix("<label>")).and_then(|it| it.strip_suffix("</label>"));
        let item = label.unwrap_or(item);
        items.push(
            item.replace("&lt;", "<")
                .replace("&gt;", ">")
                .replace("&amp;", "&"),
        );
        end = closing.end;
    }
    (end > 0 && is_gap(&text[end..])).then_some(items)
}

/// Whether this tag could stand around the field `key`, or around its whole call.
fn wraps_field(key: &str, tag: &Tag) -> bool {
    match tag.parameter() {
        Some(name) => same_word(name, key),
        None => tag.is_frame || tag.attributes.is_empty() && tag.name == key,
    }
}

/// Whether a leak can start with this opening tag, where the model closed nothing.
fn opens_field(key: &str, tag: &Tag) -> bool {
    match tag.parameter() {
        Some(name) => is_field(name) || same_word(name, key),
        None if matches!(tag.name, "arg_key" | "suggest") => true,
        None => tag.attributes.is_empty() && LISTS.contains(&tag.name),
    }
}

/// Whether this tag opens an element that no document but a call would have.
fn is_only_in_calls(text: &str, tag: &Tag) -> bool {
    let content = text[tag.end..].trim_start();
    matches!(tag.name, "arg_key" | "suggest")
        || content.starts_with("<suggest")
        || content.starts_with('[')
            && is_one_of(
                tag.parameter().unwrap_or(tag.name),
                &[LISTS, &["questions"]].concat(),
            )
}

/// Reads the text from the first of `tags` on as markup. The error is where prose goes on instead.
fn parameters<'a>(text: &'a str, mut tags: &[Tag<'a>]) -> Result<Leak<'a>, usize> {
    let start_of = |tags: &[Tag]| tags.first().map_or(text.len(), |tag| tag.start);
    let before = &text[..start_of(tags)];
    let mut leak = Leak {
        own: before.trim_end(),
        swallowed: Vec::new(),
        left_out: None,
    };
    let (mut has_begun, mut has_ended) = (false, false);
    while let [tag, rest @ ..] = tags {
        if !tag.closes && (has_ended || has_begun && tag.bounds_call()) {
            leak.left_out = Some(&text[tag.start..]);
            break;
        }
        has_begun |= tag.closes || !tag.bounds_call();
        has_ended |= tag.closes && tag.bounds_call();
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
            leak.swallowed
                .push((name, text[start..start_of(tags)].trim()));
        } else if is_gap(&text[tag.end..start_of(rest)]) {
            tags = rest;
        } else if has_ended && is_afterword(before, &text[tag.end..]) {
            leak.left_out = Some(text[tag.end..].trim());
            break;
        } else {
            return Err(tag.end);
        }
    }
    Ok(leak)
}

/// Whether prose after the end of a call is the model's next words, and not more about those tags.
fn is_afterword(before: &str, prose: &str) -> bool {
    let is_attached = before.ends_with(|c: char| c.is_alphanumeric() || ".!)]。".contains(c));
    before.ends_with(['?', '？']) || is_attached && prose.starts_with(['\n', '\r'])
}

/// Decides whether the markup that ends a text is a leak, or an example.
fn judge<'a>(key: &str, text: &'a str, tags: &[Tag], mut leak: Leak<'a>) -> Option<Leak<'a>> {
    let first = tags.first()?;
    let swallowed = &mut leak.swallowed;
    swallowed.retain(|(_, value)| !is_blank(value));
    let own = swallowed.iter().position(|(name, _)| same_word(name, key));
    let is_leak = if let Some(own) = own.filter(|_| is_blank(leak.own)) {
        (_, leak.own) = swallowed.remove(own);
        // By itself, `<label>Name</label>` is as likely HTML.
        first.is_frame
            || !is_one_of(key, DISPLAYS)
            || swallowed.iter().any(|(name, _)| is_field(name))
    } else if first.closes {
        ends_call(key, text, tags) && !(is_blank(leak.own) && swallowed.is_empty())
    } else {
        (swallowed.first()).is_some_and(|&(name, value)| is_parameter(first, name, value))
    };
    is_leak.then_some(leak)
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
    let (before, markup) = text.split_at(tags[0].start);
    let is_chat_template = markup.starts_with("<|") && before.contains("<|");
    tags.iter().any(is_ours) && !is_chat_template && (ends_as_markup || !is_in_sentence(before))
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

/// Whether what follows is a word of a sentence, as in "Close it with </label>" or `EOS=<|end|>`.
fn is_in_sentence(before: &str) -> bool {
    let words = before.trim_end_matches(' ');
    let is_spaced = words.len() < before.len();
    words.ends_with(['=', '(', '['])
        || is_spaced && words.ends_with(|c: char| c.is_alphanumeric() || ":,".contains(c))
}

fn is_gap(text: &str) -> bool {
    text.split("\\n").all(is_blank)
}
