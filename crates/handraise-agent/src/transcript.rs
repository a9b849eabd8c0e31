//! The conversation with a model, in a stored format of our own.

use handraise::Attachment;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "camelCase")]
#[non_exhaustive]
pub enum Message {
    /// Words from the person, or from the harness.
    #[non_exhaustive]
    User {
        /// The words.
        text: String,
    },
    /// A reply of the model.
    Assistant(Reply),
    /// The results of the calls in the reply before, in the same order.
    Tool {
        /// One result for each call.
        results: Vec<ToolResult>,
    },
    /// Pictures from an answer that stands before. They are a message of their own, since not
    /// every API takes one in a tool's result.
    Pictures {
        /// The pictures. Their bytes are not serialised.
        pictures: Vec<Attachment>,
    },
}

impl Message {
    /// Words from the person.
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into() }
    }

    pub(crate) fn pictures(&self) -> &[Attachment] {
        match self {
            Self::Pictures { pictures } => pictures,
            _ => &[],
        }
    }

    pub(crate) fn has_thoughts(&self) -> bool {
        matches!(self, Self::Assistant(reply) if reply.has_thoughts())
    }
}

/// What a model said in one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// Its words.
    pub text: String,
    /// The tools that it called.
    pub calls: Vec<ToolCall>,
    /// The tokens that the step took.
    pub usage: Usage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) thoughts: Vec<Thought>,
}

impl Reply {
    pub(crate) fn saying(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub(crate) fn has_thoughts(&self) -> bool {
        !self.thoughts.is_empty() || self.calls.iter().any(|call| !call.signatures.is_empty())
    }
}

/// Reasoning that the provider wants back, in order, with the next request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Thought {
    Text(String),
    Signature(String),
    Opaque(Value),
    /// A field that a compatible server added to its message.
    Field {
        name: String,
        value: Value,
    },
}

/// A model's call of a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// The provider's id for the call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments. A string holds text that was not valid JSON.
    pub arguments: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) signatures: Vec<String>,
}

impl ToolCall {
    pub(crate) fn new(id: impl Into<String>, name: &str, arguments: Value) -> Self {
        Self {
            id: id.into(),
            name: name.to_owned(),
            arguments,
            signatures: Vec::new(),
        }
    }

    /// The arguments as text, which need not be valid JSON.
    pub fn raw_arguments(&self) -> String {
        match &self.arguments {
            Value::String(text) => text.clone(),
            value => value.to_string(),
        }
    }

    /// A result for this call.
    pub fn result(&self, text: impl Into<String>) -> ToolResult {
        ToolResult {
            id: self.id.clone(),
            name: self.name.clone(),
            text: text.into(),
            is_error: false,
            pinned: false,
        }
    }

    /// A result that tells the model why this call failed or was not run.
    pub fn error(&self, text: impl Into<String>) -> ToolResult {
        ToolResult {
            is_error: true,
            ..self.result(text)
        }
    }
}

/// What a tool gave back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolResult {
    /// The id of the call.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// What the model reads.
    pub text: String,
    /// Whether the call failed or was not run.
    pub is_error: bool,
    /// Whether it may hold a person's words, and so stays in the context for good.
    #[serde(skip_serializing_if = "std::ops::Not::not", default)]
    pub(crate) pinned: bool,
}

impl ToolResult {
    pub(crate) fn pinned(self) -> Self {
        Self {
            pinned: true,
            ..self
        }
    }
}

/// Tokens, as the provider counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read.
    pub input: u64,
    /// Tokens written.
    pub output: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
    }
}

/// Takes out what only the model that wrote it may be sent: its reasoning, and its ids for calls.
/// The new ids are unique, and are nine letters and digits, which even Mistral's API takes.
///
/// DeepSeek's thinking mode refuses a conversation that lacks its reasoning, so a run that began
/// with another model cannot be resumed with it.
pub(crate) fn make_portable(messages: &mut [Message]) {
    let ids = || (1..).map(|number: u32| format!("call{number:05}"));
    let (mut call_ids, mut result_ids) = (ids(), ids());
    for message in messages {
        match message {
            Message::Assistant(reply) => {
                reply.thoughts.clear();
                for (call, id) in reply.calls.iter_mut().zip(&mut call_ids) {
                    (call.id, call.signatures) = (id, Vec::new());
                }
            }
            Message::Tool { results } => {
                for (result, id) in results.iter_mut().zip(&mut result_ids) {
                    result.id = id;
                }
            }
            Message::User { .. } | Message::Pictures { .. } => {}
        }
    }
}
