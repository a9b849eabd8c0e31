//! What this process learns from its variables and from the system.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context as _, Result};
use tokio::process::Command;

/// An empty variable counts as unset, as CI systems leave them.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

/// Prepares another copy of this program, for the same `home`. It shares no stream with this one,
/// whose caller may be reading those to their end.
pub(crate) fn own_command(
    arguments: &[&str],
    home: &Path,
    log: io::Result<File>,
) -> Result<Command> {
    let program = std::env::current_exe().context("could not find this program")?;
    // After an upgrade, Linux names a running program `handraise (deleted)`.
    let replaced = program
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"));
    let mut command = Command::new(replaced.map_or(&*program, Path::new));
    command.args(arguments).env("HANDRAISE_HOME", home);
    command.stdin(Stdio::null()).stdout(Stdio::null());
    // With a PostgreSQL inbox there may be no home folder, and then there is no log.
    command.stderr(log.map_or_else(|_| Stdio::null(), Stdio::from));
    Ok(command)
}

/// Whether a window could appear in front of the person.
pub(crate) fn has_display() -> bool {
    let is_set = |name| variable(name).is_some();
    if cfg!(any(target_os = "macos", windows)) {
        !is_set("SSH_CONNECTION")
    } else {
        is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
    }
}
