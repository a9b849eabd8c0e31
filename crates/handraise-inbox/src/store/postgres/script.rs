//! A batch as one message of SQL.
//!
//! Only a message with no parameters can hold several statements, so values go in as literals, and
//! the driver's library quotes them.

use std::fmt::Write as _;

use jiff::Timestamp;
use postgres_protocol::escape::escape_literal;

use crate::store::{Access, Batch, Reply, Sql, Value};
use crate::{Error, Result};

pub(super) struct Script {
    pub(super) text: String,
    /// Where the batch's own statements stand among all.
    own: std::ops::Range<usize>,
}

impl Script {
    pub(super) fn of(batch: &Batch, process: i64) -> Self {
        let mut statements = match batch.access {
            Access::Read | Access::Lookup | Access::Search => {
                vec!["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ".to_owned()]
            }
            Access::QuickWrite => vec!["SET LOCAL synchronous_commit = off".to_owned()],
            Access::Write => Vec::new(),
        };
        statements.extend(batch.turns.iter().map(|name| {
            let name = literal(name);
            format!("SELECT pg_advisory_xact_lock(1751215717, hashtext({name}))")
        }));
        let own = statements.len()..statements.len() + batch.statements.len();
        statements.extend(batch.statements.iter().map(|sql| render(sql, process)));
        if batch.has_news() {
            // A transaction that notifies holds a lock of the whole server until it is on disk, so
            // the news goes in one of its own, which writes nothing. `BEGIN` takes in what came
            // before it, and stands this late so that an error leaves no transaction open.
            statements.push("BEGIN; COMMIT".to_owned());
            let notify = |marker| format!("NOTIFY handraise, {}", literal(marker));
            statements.extend(batch.news.markers().into_iter().map(notify));
        }
        let time = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint";
        statements.push(time.to_owned());
        Self {
            text: statements.join(";\n"),
            own,
        }
    }

    /// The replies to the batch's own statements, and the database's time.
    pub(super) fn read(&self, mut replies: Vec<Reply>) -> Result<(Vec<Reply>, Timestamp)> {
        match replies.pop().and_then(|mut last| last.rows.pop()) {
            Some(mut time) if replies.len() >= self.own.end => {
                Ok((replies.drain(self.own.clone()).collect(), time.next()?))
            }
            _ => Err(Error::Store("PostgreSQL left out a reply".to_owned())),
        }
    }
}

fn render(sql: &Sql, process: i64) -> String {
    // A living process holds its lock, but a try on its own link would get that all the same.
    let alive = format!(
        "(CASE WHEN process <> {process} AND pg_try_advisory_lock_shared(process)
            THEN NOT pg_advisory_unlock_shared(process) ELSE true END)"
    );
    let unfinished = "(SELECT string_agg(xid::text, ',') FROM txid_snapshot_xip(txid_current_snapshot()) AS xid)";
    // These come before the values, whose text must stay as it is.
    let text = (sql.text.replace("revision()", "txid_current()"))
        .replace("horizon()", "txid_snapshot_xmax(txid_current_snapshot())")
        .replace("unfinished()", unfinished)
        .replace("alive(process)", &alive);
    let mut pieces = text.split('?');
    let mut rendered = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number: usize = (piece[..piece.len() - rest.len()].parse())
            .expect("a number follows each question mark");
        let _ = match &sql.values[number - 1] {
            Value::Integer(integer) => write!(rendered, "({integer}){rest}"),
            Value::Text(text) => write!(rendered, "{}{rest}", literal(text)),
            Value::Null | Value::Unreadable => write!(rendered, "NULL{rest}"),
        };
    }
    rendered
}

/// PostgreSQL's text cannot hold a NUL, so U+0001 starts an escape.
fn literal(text: &str) -> String {
    escape_literal(&text.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0"))
}

pub(super) fn unescape(text: &str) -> String {
    text.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::sql;

    #[test]
    fn a_value_is_never_read_as_sql() {
        let hostile = "'; revision() ?2 \\";
        let statement = sql!(
            "SELECT ?1, 1 -?2, ?3, revision()",
            hostile,
            -1_i64,
            None::<i64>
        );
        assert_eq!(
            render(&statement, 1),
            r"SELECT  E'''; revision() ?2 \\', 1 -(-1), NULL, txid_current()"
        );
    }
}
