//! Finds the tags in prose, and knows those in which models write their tool calls.

use super::code;
use super::field::is_one_of;

/// What stands around a call or a parameter, in one model's format or another.
const FRAMES: &[&str] = &[
    "parameter",
    "parameters",
    "arg_key",
    "arg_value",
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
            is_frame: is_marker || is_one_of(name, FRAMES),
        })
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
