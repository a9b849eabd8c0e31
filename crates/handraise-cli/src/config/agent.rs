//! The `[agent]` table of `config.toml`.

use std::time::Duration;

use handraise_agent::{Approval, AskLevel, ModelId};
use handraise_inbox::duration;
use serde::Deserialize;

/// These settings are for [the built-in agent and the check](agent.md). A flag of the same name
/// overrides its key.
///
/// ```toml
/// [agent]
/// model = "ollama/qwen3"
/// allow = ["cargo test"]
/// ```
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// The model to use, as `PROVIDER/NAME`. Default: none.
    pub(crate) model: Option<ModelId>,
    /// The model's server, ending with the API version, such as `"http://localhost:11434/v1"`. It
    /// is not used for a model of another provider than `model` names. Default: the provider's.
    pub(crate) base_url: Option<String>,
    /// The model's sampling temperature. Default: the provider's, or 0 for a local model.
    pub(crate) temperature: Option<f64>,
    /// How many times a call to the model is tried again after a rate limit, a server's error or a
    /// broken connection. Default: `4`.
    pub(crate) retries: Option<u32>,
    /// How readily the agent asks: `"rarely"` only when a task is plainly open, `"balanced"` when
    /// that is more likely than not, and `"eager"` in doubt too. With `"never"`, it states its
    /// assumptions instead. Default: `"balanced"`.
    pub(crate) ask: AskLevel,
    /// What happens to a command that does more than read: `"interactive"` asks you, `"delegated"`
    /// refuses it, and `"background"` runs it. Default: `"interactive"`.
    approval: Approval,
    /// The commands that need no approval, each given by its first words. `--allow` adds to them.
    /// Default: `[]`.
    allow: Vec<String>,
    /// The most replies of the model before a run stops, those of subagents included. Default:
    /// `50`.
    max_steps: Option<u32>,
    /// The most rounds of questions in a run. Approvals do not count. Default: `8`.
    max_questions: Option<u32>,
    /// The most steps that the agent may spend looking around before it must ask about an open
    /// task. Default: `6`.
    max_searches: Option<u32>,
    /// How long one command may run. Default: `"2m"`.
    #[serde(deserialize_with = "duration::deserialize")]
    command_timeout: Option<Duration>,
}

impl Settings {
    pub(crate) fn for_run(&self) -> handraise_agent::Settings {
        let mut settings = handraise_agent::Settings::default();
        settings.ask = self.ask;
        settings.approval = self.approval;
        settings.allow.clone_from(&self.allow);
        settings.max_steps = self.max_steps.unwrap_or(settings.max_steps);
        settings.max_questions = self.max_questions.unwrap_or(settings.max_questions);
        settings.max_searches = self.max_searches.unwrap_or(settings.max_searches);
        settings.command_timeout = self.command_timeout.unwrap_or(settings.command_timeout);
        settings
    }
}
