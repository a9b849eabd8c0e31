//! Follows the inbox for a screen, through outages.

use handraise_inbox::{Change, Error, Guard, Inbox, Query, Surface};
use tokio::time::sleep;

use super::link::{RETRY, Updates};
use crate::view::Update;

/// What a screen shows.
#[derive(Clone)]
pub(crate) enum Scope {
    Pending,
    Request(String),
}

struct Feed {
    inbox: Inbox,
    scope: Scope,
    updates: Updates,
    /// Tells notifiers that a person is looking.
    shown: Option<Guard>,
    has_read: bool,
    has_failed: bool,
}

/// Reads one thing at a time, so that an older state never follows a newer. Never returns.
pub(crate) async fn follow(inbox: Inbox, scope: Scope, updates: Updates) {
    let mut feed = Feed {
        inbox,
        scope,
        updates,
        shown: None,
        has_read: false,
        has_failed: false,
    };
    loop {
        let Err(error) = feed.run().await;
        feed.has_failed = true;
        feed.send(Update::Trouble(Some(error.to_string())));
        sleep(RETRY).await;
    }
}

impl Feed {
    fn send(&self, update: Update) {
        let _ = self.updates.send(update);
    }

    async fn run(&mut self) -> Result<std::convert::Infallible, Error> {
        if matches!(self.scope, Scope::Pending) && !self.has_read {
            // The first screen needs one page, and waits for nothing else.
            let page = self.inbox.list(&Query::pending()).await?;
            self.send(Update::Pending {
                is_complete: page.next_cursor.is_none(),
                records: page.requests,
            });
            self.has_read = true;
        }
        let mut changes = self.inbox.changes().await?;
        self.read_all().await?;
        if self.shown.is_none() {
            let surface = match &self.scope {
                Scope::Pending => Surface::Inbox,
                Scope::Request(id) => Surface::Form(id.clone()),
            };
            self.shown = Some(self.inbox.show(surface).await?);
        }
        if std::mem::take(&mut self.has_failed) {
            self.send(Update::Trouble(None));
        }
        loop {
            match (changes.next().await, &self.scope) {
                (Change::Request(id), Scope::Request(own)) if id != *own => {}
                (Change::Request(id), _) => self.read(&id).await?,
                (Change::Credentials, _) => {}
                _ => self.read_all().await?,
            }
        }
    }

    async fn read(&self, id: &str) -> Result<(), Error> {
        self.send(Update::Changed(Box::new(self.inbox.get(id).await?)));
        Ok(())
    }

    async fn read_all(&self) -> Result<(), Error> {
        if let Scope::Request(id) = &self.scope {
            return self.read(id).await;
        }
        self.send(Update::Away(self.inbox.is_away()));
        let records = self.inbox.list_all(&Query::pending()).await?;
        self.send(Update::Pending {
            records,
            is_complete: true,
        });
        Ok(())
    }
}
