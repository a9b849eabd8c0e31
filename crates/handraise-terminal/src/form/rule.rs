//! What a request's rule does to its form: the tally, and a page to read for one who has no vote.

use handraise_inbox::Record;
use jiff::Timestamp;
use ratatui::text::Line;

use super::{Form, Mode, pages};
use crate::describe;
use crate::ui::text::Page;
use crate::ui::theme;

const HEADER_ROWS: usize = 3;

impl Form {
    /// Whether the person may answer it now. Otherwise the form is only there to be read.
    pub(super) fn is_open(&self) -> bool {
        !self.is_settled() && !self.is_barred()
    }

    /// Whether its rule keeps the person from answering, as it does once they have voted.
    pub(super) fn is_barred(&self) -> bool {
        !self.is_sending() && !self.viewer.may_answer(&self.record)
    }

    /// Moves the form's time on. Returns whether an escalation has just let the person in.
    pub(crate) fn advance(&mut self, now: Timestamp) -> bool {
        let was_barred = self.is_barred();
        self.viewer.now = now;
        let has_opened = was_barred && !self.is_barred();
        if has_opened && matches!(self.mode, Mode::Choosing) {
            self.open_tab(0);
        }
        has_opened
    }

    /// The rule for the header, which does not scroll and so must leave room for the options.
    pub(super) fn rule_rows(&self, width: u16) -> Vec<Line<'static>> {
        let mut page = Page::new(width);
        write_rule(&mut page, &self.record, self.viewer.now);
        if page.lines.len() > HEADER_ROWS {
            page.lines.truncate(HEADER_ROWS - 1);
            page.text("… v reads the rest.", theme::SUGGESTED);
        }
        page.lines
    }

    /// What shows in place of the options.
    pub(super) fn write_refusal(&self, page: &mut Page) {
        if let Some(refusal) = self.viewer.refusal(&self.record) {
            page.text(&refusal, theme::SUGGESTED);
        }
        pages::write_request(page, &self.record, self.viewer.now);
    }
}

pub(super) fn write_rule(page: &mut Page, record: &Record, now: Timestamp) {
    if let Some(rule) = describe::rule(record, now) {
        page.text(&rule, theme::PLAIN);
    }
}
