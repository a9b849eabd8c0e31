//! The row above the hints, which says what Enter is about to send.

use handraise::Kind;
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
        let is_choosing = matches!(self.mode, Mode::Choosing) && !self.is_settled();
        match &self.message {
            _ if self.is_sending() => page.text("Sending…", theme::PLAIN),
            Some(Message::Problem(problem)) => page.text(problem, theme::ALERT),
            Some(Message::Info(info)) => page.text(info, theme::PLAIN),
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
        let verdict = match (self.request().can_be_granted(), self.draft.grants()) {
            (false, _) => "",
            (true, false) => " (does not approve it)",
            (true, true) if self.draft.is_edited() => " (approves it with your changes)",
            (true, true) => " (approves it)",
        };
        if self.current().is_none() {
            let missing = self.draft.missing();
            let answered = self.request().questions.len() - missing;
            return match (answered, missing) {
                (0, _) => "Nothing is answered yet.".to_owned(),
                (_, 0) => format!(
                    "Ready to send {}{verdict}.",
                    describe::count(answered, "answer")
                ),
                (_, skipped) => format!(
                    "Ready to send {}, with {skipped} skipped{verdict}.",
                    describe::count(answered, "answer")
                ),
            };
        }
        let chosen = self.draft.chosen(self.tab);
        if self.request().kind == Kind::Approval && chosen.is_empty() {
            return "Ready to send your words, which approve nothing.".to_owned();
        }
        let words = self.draft.has_words(self.tab).then_some("your words");
        let parts: Vec<_> = chosen.iter().map(String::as_str).chain(words).collect();
        format!("Ready to send: {}{verdict}", parts.join(" + "))
    }
}
