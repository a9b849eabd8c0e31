//! The user's own deadlines: the `[deadline]` table of the config.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Asker, duration};

/// When unanswered requests end. By default they wait for ever.
///
/// A project's rule wins over an agent's, and an agent's over the overall one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Deadlines {
    /// How long a request waits, where no rule below fits.
    #[serde(deserialize_with = "duration_or_never")]
    pub after: Option<Duration>,
    /// What happens then.
    pub then: OnDeadline,
    /// Rules by the agent's name.
    pub agents: BTreeMap<String, Deadline>,
    /// Rules by project.
    pub projects: BTreeMap<String, Deadline>,
}

/// The rule for one agent or project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Deadline {
    /// How long a request waits. None (`"never"`) is for ever.
    #[serde(deserialize_with = "duration_or_never")]
    pub after: Option<Duration>,
    /// What happens then.
    #[serde(default)]
    pub then: OnDeadline,
}

/// What a deadline does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OnDeadline {
    /// The request ends as `expired`.
    #[default]
    Expire,
    /// It ends as `defaulted`, with the recommended options. An approval still expires, and so
    /// does a request with a question that has no recommendation.
    Recommended,
}

impl Deadlines {
    /// One rule for every request.
    pub fn new(after: Duration, then: OnDeadline) -> Self {
        Self {
            after: Some(after),
            then,
            ..Self::default()
        }
    }

    /// The user's rule for this asker, or the asker's own expiry where that is no later.
    pub(crate) fn earliest(
        &self,
        asker: &Asker,
        expiry: Option<Duration>,
    ) -> Option<(Duration, OnDeadline)> {
        let rule = (self.projects.get(&asker.project))
            .or_else(|| self.agents.get(&asker.agent))
            .map_or((self.after, self.then), |rule| (rule.after, rule.then));
        [(expiry, OnDeadline::Expire), rule]
            .into_iter()
            .filter_map(|(after, then)| Some((after?, then)))
            .min_by_key(|&(after, _)| after)
    }
}

fn duration_or_never<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Duration>, D::Error> {
    match &*duration::text(source)? {
        "never" => Ok(None),
        text => duration::parse(text)
            .map(Some)
            .map_err(serde::de::Error::custom),
    }
}
