//! Tells waiters and surfaces to look again. The store is the truth, so all that these carry of it
//! is a settled record, whose result cannot change.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{broadcast, watch};

use crate::{Asker, Record, lock};

/// What to read again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The request with this id is new or has changed.
    Request(String),
    /// A token or a sign-in was revoked.
    Credentials,
    /// Anything may have changed.
    Unknown,
}

/// The changes to an inbox since [`Inbox::changes`](crate::Inbox::changes).
#[derive(Debug)]
pub struct Changes {
    events: broadcast::Receiver<Event>,
    /// Says what may be seen, and keeps the source of the events running.
    inbox: crate::Inbox,
}

#[derive(Clone, Debug)]
struct Event {
    change: Change,
    /// The request's agent and project, where the source has not filtered by them already.
    asker: Option<Arc<Asker>>,
}

/// Hands each change to the surfaces, and wakes only the waiters that it concerns.
#[derive(Debug)]
pub(crate) struct Hub {
    events: broadcast::Sender<Event>,
    waiters: Mutex<HashMap<String, watch::Sender<Settled>>>,
}

/// The record that a waiter would otherwise read next.
pub(crate) type Settled = Option<Arc<Record>>;

/// One waiter's interest in one request.
pub(crate) struct Subscription<'a> {
    hub: &'a Hub,
    id: &'a str,
    wakes: watch::Receiver<Settled>,
}

impl Changes {
    /// Waits for the next change. It is safe to cancel.
    pub async fn next(&mut self) -> Change {
        loop {
            // The sender lives in `inbox`, so the one error is that of falling behind.
            let Ok(event) = self.events.recv().await else {
                return Change::Unknown;
            };
            if (event.asker).is_none_or(|asker| self.inbox.principal.sees(&asker)) {
                return event.change;
            }
        }
    }
}

impl Hub {
    pub(crate) fn new() -> Self {
        Self {
            events: broadcast::Sender::new(1024),
            waiters: Mutex::default(),
        }
    }

    pub(crate) fn changes(&self, inbox: &crate::Inbox) -> Changes {
        Changes {
            events: self.events.subscribe(),
            inbox: inbox.clone(),
        }
    }

    pub(crate) fn has_surfaces(&self) -> bool {
        self.events.receiver_count() > 0
    }

    /// Whether a waiter here waits for an id that starts this way.
    pub(crate) fn awaits(&self, prefix: &str) -> bool {
        lock(&self.waiters).keys().any(|id| id.starts_with(prefix))
    }

    pub(crate) fn has_waiter(&self, id: &str) -> bool {
        lock(&self.waiters).contains_key(id)
    }

    pub(crate) fn subscribe<'a>(&'a self, id: &'a str) -> Subscription<'a> {
        let wakes = lock(&self.waiters)
            .entry(id.to_owned())
            .or_default()
            .subscribe();
        Subscription {
            hub: self,
            id,
            wakes,
        }
    }

    pub(crate) fn publish(&self, change: Change) {
        self.publish_with(change, None, None);
    }

    pub(crate) fn publish_with(&self, change: Change, asker: Option<Asker>, settled: Settled) {
        let wake = |waiters: &watch::Sender<Settled>| drop(waiters.send_replace(settled.clone()));
        match &change {
            Change::Request(id) => lock(&self.waiters).get(id).into_iter().for_each(wake),
            Change::Unknown => lock(&self.waiters).values().for_each(wake),
            Change::Credentials => {}
        }
        let asker = asker.map(Arc::new);
        // It fails only when no surface listens.
        let _ = self.events.send(Event { change, asker });
    }
}

impl Subscription<'_> {
    pub(crate) async fn changed(&mut self) -> Settled {
        // The sender stays in the hub for as long as any subscription to it does.
        let _ = self.wakes.changed().await;
        self.wakes.borrow().clone()
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut waiters = lock(&self.hub.waiters);
        // Let go under the lock, so that of two that end together the second sees itself last.
        self.wakes = watch::channel(None).1;
        if waiters.get(self.id).is_some_and(watch::Sender::is_closed) {
            waiters.remove(self.id);
        }
    }
}
