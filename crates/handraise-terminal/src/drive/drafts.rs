//! Reads and stores drafts in the background, so that a slow or failing inbox never holds up a key.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use handraise_inbox::{Error, Inbox};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::link::{RETRY, Updates, may_pass};
use crate::describe;
use crate::view::{DraftChange, Update};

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
    /// The changes to each request's draft, oldest first, until the inbox has them.
    unsaved: BTreeMap<String, VecDeque<Unsaved>>,
}

struct Unsaved {
    change: DraftChange,
    /// The inbox may have it already, and only the very same change does no harm twice.
    is_under_way: bool,
}

impl Work {
    fn add(&mut self, id: String, change: DraftChange) {
        let queue = self.unsaved.entry(id).or_default();
        match queue.back_mut() {
            Some(last) if !last.is_under_way && last.change.draft == change.seen => {
                last.change.draft = change.draft;
            }
            _ => queue.push_back(Unsaved {
                change,
                is_under_way: false,
            }),
        }
    }

    fn start(&mut self, id: &str) -> Option<DraftChange> {
        let first = self.unsaved.get_mut(id)?.front_mut()?;
        first.is_under_way = true;
        Some(first.change.clone())
    }

    fn mark_stored(&mut self, id: &str) {
        self.unsaved.get_mut(id).and_then(VecDeque::pop_front);
        self.unsaved.retain(|_, queue| !queue.is_empty());
    }

    /// Joins a change with those after it, which may make it one that the inbox takes.
    fn mark_refused(&mut self, id: &str) {
        for Unsaved { change, .. } in self.unsaved.remove(id).unwrap_or_default() {
            self.add(id.to_owned(), change);
        }
    }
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

    pub(crate) fn save(&self, id: String, change: DraftChange) {
        self.work().add(id, change);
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

    /// Reads come first, so that a form gets the stored draft without its own changes in it.
    async fn catch_up(&self, updates: Option<&Updates>) -> Result<(), Error> {
        let send = |update| _ = updates.map(|updates| updates.send(update).is_ok());
        let unread = self.work().unread.clone();
        for id in unread {
            let draft = match self.inbox.draft(&id, &self.person).await {
                Err(error) if may_pass(&error) => return Err(error),
                draft => draft.unwrap_or_default(),
            };
            self.work().unread.remove(&id);
            send(Update::Draft { id, draft });
        }
        let due: Vec<_> = (self.work().unsaved.iter())
            .flat_map(|(id, queue)| vec![id.clone(); queue.len()])
            .collect();
        for id in due {
            if self.work().unread.contains(&id) {
                continue;
            }
            let Some(DraftChange { seen, draft }) = self.work().start(&id) else {
                continue;
            };
            match (self.inbox.merge_draft(&id, &self.person, &seen, &draft)).await {
                Err(error) if may_pass(&error) => return Err(error),
                // It stays here, to be printed at the end.
                Err(error) => {
                    self.work().mark_refused(&id);
                    send(Update::Notice(format!("The draft is not stored: {error}.")));
                }
                Ok(stored) => {
                    self.work().mark_stored(&id);
                    let (sent, stored) = (Box::new(draft), Box::new(stored.unwrap_or_default()));
                    if stored != sent {
                        send(Update::Merged { id, sent, stored });
                    }
                }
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
            .filter_map(|(id, queue)| Some((id, describe::draft(&queue.back()?.change.draft))));
        texts
            .filter(|(_, text)| !text.is_empty())
            .map(|(id, text)| {
                format!("Your draft for {id} could not be stored, so here it is:\n{text}\n")
            })
            .collect()
    }
}
