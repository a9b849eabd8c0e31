//! The sessions and surfaces that this process holds on a server, and the requests that each attends.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use super::streams::{Attended, Stream};
use crate::lock;
use crate::lock_file::LockFile;

/// Up to this many locks are kept without a look at whether they are still needed.
const FEW_LOCKS: usize = 16;

#[derive(Default)]
pub(super) struct Held {
    holders: Mutex<HashMap<String, Entry>>,
}

struct Entry {
    stream: Stream,
    attended: Attended,
    /// For the attended requests that a twin could join, with the next to be looked at first.
    locks: VecDeque<(String, LockFile)>,
}

impl Held {
    /// Ends once the holder's stream has been tried. `open` starts that if it is not there yet.
    pub(super) async fn enter(&self, holder: &str, open: impl FnOnce(Attended) -> Stream) {
        let new = || {
            let attended = Attended::default();
            Entry {
                stream: open(attended.clone()),
                attended,
                locks: VecDeque::new(),
            }
        };
        let started = (lock(&self.holders).entry(holder.to_owned()))
            .or_insert_with(new)
            .stream
            .started();
        started.await;
    }

    /// False if it was not there.
    pub(super) fn leave(&self, holder: &str) -> bool {
        lock(&self.holders).remove(holder).is_some()
    }

    pub(super) fn contains(&self, holder: &str) -> bool {
        lock(&self.holders).contains_key(holder)
    }

    pub(super) fn attend(&self, session: &str, id: &str, claim: Option<LockFile>) {
        if let Some(entry) = lock(&self.holders).get_mut(session) {
            lock(&entry.attended).insert(id.to_owned());
            entry.locks.extend(claim.map(|file| (id.to_owned(), file)));
        }
    }

    pub(super) fn attends(&self, session: &str, id: &str) -> bool {
        (lock(&self.holders).get(session)).is_some_and(|entry| lock(&entry.attended).contains(id))
    }

    pub(super) fn is_attended(&self, id: &str) -> bool {
        (lock(&self.holders).values()).any(|entry| lock(&entry.attended).contains(id))
    }

    pub(super) fn release(&self, id: &str) {
        for entry in lock(&self.holders).values_mut() {
            lock(&entry.attended).remove(id);
            entry.locks.retain(|(locked, _)| locked != id);
        }
    }

    /// When a session has many locks, each of their requests in turn.
    pub(super) fn next_to_check(&self, session: &str) -> Option<String> {
        let mut holders = lock(&self.holders);
        let locks = &mut holders.get_mut(session)?.locks;
        (locks.len() > FEW_LOCKS).then(|| {
            let id = locks[0].0.clone();
            locks.rotate_left(1);
            id
        })
    }
}
