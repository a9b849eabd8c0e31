//! Codex. `CODEX_HOME` moves its files.
//!
//! Plain `codex` runs on a background server, from which the `relay` files each stop beside the
//! terminal's dialog. `codex exec`, `codex --no-daemon` and `codex -c …` do not use that server,
//! and there is no relay on Windows. In those cases, stops come through `hooks`, which see no plan
//! and can offer no "always".

mod hooks;
pub(crate) mod relay;
mod relayed;
mod settings;

use std::time::Duration;

use super::{CERTIFICATE_VARIABLES, Host, HostFile, McpClient, Obstacle, PROXY_VARIABLES};
use crate::Edit;
use crate::install::{LIMIT_SECONDS, Registration};

pub(super) static HOST: Host = Host {
    name: "codex",
    title: "Codex",
    client: McpClient {
        hold: Duration::from_secs(290),
        // It shows no field at all of a form that has a list.
        shows_lists: false,
        shows_defaults: false,
        scales_pictures: true,
        shows_only_structure: true,
        strips_variables: true,
        has_limit_per_server: true,
        ..McpClient::USUAL
    },
    program: "codex",
    folder: |machine| machine.folder("CODEX_HOME", ".codex"),
    files: &[
        HostFile {
            path: |machine| Ok((HOST.folder)(machine)?.join("config.toml")),
            edits: |ours| {
                server(ours)
                    .into_iter()
                    .chain(settings::trust(ours))
                    .collect()
            },
        },
        settings::HOOKS,
        settings::RULES,
    ],
    entry: "mcp_servers.handraise",
    obstacles: &[
        Obstacle {
            path: "mcp_servers.handraise.enabled",
            applies: |enabled| *enabled == false,
            advice: "turns the server off: remove it",
        },
        Obstacle {
            path: "features.hooks",
            applies: |enabled| *enabled == false,
            advice: "turns the hooks off: remove it",
        },
    ],
    codec: Some(&hooks::Hooks),
    shell_variable: Some("CODEX_THREAD_ID"),
    server_socket: Some(settings::server_socket),
};

/// A desktop notice or a browser cannot appear without these variables.
const DESKTOP_VARIABLES: [&str; 6] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "BROWSER",
];

/// A URL that is passed on without these would connect less securely than the user asked.
const POSTGRES_TLS_VARIABLES: [&str; 6] = [
    "PGSSLMODE",
    "PGREQUIRESSL",
    "PGSSLROOTCERT",
    "PGCHANNELBINDING",
    "PGSSLMINPROTOCOLVERSION",
    "PGSSLNEGOTIATION",
];

fn server(ours: &Registration) -> Vec<Edit> {
    ours.usual_entry([
        ours.set("tool_timeout_sec", LIMIT_SECONDS),
        // With this, asking needs no approval, in `codex exec` too.
        ours.set("default_tools_approval_mode", "approve"),
        Edit::Include(ours.path("env_vars"), forwarded(ours)),
    ])
}

/// Gives the names of the variables that Codex must pass on, since it strips all others but a few
/// such as `HOME` and `PATH`. Beyond those of the desktop, only the ones that are set now are
/// named, and `doctor` reports one that was set later.
fn forwarded(ours: &Registration) -> Vec<String> {
    let is_set = |name: &&str| ours.machine.value(name).is_some();
    let mut names = [
        &PROXY_VARIABLES[..],
        &CERTIFICATE_VARIABLES,
        &["NO_PROXY", "no_proxy"],
    ]
    .concat();
    // Without this one, a password in the environment is most likely for another database.
    if is_set(&"HANDRAISE_INBOX") {
        names.extend(["HANDRAISE_INBOX", "HANDRAISE_TOKEN", "PGPASSWORD"]);
        names.extend(POSTGRES_TLS_VARIABLES);
    }
    names.retain(is_set);
    let all = DESKTOP_VARIABLES.into_iter().chain(names);
    all.map(String::from).collect()
}
