//! The table of [`Trace`]s, which only ever grows.

use super::Db;
use crate::store::{Access, Sql, json, sql};
use crate::{Result, Trace};

pub(super) const ALL: &str = "SELECT trace FROM traces ORDER BY removed_at, request_id";

/// Adds the trace, if `condition` holds for the request `?1`.
pub(super) fn insert(trace: &Trace, condition: &str) -> Sql {
    let insert =
        format!("INSERT INTO traces SELECT ?1, ?2, ?3 WHERE {condition} ON CONFLICT DO NOTHING");
    sql!(insert, &trace.id, trace.removed_at, json(trace))
}

/// A damaged trace cannot be removed, so it must not hide the others.
pub(super) async fn list(db: &Db) -> Result<Vec<Trace>> {
    let rows = db.rows_with(Access::Search, sql!(ALL)).await?;
    let warn = |error: &_| tracing::warn!("a trace is left out: {error}");
    let traces = (rows.into_iter()).filter_map(|mut row| row.next_json().inspect_err(warn).ok());
    Ok(traces.collect())
}
