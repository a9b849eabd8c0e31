//! The one task of a process that reads what has changed, however many wait in it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

use super::{Local, Tx, rows, settle};
use crate::changes::Hub;
use crate::store::{Access, Row, values};
use crate::{Change, Error, Record, Result};

/// Events can be lost: a writer may die before it announces, and some file systems send none.
const BACKSTOP: Duration = Duration::from_secs(2);
const WITHOUT_EVENTS: Duration = Duration::from_millis(500);
/// Past this many changes at once, reading everything again is cheaper.
const MOST_CHANGES: usize = 1000;

pub(super) struct Feed {
    task: JoinHandle<()>,
}

#[derive(Clone, Copy)]
struct Counters {
    revision: i64,
    credentials: i64,
    prunes: i64,
}

enum Changed {
    Request {
        id: String,
        agent: String,
    },
    /// One that is awaited here. Reading it now saves each of its waiters a transaction.
    Settled(Box<Record>),
}

struct Reader {
    hub: Arc<Hub>,
    seen: Counters,
    connections_made: u64,
    tidied: Instant,
}

impl Feed {
    pub(super) async fn start(local: &Arc<Local>) -> Result<Self> {
        let hub = Arc::clone(&local.hub);
        let has_events = local
            .store
            .watch(Arc::clone(&local.wake), Arc::clone(&hub))
            .await;
        let reader = Reader {
            hub,
            seen: local
                .transact("watch the inbox", Access::Read, counters)
                .await?,
            connections_made: local.store.connections_made().max(1),
            tidied: Instant::now(),
        };
        let interval = if has_events { BACKSTOP } else { WITHOUT_EVENTS };
        let task =
            tokio::spawn(reader.run(Arc::downgrade(local), Arc::clone(&local.wake), interval));
        Ok(Self { task })
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Reader {
    async fn run(mut self, local: Weak<Local>, wake: Arc<Notify>, interval: Duration) {
        while let Some(local) = local.upgrade() {
            let until_deadline = self.look(&local).await.unwrap_or_else(|error| {
                tracing::debug!("{error}");
                // Waiters then meet the fault themselves, and do not hang on a broken store.
                if !matches!(error, Error::Unavailable(_)) {
                    self.hub.publish(Change::Unknown, None);
                }
                None
            });
            drop(local);
            let _ = timeout(
                until_deadline.map_or(interval, |left| left.min(interval)),
                wake.notified(),
            )
            .await;
        }
    }

    /// Publishes what is new, and gives the time until the next deadline.
    async fn look(&mut self, local: &Local) -> Result<Option<Duration>> {
        let (seen, hub) = (self.seen, Arc::clone(&self.hub));
        let read = move |tx: &mut Tx| {
            let now = counters(tx)?;
            let changed = if now.revision > seen.revision {
                changed_since(tx, seen.revision, &hub)?
            } else {
                Vec::new()
            };
            let left = settle::next_deadline(tx)?
                .map(|deadline| deadline.duration_since(tx.now).unsigned_abs());
            Ok((now, changed, left))
        };
        let (now, changed, left) = local
            .transact("watch the inbox", Access::Read, read)
            .await?;
        // A revision goes back when a backup is restored.
        if changed.len() == MOST_CHANGES
            || now.prunes != seen.prunes
            || now.revision < seen.revision
        {
            self.hub.publish(Change::Unknown, None);
        } else {
            for change in changed {
                match change {
                    Changed::Request { id, agent } => {
                        self.hub.publish(Change::Request(id), Some(agent))
                    }
                    Changed::Settled(record) => self.hub.publish_settled(*record),
                }
            }
        }
        if now.credentials != seen.credentials {
            self.hub.publish(Change::Credentials, None);
        }
        self.seen = now;

        let connections_made = local.store.connections_made();
        if connections_made > self.connections_made {
            local.restore().await?;
            self.connections_made = connections_made;
            // A crash of the database can take revisions back, and then reuse them.
            self.hub.publish(Change::Unknown, None);
        }
        if self.hub.has_surfaces() && self.tidied.elapsed() >= BACKSTOP {
            self.tidied = Instant::now();
            local.tidy().await?;
        }
        Ok(left)
    }
}

fn changed_since(tx: &mut Tx, revision: i64, hub: &Hub) -> Result<Vec<Changed>> {
    let sql = format!(
        "SELECT id, agent, status FROM requests WHERE revision > ?1 ORDER BY revision LIMIT {MOST_CHANGES}"
    );
    let found = tx.query(&sql, values![revision])?;
    let read = |mut row: Row| {
        let (id, agent, status): (String, _, String) = (row.next()?, row.next()?, row.next()?);
        // A damaged row is for its own waiter to meet, and must not stop the news of the others.
        if status != "pending"
            && hub.has_waiter(&id)
            && let Ok(record) = rows::get(tx, &id)
            && record.status().is_settled()
        {
            return Ok(Changed::Settled(Box::new(record)));
        }
        Ok(Changed::Request { id, agent })
    };
    found.into_iter().map(read).collect()
}

fn counters(tx: &mut Tx) -> Result<Counters> {
    let mut row = tx.one("SELECT revision, credentials, prunes FROM counters", &[])?;
    Ok(Counters {
        revision: row.next()?,
        credentials: row.next()?,
        prunes: row.next()?,
    })
}
