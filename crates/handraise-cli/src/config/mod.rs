//! `config.toml` and its tables.

pub(crate) mod agent;
mod hosts;
mod mistakes;
mod server;
pub(crate) mod terms;

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use handraise::limits::read_file_within;
use handraise_inbox::{Deadlines, Rules, duration};
use handraise_mcp::Dialog;
use handraise_notify::People;
use serde::Deserialize;

use crate::exit::bad_input;
use crate::input::decode;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// The `by.name` of answers given on this machine.
    #[serde(deserialize_with = "not_blank")]
    pub(crate) name: Option<String>,
    /// The inbox to use where `HANDRAISE_INBOX` names none.
    pub(crate) inbox: Option<String>,
    /// The token or the PostgreSQL password for that inbox, and for no other.
    pub(crate) token: Option<String>,
    pub(crate) notify: handraise_notify::Settings,
    pub(crate) deadline: Deadlines,
    pub(crate) rule: Rules,
    pub(crate) people: People,
    pub(crate) hosts: hosts::Settings,
    pub(crate) mcp: Mcp,
    pub(crate) server: server::Settings,
    pub(crate) terminal: Terminal,
    pub(crate) agent: agent::Settings,
    /// Whether `[deadline]` has `then` and no `after`, which its defaults would hide.
    #[serde(skip)]
    pub(crate) deadline_lacks_time: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Mcp {
    pub(crate) dialog: Dialog,
    /// How long a call is held for a host that passes no `--timeout`.
    #[serde(deserialize_with = "duration::deserialize")]
    pub(crate) timeout: Option<Duration>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Terminal {
    /// Numbered lines in place of every form, as under `TERM=dumb`.
    pub(crate) plain: bool,
    pub(crate) mouse: bool,
    pub(crate) bell: bool,
}

impl Default for Terminal {
    fn default() -> Self {
        Self {
            plain: false,
            mouse: true,
            bell: true,
        }
    }
}

impl Config {
    pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
        read_file_within(path, 16)
    }

    /// A missing file is an empty one.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        Self::load_unless_blank(path).map(Option::unwrap_or_default)
    }

    /// None if the file is missing or holds nothing.
    fn load_unless_blank(path: &Path) -> Result<Option<Self>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let bytes = match Self::read(path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
            read => read.with_context(|| format!("could not read {}", path.display()))?,
        };
        match bytes.trim_ascii() {
            [] => Ok(None),
            _ => Self::parse(path, &bytes).map(Some),
        }
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let place = path.display();
        let text = decode(path, bytes)?;
        let mut config: Self = toml::from_str(&text)
            .map_err(|error| bad_input(format!("{place}, {}", mistakes::explain(&text, &error))))?;
        let tables: toml::Table = toml::from_str(&text).unwrap_or_default();
        let has = |key: &str| tables.get("deadline").and_then(|it| it.get(key)).is_some();
        config.deadline_lacks_time = has("then") && !has("after");
        config.notify.set_people(config.people.clone());
        Ok(config)
    }
}

fn not_blank<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    match String::deserialize(source)? {
        text if text.trim().is_empty() => Err(serde::de::Error::custom("it is blank")),
        text => Ok(Some(text)),
    }
}
