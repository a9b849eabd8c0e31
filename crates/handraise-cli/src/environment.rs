//! What this process learns from its variables and from the system.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

/// An empty variable counts as unset, as CI systems leave them.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

/// The path at which to start another copy of this program. After an upgrade, Linux names a running
/// one `handraise (deleted)`.
pub(crate) fn own_program() -> Result<PathBuf> {
    let path = std::env::current_exe().context("could not find this program")?;
    let replaced = path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"));
    Ok(replaced.map_or_else(|| path.clone(), Into::into))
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
