//! Reads and stores drafts in the background, so that a slow or failing inbox never holds up a key.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use handraise::Answer;
use handraise_inbox::{Error, Inbox};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::link::{RETRY, Updates, may_pass};
use crate::describe;
use crate::merge::merge_drafts;
use crate::view::Update;

/// The least time between two writes, and so the most typing that a crash can lose.
const PACE: Duration = Duration::from_millis(200);
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(crate) struct Drafts {
    inbox: Inbox,
    person: String,
    work: Arc<Mutex<Work>>,
    wake: Arc<Notify>,
}

#[derive(Default)]
struct Work {
    unread: BTreeSet<String>,
    /// The latest draft of each request, until the inbox has it.
    unsaved: BTreeMap<String, Answer>,
}

impl Drafts {
    pub(crate) fn new(inbox: &Inbox, person: &str) -> Self {
        Self {
            inbox: inbox.clone(),
            person: person.to_owned(),
            work: Arc::default(),
            wake: Arc::default(),
        }
    }

    fn work(&self) -> MutexGuard<'_, Work> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn load(&self, id: String) {
        let mut work = self.work();
        // A draft on its way to the inbox is newer than the one there.
        if !work.unsaved.contains_key(&id) {
            work.unread.insert(id);
            self.wake.notify_one();
        }
    }

    pub(crate) fn save(&self, id: String, draft: Answer) {
        self.work().unsaved.insert(id, draft);
        self.wake.notify_one();
    }

    /// Never returns. Safe to cancel.
    pub(crate) async fn run(self, updates: Updates) {
        loop {
            self.wake.notified().await;
            let is_writing = !self.work().unsaved.is_empty();
            let mut has_failed = false;
            while let Err(error) = self.catch_up(Some(&updates)).await {
                has_failed = true;
                let _ = updates.send(Update::Trouble(Some(error.to_string())));
                sleep(RETRY).await;
            }
            if has_failed {
                let _ = updates.send(Update::Trouble(None));
            }
            if is_writing {
                sleep(PACE).await;
            }
        }
    }

    /// Reads come first, so that a stored draft is never overwritten unseen.
    async fn catch_up(&self, updates: Option<&Updates>) -> Result<(), Error> {
        let send = |update| _ = updates.map(|updates| updates.send(update).is_ok());
        let unread = self.work().unread.clone();
        for id in unread {
            let draft = match self.inbox.draft(&id, &self.person).await {
                Err(error) if may_pass(&error) => return Err(error),
                draft => draft.unwrap_or_default(),
            };
            let mut work = self.work();
            work.unread.remove(&id);
            if let (Some(stored), Some(typed)) = (&draft, work.unsaved.get_mut(&id)) {
                *typed = merge_drafts(stored.clone(), typed);
            }
            send(Update::Draft { id, draft });
        }
        let unsaved = self.work().unsaved.clone();
        for (id, draft) in unsaved {
            if self.work().unread.contains(&id) {
                continue;
            }
            match self.inbox.save_draft(&id, &self.person, &draft).await {
                Err(error) if may_pass(&error) => return Err(error),
                // It stays here, to be printed at the end.
                Err(error) => send(Update::Notice(format!("The draft is not stored: {error}."))),
                Ok(()) => self
                    .work()
                    .unsaved
                    .retain(|other, latest| *other != id || *latest != draft),
            }
        }
        Ok(())
    }

    /// Stores what is left. Returns, as lines for the person, whatever the inbox would not take.
    pub(crate) async fn finish(self) -> String {
        if !self.work().unsaved.is_empty() {
            let _ = timeout(PATIENCE_AT_EXIT, self.catch_up(None)).await;
        }
        let unsaved = std::mem::take(&mut self.work().unsaved);
        let texts = unsaved
            .iter()
            .map(|(id, draft)| (id, describe::draft(draft)));
        texts
            .filter(|(_, text)| !text.is_empty())
            .map(|(id, text)| {
                format!("Your draft for {id} could not be stored, so here it is:\n{text}\n")
            })
            .collect()
    }
}
