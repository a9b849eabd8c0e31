//! The `[hosts]` table of `config.toml`.

use std::time::Duration;

use handraise_agent::ModelId;
use handraise_hosts::LONGEST_CHECK;
use handraise_inbox::duration;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Whether hosts' requests for permission are filed.
    pub(crate) approvals: bool,
    /// The model that checks each prompt. Without one, no prompt is checked.
    pub(crate) check: Option<ModelId>,
    /// How long a prompt may wait for its check.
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
