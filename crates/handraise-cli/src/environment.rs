//! What this process learns from its variables and from the system.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context as _, Result};
use tokio::process::Command;

const LOG_BYTES: u64 = 1 << 20;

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

/// Starts another copy in a process group of its own, since a host may kill the whole of this one.
pub(crate) fn start_apart(arguments: &[&str], home: &Path, log: &str) -> Result<()> {
    let mut command = own_command(arguments, home, open_log(home, log))?;
    // It may outlive the project's folder, and must not keep that busy.
    let near_home = home.ancestors().find(|folder| folder.is_dir());
    command.current_dir(near_home.unwrap_or(home));
    #[cfg(unix)]
    command.process_group(0);
    #[cfg(windows)]
    command.creation_flags(0x0000_0208); // DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP
    let started = command.spawn().map(drop);
    started.with_context(|| format!("could not start `handraise {}`", arguments.join(" ")))
}

/// Opens a log in the home folder, and empties one that has grown large.
pub(crate) fn open_log(home: &Path, name: &str) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let log = options.create(true).append(true).open(home.join(name))?;
    if log.metadata()?.len() > LOG_BYTES {
        log.set_len(0)?;
    }
    Ok(log)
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
