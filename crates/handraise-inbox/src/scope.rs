//! Which requests a rule, a channel or a token is for.

use std::fmt;
use std::str::FromStr;

use handraise::Kind;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::record::check_name;
use crate::{Asker, Error};

/// Conditions on a request, all of which must hold. With none it covers every request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scope {
    /// Only requests from the asker of exactly this name. Default: any.
    pub agent: Option<String>,
    /// Only requests whose project fits this pattern, in which `*` is any text and `?` is one
    /// character. Default: any.
    pub project: Option<Glob>,
    /// Only requests of this kind: `"approval"`, `"question"` or `"turn"`. Default: any.
    pub kind: Option<Kind>,
}

/// A pattern for a whole project name. `*` stands for any text, slashes included, and `?` for one
/// character. Case counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(try_from = "String")]
pub struct Glob(String);

impl Scope {
    /// Whether a request of this asker and kind meets every condition.
    pub fn covers(&self, asker: &Asker, kind: Kind) -> bool {
        self.agent.as_ref().is_none_or(|it| *it == asker.agent)
            && (self.project.as_ref()).is_none_or(|it| it.matches(&asker.project))
            && self.kind.is_none_or(|it| it == kind)
    }

    /// Whether it surely covers all that `other` does.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        let project = other.project.as_ref().map_or("*", Glob::as_str);
        // A `*` of ours can stand for a `*` of theirs, but a `?` cannot.
        let includes =
            |own: &Glob| own.0 == project || (!own.0.contains('?') && own.matches(project));
        (self.agent.is_none() || self.agent == other.agent)
            && self.project.as_ref().is_none_or(includes)
            && (self.kind.is_none() || self.kind == other.kind)
    }
}

impl Glob {
    /// Whether all of `project` fits.
    pub fn matches(&self, project: &str) -> bool {
        WildMatch::new(&self.0).matches(project)
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Glob {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        check_name("the pattern for projects", text)?;
        // Taken as plain characters, these would match nothing, and a rule would be silently off.
        if text.contains(['{', '[']) {
            return Err(Error::Invalid(format!(
                "{text:?} has a bracket, but a pattern for projects has only * and ?"
            )));
        }
        Ok(Self(text.trim().to_owned()))
    }
}

impl TryFrom<String> for Glob {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
