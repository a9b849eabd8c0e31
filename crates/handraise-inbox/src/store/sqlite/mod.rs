//! The store in a folder: `inbox.db`, with `wake/` and `running/` beside it.
//!
//! Until the last process has ended cleanly, the latest changes are in `inbox.db-wal`. So
//! `inbox.db` alone is a backup only while there is no such log beside it.
//!
//! If the file or its log is moved or deleted, a running process stores nothing more in it. It goes
//! on with the file that takes its place, or makes an empty one if none comes within ten seconds.
//! What was only in a deleted log is lost.
//!
//! There is one writer at a time. If a process is suspended in a write, the others wait, and give
//! up after about a minute.

mod connection;
mod file;
mod group;
mod pool;
mod processes;
mod upkeep;
mod wake;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use rusqlite::Connection;
use tokio::time::Instant;

use self::file::{Identity, failure};
use self::group::Group;
use self::pool::Pool;
use self::processes::Running;
use super::{Access, Batch, Listener, Reply, Source, Store, blocking, new_process_number};
use crate::{Error, Result, lock};

/// A process has several reading connections, so that a long search holds up no waiter and no token
/// check.
const READERS: u32 = 4;
/// How long a file that has gone may take to be restored, before an empty one is made in its place.
const GRACE: Duration = Duration::from_secs(10);
/// How long a process that is ending waits for the work that is still under way.
const LAST_WORK: Duration = Duration::from_secs(2);

pub(crate) struct Sqlite {
    home: Arc<Home>,
    state: Mutex<State>,
    writes: Group,
    /// This lock is held while the file is being opened, or is read without being opened for
    /// writing.
    opening: tokio::sync::Mutex<()>,
    openings: AtomicU64,
    running: tokio::sync::Mutex<Option<Running>>,
    watcher: Mutex<Option<notify::RecommendedWatcher>>,
}

struct Home {
    folder: PathBuf,
    process: i64,
}

#[derive(Clone)]
enum State {
    Open(Arc<Pools>),
    /// The file of these connections was found gone or replaced at this time.
    Lost(Arc<Pools>, Instant),
    /// The file could not be opened for writing, or that has not been tried yet.
    Shut,
}

/// The connections to one file.
struct Pools {
    identity: Identity,
    writer: Arc<Pool>,
    /// The readers are apart from the writer, so that no read waits for a write that another
    /// process holds up.
    readers: Arc<Pool>,
}

/// A connection that stays in one transaction.
struct Snapshot {
    home: Arc<Home>,
    database: Arc<Mutex<Connection>>,
}

impl Sqlite {
    /// A file that can be read but not written opens too, so that what it holds can be rescued.
    pub(crate) async fn open(folder: PathBuf) -> Result<Self> {
        let process = new_process_number();
        let store = Self {
            home: Arc::new(Home { folder, process }),
            state: Mutex::new(State::Shut),
            writes: Group::default(),
            opening: tokio::sync::Mutex::default(),
            openings: AtomicU64::new(0),
            running: tokio::sync::Mutex::default(),
            watcher: Mutex::default(),
        };
        store.with(Access::Read, |_| Ok(())).await?;
        Ok(store)
    }

    /// Runs `work` on a connection to the file that is now in the folder.
    async fn with<T: Send + 'static>(
        &self,
        access: Access,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let home = Arc::clone(&self.home);
        let pools = match self.pools().await {
            Err(cause @ Error::Store(_)) if !access.writes() => {
                let _alone = self.opening.lock().await;
                return blocking(move || {
                    let Some(database) = file::read_only(&home) else {
                        return Err(cause);
                    };
                    work(&database).map_err(|error| match file::is_outdated(&database, &home.folder) {
                        true => Error::Store(format!(
                            "{cause}. Until it can be upgraded, `handraise export` still reads it"
                        )),
                        false => failure(&home.folder, &error),
                    })
                })
                .await;
            }
            pools => pools?,
        };
        let borrowed = match access.writes() {
            true => pools.writer.borrow(&home).await?,
            false => pools.readers.borrow(&home).await?,
        };
        // SQLite goes on with a file that was moved or deleted, where nobody else would look.
        let identity = pools.identity;
        let is_in_place = move || Identity::of(&home.folder) == identity;
        let is_quick = access == Access::Lookup && borrowed.is_open();
        let run = move || {
            // A write must not even start there, since that file may be somebody's backup now.
            let done = (!access.writes() || is_in_place()).then(|| borrowed.run(work));
            done.filter(|_| is_in_place()).transpose()
        };
        let done = if is_quick { run() } else { blocking(run).await };
        done?.ok_or_else(|| self.lose(&pools))
    }

    async fn pools(&self) -> Result<Arc<Pools>> {
        if let State::Open(pools) = &*lock(&self.state) {
            return Ok(Arc::clone(pools));
        }
        let _alone = self.opening.lock().await;
        let state = lock(&self.state).clone();
        match state {
            State::Open(pools) => return Ok(pools),
            State::Lost(lost, at) => {
                // Their log is no longer this file's, and must never be folded into it.
                lost.close(true).await;
                if at.elapsed() < GRACE && !file::path(&self.home.folder).exists() {
                    return Err(self.gone());
                }
            }
            State::Shut => {}
        }
        let home = Arc::clone(&self.home);
        let (writer, identity) = blocking(move || file::create_or_upgrade(&home)).await?;
        if let Some(running) = &mut *self.running.lock().await {
            running.renew()?;
        }
        let pools = Arc::new(Pools {
            identity,
            writer: Pool::new(1, Some(writer)),
            readers: Pool::new(READERS, None),
        });
        *lock(&self.state) = State::Open(Arc::clone(&pools));
        self.openings.fetch_add(1, Ordering::Relaxed);
        Ok(pools)
    }

    fn lose(&self, lost: &Arc<Pools>) -> Error {
        let (mut state, error) = (lock(&self.state), self.gone());
        if matches!(&*state, State::Open(pools) if Arc::ptr_eq(pools, lost)) {
            tracing::warn!("{error}; going on with whatever takes its place");
            *state = State::Lost(Arc::clone(lost), Instant::now());
        }
        error
    }

    fn gone(&self) -> Error {
        let file = file::path(&self.home.folder);
        Error::Unavailable(format!(
            "{} or its log was moved or deleted",
            file.display()
        ))
    }
}

