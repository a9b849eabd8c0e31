//! Text that was escaped twice, so that a person would read `\u2014` or `\n`.
//!
//! Escapes stay in an approval, a preview and backticks, and in a call that is about them. A
//! label's `\n` is never a line end. The functions below hold the finer exceptions.

use std::collections::HashSet;

use super::code::{self, Part};
use crate::text::is_hidden;

/// Parts of the words with which a call shows that it is about escapes.
const SUBJECTS: &[&str] = &[
    "escap",
    "backslash",
    "unicode",
    "code point",
    "decode",
    "literal",
    "regex",
    "newline",
    "line end",
    "line break",
    "crlf",
    "separator",
    "delimiter",
];
/// After one of these, an escape that stands alone is a noun, as in "Replace \u2014 with a hyphen?".
const BEFORE_A_NOUN: &[&str] = &[
    "the", "as", "to", "with", "for", "of", "or", "and", "is", "does", "should", "replace", "keep",
    "use", "write", "print", "strip", "allow", "convert", "emit", "contains", "shows",
];
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// Whether a call, as JSON, is about escapes. It is if it names them, or if it has a character both
/// escaped and plain, which no encoder writes.
pub(super) fn are_the_subject(call: &str) -> bool {
    let (words, call) = (call.to_lowercase(), call.replace("\\\\", "\\"));
    let escaped = (call.match_indices("\\u")).filter_map(|(at, _)| character(&call[at..]));
    let escaped = HashSet::<_>::from_iter(escaped.map(|(c, _)| c).filter(|c| is_usual(*c)));
    SUBJECTS.iter().any(|word| words.contains(word)) || call.contains(|c| escaped.contains(&c))
}

/// The character, if the text is nothing but its escape.
pub(super) fn decode_lone_character(text: &str) -> Option<String> {
    let (c, rest) = character(text.trim())?;
    (rest.is_empty() && is_usual(c)).then(|| c.into())
}

/// The text with the characters that its `\u` escapes stand for, if it has any.
pub(super) fn decode_characters(text: &str) -> Option<String> {
    let is_lone = decode_lone_character(text).is_some();
    if !text.contains("\\u") || is_lone || has_windows_path(text) || has_range(text) {
        return None;
    }
    rewrite(text, |part, before, escape| {
        let (c, after) = character(escape).filter(|_| !part.is_code)?;
        let last_word = || before.trim_end().rsplit(' ').next().unwrap_or_default();
        let is_noun = before.ends_with(' ')
            && !after.starts_with(|c: char| c.is_alphanumeric() || c == '\\')
            && (BEFORE_A_NOUN.iter()).any(|word| word.eq_ignore_ascii_case(last_word()));
        let is_quoted = before.ends_with(QUOTES) && after.starts_with(QUOTES);
        let is_in_word =
            before.ends_with(char::is_alphabetic) && after.starts_with(char::is_alphabetic);
        let is_meant = is_usual(c) && (is_in_word || !c.is_ascii()) && !is_noun && !is_quoted;
        is_meant.then_some((c, after))
    })
}

/// Escaped ASCII is nearly always quoted output, and nobody could see a hidden character.
fn is_usual(c: char) -> bool {
    "&'".contains(c) || !(c.is_ascii() || is_hidden(c))
}

/// As in `[\u4e00-\u9fa5]`, and unlike two escaped words with a hyphen between them.
fn has_range(text: &str) -> bool {
    let after_range = |text| Some(character(character(text)?.1.strip_prefix('-')?)?.1);
    text.match_indices("\\u").any(|(at, _)| {
        after_range(&text[at..])
            .is_some_and(|after| text[..at].ends_with('[') || !after.starts_with("\\u"))
    })
}

/// The text with its line ends and quotes unescaped, if all of it was escaped once too often.
pub(super) fn decode_lines(text: &str) -> Option<String> {
    let prose = code::parts(text).into_iter().filter(|part| !part.is_code);
    let prose = Vec::from_iter(prose.map(|part| part.text)).join("`");
    // An encoder would have left no quote or line end, and would have made none of the others.
    let is_encoded = !text.contains('\n')
        && prose.matches('"').count() == prose.matches("\\\"").count()
        && (prose.replace("\\\\", "").split('\\').skip(1))
            .all(|after| after.starts_with(['n', 'r', 't', 'u', '"']));
    let is_quoted = |word: &str| word.starts_with(QUOTES) && word.contains("\\n");
    let parts_lines = (prose.match_indices('\\')).any(|(at, _)| {
        after_line_end(&prose[at..]).is_some_and(|after| is_between_lines(&prose[..at], after))
    });
    // Outside a sentence or a call's markup, escaped quotes may be those of a command.
    let has_quotes = prose.matches("\\\"").count() > 1
        && (ends_sentence(&prose) || prose.contains("parameter name=\\\""));
    let is_meant = parts_lines || (has_quotes && !prose.contains("\\n"));
    if !is_encoded || !is_meant || has_windows_path(&prose) || prose.split(' ').any(is_quoted) {
        return None;
    }
    rewrite(text, |part, before, escape| {
        // A fence is none until it has its line ends.
        let is_fence = parts_lines && part.text.starts_with("```");
        if part.is_code && !is_fence {
            return None;
        }
        // Nothing stands before an escape that follows code or another escape.
        let is_layout = is_fence || before.is_empty();
        if let Some(after) = after_line_end(escape) {
            let is_edge = starts_item(before) || before.ends_with('>') || after.is_empty();
            let ends_line = is_layout || is_edge || is_between_lines(before, after);
            return ends_line.then_some(('\n', after));
        }
        match escape.split_at_checked(2)? {
            ("\\t", after) if is_layout => Some(('\t', after)),
            ("\\\"", after) => Some(('"', after)),
            ("\\\\", after) => Some(('\\', after)),
            _ => None,
        }
    })
}

