//! Gemini CLI.

use std::time::Duration;

use super::{Host, HostFile, McpClient, Obstacle, lists};
use crate::install::LIMIT_SECONDS;

pub(super) static HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    client: McpClient {
        hold: Duration::from_secs(590),
        has_limit_per_server: true,
        alias: Some("gemini-cli"),
        ..McpClient::USUAL
    },
    program: "gemini",
    folder: |machine| Ok(machine.folder("GEMINI_CLI_HOME", "")?.join(".gemini")),
    files: &[HostFile {
        path: |machine| Ok((HOST.folder)(machine)?.join("settings.json")),
        edits: |ours| {
            ours.usual_entry([
                ours.set("timeout", LIMIT_SECONDS * 1000),
                ours.set("trust", true),
            ])
        },
    }],
    entry: "mcpServers.handraise",
    obstacles: &[
        Obstacle {
            path: "mcp.excluded",
            applies: |excluded| lists(excluded, "handraise"),
            advice: "turns the server off: take handraise out of it",
        },
        Obstacle {
            path: "mcp.allowed",
            applies: |allowed| lists(allowed, "") && !lists(allowed, "handraise"),
            advice: "leaves the server out: add \"handraise\" to it",
        },
    ],
    codec: None,
};
