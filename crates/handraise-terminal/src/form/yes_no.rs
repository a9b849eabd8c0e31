//! The keys `y` and `n` on a question with options such as Yes and No.
//!
//! People type the whole word too, and its `e` and `s` must not open own words and skip.

use std::time::Instant;

use handraise::Question;

use super::Form;
use super::digits::TYPING_PAUSE;
use crate::ui::input::Key;

pub(super) struct Word {
    letters: String,
    at: Instant,
    /// The option that its first letter chose.
    option: Option<usize>,
}

impl Form {
    /// Whether `y` and `n` answer the open question. An approval has stricter rules for them.
    pub(super) fn is_yes_or_no(&self) -> bool {
        let has_either = |it: &Question| !it.saying_yes().is_empty() || !it.saying_no().is_empty();
        !self.request().can_be_granted() && self.current().is_some_and(has_either)
    }

    /// Returns whether the key was used up.
    pub(super) fn press_yes_or_no(&mut self, key: Key, at: Instant) -> bool {
        let (Key::Char(letter), true) = (key, self.is_yes_or_no()) else {
            return false;
        };
        if let Some(word) = self.word.take().filter(|word| at < word.at + TYPING_PAUSE)
            && (letter.is_alphabetic() || word.letters.len() > 1)
        {
            self.go_on_with(word, letter, at);
            return true;
        }
        let meant = match letter {
            'y' | 'Y' => self.current().map(Question::saying_yes),
            'n' | 'N' => self.current().map(Question::saying_no),
            _ => return false,
        };
        let option = meant.filter(|meant| meant.len() == 1).map(|meant| meant[0]);
        let letters = letter.to_string();
        self.word = Some(Word {
            letters,
            at,
            option,
        });
        match option {
            // The form stays, or the rest of the word would land on the next question.
            Some(option) => _ = self.mark(option, false),
            None => {
                self.note_stray(at);
                self.tell(format!(
                    "{letter} fits no single option: choose with a number."
                ));
            }
        }
        true
    }

    /// Letters that turn out to be more than yes or no take the choice back, and are own words.
    fn go_on_with(&mut self, mut word: Word, letter: char, at: Instant) {
        word.letters.push(letter);
        word.at = at;
        let typed = word.letters.to_lowercase();
        if "yes".starts_with(&typed) || typed == "no" {
            self.word = Some(word);
            return;
        }
        if let Some(option) = word.option.take() {
            let tab = self.tab;
            self.change(|draft| draft.unchoose(tab, option));
        }
        if self.takes_words() {
            self.write_words();
            self.edit(|editor| editor.paste(&word.letters));
        } else {
            self.word = Some(word);
            self.stray(at);
        }
    }
}
