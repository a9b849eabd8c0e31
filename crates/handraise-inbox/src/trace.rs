//! What is left of an approval under a rule once it has been removed.

use handraise::{Status, Vote};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::store::json;
use crate::{Asker, Inbox, Record, Result, Ruling, sha256_hex};

/// Who decided a removed approval, and under which rule. It has names and times, and none of the
/// text that the asker or the people wrote. Traces are never removed, and an export carries them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Trace {
    /// The request's id.
    pub id: String,
    /// The rule that it was under.
    pub rule: Ruling,
    /// Its asker's name.
    pub agent: String,
    /// Its asker's project.
    pub project: String,
    /// The person who wanted it.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub requested_by: Option<String>,
    /// How it stood when it was removed.
    pub status: Status,
    /// Whether it was approved, as in its result.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub approved: Option<bool>,
    /// Its votes, without the labels and the notes.
    pub votes: Vec<Vote>,
    /// When it was asked.
    pub asked_at: Timestamp,
    /// When it was settled, or null if it was still pending.
    #[cfg_attr(feature = "openapi", schema(required))]
    pub settled_at: Option<Timestamp>,
    /// When it was removed.
    pub removed_at: Timestamp,
    /// The SHA-256 of the record's `request` as compact JSON, in hexadecimal. It ties the trace to a
    /// copy that was kept elsewhere.
    pub digest: String,
}

impl Trace {
    /// None for a request that leaves none.
    pub(crate) fn of(record: &Record, removed_at: Timestamp) -> Option<Self> {
        Some(Self {
            id: record.id().to_owned(),
            rule: record.approval_rule()?.clone(),
            agent: record.asker.agent.clone(),
            project: record.asker.project.clone(),
            requested_by: record.request.requested_by.clone(),
            status: record.status(),
            approved: record.result.approved(),
            votes: record.result.votes.iter().map(Vote::without_text).collect(),
            asked_at: record.asked_at,
            settled_at: record.settled_at,
            removed_at,
            digest: sha256_hex(json(&record.request)),
        })
    }

    /// As much of its asker as it has kept.
    fn asker(&self) -> Asker {
        let mut asker = Asker::new(&self.agent);
        asker.project.clone_from(&self.project);
        asker
    }
}

impl Inbox {
    /// What [pruning](Self::prune) and [deleting](Self::delete) have left of the approvals under a
    /// rule that this handle could see, first removed first.
    pub async fn traces(&self) -> Result<Vec<Trace>> {
        let mut traces = self.backend.traces().await?;
        traces.retain(|trace| self.principal.sees(&trace.asker()));
        Ok(traces)
    }
}
