//! What a person gives.

use std::collections::BTreeMap;
use std::io::Read;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::reader::encoding::{self, DecodeError};
use crate::text::{excerpt, is_blank, printable};
use crate::{Attachment, AttachmentError, InputError, attachment, limits};

/// What a person sends for a request. Apart from its files, it may have 1 MiB.
///
/// An answer that does not fit is refused, and its request stays pending. That happens if it has an
/// unknown field, id or label, two labels on a single choice, or nothing but notes. It also happens
/// if its text is not allowed or does not fit, or if it skips a required question.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(examples(json!({"answers": [{"id": "db", "selected": ["SQLite"], "note": "for now"}]}))))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Answer {
    /// One entry for each question that is answered. A question that is left out is skipped.
    #[serde(default)]
    pub answers: Vec<QuestionAnswer>,
    /// A note on the whole answer.
    #[serde(default)]
    pub note: Option<String>,
    /// Whether to give this answer again when the same call comes from the same project. The
    /// default is false.
    #[serde(default)]
    pub remember: bool,
    /// For an approval with an editable action, this is the whole input with the person's changes.
    /// An answer that does not grant is taken without its changes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub input: Option<Value>,
    /// Changes to single values of the action's input, as a person would type them: `{"cents":
    /// "250"}`. Text is taken as it stands, and anything else is read as JSON. A draft keeps
    /// half-typed values here.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub edits: BTreeMap<String, String>,
    /// Pictures and other files. They can be the whole answer if a question takes own words that
    /// have no `input` and are no secret, unless it is an approval or a question is required.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        with = "attachment::sent"
    )]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<attachment::sent::SentAttachment>))]
    pub attachments: Vec<Attachment>,
}

/// The part of an answer that is about one question.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "openapi",
    derive(utoipa::ToSchema),
    serde(deny_unknown_fields)
)]
#[serde(try_from = "WrittenAnswer")]
#[non_exhaustive]
pub struct QuestionAnswer {
    /// The question's id.
    pub id: String,
    /// The chosen labels.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<String>>))]
    pub selected: Vec<String>,
    /// The person's own words. They can stand beside chosen labels, but on an approval they deny.
    pub text: Option<String>,
    /// A note on this question.
    pub note: Option<String>,
    /// In a draft, marks a question that the person skipped on purpose. It holds the words that
    /// they had written for it, which may be none and never reach the asker.
    #[serde(rename = "skippedText", skip_serializing_if = "Option::is_none")]
    pub skipped_text: Option<String>,
}

/// Why an answer was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each variant means")]
pub enum AnswerError {
    #[error(
        "nothing was answered: choose an option or write an answer to at least one question, or decline (a note alone is no answer)"
    )]
    Empty,
    #[error("there is no question with the id {id:?}: the ids are {known}")]
    #[non_exhaustive]
    UnknownQuestion { id: String, known: String },
    #[error("question {id:?} is answered twice: give one entry for each question")]
    #[non_exhaustive]
    Repeated { id: String },
    #[error("question {id:?} has no option {label:?}: {advice}")]
    #[non_exhaustive]
    UnknownLabel {
        id: String,
        label: String,
        advice: String,
    },
    #[error("question {id:?} takes one option, but {count} were chosen")]
    #[non_exhaustive]
    TooManyLabels { id: String, count: usize },
    #[error("question {id:?} takes no text: choose from {labels}")]
    #[non_exhaustive]
    TextNotAllowed { id: String, labels: String },
    #[error("the answer is larger than the limit of 1 MiB")]
    TooLarge,
    #[error("the answer cannot be read: {0}. An answer is JSON, and looks like {EXAMPLE}")]
    Unreadable(String),
    #[error("this request has no action that can be edited: answer it as it stands")]
    NotEditable,
    #[error("the edit does not fit the action: `{field}` {problem}")]
    #[non_exhaustive]
    BadEdit { field: String, problem: String },
    #[error("the choice on question {number} needs your own words")]
    #[non_exhaustive]
    LacksWords { number: usize },
    #[error("question {number} is required: answer it, or decline the whole request")]
    #[non_exhaustive]
    Required { id: String, number: usize },
    #[error("on question {number}, {problem}")]
    #[non_exhaustive]
    BadInput {
        id: String,
        number: usize,
        problem: InputError,
    },
    #[error(transparent)]
    Attachment(#[from] AttachmentError),
}

const EXAMPLE: &str = r#"{"answers":[{"id":"q1","selected":["A label"],"text":null,"note":null}]}"#;

/// The parser quotes the key or value at fault, whatever its length and whatever is in it.
fn unreadable(error: &serde_json::Error) -> AnswerError {
    let mut why = error.to_string();
    if let Some((end, _)) = why.char_indices().nth(200) {
        why = format!(
            "{}… at line {} column {}",
            &why[..end],
            error.line(),
            error.column()
        );
    }
    AnswerError::Unreadable(printable(&why).into_owned())
}

/// Text is kept to the byte, unless there is nothing in it.
pub(crate) fn written(text: Option<&str>) -> Option<String> {
    text.filter(|text| !is_blank(text)).map(str::to_owned)
}