fn after_line_end(text: &str) -> Option<&str> {
    (text.strip_prefix("\\r\\n")).or_else(|| text.strip_prefix("\\n"))
}

/// Whether a `\n` between these ends a line, unlike that of `CORP\nSmith` or of "split at \n".
fn is_between_lines(before: &str, after: &str) -> bool {
    let is_attached = before.ends_with(|c: char| !" \\([=".contains(c)) && !before.ends_with("\\r");
    let is_paragraph = after_line_end(after).is_some_and(|next| !next.is_empty());
    let is_markup = after.starts_with("</") || (before.ends_with('>') && after.starts_with('<'));
    is_attached && (ends_sentence(before) || is_paragraph || is_markup || starts_item(after))
}

fn ends_sentence(text: &str) -> bool {
    text.ends_with(['.', '?', '!', ':', '。', '？', '！', '：']) && !text.ends_with("..")
}

/// Whether a line starts as an item of a list does, or as a heading.
fn starts_item(line: &str) -> bool {
    let line = line.trim_start_matches(' ');
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[&str] = match after_number.len() < line.len() {
        true => &[". ", ") "],
        false => &["- ", "* ", "• ", "# ", "## ", "### "],
    };
    markers.iter().any(|it| after_number.starts_with(it))
}

fn has_windows_path(text: &str) -> bool {
    let mut words = text.split([' ', '(', '"', '\'']);
    words.any(|word| word.starts_with(".\\") || word.get(1..3) == Some(":\\"))
}

/// Replaces escapes. `decode` gets a part, what stands in it between the last escape and a backslash,
/// and the rest from there on. It gives the character and what follows it. None if nothing changes.
fn rewrite(
    text: &str,
    decode: impl for<'a> Fn(&Part, &str, &'a str) -> Option<(char, &'a str)>,
) -> Option<String> {
    let mut output = String::new();
    for part in code::parts(text) {
        let mut rest = part.text;
        while let Some(at) = rest.find('\\') {
            let (before, escape) = rest.split_at(at);
            output.push_str(before);
            if let Some((c, after)) = decode(&part, before, escape) {
                output.push(c);
                rest = after;
            } else {
                let kept;
                (kept, rest) = escape.split_at(1 + usize::from(escape.starts_with("\\\\")));
                output.push_str(kept);
            }
        }
        output.push_str(rest);
    }
    (output != text).then_some(output)
}

/// The character that an opening `\u` escape or pair of them stands for, and what follows.
fn character(text: &str) -> Option<(char, &str)> {
    let (first, rest) = code_unit(text)?;
    if let Some(c) = char::from_u32(first.into()) {
        return Some((c, rest));
    }
    let (second, rest) = code_unit(rest)?;
    Some((char::decode_utf16([first, second]).next()?.ok()?, rest))
}

fn code_unit(text: &str) -> Option<(u16, &str)> {
    let (digits, rest) = text.strip_prefix("\\u")?.split_at_checked(4)?;
    let unit = u16::from_str_radix(digits, 16).ok()?;
    (!digits.starts_with('+')).then_some((unit, rest))
}

/// Puts U+FFFD for each half of a surrogate pair in JSON text. JavaScript writes one where it cuts
/// text in the middle of an emoji, and `serde_json` refuses it.
pub fn without_half_pairs(json: &str) -> String {
    let (mut output, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        let escape = &rest[at..];
        let after = match (character(escape), code_unit(escape)) {
            (Some((_, after)), _) => after,
            (None, None) => escape.strip_prefix("\\\\").unwrap_or(&escape[1..]),
            (None, Some((_, after))) => {
                output.extend([&rest[..at], "\u{fffd}"]);
                rest = after;
                continue;
            }
        };
        output.push_str(&rest[..rest.len() - after.len()]);
        rest = after;
    }
    output + rest
}
