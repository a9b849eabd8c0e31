//! The `[agent]` table of `config.toml`.

use std::time::Duration;

use handraise_agent::{Approval, AskLevel, ModelId};
use handraise_inbox::duration;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) model: Option<ModelId>,
    pub(crate) base_url: Option<String>,
    pub(crate) temperature: Option<f64>,
    pub(crate) retries: Option<u32>,
    pub(crate) ask: AskLevel,
    approval: Approval,
    allow: Vec<String>,
    max_steps: Option<u32>,
    max_questions: Option<u32>,
    max_searches: Option<u32>,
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
