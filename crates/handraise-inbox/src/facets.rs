//! The values by which a list can be narrowed.

use serde::{Deserialize, Serialize};

/// The values that the requests of a query have, each list sorted by value.
///
/// Each list is counted under all of the query's conditions but its own, so it says what choosing
/// another value would give. It has the chosen value and the most frequent, up to 300.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Facets {
    /// The askers' names.
    pub agent: Vec<FacetValue>,
    /// The askers' projects.
    pub project: Vec<FacetValue>,
    /// The askers' machines.
    pub machine: Vec<FacetValue>,
    /// What the askers are doing, with `recent` counted as `waiting`. It is empty unless the query
    /// is for pending requests.
    pub presence: Vec<FacetValue>,
    /// The statuses. It stays within pending or settled requests, so a query for one settled status
    /// gets every settled one.
    pub status: Vec<FacetValue>,
}

/// A value, and how many requests have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct FacetValue {
    /// The value, which is never empty.
    pub value: String,
    /// How many requests have it.
    pub count: u64,
}

impl Facets {
    /// The most values in one list.
    pub const MOST: usize = 300;
}
