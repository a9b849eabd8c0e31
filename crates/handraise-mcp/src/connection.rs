//! One asker: a host's connection over streams, or a single call over HTTP.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use handraise_inbox::{Asker, Error, Inbox, Query, Record, Session};
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::host::Host;
use crate::{DescribeAsker, Workplace, lock};

/// Keeps one result small enough for a model to read. The rest ride on the next.
const MOST_UPDATES: usize = 20;

pub(crate) struct Connection {
    pub(crate) inbox: Inbox,
    pub(crate) session: Session,
    pub(crate) person: String,
    pub(crate) server_url: Option<String>,
    /// False over HTTP, where the next call may reach another server.
    pub(crate) lasts: bool,
    /// The body of a call over HTTP. While it is kept, it counts against the server's cap on memory.
    pub(crate) body: Mutex<Option<Bytes>>,
    asker: Arc<DescribeAsker>,
    conversations: HashMap<String, String>,
    open: Mutex<HashMap<String, Open>>,
    /// Each running task of [`Connection::spawn`] holds a receiver.
    tasks: watch::Sender<()>,
}

/// What a connection knows of a request whose result it has not handed over.
#[derive(Default)]
pub(crate) struct Open {
    pub(crate) went_ahead: bool,
    pub(crate) waiting_since: Option<Timestamp>,
    pub(crate) had_dialog: bool,
    /// Held while a dialog of 2026-07-28 may be on screen.
    pub(crate) dialog: Option<DropGuard>,
}

/// Settled results that are on their way to the host. They count as collected only on arrival.
pub(crate) struct Receipt {
    pub(crate) inbox: Inbox,
    pub(crate) ids: Vec<String>,
}

impl Connection {
    pub(crate) fn new(workplace: Workplace, lasts: bool) -> Self {
        Self {
            session: workplace.inbox.session(),
            inbox: workplace.inbox,
            person: workplace.person,
            server_url: workplace.server_url,
            lasts,
            body: Mutex::default(),
            asker: workplace.asker,
            conversations: workplace.conversations,
            open: Mutex::default(),
            tasks: watch::Sender::new(()),
        }
    }

    pub(crate) fn asker(&self, host: &Host) -> Asker {
        let mut asker = (self.asker)();
        // Over HTTP the token names the agent.
        if let Some(agent) = host.agent().filter(|_| self.lasts) {
            asker.agent = agent.to_owned();
        }
        let inherited = host.agent().and_then(|agent| self.conversations.get(agent));
        let named = host.thread.as_ref().or(inherited).cloned();
        asker.conversation = named.or(asker.conversation);
        asker
    }

    pub(crate) fn track<T>(&self, id: &str, change: impl FnOnce(&mut Open) -> T) -> T {
        change(lock(&self.open).entry(id.to_owned()).or_default())
    }

    /// Claims the one dialog that a request gets unasked, and [opens](Self::open_dialog) it.
    pub(crate) fn claim_dialog(&self, id: &str) -> Option<CancellationToken> {
        let had_one = self.track(id, |open| std::mem::replace(&mut open.had_dialog, true));
        (!had_one).then(|| self.open_dialog(id))
    }

    /// Gives a token that ends with the next call for the request.
    pub(crate) fn open_dialog(&self, id: &str) -> CancellationToken {
        let closed = CancellationToken::new();
        self.track(id, |open| open.dialog = Some(closed.clone().drop_guard()));
        closed
    }

    /// For work that may hold a person's reply, and so must outlast the call and the host.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        let running = self.tasks.subscribe();
        tokio::spawn(async move {
            let _running = running;
            work.await
        })
    }

    pub(crate) async fn tasks_done(&self) {
        self.tasks.closed().await;
    }

    pub(crate) fn forget(&self, id: &str) {
        lock(&self.open).remove(id);
    }

    /// The settled, uncollected results that this conversation or connection asked for with
    /// `wait` false. One that cannot be read now stays uncollected, and rides on a later result.
    pub(crate) async fn updates(
        &self,
        asker: &Asker,
        is_wanted: impl Fn(&Record) -> bool,
    ) -> Result<Vec<Record>, Error> {
        let mut found = Vec::new();
        if asker.conversation.is_some() {
            let mut query = Query::settled();
            query.conversation.clone_from(&asker.conversation);
            query.project = Some(asker.project.clone());
            // An agent token names the agent, and shows it nothing else.
            query.agent = self.inbox.can_answer().then(|| asker.agent.clone());
            query.uncollected = true;
            found = self.inbox.list_all(&query).await?;
        }
        let own: Vec<String> = (lock(&self.open).iter())
            .filter(|(id, open)| open.went_ahead && found.iter().all(|seen| seen.id() != *id))
            .map(|(id, _)| id.clone())
            .collect();
        for id in own {
            match self.inbox.get(&id).await {
                Ok(record) if record.collected => self.forget(&id),
                // Threads of one host can share a connection, and must not take each other's.
                Ok(record) if record.asker.conversation == asker.conversation => found.push(record),
                _ => {}
            }
        }
        found.retain(|record| {
            record.status().is_settled() && !record.request.wait && is_wanted(record)
        });
        found.sort_by_key(|record| record.asked_at);
        found.truncate(MOST_UPDATES);
        Ok(found)
    }
}

impl Receipt {
    pub(crate) async fn collect(self) {
        for id in &self.ids {
            if let Err(error) = self.inbox.collect(id).await {
                tracing::warn!("request {id} was handed over but not marked collected: {error}");
            }
        }
    }
}
