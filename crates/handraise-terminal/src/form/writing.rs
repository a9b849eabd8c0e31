//! What each input does while the editor is open.

use std::time::Instant;

use handraise::text::without_lone_line_end;
use handraise::{Field, Progress, limits};

use super::{Aim, Form, Mode, Purpose};
use crate::ui::editor::Editor;
use crate::ui::input::Key;
use crate::view::Effect;

pub(super) const REQUIRED: &str = "This question is required, so it cannot be skipped.";

impl Form {
    pub(super) fn write_words(&mut self) {
        match self.current() {
            Some(question) if question.allow_text => {
                self.write(Field::Words(self.tab), Purpose::Keep)
            }
            Some(_) => self.warn(format!(
                "This question takes only its options, but {} adds a note.",
                self.note_key()
            )),
            None => self.warn(format!(
                "Open a question to write in it, or press {} for a note on the whole.",
                self.note_key()
            )),
        }
    }

    /// Opens own words with what was typed at the options, which takes the place of an offered text.
    pub(super) fn start_words(&mut self, typed: &str) {
        self.write_words();
        if self.is_writing(Field::Words(self.tab)) && !self.has_text() {
            self.edit(|editor| editor.replace(""));
        }
        self.insert(typed);
    }

    fn insert(&mut self, text: &str) {
        let is_secret = self.is_writing_secret();
        self.edit(|editor| {
            editor.paste(if is_secret {
                without_lone_line_end(text)
            } else {
                text
            })
        });
    }

    pub(super) fn is_secret(&self, field: Field) -> bool {
        matches!(field, Field::Words(question) if self.request().questions[question].secret)
    }

    pub(super) fn is_writing_secret(&self) -> bool {
        matches!(self.mode, Mode::Writing { field, .. } if self.is_secret(field))
    }

    /// Takes the editor's text as own words, though it may only have been offered. Returns whether
    /// they will do, and else says why not.
    fn confirm_words(&mut self) -> bool {
        let tab = self.tab;
        if let Mode::Writing { editor, .. } = &self.mode {
            self.rewrite(Field::Words(tab), editor.text());
        }
        if let Some(problem) = self.draft.problem(tab) {
            self.warn(format!("Not yet: {problem}."));
        } else if !self.draft.can_skip(tab) && self.draft.progress(tab) != Progress::Answered {
            self.warn(REQUIRED);
        } else {
            return true;
        }
        false
    }

    /// Opens own words in place of the asker's catch-all option, which alone would say nothing.
    pub(super) fn write_other(&mut self) {
        let tab = self.tab;
        if self
            .current()
            .is_some_and(|question| !question.multi_select)
        {
            self.change(|draft| draft.select(tab, Vec::new()));
        }
        self.write(Field::Words(tab), Purpose::Other);
    }

    /// The `n` that opens a note may have been meant as no, so it puts the highlight in doubt.
    pub(super) fn write_note(&mut self, field: Field, initial: char) {
        if self.aim == Aim::Initial {
            self.aim = Aim::Doubtful;
        }
        let length = self.draft.text(field).len();
        self.write(field, Purpose::Note { initial, length });
    }

    /// Where `n` says no, no letter opens a note.
    pub(super) fn note_key(&self) -> char {
        if self.request().can_be_granted() || self.n_says_no() {
            '+'
        } else {
            'n'
        }
    }

    pub(super) fn edit(&mut self, edit: impl FnOnce(&mut Editor)) {
        if let Mode::Writing { field, editor, .. } = &mut self.mode {
            let before = editor.text();
            edit(editor);
            let (field, text) = (*field, editor.text());
            // A key that only moves the cursor must not take an offered text.
            if text != before {
                self.rewrite(field, text);
            }
        }
    }

