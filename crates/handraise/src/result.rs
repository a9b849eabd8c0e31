//! What the asker gets back.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};

use crate::answer::written;
use crate::approval::DENY;
use crate::{
    Answer, ApprovedAction, Attachment, By, Call, CheckedAnswer, Decider, Kind, Mode, Question,
    QuestionAnswer, Request, Via, Vote, next,
};

/// What an asker gets back: what was decided, and by whom.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Result))]
#[non_exhaustive]
pub struct AskResult {
    /// The request's id.
    pub id: String,
    /// How the request stands.
    pub status: Status,
    /// Only an approval has this. It is true when a person chose a granting option with no own
    /// words beside it, though a note is fine. With several questions, each that has a granting
    /// option needs one chosen and no other beside it, and Deny or own words anywhere deny the
    /// whole. It is null while pending and where no option grants, and otherwise false.
    #[serde(
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<bool>))]
    pub(crate) approved: OnApprovals<bool>,
    /// Only an approval has this. It holds all that the person wrote: own words, notes, or the
    /// reason for declining. It is null if they wrote nothing.
    #[serde(
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub(crate) reason: OnApprovals<String>,
    /// Only an approval has this. It is just what was approved, and is null unless an action was.
    #[serde(
        default,
        deserialize_with = "present",
        skip_serializing_if = "Option::is_none"
    )]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<ApprovedAction>))]
    pub(crate) action: OnApprovals<Box<ApprovedAction>>,
    /// One entry for each question, in order. It is empty if there is no answer.
    pub answers: Vec<QuestionResult>,
    /// The text that answers a call of the `simple` mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// A note on the whole, or the reason for declining.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub note: Option<String>,
    /// The pictures and other files of the answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// Who decided. It is null while the request is pending.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub by: Option<By>,
    /// On an approval under a rule, every vote so far, first to last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub votes: Vec<Vote>,
    /// What handraise changed, guessed or ignored in the call. It lists the first 20, and counts
    /// the rest.
    pub repairs: Vec<String>,
    /// What happened and what to do now, for a model.
    pub next: String,
    /// This result in the asker's dialect, when one was named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dialect: Option<String>,
}

/// A field that the result of a question lacks, and that may be null in that of an approval.
type OnApprovals<T> = Option<Option<T>>;

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// The part of a result that is about one question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct QuestionResult {
    /// The question's id.
    pub id: String,
    /// The question's text.
    pub question: String,
    /// The chosen labels, in option order.
    pub selected: Vec<String>,
    /// The person's own words. A secret is here only for the program that asked, and only once.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub text: Option<String>,
    /// Whether the person gave a secret.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
    /// For a model, the private file that holds the secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// A note on this question.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub note: Option<String>,
    /// Whether the person left it unanswered.
    pub skipped: bool,
    /// For an answered question with `assume`, how the answer compares with what was assumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumption: Option<Assumption>,
}

/// How a request stands. Once it is no longer pending, it never changes again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// Nobody has answered yet.
    Pending,
    /// A person answered at least one question.
    Answered,
    /// A person gave this answer earlier and chose to have it reused.
    Remembered,
    /// The user's own deadline took the recommended options.
    Defaulted,
    /// A person chose not to answer.
    Declined,
    /// The asker took it back.
    Withdrawn,
    /// A deadline passed.
    Expired,
}

/// Whether an asker that went on without waiting assumed rightly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Assumption {
    /// The answer is just the assumed value, with no note on it or on the whole.
    Held,
    /// The answer differs, or has a note.
    Overturned,
}

/// What became of a request. Each variant fixes its status and its kind of decider, so that a
/// timer or a memory cannot pass for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "the variants are those of `Status`, the fields those of `By`"
)]
pub enum Outcome {
    Pending,
    Answered {
        answer: CheckedAnswer,
        name: String,
        via: Via,
    },
    Remembered {
        answer: CheckedAnswer,
        name: String,
        via: Via,
        at: String,
    },
    Defaulted {
        answer: CheckedAnswer,
    },
    Declined {
        reason: Option<String>,
        name: String,
        via: Via,
    },
    Withdrawn {
        agent: String,
    },
    Expired,
}

