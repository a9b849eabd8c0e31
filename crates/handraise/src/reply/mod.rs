//! Typed replies: one line from a console, a command line or a chat, read against its question.

mod other;

use crate::reader::labels::without_mark;
use crate::text::{excerpt, is_blank, printable};
use crate::{Answer, Question};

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

const SEPARATORS: [char; 3] = [',', ';', '、'];

/// What one item of a list such as `1, fall` is.
enum Item {
    Option(usize),
    /// Meant as a choice, but of no option.
    OutOfRange(String),
    /// A number, where the options are lettered because they are numbers themselves.
    Ambiguous(String),
    Word,
}

impl Question {
    /// Reads a typed line. Numbers or labels choose, other words are text, quotes force text, and
    /// `-` skips. A whole label is matched first. On an approval, `y` and `n` allow and deny.
    ///
    /// # Errors
    ///
    /// If the line is empty, or could be a slip of the finger.
    pub fn read_reply(&self, line: &str) -> Result<Reply, ReplyError> {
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
        let yes_or_no = match typed.trim_end_matches(['.', '!']) {
            "y" | "yes" => self.first_granting(),
            "n" | "no" => self.denying(),
            _ => None,
        };
        if let Some(index) = yes_or_no {
            return Ok(self.selection(&[index]));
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
            return self.own_words(line);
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
    /// a number and the two could be confused.
    pub fn option_key(&self, index: usize) -> String {
        let letter = Labels::of(self).letters.into_iter().nth(index);
        letter.unwrap_or_else(|| (index + 1).to_string())
    }

    /// What can be typed, as in `type a number (1 to 3) or your own words; - skips`.
    pub(crate) fn reply_hint(&self) -> String {
        if self.options.is_empty() {
            return "type your answer; - skips".to_owned();
        }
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
        let own_words = if self.allow_text {
            " or your own words"
        } else {
            ""
        };
        if self.denying().is_some() {
            let reason = if self.allow_text { ", or why not" } else { "" };
            return format!("type y, n or {keys} ({}){reason}", self.key_range());
        }
        format!("type {keys} ({}){own_words}; - skips", self.key_range())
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

/// A question's labels, in the form in which a typed line is compared with them.
struct Labels {
    folded: Vec<String>,
    /// The key of each option, or none where they go by number.
    letters: Vec<String>,
}

impl Labels {
    fn of(question: &Question) -> Self {
        let options = question.options.iter();
        let folded: Vec<_> = options.map(|option| fold(&option.label)).collect();
        let starts_with_number = |label: &String| label.split(' ').next().is_some_and(is_number);
        let letters = match folded.iter().any(starts_with_number) {
            true => letters_for(&folded),
            false => Vec::new(),
        };
        Self { folded, letters }
    }

    fn is_lettered(&self) -> bool {
        !self.letters.is_empty()
    }

    /// The option with this label, unless another differs from it only in what is folded away.
    fn named(&self, typed: &str) -> Option<usize> {
        let mut alike = (0..self.folded.len()).filter(|&index| self.folded[index] == typed);
        alike.next().filter(|_| alike.next().is_none())
    }

    /// As [`Labels::named`], or as the option was shown: `2. Summer (recommended)`.
    fn whole(&self, typed: &str) -> Option<usize> {
        let unmarked = without_mark(typed).unwrap_or(typed);
        let after_its_key = || {
            let (key, label) = unmarked.split_once(' ')?;
            let index = self.named(label).filter(|_| key.ends_with(['.', ')']))?;
            matches!(self.key(key), Item::Option(keyed) if keyed == index).then_some(index)
        };
        self.named(typed)
            .or_else(|| self.named(unmarked))
            .or_else(after_its_key)
    }

    /// Commas part labels and keys. Spaces part keys alone: "spring fall" may be a phrase.
    fn items(&self, mut typed: &str) -> Vec<Item> {
        const MOST: usize = crate::limits::OPTIONS * 2;
        let mut items = Vec::new();
        loop {
            typed = typed.trim_start_matches(|c| c == ' ' || SEPARATORS.contains(&c));
            if typed.is_empty() {
                return items;
            }
            let length = self.leading_label(typed).or_else(|| typed.find(SEPARATORS));
            let part;
            (part, typed) = typed.split_at(length.unwrap_or(typed.len()));
            match self.whole(part.trim_end()) {
                Some(index) => items.push(Item::Option(index)),
                None => items.extend(
                    part.split_whitespace()
                        .take(MOST + 1)
                        .map(|word| self.key(word)),
                ),
            }
            if items.len() > MOST || matches!(items.last(), Some(Item::Word)) {
                return vec![Item::Word];
            }
        }
    }

    /// The length of the longest label that opens a list, which may hold commas of its own.
    fn leading_label(&self, typed: &str) -> Option<usize> {
        let leads = |label: &&String| {
            let rest = typed.strip_prefix(label.as_str()).map(str::trim_start);
            !label.is_empty()
                && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))
        };
        self.folded.iter().filter(leads).map(String::len).max()
    }

    fn key(&self, word: &str) -> Item {
        let key = word.strip_suffix(['.', ')', '。']).unwrap_or(word);
        let key = key.strip_prefix(['(', '#']).unwrap_or(key);
        let digits = key.strip_prefix('-').unwrap_or(key);
        let is_whole_number =
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let position = key
            .parse::<usize>()
            .ok()
            .filter(|number| (1..=self.folded.len()).contains(number));
        if !self.is_lettered() {
            return match position {
                Some(number) if is_whole_number => Item::Option(number - 1),
                _ if is_whole_number => Item::OutOfRange(key.to_owned()),
                _ => Item::Word,
            };
        }
        let by_label = self.named(key).filter(|_| is_number(key) || key.len() == 1);
        let by_letter = || self.letters.iter().position(|letter| letter == key);
        match by_label.or_else(by_letter) {
            Some(index) => Item::Option(index),
            None if position.is_some() => Item::Ambiguous(key.to_owned()),
            None if key.len() == 1 && !is_whole_number && key.starts_with(char::is_alphabetic) => {
                Item::OutOfRange(key.to_owned())
            }
            None => Item::Word,
        }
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

/// A label is matched before a key, so a letter that is another option's label is passed over.
fn letters_for(labels: &[String]) -> Vec<String> {
    let mut unused = (0..).map(letters);
    let is_free = |letter: &String, own: usize| {
        (labels.iter().enumerate()).all(|(index, label)| index == own || label != letter)
    };
    (0..labels.len())
        .filter_map(|own| unused.find(|letter| is_free(letter, own)))
        .collect()
}

/// a to z, then aa, ab and so on.
fn letters(index: usize) -> String {
    let last = char::from(b'a' + (index % 26) as u8);
    match index / 26 {
        0 => last.to_string(),
        rounds => format!("{}{last}", letters(rounds - 1)),
    }
}

fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    digits.starts_with(|c: char| c.is_ascii_digit())
        && digits
            .chars()
            .all(|c| c.is_ascii_digit() || ".,".contains(c))
}

/// Takes away what a person cannot see, or a keyboard changes by itself: case, width, spacing, the
/// curl of an apostrophe, and the marks that come along with pasted or right-to-left text.
fn fold(text: &str) -> String {
    let text = narrow(text).to_lowercase().replace('’', "'");
    let text = text.replace(
        [
            '\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{fe0f}', '\u{feff}',
        ],
        "",
    );
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Turns what input methods and other scripts type for digits and punctuation into ASCII.
fn narrow(text: &str) -> String {
    const ZEROS: [u32; 4] = [0x660, 0x6f0, 0x966, 0x9e6];
    let ascii = |c: char| match u32::from(c) {
        wide @ 0xff01..=0xff5e => char::from_u32(wide - 0xfee0),
        0x60c => Some(','),
        code => ZEROS
            .iter()
            .find_map(|zero| char::from_digit(code.checked_sub(*zero)?, 10)),
    };
    text.chars().map(|c| ascii(c).unwrap_or(c)).collect()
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
