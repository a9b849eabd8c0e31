//! Codex.

use std::time::Duration;

use super::{Host, HostFile, McpClient, Obstacle};
use crate::Edit;
use crate::install::{LIMIT_SECONDS, Registration};

pub(super) static HOST: Host = Host {
    name: "codex",
    title: "Codex",
    client: McpClient {
        hold: Duration::from_secs(290),
        // It shows no field at all of a form that has a list.
        shows_lists: false,
        strips_variables: true,
        has_limit_per_server: true,
        ..McpClient::USUAL
    },
    program: "codex",
    folder: |machine| machine.folder("CODEX_HOME", ".codex"),
    files: &[HostFile {
        path: |machine| Ok((HOST.folder)(machine)?.join("config.toml")),
        edits: server,
    }],
    entry: "mcp_servers.handraise",
    obstacles: &[Obstacle {
        path: "mcp_servers.handraise.enabled",
        applies: |enabled| *enabled == false,
        advice: "turns the server off: remove it",
    }],
    codec: None,
};

/// Without these, no notice or page can appear.
const DESKTOP_VARIABLES: [&str; 6] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "BROWSER",
];

fn server(ours: &Registration) -> Vec<Edit> {
    ours.usual_entry([
        ours.set("tool_timeout_sec", LIMIT_SECONDS),
        ours.set("default_tools_approval_mode", "approve"),
        Edit::Include(
            ours.path("env_vars"),
            DESKTOP_VARIABLES.map(String::from).into(),
        ),
    ])
}
