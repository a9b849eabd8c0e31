//! Connections that are opened as they are needed, and lent out one transaction at a time.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rusqlite::Connection;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::file::{connect, failure};
use crate::{Result, lock};

pub(super) struct Pool {
    turns: Arc<Semaphore>,
    idle: Mutex<Vec<Connection>>,
}

pub(super) struct Borrowed {
    pub(super) folder: Arc<PathBuf>,
    /// Whether its transaction is one that may write.
    pub(super) writes: bool,
    /// Opened by the first statement, which runs on a thread that may block.
    database: Option<Connection>,
    pool: Arc<Pool>,
    _turn: OwnedSemaphorePermit,
}

impl Pool {
    pub(super) fn new(size: usize, opened: Option<Connection>) -> Arc<Self> {
        Arc::new(Self {
            turns: Arc::new(Semaphore::new(size)),
            idle: Mutex::new(Vec::from_iter(opened)),
        })
    }

    pub(super) async fn borrow(self: &Arc<Self>, folder: &Arc<PathBuf>) -> Borrowed {
        let turn = Arc::clone(&self.turns).acquire_owned().await;
        self.lend(folder, turn.expect("the semaphore is never closed"))
    }

    /// It never jumps the queue: a turn that ends goes straight to the first who waits.
    pub(super) fn try_borrow(self: &Arc<Self>, folder: &Arc<PathBuf>) -> Option<Borrowed> {
        let turn = Arc::clone(&self.turns).try_acquire_owned().ok()?;
        Some(self.lend(folder, turn))
    }

    fn lend(self: &Arc<Self>, folder: &Arc<PathBuf>, turn: OwnedSemaphorePermit) -> Borrowed {
        Borrowed {
            folder: Arc::clone(folder),
            writes: false,
            database: lock(&self.idle).pop(),
            pool: Arc::clone(self),
            _turn: turn,
        }
    }
}

impl Borrowed {
    pub(super) fn run<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let database = (self.database.take()).map_or_else(|| connect(&self.folder), Ok);
        database
            .and_then(|database| work(self.database.insert(database)))
            .map_err(|error| failure(&self.folder, &error))
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // Closing a connection ends a transaction that would not roll back.
        let is_clean = |database: &Connection| {
            database.is_autocommit() || database.execute_batch("ROLLBACK").is_ok()
        };
        let database = self.database.take().filter(is_clean);
        lock(&self.pool.idle).extend(database);
    }
}
