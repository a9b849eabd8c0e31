//! Why setting up a host, or handling its event, failed.

use std::io;
use std::path::Path;

use crate::hook::Unreadable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why setting up a host, or handling its event, failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A settings file holds something that the user must mend first.
    #[error("{0}")]
    Settings(String),
    /// A host has sent or refused something in a way that is not understood.
    #[error("the host's protocol is not as expected: {0}")]
    Protocol(String),
    /// The inbox failed.
    #[error(transparent)]
    Inbox(#[from] handraise_inbox::Error),
    /// Anything else. The message includes the cause.
    #[error("{0}")]
    Other(String),
}

impl From<Unreadable> for Error {
    fn from(fault: Unreadable) -> Self {
        match fault {
            Unreadable::Changed(why) => Self::Protocol(why),
            Unreadable::Garbled(key) => Self::Other(format!(
                "`{key}` holds broken Unicode or is nested too deeply, so it cannot be shown"
            )),
        }
    }
}

impl Error {
    /// Names what could not be done to a file, for `map_err`.
    pub(crate) fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Other(format!("cannot {action} {}: {cause}", path.display()))
    }
}
