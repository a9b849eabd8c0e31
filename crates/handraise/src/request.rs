//! A call as read: the questions that a person sees.

use serde::{Deserialize, Serialize};

use crate::{Action, Attachment, HostStop, Input};

/// A call as handraise has read it. Every dialect is read into this one shape.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Request {
    /// Whether the asker wants one text or an answer for each question. In a call, the default is
    /// `structured`, or `simple` for a top-level `question` without options.
    pub mode: Mode,
    /// Whether this asks for a decision, for permission, or for what to do after a turn.
    pub kind: Kind,
    /// Markdown to show with the questions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// What an approval would let the asker do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// Pictures and other files to show with the questions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The questions, of which there is at least one.
    pub questions: Vec<Question>,
    /// It is false when the asker goes on meanwhile.
    pub wait: bool,
    /// It is set where a host stopped for this by itself, as at a permission prompt.
    #[serde(rename = "hostStop", default, skip_serializing_if = "Option::is_none")]
    pub host_stop: Option<HostStop>,
    /// The rule that the asker demands. An inbox refuses the call unless that is the one that applies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The person who wants this. Under a rule they have no vote on it.
    #[serde(
        rename = "requestedBy",
        default,
        skip_serializing_if = "Option::is_none"
    )]
    pub requested_by: Option<String>,
}

/// One question of a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Question {
    /// The key of its answer, which is unique in its request.
    pub id: String,
    /// A word or two, for a tab or a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// What is asked.
    pub question: String,
    /// What can be chosen. With none, the answer is free text.
    pub options: Vec<Choice>,
    /// Whether the asker calls its options A, B and so on, so that a typed letter chooses one. It
    /// is false by default, and is set when such letters are taken off the labels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lettered: bool,
    /// Whether several options can be chosen.
    pub multi_select: bool,
    /// The index of the option to show as a suggestion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recommended: Option<usize>,
    /// False limits the answer to the options.
    pub allow_text: bool,
    /// A hint at the kind of text that is wanted. It is never an answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    /// The label or text that an asker who does not wait goes on with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assume: Option<String>,
    /// The type and the bounds of own words, and text to start from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Input>,
    /// Whether it cannot be skipped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// Whether own words are a secret, which goes to the asker and nowhere else.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
}

/// An option of a question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Choice {
    /// The text that the person chooses and the result names. It is unique in its question.
    pub label: String,
    /// What choosing it means.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Markdown that shows it, such as code or a layout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
    /// Whether choosing it grants an approval. By default only the label `Allow` does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grants: Option<bool>,
    /// Pictures and other files that show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

/// The two forms of a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Any number of questions, each with its answer.
    #[default]
    Structured,
    /// One question, answered in free text.
    Simple,
}

/// What a request is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A decision or a fact.
    #[default]
    Question,
    /// Permission. It is never defaulted, remembered or assumed, and own words never grant it.
    Approval,
    /// An agent has ended its turn, and its last message is the context. An answer makes it go on,
    /// and a decline lets it rest.
    Turn,
}

impl Request {
    /// A structured request. [`Call::from_request`](crate::Call::from_request) checks it and
    /// fills in missing ids.
    pub fn new(questions: impl IntoIterator<Item = Question>) -> Self {
        Self {
            mode: Mode::default(),
            kind: Kind::default(),
            context: None,
            action: None,
            attachments: Vec::new(),
            questions: questions.into_iter().collect(),
            wait: true,
            host_stop: None,
            rule: None,
            requested_by: None,
        }
    }

    /// Sets the Markdown that is shown with the questions.
    #[must_use]
    pub fn with_context(mut self, context: impl Into<String>) -> Self {
        self.context = Some(context.into());
        self
    }

    /// Sets what the request is for.
    #[must_use]
    pub fn with_kind(mut self, kind: Kind) -> Self {
        self.kind = kind;
        self
    }

