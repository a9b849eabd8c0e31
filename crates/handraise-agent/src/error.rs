//! Failures that end a run. A tool's failure is no such thing: it goes to the model as a result.

use std::io;
use std::path::PathBuf;

/// What to do when a conversation outgrows Ollama's context.
pub(crate) const LONGER_CONTEXT: &str =
    "give it a longer context, as with `OLLAMA_CONTEXT_LENGTH=32768 ollama serve`";

/// Why a run could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is not valid.
    #[error("{0}")]
    Invalid(String),
    /// The provider needs a key, and none was given.
    #[error("no API key for {provider}: set {variable}")]
    #[non_exhaustive]
    MissingKey {
        /// The provider's name.
        provider: &'static str,
        /// The environment variable that usually holds its key.
        variable: &'static str,
    },
    /// The provider refused the request, or could not be reached after every retry.
    #[error("the request to {model} failed: {reason}")]
    #[non_exhaustive]
    Provider {
        /// The model, as `provider/name`.
        model: String,
        /// The HTTP status, if there was a response.
        status: Option<u16>,
        /// What went wrong.
        reason: String,
    },
    /// The model replied with neither words nor a tool call.
    #[error(
        "the model's reply was empty; some servers send that when they cannot parse the model's tool call"
    )]
    EmptyReply,
    /// The model was stopped before the end of its reply.
    #[error("the model's reply was cut off ({0}), so none of it was acted on")]
    CutOff(String),
    /// The model wrote a tool call as text, also after it was told to make a real one.
    #[error(
        "the model keeps writing its `{0}` call as plain text, so the task is not finished; use a model and a server that support tool calls"
    )]
    WrittenCall(String),
    /// Ollama's context of this many tokens would lose the task or an answer.
    #[error(
        "the conversation does not fit Ollama's context of {0} tokens, and Ollama would drop the task; {LONGER_CONTEXT}"
    )]
    ContextTooShort(usize),
    /// The run took as many steps as it was allowed.
    #[error("the step budget of {0} is spent and the task is not finished")]
    StepBudget(u32),
    /// A question could not be put to the person.
    #[error("cannot ask: {0}")]
    Ask(String),
    /// The handler came back with the request still pending. The run can be resumed.
    #[error("request {0} is still pending, and the run cannot go on without its answer")]
    Unanswered(String),
    /// No stored run fits.
    #[error("{0}")]
    NoSuchRun(String),
    /// Another process holds the run.
    #[error("run {0} is still going in another process")]
    Busy(String),
    /// A file or folder could not be used.
    #[error("cannot {action} {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// Why it failed.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn io(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            action,
            path: path.into(),
            cause,
        }
    }

    /// Whether the server understood the request and will not take it in this form.
    pub(crate) fn is_rejection(&self) -> bool {
        matches!(
            self,
            Self::Provider {
                status: Some(400 | 403 | 422 | 501),
                ..
            }
        )
    }
}
