//! The one task of a process that reads what has changed, however many wait in it.
//!
//! Batches commit in another order than that of their revisions. So beside how far it has read,
//! the feed keeps the revisions that were still unfinished then, and looks for those too.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout};

use super::db::only;
use super::{Local, deadlines, presence, rows};
use crate::store::{Access, Batch, Listener, Row, Sql, sql};
use crate::{Asker, Change, Error, Result};

/// Events can be lost: a writer may die before it announces, and some file systems send none.
const BACKSTOP: Duration = Duration::from_secs(2);
const WITHOUT_EVENTS: Duration = Duration::from_millis(500);
/// Past this many changes at once, reading everything again is cheaper.
const MOST_CHANGES: usize = 1000;

/// How the store stood at a look.
struct Position {
    horizon: i64,
    unfinished: Vec<i64>,
    credentials: i64,
    resets: i64,
}

struct Reader {
    seen: Position,
    openings: u64,
    has_events: bool,
    tidied: Instant,
    renewed: Instant,
}

/// Starts the task, which runs until the set is dropped.
pub(super) async fn start(local: &Arc<Local>) -> Result<JoinSet<()>> {
    let (openings, listener) = (local.db.store.openings(), listener(local));
    let begin = async |db: super::Db| {
        let has_events = db.store.watch(listener).await;
        let seen = Position::read(only(db.rows(Position::statement()).await?)?)?;
        Ok((seen, has_events))
    };
    let (seen, has_events) = local.operate("watch the inbox", begin).await?;
    let reader = Reader {
        seen,
        openings,
        has_events,
        tidied: Instant::now(),
        renewed: Instant::now(),
    };
    let mut task = JoinSet::new();
    task.spawn(reader.run(Arc::downgrade(local), Arc::clone(&local.db.wake)));
    Ok(task)
}

fn listener(local: &Local) -> Listener {
    Listener {
        wake: Arc::clone(&local.db.wake),
        hub: Arc::clone(&local.hub),
    }
}

impl Reader {
    async fn run(mut self, local: Weak<Local>, wake: Arc<Notify>) {
        while let Some(local) = local.upgrade() {
            let until_deadline = self.look(&local).await.unwrap_or_else(|error| {
                tracing::debug!("could not watch the inbox: {error}");
                // Waiters then meet the fault themselves, and do not hang on a broken store.
                if !matches!(error, Error::Unavailable(_)) {
                    local.hub.publish(Change::Unknown);
                }
                None
            });
            drop(local);
            let interval = match self.has_events {
                true => BACKSTOP,
                false => WITHOUT_EVENTS,
            };
            let pause = until_deadline.map_or(interval, |left| left.min(interval));
            let _ = timeout(pause, wake.notified()).await;
        }
    }

    /// Publishes what is new, and gives the time until the next deadline.
    async fn look(&mut self, local: &Local) -> Result<Option<Duration>> {
        let (db, mut batch) = (&local.db, Batch::new(Access::Lookup));
        let (position, deadline) = (
            batch.push(Position::statement()),
            batch.push(deadlines::next()),
        );
        let changes = Vec::from_iter(self.seen.changes().map(|changes| batch.push(changes)));
        let mut replies = db.run(batch).await?;
        let now = Position::read(only(replies.rows(position))?)?;
        let changed = Vec::from_iter(changes.into_iter().flat_map(|slot| replies.rows(slot)));

        // The horizon goes back when a backup is restored.
        if changed.len() >= MOST_CHANGES
            || now.resets != self.seen.resets
            || now.horizon < self.seen.horizon
        {
            local.hub.publish(Change::Unknown);
        } else {
            publish(local, changed).await;
        }
        if now.credentials != self.seen.credentials {
            local.hub.publish(Change::Credentials);
        }
        self.seen = now;
        self.keep_house(local).await?;

        match deadlines::time_left(replies.rows(deadline), db.now()) {
            // Whichever process applies it announces that, and so ends the pause.
            Some(Duration::ZERO) => deadlines::apply(db).await.map(|_| None),
            left => Ok(left),
        }
    }

    async fn keep_house(&mut self, local: &Local) -> Result<()> {
        let (db, openings) = (&local.db, local.db.store.openings());
        if openings != self.openings {
            self.has_events = db.store.watch(listener(local)).await;
            // News went unheard meanwhile, and the store may be another, or have lost its last changes.
            local.hub.publish(Change::Unknown);
            local.held.restore(db).await?;
            self.openings = openings;
            db.wake.notify_one();
        }
        if self.renewed.elapsed() >= presence::LEASE / 4 {
            self.renewed = Instant::now();
            local.held.renew_claims(db).await?;
        }
        if local.hub.has_surfaces() && self.tidied.elapsed() >= BACKSTOP {
            self.tidied = Instant::now();
            presence::tidy(db).await?;
        }
        Ok(())
    }
}

async fn publish(local: &Local, changed: Vec<Row>) {
    // Reading an awaited record here saves each of its waiters a batch.
    let (mut awaited, mut changes) = (Batch::new(Access::Lookup), Vec::new());
    for mut row in changed {
        // A damaged row is for its own waiter to meet, and must not stop the news of the others.
        let Ok(id) = row.next::<String>() else {
            continue;
        };
        let mut asker = Asker::new(row.next::<String>().unwrap_or_default());
        asker.project = row.next().unwrap_or_default();
        let is_settled = !row.next().is_ok_and(|status: String| status == "pending");
        let is_awaited = is_settled && local.hub.has_waiter(&id);
        let slot = is_awaited.then(|| awaited.push(rows::by_id(&id)));
        changes.push((id, asker, slot));
    }
    let mut records = match awaited.is_empty() {
        true => None,
        false => local.db.run(awaited).await.ok(),
    };
    for (id, asker, slot) in changes {
        let row = slot.and_then(|slot| records.as_mut()?.rows(slot).pop());
        let record = row.and_then(|row| Some(rows::read(row, local.db.now()).ok()?.record));
        let settled = record.filter(|record| record.status().is_settled());
        (local.hub).publish_with(Change::Request(id), Some(asker), settled.map(Arc::new));
    }
}

impl Position {
    fn statement() -> Sql {
        sql!("SELECT horizon(), unfinished(), credentials, resets FROM epochs")
    }

    fn read(mut row: Row) -> Result<Self> {
        let (horizon, unfinished): (_, Option<String>) = (row.next()?, row.next()?);
        let unfinished = unfinished.iter().flat_map(|list| list.split(','));
        Ok(Self {
            horizon,
            unfinished: unfinished.filter_map(|it| it.parse().ok()).collect(),
            credentials: row.next()?,
            resets: row.next()?,
        })
    }

    /// The statements for the requests that have changed since.
    fn changes(&self) -> impl Iterator<Item = Sql> {
        let select = |condition: String| {
            format!(
                "SELECT id, agent, project, status FROM requests WHERE {condition} LIMIT {MOST_CHANGES}"
            )
        };
        let late = (!self.unfinished.is_empty()).then(|| {
            let list = Vec::from_iter(self.unfinished.iter().map(i64::to_string)).join(", ");
            sql!(select(format!("revision IN ({list}) ORDER BY revision")))
        });
        // A dump that comes from another server has revisions beyond this one's horizon.
        let new = "revision >= ?1 AND revision < horizon() ORDER BY revision".to_owned();
        late.into_iter().chain([sql!(select(new), self.horizon)])
    }
}
