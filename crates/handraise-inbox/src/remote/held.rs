//! The sessions and surfaces that this process holds on a server, and the requests that each attends.

use std::collections::HashMap;
use std::sync::Mutex;

use super::streams::{Attended, Stream};
use crate::{NewRequest, lock};

#[derive(Default)]
pub(super) struct Held {
    holds: Mutex<HashMap<String, Hold>>,
}

struct Hold {
    stream: Stream,
    attended: Attended,
    /// By request id, the calls to send again before an answer is used. See [`crate::ticket`].
    calls: HashMap<String, NewRequest>,
}

impl Held {
    /// Ends once the holder's stream has been tried. `open` starts that if it is not there yet.
    pub(super) async fn enter(&self, holder: &str, open: impl FnOnce(Attended) -> Stream) {
        let new = || {
            let attended = Attended::default();
            Hold {
                stream: open(attended.clone()),
                attended,
                calls: HashMap::new(),
            }
        };
        let started = (lock(&self.holds).entry(holder.to_owned()))
            .or_insert_with(new)
            .stream
            .started();
        started.await;
    }

    /// Ends the holder's stream, and says whether it had one.
    pub(super) fn leave(&self, holder: &str) -> bool {
        lock(&self.holds).remove(holder).is_some()
    }

    pub(super) fn contains(&self, holder: &str) -> bool {
        lock(&self.holds).contains_key(holder)
    }

    pub(super) fn attend(&self, session: &str, id: &str, call: Option<NewRequest>) {
        if let Some(hold) = lock(&self.holds).get_mut(session) {
            lock(&hold.attended).insert(id.to_owned());
            hold.calls.extend(call.map(|call| (id.to_owned(), call)));
        }
    }

    pub(super) fn call(&self, session: &str, id: &str) -> Option<NewRequest> {
        lock(&self.holds).get(session)?.calls.get(id).cloned()
    }

    pub(super) fn is_attended(&self, id: &str) -> bool {
        (lock(&self.holds).values()).any(|hold| lock(&hold.attended).contains(id))
    }

    pub(super) fn release(&self, id: &str) {
        for hold in lock(&self.holds).values_mut() {
            lock(&hold.attended).remove(id);
            hold.calls.remove(id);
        }
    }
}
