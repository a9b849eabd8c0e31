//! Connections that are opened as they are needed, and lent out one transaction at a time.

use std::sync::{Arc, Mutex};

use rusqlite::Connection;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::Home;
use super::file::{PATIENCE, connect, failure, keep_log, locked};
use crate::store::blocking;
use crate::{Error, Result, lock};

pub(super) struct Pool {
    size: u32,
    turns: Arc<Semaphore>,
    idle: Mutex<Vec<Connection>>,
}

pub(super) struct Borrowed {
    home: Arc<Home>,
    /// None until it is opened, on a thread that may block.
    database: Option<Connection>,
    pool: Arc<Pool>,
    _turn: OwnedSemaphorePermit,
}

impl Pool {
    pub(super) fn new(size: u32, opened: Option<Connection>) -> Arc<Self> {
        Arc::new(Self {
            size,
            turns: Arc::new(Semaphore::new(size as usize)),
            idle: Mutex::new(Vec::from_iter(opened)),
        })
    }

    pub(super) async fn borrow(self: &Arc<Self>, home: &Arc<Home>) -> Result<Borrowed> {
        let turn = timeout(PATIENCE, Arc::clone(&self.turns).acquire_owned()).await;
        let turn = turn.map_err(|_| locked(&home.folder))?;
        let turn = turn.map_err(|_| Error::Unavailable("the inbox was closed".to_owned()))?;
        Ok(Borrowed {
            home: Arc::clone(home),
            database: lock(&self.idle).pop(),
            pool: Arc::clone(self),
            _turn: turn,
        })
    }

    /// Closes the connections once their work is done, and lends no more. Unless it `keeps_log`,
    /// the last connection of all processes folds the log into the file as it closes.
    pub(super) async fn close(&self, keeps_log: bool) {
        let _all = self.turns.acquire_many(self.size).await;
        self.turns.close();
        let idle = std::mem::take(&mut *lock(&self.idle));
        let close = move || {
            for database in idle {
                let _ = keep_log(&database, keeps_log);
            }
            Ok(())
        };
        let _ = blocking(close).await;
    }
}

impl Borrowed {
    pub(super) fn is_open(&self) -> bool {
        self.database.is_some()
    }

    /// It blocks, and ends any transaction that `work` leaves open.
    pub(super) fn run<T>(self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let failed = |error| failure(&self.home.folder, &error);
        let database = (self.database.map_or_else(|| connect(&self.home), Ok)).map_err(failed)?;
        let done = work(&database);
        // Closing a connection ends a transaction that would not roll back.
        if database.is_autocommit() || database.execute_batch("ROLLBACK").is_ok() {
            lock(&self.pool.idle).push(database);
        }
        done.map_err(failed)
    }
}
