//! The flags that choose a model.

use anyhow::Result;
use handraise_agent::{Model, ModelId, Retry};

use crate::config::agent::Settings;
use crate::environment::variable;
use crate::exit::bad_input;

#[derive(Debug, Default, clap::Args)]
pub(crate) struct ModelArgs {
    /// The model, such as ollama/qwen3. The provider is openai, anthropic, gemini or ollama
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<ModelId>,
    /// The model's server, up to the API version, such as http://localhost:8080/v1. For any
    /// OpenAI-compatible server, use openai/NAME, and a key is then optional
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

impl ModelArgs {
    /// These flags, with `model` in the place of a `--model` that was not given.
    pub(crate) fn or(mut self, model: Option<&ModelId>) -> Self {
        self.model = self.model.or_else(|| model.cloned());
        self
    }

    /// The model of the flags, else of the config.
    pub(crate) fn model(self, config: &Settings) -> Result<Model> {
        self.model_or(config.model.as_ref(), config.base_url.as_deref(), config)
    }

    /// The model of the flags, else the `usual` one.
    pub(crate) fn model_or(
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
