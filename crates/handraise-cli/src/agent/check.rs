//! The flags that `check` and `eval` share.

use std::path::PathBuf;

use anyhow::Result;
use handraise_agent::{AskLevel, Check, ModelId};

use super::ModelArgs;
use crate::config::Config;

#[derive(Debug, clap::Args)]
pub(crate) struct JudgeArgs {
    #[command(flatten)]
    model: ModelArgs,
    /// The project's folder
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// How readily to ask: never, rarely, balanced or eager [default: balanced]
    #[arg(long, value_name = "LEVEL")]
    ask: Option<AskLevel>,
}

impl JudgeArgs {
    /// The check of these flags, else of the config, and the model that judges for it.
    pub(crate) async fn check(self, config: &Config) -> Result<(Check, ModelId)> {
        let usual = config.agent.model.as_ref().or(config.hosts.check.as_ref());
        let model = self.model.or(usual).model(&config.agent)?;
        let id = model.id().clone();
        let check = Check::new(&self.dir, model).await?;
        Ok((check.level(self.ask.unwrap_or(config.agent.ask)), id))
    }
}
