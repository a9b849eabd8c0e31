//! The table of hosts. To add one, describe it in a file here and list it in [`Host::ALL`].

mod claude_code;
mod codex;
mod gemini;
mod hook_protocol;
mod opencode;
mod others;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

pub(crate) use self::codex::relay;
use crate::error::Result;
use crate::hook::Codec;
use crate::install::Registration;
use crate::{Edit, Machine, SettingsFile};

/// A program that runs an agent, and all that handraise knows of it.
pub struct Host {
    /// Its name on the command line and in requests.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// How it treats an MCP server.
    pub client: McpClient,
    /// The name of its command. On `PATH`, that shows a host which is installed but has never run.
    program: &'static str,
    /// The folder that it makes when it first runs.
    folder: Locate,
    /// The files that must name handraise. The first lists the host's MCP servers.
    pub(crate) files: &'static [HostFile],
    /// This is the path of our server's entry in that first file.
    pub(crate) entry: &'static str,
    pub(crate) obstacles: &'static [Obstacle],
    pub(crate) codec: Option<&'static dyn Codec>,
    /// A variable that it sets for the commands which its agent runs. A command that has this
    /// variable may not answer the host's approvals. A terminal that was started from the host
    /// inherits it too.
    pub shell_variable: Option<&'static str>,
    /// Where its background server listens, for the [relay](Host::relay).
    pub(crate) server_socket: Option<Locate>,
}

/// Finds a file or a folder of a host.
type Locate = fn(&Machine) -> Result<PathBuf>;

/// How a host treats an MCP server.
#[derive(Debug)]
#[non_exhaustive]
pub struct McpClient {
    /// How long a call is held before it returns `pending`, which is ten seconds less than the
    /// host's own limit. Where `setup` raises that limit, it passes a `--timeout` that takes this
    /// one's place.
    pub hold: Duration,
    /// How long a call that takes notices of progress is held, if those extend the host's limit.
    pub hold_with_progress: Option<Duration>,
    /// Whether its dialog can show a form that has a list to choose several from.
    pub shows_lists: bool,
    /// Whether its dialog starts a field of text from its default.
    pub shows_defaults: bool,
    /// Whether it gives its model a picture as one, and not as base64 in a text.
    pub shows_pictures: bool,
    /// Whether it scales a picture down to what its model takes.
    pub scales_pictures: bool,
    /// The longest message that it is known to read. Past its limit a host drops the connection.
    /// Pictures are sent in base64, so those of one result can fill about three quarters of this.
    pub message_bytes: usize,
    /// Whether its model gets nothing else of a result that has a structured form, not even a picture.
    pub shows_only_structure: bool,
    /// Whether its dialog shows only the first few lines of a message.
    pub cuts_messages: bool,
    /// Whether it starts a server without some of the user's environment variables.
    pub strips_variables: bool,
    /// Whether it tells the model to ignore what the result of a tool says to do.
    pub distrusts_results: bool,
    /// The variable in which it names the conversation to a server.
    pub conversation_variable: Option<&'static str>,
    /// Whether its limit on a call can be raised for our server alone.
    pub(crate) has_limit_per_server: bool,
    /// How long a call is held once that is done, if the host allows less than three days.
    pub(crate) raised_hold: Option<&'static str>,
    /// Finds what would hinder our server and is no single setting, given the host's first file.
    pub(crate) hindrances: fn(&Machine, &SettingsFile) -> Vec<String>,
    /// The name that it sends as an MCP client, if that differs from [`Host::name`].
    alias: Option<&'static str>,
}

/// A settings file of a host, and what must hold in it.
pub(crate) struct HostFile {
    pub(crate) path: Locate,
    pub(crate) edits: fn(&Registration) -> Vec<Edit>,
}

/// A setting of the user's that keeps handraise from working. It is reported, and never changed.
pub(crate) struct Obstacle {
    pub(crate) path: &'static str,
    pub(crate) applies: fn(&Value) -> bool,
    pub(crate) advice: &'static str,
}

impl Host {
    /// Every host.
    pub const ALL: &[&Self] = &[
        &claude_code::HOST,
        &codex::HOST,
        &gemini::HOST,
        &opencode::HOST,
        &others::CLAUDE_DESKTOP,
        &others::CLINE,
        &others::COPILOT,
        &others::CURSOR,
        &others::QWEN,
        &others::VSCODE,
        &others::WINDSURF,
        &others::ZED,
    ];

    /// The host that has this name, or that sends it as an MCP client.
    pub fn named(name: &str) -> Option<&'static Self> {
        let is_named =
            |host: &&Self| host.name.eq_ignore_ascii_case(name) || host.client.alias == Some(name);
        Self::ALL.iter().copied().find(is_named)
    }

    /// Whether it has been used on this machine, or could be: its folder or its first file exists,
    /// or its command is on `PATH`. On Windows only an `.exe` counts, so a host that npm installed
    /// is found only once it has run.
    pub fn is_installed(&self, machine: &Machine) -> bool {
        (self.folder)(machine).is_ok_and(|folder| folder.is_dir())
            || (self.files[0].path)(machine).is_ok_and(|file| file.is_file())
            || !machine.on_path(self.program).is_empty()
    }

    /// Whether it has events for [`Host::run_hook`].
    pub fn has_hooks(&self) -> bool {
        self.codec.is_some()
    }
}

impl McpClient {
    /// What is safe to assume of a client that is not in the table.
    pub const USUAL: Self = Self {
        // The TypeScript SDK, on which most hosts are built, gives up at 60 s.
        hold: Duration::from_secs(50),
        hold_with_progress: None,
        shows_lists: true,
        shows_defaults: true,
        shows_pictures: true,
        scales_pictures: false,
        // This is Codex's limit, the lowest that was seen.
        message_bytes: 8 << 20,
        shows_only_structure: false,
        cuts_messages: false,
        strips_variables: false,
        distrusts_results: false,
        conversation_variable: None,
        has_limit_per_server: false,
        raised_hold: None,
        hindrances: |_, _| Vec::new(),
        alias: None,
    };
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// The variables that name a proxy for notices and for an inbox on a server.
const PROXY_VARIABLES: [&str; 6] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
];
/// The variables that name a private certificate authority.
const CERTIFICATE_VARIABLES: [&str; 2] = ["SSL_CERT_FILE", "SSL_CERT_DIR"];

/// Whether `list` holds a word that begins with `start`.
fn lists(list: &Value, start: &str) -> bool {
    let mut words = list.as_array().into_iter().flatten();
    words.any(|word| word.as_str().is_some_and(|word| word.starts_with(start)))
}
