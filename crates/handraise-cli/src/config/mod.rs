//! `config.toml` and its tables. Their doc comments are the manual's page of settings, so each
//! key's comment ends in `Default: VALUE.` or `Required.`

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

/// Settings are in `~/.handraise/config.toml`, or in `$HANDRAISE_HOME/config.toml` if that variable
/// is set. You need no such file to start. A mistake in it, such as an unknown key, is reported
/// with its line.
///
/// ```toml
/// name = "ada"
///
/// [deadline]
/// after = "2h"
/// ```
///
/// A length of time is a number and a unit in quotes, such as `"30s"`, `"10m"`, `"1h30m"` or
/// `"7d"`. A change to channels, deadlines or rules counts at once, even in a running server. A
/// server or a host's MCP server reads the other settings only when it starts.
///
/// These are the file's own keys and tables. The keys must stand above the first table.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// The name under which your answers on this machine are recorded. It proves nothing under a
    /// rule. Default: `"owner"`.
    #[serde(deserialize_with = "not_blank")]
    pub(crate) name: Option<String>,
    /// The URL of a server or of a PostgreSQL database to use as the inbox. `HANDRAISE_INBOX`
    /// overrides it. Default: the local inbox.
    pub(crate) inbox: Option<String>,
    /// The token for that server, or the password for that database. It is sent to no other inbox.
    /// `HANDRAISE_TOKEN` or `PGPASSWORD` overrides it. Default: none.
    pub(crate) token: Option<String>,
    /// How you are told of a request.
    pub(crate) notify: handraise_notify::Settings,
    /// When a request that nobody answers ends.
    pub(crate) deadline: Deadlines,
    /// Who may answer some requests.
    pub(crate) rule: Rules,
    /// Which account in Telegram or Slack belongs to whom.
    pub(crate) people: People,
    /// What the hooks in your coding agents do.
    pub(crate) hosts: hosts::Settings,
    /// How the MCP server waits for an answer.
    pub(crate) mcp: Mcp,
    /// The address and the limits of `handraise serve`.
    pub(crate) server: server::Settings,
    /// How questions look in a terminal.
    pub(crate) terminal: Terminal,
    /// The model and the limits of the built-in agent.
    pub(crate) agent: agent::Settings,
    /// Whether `[deadline]` has `then` and no `after`, which its defaults would hide.
    #[serde(skip)]
    pub(crate) deadline_lacks_time: bool,
}

/// These settings are for `handraise mcp`, the server that a host starts.
///
/// ```toml
/// [mcp]
/// dialog = "off"
/// ```
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Mcp {
    /// Whether a question also appears in the host's own dialog, where it has one: `"on"`, `"off"`,
    /// or `"auto"` for whenever that cannot hold back an answer from elsewhere. Default: `"auto"`.
    pub(crate) dialog: Dialog,
    /// How long a call waits before it returns `pending`. The `--timeout` flag overrides it.
    /// Default: just under the host's own limit.
    #[serde(deserialize_with = "duration::deserialize")]
    pub(crate) timeout: Option<Duration>,
}

/// These settings are for the forms and the inbox in a terminal. This one suits a screen reader:
///
/// ```toml
/// [terminal]
/// plain = true
/// ```
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Terminal {
    /// `true` prints numbered lines in place of every form, and redraws nothing. `TERM=dumb` does
    /// the same. Default: `false`.
    pub(crate) plain: bool,
    /// `false` leaves the mouse to the terminal, so that it selects text. Default: `true`.
    pub(crate) mouse: bool,
    /// `false` keeps the inbox from ringing the terminal's bell when a request arrives. Default:
    /// `true`.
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

    /// Gives none if the file is missing or holds nothing.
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
