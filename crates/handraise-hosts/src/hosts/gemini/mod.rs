//! Gemini CLI. `GEMINI_CLI_HOME` moves its folder.
//!
//! It starts a server without any variable whose name holds a word such as `TOKEN`, `PASSWORD`,
//! `AUTH` or `CERT`, so a server's token must be in our config. It has no dialog for MCP servers.
//! It does not name its conversation to one either, so `updates` reach it only until it restarts.

mod hooks;
mod settings;

use std::path::Path;
use std::time::Duration;

use super::{CERTIFICATE_VARIABLES, Host, HostFile, McpClient, Obstacle, PROXY_VARIABLES, lists};
use crate::install::{LIMIT_SECONDS, Registration};
use crate::{Edit, Machine, SettingsFile};

pub(super) static HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    client: McpClient {
        hold: Duration::from_secs(590),
        strips_variables: true,
        // It wraps each result in `<untrusted_context>`, which would cover the person's own words.
        distrusts_results: true,
        has_limit_per_server: true,
        hindrances: |machine, settings| {
            let found = [
                untrusted_folder(machine, settings),
                lost_proxy(machine, settings),
            ];
            found.into_iter().flatten().collect()
        },
        alias: Some("gemini-cli"),
        ..McpClient::USUAL
    },
    program: "gemini",
    folder: |machine| Ok(machine.folder("GEMINI_CLI_HOME", "")?.join(".gemini")),
    files: &[
        HostFile {
            path: |machine| Ok((HOST.folder)(machine)?.join("settings.json")),
            edits: |ours| {
                let own = [
                    ours.set("timeout", LIMIT_SECONDS * 1000),
                    // With this, asking needs no confirmation, in `gemini -p` too.
                    ours.set("trust", true),
                ];
                let server = ours.usual_entry(own.into_iter().chain(forwarded(ours)));
                server.into_iter().chain(settings::hooks(ours)).collect()
            },
        },
        HostFile {
            path: |machine| Ok((HOST.folder)(machine)?.join("mcp-server-enablement.json")),
            edits: |_| Vec::new(),
        },
        settings::POLICY,
    ],
    entry: "mcpServers.handraise",
    obstacles: &[
        Obstacle {
            path: "handraise.enabled",
            applies: |enabled| *enabled == false,
            advice: "turns the server off: type `/mcp enable handraise` in Gemini CLI",
        },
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
        Obstacle {
            path: "hooksConfig.enabled",
            applies: |enabled| *enabled == false,
            advice: "turns the hooks off: remove it",
        },
    ],
    codec: Some(&hooks::Hooks),
    shell_variable: Some("GEMINI_CLI"),
    server_socket: None,
};

/// Gets the paths that it strips past its filter. No secret may go this way, since `gemini mcp add`
/// writes each value into the file. An unset variable would arrive empty, and an empty
/// `SSL_CERT_FILE` trusts no server, so each has a path to fall back on.
fn forwarded(ours: &Registration) -> Vec<Edit> {
    let machine = ours.machine;
    let mut paths = Vec::from(CERTIFICATE_VARIABLES.map(|name| (name, machine.value(name))));
    // Its value changes with each login, so the fallback is the file that X reads without it.
    if let (Some(_), Ok(usual)) = (machine.value("XAUTHORITY"), machine.home(".Xauthority")) {
        paths.push(("XAUTHORITY", Some(usual.display().to_string())));
    }
    let forward = |(name, path): (&str, Option<String>)| {
        Some(ours.set(&format!("env.{name}"), format!("${{{name}:-{}}}", path?)))
    };
    paths.into_iter().filter_map(forward).collect()
}

/// Finds a proxy that our server would miss, since the host strips any URL that holds a password.
fn lost_proxy(machine: &Machine, settings: &SettingsFile) -> Option<String> {
    let table = format!("{}.env", HOST.entry);
    let name = PROXY_VARIABLES.into_iter().find(|name| {
        machine.value(name).is_some_and(|url| url.contains('@'))
            && settings.get(&format!("{table}.{name}")).is_none()
    })?;
    Some(format!(
        "Gemini CLI strips {name}, as it holds a password, so notices would miss the proxy. Add `\"{name}\": \"${name}\"` to `{table}` in {}, if you accept that `gemini mcp add` writes the password there",
        settings.path.display()
    ))
}

/// Finds a rule against this folder, where the host then starts no MCP server. If there is no rule,
/// Gemini CLI itself asks. A folder that only an editor distrusts is not seen.
fn untrusted_folder(machine: &Machine, settings: &SettingsFile) -> Option<String> {
    if machine
        .value("GEMINI_CLI_TRUST_WORKSPACE")
        .is_some_and(|trust| trust == "true")
        || settings
            .get("security.folderTrust.enabled")
            .is_some_and(|enabled| enabled == false)
    {
        return None;
    }
    let usual = settings.path.with_file_name("trustedFolders.json");
    let file = machine
        .path_in("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .unwrap_or(usual);
    let rules = SettingsFile::read(file.clone()).ok()?.all();
    let here = Path::new(".").canonicalize().ok()?;
    let applying = rules.as_object()?.iter().filter(|(path, level)| {
        let folder = Path::new(path)
            .ancestors()
            .nth(usize::from(*level == "TRUST_PARENT"));
        let folder = folder.and_then(|folder| folder.canonicalize().ok());
        folder.is_some_and(|folder| here.starts_with(folder))
    });
    let (path, level) = applying.max_by_key(|(path, _)| path.len())?;
    (level == "DO_NOT_TRUST").then(|| {
        format!(
            "{} does not trust {path}, so Gemini CLI starts no MCP server in this folder. To change that, type `/permissions trust` in Gemini CLI",
            file.display()
        )
    })
}
