//! The tools: reading a model's call, and running those that act on the folder.

mod definitions;
mod grep;
mod read;
mod write;
mod written;

use handraise::{Call, Dialect};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub(crate) use definitions::{ASK_USER, offer_secrets, offered};
pub(crate) use written::written_call;

use crate::folder::Folder;
use crate::state::Role;
use crate::{ToolCall, shell};

/// A call whose arguments were understood.
#[derive(Debug)]
pub(crate) enum Action {
    File(FileAction),
    Bash(Bash),
    Task(Task),
    Ask(Box<Call>),
}

#[derive(Debug)]
pub(crate) enum FileAction {
    Read(read::Read),
    Grep(grep::Grep),
    Write(write::Write),
    Edit(write::Edit),
}

#[derive(Debug, Deserialize)]
pub(crate) struct Bash {
    #[serde(alias = "cmd")]
    pub(crate) command: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Task {
    #[serde(alias = "task")]
    prompt: Option<String>,
    description: Option<String>,
    name: Option<String>,
    #[serde(rename = "type", alias = "subagentType", alias = "subagent_type")]
    kind: Option<String>,
}

impl Action {
    /// The error tells the model how to mend its call.
    pub(crate) fn read(call: &ToolCall) -> Result<Self, String> {
        Ok(match call.name.as_str() {
            "read" => Self::File(FileAction::Read(arguments(call)?)),
            "grep" => Self::File(FileAction::Grep(arguments(call)?)),
            "write" => Self::File(FileAction::Write(arguments(call)?)),
            "edit" => Self::File(FileAction::Edit(arguments(call)?)),
            "bash" => Self::Bash(arguments(call)?),
            "task" => Self::Task(arguments(call)?),
            ASK_USER => match Call::read(call.raw_arguments()) {
                Ok(call) => Self::Ask(Box::new(call)),
                Err(refusal) => {
                    let refusal = refusal.in_dialect(Dialect::Vercel);
                    return Err(format!("Nobody was asked, because {refusal}"));
                }
            },
            other => return Err(format!("There is no tool named {other:?}.")),
        })
    }

    /// Whether it may change something by itself. A subagent's calls are judged one by one.
    pub(crate) fn is_change(&self) -> bool {
        match self {
            Self::File(file) => file.changed_path().is_some(),
            Self::Bash(bash) => !shell::is_read_only(&bash.command),
            Self::Task(_) | Self::Ask(_) => false,
        }
    }
}

impl FileAction {
    pub(crate) fn changed_path(&self) -> Option<&str> {
        match self {
            Self::Write(write::Write { path, .. }) | Self::Edit(write::Edit { path, .. }) => {
                Some(path)
            }
            Self::Read(_) | Self::Grep(_) => None,
        }
    }

    pub(crate) fn run(&self, folder: &Folder) -> Result<String, String> {
        match self {
            Self::Read(read) => read.run(folder),
            Self::Grep(grep) => grep.run(folder),
            Self::Write(write) => write.run(folder),
            Self::Edit(edit) => edit.run(folder),
        }
    }
}

impl Task {
    /// Some harnesses put the job in `description`, and others a title.
    pub(crate) fn job(&self) -> Option<&str> {
        let job = self.prompt.as_ref().or(self.description.as_ref())?.trim();
        (!job.is_empty()).then_some(job)
    }

    pub(crate) fn role(&self) -> Role {
        match &self.kind {
            Some(kind) if kind.to_lowercase().starts_with("explor") => Role::Explorer,
            _ => Role::Executor,
        }
    }

    /// A name that is fit to show, whatever the model wrote.
    pub(crate) fn name(&self) -> String {
        let name = self.name.as_deref().unwrap_or_default().to_lowercase();
        let words = name.split(|c| !char::is_alphanumeric(c));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        match self.role() {
            _ if !words.is_empty() => words.join("-").chars().take(40).collect(),
            Role::Explorer => "explorer".to_owned(),
            _ => "executor".to_owned(),
        }
    }
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, String> {
    let read = match &call.arguments {
        Value::String(text) => serde_json::from_str(text),
        value => T::deserialize(value),
    };
    read.map_err(|error| {
        let tools = offered(Role::Main, false);
        let tool = tools.iter().find(|tool| tool.name == call.name);
        let schema = tool
            .map(|tool| tool.input_schema.to_string())
            .unwrap_or_default();
        format!(
            "Bad arguments for {}: {error}. Send a JSON object that fits {schema}",
            call.name
        )
    })
}

/// Models write `"10"` and `10.0` for 10.
fn lenient_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let number = match &value {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    match number {
        Some(number) if number >= 0.0 => Ok(Some(number as usize)),
        _ => Err(D::Error::custom(format!("{value} is not a count of lines"))),
    }
}
