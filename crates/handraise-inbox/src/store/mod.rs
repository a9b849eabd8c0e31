//! What lies under a local inbox: a database that runs the SQL of `local`, tells other processes
//! to look again, and knows which of them are alive.
//!
//! That SQL keeps to what SQLite and PostgreSQL share. Parameters are written `?1`, and every
//! column is text or a 64-bit integer.

mod migrations;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;
mod value;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::Notify;

#[cfg(feature = "postgres")]
pub(crate) use self::postgres::Postgres;
pub(crate) use self::sqlite::Sqlite;
pub(crate) use self::value::{Row, Value, json, values};
use crate::Result;
use crate::changes::Hub;

/// What a transaction may do. Writers take turns across all processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Reads one snapshot.
    Read,
    /// Is on disk when it commits.
    Write,
    /// Outlives its process, but perhaps not a power cut. For presence and drafts.
    QuickWrite,
}

/// What other processes are told of a commit.
#[derive(Debug, Default)]
pub(crate) struct News {
    pub(crate) has_changes: bool,
    /// The ids of the requests that it settled.
    pub(crate) settled: Vec<String>,
}

#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// Waits for a free connection.
    async fn connection(&self, access: Access) -> Result<Box<dyn Connection>>;
    /// One that can be had with no wait at all.
    fn free_connection(&self, _: Access) -> Option<Box<dyn Connection>> {
        None
    }
    /// Starts to signal `wake` when a process commits a change that may concern `hub`. False if
    /// that cannot be had.
    async fn watch(&self, wake: Arc<Notify>, hub: Arc<Hub>) -> bool;
    /// This process's number, which others see as alive from now until it ends.
    async fn process(&self) -> Result<i64>;
    /// Grows when this process is back after being cut off, and perhaps taken for dead.
    fn connections_made(&self) -> u64 {
        0
    }
}

/// Its methods block, so they run on a blocking thread. Dropping it ends any transaction.
pub(crate) trait Connection: Send {
    /// Starts a transaction, and gives the store's time.
    fn begin(&mut self, access: Access) -> Result<Timestamp>;
    /// Commits, and tells other processes the news.
    fn commit(&mut self, news: &News) -> Result<()>;
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>>;
    /// Gives the number of rows that it changed.
    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<u64>;
    fn is_alive(&mut self, process: i64) -> Result<bool>;
}

fn new_process_number() -> i64 {
    (getrandom::u64().expect("the system has a source of randomness") >> 1).cast_signed()
}

/// Runs `work` off the async threads. It runs to its end even if the caller is cancelled.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    joined(tokio::task::spawn_blocking(work).await)
}

/// A task's own result. Its panic goes on in the caller.
pub(crate) fn joined<T>(ended: Result<Result<T>, tokio::task::JoinError>) -> Result<T> {
    match ended.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => Err(crate::Error::Store(
            "the process is shutting down".to_owned(),
        )),
    }
}
