//! This process's own holds, from which their rows are put back after an outage.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio::task::JoinSet;

use super::Db;
use super::presence::Hold;
use crate::guard::Holder;
use crate::store::joined;
use crate::{Result, lock};

/// A server may have thousands to restore, each a round trip.
const RESTORED_AT_ONCE: usize = 16;

#[derive(Default)]
pub(super) struct Held {
    here: Mutex<HashMap<String, Arc<Hold>>>,
    /// Those that have ended, but whose rows could not be removed.
    left: Mutex<Vec<Arc<Hold>>>,
    has_tidied: AtomicBool,
}

impl Held {
    pub(super) fn enter(&self, holder: &Holder, process: i64) -> Arc<Hold> {
        let new = || Arc::new(Hold::new(holder, process));
        Arc::clone(
            lock(&self.here)
                .entry(holder.id.clone())
                .or_insert_with(new),
        )
    }

    /// Whether this is the first call, at which the process clears up after dead ones.
    pub(super) fn is_new(&self) -> bool {
        !self.has_tidied.swap(true, Ordering::Relaxed)
    }

    pub(super) fn take_out(&self, holder: &Holder) -> Option<Arc<Hold>> {
        lock(&self.here).remove(&holder.id)
    }

    /// Removes the row of a hold that has ended, and then any that failed before.
    pub(super) async fn remove(&self, db: &Db, ended: Option<Arc<Hold>>) -> Result<()> {
        let failed = || lock(&self.left).pop();
        let mut next = ended.or_else(failed);
        while let Some(hold) = next {
            if let Err(error) = hold.leave(db).await {
                lock(&self.left).push(hold);
                return Err(error);
            }
            next = failed();
        }
        Ok(())
    }

    pub(super) async fn restore(&self, db: &Db) -> Result<()> {
        for holds in self.all(|_| true).chunks(RESTORED_AT_ONCE) {
            let restore = |hold: &Arc<Hold>| {
                let (hold, db) = (Arc::clone(hold), db.clone());
                async move { hold.restore(&db).await }
            };
            let mut tasks = JoinSet::from_iter(holds.iter().map(restore));
            while let Some(ended) = tasks.join_next().await {
                joined(ended)?;
            }
        }
        self.remove(db, None).await
    }

    /// Shows that this process is not frozen.
    pub(super) async fn renew_claims(&self, db: &Db) -> Result<()> {
        for claim in self.all(Hold::is_claim) {
            claim.renew(db).await?;
        }
        Ok(())
    }

    fn all(&self, is_wanted: impl Fn(&Hold) -> bool) -> Vec<Arc<Hold>> {
        let here = lock(&self.here);
        let holds = here.values().filter(|hold| is_wanted(hold));
        holds.cloned().collect()
    }
}
