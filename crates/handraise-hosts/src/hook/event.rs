//! What a host has sent, and what that means to the engine.

use std::collections::HashMap;
use std::path::PathBuf;

use handraise::text::without_half_pairs;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::stop::{Place, Stop};

/// What is wrong with an event. It names no value, since it is kept and a value may be a secret.
#[derive(Clone, Debug)]
pub(crate) enum Unreadable {
    /// Most likely a new version of the host has changed its protocol.
    Changed(String),
    /// This field holds something of the model's that cannot be shown, such as half an emoji.
    Garbled(String),
}

pub(crate) type Decoded<T> = Result<T, Unreadable>;

/// A JSON object whose fields are read only when they are wanted.
///
/// Every tool's input and output comes by, and `serde_json` refuses some that JavaScript writes,
/// such as text that was cut in the middle of an emoji.
#[derive(Deserialize)]
pub(crate) struct Fields(HashMap<String, Box<RawValue>>);

pub(crate) struct Event {
    pub(crate) conversation: String,
    pub(crate) folder: Option<PathBuf>,
    /// The dialogs that are over, each with the response that the model got from it.
    pub(crate) closed: Vec<(Subject, Value)>,
    pub(crate) moment: Moment,
    /// Whether the host's relay reports this too, if the conversation runs on the host's server.
    pub(crate) may_be_relayed: bool,
}

/// What a dialog is about. The host has it both when the dialog opens and when it closes.
pub(crate) type Subject = Value;

/// The subject of a dialog that no later event names.
pub(crate) const UNNAMED: Subject = Value::Null;

pub(crate) enum Moment {
    /// The host waits for a person. A stop that is not filed need not be readable.
    Stopped(Place, Decoded<Stop>),
    /// The host waits at a dialog that nothing else can answer, and this call tells of it.
    StoppedOutOfReach(Stop),
    OurToolRan(ToolUse),
    OtherToolRan,
    /// A turn starts with this text. It is empty if the codec knows that it holds no new task.
    Prompted(String),
    TurnEnded {
        /// Whether waiting would block the terminal or a headless run, so that only `away` allows it.
        blocks_host: bool,
    },
    /// The person has broken off the turn or the conversation, with all that it waited for.
    BrokenOff,
    Other,
}

/// A call to one of our MCP tools, and its result.
pub(crate) struct ToolUse {
    pub(crate) input: Value,
    /// The result's blocks of text.
    pub(crate) output: Vec<String>,
    pub(crate) by_subagent: bool,
}

impl Fields {
    pub(crate) fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|raw| raw.get() != "null")
    }

    /// A field that must be there, to the letter. Nobody is asked to approve an action that was mended.
    pub(crate) fn need<T: DeserializeOwned>(&self, key: &str) -> Decoded<T> {
        self.parse(key, str::to_owned)
    }

    /// As [`Fields::need`], for what is only read by a person. Half an emoji in it becomes U+FFFD.
    pub(crate) fn need_legible<T: DeserializeOwned>(&self, key: &str) -> Decoded<T> {
        self.parse(key, without_half_pairs)
    }

    /// As [`Fields::need_legible`], for a field that counts as empty if it is missing or cannot be read.
    pub(crate) fn get<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        self.need_legible(key).unwrap_or_default()
    }

    fn parse<T: DeserializeOwned>(&self, key: &str, prepare: fn(&str) -> String) -> Decoded<T> {
        let raw = self.0.get(key).ok_or_else(|| Unreadable::lacks(key))?;
        serde_json::from_str(&prepare(raw.get())).map_err(|error| match error.is_data() {
            true => Unreadable::lacks(key),
            false => Unreadable::Garbled(key.to_owned()),
        })
    }
}

impl Unreadable {
    pub(crate) fn lacks(key: &str) -> Self {
        Self::Changed(format!("`{key}` is missing, or is not as expected"))
    }
}

impl Event {
    pub(crate) fn new(conversation: String, folder: Option<PathBuf>, moment: Moment) -> Self {
        Self {
            conversation,
            folder,
            closed: Vec::new(),
            moment,
            may_be_relayed: false,
        }
    }
}

impl ToolUse {
    /// An MCP tool's result comes as text, as blocks of text or as JSON.
    pub(crate) fn new(input: Value, result: &Value) -> Self {
        let blocks = result.as_array().or(result["content"].as_array());
        let text =
            |value: &Value| (value.as_str()).map_or_else(|| value.to_string(), str::to_owned);
        Self {
            input,
            output: match blocks {
                Some(blocks) => blocks.iter().map(|block| text(&block["text"])).collect(),
                None => vec![text(result)],
            },
            by_subagent: false,
        }
    }
}
