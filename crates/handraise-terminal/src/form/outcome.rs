//! What the form's main pane says once the request is settled.

use handraise::{Answer, Status};

use super::Form;
use super::pages::{write_entry, write_note, write_section};
use super::rule::write_rule;
use crate::describe;
use crate::ui::text::{Margin, Page};
use crate::ui::{action, theme};

impl Form {
    pub(super) fn write_outcome(&self, page: &mut Page) {
        let record = &self.record;
        let (sign, style) = describe::verdict(record).unwrap_or(("", theme::STRONG));
        page.text(&format!("{sign}{}", describe::headline(record)), style);
        write_rule(page, record, self.viewer.now);
        if let Some(warning) = describe::lost_race(record) {
            page.text(&warning, theme::ALERT);
        }
        if let Some(line) = describe::line_to_paste(record) {
            page.gap();
            page.text("The agent has stopped. Paste this to it:", theme::SUGGESTED);
            page.text(&line, theme::STRONG);
        }
        page.gap();
        let edited = record.result.edited_action();
        if let Some(shown) = edited.as_ref().or(record.request.action.as_ref()) {
            action::render(page, shown);
            page.gap();
        }
        let answer = describe::given(record);
        self.write_files(page, &Margin::indent(0), "File", record.request.files());
        for (index, question) in self.request().questions.iter().enumerate() {
            let Some(result) = record.result.answers.get(index) else {
                page.wording(&question.question, theme::PLAIN);
                continue;
            };
            write_entry(page, question, answer.get(&question.id));
            if let Some(judged) = result.assumption {
                page.text_in(
                    &Margin::indent(2),
                    &describe::assumption(question, judged),
                    theme::SUGGESTED,
                );
            }
        }
        let label = if record.status() == Status::Declined {
            "  Reason: "
        } else {
            "  Note on the whole: "
        };
        write_note(page, label, answer.note.as_deref().unwrap_or_default());
        self.write_files(page, &Margin::indent(2), "Attached", &answer.attachments);
        if record.remember {
            page.text_in(
                &Margin::indent(2),
                "Remembered for this project",
                theme::PLAIN,
            );
        }
        if self.has_draft() && !self.is_typing() {
            write_section(page, "Your draft, which was not sent");
            self.write_draft(page, &self.stored_draft());
        }
        if self.shows_result {
            write_section(page, &format!("What {} gets", record.asker.agent));
            let json = serde_json::to_string_pretty(&record.result).unwrap_or_default();
            page.text(&json, theme::PLAIN);
        }
    }

    fn write_draft(&self, page: &mut Page, draft: &Answer) {
        for question in &self.request().questions {
            if let Some(entry) = draft.get(&question.id) {
                write_entry(page, question, Some(entry));
                let set_aside = entry.skipped_text.as_deref().unwrap_or_default();
                write_note(page, "  Your words: ", set_aside);
            }
        }
        write_note(
            page,
            "  Note on the whole: ",
            draft.note.as_deref().unwrap_or_default(),
        );
        self.write_files(page, &Margin::indent(2), "Attached", &draft.attachments);
        for (key, text) in &draft.edits {
            write_note(page, "  Changed: ", &format!("{key} = {text}"));
        }
    }
}
