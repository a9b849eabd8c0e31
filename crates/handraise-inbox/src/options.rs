//! Where an inbox is, and how to open it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use crate::{Deadlines, Record, Rules};

/// Where an inbox is. It prints without passwords and tokens.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// A folder with an SQLite file, which is made if it is missing.
    ///
    /// It must be on a local disk, since SQLite cannot share a file between machines. A folder that
    /// a virtual machine mounts from its host counts as another machine's.
    Folder(PathBuf),
    /// A `postgres://` URL. It needs the `postgres` feature.
    ///
    /// The first process makes a schema named `handraise`, so its role must have `CREATE` on the
    /// database or own that schema. A pooler in transaction mode is refused. `~/.pgpass` and
    /// `~/.postgresql/` are not read, and there are no client certificates.
    ///
    /// | `sslmode` | Encrypts | Checks the server's certificate |
    /// |---|---|---|
    /// | `disable` | never | not at all |
    /// | `prefer` (the default), `allow` | if it can | its chain, if `sslrootcert` names a file |
    /// | `require` | always | the same |
    /// | `verify-ca` | always | its chain against that file, or else as `verify-full` does |
    /// | `verify-full` | always | its chain and its name, against that file or the system's store |
    ///
    /// `sslrootcert=system` means `verify-full`, and refuses a weaker mode. A self-signed
    /// certificate can be its own `sslrootcert`, and one of X.509 version 1 passes if a root in
    /// that file signed it directly. Only these two kinds may name their server in the common name.
    /// Any other needs a `subjectAltName`.
    Postgres(String),
    /// A `handraise serve`. It needs the `remote` feature.
    ///
    /// Connecting fails after 3 seconds if the server cannot be reached, or after 20 if it says
    /// nothing. From then on an operation is tried again for 15 seconds, and a wait for as long as
    /// it lasts. A request whose reply was lost is sent again, which never asks or answers twice.
    Server {
        /// Its `http://` or `https://` address.
        url: String,
        /// An agent's or a person's token.
        token: String,
    },
}

/// How to open an inbox.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) clock: Option<Arc<dyn Fn() -> Timestamp + Send + Sync>>,
    deadlines: Deadlines,
    rules: Rules,
    terms_from: Option<Arc<dyn Fn() -> (Deadlines, Rules) + Send + Sync>>,
    pub(crate) on_ask: Option<Arc<OnAsk>>,
    pub(crate) on_away: Option<Arc<OnAway>>,
    pub(crate) on_subscribed_settle: Option<Arc<dyn Fn() + Send + Sync>>,
}

pub(crate) type OnAsk = dyn Fn(&Record) + Send + Sync;
pub(crate) type OnAway = dyn Fn() + Send + Sync;

impl Options {
    /// Gives options with the store's own clock, and with neither deadlines nor rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the time from `clock`. A server keeps to its own.
    #[must_use]
    pub fn clock(mut self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.clock = Some(Arc::new(clock));
        self
    }

    /// Stamps these deadlines on new requests. A server keeps to its own.
    #[must_use]
    pub fn deadlines(mut self, deadlines: Deadlines) -> Self {
        self.deadlines = deadlines;
        self
    }

    /// Stamps the first of these rules that matches on each new request. A server keeps to its own.
    #[must_use]
    pub fn rules(mut self, rules: Rules) -> Self {
        self.rules = rules;
        self
    }

    /// Takes the deadlines and the rules from `source` instead, once for each call. An edit then
    /// counts at once, also in a process that runs for weeks.
    #[must_use]
    pub fn terms_from(
        mut self,
        source: impl Fn() -> (Deadlines, Rules) + Send + Sync + 'static,
    ) -> Self {
        self.terms_from = Some(Arc::new(source));
        self
    }

    pub(crate) fn current_terms(&self) -> (Deadlines, Rules) {
        match &self.terms_from {
            Some(source) => source(),
            None => (self.deadlines.clone(), self.rules.clone()),
        }
    }

    /// Does nothing. The server keeps askers apart, so they need no lock files.
    #[must_use]
    pub fn lock_folder(self, _folder: impl Into<PathBuf>) -> Self {
        self
    }

    /// Calls `observer` after each ask through this inbox that leaves a request pending, whether
    /// new or joined. It must not block.
    #[must_use]
    pub fn on_ask(mut self, observer: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.on_ask = Some(Arc::new(observer));
        self
    }

    /// Calls `observer` whenever the person goes away through this inbox. It must not block.
    #[must_use]
    pub fn on_away(mut self, observer: impl Fn() + Send + Sync + 'static) -> Self {
        self.on_away = Some(Arc::new(observer));
        self
    }

    /// Calls `observer` after this inbox has settled requests, in any way, while it has a
    /// [subscription](crate::Owner::subscribe). It must not block. A server keeps to its own.
    #[must_use]
    pub fn on_subscribed_settle(mut self, observer: impl Fn() + Send + Sync + 'static) -> Self {
        self.on_subscribed_settle = Some(Arc::new(observer));
        self
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("deadlines", &self.deadlines)
            .field("rules", &self.rules)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Postgres(url) | Self::Server { url, .. } => f.write_str(&without_secrets(url)),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Location({self})")
    }
}

/// This cuts the text by hand, since a URL that no parser takes must lose its password too.
pub(crate) fn without_secrets(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let rest = rest
        .split_once("password=")
        .map_or(rest, |(before, _)| before);
    let place = rest.rsplit_once('@').map_or(rest, |(_, place)| place);
    format!(
        "{scheme}{}",
        place.split_once('?').map_or(place, |(place, _)| place)
    )
}
