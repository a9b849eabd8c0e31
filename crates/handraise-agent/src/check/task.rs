//! Splits a task into its prose and the things that it spells out.

use super::lexicon::{COURTESY, LINE, NAMING, is_east_asian};
use crate::text::words;

const QUOTES: [(char, char); 7] = [
    ('"', '"'),
    ('`', '`'),
    ('\'', '\''),
    ('“', '”'),
    ('„', '“'),
    ('«', '»'),
    ('「', '」'),
];
/// The start of a very long task says enough about its kind.
const MAX_CHARS: usize = 4000;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Task {
    /// Plain words in lower case, after any opening courtesies.
    pub(super) prose: Vec<String>,
    /// Paths and identifiers.
    pub(super) names: Vec<String>,
    /// How many numbers, quotations and bits of code there are.
    pub(super) values: usize,
    pub(super) has_line_number: bool,
    pub(super) has_courtesy: bool,
    pub(super) has_question_mark: bool,
    pub(super) has_more_sentences: bool,
}

impl Task {
    pub(super) fn read(text: &str) -> Self {
        let mut task = Self {
            has_question_mark: text.trim_end().ends_with(['?', '？', '؟']),
            ..Self::default()
        };
        let text: String = text.chars().take(MAX_CHARS).collect();
        let unquoted = task.take_quotations(&set_scripts_apart(&text));
        task.has_more_sentences = ["? ", "?\n", "？", ". ", ".\n", "。"].iter().any(|end| {
            unquoted
                .trim_end_matches([' ', '\n', '？', '。'])
                .contains(end)
        });
        for token in unquoted.split_whitespace() {
            task.take_token(token);
        }
        while let Some(length) = COURTESY.opens(&task.prose) {
            task.prose.drain(..length);
            task.has_courtesy = true;
        }
        task
    }

    fn take_quotations(&mut self, text: &str) -> String {
        let (mut kept, mut rest) = (String::new(), text);
        while let Some(c) = rest.chars().next() {
            rest = &rest[c.len_utf8()..];
            let is_apostrophe = c == '\'' && kept.ends_with(char::is_alphanumeric);
            let pair = QUOTES.iter().find(|(open, _)| *open == c && !is_apostrophe);
            match pair.and_then(|(_, close)| rest.split_once(*close)) {
                Some((quoted, after)) => {
                    // People put names in backticks, and a name alone settles nothing.
                    if is_name(quoted) || c == '`' && quoted.chars().all(char::is_alphabetic) {
                        self.names.push(quoted.to_owned());
                    } else {
                        self.values += 1;
                    }
                    kept.push(' ');
                    rest = after;
                }
                None => kept.push(c),
            }
        }
        kept
    }

    fn take_token(&mut self, token: &str) {
        let token = token.trim_start_matches(['(', '[', '¿', '¡']);
        let token = token.trim_end_matches([')', '(', ']', ',', '.', ';', ':', '!', '?']);
        let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        if let Some((path, line)) = token.split_once(':')
            && path.contains('.')
            && is_name(path)
            && is_number(line)
        {
            self.names.push(path.to_owned());
            self.has_line_number = true;
        } else if is_number(token) && self.prose.last().is_some_and(|word| LINE.has(word)) {
            self.has_line_number = true;
        } else if is_value(token) {
            self.values += 1;
        } else if is_name(token) {
            self.names.push(token.to_owned());
        } else if self.prose.last().is_some_and(|word| NAMING.has(word)) {
            self.prose.pop();
            self.values += 1;
        } else {
            self.prose.extend(words(token));
        }
    }
}

fn set_scripts_apart(text: &str) -> String {
    let mut spaced = String::new();
    for c in text.chars() {
        if !spaced.is_empty() && spaced.ends_with(is_east_asian) != is_east_asian(c) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
}

/// A number with or without a unit, a colour, an address or an expression. Not `2FA` or `10x`.
fn is_value(token: &str) -> bool {
    let bare = token.trim_start_matches(['$', '€', '£', '-', '^', '~', 'v']);
    let unit = bare.trim_start_matches(|c: char| c.is_ascii_digit() || ".,:-".contains(c));
    let units = [
        "", "%", "s", "ms", "m", "h", "px", "em", "rem", "k", "kb", "mb", "gb",
    ];
    bare.starts_with(|c: char| c.is_ascii_digit()) && units.contains(&&*unit.to_lowercase())
        || token.len() > 1 && (token.starts_with('#') || token.starts_with("--"))
        || token.contains("://")
        || token.contains(['=', '(', '{', '<'])
}

/// A path, or an identifier in camel case or snake case.
fn is_name(token: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-./:@".contains(c);
    let has_hump = token.starts_with(|c: char| c.is_ascii_lowercase())
        && token.contains(|c: char| c.is_ascii_uppercase())
        && token.len() > 3;
    // `CI/CD` and `and/or` are prose.
    let is_path = token.starts_with('/') || token.ends_with('/') || token.contains('.');
    token.chars().all(is_part)
        && token.contains(|c: char| c.is_ascii_alphabetic())
        && !matches!(token, "e.g" | "i.e")
        && (has_hump || is_path || token.contains('_') || token.contains("::"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_split_into_prose_names_and_values() {
        let check = |text, prose: &str, names: &[&str], values, has_line_number| {
            let task = Task::read(text);
            assert_eq!(task.prose.join(" "), prose, "{text}");
            assert_eq!(task.names, names, "{text}");
            assert_eq!(
                (task.values, task.has_line_number),
                (values, has_line_number),
                "{text}"
            );
        };
        check(
            "Please, could you tidy `a.py`?",
            "tidy",
            &["a.py"],
            0,
            false,
        );
        check(
            "Don't say 'make it better' (lib/x.rb:7).",
            "don t say",
            &["lib/x.rb"],
            1,
            true,
        );
        check(
            "Guard line 9 of loadAll()",
            "guard line of",
            &["loadAll"],
            0,
            true,
        );
        check(
            "Add 2FA and CI/CD in 5mb",
            "add 2fa and ci cd in",
            &[],
            1,
            false,
        );
        check("Add a tag named best", "add a tag", &[], 1, false);
        check("把a.toml改成8", "把 改成", &["a.toml"], 1, false);
        check("an \"open quote", "an open quote", &[], 0, false);
        check("", "", &[], 0, false);
    }
}
