//! The user's own deadlines: the `[deadline]` table of the config.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use crate::{Asker, duration};

/// A request waits for ever, unless you set a deadline.
///
/// ```toml
/// [deadline]
/// after = "2h"
/// ```
///
/// A request gets its deadline when it is asked, so that holds even while no process runs. While
/// the config has a mistake, a running host or server gives new requests none. An asker's
/// `--expire-after` can end a request sooner, but only as `expired`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Deadlines {
    /// How long a request waits for an answer. Default: `"never"`.
    #[serde(deserialize_with = "duration_or_never")]
    pub after: Option<Duration>,
    /// What happens then. `"expire"` ends it as `expired`. `"recommended"` ends it as `defaulted`,
    /// with the options that the asker recommended. An approval always expires, and so does a
    /// request in which a question has no recommendation. Default: `"expire"`.
    pub then: OnDeadline,
    /// The deadlines of single agents, by their names.
    pub agents: BTreeMap<String, Deadline>,
    /// The deadlines of single projects, by their names.
    pub projects: BTreeMap<String, Deadline>,
}

/// An agent or a project can have a deadline of its own. A project's wins over an agent's, and an
/// agent's over the overall one. The one that wins inherits nothing from the others. Names must be
/// exact, and `handraise show ID` gives both.
///
/// ```toml
/// [deadline.agents.nightly]
/// after = "10m"
/// then = "recommended"
///
/// [deadline.projects."github.com/acme/payments"]
/// after = "never"
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Deadline {
    /// How long its requests wait for an answer, or `"never"`. Required.
    #[serde(deserialize_with = "duration_or_never")]
    pub after: Option<Duration>,
    /// What happens then: `"expire"` or `"recommended"`. Default: `"expire"`.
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
    /// Makes one deadline for every request.
    pub fn new(after: Duration, then: OnDeadline) -> Self {
        Self {
            after: Some(after),
            then,
            ..Self::default()
        }
    }

    /// Gives the user's deadline for this asker, or the asker's own expiry where that is no later.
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
