//! What subscribers hear of a run.

use std::path::PathBuf;

use handraise::{AskResult, Request};
use serde::Serialize;

use crate::{ModelId, Outcome, ToolCall, ToolResult, Usage, Verdict};

/// Something that happened in a run. In JSON, `type` names the variant in camel case.
///
/// `handraise run --json` prints one a line. When a run fails or is left pending, the command adds
/// a line of its own, with the type `stopped`, the `run` and the `error`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Event {
    /// The run with this id began, or was taken up again.
    #[non_exhaustive]
    Started {
        run: String,
        task: String,
        folder: PathBuf,
        model: ModelId,
        resumed: bool,
    },
    /// A piece of the model's words, as it streams in.
    #[non_exhaustive]
    Text { text: String },
    /// A request failed, and is made again after this pause. Its text so far is void.
    #[non_exhaustive]
    Retry {
        attempt: u32,
        seconds: f64,
        reason: String,
    },
    /// A request to the model took the tokens in `step`, and the run so far those in `total`.
    #[non_exhaustive]
    Usage { step: Usage, total: Usage },
    /// A call is about to go through the hooks.
    ToolCall(ToolCall),
    /// A call is over, and the model will read this result.
    ToolResult(ToolResult),
    /// The ambiguity check came to its verdict.
    Checked(Verdict),
    /// A question or an approval goes to the handler.
    #[non_exhaustive]
    Asking { request: Request },
    /// A request was settled.
    #[non_exhaustive]
    Settled { result: AskResult },
    /// The events up to [`Event::SubagentFinished`] are this subagent's.
    #[non_exhaustive]
    SubagentStarted { name: String },
    /// The subagent handed in its report.
    #[non_exhaustive]
    SubagentFinished { name: String },
    /// The person should know of this, though the run goes on.
    #[non_exhaustive]
    Warning { text: String },
    /// The run is over.
    Finished(Outcome),
}