#[async_trait]
impl Source for Sqlite {
    async fn run(&self, batch: Arc<Batch>) -> Result<Vec<Reply>> {
        let access = batch.access;
        if !access.writes() {
            let read = move |database: &Connection| connection::read(database, &batch);
            return self.with(access, read).await;
        }
        let commit = |batches: Vec<Arc<Batch>>| {
            let home = Arc::clone(&self.home);
            self.with(access, move |database| {
                connection::write(database, &batches, &home.folder)
            })
        };
        self.writes.commit(batch, commit).await
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn snapshot(&self) -> Result<Arc<dyn Source>> {
        let (home, refusal) = (Arc::clone(&self.home), self.pools().await.err());
        blocking(move || {
            let failed = |error| failure(&home.folder, &error);
            let database = match refusal {
                None => file::connect(&home).map_err(failed)?,
                Some(cause) => file::read_only(&home).ok_or(cause)?,
            };
            database.execute_batch("BEGIN").map_err(failed)?;
            let database = Arc::new(Mutex::new(database));
            Ok(Arc::new(Snapshot { home, database }) as Arc<dyn Source>)
        })
        .await
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn watch(&self, listener: Listener) -> bool {
        let mut watcher = lock(&self.watcher);
        *watcher = wake::watch(&self.home.folder, listener);
        watcher.is_some()
    }

    async fn process(&self) -> Result<i64> {
        let mut running = self.running.lock().await;
        if running.is_none() {
            let home = Arc::clone(&self.home);
            *running = Some(blocking(move || Running::start(&home)).await?);
        }
        Ok(self.home.process)
    }

    fn openings(&self) -> u64 {
        self.openings.load(Ordering::Relaxed)
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.home.folder)
    }

    fn stall(&self) -> String {
        match *lock(&self.state) {
            State::Lost(..) => self.gone().to_string(),
            _ => file::locked(&self.home.folder).to_string(),
        }
    }

    async fn damage(&self) -> Result<Vec<String>> {
        self.with(Access::Search, upkeep::damage).await
    }

    async fn scrub(&self) -> Result<()> {
        let home = Arc::clone(&self.home);
        let scrub = move || {
            let scrubbed = file::connect(&home).and_then(upkeep::scrub);
            scrubbed.map_err(|error| failure(&home.folder, &error))
        };
        match blocking(scrub).await? {
            true => Ok(()),
            false => Err(Error::Store(
                "another process is still reading it".to_owned(),
            )),
        }
    }

    async fn close(&self) {
        let state = lock(&self.state).clone();
        if let State::Open(pools) = state {
            let _ = tokio::time::timeout(LAST_WORK, pools.close(false)).await;
        }
    }
}

impl Pools {
    async fn close(&self, keeps_log: bool) {
        self.readers.close(keeps_log).await;
        self.writer.close(keeps_log).await;
    }
}

#[async_trait]
impl Source for Snapshot {
    async fn run(&self, batch: Arc<Batch>) -> Result<Vec<Reply>> {
        let (home, database) = (Arc::clone(&self.home), Arc::clone(&self.database));
        let run = move || {
            connection::run(&lock(&database), &batch).map_err(|error| failure(&home.folder, &error))
        };
        blocking(run).await
    }
}
