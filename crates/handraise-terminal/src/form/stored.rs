//! Keeps a form in step with the stored draft, which other surfaces change too.

use handraise::Answer;

use super::{Delivery, Form, Mode};
use crate::view::{DraftChange, Effect};

impl Form {
    pub(super) fn save_draft(&mut self) {
        let (id, draft) = (self.record.id().to_owned(), self.stored_draft());
        let seen = std::mem::replace(&mut self.seen, draft.clone());
        let change = Box::new(DraftChange { seen, draft });
        self.effects.push(Effect::SaveDraft(id, change));
    }

    /// Storing a draft holds the deadline off, even where the draft has not changed.
    pub(super) fn hold_deadline(&mut self) {
        let is_stored = matches!(self.effects.last(), Some(Effect::SaveDraft(..)));
        let is_open = self.delivery == Delivery::Unsent && self.is_open();
        if self.record.expires_at.is_some() && is_open && !is_stored {
            self.save_draft();
        }
    }

    /// Takes the draft that was stored when the form opened, beside what was typed since.
    pub(super) fn restore(&mut self, stored: &Answer) {
        let typed = self.stored_draft();
        if !self.adopt(stored.merged(&Answer::new(), &typed)) {
            return;
        }
        if typed == Answer::new() {
            self.row = self.first_row();
            self.screen.follows_row = self.row > 0;
        } else {
            self.save_draft();
        }
        if self.is_open() {
            self.tell("Your draft is back.");
        }
    }

    /// Takes what the inbox made of the draft that was `sent`. If more was typed since, the reply to
    /// that brings it again. The person's own editor would write over it, so it is then left stored.
    pub(super) fn take_merged(&mut self, sent: &Answer, stored: Answer) {
        let is_open = self.delivery == Delivery::Unsent && self.is_open();
        let is_at_rest = *sent == self.stored_draft() && self.outside.is_none();
        if is_open && is_at_rest && self.adopt(stored) {
            self.tell("Your draft has gained changes that you made elsewhere.");
        }
    }

    /// Shows a stored draft, and says whether that changed anything.
    fn adopt(&mut self, stored: Answer) -> bool {
        let mut draft = self.draft.clone();
        draft.reload(&stored);
        self.seen = stored;
        // Enter alone must not grant by an Allow from elsewhere, nor by one for another input.
        let is_same_action = draft.edits() == self.draft.edits();
        for (index, question) in self.request().questions.iter().enumerate() {
            for option in question.granting() {
                if !(is_same_action && self.draft.is_chosen(index, option)) {
                    draft.unchoose(index, option);
                }
            }
        }
        if draft.to_stored() == self.stored_draft() {
            return false;
        }
        if let Mode::Writing { field, editor, .. } = &mut self.mode
            && draft.text(*field) != self.draft.text(*field)
        {
            editor.replace(draft.text(*field));
        }
        self.draft = draft;
        true
    }
}
