//! The `[hosts]` table of `config.toml`.

use std::time::Duration;

use handraise_agent::ModelId;
use handraise_hosts::LONGEST_CHECK;
use handraise_inbox::duration;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// These settings are for the hooks that `handraise setup` installs in your coding agents. A change
/// counts from the next prompt or stop.
///
/// ```toml
/// [hosts]
/// check = "ollama/qwen3"
/// ```
///
/// With `check`, each prompt in Claude Code, Codex and Gemini CLI goes to that model's provider. So
/// do the project's first 60 paths, the start of its manifest and of `AGENTS.md`, and whether the
/// files and symbols that the prompt names exist. The check also uses `ask`, `base_url` and
/// `temperature` from [`[agent]`](#agent). Run `handraise doctor` to try it.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// `false` keeps permission prompts and plans out of the inbox, and leaves them to the host's
    /// own dialog. Questions and ended turns still come. Default: `true`.
    pub(crate) approvals: bool,
    /// The model that judges whether a prompt leaves a choice open, as `PROVIDER/NAME`. If it does,
    /// the agent is told to ask first. Default: no check.
    pub(crate) check: Option<ModelId>,
    /// How long a prompt waits for its check, from `"1s"` to `"45s"`. After that, or if the check
    /// fails, the prompt goes on unchecked. Default: `"10s"`.
    #[serde(deserialize_with = "within_a_hook")]
    pub(crate) check_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            approvals: true,
            check: None,
            check_timeout: Duration::from_secs(10),
        }
    }
}

fn within_a_hook<'de, D: Deserializer<'de>>(source: D) -> Result<Duration, D::Error> {
    let limit = duration::deserialize(source)?;
    match (Duration::from_secs(1)..=LONGEST_CHECK).contains(&limit) {
        true => Ok(limit),
        false => Err(D::Error::custom(format!(
            "it must be from 1s to {}, since a host ends a hook that takes much longer",
            duration::format(LONGEST_CHECK)
        ))),
    }
}
