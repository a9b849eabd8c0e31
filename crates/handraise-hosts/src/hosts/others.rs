//! The hosts that get the MCP server and no hooks, so their own stops do not reach the inbox.
//!
//! Each row finds its files as its host does, by the same environment variables. Where a row allows
//! no tool, the host asks the user for permission as it does for any other server.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::{Host, HostFile, McpClient, Obstacle, lists};
use crate::error::Result;
use crate::install::LIMIT_SECONDS;
use crate::{Edit, Machine, SettingsFile};

/// Each row gives its own names, folder and files.
const BASE: Host = Host {
    name: "",
    title: "",
    client: McpClient::USUAL,
    // Only the folder counts where the command proves nothing: ZFS has a `zed`, AWS has a
    // `copilot`, and a remote shell has a `code` whose settings are on another machine.
    program: "",
    folder: |machine| machine.home(""),
    files: &[],
    entry: "mcpServers.handraise",
    obstacles: &[Obstacle {
        path: "mcpServers.handraise.disabled",
        applies: |disabled| *disabled == true,
        advice: "turns the server off: remove it",
    }],
    codec: None,
    shell_variable: None,
    server_socket: None,
};

const fn sending(alias: &'static str) -> McpClient {
    McpClient {
        alias: Some(alias),
        ..McpClient::USUAL
    }
}

pub(super) static CLAUDE_DESKTOP: Host = Host {
    name: "claude-desktop",
    title: "Claude Desktop",
    client: sending("claude-ai"),
    folder: claude_desktop_folder,
    files: &[HostFile {
        path: |machine| Ok(claude_desktop_folder(machine)?.join("claude_desktop_config.json")),
        edits: |ours| ours.usual_entry([]),
    }],
    ..BASE
};

/// It does not show its model the server's instructions. The extension had another folder before
/// version 4.0, which is not set up.
pub(super) static CLINE: Host = Host {
    name: "cline",
    title: "Cline",
    client: McpClient {
        has_limit_per_server: true,
        // It cuts any longer limit down to an hour.
        raised_hold: Some("59m"),
        // Its model would get a picture as base64 in a text, so it gets only the path.
        shows_pictures: false,
        ..sending("@cline/core")
    },
    program: "cline",
    folder: |machine| machine.folder("CLINE_DIR", ".cline"),
    files: &[HostFile {
        path: cline_file,
        edits: |ours| {
            let mut edits = ours.usual_entry([ours.set("timeout", 60 * 60)]);
            edits.extend(ours.permissions(|tools| {
                let names = tools.iter().map(ToString::to_string).collect();
                // Its CLI ignores this list, and asks only under `--auto-approve false`.
                vec![Edit::Include(ours.path("autoApprove"), names)]
            }));
            edits
        },
    }],
    ..BASE
};

/// It does not show its model the server's instructions. `ask` and `wait` need no permission, but
/// `withdraw` does, unless the user passes `--allow-tool handraise`. With a provider of the user's
/// own, its model gets a picture only by its path.
pub(super) static COPILOT: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    client: McpClient {
        has_limit_per_server: true,
        conversation_variable: Some("COPILOT_AGENT_SESSION_ID"),
        ..sending("copilot-cli")
    },
    folder: |machine| machine.folder("COPILOT_HOME", ".copilot"),
    files: &[
        HostFile {
            path: |machine| Ok((COPILOT.folder)(machine)?.join("mcp-config.json")),
            edits: |ours| {
                ours.usual_entry([
                    ours.set("type", "local"),
                    ours.set("tools", json!(["*"])),
                    ours.set("timeout", LIMIT_SECONDS * 1000),
                ])
            },
        },
        HostFile {
            path: |machine| Ok((COPILOT.folder)(machine)?.join("settings.json")),
            edits: |_| Vec::new(),
        },
    ],
    obstacles: &[Obstacle {
        path: "disabledMcpServers",
        applies: |disabled| lists(disabled, "handraise"),
        advice: "turns the server off: take handraise out of it",
    }],
    ..BASE
};

pub(super) static CURSOR: Host = Host {
    name: "cursor",
    title: "Cursor",
    client: sending("cursor-vscode"),
    program: "cursor",
    folder: |machine| machine.home(".cursor"),
    files: &[HostFile {
        path: |machine| machine.home(".cursor/mcp.json"),
        edits: |ours| ours.usual_entry([]),
    }],
    ..BASE
};

