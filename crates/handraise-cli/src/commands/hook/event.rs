//! What Claude Code sends a hook, and what it takes back.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub(super) struct Event {
    pub(super) hook_event_name: String,
    pub(super) session_id: String,
    pub(super) cwd: Option<PathBuf>,
    /// Set when the event is a subagent's.
    pub(super) agent_id: Option<String>,
    #[serde(default)]
    pub(super) tool_name: String,
    #[serde(default, deserialize_with = "or_null")]
    pub(super) tool_input: Value,
    #[serde(default, deserialize_with = "or_null")]
    pub(super) tool_response: Value,
}

impl Event {
    pub(super) fn read(mut source: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        source
            .read_to_end(&mut bytes)
            .context("cannot read standard input")?;
        serde_json::from_slice(&bytes).context("standard input holds no event of Claude Code")
    }
}

/// Every tool's input and output comes by, and `serde_json` refuses some that JavaScript writes,
/// such as text that was cut in the middle of an emoji.
fn or_null<'de, D: Deserializer<'de>>(source: D) -> Result<Value, D::Error> {
    let raw = Box::<RawValue>::deserialize(source)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_default())
}

/// Fails if Claude Code is no longer there to read it.
pub(super) fn reply(output: &Value) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{output}")?;
    stdout.flush()
}