    fn rewrite(&mut self, field: Field, text: String) {
        // Text that has not changed must not end a skip, or take a choice back.
        if text == self.draft.text(field) {
            return;
        }
        let is_reason = matches!(
            self.mode,
            Mode::Writing {
                purpose: Purpose::Deny(_),
                ..
            }
        );
        self.change(|draft| {
            // Own words are drawn as one more radio button, so to start them is to pick that one.
            if let Field::Words(question) = field
                && !is_reason
                && draft.text(field).is_empty()
                && !draft.request().questions[question].multi_select
            {
                draft.clear(question);
            }
            draft.write(field, text);
        });
    }

    pub(super) fn edit_outside(&mut self) {
        if self.is_writing_secret() {
            self.warn("A secret is typed or pasted here, since an editor would put it in a file.");
        } else if let Mode::Writing { field, editor, .. } = &self.mode {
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
            Some(field) => self.rewrite(field, text),
            None => {}
        }
    }

    pub(super) fn is_writing(&self, wanted: Field) -> bool {
        matches!(self.mode, Mode::Writing { field, .. } if field == wanted)
    }

    pub(super) fn paste(&mut self, text: &str) {
        if self.stored_draft().size() + text.len() > limits::ANSWER_BYTES {
            return self.warn("Not pasted: an answer holds at most 1 MiB.");
        }
        let is_open = self.is_open();
        match &mut self.mode {
            Mode::Filtering(filter) => {
                let filter = format!("{filter}{}", text.trim());
                self.filter(filter);
            }
            // A terminal may part the paths of several dragged files with line ends.
            Mode::Attaching(editor) => editor.paste(&text.replace(['\r', '\n'], " ")),
            Mode::Choosing if is_open => self.start_words(text),
            _ => self.insert(text),
        }
    }

    pub(super) fn press_writing(&mut self, key: Key, at: Instant) {
        let ends_words = matches!(
            self.mode,
            Mode::Writing {
                field: Field::Words(_),
                purpose: Purpose::Keep | Purpose::Other,
                ..
            }
        );
        if key == Key::Enter && ends_words && self.is_open() && !self.confirm_words() {
            return;
        }
        let Mode::Writing {
            field,
            editor,
            purpose,
        } = &self.mode
        else {
            return;
        };
        let is_words = matches!(field, Field::Words(_));
        let moves_tab = is_words && self.has_tabs();
        match key {
            Key::Enter | Key::Esc | Key::Tab | Key::BackTab if !self.is_open() => {
                self.show(Mode::Choosing)
            }
            Key::Enter if *purpose == Purpose::Decline => self.show(Mode::Declining),
            Key::Enter if let Purpose::Deny(initial) = *purpose => {
                self.finish_denying(*field, initial, at)
            }
            Key::Enter
                if let Purpose::Note {
                    initial: initial @ ('n' | 'N'),
                    length,
                } = *purpose =>
            {
                self.finish_note(*field, initial, length)
            }
            Key::Enter if *purpose == Purpose::Yes && !editor.is_empty() => {
                self.finish_yes(*field, at)
            }
            Key::Enter
                if *purpose == Purpose::Other && self.draft.text(*field).trim().is_empty() =>
            {
                self.warn("This option needs your own words. Esc goes back to the others.")
            }
            Key::Tab if let Field::Input(value) = *field => self.turn_value(value, 1),
            Key::BackTab if let Field::Input(value) = *field => self.turn_value(value, -1),
            Key::Enter | Key::Esc if matches!(field, Field::Input(_)) => self.finish_editing(),
            Key::Enter | Key::Tab if moves_tab => self.turn_tab(1),
            Key::BackTab if moves_tab => self.turn_tab(-1),
            Key::Right if moves_tab && editor.is_empty() => self.turn_tab(1),
            Key::Left if moves_tab && editor.is_empty() => self.turn_tab(-1),
            Key::Enter | Key::Esc | Key::Tab | Key::BackTab => {
                let is_left_empty = editor.is_empty();
                self.mode = Mode::Choosing;
                if is_left_empty {
                    if is_words {
                        self.highlight(self.first_row());
                    }
                    self.aim = Aim::Doubtful;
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
