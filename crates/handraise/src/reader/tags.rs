//! Finds the tags in prose, and knows those in which models write their tool calls.

use std::collections::HashMap;

use super::code;
use super::field::is_one_of;

/// What stands around a call's parameters, in one model's format or another.
const PARAMETERS: &[&str] = &["parameter", "parameters", "arg_key", "arg_value"];
/// What stands around a whole call.
const CALLS: &[&str] = &[
    "invoke",
    "function",
    "function_call",
    "function_calls",
    "tool_call",
    "tool_calls",
    "tool_use",
    "ask",
    "ask_user",
    "ask_question",
    "ask_user_question",
    "ask_followup_question",
];
const BARS: [char; 2] = ['|', '｜'];

pub(super) struct Tag<'a> {
    pub(super) start: usize,
    pub(super) end: usize,
    /// It lacks any prefix, such as `minimax:` or `｜DSML｜`.
    pub(super) name: &'a str,
    pub(super) attributes: &'a str,
    pub(super) closes: bool,
    /// Whether it belongs to a format of tool calls, whichever tool is called.
    pub(super) is_frame: bool,
}

/// The tags that stand outside code.
pub(super) fn find(text: &str) -> Vec<Tag<'_>> {
    let prose = code::parts(text).into_iter().filter(|part| !part.is_code);
    let starts =
        prose.flat_map(|part| (part.text.match_indices('<')).map(move |(at, _)| part.start + at));
    starts.filter_map(|start| Tag::at(text, start)).collect()
}

/// For each tag, the index of the one that closes it or that it closes.
pub(super) fn partners(tags: &[Tag]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tags.len()];
    let mut open: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, tag) in tags.iter().enumerate() {
        let open = open.entry(tag.name).or_default();
        if !tag.closes {
            open.push(index);
        } else if let Some(opening) = open.pop() {
            (partners[opening], partners[index]) = (Some(index), Some(opening));
        }
    }
    partners
}

impl<'a> Tag<'a> {
    fn at(text: &'a str, start: usize) -> Option<Self> {
        let rest = &text[start + 1..];
        let (inside, end) = match rest.find(['<', '>', '\n', '`']) {
            Some(at) if rest[at..].starts_with('>') => (&rest[..at], start + at + 2),
            None if rest.starts_with('/') && !rest.contains(' ') => (rest, text.len()),
            _ => return None,
        };
        // A tokenizer's own marker, such as `<|im_end|>`, closes whatever is open.
        let is_marker = inside.starts_with(BARS) && inside.ends_with(BARS);
        let closes = is_marker || inside.starts_with('/');
        let inside = inside.trim_start_matches('/').trim_end_matches(BARS);
        let (name, attributes) = inside.split_at(inside.find([' ', '=']).unwrap_or(inside.len()));
        let name = name.rsplit([':', '|', '｜']).next()?;
        name.starts_with(char::is_alphabetic).then(|| Self {
            start,
            end,
            name,
            attributes: attributes.trim(),
            closes,
            is_frame: is_marker || is_one_of(name, PARAMETERS) || is_one_of(name, CALLS),
        })
    }

    /// Whether a whole call starts or ends here.
    pub(super) fn bounds_call(&self) -> bool {
        self.is_frame && !is_one_of(self.name, PARAMETERS)
    }

    /// The `x` of `<parameter name="x">` or `<parameter=x>`.
    pub(super) fn parameter(&self) -> Option<&'a str> {
        let attributes = self.attributes.trim_start_matches("name").trim_start();
        let value = attributes
            .strip_prefix('=')
            .filter(|_| self.name == "parameter")?;
        (value.split(['"', '\'', '\\', ' '])).find(|word| !word.is_empty())
    }
}
