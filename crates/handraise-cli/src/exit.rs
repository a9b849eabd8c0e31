//! Exit codes, all in one place, and how an error is shown.

use std::process::ExitCode;

use handraise::text::printable;
use handraise::{AnswerError, Refusal, ReplyError, Status};
use handraise_inbox::Error;

use crate::output;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    /// A person has yet to answer. To `check`, one has yet to be asked.
    Pending = 3,
    Declined = 4,
    Ended = 5,
    Defaulted = 6,
    /// Only `approve` gives this. To `ask` and `wait`, a denial is an answer like any other.
    Denied = 7,
}

/// A mistake in what the user gave. Anywhere in an error's chain, it makes the exit code 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadInput(pub(crate) String);

pub(crate) fn bad_input(message: impl Into<String>) -> anyhow::Error {
    BadInput(message.into()).into()
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Answered | Status::Remembered => Self::Success,
            Status::Pending => Self::Pending,
            Status::Declined => Self::Declined,
            Status::Defaulted => Self::Defaulted,
            _ => Self::Ended,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

pub(crate) fn report(error: &anyhow::Error) -> Exit {
    output::tell(&format!("error: {}", printable(&format!("{error:#}"))));
    if let Some(Error::NotFound { .. }) = error.downcast_ref() {
        output::tell("hint: `handraise list --all` shows the ids");
    }
    if error.chain().any(is_bad_input) {
        Exit::BadInput
    } else {
        Exit::Failure
    }
}

fn is_bad_input(cause: &(dyn std::error::Error + 'static)) -> bool {
    use handraise_agent::Error::{Invalid, MissingKey, NoSuchRun};
    cause.is::<BadInput>()
        || cause.is::<Refusal>()
        || matches!(
            cause.downcast_ref(),
            Some(handraise_hosts::Error::Settings(_))
        )
        || cause.is::<AnswerError>()
        || cause.is::<ReplyError>()
        || matches!(
            cause.downcast_ref(),
            Some(Invalid(_) | NoSuchRun(_) | MissingKey { .. })
        )
        || matches!(
            cause.downcast_ref(),
            Some(
                Error::NotFound { .. }
                    | Error::AmbiguousId { .. }
                    | Error::Answer(_)
                    | Error::KeyReused { .. }
                    | Error::Invalid(_)
            )
        )
}
