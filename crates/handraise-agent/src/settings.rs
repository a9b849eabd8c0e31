//! How a run behaves.

use std::str::FromStr;
use std::time::Duration;

use serde::de::value::{Error as NameError, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::{Error, shell};

/// How a run behaves. Start from the default, and set fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Settings {
    /// How readily the agent asks.
    pub ask: AskLevel,
    /// What happens to a command that does more than read.
    pub approval: Approval,
    /// Commands that need no approval, each as its first words, such as `cargo test`.
    pub allow: Vec<String>,
    /// The most replies of the model, subagents included, in one call of [`Agent::run`](crate::Agent::run).
    pub max_steps: u32,
    /// The most rounds of questions in a run. Approvals do not count.
    pub max_questions: u32,
    /// The most steps of searching before the question on an ambiguous task.
    pub max_searches: u32,
    /// How long a command may take.
    pub command_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            ask: AskLevel::default(),
            approval: Approval::default(),
            allow: Vec::new(),
            max_steps: 50,
            max_questions: 8,
            max_searches: 6,
            command_timeout: Duration::from_secs(120),
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.allow.iter().find(|entry| !shell::is_prefix(entry)) {
            Some(entry) => Err(Error::Invalid(format!(
                "{entry:?} cannot be an allowed command: give the first words of one plain command, such as \"cargo test\""
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn may_ask(&self) -> bool {
        self.ask != AskLevel::Never && self.max_questions > 0
    }
}

/// How readily the agent asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AskLevel {
    /// It states its assumptions instead.
    Never,
    /// Only when a task is plainly open.
    Rarely,
    /// When a task is more likely open than not.
    #[default]
    Balanced,
    /// In doubt, too.
    Eager,
}

/// What happens to a command that does more than read, and is not on the allowed list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Approval {
    /// A person is asked.
    #[default]
    Interactive,
    /// It is refused.
    Delegated,
    /// It runs.
    Background,
}

impl FromStr for AskLevel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name(name)
    }
}

impl FromStr for Approval {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name(name)
    }
}

fn by_name<'a, T: Deserialize<'a>>(name: &str) -> Result<T, Error> {
    T::deserialize(StrDeserializer::<NameError>::new(name))
        .map_err(|error| Error::Invalid(error.to_string().replace("variant", "value")))
}
