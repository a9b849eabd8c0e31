//! The sessions and surfaces that this process holds on a server, and the requests that each attends.

use std::collections::HashMap;
use std::sync::Mutex;

use super::streams::{Attended, Stream};
use crate::{NewRequest, lock};

#[derive(Default)]
pub(super) struct Held {
    connections: Mutex<HashMap<String, Connection>>,
}

struct Connection {
    stream: Stream,
    attended: Attended,
    /// By request id, the calls to send again before a result is used. See [`crate::ticket`].
    calls: HashMap<String, NewRequest>,
}

impl Held {
    /// Ends once the holder's stream has been tried. `open` starts that if it is not there yet.
    pub(super) async fn enter(&self, holder: &str, open: impl FnOnce(Attended) -> Stream) {
        let new = || {
            let attended = Attended::default();
            Connection {
                stream: open(attended.clone()),
                attended,
                calls: HashMap::new(),
            }
        };
        let started = (lock(&self.connections).entry(holder.to_owned()))
            .or_insert_with(new)
            .stream
            .started();
        started.await;
    }

    /// Ends the holder's stream, and says whether it had one.
    pub(super) fn leave(&self, holder: &str) -> bool {
        lock(&self.connections).remove(holder).is_some()
    }

    pub(super) fn contains(&self, holder: &str) -> bool {
        lock(&self.connections).contains_key(holder)
    }

    pub(super) fn attend(&self, session: &str, id: &str, call: Option<NewRequest>) {
        if let Some(connection) = lock(&self.connections).get_mut(session) {
            lock(&connection.attended).insert(id.to_owned());
            connection
                .calls
                .extend(call.map(|call| (id.to_owned(), call)));
        }
    }

    pub(super) fn call(&self, session: &str, id: &str) -> Option<NewRequest> {
        lock(&self.connections).get(session)?.calls.get(id).cloned()
    }

    pub(super) fn is_attended(&self, id: &str) -> bool {
        (lock(&self.connections).values()).any(|connection| lock(&connection.attended).contains(id))
    }

    pub(super) fn release(&self, id: &str) {
        for connection in lock(&self.connections).values_mut() {
            lock(&connection.attended).remove(id);
            connection.calls.remove(id);
        }
    }
}
