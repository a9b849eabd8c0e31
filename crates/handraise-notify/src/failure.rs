//! Why a notice did not go out.

use std::time::Duration;

use handraise::text::{printable_line, with_causes};

/// Why a notice did not go out. The message is one line, and holds no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    /// How long the other side asked to be left alone.
    pub(crate) retry_after: Option<Duration>,
}

impl Failure {
    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self {
            message: printable_line(message.as_ref()),
            retry_after: None,
        }
    }

    pub(crate) fn of(error: &dyn std::error::Error) -> Self {
        Self::new(with_causes(error))
    }

    pub(crate) fn retry_after(mut self, seconds: Option<u64>) -> Self {
        const LONGEST: u64 = 3600;
        self.retry_after = seconds.map(|seconds| Duration::from_secs(seconds.min(LONGEST)));
        self
    }
}

impl From<handraise_inbox::Error> for Failure {
    fn from(error: handraise_inbox::Error) -> Self {
        Self::of(&error)
    }
}
