//! Runs a batch on a connection. Writers take turns, so revisions are a counter's, and commit in order.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::{Assign, ValueRef};

use super::{upkeep, wake};
use crate::store::{Access, Batch, Reply, Row, Sql, Value};

const NEXT_REVISION: &str = "(SELECT revision + 1 FROM counters)";

/// After an error, the transaction may still be open.
pub(super) fn transact(
    database: &Connection,
    batch: &Batch,
    folder: &Path,
) -> rusqlite::Result<Vec<Reply>> {
    let execute = |text| database.prepare_cached(text)?.execute([]);
    let (sync, begin) = match batch.access {
        Access::Read | Access::Search => (None, "BEGIN"),
        Access::Write => (Some("FULL"), "BEGIN IMMEDIATE"),
        Access::QuickWrite => (Some("NORMAL"), "BEGIN IMMEDIATE"),
    };
    // This is no cached statement, since SQLite applies this one as it is prepared.
    if let Some(sync) = sync {
        database.pragma_update(None, "synchronous", sync)?;
    }
    execute(begin)?;
    let earlier_changes = database.total_changes();
    let replies = run(database, batch)?;
    let has_changed = database.total_changes() != earlier_changes;
    if has_changed && batch.has_news() {
        execute("UPDATE counters SET revision = revision + 1")?;
    }
    execute("COMMIT")?;
    if has_changed {
        wake::announce(folder, &batch.news);
        // The commit stands either way, and the next one tries again.
        if let Err(error) = upkeep::fold_long_log(database) {
            tracing::debug!("the log was not folded in: {error}");
        }
    }
    Ok(replies)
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
