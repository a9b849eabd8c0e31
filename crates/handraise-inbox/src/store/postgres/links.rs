//! A process's links: its own, which is kept open, and more while that one is busy.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use tokio::time::Instant;

use super::link::{Link, SETTINGS};
use super::server::Server;
use crate::backoff::Backoff;
use crate::store::{Access, Listener, new_process_number};
use crate::{Error, Result, lock};

const MOST_LINKS: usize = 8;
/// The batches under way at which a link is busy. A process that only waits never has as many.
const BUSY: usize = 4;
/// How long a further link stays open with no use.
const LINGER: Duration = Duration::from_secs(10);

pub(super) struct Links {
    pub(super) server: Server,
    pub(super) process: i64,
    /// The first is the process's own. While that is down there are none, but the cause.
    open: Mutex<Result<Vec<Lane>, String>>,
    /// Held by the one batch that opens a further link.
    growing: tokio::sync::Mutex<()>,
    listener: OnceLock<Listener>,
    openings: AtomicU64,
}

struct Lane {
    link: Arc<Link>,
    load: Arc<AtomicUsize>,
    used: Instant,
}

/// A link, which counts as that much busier until this is dropped.
pub(super) struct Lent {
    pub(super) link: Arc<Link>,
    load: Arc<AtomicUsize>,
    weight: usize,
}

impl Links {
    pub(super) async fn start(server: Server, own: Link) -> Result<Arc<Self>> {
        let links = Arc::new(Self {
            server,
            process: new_process_number(),
            open: Mutex::new(Ok(Vec::new())),
            growing: tokio::sync::Mutex::default(),
            listener: OnceLock::new(),
            openings: AtomicU64::new(0),
        });
        let closed = links.adopt(own, "").await?;
        tokio::spawn(keep_open(Arc::downgrade(&links), closed));
        Ok(links)
    }

    /// The least busy link, or a new one if all are busy.
    pub(super) async fn borrow(&self, access: Access) -> Result<Lent> {
        let weight = if access == Access::Search { BUSY } else { 1 };
        let (lent, has_room) = {
            let mut open = lock(&self.open);
            let lanes = (open.as_mut()).map_err(|cause| Error::Unavailable(cause.clone()))?;
            let mut is_own = true;
            lanes.retain(|lane| std::mem::take(&mut is_own) || lane.is_in_use());
            let has_room = lanes.len() < MOST_LINKS;
            let lane = lanes.iter_mut().min_by_key(|lane| lane.load());
            let lane = lane.expect("the process's own link is kept");
            let is_busy = lane.load() >= BUSY;
            (lane.lend(weight), is_busy && has_room)
        };
        if has_room && let Ok(_alone) = self.growing.try_lock() {
            match self.open_further().await {
                Ok(mut lane) => {
                    let lent = lane.lend(weight);
                    if let Ok(lanes) = &mut *lock(&self.open) {
                        lanes.push(lane);
                    }
                    return Ok(lent);
                }
                Err(error) => tracing::debug!("going on with the connections in hand: {error}"),
            }
        }
        Ok(lent)
    }

    pub(super) async fn listen(&self, listener: Listener) {
        let listener = self.listener.get_or_init(|| listener).clone();
        let own = (lock(&self.open).as_ref().ok()).map(|lanes| Arc::clone(&lanes[0].link));
        // A link that fails is opened anew, and then this is called again.
        if let Some(own) = own
            && let Err(error) = own.listen(listener).await
        {
            tracing::debug!("not listening yet: {error}");
        }
    }

    pub(super) fn openings(&self) -> u64 {
        self.openings.load(Ordering::Relaxed)
    }

    /// Why the process's own link is down, if it is.
    pub(super) fn fault(&self) -> Option<String> {
        lock(&self.open).as_ref().err().cloned()
    }

    async fn open_further(&self) -> Result<Lane> {
        let link = Link::open(&self.server).await?;
        link.send(SETTINGS).await?;
        Ok(Lane::of(link))
    }

    /// Makes it the process's own link, and gives the future of its end.
    async fn adopt(&self, link: Link, first: &str) -> Result<impl Future<Output = ()> + use<>> {
        let lock_process = format!("SELECT pg_advisory_lock({})", self.process);
        (link.send(&format!("{SETTINGS}; {first} {lock_process}"))).await?;
        let closed = link.closed();
        *lock(&self.open) = Ok(vec![Lane::of(link)]);
        Ok(closed)
    }

    async fn reopen(&self) -> Result<impl Future<Output = ()> + use<>> {
        // The database may not have noticed yet that the last link is gone, and keep its lock.
        let end_last = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
                AND mode = 'ExclusiveLock' AND (classid::bigint << 32 | objid::bigint) = {};",
            self.process
        );
        let link = Link::open(&self.server).await?;
        let closed = self.adopt(link, &end_last).await?;
        self.openings.fetch_add(1, Ordering::Relaxed);
        if let Some(listener) = self.listener.get() {
            listener.wake.notify_one();
        }
        Ok(closed)
    }
}

/// Runs until the links are dropped, which closes them.
async fn keep_open(links: Weak<Links>, closed: impl Future<Output = ()>) {
    closed.await;
    let (mut backoff, mut cause) = (Backoff::new(), None);
    while let Some(links) = links.upgrade() {
        let lost = || "the connection to PostgreSQL was lost".to_owned();
        *lock(&links.open) = Err(cause.take().unwrap_or_else(lost));
        let reopened = links.reopen().await;
        match reopened {
            Ok(closed) => {
                drop(links);
                closed.await;
                backoff = Backoff::new();
            }
            Err(error) => {
                cause = Some(error.to_string());
                drop(links);
            }
        }
        backoff.pause().await;
    }
}

impl Lane {
    fn of(link: Link) -> Self {
        Self {
            link: Arc::new(link),
            load: Arc::default(),
            used: Instant::now(),
        }
    }

    fn load(&self) -> usize {
        self.load.load(Ordering::Relaxed)
    }

    fn is_in_use(&self) -> bool {
        !self.link.is_closed() && (self.load() > 0 || self.used.elapsed() < LINGER)
    }

    fn lend(&mut self, weight: usize) -> Lent {
        self.load.fetch_add(weight, Ordering::Relaxed);
        self.used = Instant::now();
        Lent {
            link: Arc::clone(&self.link),
            load: Arc::clone(&self.load),
            weight,
        }
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.load.fetch_sub(self.weight, Ordering::Relaxed);
    }
}
