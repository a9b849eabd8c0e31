//! What lies under a local inbox: a database that runs the SQL of `local` in [`Batch`]es, tells
//! other processes to look again, and knows which of them are alive.
//!
//! That SQL keeps to what SQLite and PostgreSQL share. Parameters are written `?1`, and every
//! column is text or a 64-bit integer. Each store adds these functions:
//!
//! | Function | Gives |
//! |---|---|
//! | `revision()` | the number of this batch, which no other has. Batches need not commit in its order |
//! | `horizon()` | a number above the revision of every batch that this one can see |
//! | `unfinished()` | the revisions below the horizon that may yet commit, with commas between, or null |
//! | `alive(process)` | whether the process in the column `process` is still running |

mod batch;
mod migrations;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;
mod value;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::Notify;

pub(crate) use self::batch::{Access, Batch, Replies, Reply, Slot, Sql, sql};
#[cfg(feature = "postgres")]
pub(crate) use self::postgres::Postgres;
pub(crate) use self::sqlite::Sqlite;
pub(crate) use self::value::{Row, Value, json};
use crate::Result;
use crate::changes::Hub;

#[async_trait]
pub(crate) trait Source: Send + Sync {
    /// Runs the batch as one transaction, and gives a reply for each statement. The future must be
    /// polled until it ends or is dropped, since others may be queued behind it.
    ///
    /// After [`Error::Unavailable`](crate::Error::Unavailable) it may or may not have committed.
    async fn run(&self, batch: Arc<Batch>) -> Result<Vec<Reply>>;
}

#[async_trait]
pub(crate) trait Store: Source {
    /// A source whose reads all see the store as it is now.
    async fn snapshot(&self) -> Result<Arc<dyn Source>>;
    /// The time by the store's clock, which all its processes share.
    fn now(&self) -> Timestamp;
    /// Starts to tell `listener` of commits. False if that cannot be had. Call it again when
    /// [`openings`](Self::openings) has grown.
    async fn watch(&self, listener: Listener) -> bool;
    /// This process's number, which others see as alive from now until it ends.
    async fn process(&self) -> Result<i64>;
    /// Grows when the store was opened anew. Meanwhile this process may have been taken for dead,
    /// and anything may have changed.
    fn openings(&self) -> u64;

    /// The folder that it is in, if it is not on a server.
    fn folder(&self) -> Option<&Path> {
        None
    }

    /// Why a write may be taking so long, and what to do.
    fn stall(&self) -> String;
    /// What the database's own checks find wrong. A server's operator runs those.
    async fn damage(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
    /// Gives back the room of removed rows, and wipes what is left of them. A server does that itself.
    async fn scrub(&self) -> Result<()> {
        Ok(())
    }
    /// Leaves the store as it should be found, in a process that is about to end.
    async fn close(&self) {}
}

/// Wakes a process's feed for the news that concerns it.
#[derive(Clone)]
pub(crate) struct Listener {
    pub(crate) wake: Arc<Notify>,
    pub(crate) hub: Arc<Hub>,
}

impl Listener {
    /// Takes one of the [markers](News::markers) of a commit. If every waiter read the store after
    /// every change, a crowd of them would starve the writers.
    fn hear(&self, marker: &str) {
        if self.hub.has_surfaces() || marker == batch::EVERYTHING || self.hub.awaits(marker) {
            self.wake.notify_one();
        }
    }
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::batch::News;
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_waiter_is_not_concerned_by_other_requests() {
        let listener = Listener {
            wake: Arc::default(),
            hub: Arc::new(Hub::new()),
        };
        let _waiter = listener.hub.subscribe("c3f9x2ab");
        let settled = |ids: &[&str]| News::Settled(ids.iter().map(ToString::to_string).collect());
        for (news, expected) in [
            (News::Changed, false),
            (settled(&["k3f9x2ab"]), false),
            (settled(&["k3f9x2ab", "c3f9x2ab"]), true),
            (News::Everything, true),
        ] {
            for marker in news.markers() {
                listener.hear(marker);
            }
            let woken = tokio::time::timeout(Duration::from_secs(1), listener.wake.notified());
            assert_eq!(woken.await.is_ok(), expected, "{news:?}");
        }
    }
}
