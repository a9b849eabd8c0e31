//! The keys that only an approval has: `y`, `n`, and `i` to change its action.

use std::time::Instant;

use handraise::{Field, Question, Reply};

use super::{Form, Mode, Purpose};
use crate::ui::input::Key;

impl Form {
    /// Returns whether the key is one of them, and the open question has a use for it.
    pub(super) fn press_approving(&mut self, key: Key) -> bool {
        let granting = self.current().and_then(Question::first_granting);
        let denying = self.current().and_then(Question::denying);
        match (key, granting, denying) {
            (Key::Char('y' | 'Y'), Some(option), _) => _ = self.pick(option, false),
            (Key::Char('n'), _, Some(option)) => self.deny(option),
            (Key::Char('i'), ..) if !self.draft.editable().is_empty() => {
                self.write(Field::Input(0), Purpose::Keep);
            }
            _ => return false,
        }
        true
    }

    /// Chooses Deny and opens a box for the reason, whose Enter sends both.
    fn deny(&mut self, option: usize) {
        self.mark(option, false);
        let field = match self.current().is_some_and(|question| question.allow_text) {
            true => Field::Words(self.tab),
            false => Field::Note(self.tab),
        };
        self.write(field, Purpose::Deny);
        self.highlight(option);
    }

    pub(super) fn finish_denying(&mut self, field: Field, at: Instant) {
        if self.is_rest_of_word("n", field) {
            self.change(|draft| draft.write(field, ""));
        }
        self.mode = Mode::Choosing;
        self.enter(at);
    }

    /// Who types "yes" has chosen with the `y`, and then opened own words with the `e`.
    pub(super) fn finish_yes(&mut self, field: Field, at: Instant) {
        self.mode = Mode::Choosing;
        let granting = self.current().and_then(Question::first_granting);
        if let Some(option) = granting.filter(|_| self.is_rest_of_word("ye", field)) {
            self.change(|draft| draft.write(field, ""));
            self.mark(option, false);
            self.enter(at);
        }
    }

    /// Whether a field holds only the end of a "yes" or a "no" that began with these keys.
    fn is_rest_of_word(&self, start: &str, field: Field) -> bool {
        let word = format!("{start}{}", self.draft.text(field));
        let reply = self.current().map(|question| question.read_reply(&word));
        matches!(reply, Some(Ok(Reply::Selected(_))))
    }

    /// Moves on to another value of the action, or leaves the editor after the last.
    pub(super) fn turn_value(&mut self, from: usize, by: isize) {
        let next = from.checked_add_signed(by);
        match next.filter(|next| *next < self.draft.editable().len()) {
            Some(next) => self.write(Field::Input(next), Purpose::Keep),
            None => self.finish_editing(),
        }
    }

    pub(super) fn finish_editing(&mut self) {
        self.mode = Mode::Choosing;
        if let Err(error) = self.draft.edited_action() {
            self.warn(format!("Not yet: {error}. i changes it."));
        }
    }
}
