//! Runs batches on a connection. Writers take turns, so revisions are a counter's, and commit in order.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rusqlite::Connection;
use rusqlite::types::{Assign, ValueRef};

use super::{upkeep, wake};
use crate::store::{Access, Batch, Reply, Row, Sql, Value};

const NEXT_REVISION: &str = "(SELECT revision + 1 FROM counters)";

/// After an error here or in [`write`], the transaction may still be open.
pub(super) fn read(database: &Connection, batch: &Batch) -> rusqlite::Result<Vec<Reply>> {
    execute(database, "BEGIN")?;
    let replies = run(database, batch)?;
    execute(database, "COMMIT")?;
    Ok(replies)
}

/// Runs the batches one after another, in one transaction.
pub(super) fn write(
    database: &Connection,
    batches: &[Arc<Batch>],
    folder: &Path,
) -> rusqlite::Result<Vec<Vec<Reply>>> {
    let syncs = batches.iter().any(|batch| batch.access == Access::Write);
    // This is no cached statement, since SQLite applies this one as it is prepared.
    database.pragma_update(None, "synchronous", if syncs { "FULL" } else { "NORMAL" })?;
    execute(database, "BEGIN IMMEDIATE")?;
    let (mut replies, mut markers) = (Vec::new(), BTreeSet::new());
    for batch in batches {
        let earlier_changes = database.total_changes();
        replies.push(run(database, batch)?);
        if batch.has_news() && database.total_changes() != earlier_changes {
            execute(database, "UPDATE counters SET revision = revision + 1")?;
            markers.extend(batch.news.markers());
        }
    }
    execute(database, "COMMIT")?;
    wake::announce(folder, markers);
    // The commit stands either way, and the next one tries again.
    if let Err(error) = upkeep::fold_long_log(database) {
        tracing::debug!("the log was not folded in: {error}");
    }
    Ok(replies)
}

fn execute(database: &Connection, text: &str) -> rusqlite::Result<usize> {
    database.prepare_cached(text)?.execute([])
}

pub(super) fn run(database: &Connection, batch: &Batch) -> rusqlite::Result<Vec<Reply>> {
    let replies = batch.statements.iter().map(|sql| reply(database, sql));
    replies.collect()
}

fn reply(database: &Connection, sql: &Sql) -> rusqlite::Result<Reply> {
    let text = (sql.text.replace("revision()", NEXT_REVISION))
        .replace("horizon()", NEXT_REVISION)
        .replace("unfinished()", "NULL");
    let mut statement = database.prepare_cached(&text)?;
    // A statement need not use its last values.
    let values = sql.values.iter().take(statement.parameter_count());
    let (values, columns) = (rusqlite::params_from_iter(values), statement.column_count());
    if columns == 0 {
        let (rows, count) = (Vec::new(), statement.execute(values)? as u64);
        return Ok(Reply { rows, count });
    }
    let read = |row: &rusqlite::Row| {
        let values = (0..columns).map(|column| row.get(column));
        values.collect::<Result<_, _>>().map(Row::new)
    };
    let rows: Vec<_> = statement
        .query_map(values, read)?
        .collect::<Result<_, _>>()?;
    let count = rows.len() as u64;
    Ok(Reply { rows, count })
}

impl rusqlite::ToSql for Value {
    fn to_sql(&self, place: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null | Self::Unreadable => place.assign_null(),
            Self::Integer(integer) => integer.to_sql(place),
            Self::Text(text) => text.to_sql(place),
        }
    }
}

impl rusqlite::types::FromSql for Value {
    fn column_result(value: ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        Ok(match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(integer) => Self::Integer(integer),
            text => String::column_result(text).map_or(Self::Unreadable, Self::Text),
        })
    }
}
