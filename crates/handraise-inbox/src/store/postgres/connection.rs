//! A pooled connection, driven from a blocking thread.

use deadpool_postgres::Client;
use jiff::Timestamp;
use pollster::block_on;
use tokio::sync::OwnedMutexGuard;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{SimpleQueryMessage, Statement};

use super::{CHANNEL, failure};
use crate::store::{Access, Connection, News, Row, Value, migrations, values};
use crate::{Error, Result};

pub(super) struct Borrowed {
    client: Client,
    in_transaction: bool,
    _turn: Option<OwnedMutexGuard<()>>,
}

type Parameter = Box<dyn ToSql + Sync>;

/// One writer at a time across all servers, as in SQLite, so that the same code is right on both.
/// The timeouts keep a frozen process from holding up the rest for ever.
const BEGIN_WRITING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '60s'; SET LOCAL idle_in_transaction_session_timeout = '45s';
    SELECT pg_advisory_xact_lock(1751215716, 1)";

impl Borrowed {
    pub(super) fn new(client: Client, turn: Option<OwnedMutexGuard<()>>) -> Self {
        Self {
            client,
            in_transaction: false,
            _turn: turn,
        }
    }

    pub(super) fn create_or_upgrade(&mut self) -> Result<()> {
        self.begin(Access::Read)?;
        let encoding: String = self
            .only("SELECT current_setting('server_encoding')")?
            .next()?;
        if !["UTF8", "SQL_ASCII"].contains(&&*encoding) {
            return Err(Error::Store(format!(
                "the database's encoding is {encoding}, which cannot hold all text: use a UTF8 one"
            )));
        }
        let is_current = self.missing_steps()?.is_empty();
        self.commit(&News::default())?;
        if is_current {
            return Ok(());
        }
        // Asked again under the lock, since servers may start together.
        self.begin(Access::Write)?;
        let steps = self.missing_steps()?;
        // `IF NOT EXISTS` would need the right to create, even where an operator made the schema.
        if self
            .query(
                "SELECT 1 FROM pg_namespace WHERE nspname = 'handraise'",
                &[],
            )?
            .is_empty()
        {
            self.batch("CREATE SCHEMA handraise")?;
        }
        self.batch("CREATE TABLE IF NOT EXISTS format (version BIGINT NOT NULL)")?;
        for step in steps {
            // Text then sorts by its bytes, as in SQLite.
            self.batch(&step.replace(" TEXT", " TEXT COLLATE \"C\""))?;
        }
        self.batch(&format!(
            "DELETE FROM format; INSERT INTO format VALUES ({})",
            migrations::CURRENT
        ))?;
        self.commit(&News::default())
    }

    fn missing_steps(&mut self) -> Result<&'static [&'static str]> {
        // Read from the catalogue itself: its caches can lag behind the lock just taken.
        let table =
            "SELECT 1 FROM pg_tables WHERE schemaname = 'handraise' AND tablename = 'format'";
        match self.query(table, &[])?.is_empty() {
            true => migrations::since(0),
            false => migrations::since(
                self.only("SELECT coalesce(max(version), 0) FROM handraise.format")?
                    .next()?,
            ),
        }
    }

    fn only(&mut self, sql: &str) -> Result<Row> {
        Ok(self
            .query(sql, &[])?
            .pop()
            .unwrap_or_else(|| Row::new(Vec::new())))
    }

    fn batch(&self, sql: &str) -> Result<Vec<SimpleQueryMessage>> {
        block_on(self.client.simple_query(sql)).map_err(failure)
    }

    fn prepare(&self, sql: &str, values: &[Value]) -> Result<(Statement, Vec<Parameter>)> {
        let statement =
            block_on(self.client.prepare_cached(&sql.replace('?', "$"))).map_err(failure)?;
        let parameter = |(value, kind): (&Value, &Type)| -> Parameter {
            match value {
                Value::Integer(integer) => Box::new(*integer),
                Value::Text(text) => Box::new(escape(text)),
                Value::Null if *kind == Type::INT8 => Box::new(None::<i64>),
                Value::Null => Box::new(None::<String>),
            }
        };
        let parameters = values
            .iter()
            .zip(statement.params())
            .map(parameter)
            .collect();
        Ok((statement, parameters))
    }
}

impl Connection for Borrowed {
    fn begin(&mut self, access: Access) -> Result<Timestamp> {
        let begin = match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".to_owned(),
            Access::QuickWrite => format!("{BEGIN_WRITING}; SET LOCAL synchronous_commit = off"),
            Access::Write => format!(
                "{BEGIN_WRITING}; SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
            ),
        };
        self.in_transaction = true;
        let replies = self.batch(&format!(
            "{begin}; SET LOCAL search_path = handraise; SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
        ))?;
        let time = replies.iter().rev().find_map(|reply| match reply {
            SimpleQueryMessage::Row(row) => {
                Timestamp::from_microsecond(row.get(0)?.parse().ok()?).ok()
            }
            _ => None,
        });
        time.ok_or_else(|| Error::Store("PostgreSQL gave no time".to_owned()))
    }

    fn commit(&mut self, news: &News) -> Result<()> {
        self.batch(&if news.has_changes {
            format!("NOTIFY {CHANNEL}; COMMIT")
        } else {
            "COMMIT".to_owned()
        })?;
        self.in_transaction = false;
        Ok(())
    }

    fn query(&mut self, sql: &str, values: &[Value]) -> Result<Vec<Row>> {
        let (statement, parameters) = self.prepare(sql, values)?;
        let parameters: Vec<_> = parameters.iter().map(Box::as_ref).collect();
        let rows = block_on(self.client.query(&statement, &parameters)).map_err(failure)?;
        rows.iter()
            .map(read)
            .collect::<Result<_, _>>()
            .map_err(|error| Error::Store(error.to_string()))
    }

    fn execute(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        let (statement, parameters) = self.prepare(sql, values)?;
        block_on(
            self.client
                .execute_raw(&statement, parameters.iter().map(Box::as_ref)),
        )
        .map_err(failure)
    }

    /// A living process holds this lock on its listening connection.
    fn is_alive(&mut self, process: i64) -> Result<bool> {
        Ok(self
            .query(
                "SELECT 1 WHERE pg_try_advisory_xact_lock_shared(?1)",
                values![process],
            )?
            .is_empty())
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // If this fails the connection is closed, and the pool throws it away.
        if self.in_transaction {
            let _ = self.batch("ROLLBACK");
        }
    }
}

fn read(row: &tokio_postgres::Row) -> Result<Row, tokio_postgres::Error> {
    let value = |(index, column): (usize, &tokio_postgres::Column)| {
        Ok(match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.into(),
            Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(i64::from).into(),
            _ => row.try_get::<_, Option<&str>>(index)?.map(unescape).into(),
        })
    };
    row.columns()
        .iter()
        .enumerate()
        .map(value)
        .collect::<Result<_, _>>()
        .map(Row::new)
}

/// PostgreSQL's text cannot hold a NUL, so U+0001 starts an escape.
fn escape(text: &str) -> String {
    text.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0")
}

fn unescape(text: &str) -> String {
    text.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}")
}
