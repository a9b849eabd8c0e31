//! The row above the hints, which says what Enter is about to send.

use handraise::{Field, Kind, Progress};
use handraise_inbox::Presence;
use ratatui::text::Line;

use super::{Form, Message, Mode, OnEnter};
use crate::describe;
use crate::ui::text::{self, Page};
use crate::ui::theme;

const MESSAGE_ROWS: usize = 3;

impl Form {
    /// The message, or else what Enter is about to send. Always a row, so that nothing jumps.
    pub(super) fn status(&self, width: u16) -> Vec<Line<'static>> {
        let mut page = Page::new(width);
        let is_choosing = matches!(self.mode, Mode::Choosing) && self.is_open();
        match &self.message {
            _ if self.is_sending() => page.text("Sending…", theme::PLAIN),
            Some(Message::Problem(problem)) => page.text(problem, theme::ALERT),
            Some(Message::Info(info)) => page.text(info, theme::PLAIN),
            None if self.is_uploading => page.text("Attaching…", theme::PLAIN),
            None if self.is_settled() && self.is_writing_secret() => {
                page.text(
                    "Settled while you wrote. Your secret is not kept.",
                    theme::ALERT,
                );
            }
            None if self.is_settled() && self.is_typing() => {
                page.text(
                    "Settled while you wrote. Your text is kept as a draft.",
                    theme::ALERT,
                );
            }
            None if is_choosing && self.on_enter() == OnEnter::Send => {
                let (grants, mut summary) = (self.draft.grants(), self.summary());
                let unread = match self.request().action.is_some() && grants {
                    true => self.screen.context.rows_below(),
                    false => 0,
                };
                if unread > 0 {
                    summary = format!(
                        "{} below, unread. {summary}",
                        describe::count(unread, "line")
                    );
                }
                let style = match unread > 0 || (self.request().can_be_granted() && !grants) {
                    true => theme::ALERT,
                    false => theme::CHOSEN,
                };
                let summary = self.look.wording(&summary, style);
                page.lines.push(text::clip(summary, width.into()).into());
            }
            None if is_choosing && self.record.presence == Presence::Stopped => {
                page.text(
                    "The agent has stopped. After you answer, you get a line to paste to it.",
                    theme::SUGGESTED,
                );
            }
            None => page.lines.push(Line::default()),
        }
        page.lines.truncate(MESSAGE_ROWS);
        page.lines
    }

    fn summary(&self) -> String {
        let needs_several = (self.record.rule.as_ref()).is_some_and(|rule| rule.quorum > 1);
        let verdict = match (self.request().can_be_granted(), self.draft.grants()) {
            (false, _) => "",
            (true, false) => " (does not approve it)",
            (true, true) if needs_several => " (your vote to approve it)",
            (true, true) if self.draft.is_edited() => " (approves it with your changes)",
            (true, true) => " (approves it)",
        };
        let files = self.draft.attachments().len();
        let files = (files > 0).then(|| describe::count(files, "file"));
        let mut questions = 0..self.request().questions.len();
        if let Some(question) = questions.find(|question| self.is_amiss(*question)) {
            return format!("Not ready: Enter goes back to question {}.", question + 1);
        }
        if self.current().is_none() {
            let missing = self.draft.missing();
            let answered = self.request().questions.len() - missing;
            let answers = (answered > 0).then(|| describe::count(answered, "answer"));
            let all = Vec::from_iter(answers.into_iter().chain(files)).join(" and ");
            return match (answered, missing) {
                (0, _) if !self.can_files_answer() => "Nothing is answered yet.".to_owned(),
                (_, 0) => format!("Ready to send {all}{verdict}."),
                (_, skipped) => format!("Ready to send {all}, with {skipped} skipped{verdict}."),
            };
        }
        let chosen = self.draft.chosen(self.tab);
        if self.request().kind == Kind::Approval && chosen.is_empty() {
            return "Ready to send your words, which approve nothing.".to_owned();
        }
        let words = self.draft.has_words(self.tab).then(|| self.name_of_words());
        let parts: Vec<_> = chosen.iter().cloned().chain(words).chain(files).collect();
        format!("Ready to send: {}{verdict}", parts.join(" + "))
    }

    /// A number or a date is given as it was read, so that a misreading shows before it is sent.
    fn name_of_words(&self) -> String {
        let (question, field) = (&self.request().questions[self.tab], Field::Words(self.tab));
        let input = question.input.as_ref().filter(|_| question.takes_value());
        match input.and_then(|input| input.read(self.draft.text(field)).ok()) {
            Some(value) => value,
            None if question.secret => "your secret".to_owned(),
            None => "your words".to_owned(),
        }
    }

    /// Whether a question keeps the answer from being sent.
    fn is_amiss(&self, question: usize) -> bool {
        let is_answered = self.draft.progress(question) == Progress::Answered;
        self.draft.problem(question).is_some() || !(is_answered || self.draft.can_skip(question))
    }
}
