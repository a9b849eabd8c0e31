//! A request and its result in words for a person, the same on every surface. Models get `next` instead.

use crate::text::{fenced, printable_line, shorten};
use crate::{Action, AskResult, Kind, Request, Status};

/// Beside an action's gist, a question gets this much room.
const QUESTION_CHARS: usize = 60;
/// This much of a last message or a plan stands for the whole.
const OPENING_CHARS: usize = 200;

impl Request {
    /// What names it in a list: its first question, and its [`gist`](Self::gist). It is not yet safe
    /// for a terminal.
    pub fn subject(&self) -> String {
        let question = match self.kind {
            Kind::Turn => "Turn ended",
            _ => self.questions.first().map_or("", |first| &first.question),
        };
        match self.gist() {
            None => question.to_owned(),
            Some(gist) if self.action.iter().any(|it| question == it.question()) => gist,
            Some(gist) => format!("{} · {gist}", shorten(question, QUESTION_CHARS)),
        }
    }

    /// What it is about, on one line, where its question does not say: the gist of its action, or
    /// the start of an ended turn's last message or of a host's plan.
    pub fn gist(&self) -> Option<String> {
        if let Some(action) = &self.action {
            return Some(action.gist());
        }
        let is_plan = self.kind == Kind::Approval && self.host_stop.is_some();
        let text = (self.context.as_deref()).filter(|_| is_plan || self.kind == Kind::Turn)?;
        let is_heading_mark = |word: &str| word.bytes().all(|byte| byte == b'#');
        let words = text.split_whitespace().filter(|it| !is_heading_mark(it));
        let words: Vec<_> = words.take(OPENING_CHARS).collect();
        Some(printable_line(&shorten(&words.join(" "), OPENING_CHARS)))
    }

    /// What an answer and a decline do, where a person could not tell from the question.
    pub fn advice(&self) -> Option<&'static str> {
        (self.kind == Kind::Turn)
            .then_some("A reply makes the agent go on, and declining lets it rest.")
    }

    /// Ends the context with a copy of the action, for front ends that know of no actions.
    #[must_use]
    pub fn with_action_in_context(mut self) -> Self {
        if let Some(action) = &self.action {
            let parts = self.context.take().into_iter();
            let parts: Vec<_> = parts.chain([fenced(&action.to_plain_text())]).collect();
            self.context = Some(parts.join("\n\n"));
        }
        self
    }

    /// The context for a surface that shows the action itself, and so without such a copy.
    pub fn context_beside_action(&self) -> Option<&str> {
        let context = self.context.as_deref()?;
        let without_copy = |action: &Action| context.strip_suffix(&fenced(&action.to_plain_text()));
        // To draw an action may take a diff, which only a context that ends in a fence is worth.
        let action = self.action.as_ref().filter(|_| context.ends_with("```"));
        match action.and_then(without_copy) {
            Some(rest) => Some(rest.trim_end()).filter(|rest| !rest.is_empty()),
            None => Some(context),
        }
    }
}

impl AskResult {
    /// What became of the request, to follow "it was": `declined by owner via web`.
    pub fn outcome(&self) -> String {
        // People commit the log, which holds these words. Changing them would rewrite its past.
        match (self.status, &self.by) {
            (Status::Defaulted, _) => "defaulted to the recommended options by its deadline".into(),
            (Status::Expired, _) => "ended by its deadline, unanswered".into(),
            (Status::Remembered, Some(by)) => {
                let at = by.at.as_deref().unwrap_or("an earlier time");
                format!("remembered from the answer of {by} at {at}")
            }
            (_, Some(by)) => format!("{} by {by}", self.standing()),
            (_, None) => self.standing().to_owned(),
        }
    }

    /// The status, or for an answered approval the verdict: `approved` or `denied`.
    pub fn standing(&self) -> &'static str {
        match self.edited_input() {
            Some(_) => "approved with changes",
            None if self.is_approved() => "approved",
            None if self.is_denied() => "denied",
            None => self.status.as_str(),
        }
    }

    /// The [`outcome`](Self::outcome) as a heading, short enough for a narrow screen.
    pub fn headline(&self) -> String {
        let mut headline = match (self.status, &self.by) {
            (Status::Defaulted, _) => "the deadline took the recommended options".into(),
            (Status::Expired, _) => "expired at its deadline".into(),
            (Status::Remembered, Some(by)) => format!("reused the remembered answer of {by}"),
            _ => self.outcome(),
        };
        headline[..1].make_ascii_uppercase();
        headline
    }

    /// All that was answered, or else the reason for declining. It is not yet safe for a terminal.
    pub fn summary(&self) -> String {
        let given = self.answers.iter().filter(|answer| !answer.skipped);
        let files = self.attachments.iter().map(ToString::to_string);
        let values: Vec<_> = given.map(|answer| answer.shown()).chain(files).collect();
        match &self.note {
            Some(reason) if values.is_empty() => reason.clone(),
            _ => values.join("; "),
        }
    }
}
