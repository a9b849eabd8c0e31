//! A request, read into one shape whichever API carried it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::api::rules;
use crate::turn::raw;
use crate::{Api, Service, ToolCall};

/// One request for a turn.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Request {
    /// How many requests came before this one. Those for a judge are counted apart.
    pub index: usize,
    /// The API that was called.
    pub api: Api,
    #[serde(skip)]
    pub(crate) service: Option<Service>,
    /// The path, without the query.
    pub path: String,
    /// The headers, by lower-case name.
    pub headers: BTreeMap<String, String>,
    /// Whether the client asked for a stream.
    pub stream: bool,
    /// The tools on offer.
    pub tools: Vec<Tool>,
    /// The conversation as the model gets it, system prompt included.
    pub messages: Vec<Message>,
    /// The pictures in the conversation, oldest first. Those on Ollama's own API are not read.
    pub pictures: Vec<Picture>,
    /// The body as it was sent.
    pub body: Value,
}

/// A picture that the model is shown.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Picture {
    /// Such as `image/png`.
    pub media_type: String,
    /// Its bytes in base64.
    pub data: String,
}

/// A tool on offer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// The group that OpenAI Responses may put it in. A call to it names the group by itself.
    pub namespace: Option<String>,
    /// What the model is told of it.
    pub description: String,
    /// The schema of its arguments.
    pub schema: Value,
}

/// Who a message is from. Tool results count as the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The system or developer prompt.
    System,
    /// The user, or a tool.
    User,
    /// The model.
    Assistant,
}

/// One message of the conversation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its words, without tool results.
    pub text: String,
    /// The tools that it calls.
    pub calls: Vec<ToolCall>,
    /// The tool results that it carries.
    pub results: Vec<ToolResult>,
}

/// What a tool returned.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The call's id, or the tool's name where the API has no ids.
    pub id: String,
    /// What the model reads.
    pub text: String,
}

impl Request {
    /// The name of the model that is asked for.
    pub fn model(&self) -> String {
        let in_path = || self.path.split_once("/models/")?.1.rsplit_once(':');
        in_path().map_or_else(|| raw(&self.body["model"]), |(name, _)| name.to_owned())
    }

    /// The signature on the reasoning of the reply, which a client must send back with it.
    pub fn signature(&self) -> String {
        rules::signature(self, self.messages.len())
    }

    /// The system prompt.
    pub fn system(&self) -> String {
        self.text_of(Role::System)
    }

    /// All the words from `role`, a message a line.
    pub fn text_of(&self, role: Role) -> String {
        let messages = self.messages.iter();
        let texts = messages.filter(|message| message.role == role && !message.text.is_empty());
        let texts: Vec<&str> = texts.map(|message| message.text.as_str()).collect();
        texts.join("\n")
    }

    /// The names of the tools on offer.
    pub fn tool_names(&self) -> Vec<&str> {
        self.tools.iter().map(|tool| tool.name.as_str()).collect()
    }

    /// The text of every tool result, oldest first.
    pub fn tool_results(&self) -> Vec<&str> {
        let results = self.messages.iter().flat_map(|message| &message.results);
        results.map(|result| result.text.as_str()).collect()
    }

    /// Whether the model can read `text` in any message or tool result.
    pub fn contains(&self, text: &str) -> bool {
        self.messages.iter().any(|said| said.text.contains(text))
            || self.tool_results().iter().any(|got| got.contains(text))
    }
}

impl Message {
    pub(crate) fn new(role: Role, text: String) -> Self {
        Self {
            role,
            text,
            calls: Vec::new(),
            results: Vec::new(),
        }
    }
}

impl Role {
    pub(crate) fn read(name: &Value) -> Self {
        match name.as_str() {
            Some("system" | "developer") => Self::System,
            Some("assistant" | "model") => Self::Assistant,
            _ => Self::User,
        }
    }
}
