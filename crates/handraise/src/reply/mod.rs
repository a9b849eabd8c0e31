//! Typed replies: one line from a console, a command line or a chat, read against its question.

mod all;
mod labels;
mod other;
mod paths;
pub(crate) mod typed;
mod yes_no;

use self::labels::{Item, Labels};
use self::typed::{fold, without_lone_line_end};
use crate::text::{excerpt, is_blank, printable};
use crate::{Answer, InputKind, Question};

/// What a typed line means.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// These labels, in option order.
    Selected(Vec<String>),
    /// Own words.
    Text(String),
    /// No answer to this question.
    Skip,
}

/// Why a typed line must be typed again. The message says what to type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReplyError(String);

impl Question {
    /// Reads a typed line. With the options Spring, Summer and Fall:
    ///
    /// | The line | It means |
    /// |---|---|
    /// | `3`, `fall` or `3. Fall` | Fall |
    /// | `1,3`, `1 3` or `spring, fall` | both, on a multiple choice |
    /// | `all` | [all options](Self::all) of a multiple choice |
    /// | `2 weeks in May` or `1-3` | own words |
    /// | `"7"` | the text 7 |
    /// | `-` | a skip |
    /// | `y` or `n` | the option that [says yes](Self::saying_yes) or [no](Self::saying_no), if there is one |
    ///
    /// A whole label is matched first, whatever its case, width or spacing. Where numbers could be
    /// confused with labels, options [go by letter](Self::option_key). `B` also chooses where the
    /// asker lettered its labels, but elsewhere it is an error, since a `C` may be a language.
    ///
    /// On a secret question, an option's exact key or label chooses it. Any other line is the
    /// secret, exactly as it was typed.
    ///
    /// # Errors
    ///
    /// If the line is empty, could be a slip of the finger as `7` could here, or chooses the
    /// [catch-all](Self::other) and so says nothing.
    pub fn read_reply(&self, line: &str) -> Result<Reply, ReplyError> {
        let reply = self.read_any_reply(line)?;
        match self.other_in(&reply) {
            Some(other) => Err(ReplyError(format!(
                "\"{}\" needs your own words: give them in its place",
                printable(&excerpt(other))
            ))),
            None => Ok(reply),
        }
    }

    /// As [`Self::read_reply`], for a caller that can ask for the words that a catch-all needs.
    pub(crate) fn read_any_reply(&self, line: &str) -> Result<Reply, ReplyError> {
        if !(self.secret && self.allow_text) {
            return self.read_open_reply(line);
        }
        let line = without_lone_line_end(line);
        let by_key = || (0..self.options.len()).find(|&index| self.option_key(index) == line);
        match self.position(line).or_else(by_key) {
            Some(index) => Ok(self.selection(&[index])),
            None if is_blank(line) => Err(ReplyError("nothing was typed".to_owned())),
            None => self.own_words(line),
        }
    }

    /// Reads a line that is no secret, so that a message may quote it.
    pub(crate) fn read_open_reply(&self, line: &str) -> Result<Reply, ReplyError> {
        let line = line.trim();
        if is_blank(line) {
            return Err(ReplyError(format!(
                "nothing was typed: {}",
                self.reply_hint()
            )));
        }
        let labels = Labels::of(self);
        let typed = fold(line);
        if let Some(index) = self.position(line).or_else(|| labels.whole(&typed)) {
            return Ok(self.selection(&[index]));
        }
        let word = typed.trim_end_matches(['.', '!', '。']);
        // On an approval, `n` must deny even where it is also the key of an option.
        let is_key = labels.letters.iter().any(|letter| letter == word);
        if !is_key || self.first_granting().is_some() {
            match self.meant_by(word)[..] {
                [] => {}
                [index] => return Ok(self.selection(&[index])),
                _ => return Err(self.slip(format!("{word} fits several options"), line)),
            }
        }
        if word == "all" && !self.all().is_empty() {
            return Ok(self.selection(&self.all()));
        }
        if let Some(other) = self.other().filter(|_| other::is_name(word)) {
            return Ok(self.selection(&[other]));
        }
        if typed == "-" {
            return Ok(Reply::Skip);
        }
        if let Some(text) = unquote(line) {
            return self.own_words(text);
        }
        let items = labels.items(&typed);
        if self.options.is_empty()
            || items.is_empty()
            || items.iter().any(|item| matches!(item, Item::Word))
        {
            // A lone C may be the third option, or a language.
            let capital = line.trim_end_matches(['.', ')']).parse().ok();
            let counted = (capital.filter(char::is_ascii_uppercase))
                .and_then(|capital| labels.counted(capital.to_ascii_lowercase()));
            return match counted {
                Some(_) => Err(self.slip("the options go by number".to_owned(), line)),
                None => self.own_words(line),
            };
        }
        let mut chosen = Vec::new();
        for item in items {
            match item {
                Item::Option(index) if !chosen.contains(&index) => chosen.push(index),
                Item::OutOfRange(typed) => {
                    return Err(
                        self.slip(format!("option {} does not exist", excerpt(&typed)), line)
                    );
                }
                Item::Ambiguous(typed) => {
                    return Err(self.slip(
                        format!("{typed} is not one of the labels, and the options go by letter"),
                        line,
                    ));
                }
                Item::Option(_) | Item::Word => {}
            }
        }
        if chosen.len() > 1 && !self.multi_select {
            return Err(self.slip("this question takes one option".to_owned(), line));
        }
        Ok(self.selection(&chosen))
    }

