//! A result in words for a person, the same on every surface. Models get `next` instead.

use crate::{AskResult, Status};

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
            (status, Some(by)) => format!("{status} by {by}"),
            (status, None) => status.to_string(),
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
        let values: Vec<_> = given.map(|answer| answer.value()).collect();
        match &self.note {
            Some(reason) if values.is_empty() => reason.clone(),
            _ => values.join("; "),
        }
    }
}
