//! The store on PostgreSQL, in a schema named `handraise`.
//!
//! A batch is one message, so it takes one round trip, and many can be under way on one link. A
//! process has one link of its own, which listens for news and holds the lock by which others see
//! that it is alive. It opens more only while it is busy.
//!
//! While that link is down, others take the process for dead. The very same question from the same
//! place can then join its request, and both askers get the answer. An approval never joins, and a
//! server's clients are kept apart by their tickets.
//!
//! A new ask and a collect each take one round trip. An answer takes two, since it is checked
//! against its request first.

mod link;
mod links;
mod pooler;
mod schema;
mod script;
mod server;
mod tls;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};

use self::link::Link;
use self::links::Links;
use self::script::Script;
use self::server::Server;
use super::{Access, Batch, Listener, Reply, Source, Store};
use crate::backoff::Backoff;
use crate::{Error, Result};

/// Long enough for a crowd that starts together, and short enough for a mistyped address.
const FIRST_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Postgres {
    links: Arc<Links>,
    /// How far the database's clock is ahead of this machine's, in microseconds.
    skew: AtomicI64,
}

/// A link that stays in one transaction.
struct Snapshot {
    link: Link,
    process: i64,
}

impl Postgres {
    pub(crate) async fn open(url: &str) -> Result<Self> {
        let mut backoff = Backoff::lasting(FIRST_PATIENCE);
        loop {
            match Self::open_once(Server::at(url)?).await {
                Err(Error::Unavailable(_)) if !backoff.is_spent() => backoff.pause().await,
                opened => return opened,
            }
        }
    }

    async fn open_once(server: Server) -> Result<Self> {
        let link = Link::open(&server).await?;
        // This comes before anything is set, since a pooler would leave that to its other clients.
        pooler::refuse_shared_sessions(&link, &server).await?;
        schema::create_or_upgrade(&link).await?;
        let store = Self {
            links: Links::start(server, link).await?,
            skew: AtomicI64::new(0),
        };
        // The first operation may need the time before it has had any reply.
        store.run(Arc::new(Batch::new(Access::Read))).await?;
        Ok(store)
    }

    /// The database read its clock at some time between `sent` and now. The skew moves only as far
    /// as that proves it wrong, so a slow reply does not set the clock back.
    fn set_clock(&self, sent: Timestamp, database: Timestamp) {
        let ahead_of = |own: Timestamp| database.as_microsecond() - own.as_microsecond();
        let skew = self.skew.load(Ordering::Relaxed);
        let skew = skew.max(ahead_of(Timestamp::now())).min(ahead_of(sent));
        self.skew.store(skew, Ordering::Relaxed);
    }
}

#[async_trait]
impl Source for Postgres {
    async fn run(&self, batch: Arc<Batch>) -> Result<Vec<Reply>> {
        let script = Script::of(&batch, self.links.process);
        let (lent, sent) = (self.links.borrow(batch.access).await?, Timestamp::now());
        let (replies, time) = script.read(lent.link.send(&script.text).await?)?;
        self.set_clock(sent, time);
        Ok(replies)
    }
}

#[async_trait]
impl Store for Postgres {
    async fn snapshot(&self) -> Result<Arc<dyn Source>> {
        let link = Link::open(&self.links.server).await?;
        // Whoever takes the rows may be slow.
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
            SET idle_in_transaction_session_timeout = 0";
        link.send(&format!("{begin}; {}", link::SETTINGS)).await?;
        let process = self.links.process;
        Ok(Arc::new(Snapshot { link, process }))
    }

    fn now(&self) -> Timestamp {
        Timestamp::now() + SignedDuration::from_micros(self.skew.load(Ordering::Relaxed))
    }

    async fn watch(&self, listener: Listener) -> bool {
        self.links.listen(listener).await;
        true
    }

    async fn process(&self) -> Result<i64> {
        Ok(self.links.process)
    }

    fn openings(&self) -> u64 {
        self.links.openings()
    }

    fn stall(&self) -> String {
        let busy = || "PostgreSQL is slow to answer, or something holds a lock in it".to_owned();
        self.links.fault().unwrap_or_else(busy)
    }
}

#[async_trait]
impl Source for Snapshot {
    async fn run(&self, batch: Arc<Batch>) -> Result<Vec<Reply>> {
        let script = Script::of(&batch, self.process);
        Ok(script.read(self.link.send(&script.text).await?)?.0)
    }
}
