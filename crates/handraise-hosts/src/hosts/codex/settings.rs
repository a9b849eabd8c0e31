//! The settings by which Codex's stops reach the inbox.

use std::path::PathBuf;

use handraise::Dialect;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::HOST;
use crate::error::Result;
use crate::hosts::HostFile;
use crate::install::{Registration, WAITING_WHILE_AWAY};
use crate::{Edit, Machine};

pub(super) const HOOKS: HostFile = HostFile {
    path: |machine| Ok((HOST.folder)(machine)?.join("hooks.json")),
    edits: hooks,
};

pub(super) const RULES: HostFile = HostFile {
    path: |machine| Ok((HOST.folder)(machine)?.join("rules/handraise.rules")),
    edits: |ours| {
        let programs = json!(["handraise", ours.machine.program]).to_string();
        let rules = include_str!("handraise.rules").replace("PROGRAMS", &programs);
        ours.for_stops([Edit::Whole(rules)])
    },
};

pub(super) fn server_socket(machine: &Machine) -> Result<PathBuf> {
    Ok((HOST.folder)(machine)?.join("app-server-control/app-server-control.sock"))
}

fn hooks(ours: &Registration) -> Vec<Edit> {
    let waits = || ours.waiting_hook(Some(WAITING_WHILE_AWAY));
    // Codex allows the `Interrupt` hook no more than three seconds.
    let mut brief = ours.quick_hook();
    brief["timeout"] = json!(3);
    ours.for_stops([
        Edit::hook("PermissionRequest", None, waits()),
        Edit::hook("PreToolUse", Some(Dialect::Codex.tool_name()), waits()),
        Edit::hook("PostToolUse", None, ours.quick_hook()),
        Edit::hook("UserPromptSubmit", None, ours.quick_hook()),
        Edit::hook("Stop", None, waits()),
        Edit::hook("Interrupt", None, brief),
    ])
}

/// Marks our hooks as reviewed, since `codex exec` skips any others without a word.
///
/// Codex keeps a digest of each hook under its place in the file. Should it come to work that out
/// in another way, it asks for a review, and what the person then stores is left alone.
///
/// Only our own hooks are marked. If one of ours is moved or removed, Codex may ask for a review of
/// the user's hooks that stood after it.
pub(super) fn trust(ours: &Registration) -> Vec<Edit> {
    let file = &ours.files[1];
    // Codex resolves links in `CODEX_HOME`, but not in the home folder.
    let resolved = (ours.machine.value("CODEX_HOME")).and_then(|_| {
        Some(
            dunce::canonicalize(file.path.parent()?)
                .ok()?
                .join("hooks.json"),
        )
    });
    let path = resolved.as_ref().unwrap_or(&file.path).display();
    let mut edits = Vec::new();
    for hook in &hooks(ours) {
        let Edit::Hook {
            event,
            matcher,
            handler,
        } = hook
        else {
            continue;
        };
        let event = snake_case(event);
        let key = |(group, position)| format!("hooks.state.\"{path}:{event}:{group}:{position}\"");
        let place = file.place_of(hook);
        let hash = format!("{}.trusted_hash", key(place.wanted));
        if !place.holds || ours.files[0].get(&hash).is_none() {
            let moved = place.now.filter(|now| *now != place.wanted);
            edits.extend(moved.map(|old| Edit::Unset(key(old))));
            edits.push(Edit::Set(hash, digest(&event, *matcher, handler).into()));
        }
        edits.extend(place.now.map(|now| Edit::Own(key(now))));
    }
    edits
}

fn digest(event: &str, matcher: Option<&str>, handler: &Value) -> String {
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    identity["hooks"][0]["async"] = false.into();
    if let Some(matcher) = matcher {
        identity["matcher"] = matcher.into();
    }
    identity.sort_all_objects();
    format!(
        "sha256:{}",
        hex::encode(Sha256::digest(identity.to_string()))
    )
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
