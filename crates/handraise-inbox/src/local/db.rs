//! The store as an operation uses it: batches that ride out an outage, and reads that come after
//! every deadline.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;

use super::deadlines;
use super::secrets::Receipts;
use crate::backoff::Backoff;
use crate::store::{Access, Batch, Replies, Row, Source, Sql, Store};
use crate::{Error, Options, Result};

/// A try at the deadlines changes nothing when another process is first. When this many do, the row
/// is damaged past naming, and must not hold up the reading of all the others.
const MOST_FRUITLESS: u32 = 20;

#[derive(Clone)]
pub(crate) struct Db {
    pub(super) store: Arc<dyn Store>,
    snapshot: Option<Arc<dyn Source>>,
    pub(super) options: Arc<Options>,
    /// Tells the feed to look at the store.
    pub(super) wake: Arc<Notify>,
    pub(super) receipts: Arc<Receipts>,
}

impl Db {
    pub(super) fn new(store: Arc<dyn Store>, options: Options) -> Self {
        Self {
            store,
            snapshot: None,
            options: Arc::new(options),
            wake: Arc::default(),
            receipts: Arc::default(),
        }
    }

    /// The time, to the microsecond as it is stored.
    pub(crate) fn now(&self) -> Timestamp {
        let clock = self.options.clock.as_ref();
        let now = clock.map_or_else(|| self.store.now(), |clock| clock());
        Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
    }

    /// Sends it again while the store is away. The first may have committed unheard, so a batch
    /// must do no harm when it runs twice.
    pub(crate) async fn run(&self, batch: impl Into<Arc<Batch>>) -> Result<Replies> {
        let (batch, mut backoff) = (batch.into(), None);
        if let Some(snapshot) = &self.snapshot {
            return snapshot.run(batch).await.map(Replies);
        }
        loop {
            match self.store.run(Arc::clone(&batch)).await {
                Err(Error::Unavailable(_)) if !backoff.as_ref().is_some_and(Backoff::is_spent) => {
                    backoff.get_or_insert_with(Backoff::new).pause().await;
                }
                done => {
                    let replies = Replies(done?);
                    if batch.has_news() && replies.any_at_all() {
                        self.wake.notify_one();
                    }
                    return Ok(replies);
                }
            }
        }
    }

    /// Reads requests as they stand once every deadline that has passed is applied. So deadlines
    /// hold with no process running.
    pub(super) async fn read(&self, mut batch: Batch) -> Result<Replies> {
        let (next, batch) = (batch.push(deadlines::next()), Arc::new(batch));
        let mut fruitless = 0;
        loop {
            let mut replies = self.run(Arc::clone(&batch)).await?;
            let left = deadlines::time_left(replies.rows(next), self.now());
            if self.snapshot.is_some()
                || left != Some(Duration::ZERO)
                || fruitless == MOST_FRUITLESS
            {
                return Ok(replies);
            }
            fruitless += u32::from(!Box::pin(deadlines::apply(self)).await?);
        }
    }

    /// As [`read`](Self::read), for one statement.
    pub(super) async fn requests(&self, access: Access, statement: Sql) -> Result<Vec<Row>> {
        let mut batch = Batch::new(access);
        let slot = batch.push(statement);
        Ok(self.read(batch).await?.rows(slot))
    }

    /// The rows of one statement, whatever deadlines have passed.
    pub(crate) async fn rows(&self, statement: Sql) -> Result<Vec<Row>> {
        self.rows_with(Access::Read, statement).await
    }

    /// As [`rows`](Self::rows), for a statement that needs another kind of access.
    pub(crate) async fn rows_with(&self, access: Access, statement: Sql) -> Result<Vec<Row>> {
        let mut batch = Batch::new(access);
        let slot = batch.push(statement);
        Ok(self.run(batch).await?.rows(slot))
    }

    /// Runs one statement, and counts the rows that it changed.
    pub(crate) async fn write(&self, access: Access, statement: Sql) -> Result<u64> {
        let mut batch = Batch::new(access);
        let slot = batch.push(statement);
        Ok(self.run(batch).await?.count(slot))
    }

    /// A handle that reads the store as it is now, however long it is kept.
    pub(super) async fn snapshot(&self) -> Result<Self> {
        Ok(Self {
            snapshot: Some(self.store.snapshot().await?),
            ..self.clone()
        })
    }
}

/// The row of a statement that always gives one.
pub(super) fn only(mut rows: Vec<Row>) -> Result<Row> {
    let missing = || Error::Store("the inbox is damaged: its counters are missing".to_owned());
    rows.pop().ok_or_else(missing)
}

/// Times are kept within what RFC 3339 can write, however long the duration.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);

pub(crate) fn after(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_add(duration.min(CENTURY)).unwrap_or(time)
}

pub(crate) fn before(time: Timestamp, duration: Duration) -> Timestamp {
    time.checked_sub(duration.min(CENTURY)).unwrap_or(time)
}
