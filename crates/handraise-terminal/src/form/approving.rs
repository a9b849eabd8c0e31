//! The keys that only an approval has: `y`, `n`, and `i` to change its action.
//!
//! People answer in words where the form expects keys, and "why" or "y… No, wait" must not grant.
//! So a granting option is chosen only by a key that stands alone.

use std::time::Instant;

use handraise::{Field, Question, Reply};

use super::digits::TYPING_PAUSE;
use super::{Aim, Form, Mode, Purpose};
use crate::ui::input::Key;

/// A reason that starts with one of these has lost its `n` to the key that opened its box.
const NO_WORDS: &[&str] = &["no", "not", "nope", "nah", "never", "nothing", "nobody"];

pub(super) fn opens_with_no(text: &str) -> bool {
    let first_word = text.split(|c: char| !c.is_alphabetic()).next();
    NO_WORDS.contains(&&*first_word.unwrap_or_default().to_lowercase())
}

impl Form {
    /// Returns whether the key was used up.
    pub(super) fn press_approving(&mut self, key: Key, at: Instant) -> bool {
        let (Key::Char(letter), true) = (key, self.request().can_be_granted()) else {
            return false;
        };
        let granting = self.current().and_then(Question::first_granting);
        let denying = self.current().and_then(Question::denying);
        let goes_on_from_y = self.y_at.take().is_some_and(|y| at < y + TYPING_PAUSE);
        if letter.is_alphabetic() && self.take_grant_back() {
            self.tell("Allow is no longer chosen.");
            if goes_on_from_y && self.takes_words() {
                self.write(Field::Words(self.tab), Purpose::Yes);
                self.edit(|editor| editor.replace(&format!("y{letter}")));
                return true;
            }
        }
        match (letter, granting, denying) {
            ('y' | 'Y', Some(option), _) => {
                self.message = None;
                self.pick(option, true);
                self.y_at = Some(at);
            }
            ('n' | 'N', _, Some(option)) => self.deny(option, letter),
            // Elsewhere these open a note, which would take the rest of a "no" and grant beside it.
            ('n' | 'N', ..) => self.stray(at),
            ('i', ..) if !self.draft.editable().is_empty() => {
                self.write(Field::Input(0), Purpose::Keep)
            }
            _ => return false,
        }
        true
    }

    /// Undoes a grant that a key in the middle of stray typing has chosen.
    pub(super) fn check_grant(&mut self, key: Key, at: Instant) {
        let is_typing = matches!(key, Key::Char(_)) && matches!(self.mode, Mode::Choosing);
        if is_typing && !self.chosen_grants().is_empty() && self.strays.holds_back(key, at) {
            self.take_grant_back();
            self.warn(
                "That looked like typing, so nothing is allowed. The same key again chooses.",
            );
        }
    }

    fn chosen_grants(&self) -> Vec<usize> {
        let granting = self.current().into_iter().flat_map(Question::granting);
        (granting.filter(|option| self.draft.is_chosen(self.tab, *option))).collect()
    }

    /// Returns whether there was one on the open question.
    fn take_grant_back(&mut self) -> bool {
        let (tab, chosen) = (self.tab, self.chosen_grants());
        self.change(|draft| {
            chosen
                .iter()
                .for_each(|option| draft.unchoose(tab, *option))
        });
        if !chosen.is_empty() {
            self.aim = Aim::Initial;
        }
        !chosen.is_empty()
    }

    pub(super) fn takes_words(&self) -> bool {
        self.current().is_some_and(|question| question.allow_text)
    }

    /// Chooses Deny and opens a box for the reason, whose Enter sends both.
    fn deny(&mut self, option: usize, initial: char) {
        self.message = None;
        self.mark(option, false);
        let field = match self.takes_words() {
            true => Field::Words(self.tab),
            false => Field::Note(self.tab),
        };
        self.write(field, Purpose::Deny(initial));
        self.highlight(option);
    }

    pub(super) fn finish_denying(&mut self, field: Field, initial: char, at: Instant) {
        let whole = format!("{initial}{}", self.draft.text(field));
        if opens_with_no(&whole) {
            let reason = if self.choice_in(&whole).is_some() {
                ""
            } else {
                &whole
            };
            self.change(|draft| draft.write(field, reason));
        }
        self.mode = Mode::Choosing;
        self.enter(at);
    }

    /// Sends words that are just "yes" as that choice. Any others stay own words.
    pub(super) fn finish_yes(&mut self, field: Field, at: Instant) {
        self.mode = Mode::Choosing;
        if let Some(option) = self.choice_in(self.draft.text(field)) {
            self.change(|draft| draft.write(field, ""));
            self.mark(option, false);
            self.enter(at);
        }
    }

    /// The option that these words would choose as a typed reply.
    fn choice_in(&self, words: &str) -> Option<usize> {
        let question = self.current()?;
        match question.read_reply(words) {
            Ok(Reply::Selected(labels)) => question.position(labels.first()?),
            _ => None,
        }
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
