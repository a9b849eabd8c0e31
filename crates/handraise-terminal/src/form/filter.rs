//! Narrows the options down to those that hold some words.

use handraise::text::fold;

use super::digits::first_word;
use super::{Form, Mode};
use crate::ui::input::Key;

impl Form {
    /// The rows that can be highlighted, as the filter leaves them.
    pub(super) fn rows(&self) -> Vec<usize> {
        let Some(question) = self.current() else {
            return Vec::new();
        };
        let Mode::Filtering(filter) = &self.mode else {
            return (0..question.options.len() + usize::from(question.allow_text)).collect();
        };
        let filter = fold(filter);
        let matches = |index: &usize| {
            let option = &question.options[*index];
            let description = option.description.as_deref().unwrap_or_default();
            let text = fold(&format!("{} {description}", option.label));
            filter.split_whitespace().all(|word| text.contains(word))
        };
        (0..question.options.len()).filter(matches).collect()
    }

    /// Highlights the option that is named in full, so that "1" does not mean "10", or the first.
    pub(super) fn filter(&mut self, filter: String) {
        let typed = fold(&filter);
        let named = self.current().and_then(|question| {
            let labels = || (question.options.iter()).map(|option| fold(&option.label));
            let by_first_word = || labels().position(|label| first_word(&label) == typed);
            labels()
                .position(|label| label == typed)
                .or_else(by_first_word)
        });
        self.mode = Mode::Filtering(filter);
        if let Some(row) = named.or(self.rows().first().copied()) {
            self.highlight(row);
        }
    }

    pub(super) fn press_filtering(&mut self, key: Key) {
        let Mode::Filtering(filter) = &self.mode else {
            return;
        };
        match key {
            Key::Up | Key::Ctrl('p') => self.step(-1),
            Key::Down | Key::Ctrl('n') => self.step(1),
            Key::Enter if !self.rows().contains(&self.row) => {}
            Key::Enter => {
                self.mode = Mode::Choosing;
                self.has_just_toggled = self.pick(self.row, false);
            }
            Key::Esc => {
                self.mode = Mode::Choosing;
                self.screen.follows_row = true;
            }
            _ => {
                if let Some(filter) = key.typed_into(filter) {
                    self.filter(filter);
                }
            }
        }
    }
}
