//! The MCP server of handraise: the tools `ask`, `wait` and `withdraw`, on an inbox.
//!
//! [`Server::serve`] speaks to one host over a pair of streams, and [`Server::router`] to any
//! number over stateless HTTP. Both take every protocol revision from 2024-11-05 to 2026-07-28.
//!
//! ```no_run
//! use handraise_inbox::{Asker, Inbox};
//! use handraise_mcp::{Server, Workplace};
//!
//! # async fn example() -> Result<(), handraise_mcp::ServeError> {
//! let open = || async {
//!     let inbox = Inbox::open("state").await?;
//!     Ok(Workplace::new(inbox, || Asker::new("mcp"), "owner"))
//! };
//! Server::new().serve(tokio::io::stdin(), tokio::io::stdout(), open).await
//! # }
//! ```

mod call;
mod connection;
mod decision;
mod dialog;
mod form;
mod handler;
mod held;
mod host;
mod http;
mod input;
mod pictures;
mod reply;
mod resource;
mod stdio;
mod tools;
mod unpack;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use handraise::{Dialect, Reach, Tray};
use handraise_inbox::{Asker, Inbox};
use serde::Deserialize;

/// How the tools look and behave.
#[derive(Clone, Debug, Default)]
pub struct Server {
    dialect: Dialect,
    timeout: Option<Duration>,
    dialog: Dialog,
    has_channels: bool,
    max_pending: Option<u64>,
    disk: Option<Disk>,
}

/// The files that a server shares with its host, when both run on one machine.
#[derive(Clone, Debug)]
struct Disk {
    reach: Reach,
    tray: Tray,
}

/// When a question is also shown in the host's own dialog, where the host has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialog {
    /// Whenever that blocks no other surface. From 2026-07-28 on, a server cannot close a dialog,
    /// so there it is shown only when the person has no other surface at hand.
    #[default]
    Auto,
    /// Always.
    On,
    /// Never.
    Off,
}

/// Where the host at the other end of a pair of streams works.
#[derive(Clone)]
pub struct Workplace {
    inbox: Inbox,
    asker: Arc<DescribeAsker>,
    person: String,
    conversations: HashMap<String, String>,
    server_url: Option<String>,
}

type DescribeAsker = dyn Fn() -> Asker + Send + Sync;

/// Why serving ended before the host closed the connection.
#[derive(Debug, thiserror::Error)]
#[error("cannot serve MCP: {0}")]
pub struct ServeError(String);

impl Server {
    /// A server in handraise's own dialect that holds each call as long as its host allows.
    pub fn new() -> Self {
        Self::default()
    }

    /// Swaps `ask` for another harness's tool. Results are then text only.
    #[must_use]
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = dialect;
        self
    }

    /// Holds each call this long before it returns `pending`, whatever the host.
    ///
    /// Without this, a call is held until just before its host would give up, or for 50 seconds if
    /// the host is not known. After half an hour of `wait` calls, the model is told to end its
    /// turn.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Sets when the host's own dialog is used.
    #[must_use]
    pub fn dialog(mut self, dialog: Dialog) -> Self {
        self.dialog = dialog;
        self
    }

    /// Tells [`Dialog::Auto`] whether notices reach the person away from the host.
    #[must_use]
    pub fn has_channels(mut self, has_channels: bool) -> Self {
        self.has_channels = has_channels;
        self
    }

    /// Refuses a new question from an agent that has this many pending.
    #[must_use]
    pub fn max_pending(mut self, limit: u64) -> Self {
        self.max_pending = Some(limit);
        self
    }

    /// Reads the paths of a call that are within `reach`, and saves the files and secrets of a
    /// result in `tray`. Without this, and always over HTTP, no path is read, an answer's files are
    /// MCP resources, and a question for a secret is refused.
    #[must_use]
    pub fn files(mut self, reach: Reach, tray: Tray) -> Self {
        self.disk = Some(Disk { reach, tray });
        self
    }
}

impl Workplace {
    /// Questions go to `inbox` from what `asker` gives at that moment, as a branch can change, and
    /// its agent gives way to the name that the host sends. `person` is the name of whoever answers
    /// in the host's dialog.
    pub fn new(
        inbox: Inbox,
        asker: impl Fn() -> Asker + Send + Sync + 'static,
        person: impl Into<String>,
    ) -> Self {
        Self {
            inbox,
            asker: Arc::new(asker),
            person: person.into(),
            conversations: HashMap::new(),
            server_url: None,
        }
    }

    /// The address of the server that holds the inbox, to tell people where to answer.
    #[must_use]
    pub fn server_url(mut self, url: impl Into<String>) -> Self {
        self.server_url = Some(url.into());
        self
    }

    /// Names the conversation, but only if the host turns out to be `agent`. That suits an id from
    /// the environment, which any other host that this one started has inherited.
    #[must_use]
    pub fn conversation(mut self, agent: impl Into<String>, id: impl Into<String>) -> Self {
        self.conversations.insert(agent.into(), id.into());
        self
    }
}

impl fmt::Debug for Workplace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workplace")
            .field("inbox", &self.inbox)
            .field("person", &self.person)
            .finish_non_exhaustive()
    }
}

/// Every mutex here guards plain data, which a panic cannot leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
