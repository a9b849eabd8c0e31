//! What a digit chooses.

use std::time::{Duration, Instant};

use handraise::Question;
use handraise::text::fold;

use super::{Form, has_numeric_labels};

/// Keys closer together than this are one word, or one number in a list that is long enough for it.
pub(super) const TYPING_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Number {
    value: usize,
    at: Instant,
    /// What was chosen before it, which a further digit goes back to.
    chosen: Vec<String>,
}

impl Form {
    /// A digit is a position, unless the labels are numbers: then `2` must never choose "4".
    /// Where the question takes a number or a date, it starts that.
    /// Returns whether that was a tick in a multiple choice.
    pub(super) fn press_digit(&mut self, digit: char, at: Instant) -> bool {
        if self.current().is_some_and(Question::takes_value) {
            self.start_words(&digit.to_string());
            return false;
        }
        let Some(question) = self
            .current()
            .filter(|question| !question.options.is_empty())
        else {
            self.stray(at);
            return false;
        };
        if !has_numeric_labels(question) {
            return self.pick_position(digit, question.options.len(), at);
        }
        let labels = question.options.iter().map(|option| fold(&option.label));
        let alike = labels
            .enumerate()
            .filter(|(_, label)| label.starts_with(digit));
        match alike.collect::<Vec<_>>()[..] {
            [(option, ref label)] if first_word(label).len() == 1 => self.pick(option, false),
            _ => {
                self.filter(digit.to_string());
                false
            }
        }
    }

    fn pick_position(&mut self, digit: char, count: usize, at: Instant) -> bool {
        let tab = self.tab;
        let mut value = digit.to_digit(10).unwrap_or_default() as usize;
        if let Some(begun) = self
            .number
            .take()
            .filter(|begun| at < begun.at + TYPING_PAUSE)
        {
            value += begun.value * 10;
            self.change(|draft| draft.select(tab, begun.chosen));
        }
        if !(1..=count).contains(&value) {
            self.note_stray(at);
            self.warn(format!(
                "Option {value} does not exist: choose 1 to {count}."
            ));
            return false;
        }
        if value * 10 > count {
            return self.pick(value - 1, false);
        }
        // The form stays, or the next digit would land on the next question.
        let chosen = self.draft.chosen(tab).to_vec();
        self.number = Some(Number { value, at, chosen });
        self.mark(value - 1, false)
    }
}

pub(super) fn first_word(label: &str) -> &str {
    label.split_whitespace().next().unwrap_or_default()
}