impl Answer {
    /// An answer with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads JSON in UTF-8 or UTF-16, and stops reading past the [limits] on size.
    ///
    /// # Errors
    ///
    /// If the source fails, is too large or holds no answer.
    pub fn read(source: impl Read) -> Result<Self, AnswerError> {
        let text = encoding::read(source, limits::ANSWER_BYTES).map_err(|error| match error {
            DecodeError::TooLarge(_) => AnswerError::TooLarge,
            DecodeError::FilesTooLarge => AttachmentError::TooLargeTogether.into(),
            DecodeError::Unreadable(why) => AnswerError::Unreadable(why),
        })?;
        let answer: Self = serde_json::from_str(&text).map_err(|error| {
            attachment::sent::fault_in(&text).map_or_else(|| unreadable(&error), Into::into)
        })?;
        Attachment::check_all(&answer.attachments)?;
        let rest = match answer.attachments.is_empty() {
            true => text.len(),
            false => answer.size(),
        };
        match rest > limits::ANSWER_BYTES {
            true => Err(AnswerError::TooLarge),
            false => Ok(answer),
        }
    }

    /// Chooses options of the question `id`.
    #[must_use]
    pub fn select(mut self, id: &str, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.entry(id).selected = labels.into_iter().map(Into::into).collect();
        self
    }

    /// Answers the question `id` in own words.
    #[must_use]
    pub fn text(mut self, id: &str, text: impl Into<String>) -> Self {
        self.entry(id).text = Some(text.into());
        self
    }

    /// Adds a note on the question `id`.
    #[must_use]
    pub fn note_on(mut self, id: &str, note: impl Into<String>) -> Self {
        self.entry(id).note = Some(note.into());
        self
    }

    /// Adds a note on the whole.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.note = Some(note.into());
        self
    }

    /// Approves an editable action with this input in place of the one proposed.
    #[must_use]
    pub fn with_input(mut self, input: Value) -> Self {
        self.input = Some(input);
        self
    }

    /// Adds a picture or another file.
    #[must_use]
    pub fn with_attachment(mut self, file: Attachment) -> Self {
        self.attachments.push(file);
        self
    }

    /// Asks for this answer to be reused.
    #[must_use]
    pub fn remembered(mut self) -> Self {
        self.remember = true;
        self
    }

    /// The part that is about the question `id`.
    pub fn get(&self, id: &str) -> Option<&QuestionAnswer> {
        self.answers.iter().find(|entry| entry.id == id)
    }

    /// The part that is about the question `id`, added if it is missing.
    pub fn entry(&mut self, id: &str) -> &mut QuestionAnswer {
        let index = self
            .answers
            .iter()
            .position(|entry| entry.id == id)
            .unwrap_or_else(|| {
                self.answers.push(QuestionAnswer::new(id));
                self.answers.len() - 1
            });
        &mut self.answers[index]
    }

    /// The bytes of text in it, apart from the content of its files.
    pub fn size(&self) -> usize {
        let entries = self.answers.iter().flat_map(|entry| {
            entry
                .selected
                .iter()
                .chain([&entry.id])
                .chain(&entry.text)
                .chain(&entry.note)
                .chain(&entry.skipped_text)
        });
        let input = self
            .input
            .as_ref()
            .map_or(0, |input| input.to_string().len());
        let edits = self.edits.iter().flat_map(|(key, text)| [key, text]);
        let files = (self.attachments.iter()).flat_map(|it| [&it.id, &it.name, &it.media_type]);
        let texts = entries.chain(&self.note).chain(edits).chain(files);
        input + texts.map(String::len).sum::<usize>()
    }
}

impl QuestionAnswer {
    /// A skip of the question `id`.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            ..Self::default()
        }
    }

    /// Whether nothing was chosen or written. A note does not count.
    pub fn is_skipped(&self) -> bool {
        self.selected.is_empty() && self.text.as_deref().is_none_or(is_blank)
    }
}

impl AnswerError {
    /// The id of the question to ask again, where the person's words to one question are at fault.
    pub fn question_id(&self) -> Option<&str> {
        match self {
            Self::Required { id, .. } | Self::BadInput { id, .. } => Some(id),
            _ => None,
        }
    }
}

/// Also takes an entry of a result, so that one can be sent back. Any other field is a typo that
/// would lose what it holds.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenAnswer {
    id: String,
    selected: Option<Vec<String>>,
    text: Option<String>,
    note: Option<String>,
    skipped: Option<bool>,
    #[serde(rename = "skippedText")]
    skipped_text: Option<String>,
    #[serde(rename = "question")]
    _question: Option<IgnoredAny>,
    #[serde(rename = "assumption")]
    _assumption: Option<IgnoredAny>,
}

impl TryFrom<WrittenAnswer> for QuestionAnswer {
    type Error = String;

    fn try_from(written: WrittenAnswer) -> Result<Self, String> {
        let WrittenAnswer {
            id,
            selected,
            text,
            note,
            skipped,
            skipped_text,
            ..
        } = written;
        let entry = Self {
            id,
            selected: selected.unwrap_or_default(),
            text,
            note,
            skipped_text,
        };
        if skipped == Some(true) && !entry.is_skipped() {
            return Err(format!(
                "question {:?} is both skipped and answered",
                excerpt(&entry.id)
            ));
        }
        Ok(entry)
    }
}
