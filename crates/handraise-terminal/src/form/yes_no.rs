//! The keys `y` and `n` on a question with options such as Yes and No.
//!
//! People type the whole word too, and its `e` and `s` must not open own words and skip.

use std::time::Instant;

use handraise::{Field, Question};

use super::approving::opens_with_no;
use super::digits::TYPING_PAUSE;
use super::{Aim, Form, Mode};
use crate::ui::input::Key;

/// These stay commands even where they begin a yes or a no, as in "sí", since they choose nothing.
const COMMANDS: [char; 3] = ['e', 'h', 's'];

pub(super) struct Word {
    letters: String,
    at: Instant,
}

impl Word {
    /// A space or a digit after a lone `y` is a key of its own, and so is a second `y` or `n`.
    fn goes_on_with(&self, letter: char, at: Instant) -> bool {
        let is_correction = "yYnN".contains(letter) || self.letters.starts_with(letter);
        at < self.at + TYPING_PAUSE
            && (self.letters.chars().count() > 1 || (letter.is_alphabetic() && !is_correction))
    }
}

impl Form {
    /// Whether `y` and `n` answer the open question. An approval has stricter rules for them.
    pub(super) fn is_yes_or_no(&self) -> bool {
        let has_either = |it: &Question| !it.saying_yes().is_empty() || !it.saying_no().is_empty();
        !self.request().can_be_granted() && self.current().is_some_and(has_either)
    }

    /// Once an option was chosen in another way, `n` opens a note as it does on any question.
    pub(super) fn n_says_no(&self) -> bool {
        let is_said = |option| self.draft.is_chosen(self.tab, option);
        self.is_yes_or_no()
            && (self.draft.chosen(self.tab).is_empty() || self.said.is_some_and(is_said))
    }

    /// Returns whether the key was used up.
    pub(super) fn press_yes_or_no(&mut self, key: Key, at: Instant) -> bool {
        let (Key::Char(letter), true) = (key, self.is_yes_or_no()) else {
            return false;
        };
        let begun = self.word.take().filter(|it| it.goes_on_with(letter, at));
        if begun.is_none() && !self.begins_word(letter) {
            return false;
        }
        let mut letters = begun.map(|word| word.letters).unwrap_or_default();
        letters.push(letter);
        let typed = letters.to_lowercase();
        if self.is_start_of_yes_or_no(&typed) {
            self.say(&typed, at);
        } else {
            self.unsay();
            if self.takes_words() {
                self.start_words(&letters);
                return true;
            }
            self.stray(at);
        }
        self.word = Some(Word { letters, at });
        true
    }

    fn begins_word(&self, letter: char) -> bool {
        match letter {
            'n' | 'N' => self.n_says_no(),
            _ if COMMANDS.contains(&letter) => false,
            _ => self.is_start_of_yes_or_no(&letter.to_lowercase().to_string()),
        }
    }

    fn is_start_of_yes_or_no(&self, typed: &str) -> bool {
        let native = self.current().into_iter().flat_map(Question::yes_and_no);
        (native.chain(["yes", "no"])).any(|word| word.starts_with(typed))
    }

    /// Chooses what a whole word, a `y` or an `n` means. Other first letters choose nothing, since
    /// the `j` of "ja" may as well be meant to move down, to Nein.
    fn say(&mut self, typed: &str, at: Instant) {
        let Some(question) = self.current() else {
            return;
        };
        let [yes, no] = question.yes_and_no();
        let meant = match typed {
            _ if ["y", "yes", yes].contains(&typed) => question.saying_yes(),
            _ if ["n", "no", no].contains(&typed) => question.saying_no(),
            _ if typed.chars().count() > 1 => return,
            _ => {
                self.unsay();
                self.aim = Aim::Doubtful;
                return self.tell(format!("Type {yes} or {no} in full. The arrows move."));
            }
        };
        self.unsay();
        match meant[..] {
            [_] if typed == "y" && self.strays.holds_back(Key::Char('y'), at) => {
                self.aim = Aim::Doubtful;
                self.warn("That looked like typing, so nothing was chosen. y again chooses.");
            }
            // The form stays, or the rest of the word would land on the next question.
            [option] => {
                self.mark(option, false);
                self.said = Some(option);
            }
            _ => {
                self.note_stray(at);
                self.tell(format!(
                    "{typed} fits no single option: choose with a number."
                ));
            }
        }
    }

    /// Takes back the choice that a yes or a no has made.
    fn unsay(&mut self) {
        if let Some(option) = self.said.take() {
            let tab = self.tab;
            self.change(|draft| draft.unchoose(tab, option));
        }
    }

    /// Ends a note that `initial` opened when it was `length` bytes long. If nothing was added, or
    /// only the rest of a no, further Enters must not send what that no was meant to refuse.
    pub(super) fn finish_note(&mut self, field: Field, initial: char, length: usize) {
        self.mode = Mode::Choosing;
        let (Some(question), Some((earlier, added))) = (
            self.current(),
            self.draft.text(field).split_at_checked(length),
        ) else {
            return;
        };
        let typed = format!("{initial}{}", added.trim_end());
        let [_, no] = question.yes_and_no();
        let is_bare = ["n", "no", no].contains(&&*typed.to_lowercase());
        if !is_bare && !opens_with_no(&typed) {
            return;
        }
        let note = [earlier, if is_bare { "" } else { added }].concat();
        let (tab, saying_no) = (self.tab, question.saying_no());
        let is_refused = self.is_yes_or_no()
            && !(saying_no.iter()).any(|option| self.draft.is_chosen(tab, *option));
        self.change(|draft| draft.write(field, note));
        self.aim = Aim::Doubtful;
        if is_refused {
            self.change(|draft| draft.select(tab, Vec::new()));
            self.warn("That may have meant no, so nothing is chosen now. Choose again.");
        }
    }
}
