//! What the model does with one request.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// One reply of the model. In JSON every field is optional.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Turn {
    pub(crate) text: String,
    pub(crate) reasoning: String,
    pub(crate) calls: Vec<ToolCall>,
    #[serde(skip)]
    pub(crate) chances: Vec<(String, f64)>,
    pub(crate) ending: Ending,
    pub(crate) status: Option<u16>,
    pub(crate) retry_after: Option<String>,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
}

/// How a reply ends.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    /// The model finished.
    #[default]
    Complete,
    /// The model ran into its limit on output, and the reply says so.
    Length,
    /// The connection breaks before the reply's end.
    Disconnect,
    /// The reply fails under way, with status 200. On Gemini, its tool call was malformed.
    Failed,
}

/// A call that the model makes, or made earlier in a conversation.
#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    /// Made up when left empty.
    #[serde(default)]
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as the model wrote them, which need not be valid JSON.
    #[serde(deserialize_with = "raw_json")]
    pub arguments: String,
}

impl Turn {
    /// A reply with nothing in it.
    pub fn empty() -> Self {
        Self::default()
    }

    /// A reply in words.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// A reply that calls one tool.
    pub fn call(name: impl Into<String>, arguments: Value) -> Self {
        Self::empty().and_call(name, arguments)
    }

    /// An HTTP error with this message, in the shape of the API that was called.
    pub fn error(status: u16, message: impl Into<String>) -> Self {
        Self {
            status: Some(status),
            ..Self::text(message)
        }
    }

    /// The error for a request that the script did not foresee. Clients do not retry it.
    pub fn script_ended() -> Self {
        Self::error(400, "the script has no more turns")
    }

    /// Adds a tool call.
    pub fn and_call(self, name: impl Into<String>, arguments: Value) -> Self {
        self.and_raw_call(name, arguments.to_string())
    }

    /// Adds a tool call whose arguments are sent as they are. Where an API carries arguments as a
    /// JSON value, text that is not JSON goes as a string.
    pub fn and_raw_call(mut self, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        self.calls.push(ToolCall {
            id: String::new(),
            name: name.into(),
            arguments: arguments.into(),
        });
        self
    }

    /// Puts reasoning before the reply, signed where the API signs it.
    pub fn reasoning(mut self, reasoning: impl Into<String>) -> Self {
        self.reasoning = reasoning.into();
        self
    }

    /// Makes the model unsure wherever its text has one of these words. Each comes with its
    /// probability there, which a request for `logprobs` is told. It is sure of all other words.
    pub fn wavering<'a>(mut self, chances: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let owned = |(word, chance): (&str, f64)| (word.to_owned(), chance);
        self.chances = chances.into_iter().map(owned).collect();
        self.chances.sort_by(|a, b| b.1.total_cmp(&a.1));
        self
    }

    /// Ends the reply in another way than by finishing it.
    pub fn ending(mut self, ending: Ending) -> Self {
        self.ending = ending;
        self
    }

    /// Asks for a pause in a `Retry-After` header, as seconds or an HTTP date. Gemini gives the
    /// seconds in the body instead.
    pub fn retry_after(mut self, value: impl ToString) -> Self {
        self.retry_after = Some(value.to_string());
        self
    }

    /// Reports this token use.
    pub fn usage(mut self, input: u64, output: u64) -> Self {
        self.input_tokens = input;
        self.output_tokens = output;
        self
    }

    pub(crate) fn total_tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl ToolCall {
    /// The arguments as a JSON value, or as a string when they are not JSON.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_else(|_| self.arguments.as_str().into())
    }
}

/// A string stands for itself, and any other value for its JSON.
pub(crate) fn raw(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn raw_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Value::deserialize(deserializer).map(|value| raw(&value))
}