impl AskResult {
    /// The result of `call`, whose request has this id and this outcome.
    pub fn new(id: impl Into<String>, call: &Call, outcome: Outcome) -> Self {
        let by = |kind, name, via| Some(By::new(kind, name, via));
        let deadline = || by(Decider::Policy, "deadline".to_owned(), None);
        let (status, by, answer, reason) = match outcome {
            Outcome::Pending => (Status::Pending, None, None, None),
            Outcome::Answered { answer, name, via } => (
                Status::Answered,
                by(Decider::Person, name, Some(via)),
                Some(answer),
                None,
            ),
            Outcome::Remembered {
                answer,
                name,
                via,
                at,
            } => {
                let mut by = By::new(Decider::Memory, name, Some(via));
                by.at = Some(at);
                (Status::Remembered, Some(by), Some(answer), None)
            }
            Outcome::Defaulted { answer } => (Status::Defaulted, deadline(), Some(answer), None),
            Outcome::Declined { reason, name, via } => (
                Status::Declined,
                by(Decider::Person, name, Some(via)),
                None,
                reason,
            ),
            Outcome::Withdrawn { agent } => (
                Status::Withdrawn,
                by(Decider::Agent, agent, None),
                None,
                None,
            ),
            Outcome::Expired => (Status::Expired, deadline(), None, None),
        };
        let answer = answer.as_ref().map(CheckedAnswer::as_answer);
        let note = written(
            answer
                .and_then(|answer| answer.note.as_deref())
                .or(reason.as_deref()),
        );
        let entries = answer.map_or(&[][..], |answer| &answer.answers);
        let answers: Vec<_> = (call.request.questions.iter().zip(entries))
            .map(|(question, entry)| {
                let assumption = match status {
                    Status::Answered | Status::Remembered => judge(question, entry, note.is_some()),
                    _ => None,
                };
                QuestionResult {
                    id: question.id.clone(),
                    question: question.question.clone(),
                    selected: entry.selected.clone(),
                    text: entry.text.clone(),
                    secret: question.secret && entry.text.is_some(),
                    file: None,
                    note: entry.note.clone(),
                    skipped: entry.is_skipped(),
                    assumption,
                }
            })
            .collect();
        let simple = answers
            .first()
            .filter(|_| call.request.mode == Mode::Simple);
        let mut result = Self {
            id: id.into(),
            status,
            approved: None,
            reason: None,
            action: None,
            answer: simple.and_then(|entry| entry.text.clone()),
            answers,
            note,
            attachments: answer.map_or_else(Vec::new, |answer| answer.attachments.clone()),
            by,
            votes: Vec::new(),
            repairs: call.repairs.clone(),
            next: String::new(),
            dialect: None,
        };
        if call.request.kind == Kind::Approval {
            let edited = answer.and_then(|answer| answer.input.as_ref()?.as_object());
            result.decide(&call.request, edited.cloned());
        }
        result.reword(&call.request);
        result
    }

    /// Makes `next` say what the other fields now hold.
    pub(crate) fn reword(&mut self, request: &Request) {
        self.next = next::sentence(request, self);
    }

    /// Whether a person, just now, chose `label` on the question `id`. A memory and a deadline never
    /// pass it, and on an approval neither does a choice that own words took back. To gate an
    /// action, use [`is_approved`](Self::is_approved).
    pub fn person_chose(&self, id: &str, label: &str) -> bool {
        let is_taken_back = |entry: &QuestionResult| {
            self.approved.is_some() && entry.text.is_some() && label != DENY
        };
        let chosen = |entry: &QuestionResult| {
            entry.id == id && entry.selected.iter().any(|l| l == label) && !is_taken_back(entry)
        };
        self.status == Status::Answered && self.answers.iter().any(chosen)
    }

    /// The answer that this result holds.
    pub fn to_answer(&self) -> Answer {
        let entry = |entry: &QuestionResult| QuestionAnswer {
            id: entry.id.clone(),
            selected: entry.selected.clone(),
            text: entry.text.clone(),
            note: entry.note.clone(),
            skipped_text: None,
        };
        Answer {
            answers: self.answers.iter().map(entry).collect(),
            note: self.note.clone(),
            input: self.edited_input().cloned().map(Into::into),
            attachments: self.attachments.clone(),
            ..Answer::new()
        }
    }
}

fn judge(
    question: &Question,
    entry: &QuestionAnswer,
    noted_as_a_whole: bool,
) -> Option<Assumption> {
    let assumed = question.assume.as_deref().filter(|_| !entry.is_skipped())?;
    let same = match &entry.text {
        Some(text) => entry.selected.is_empty() && text.trim() == assumed,
        None => entry.selected.join(", ") == assumed,
    };
    let held = same && entry.note.is_none() && !noted_as_a_whole;
    Some(if held {
        Assumption::Held
    } else {
        Assumption::Overturned
    })
}

impl QuestionResult {
    /// The chosen labels, then the text.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.selected.iter().chain(&self.text).map(String::as_str)
    }

    /// The chosen labels, then the text, joined by commas.
    pub fn value(&self) -> String {
        self.values().collect::<Vec<_>>().join(", ")
    }
}

impl Status {
    /// Every status.
    pub const ALL: &[Self] = &[
        Self::Pending,
        Self::Answered,
        Self::Remembered,
        Self::Defaulted,
        Self::Declined,
        Self::Withdrawn,
        Self::Expired,
    ];

    /// The name that it has in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Answered => "answered",
            Self::Remembered => "remembered",
            Self::Defaulted => "defaulted",
            Self::Declined => "declined",
            Self::Withdrawn => "withdrawn",
            Self::Expired => "expired",
        }
    }

    /// Whether it is final.
    pub fn is_settled(self) -> bool {
        self != Self::Pending
    }
}

impl std::str::FromStr for Status {
    type Err = crate::UnknownName;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        crate::UnknownName::find("status", name, Self::ALL, Self::as_str)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
