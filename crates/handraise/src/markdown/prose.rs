//! Tells markup as prose uses it from the same signs in a command, a path or code.
//!
//! When in doubt the answer is no, which at worst leaves a few signs in sight.

use std::ops::Range;

/// Commands that are given globs, and are seldom words of a sentence.
const COMMANDS: &[&str] = &[
    "$", "cat", "chmod", "chown", "cp", "del", "dir", "du", "echo", "git", "grep", "ls", "mv",
    "rg", "rm", "rmdir", "rsync", "scp", "sed", "sudo", "tar", "unzip", "zip",
];

/// What the parser took for italics, bold or struck text.
pub(super) struct Marked<'a> {
    before: Option<char>,
    inside: &'a str,
    after: Option<char>,
    mark: &'a str,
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
            mark: &source[span.start..span.start + width],
        }
    }

    pub(super) fn is_prose(&self, is_in_command: bool) -> bool {
        self.stands_apart()
            && match self.mark {
                "**" | "~~" => !self.is_between_folders(),
                "__" => self.is_phrase() && self.inside.contains(' '),
                "*" | "_" => self.is_phrase() && !is_in_command,
                _ => false,
            }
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
        let is_between_signs =
            self.before.is_some_and(is_punctuation) && self.inside.starts_with(is_punctuation);
        let is_quoted = (self.after).is_some_and(|c| "\"'".contains(c) && self.inside.ends_with(c));
        !(self.before.is_some_and(touches)
            || self.after.is_some_and(touches)
            || is_between_signs
            || is_quoted)
    }

    /// Whether it is words among words, which `*.rs, *_test*` and `"*draft*"` are not.
    fn is_phrase(&self) -> bool {
        let is_one_of = |c: char, signs: &str| match c.is_ascii() {
            true => c.is_whitespace() || signs.contains(c),
            false => !c.is_alphanumeric(),
        };
        let is_edge = |c: char, signs: &str| !c.is_ascii_punctuation() || signs.contains(c);
        let is_name = !self.inside.contains(' ') && self.inside.contains(['.', '/', '\\', '_']);
        self.before.is_none_or(|c| is_one_of(c, "([|"))
            && self.after.is_none_or(|c| is_one_of(c, ")]|.,:;!?"))
            && self.inside.starts_with(|c| is_edge(c, "`\"(["))
            && self.inside.ends_with(|c| is_edge(c, "`\")].:!?%"))
            && !self.inside.contains('\n')
            && !is_name
    }
}

fn is_mark(c: char) -> bool {
    matches!(c, '*' | '_' | '~')
}

/// Chinese and Japanese have no spaces, so there markup touches the letters around it.
fn is_in_word(c: char) -> bool {
    c.is_ascii_digit() || c.is_lowercase() || c.is_uppercase()
}

/// Whether stars later on the same line are more likely a glob, as in `rm -rf *cache*`.
pub(super) fn has_command(text: &str) -> bool {
    text.split_whitespace().any(|word| {
        let name = word.trim_start_matches('-');
        let is_flag = name != word && name.starts_with(|c: char| c.is_ascii_alphabetic());
        is_flag || COMMANDS.contains(&word)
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
