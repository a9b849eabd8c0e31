//! Whether hosts' prompts can be checked. Few hosts show it when their hook fails at that.

use std::time::Instant;

use anyhow::Result;
use handraise_hosts::Finding;

use super::problem;
use crate::agent::PromptCheck;
use crate::config::Config;

const SAMPLE_TASK: &str = "Add caching";

/// There is no finding if the config has no prompts checked.
pub(super) async fn check(config: &Config) -> Option<Finding> {
    let tried = try_sample(config).await.transpose()?;
    let failed = |error| problem(format!("`check` under [hosts] fails: {error:#}"));
    Some(tried.map_or_else(failed, Finding::Fine))
}

async fn try_sample(config: &Config) -> Result<Option<String>> {
    let Some(check) = PromptCheck::of(config)? else {
        return Ok(None);
    };
    let (model, start) = (check.model.id().clone(), Instant::now());
    check.assess(SAMPLE_TASK, None).await?;
    let seconds = start.elapsed().as_secs_f64();
    Ok(Some(format!(
        "each goes to {model}, which judged a sample task in {seconds:.1} s"
    )))
}
