//! The `[agent]` table of `config.toml`, and the flags that choose a model.

use std::time::Duration;

use anyhow::Result;
use handraise_agent::{Approval, AskLevel, Model, ModelId, Retry};
use handraise_inbox::duration;
use serde::Deserialize;

use crate::context::variable;
use crate::exit::bad_input;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    model: Option<ModelId>,
    base_url: Option<String>,
    temperature: Option<f64>,
    retries: Option<u32>,
    ask: AskLevel,
    approval: Approval,
    allow: Vec<String>,
    max_steps: Option<u32>,
    max_questions: Option<u32>,
    max_searches: Option<u32>,
    command_timeout: Option<Timeout>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(transparent)]
struct Timeout(#[serde(deserialize_with = "duration::deserialize")] Duration);

#[derive(Debug, clap::Args)]
pub(super) struct ModelArgs {
    /// The model; the provider is openai, anthropic, gemini or ollama
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<ModelId>,
    /// The model's server, ending with the API version, such as /v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

impl Settings {
    pub(super) fn for_run(&self) -> handraise_agent::Settings {
        let mut settings = handraise_agent::Settings::default();
        settings.ask = self.ask;
        settings.approval = self.approval;
        settings.allow.clone_from(&self.allow);
        settings.max_steps = self.max_steps.unwrap_or(settings.max_steps);
        settings.max_questions = self.max_questions.unwrap_or(settings.max_questions);
        settings.max_searches = self.max_searches.unwrap_or(settings.max_searches);
        settings.command_timeout = self
            .command_timeout
            .map_or(settings.command_timeout, |limit| limit.0);
        settings
    }
}

impl ModelArgs {
    /// The model of the flags, else of the config.
    pub(super) fn model(self, config: &Settings) -> Result<Model> {
        self.model_or(config.model.as_ref(), config.base_url.as_deref(), config)
    }

    /// The model of the flags, else the `usual` one.
    pub(super) fn model_or(
        self,
        usual: Option<&ModelId>,
        usual_url: Option<&str>,
        config: &Settings,
    ) -> Result<Model> {
        let id = self.model.or_else(|| usual.cloned()).ok_or_else(|| {
            bad_input("no model is chosen: pass --model PROVIDER/NAME, or set `model` under [agent] in config.toml")
        })?;
        // One provider's key must not go to the server that was named for another.
        let usual_url =
            usual_url.filter(|_| usual.is_none_or(|usual| usual.provider() == id.provider()));
        let key = id.key_variables().iter().find_map(|name| variable(name));
        let mut retry = Retry::default();
        retry.times = config.retries.unwrap_or(retry.times);
        let model = Model::new(id, self.base_url.as_deref().or(usual_url), key)?.retry(retry);
        Ok(match config.temperature {
            Some(temperature) => model.temperature(temperature),
            None => model,
        })
    }
}
