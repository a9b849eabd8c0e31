//! What a list shows of a request.

use handraise::text::shorten;
use handraise::{By, Kind, QuestionResult, Status, Vote};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Asker, Presence, Record, Ruling};

const EXCERPT_CHARS: usize = 200;

/// What a list shows of a record. It is small however large the call was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// The request's id.
    pub id: String,
    /// How it stands.
    pub status: Status,
    /// The status in words, or for an answered approval the verdict.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(required))]
    pub standing: String,
    /// What it asks for.
    pub kind: Kind,
    /// Whether it was approved, as in its result. It is null for a question.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub approved: Option<bool>,
    /// The start of the first question, and the gist of an action, a plan or a last message.
    pub title: String,
    /// How many questions there are.
    pub questions: usize,
    /// The start of the answers, or of the reason for declining.
    pub outcome: String,
    /// Who settled it.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub by: Option<By>,
    /// The rule that says who may answer it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Ruling>,
    /// The votes under that rule, without the labels and the notes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub votes: Vec<Vote>,
    /// Who asked.
    pub asker: Asker,
    /// What its asker is doing.
    pub presence: Presence,
    /// Whether the settled result has reached an asker.
    pub collected: bool,
    /// Whether this answer is reused for the same call in its project.
    pub remember: bool,
    /// Whether the agent got another answer, from its host.
    pub superseded: bool,
    /// When it was asked.
    pub asked_at: Timestamp,
    /// When it was settled.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub settled_at: Option<Timestamp>,
    /// When its deadline passes.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub expires_at: Option<Timestamp>,
    /// Nothing should ring or pop up before this, since the person may be at the host's own dialog.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub quiet_until: Option<Timestamp>,
}

/// A page of summaries.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summaries {
    /// One for each request.
    pub requests: Vec<Summary>,
    /// Where the next page starts, if there is one.
    pub next_cursor: Option<String>,
    /// The ids of the requests that were left out, since the store holds them damaged.
    #[serde(default)]
    pub damaged: Vec<String>,
}

impl Summary {
    /// The summary of a record that is in hand.
    pub fn of(record: &Record) -> Self {
        let result = &record.result;
        let answered = result.answers.iter().filter(|entry| !entry.skipped);
        let files = result.attachments.iter().map(|file| file.name.clone());
        let values = Vec::from_iter(answered.map(QuestionResult::shown).chain(files)).join(" · ");
        let outcome = result.note.as_ref().filter(|_| values.is_empty());
        Self {
            id: record.id().to_owned(),
            status: result.status,
            standing: result.standing().to_owned(),
            kind: record.request.kind,
            approved: result.approved(),
            title: shorten(&record.subject(), EXCERPT_CHARS),
            questions: record.request.questions.len(),
            outcome: shorten(outcome.unwrap_or(&values), EXCERPT_CHARS),
            by: result.by.clone(),
            rule: record.rule.clone(),
            votes: result.votes.iter().map(Vote::without_text).collect(),
            asker: record.asker.clone(),
            presence: record.presence,
            collected: record.collected,
            remember: record.remember,
            superseded: record.superseded_by.is_some(),
            asked_at: record.asked_at,
            settled_at: record.settled_at,
            expires_at: record.expires_at,
            quiet_until: record.quiet_until(),
        }
    }
}
