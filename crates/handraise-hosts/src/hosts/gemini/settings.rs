//! The settings by which Gemini CLI's stops reach the inbox.

use handraise::Dialect;
use serde_json::{Value, json};

use super::HOST;
use crate::Edit;
use crate::hosts::HostFile;
use crate::install::{FORBIDDEN, Registration, WAITING_WHILE_AWAY};

pub(super) const POLICY: HostFile = HostFile {
    path: |machine| Ok((HOST.folder)(machine)?.join("policies/handraise.toml")),
    edits: |ours| {
        let by_path = FORBIDDEN.map(|it| it.replacen("handraise", &ours.machine.program, 1));
        let prefixes = json!([FORBIDDEN.map(str::to_owned), by_path].concat()).to_string();
        let policy = include_str!("handraise.toml").replace("PREFIXES", &prefixes);
        ours.for_stops([Edit::Whole(policy)])
    },
};

pub(super) fn hooks(ours: &Registration) -> Vec<Edit> {
    let waits = || adapted(ours.waiting_hook(None), WAITING_WHILE_AWAY);
    let quick = || adapted(ours.quick_hook(), "handraise");
    ours.for_stops([
        Edit::hook("BeforeTool", Some(Dialect::Gemini.tool_name()), waits()),
        Edit::hook("Notification", None, quick()),
        Edit::hook("AfterTool", None, quick()),
        Edit::hook("BeforeAgent", None, quick()),
        Edit::hook("AfterAgent", None, waits()),
        Edit::hook("SessionEnd", None, quick()),
    ])
}

/// Gemini CLI counts in milliseconds, and shows a hook's name while it runs. It takes a failure as
/// a denial, so a missing binary would send the shell's error to the model without end.
fn adapted(mut handler: Value, name: &str) -> Value {
    let line = handler["command"].as_str().unwrap_or_default();
    // On Windows it always uses PowerShell, whose version 5 has no `||`.
    let succeed = if cfg!(windows) {
        "; exit 0"
    } else {
        " || true"
    };
    handler["command"] = format!("{line}{succeed}").into();
    handler["timeout"] = handler["timeout"].as_u64().map(|it| it * 1000).into();
    handler["name"] = name.into();
    handler
}
