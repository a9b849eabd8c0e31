//! The labels and keys of a question's options, as a typed line names them.

use super::typed::fold;
use crate::Question;
use crate::reader::labels::without_mark;

const SEPARATORS: [char; 3] = [',', ';', '、'];

/// What one item of a list such as `1, fall` is.
pub(super) enum Item {
    Option(usize),
    /// Meant as a choice, but of no option.
    OutOfRange(String),
    /// A number, where the options are lettered because they are numbers themselves.
    Ambiguous(String),
    Word,
}

/// A question's labels, in the form in which a typed line is compared with them.
pub(super) struct Labels {
    folded: Vec<String>,
    /// The key of each option, or none where they go by number.
    pub(super) letters: Vec<String>,
    /// The letter that the asker itself calls each option by, where they are shown by number.
    askers_letters: Vec<Option<char>>,
    /// Whether a number that is no label is an answer in itself.
    takes_value: bool,
}

impl Labels {
    pub(super) fn of(question: &Question) -> Self {
        let options = question.options.iter();
        let folded: Vec<_> = options.map(|option| fold(&option.label)).collect();
        let starts_with_number = |label: &String| label.split(' ').next().is_some_and(is_number);
        let takes_value = question.takes_value();
        let letters = match takes_value || folded.iter().any(starts_with_number) {
            true => letters_for(&folded),
            false => Vec::new(),
        };
        Self {
            askers_letters: askers_letters(question, &folded),
            folded,
            letters,
            takes_value,
        }
    }

    pub(super) fn is_lettered(&self) -> bool {
        !self.letters.is_empty()
    }

    /// The option with this label, unless another differs from it only in what is folded away.
    fn named(&self, typed: &str) -> Option<usize> {
        self.only(|index| self.folded[index] == typed)
    }

    /// The option that the asker wrote as `B. NATS`, for `nats`.
    fn named_without_letter(&self, typed: &str) -> Option<usize> {
        self.only(|index| {
            let lettered = split_letter(&self.folded[index]);
            lettered.is_some_and(|(_, name)| !name.is_empty() && name == typed)
        })
    }

    fn only(&self, fits: impl Fn(usize) -> bool) -> Option<usize> {
        let mut fitting = (0..self.folded.len()).filter(|&index| fits(index));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// The option that `b` stands for if they are counted in letters, unless they show other ones.
    pub(super) fn counted(&self, letter: char) -> Option<usize> {
        let mut alphabet = ('a'..='z').take(self.folded.len());
        (alphabet.position(|own| own == letter)).filter(|_| !self.is_lettered())
    }

    /// As [`Labels::named`], or as the option was shown: `2. Summer (recommended)`.
    pub(super) fn whole(&self, typed: &str) -> Option<usize> {
        let unmarked = without_mark(typed).unwrap_or(typed);
        let after_its_key = || {
            let (key, label) = unmarked.split_once(' ')?;
            let index = self.named(label).filter(|_| key.ends_with(['.', ')']))?;
            matches!(self.key(key), Item::Option(keyed) if keyed == index).then_some(index)
        };
        // The reader takes the letters off `A. Redis` and `B. NATS`.
        let after_its_letter = || {
            let (letter, label) = split_letter(unmarked)?;
            let index = self
                .named(label)
                .or_else(|| self.named_without_letter(label))?;
            let own = self.only(|index| self.askers_letters[index] == Some(letter));
            (own.or_else(|| self.counted(letter)) == Some(index)).then_some(index)
        };
        self.named(typed)
            .or_else(|| self.named(unmarked))
            .or_else(after_its_key)
            .or_else(after_its_letter)
            .or_else(|| self.named_without_letter(unmarked))
    }

    /// Commas part labels and keys. Spaces part keys alone: "spring fall" may be a phrase.
    pub(super) fn items(&self, mut typed: &str) -> Vec<Item> {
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
            let part = part.trim_end();
            match (self.whole(part), split_letter(part.trim_end_matches('.'))) {
                (Some(index), _) => items.push(Item::Option(index)),
                (_, Some((letter, ""))) => items.push(self.key(&letter.to_string())),
                _ => items.extend(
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

    fn askers_letter(&self, key: &str) -> Item {
        let letter = key.parse().ok().filter(char::is_ascii_lowercase);
        if letter.is_none() || self.askers_letters.iter().flatten().count() < 2 {
            return Item::Word;
        }
        match self.only(|index| self.askers_letters[index] == letter) {
            Some(index) => Item::Option(index),
            None => Item::OutOfRange(key.to_owned()),
        }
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
                _ => self.askers_letter(key),
            };
        }
        let by_label = self.named(key).filter(|_| is_number(key) || key.len() == 1);
        let by_letter = || self.letters.iter().position(|letter| letter == key);
        match by_label.or_else(by_letter) {
            Some(index) => Item::Option(index),
            None if position.is_some() && !self.takes_value => Item::Ambiguous(key.to_owned()),
            None if key.len() == 1 && !is_whole_number && key.starts_with(char::is_alphabetic) => {
                Item::OutOfRange(key.to_owned())
            }
            None => Item::Word,
        }
    }
}

/// The letters that the reader took off the labels, or else those that are still in them.
fn askers_letters(question: &Question, labels: &[String]) -> Vec<Option<char>> {
    let letter = |(index, label): (usize, &String)| match question.lettered {
        true => ('a'..='z').nth(index),
        false => Some(split_letter(label)?.0),
    };
    labels.iter().enumerate().map(letter).collect()
}

/// The letter and the rest of `b. nats`, `(b) nats`, `b - nats`, `option b: nats` or `option b`.
fn split_letter(text: &str) -> Option<(char, &str)> {
    let titled = ["option ", "plan "]
        .iter()
        .find_map(|title| text.strip_prefix(title));
    let mut chars = titled
        .unwrap_or(text)
        .trim_start_matches(['(', '['])
        .chars();
    let letter = chars.next().filter(char::is_ascii_lowercase)?;
    let marks = [". ", ") ", "] ", ": ", " - ", " – ", " — "];
    let rest = chars.as_str();
    let name = marks.iter().find_map(|mark| rest.strip_prefix(mark));
    Some((letter, name.or(titled.and(rest.is_empty().then_some("")))?))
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
