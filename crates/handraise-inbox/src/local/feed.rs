//! The one task of a process that reads what has changed, however many wait in it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use super::{Local, Tx, rows, settle};
use crate::changes::{Hub, Settled};
use crate::store::{Access, Row, values};
use crate::{Change, Error, Result};

/// Events can be lost: a writer may die before it announces, and some file systems send none.
const BACKSTOP: Duration = Duration::from_secs(2);
const WITHOUT_EVENTS: Duration = Duration::from_millis(500);
/// Past this many changes at once, reading everything again is cheaper.
const MOST_CHANGES: usize = 1000;

#[derive(Clone, Copy)]
struct Counters {
    revision: i64,
    credentials: i64,
    prunes: i64,
}

struct Changed {
    id: String,
    agent: String,
    /// The record, if it is awaited here. Reading it now saves each of its waiters a transaction.
    settled: Settled,
}

struct Reader {
    seen: Counters,
    connections_made: u64,
    tidied: Instant,
}

/// Starts the task, which runs until the set is dropped.
pub(super) async fn start(local: &Arc<Local>) -> Result<JoinSet<()>> {
    let (wake, hub) = (Arc::clone(&local.wake), Arc::clone(&local.hub));
    let has_events = local.store.watch(Arc::clone(&wake), hub).await;
    let reader = Reader {
        seen: local
            .transact("watch the inbox", Access::Read, counters)
            .await?,
        connections_made: local.store.connections_made().max(1),
        tidied: Instant::now(),
    };
    let interval = if has_events { BACKSTOP } else { WITHOUT_EVENTS };
    let mut task = JoinSet::new();
    task.spawn(reader.run(Arc::downgrade(local), wake, interval));
    Ok(task)
}

impl Reader {
    async fn run(mut self, local: Weak<Local>, wake: Arc<Notify>, interval: Duration) {
        while let Some(local) = local.upgrade() {
            let until_deadline = self.look(&local).await.unwrap_or_else(|error| {
                tracing::debug!("{error}");
                // Waiters then meet the fault themselves, and do not hang on a broken store.
                if !matches!(error, Error::Unavailable(_)) {
                    local.hub.publish(Change::Unknown);
                }
                None
            });
            drop(local);
            let pause = until_deadline.map_or(interval, |left| left.min(interval));
            let _ = timeout(pause, wake.notified()).await;
        }
    }

    /// Publishes what is new, and gives the time until the next deadline.
    async fn look(&mut self, local: &Local) -> Result<Option<Duration>> {
        let (seen, hub) = (self.seen, Arc::clone(&local.hub));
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
            local.hub.publish(Change::Unknown);
        } else {
            for Changed { id, agent, settled } in changed {
                let change = Change::Request(id);
                local.hub.publish_with(change, Some(agent), settled);
            }
        }
        if now.credentials != seen.credentials {
            local.hub.publish(Change::Credentials);
        }
        self.seen = now;

        let connections_made = local.store.connections_made();
        if connections_made > self.connections_made {
            local.restore().await?;
            self.connections_made = connections_made;
            // A crash of the database can take revisions back, and then reuse them.
            local.hub.publish(Change::Unknown);
        }
        if local.hub.has_surfaces() && self.tidied.elapsed() >= BACKSTOP {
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
        let is_awaited = status != "pending" && hub.has_waiter(&id);
        // A damaged row is for its own waiter to meet, and must not stop the news of the others.
        let settled = match is_awaited.then(|| rows::get(tx, &id)) {
            Some(Ok(record)) if record.status().is_settled() => Some(Arc::new(record)),
            _ => None,
        };
        Ok(Changed { id, agent, settled })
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
