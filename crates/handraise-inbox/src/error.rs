//! Why an operation on the inbox failed.

use handraise::AnswerError;

use crate::Record;

/// Why an operation on the inbox failed. Nothing that failed was acknowledged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No request has this id, or it is another agent's.
    #[error("there is no request {id:?}")]
    #[non_exhaustive]
    NotFound {
        /// The id or prefix that was given.
        id: String,
    },
    /// The request has no file with this id.
    #[error("request {id} has no file {file:?}")]
    #[non_exhaustive]
    NoFile {
        /// The request's id.
        id: String,
        /// The id that was given for the file.
        file: String,
    },
    /// A prefix fits several requests.
    #[error("{prefix:?} is the start of several ids ({}): give more of it", .ids.join(", "))]
    #[non_exhaustive]
    AmbiguousId {
        /// What was given.
        prefix: String,
        /// A few of the ids that it fits.
        ids: Vec<String>,
    },
    /// Another settled the request first. This is its record.
    #[error("{}", who_won(.0))]
    Settled(Box<Record>),
    /// The answer does not fit the request, which stays pending.
    #[error(transparent)]
    Answer(#[from] AnswerError),
    /// The key names a request with other content.
    #[error(
        "the key {key:?} belongs to request {id}, which asks something else: use a new key for a new question"
    )]
    #[non_exhaustive]
    KeyReused {
        /// The key that was given.
        key: String,
        /// The request that has it.
        id: String,
    },
    /// The agent has as many pending requests as it may.
    #[error(
        "this agent has reached its limit of {limit} pending requests: wait for answers, or withdraw some"
    )]
    #[non_exhaustive]
    TooManyPending {
        /// The limit.
        limit: u64,
    },
    /// The token has used up its [`Allowance`](crate::Allowance).
    #[error(
        "this token has asked more than it may in an hour: try again in {} seconds, or have the server's owner raise `max_requests_per_hour` and `max_bytes_per_hour`",
        .retry_after.as_secs() + 1
    )]
    #[non_exhaustive]
    TooFast {
        /// When this call would fit.
        retry_after: std::time::Duration,
    },
    /// The caller may not do this.
    #[error("{0}")]
    Forbidden(String),
    /// Some other input is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The database or the server cannot be reached now. Trying again may help.
    #[error("{0}")]
    Unavailable(String),
    /// The store failed, as when the disk is full or the file is damaged.
    #[error("{0}")]
    Store(String),
}

impl Error {
    pub(crate) fn not_found(id: &str) -> Self {
        Self::NotFound { id: id.to_owned() }
    }

    pub(crate) fn no_file(id: &str, file: &str) -> Self {
        let (id, file) = (id.to_owned(), file.to_owned());
        Self::NoFile { id, file }
    }

    /// Names the operation that a failure of the store broke off.
    pub(crate) fn trying_to(self, operation: &str) -> Self {
        match self {
            Self::Store(cause) => Self::Store(format!("could not {operation}: {cause}")),
            Self::Unavailable(cause) => {
                Self::Unavailable(format!("could not {operation}: {cause}"))
            }
            other => other,
        }
    }
}

fn who_won(Record { result, .. }: &Record) -> String {
    let settled = format!("request {} was already {}", result.id, result.outcome());
    match result.answers.is_empty() {
        true => settled,
        false => format!("{settled}: {}", result.summary()),
    }
}
