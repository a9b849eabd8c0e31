//! Tells open responses that their credential has ended.
//!
//! All responses under one secret share a lease, and one task watches all leases. So a change of
//! credentials costs one look-up per secret in use, however many long polls are open.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use handraise_inbox::{Change, Changes, Error, Inbox};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::lock;

/// A cookie expires with no event.
const CHECK_EVERY: Duration = Duration::from_secs(60);
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub(crate) struct Leases {
    inbox: Inbox,
    open: Arc<Open>,
    /// Started on first use, since an app can be built outside a runtime.
    watcher: OnceCell<DropGuard>,
}

pub(super) struct Lease {
    pub(super) secret: String,
    /// It is cancelled when the credential has ended.
    pub(super) end: CancellationToken,
    open: Arc<Open>,
}

type Open = Mutex<HashMap<String, Weak<Lease>>>;

impl Leases {
    pub(crate) fn new(inbox: Inbox) -> Self {
        Self {
            inbox,
            open: Arc::default(),
            watcher: OnceCell::new(),
        }
    }

    pub(super) async fn take(&self, secret: &str) -> Result<Arc<Lease>, Error> {
        let start = async || {
            let changes = self.inbox.changes().await?;
            let watch = watch(self.inbox.clone(), changes, Arc::clone(&self.open));
            let stop = CancellationToken::new();
            tokio::spawn(stop.clone().run_until_cancelled_owned(watch));
            Ok::<_, Error>(stop.drop_guard())
        };
        self.watcher.get_or_try_init(|| Box::pin(start())).await?;
        let mut open = lock(&self.open);
        Ok(open.get(secret).and_then(Weak::upgrade).unwrap_or_else(|| {
            let lease = Arc::new(Lease {
                secret: secret.to_owned(),
                end: CancellationToken::new(),
                open: Arc::clone(&self.open),
            });
            open.insert(secret.to_owned(), Arc::downgrade(&lease));
            lease
        }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut open = lock(&self.open);
        // A newer lease may have taken this one's place already.
        if (open.get(&self.secret)).is_some_and(|lease| lease.strong_count() == 0) {
            open.remove(&self.secret);
        }
    }
}

async fn watch(inbox: Inbox, mut changes: Changes, open: Arc<Open>) {
    let mut due = Instant::now() + CHECK_EVERY;
    loop {
        if let Ok(Change::Request(_)) = timeout_at(due, changes.next()).await {
            continue;
        }
        due = Instant::now() + CHECK_EVERY;
        let leases: Vec<_> = lock(&open).values().filter_map(Weak::upgrade).collect();
        for lease in leases {
            match inbox.authenticate(&lease.secret).await {
                Ok(Some(_)) => {}
                Ok(None) => lease.end.cancel(),
                // A store that is down has revoked nothing.
                Err(_) => due = Instant::now() + RETRY_AFTER,
            }
        }
    }
}
