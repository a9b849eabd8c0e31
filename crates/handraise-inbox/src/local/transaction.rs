//! Runs one operation as one transaction, with every deadline applied first.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::task::JoinSet;

use super::{Local, settle};
use crate::backoff::Backoff;
use crate::store::{Access, Connection, News, Row, Value, blocking, joined, values};
use crate::{Error, Result};

pub(crate) struct Tx {
    connection: Box<dyn Connection>,
    /// Everything in the transaction happens at this one time.
    pub(crate) now: Timestamp,
    revision: Option<i64>,
    pub(super) news: News,
    /// Whether it has left a memo for a subscription.
    pub(super) has_marked: bool,
    alive: HashMap<i64, bool>,
}

/// Work that was not started is handed back, so that it can be run again.
enum Attempt<T, W> {
    Done(T),
    DeadlinesDue(W),
    Unreachable(W, String),
}

impl Local {
    pub(crate) async fn transact<T, W>(
        &self,
        operation: &str,
        access: Access,
        mut work: W,
    ) -> Result<T>
    where
        T: Send + 'static,
        W: FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    {
        let named = |error: Error| error.trying_to(operation);
        let mut backoff = Backoff::new();
        loop {
            work = match self.attempt(access, true, work).await.map_err(named)? {
                Attempt::Done(value) => return Ok(value),
                // They get a transaction of their own, so that they hold even if the work fails.
                Attempt::DeadlinesDue(work) => {
                    let applied = self.attempt(Access::Write, false, settle::apply_deadlines);
                    if let Attempt::Unreachable(_, cause) = applied.await.map_err(named)? {
                        return Err(named(Error::Unavailable(cause)));
                    }
                    work
                }
                Attempt::Unreachable(_, cause) if backoff.is_spent() => {
                    return Err(named(Error::Unavailable(cause)));
                }
                Attempt::Unreachable(work, _) => {
                    backoff.pause().await;
                    work
                }
            };
        }
    }

    async fn attempt<T, W>(
        &self,
        access: Access,
        check_deadlines: bool,
        work: W,
    ) -> Result<Attempt<T, W>>
    where
        T: Send + 'static,
        W: FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    {
        let (options, wake) = (Arc::clone(&self.options), Arc::clone(&self.wake));
        let run = move |connection: Result<Box<dyn Connection>>| {
            let begun =
                connection.and_then(|mut connection| Ok((connection.begin(access)?, connection)));
            let (store_time, connection) = match begun {
                Err(Error::Unavailable(cause)) => return Ok(Attempt::Unreachable(work, cause)),
                begun => begun?,
            };
            let now = options.clock.as_ref().map_or(store_time, |clock| clock());
            let mut tx = Tx {
                connection,
                now,
                revision: None,
                news: News::default(),
                has_marked: false,
                alive: HashMap::new(),
            };
            if check_deadlines
                && settle::next_deadline(&mut tx)?.is_some_and(|deadline| deadline <= now)
            {
                return Ok(Attempt::DeadlinesDue(work));
            }
            let value = work(&mut tx)?;
            tx.connection.commit(&tx.news)?;
            if tx.news.has_changes {
                wake.notify_one();
            }
            if let (Some(observer), true) = (&options.on_subscribed_settle, tx.has_marked) {
                // Other writers need not wait for the connection meanwhile.
                drop(tx);
                observer();
            }
            Ok(Attempt::Done(value))
        };
        if let Some(connection) = self.store.free_connection(access) {
            return blocking(move || run(Ok(connection))).await;
        }
        // A task queues for the connection: a caller's future that is kept but no longer polled
        // would hold its turn for ever. Dropping the set takes it out of the queue.
        let (store, mut queued) = (Arc::clone(&self.store), JoinSet::new());
        queued.spawn(async move {
            let connection = store.connection(access).await;
            blocking(move || run(connection)).await
        });
        joined(queued.join_next().await.expect("one task was spawned"))
    }
}

impl Tx {
    pub(crate) fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.connection.query(sql, parameters)
    }

    pub(crate) fn first(&mut self, sql: &str, parameters: &[Value]) -> Result<Option<Row>> {
        Ok(self.query(sql, parameters)?.into_iter().next())
    }

    pub(crate) fn exists(&mut self, sql: &str, parameters: &[Value]) -> Result<bool> {
        Ok(self.first(sql, parameters)?.is_some())
    }

    /// The row of a statement that always gives one.
    pub(crate) fn one(&mut self, sql: &str, parameters: &[Value]) -> Result<Row> {
        self.first(sql, parameters)?.ok_or_else(|| {
            Error::Store("the inbox is damaged: its counters are missing".to_owned())
        })
    }

    pub(crate) fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        self.connection.execute(sql, parameters)
    }

    /// The number that marks this transaction's changes. Writers take turns, so these numbers
    /// commit in order, which those of a sequence do not.
    pub(super) fn revision(&mut self) -> Result<i64> {
        self.news.has_changes = true;
        let revision = match self.revision {
            Some(revision) => revision,
            // Two statements are quicker than `RETURNING`, for which SQLite sets up a table.
            None => {
                self.execute("UPDATE counters SET revision = revision + 1", &[])?;
                self.one("SELECT revision FROM counters", &[])?.next()?
            }
        };
        Ok(*self.revision.insert(revision))
    }

    /// Has every process look at this request again.
    pub(super) fn touch(&mut self, id: &str) -> Result<()> {
        let revision = self.revision()?;
        self.execute(
            "UPDATE requests SET revision = ?2 WHERE id = ?1",
            values![id, revision],
        )?;
        Ok(())
    }

    pub(crate) fn touch_credentials(&mut self) -> Result<()> {
        self.news.has_changes = true;
        self.execute("UPDATE counters SET credentials = credentials + 1", &[])
            .map(drop)
    }

    pub(crate) fn touch_everything(&mut self) -> Result<()> {
        self.news.has_changes = true;
        self.execute("UPDATE counters SET prunes = prunes + 1", &[])
            .map(drop)
    }

    pub(super) fn is_alive(&mut self, process: i64) -> Result<bool> {
        if let Some(&known) = self.alive.get(&process) {
            return Ok(known);
        }
        let alive = self.connection.is_alive(process)?;
        self.alive.insert(process, alive);
        Ok(alive)
    }
}

/// Times are kept within what RFC 3339 can write, however long the duration.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);

pub(crate) fn after(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration.min(CENTURY)).unwrap_or(time)
}

pub(crate) fn before(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_sub(duration.min(CENTURY)).unwrap_or(time)
}
