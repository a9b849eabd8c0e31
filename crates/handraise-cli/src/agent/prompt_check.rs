//! The check of hosts' prompts, which `[hosts] check` turns on.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use handraise_agent::{AskLevel, Check, Model, Retry, Verdict};
use handraise_inbox::duration;

use super::ModelArgs;
use crate::config::Config;

/// A check that a person waits for, and that is therefore tried once and for a short time.
pub(crate) struct PromptCheck {
    pub(crate) model: Model,
    level: AskLevel,
    limit: Duration,
}

impl PromptCheck {
    /// There is none unless the config names a model for it, and a level that may ask.
    pub(crate) fn of(config: &Config) -> Result<Option<Self>> {
        let (id, level) = (config.hosts.check.as_ref(), config.agent.ask);
        if id.is_none() || level == AskLevel::Never {
            return Ok(None);
        }
        let model = ModelArgs::default().or(id).model(&config.agent)?;
        let mut once = Retry::default();
        once.times = 0;
        Ok(Some(Self {
            model: model.retry(once),
            level,
            limit: config.hosts.check_timeout,
        }))
    }

    /// Weighs a task for an agent that works in `folder`, or else on no project. It fails unless the
    /// model gives a judgement in time.
    pub(crate) async fn assess(self, task: &str, folder: Option<&Path>) -> Result<Verdict> {
        let (task, folder, limit) = (task.to_owned(), folder.map(Path::to_owned), self.limit);
        // On a thread of its own, no read of a slow disk can keep the time limit from being seen.
        let work = tokio::task::spawn_blocking(move || {
            let mut runtime = tokio::runtime::Builder::new_current_thread();
            let runtime = runtime.enable_all().build()?;
            runtime.block_on(self.assess_without_limit(&task, folder))
        });
        let late = |_| {
            anyhow!(
                "there was no verdict within {}: choose a faster model, or raise `check_timeout` under [hosts] in config.toml",
                duration::format(limit)
            )
        };
        tokio::time::timeout(limit, work).await.map_err(late)??
    }

    async fn assess_without_limit(self, task: &str, folder: Option<PathBuf>) -> Result<Verdict> {
        let empty;
        let project = match folder.as_deref().filter(|folder| !holds_home(folder)) {
            Some(folder) => folder,
            None => {
                empty = tempfile::tempdir()?;
                empty.path()
            }
        };
        let check = Check::new(project, self.model).await?.level(self.level);
        let verdict = check.assess(task).await?;
        if let Some(why) = &verdict.judge_failure {
            bail!("the model gave no judgement: {why}");
        }
        Ok(verdict)
    }
}

/// Such a folder is no project, and nothing about its files may go to a provider.
fn holds_home(folder: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    (home.zip(folder.canonicalize().ok())).is_some_and(|(home, folder)| home.starts_with(folder))
}