    /// Makes it an approval of this action.
    #[must_use]
    pub fn with_action(mut self, action: Action) -> Self {
        self.action = Some(action);
        self.with_kind(Kind::Approval)
    }

    /// Adds a file to show with the questions.
    #[must_use]
    pub fn with_attachment(mut self, file: Attachment) -> Self {
        self.attachments.push(file);
        self
    }

    /// Demands that an inbox put it under the rule of this name.
    #[must_use]
    pub fn with_rule(mut self, rule: impl Into<String>) -> Self {
        self.rule = Some(rule.into());
        self
    }

    /// Names the person who wants this.
    #[must_use]
    pub fn with_requested_by(mut self, name: impl Into<String>) -> Self {
        self.requested_by = Some(name.into());
        self
    }

    /// Whether an answer to it may be reused. An approval, a secret and an answer under a rule are
    /// given anew each time.
    pub fn can_be_remembered(&self) -> bool {
        self.kind == Kind::Question && !self.has_secret() && self.rule.is_none()
    }

    /// The question with this id.
    pub fn question(&self, id: &str) -> Option<&Question> {
        self.questions.iter().find(|question| question.id == id)
    }
}

impl Question {
    /// A question that is answered in free text, until it is given options.
    pub fn new(question: impl Into<String>) -> Self {
        Self {
            id: String::new(),
            header: None,
            question: question.into(),
            options: Vec::new(),
            multi_select: false,
            recommended: None,
            allow_text: true,
            lettered: false,
            placeholder: None,
            assume: None,
            input: None,
            required: false,
            secret: false,
        }
    }

    /// Sets the header.
    #[must_use]
    pub fn with_header(mut self, header: impl Into<String>) -> Self {
        self.header = Some(header.into());
        self
    }

    /// Sets the options, from labels or [`Choice`]s.
    #[must_use]
    pub fn with_options(mut self, options: impl IntoIterator<Item = impl Into<Choice>>) -> Self {
        self.options = options.into_iter().map(Into::into).collect();
        self
    }

    /// Sets the type of own words.
    #[must_use]
    pub fn with_input(mut self, input: Input) -> Self {
        self.input = Some(input);
        self
    }

    /// Keeps it from being skipped.
    #[must_use]
    pub fn required(mut self) -> Self {
        self.required = true;
        self
    }

    /// Makes own words a secret.
    #[must_use]
    pub fn secret(mut self) -> Self {
        self.secret = true;
        self
    }

    /// The suggested option.
    pub fn recommendation(&self) -> Option<&Choice> {
        self.options.get(self.recommended?)
    }

    /// The index of the option with exactly this label.
    pub fn position(&self, label: &str) -> Option<usize> {
        self.options.iter().position(|option| option.label == label)
    }
}

impl Choice {
    /// An option with a label alone.
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            description: None,
            preview: None,
            grants: None,
            attachments: Vec::new(),
        }
    }

    /// Sets what choosing it means.
    #[must_use]
    pub fn with_description(mut self, description: impl Into<String>) -> Self {
        self.description = Some(description.into());
        self
    }

    /// Adds a file that shows it.
    #[must_use]
    pub fn with_attachment(mut self, file: Attachment) -> Self {
        self.attachments.push(file);
        self
    }

    /// Makes choosing it grant an approval.
    #[must_use]
    pub fn granting(mut self) -> Self {
        self.grants = Some(true);
        self
    }
}

impl From<&str> for Choice {
    fn from(label: &str) -> Self {
        Self::new(label)
    }
}

impl From<String> for Choice {
    fn from(label: String) -> Self {
        Self::new(label)
    }
}

/// A random request id: eight letters and digits, without those that are easily confused.
///
/// # Panics
///
/// If the system has no source of randomness.
pub fn new_id() -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let bits = getrandom::u64().expect("the system has a source of randomness");
    (0..8)
        .map(|place| char::from(ALPHABET[(bits >> (place * 5)) as usize % 32]))
        .collect()
}
