//! The words in which the engine and a host's codec speak to each other.

use std::path::PathBuf;

use handraise::{Answer, Call};
use handraise_inbox::Record;
use serde_json::Value;

use crate::error::Result;

/// Translates between one host's hooks and the engine. It keeps no state and does no I/O.
pub(crate) trait Codec: Sync {
    /// What the person calls the host's model.
    fn model_name(&self) -> &'static str;

    /// Reads what the host sent. An event of a kind that is not known is [`Moment::Other`].
    fn decode(&self, input: &[u8]) -> Result<Event>;

    /// Writes what the host takes in reply to `moment`.
    fn encode(&self, moment: &Moment, instruction: Instruction) -> Result<Value>;

    /// The answer in the response of a dialog. There is none unless a person gave it and it fits.
    fn answer_in(&self, record: &Record, response: &Value) -> Option<Answer>;

    /// Whether `response` is what the model gets when the answered `record` resolves its dialog.
    fn carries(&self, response: &Value, record: &Record) -> bool;
}

pub(crate) struct Event {
    pub(crate) conversation: String,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) moment: Moment,
}

/// What a dialog is about. The host has it both when the dialog opens and when it closes.
pub(crate) type Subject = Value;

pub(crate) enum Moment {
    /// The host has stopped at a dialog of its own, which asks this call.
    DialogOpened(Subject, Call),
    /// The model has got this response from a dialog.
    DialogClosed(Subject, Value),
    OurToolRan(ToolUse),
    OtherToolRan,
    PersonTyped,
    TurnEnded,
    Other,
}

/// A call to one of our MCP tools, and its result.
pub(crate) struct ToolUse {
    pub(crate) input: Value,
    /// The result's blocks of text.
    pub(crate) output: Vec<String>,
    pub(crate) by_subagent: bool,
}

/// What the engine wants of the host.
pub(crate) enum Instruction<'a> {
    /// Close the dialog with the result of this settled request.
    Resolve(&'a Record),
    /// Give the model this text during its turn.
    Remind(String),
    /// Do not end the turn, and give the model this text.
    GoOn(String),
    /// Show the person this text.
    Warn(String),
}
