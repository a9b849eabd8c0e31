//! opencode. `XDG_CONFIG_HOME` moves its folder.
//!
//! Its stops come through the plugin `handraise.js`, which `OPENCODE_PURE=1` turns off. It has no
//! dialog for MCP servers. It does not name its conversation to one either, so `updates` reach it
//! only until it restarts.

mod plugin;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Host, HostFile, McpClient, Obstacle};
use crate::error::Result;
use crate::install::{FORBIDDEN, LIMIT_SECONDS, Registration};
use crate::{Edit, Machine, SettingsFile};

pub(super) static HOST: Host = Host {
    name: "opencode",
    title: "opencode",
    client: McpClient {
        // Each notice of progress starts its 60 s anew.
        hold_with_progress: Some(Duration::from_secs(24 * 60 * 60)),
        has_limit_per_server: true,
        scales_pictures: true,
        message_bytes: 14 << 20,
        ..McpClient::USUAL
    },
    program: "opencode",
    folder: |machine| {
        Ok(machine
            .folder("XDG_CONFIG_HOME", ".config")?
            .join("opencode"))
    },
    files: &[
        HostFile { path, edits },
        HostFile {
            path: |machine| Ok((HOST.folder)(machine)?.join("plugins/handraise.js")),
            edits: plugin_file,
        },
    ],
    entry: "mcp.handraise",
    obstacles: &[
        Obstacle {
            path: "mcp.handraise.enabled",
            applies: |enabled| *enabled == false,
            advice: "turns the server off: remove it",
        },
        Obstacle {
            path: "permission",
            applies: |rules| {
                is_overridden(rules, "bash") || is_overridden(&rules["bash"], FORBIDDEN[0])
            },
            advice: "has a \"*\" after the rules that keep the agent from answering for you, and the last rule wins: move it to the top",
        },
    ],
    codec: Some(&plugin::Plugin),
    shell_variable: Some("OPENCODE"),
    server_socket: None,
};

/// Whether a rule for everything follows the one that begins with `start`, and does not deny.
fn is_overridden(rules: &Value, start: &str) -> bool {
    let rules = rules.as_object().into_iter().flatten();
    let mut later = rules.skip_while(|(key, _)| !key.starts_with(start));
    later.any(|(key, verdict)| key == "*" && verdict != "deny")
}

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
    edits.extend(long_form(ours, "permission"));
    edits.extend(ours.permissions(|tools| {
        let allow = |tool| Edit::Set(format!("permission.handraise_{tool}"), json!("allow"));
        tools.iter().map(allow).collect()
    }));
    edits.push(ours.home_in("environment"));
    // An agent's or a project's own `permission.bash` can override these denials.
    let patterns = FORBIDDEN
        .into_iter()
        .flat_map(|it| [format!("{it}*"), format!("*/{it}*")]);
    let denials = patterns.map(|it| Edit::Set(format!("permission.bash.{it}"), json!("deny")));
    edits.extend(
        ours.for_stops(
            long_form(ours, "permission.bash")
                .into_iter()
                .chain(denials),
        ),
    );
    edits
}

/// One word for all cases leaves no room for ours, so it is rewritten in its long form.
fn long_form(ours: &Registration, path: &str) -> Option<Edit> {
    let word = ours.files[0].get(path).filter(|word| word.is_string())?;
    Some(Edit::Set(path.to_owned(), json!({"*": word})))
}

fn plugin_file(ours: &Registration) -> Vec<Edit> {
    let home = ours
        .machine
        .handraise_home
        .iter()
        .map(|home| ("HANDRAISE_HOME", home.as_str()));
    let settings = json!({"program": ours.machine.program, "variables": Value::from_iter(home)});
    let text =
        include_str!("handraise.js").replace(r#"JSON.parse("SETTINGS")"#, &settings.to_string());
    ours.for_stops([Edit::Whole(text)])
}
