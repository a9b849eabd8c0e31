//! opencode.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::{Host, HostFile, McpClient, Obstacle};
use crate::error::Result;
use crate::install::{LIMIT_SECONDS, Registration};
use crate::{Edit, Machine, SettingsFile};

pub(super) static HOST: Host = Host {
    name: "opencode",
    title: "opencode",
    client: McpClient {
        // Each notice of progress starts its 60 s anew.
        hold_with_progress: Some(Duration::from_secs(24 * 60 * 60)),
        has_limit_per_server: true,
        ..McpClient::USUAL
    },
    program: "opencode",
    folder: |machine| {
        Ok(machine
            .folder("XDG_CONFIG_HOME", ".config")?
            .join("opencode"))
    },
    files: &[HostFile { path, edits }],
    entry: "mcp.handraise",
    obstacles: &[Obstacle {
        path: "mcp.handraise.enabled",
        applies: |enabled| *enabled == false,
        advice: "turns the server off: remove it",
    }],
    codec: None,
};

/// It reads two files. The one with comments is preferred, unless we are in the other already.
fn path(machine: &Machine) -> Result<PathBuf> {
    let plain = (HOST.folder)(machine)?.join("opencode.json");
    let commented = plain.with_extension("jsonc");
    let has_us = SettingsFile::read(plain.clone()).is_ok_and(|file| file.get(HOST.entry).is_some());
    Ok(if commented.exists() && !has_us {
        commented
    } else {
        plain
    })
}

fn edits(ours: &Registration) -> Vec<Edit> {
    let command = [std::slice::from_ref(&ours.machine.program), &ours.arguments].concat();
    let mut edits = vec![
        Edit::Own(HOST.entry.to_owned()),
        ours.set("type", "local"),
        ours.set("command", command),
        ours.set("timeout", LIMIT_SECONDS * 1000),
    ];
    // One word for all tools leaves no room for ours, so it is rewritten in its long form.
    if let Some(word) = ours
        .servers
        .get("permission")
        .filter(|word| word.is_string())
    {
        edits.push(Edit::Set("permission".to_owned(), json!({"*": word})));
    }
    edits.extend(ours.permissions(|tools| {
        let allow = |tool| Edit::Set(format!("permission.handraise_{tool}"), json!("allow"));
        tools.iter().map(allow).collect()
    }));
    edits.push(ours.home_in("environment"));
    edits
}
