//! Which requests to list.

use handraise::Status;
use serde::{Deserialize, Serialize};

use crate::{Glob, Presence, Record};

/// Which requests to list. All of its conditions must hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// How they stand.
    pub status: StatusFilter,
    /// Their asker's name.
    pub agent: Option<String>,
    /// Their asker's project.
    pub project: Option<String>,
    /// Their asker's machine.
    pub machine: Option<String>,
    /// Their asker's conversation.
    pub conversation: Option<String>,
    /// Only pending ones whose asker is doing this. `Waiting` and `Recent` each stand for both.
    pub presence: Option<Presence>,
    /// Only pending ones under a rule that await this person now: they may answer, and have not voted.
    pub person: Option<String>,
    /// Words, and phrases in quotes, that must all stand in the questions, the options, the
    /// context, the answer or the names, in any case.
    pub search: Option<String>,
    /// Only those whose result has reached no asker, which pending ones have not.
    pub uncollected: bool,
    /// Their order.
    pub order: Order,
    /// The most in a page, up to [`Query::MAX_LIMIT`].
    pub limit: usize,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// The projects that the handle is limited to.
    pub(crate) within: Option<Glob>,
}

/// A condition on a request's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StatusFilter {
    /// None.
    Any,
    /// Any status but pending.
    Settled,
    /// Just this one.
    Is(Status),
}

/// The order of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Order {
    /// The request that was asked first comes first.
    Oldest,
    /// The request that was asked last comes first.
    Newest,
    /// The request that was settled last comes first, and pending ones are left out.
    LastSettled,
}

/// One page of a list of records.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = RecordPage))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Page {
    /// Its records.
    pub requests: Vec<Record>,
    /// The `cursor` of the next page, or null on the last page.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub next_cursor: Option<String>,
    /// The ids of the requests that were left out, since the store holds them damaged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub damaged: Vec<String>,
}

impl Query {
    /// The most records in a page.
    pub const MAX_LIMIT: usize = 1000;

    /// Every request, oldest first, 100 to a page.
    pub fn all() -> Self {
        Self {
            status: StatusFilter::Any,
            agent: None,
            project: None,
            machine: None,
            conversation: None,
            presence: None,
            person: None,
            search: None,
            uncollected: false,
            order: Order::Oldest,
            limit: 100,
            cursor: None,
            within: None,
        }
    }

    /// Pending requests, oldest first.
    pub fn pending() -> Self {
        Self {
            status: StatusFilter::Is(Status::Pending),
            ..Self::all()
        }
    }

    /// Settled requests, last settled first.
    pub fn settled() -> Self {
        Self {
            status: StatusFilter::Settled,
            order: Order::LastSettled,
            ..Self::all()
        }
    }

    pub(crate) fn is_for_pending(&self) -> bool {
        match self.status {
            StatusFilter::Any => self.presence.is_some() || self.person.is_some(),
            status => status == StatusFilter::Is(Status::Pending),
        }
    }
}
