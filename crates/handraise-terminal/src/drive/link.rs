//! A screen's link to the inbox: what runs beside it for as long as it shows.

use std::time::Duration;

use handraise_inbox::Error;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::drafts::Drafts;
use super::feed::{self, Scope};
use crate::Terminal;
use crate::view::Update;

/// How long to wait after the inbox has failed.
pub(super) const RETRY: Duration = Duration::from_secs(1);

pub(super) type Updates = mpsc::UnboundedSender<Update>;

/// Whether trying again may help.
pub(super) fn may_pass(error: &Error) -> bool {
    matches!(error, Error::Unavailable(_) | Error::Store(_))
}

/// The tasks that follow the inbox and keep the drafts. They end when this is dropped.
pub(crate) struct Link {
    pub(crate) updates: mpsc::UnboundedReceiver<Update>,
    pub(crate) drafts: Drafts,
    tasks: JoinSet<()>,
}

impl Link {
    pub(crate) fn start(terminal: &Terminal, scope: Scope) -> Self {
        let (sender, updates) = mpsc::unbounded_channel();
        let drafts = Drafts::new(&terminal.inbox, &terminal.person.name);
        let mut tasks = JoinSet::new();
        tasks.spawn(feed::follow(terminal.inbox.clone(), scope, sender.clone()));
        tasks.spawn(drafts.clone().run(sender));
        Self {
            updates,
            drafts,
            tasks,
        }
    }

    /// Returns, as lines for the person, any draft that could not be stored.
    pub(crate) async fn finish(mut self) -> String {
        self.tasks.shutdown().await;
        self.drafts.finish().await
    }
}
