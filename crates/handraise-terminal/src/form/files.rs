//! Naming, opening, attaching and removing files.

use handraise::{Attachment, Progress};

use super::{Aim, Form, Mode};
use crate::ui::editor::Editor;
use crate::ui::input::Key;
use crate::ui::text::{Margin, Page};
use crate::ui::theme;
use crate::view::{Effect, SavedFile};

impl Form {
    /// Names files, each with its path once it has been opened.
    pub(super) fn write_files<'a>(
        &self,
        page: &mut Page,
        margin: &Margin,
        label: &str,
        files: impl IntoIterator<Item = &'a Attachment>,
    ) {
        for file in files {
            page.text_in(margin, &format!("{label}: {file}"), theme::PLAIN);
            // With no margin, a path that wraps can still be selected in one piece.
            if let Some(path) = self.saved.get(&file.id) {
                page.text(&path.display().to_string(), theme::CODE);
            }
        }
    }

    /// The asker's files that are named on the screen, and those of a settled answer.
    fn files(&self) -> Vec<&Attachment> {
        match self.current() {
            _ if !self.is_open() => self.record.files().collect(),
            Some(question) => (self.request().attachments.iter())
                .chain(question.options.iter().flat_map(|it| &it.attachments))
                .collect(),
            None => Vec::new(),
        }
    }

    pub(super) fn has_files(&self) -> bool {
        !self.files().is_empty()
    }

    pub(super) fn open_files(&mut self) {
        let files = self.files().into_iter().cloned().collect();
        self.effects
            .push(Effect::Open(self.record.id().to_owned(), files));
        self.tell("Opening…");
    }

    pub(super) fn take_opened(&mut self, saved: Vec<SavedFile>, outcome: Result<&str, String>) {
        self.saved
            .extend(saved.into_iter().map(|file| (file.id, file.path)));
        match outcome {
            Ok(outcome) => self.tell(outcome),
            Err(why) => self.warn(why),
        }
    }

    pub(super) fn start_attaching(&mut self) {
        let editor = Editor::new("", "Type its path, or drag it into this window");
        self.mode = Mode::Attaching(Box::new(editor));
    }

    /// The path stays until its file has arrived, so that a slip in it can be mended.
    pub(super) fn press_attaching(&mut self, key: Key) {
        let Mode::Attaching(editor) = &mut self.mode else {
            return;
        };
        match key {
            Key::Enter if self.is_uploading => {}
            Key::Enter if !editor.text().trim().is_empty() => {
                self.is_uploading = true;
                self.effects.push(Effect::Attach {
                    id: self.record.id().to_owned(),
                    paths: editor.text(),
                    attached: self.draft.attachments().to_vec(),
                });
            }
            Key::Enter | Key::Esc => self.mode = Mode::Choosing,
            _ => editor.press(key),
        }
    }

    pub(super) fn take_attached(&mut self, files: Result<Vec<Attachment>, String>) {
        self.is_uploading = false;
        let attached = files.and_then(|files| {
            self.change(|draft| files.into_iter().try_for_each(|file| draft.attach(file)))
                .map_err(|error| format!("Not attached: {error}."))
        });
        match attached {
            Ok(()) if matches!(self.mode, Mode::Attaching(_)) => self.mode = Mode::Choosing,
            Ok(()) => {}
            Err(why) => self.warn(why),
        }
    }

    pub(super) fn press_detaching(&mut self, index: usize, key: Key) {
        let files = self.draft.attachments();
        // Another surface may have removed files meanwhile.
        let (count, id) = (files.len(), files.get(index).map(|file| file.id.clone()));
        self.mode = match (key, id) {
            (Key::Up | Key::Char('k'), Some(_)) => Mode::Detaching((index + count - 1) % count),
            (Key::Down | Key::Char('j'), Some(_)) => Mode::Detaching((index + 1) % count),
            (Key::Enter, Some(id)) => {
                self.change(|draft| draft.detach(&id));
                Mode::Choosing
            }
            _ => Mode::Choosing,
        };
    }

    /// Whether the attached files would do with every question left out.
    pub(super) fn can_files_answer(&self) -> bool {
        !self.draft.attachments().is_empty() && self.request().takes_files_alone()
    }

    /// Whether the only question is to go with files alone: it was skipped, or has nothing to
    /// choose and nothing written.
    pub(super) fn are_files_the_answer(&self) -> bool {
        if self.has_tabs() || !self.can_files_answer() {
            return false;
        }
        match self.draft.progress(0) {
            Progress::Skipped => self.aim == Aim::Initial,
            Progress::Open => {
                self.rows() == [0] && self.is_on_words() && self.draft.offered(0).is_none()
            }
            Progress::Answered => false,
        }
    }
}