    /// What to type for the option at `index`: its number, or a letter where a label starts with
    /// a number, or the question takes one, and the two could be confused.
    pub fn option_key(&self, index: usize) -> String {
        let letter = Labels::of(self).letters.into_iter().nth(index);
        letter.unwrap_or_else(|| (index + 1).to_string())
    }

    /// What can be typed, as in `type a number (1 to 3) or your own words; - skips`.
    pub(crate) fn reply_hint(&self) -> String {
        let skipping = if self.required { "" } else { "; - skips" };
        let Some(keys) = self.options_hint() else {
            return format!("type your answer{skipping}");
        };
        if self.denying().is_some() {
            let reason = if self.allow_text { ", or why not" } else { "" };
            return format!("type y, n or {keys}{reason}");
        }
        let own_words = match (self.allow_text, self.takes_value()) {
            (false, _) => "",
            (true, true) => " or your own value",
            (true, false) => " or your own words",
        };
        format!("type {keys}{own_words}{skipping}")
    }

    /// What chooses an option, as in `a number (1 to 3)`.
    pub(crate) fn options_hint(&self) -> Option<String> {
        let key = if Labels::of(self).is_lettered() {
            "letter"
        } else {
            "number"
        };
        let keys = if self.multi_select {
            format!("one or more {key}s with commas")
        } else {
            format!("a {key}")
        };
        (!self.options.is_empty()).then(|| format!("{keys} ({})", self.key_range()))
    }

    /// Whether own words are a number or a date. A typed number is then never an option's key.
    pub fn takes_value(&self) -> bool {
        let is_typed = (self.input.as_ref()).is_some_and(|it| it.kind != InputKind::Text);
        is_typed && self.allow_text && !self.secret
    }

    fn key_range(&self) -> String {
        match self.options.len() {
            0 | 1 => self.option_key(0),
            count => format!("{} to {}", self.option_key(0), self.option_key(count - 1)),
        }
    }

    fn slip(&self, what: String, line: &str) -> ReplyError {
        let mut message = format!("{what}: choose {}", self.key_range());
        if self.allow_text {
            message.push_str(&format!(
                ", or put \"{}\" in quotes to send it as text",
                excerpt(line)
            ));
        }
        ReplyError(printable(&message).into_owned())
    }

    fn own_words(&self, text: &str) -> Result<Reply, ReplyError> {
        if is_blank(text) {
            Err(ReplyError(format!(
                "the quotes are empty: {}",
                self.reply_hint()
            )))
        } else if text.contains('\0') {
            Err(ReplyError(typed::NotText::Binary.to_string()))
        } else if self.allow_text {
            Ok(Reply::Text(text.to_owned()))
        } else {
            Err(ReplyError(format!(
                "this question takes only its options: choose {}",
                self.key_range()
            )))
        }
    }

    fn selection(&self, chosen: &[usize]) -> Reply {
        let options = self
            .options
            .iter()
            .enumerate()
            .filter(|(index, _)| chosen.contains(index));
        Reply::Selected(options.map(|(_, option)| option.label.clone()).collect())
    }
}

impl Answer {
    /// Sets the answer to the question `id` from a typed reply. Its note stays.
    pub fn set_reply(&mut self, id: &str, reply: Reply) {
        let entry = self.entry(id);
        (entry.selected, entry.text) = match reply {
            Reply::Selected(labels) => (labels, None),
            Reply::Text(text) => (Vec::new(), Some(text)),
            Reply::Skip => (Vec::new(), None),
        };
    }
}

/// Phones turn straight quotes into curly ones. `"a" or "b"` is not one quotation.
fn unquote(line: &str) -> Option<&str> {
    [('"', '"'), ('“', '”'), ('„', '“'), ('\'', '\''), ('‘', '’')]
        .into_iter()
        .find_map(|(opening, closing)| {
            line.strip_prefix(opening)?
                .strip_suffix(closing)
                .filter(|inner| !inner.contains(closing))
        })
}
