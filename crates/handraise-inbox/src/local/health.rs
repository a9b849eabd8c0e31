//! Whether the store still works, and closing it.

use std::time::Duration;

use super::Db;
use crate::store::{Access, sql};
use crate::{Error, Inbox, Result};

/// No write of a healthy process takes this long, and a monitor will wait for it.
const LONGEST_WRITE: Duration = Duration::from_secs(4);

/// These are the owner's business too.
impl Inbox {
    /// Makes a small write. It fails within seconds if the disk is full, the database is away or
    /// a suspended process holds its lock.
    pub async fn check_writable(&self) -> Result<()> {
        self.administer("write to the inbox", async |db: Db| {
            let write = db.write(
                Access::QuickWrite,
                sql!("UPDATE epochs SET checks = checks + 1"),
            );
            let stalled = |_| Error::Unavailable(db.store.stall());
            tokio::time::timeout(LONGEST_WRITE, write)
                .await
                .map_err(stalled)?
                .map(drop)
        })
        .await
    }

    /// What the database's own checks find wrong with its structure. It reads all of it.
    /// [`rescue`](Self::rescue) names the requests that cannot be read.
    pub async fn damage(&self) -> Result<Vec<String>> {
        let check = async |db: Db| db.store.damage().await;
        self.administer("check the inbox", check).await
    }

    /// Call this last in a process that ends without dropping every handle. If it is the last to
    /// have a folder's inbox open, all that was stored is then in `inbox.db` itself. No handle on
    /// this inbox can be used afterwards.
    pub async fn close(&self) {
        if let Some(local) = self.backend.local() {
            local.db.store.close().await;
        }
    }
}
