//! Who settled a request, and by which way in.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::printable_line;

/// Who settled a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(from = "WrittenBy", into = "WrittenBy")]
#[non_exhaustive]
pub struct By {
    /// What kind of party it was.
    pub kind: Decider,
    /// The person, the agent or the policy. For a remembered answer, the person who gave it.
    pub name: String,
    /// Where a person answered: `terminal`, `cli`, `web`, `api`, `host`, `telegram` or `slack`.
    /// Later releases may add more. It is null for an asker or a deadline.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, required))]
    pub via: Option<Via>,
    /// When a remembered answer was given, in RFC 3339.
    #[cfg_attr(feature = "openapi", schema(format = DateTime))]
    pub at: Option<String>,
    /// The name behind [`Via::Other`]. It cannot be a field of that variant, because programs may
    /// cast a `Via` to a number.
    #[cfg_attr(feature = "openapi", schema(ignore))]
    other_via: Option<String>,
}

/// The kinds of party that settle requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decider {
    /// A person, by a deliberate act.
    Person,
    /// A remembered answer.
    Memory,
    /// A deadline.
    Policy,
    /// The asker.
    Agent,
}

/// Where a person answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Via {
    /// A form or the plain console.
    Terminal,
    /// Arguments of a command.
    Cli,
    /// The page.
    Web,
    /// A program, over HTTP or through a library.
    Api,
    /// The dialog of the agent's host.
    Host,
    /// A Telegram chat.
    Telegram,
    /// A Slack channel or direct message.
    Slack,
    /// Any other, such as one that a later release has added. [`By::via_name`] says which.
    #[serde(skip_deserializing)]
    Other,
}

impl By {
    pub(crate) fn new(kind: Decider, name: impl Into<String>, via: Option<Via>) -> Self {
        Self {
            kind,
            name: name.into(),
            via,
            at: None,
            other_via: None,
        }
    }

    /// The way in as it is written in JSON, also where this release does not know it.
    pub fn via_name(&self) -> Option<&str> {
        match (self.via?, &self.other_via) {
            (Via::Other, Some(name)) => Some(name),
            (via, _) => Some(via.as_str()),
        }
    }
}

impl Via {
    fn as_str(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Cli => "cli",
            Self::Web => "web",
            Self::Api => "api",
            Self::Host => "host",
            Self::Telegram => "telegram",
            Self::Slack => "slack",
            Self::Other => "other",
        }
    }
}

/// As in `owner via terminal`, safe for a terminal.
impl fmt::Display for By {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable_line(&self.name))?;
        (self.via_name()).map_or(Ok(()), |via| write!(f, " via {}", printable_line(via)))
    }
}

impl fmt::Display for Via {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Who settled a request.
#[derive(Serialize, Deserialize)]
struct WrittenBy {
    kind: Decider,
    name: String,
    via: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    at: Option<String>,
}

impl From<WrittenBy> for By {
    fn from(written: WrittenBy) -> Self {
        let read = |name: &str| serde_json::from_value(name.into()).ok();
        let known = written.via.as_deref().map(read);
        let is_new = |name: &String| known == Some(None) && name != Via::Other.as_str();
        Self {
            kind: written.kind,
            name: written.name,
            via: known.map(|known| known.unwrap_or(Via::Other)),
            at: written.at,
            other_via: written.via.filter(is_new),
        }
    }
}

impl From<By> for WrittenBy {
    fn from(by: By) -> Self {
        Self {
            via: by.via_name().map(str::to_owned),
            kind: by.kind,
            name: by.name,
            at: by.at,
        }
    }
}
