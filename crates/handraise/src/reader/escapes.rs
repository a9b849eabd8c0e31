//! Text that was escaped twice, so that a person would read `\u2014` or `\n`.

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

pub(super) fn are_the_subject(call: &str) -> bool {
    let call = call.to_lowercase();
    SUBJECTS.iter().any(|word| call.contains(word))
}

/// The text with the characters that its `\u` escapes stand for, if it has any.
pub(super) fn decode_characters(text: &str) -> Option<String> {
    let is_one_escape = character(text.trim()).is_some_and(|(_, rest)| rest.is_empty());
    if !text.contains("\\u") || is_one_escape || has_windows_path(text) {
        return None;
    }
    rewrite(
        text,
        |part| !part.is_code,
        |before, escape| {
            let (c, after) = character(escape)?;
            let last_word = || before.trim_end().rsplit(' ').next().unwrap_or_default();
            let is_noun = before.ends_with(' ')
                && !after.starts_with(|c: char| c.is_alphanumeric() || c == '\\')
                && (BEFORE_A_NOUN.iter()).any(|word| word.eq_ignore_ascii_case(last_word()));
            let is_quoted = before.ends_with(QUOTES) && after.starts_with(QUOTES);
            // Encoders escape no other ASCII, and nobody could see a hidden character.
            let is_usual = "<>&'=".contains(c) || !(c.is_ascii() || is_hidden(c));
            (is_usual && !is_noun && !is_quoted).then_some((c, after))
        },
    )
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
    let parts_lines = (prose.match_indices("\\n"))
        .any(|(at, _)| is_between_lines(&prose[..at], &prose[at + 2..]));
    let is_meant = parts_lines || (prose.matches("\\\"").count() > 1 && !prose.contains("\\n"));
    if !is_encoded || !is_meant || has_windows_path(&prose) || prose.split(' ').any(is_quoted) {
        return None;
    }
    // A fence is none until it has its line ends.
    let is_wanted = |part: &Part| !part.is_code || (parts_lines && part.text.starts_with("```"));
    rewrite(text, is_wanted, |_, escape| {
        let meanings = [
            ("\\r\\n", '\n'),
            ("\\n", '\n'),
            ("\\t", '\t'),
            ("\\\"", '"'),
            ("\\\\", '\\'),
        ];
        (meanings.iter()).find_map(|(written, c)| Some((*c, escape.strip_prefix(written)?)))
    })
}

/// Whether a `\n` between these ends a line, unlike that of `src\new` or of "split at \n".
fn is_between_lines(before: &str, after: &str) -> bool {
    let starts_line = |c: char| !c.is_lowercase() && !c.is_whitespace() && !QUOTES.contains(&c);
    let ends_sentence = before.ends_with(['.', '?', '!', ':']) && !before.ends_with("..");
    let is_attached = before.ends_with(|c: char| !" \\".contains(c)) && !before.ends_with(" \\r");
    is_attached && (ends_sentence || after.starts_with(starts_line))
}

fn has_windows_path(text: &str) -> bool {
    let mut words = text.split([' ', '(', '"', '\'']);
    words.any(|word| word.starts_with(".\\") || word.get(1..3) == Some(":\\"))
}

/// Replaces the escapes in the wanted parts. `decode` gets what stands before a backslash and the
/// rest from there on, and gives the character and what follows it. None if nothing changes.
fn rewrite(
    text: &str,
    is_wanted: impl Fn(&Part) -> bool,
    decode: impl for<'a> Fn(&str, &'a str) -> Option<(char, &'a str)>,
) -> Option<String> {
    let mut output = String::new();
    for part in code::parts(text) {
        let mut rest = part.text;
        while let Some(at) = rest.find('\\').filter(|_| is_wanted(&part)) {
            let (before, escape) = rest.split_at(at);
            output.push_str(before);
            if let Some((c, after)) = decode(before, escape) {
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
