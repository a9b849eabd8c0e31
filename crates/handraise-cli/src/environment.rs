//! What this process learns from its variables and from the system.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context as _, Result};
use tokio::process::{Child, Command};

const LOG_BYTES: u64 = 1 << 20;

/// An empty variable counts as unset, as CI systems leave them.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

/// `PGSSLROOTCERT`, as a path that also holds in another folder.
pub(crate) fn root_certificate() -> Option<String> {
    let given = variable("PGSSLROOTCERT")?;
    match std::path::absolute(&given) {
        Ok(path) if given != "system" => Some(path.display().to_string()),
        _ => Some(given),
    }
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
    command.envs(root_certificate().map(|path| ("PGSSLROOTCERT", path)));
    command.stdin(Stdio::null()).stdout(Stdio::null());
    // With a PostgreSQL inbox there may be no home folder, and then there is no log.
    command.stderr(log.map_or_else(|_| Stdio::null(), Stdio::from));
    Ok(command)
}

/// Starts another copy in a process group of its own, since a host may kill the whole of this one.
pub(crate) fn start_apart(arguments: &[&str], home: &Path, log: &str) -> Result<Child> {
    let mut command = own_command(arguments, home, open_log(home, log))?;
    // It may outlive the project's folder, and must not keep that busy.
    let near_home = home.ancestors().find(|folder| folder.is_dir());
    command.current_dir(near_home.unwrap_or(home));
    #[cfg(unix)]
    command.process_group(0);
    let started = spawn_to_outlive(&mut command);
    started.with_context(|| format!("could not start `handraise {}`", arguments.join(" ")))
}

/// Starts a process that goes on after this one.
#[cfg(not(windows))]
pub(crate) fn spawn_to_outlive(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Starts a process that goes on after this one, and after its window is closed.
#[cfg(windows)]
pub(crate) fn spawn_to_outlive(command: &mut Command) -> io::Result<Child> {
    use windows_sys::Win32::System::Threading::{CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW};

    // It gets a hidden console of its own, which all that it starts will share. With no console,
    // each of those would open a window.
    command.creation_flags(CREATE_NO_WINDOW | CREATE_BREAKAWAY_FROM_JOB);
    // A host may end all in its job at once, and may also forbid leaving that.
    (command.spawn()).or_else(|_| command.creation_flags(CREATE_NO_WINDOW).spawn())
}

/// Opens a log in the home folder, and empties one that has grown large.
pub(crate) fn open_log(home: &Path, name: &str) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let path = home.join(name);
    let log = options.create(true).append(true).open(&path)?;
    if log.metadata()?.len() > LOG_BYTES {
        // On Windows, a handle that appends may not shorten its file.
        File::options().write(true).open(&path)?.set_len(0)?;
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

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write as _;

    use super::*;

    #[test]
    fn a_large_log_starts_over_while_another_process_has_it_open() {
        let home = tempfile::tempdir().unwrap();
        let open = || open_log(home.path(), "log").unwrap();
        let mut earlier = open();
        earlier.write_all(&vec![b'x'; LOG_BYTES as usize]).unwrap();
        open().write_all(b"x").unwrap();
        assert_eq!(earlier.metadata().unwrap().len(), LOG_BYTES + 1);

        open().write_all(b"new ").unwrap();
        earlier.write_all(b"old").unwrap();
        assert_eq!(fs::read(home.path().join("log")).unwrap(), b"new old");
    }
}