pub(super) static QWEN: Host = Host {
    name: "qwen",
    title: "Qwen Code",
    client: McpClient {
        // It gives up after 300 s of silence, and after 600 s in all.
        hold_with_progress: Some(Duration::from_secs(590)),
        has_limit_per_server: true,
        conversation_variable: Some("QWEN_CODE_SESSION_ID"),
        ..sending("qwen-cli-mcp-client-handraise")
    },
    program: "qwen",
    folder: |machine| machine.folder("QWEN_HOME", ".qwen"),
    files: &[HostFile {
        path: |machine| Ok((QWEN.folder)(machine)?.join("settings.json")),
        edits: |ours| {
            ours.usual_entry([
                ours.set("timeout", LIMIT_SECONDS * 1000),
                // With this, asking needs no permission.
                ours.set("trust", true),
                // Without this, it hides the tools behind its tool search.
                ours.set("alwaysLoadTools", true),
            ])
        },
    }],
    obstacles: &[Obstacle {
        path: "mcp.excluded",
        applies: |excluded| lists(excluded, "handraise"),
        advice: "turns the server off: take handraise out of it",
    }],
    ..BASE
};

/// Only the default profile is set up. Other profiles, Insiders and forks have other folders.
pub(super) static VSCODE: Host = Host {
    name: "vscode",
    title: "VS Code",
    client: sending("Visual Studio Code"),
    folder: |machine| Ok(machine.application_settings()?.join("Code/User")),
    files: &[HostFile {
        path: |machine| Ok((VSCODE.folder)(machine)?.join("mcp.json")),
        edits: |ours| ours.usual_entry([ours.set("type", "stdio")]),
    }],
    entry: "servers.handraise",
    ..BASE
};

pub(super) static WINDSURF: Host = Host {
    name: "windsurf",
    title: "Windsurf",
    client: sending("windsurf-client"),
    program: "windsurf",
    folder: windsurf_folder,
    files: &[HostFile {
        path: |machine| Ok(windsurf_folder(machine)?.join("mcp_config.json")),
        edits: |ours| ours.usual_entry([]),
    }],
    ..BASE
};

/// Its limit is left alone, since some versions read `timeout` as milliseconds and some as seconds.
pub(super) static ZED: Host = Host {
    name: "zed",
    title: "Zed",
    folder: |machine| match cfg!(target_os = "macos") {
        true => machine.home(".config/zed"),
        false => Ok(machine.application_settings()?.join("zed")),
    },
    files: &[HostFile {
        path: |machine| Ok((ZED.folder)(machine)?.join("settings.json")),
        edits: |ours| {
            let allow = |tool: &&str| {
                let path = format!("agent.tool_permissions.tools.mcp:handraise:{tool}.default");
                Edit::Set(path, json!("allow"))
            };
            let mut edits = ours.usual_entry([]);
            edits.extend(ours.permissions(|tools| tools.iter().map(allow).collect()));
            edits
        },
    }],
    entry: "context_servers.handraise",
    obstacles: &[Obstacle {
        path: "context_servers.handraise.enabled",
        applies: |enabled| *enabled == false,
        advice: "turns the server off: remove it",
    }],
    ..BASE
};

/// Installed as a package on Windows, it has a private copy of the usual folder.
fn claude_desktop_folder(machine: &Machine) -> Result<PathBuf> {
    const PACKAGED: &str = "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";
    match (machine.path_in("LOCALAPPDATA")).map(|local| local.join(PACKAGED)) {
        Some(packaged) if packaged.is_dir() => Ok(packaged),
        _ => Ok(machine.application_settings()?.join("Claude")),
    }
}

fn cline_file(machine: &Machine) -> Result<PathBuf> {
    let data = match machine.path_in("CLINE_DATA_DIR") {
        Some(data) => data,
        None => (CLINE.folder)(machine)?.join("data"),
    };
    let usual = data.join("settings/cline_mcp_settings.json");
    Ok(machine.path_in("CLINE_MCP_SETTINGS_PATH").unwrap_or(usual))
}

/// As Devin Desktop it has a new folder. That is preferred, unless we are in the old one already.
/// To move the entry, a user runs `setup --remove` and then `setup`.
fn windsurf_folder(machine: &Machine) -> Result<PathBuf> {
    let old = machine.home(".codeium/windsurf")?;
    let new = match cfg!(windows) {
        true => machine.application_settings()?.join("devin"),
        false => machine.home(".config/devin")?,
    };
    let has_us = SettingsFile::read(old.join("mcp_config.json"))
        .is_ok_and(|file| file.get(BASE.entry).is_some());
    Ok(if new.is_dir() && !has_us { new } else { old })
}
