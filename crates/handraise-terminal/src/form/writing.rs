//! What each input does while the editor is open.

use handraise::limits;

use super::sheet::Field;
use super::{Form, Mode};
use crate::ui::input::Key;
use crate::view::Effect;

impl Form {
    pub(super) fn write_words(&mut self) {
        match self.current() {
            Some((question, _)) if question.allow_text => self.write(Field::Words(self.tab), false),
            Some(_) => self.warn("This question takes only its options, but n adds a note."),
            None => {
                self.warn("Open a question to write in it, or press n for a note on the whole.")
            }
        }
    }

    pub(super) fn edit_outside(&mut self) {
        if let Mode::Writing { field, editor, .. } = &self.mode {
            self.outside = Some(*field);
            self.effects.push(Effect::EditOutside {
                text: editor.text(),
            });
        }
    }

    /// The form may have left that text meanwhile, as it does when the request is settled.
    pub(super) fn take_edited(&mut self, text: String) {
        match self.outside {
            Some(field) if self.is_writing(field) => self.edit(|editor| editor.replace(&text)),
            Some(field) => self.change(|sheet, request| sheet.write(request, field, text)),
            None => {}
        }
    }

    pub(super) fn is_writing(&self, wanted: Field) -> bool {
        matches!(self.mode, Mode::Writing { field, .. } if field == wanted)
    }

    pub(super) fn paste(&mut self, text: &str) {
        if self.draft().size() + text.len() > limits::ANSWER_BYTES {
            return self.warn("Not pasted: an answer holds at most 1 MiB.");
        }
        match &self.mode {
            Mode::Filtering(filter) => self.filter(format!("{filter}{}", text.trim())),
            Mode::Choosing if !self.is_settled() => self.write_words(),
            _ => {}
        }
        self.edit(|editor| editor.paste(text));
    }

    pub(super) fn press_writing(&mut self, key: Key) {
        let Mode::Writing {
            field,
            editor,
            to_decline,
        } = &self.mode
        else {
            return;
        };
        let is_words = matches!(field, Field::Words(_));
        let moves_tab = is_words && self.has_tabs();
        match key {
            Key::Enter | Key::Esc | Key::Tab | Key::BackTab if self.is_settled() => {
                self.show(Mode::Choosing)
            }
            Key::Enter if *to_decline => self.show(Mode::Declining),
            Key::Enter | Key::Tab if moves_tab => self.turn_tab(1),
            Key::BackTab if moves_tab => self.turn_tab(-1),
            Key::Right if moves_tab && editor.is_empty() => self.turn_tab(1),
            Key::Left if moves_tab && editor.is_empty() => self.turn_tab(-1),
            Key::Enter | Key::Esc | Key::Tab | Key::BackTab => {
                let is_left_empty = is_words && editor.is_empty();
                self.mode = Mode::Choosing;
                if is_left_empty {
                    self.highlight(self.first_row());
                }
            }
            Key::Up
                if is_words && self.row > 0 && editor.is_on_first_row() && !self.is_settled() =>
            {
                self.mode = Mode::Choosing;
                self.step(-1);
            }
            Key::PageUp => self.turn_page(-1),
            Key::PageDown => self.turn_page(1),
            Key::Ctrl('g') => self.edit_outside(),
            _ => self.edit(|editor| editor.press(key)),
        }
    }
}
