//! Tells markup as prose uses it from the same signs in a command, a path or code.
//!
//! When in doubt the answer is no, which at worst leaves a few signs in sight.

use std::ops::Range;

/// What the parser took for italics, bold or struck text.
pub(super) struct Marked<'a> {
    before: Option<char>,
    inside: &'a str,
    after: Option<char>,
}

impl<'a> Marked<'a> {
    /// `is_nested` says that stars next to it may be those of other markup, as in `***both***`.
    pub(super) fn at(source: &'a str, span: Range<usize>, width: usize, is_nested: bool) -> Self {
        let is_outer_mark = |c: &char| is_nested && is_mark(*c);
        let neighbour =
            |side: &mut dyn Iterator<Item = char>| side.take(4).find(|c| !is_outer_mark(c));
        Self {
            before: neighbour(&mut source[..span.start].chars().rev()),
            inside: source[span.start + width..span.end - width].trim_matches('*'),
            after: neighbour(&mut source[span.end..].chars()),
        }
    }

    pub(super) fn is_prose(&self) -> bool {
        self.stands_apart() && !self.is_between_folders()
    }

    /// It is in `**/a src/**`, and not in `**/login**`.
    fn is_between_folders(&self) -> bool {
        self.inside.ends_with(['/', '\\'])
            || (self.inside.starts_with(['/', '\\']) && self.inside.contains([' ', '\n', '*']))
    }

    /// It does not in `a**b**c`, nor in `"***", "***"`.
    fn stands_apart(&self) -> bool {
        let is_punctuation = |c: char| c.is_ascii_punctuation() && !"`[".contains(c);
        let touches = |c: char| is_in_word(c) || is_mark(c);
        // A price, a flag or a quotation starts with a sign of its own, as in `(**$5**/month)`.
        let opens_aside = self.before == Some('(')
            && self
                .inside
                .starts_with(['$', '+', '-', '#', '~', '<', '>', '"']);
        let is_between_signs = self.before.is_some_and(is_punctuation)
            && self.inside.starts_with(is_punctuation)
            && !opens_aside;
        let is_quoted = (self.after).is_some_and(|c| "\"'".contains(c) && self.inside.ends_with(c));
        !(self.before.is_some_and(touches)
            || self.after.is_some_and(touches)
            || is_between_signs
            || is_quoted)
    }
}

fn is_mark(c: char) -> bool {
    matches!(c, '*' | '_' | '~')
}

/// Chinese and Japanese have no spaces, so there markup touches the letters around it.
fn is_in_word(c: char) -> bool {
    c.is_ascii_digit() || c.is_lowercase() || c.is_uppercase()
}

/// True for `-rf`, `--force` and `--`, but not for `-5` or `->`.
pub(super) fn is_flag(word: &str) -> bool {
    let name = word.trim_start_matches('-');
    word == "--" || (name != word && name.starts_with(|c: char| c.is_ascii_alphabetic()))
}

/// Whether the sentence that is open at the end of `text` has a flag in it, given whether the one at
/// its start had. Stars after a flag may be a glob, as in `rm -rf build **cache**`.
pub(super) fn is_after_flag(was_after_flag: bool, text: &str) -> bool {
    text.split_whitespace()
        .fold(was_after_flag, |so_far, word| {
            let stem = word.strip_suffix(['.', '!', '?']).unwrap_or_default();
            !stem.ends_with(char::is_alphanumeric) && (so_far || is_flag(word))
        })
}

/// Whether `[label](address)` after this text is a link to a file, and not a call such as
/// `handlers[0](event)` or a pattern such as `[a-z](.*)`.
pub(super) fn is_file_link(before: &str, address: &str) -> bool {
    !before.ends_with(|c| is_in_word(c) || "_])".contains(c))
        && address.contains(['/', '.', ':', '#'])
        && !address.contains(['\\', '|', '*', '+', '^', '$', '['])
}

/// Whether a line starts as a sentence or as more Markdown does, and not as a line of code.
pub(super) fn starts_sentence(line: &str) -> bool {
    let word = line.split(' ').next().unwrap_or_default();
    let is_keyword = ["RUN", "FROM", "COPY", "ENV", "SELECT", "DELETE", "DROP"].contains(&word);
    !matches!(word, "" | "#")
        && !is_keyword
        && !word.starts_with(|c: char| c.is_lowercase() || "$.[{<@\t".contains(c))
        && !word.contains(['=', '_', '(', '/', '\\'])
}

/// Whether words start with a name such as `iOS` or `gRPC`, and do not assign to it.
pub(super) fn starts_with_brand(words: &str) -> bool {
    let word = words.split(' ').next().unwrap_or_default();
    word.starts_with(char::is_lowercase)
        && word.contains(char::is_uppercase)
        && word.chars().all(char::is_alphanumeric)
        && !words.contains('=')
}
