//! The votes on an approval that an inbox has put under a rule.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::printable_line;
use crate::{AskResult, Decider, Request};

/// One person's say on an approval under a rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Vote {
    /// The voter's name.
    pub name: String,
    /// Where the person voted, in the same words as a result's `by.via`.
    pub via: String,
    /// Whether the person granted it. A denial and a decline do not.
    pub approved: bool,
    /// When it was cast, in RFC 3339.
    #[cfg_attr(feature = "openapi", schema(format = DateTime))]
    pub at: String,
    /// The labels that the person chose. Among several questions each follows its question's id, as
    /// in `q2: Yes`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selected: Vec<String>,
    /// What the person wrote with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Vote {
    /// The vote of the person whose answer or decline gives `result`. None if no person decided it.
    pub fn cast_in(result: &AskResult, at: String) -> Option<Self> {
        let by = result.by.as_ref().filter(|by| by.kind == Decider::Person)?;
        let chosen = result.answers.iter().flat_map(|entry| {
            (entry.selected.iter()).map(|label| match result.answers.len() {
                1 => label.clone(),
                _ => format!("{}: {label}", entry.id),
            })
        });
        Some(Self {
            name: by.name.clone(),
            via: by.via_name()?.to_owned(),
            approved: result.is_approved(),
            at,
            selected: chosen.collect(),
            note: result.reason().map(str::to_owned),
        })
    }

    /// The vote without what the asker and the person wrote.
    #[must_use]
    pub fn without_text(&self) -> Self {
        Self {
            selected: Vec::new(),
            note: None,
            ..self.clone()
        }
    }
}

impl AskResult {
    /// Sets the votes, and has `next` tell a model of them.
    pub fn set_votes(&mut self, request: &Request, votes: Vec<Vote>) {
        self.votes = votes;
        self.reword(request);
    }
}

/// As in `ada allowed via slack`, safe for a terminal.
impl fmt::Display for Vote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.approved {
            true => "allowed",
            false => "did not allow",
        };
        let [name, via] = [&self.name, &self.via].map(|text| printable_line(text));
        write!(f, "{name} {verdict} via {via}")
    }
}
