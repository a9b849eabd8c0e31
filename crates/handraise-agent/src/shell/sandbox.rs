//! Keeps commands away from the inbox, so that the agent cannot approve itself.

use std::io;
use std::path::PathBuf;

use tokio::process::{Child, Command};

/// Starts a command that can reach everything but the `protected` paths. Inside those, it can
/// read and delete the files in the `lent` folders.
pub(super) fn spawn(
    command: &mut Command,
    protected: &[PathBuf],
    lent: &[PathBuf],
) -> io::Result<Child> {
    let runtime = tokio::runtime::Handle::current();
    on_own_thread(|| {
        restrict_thread(protected, lent)?;
        let _entered = runtime.enter();
        command.spawn()
    })
}

/// Why [`spawn`] cannot work on this machine, if it cannot.
pub(super) fn obstacle(protected: &[PathBuf]) -> Option<String> {
    let outcome = on_own_thread(|| restrict_thread(protected, &[]));
    outcome.err().map(|error| error.to_string())
}

/// Landlock binds a thread and its children for good, so the thread is one that we throw away.
fn on_own_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, work)?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(not(target_os = "linux"))]
fn restrict_thread(_protected: &[PathBuf], _lent: &[PathBuf]) -> io::Result<()> {
    Err(io::Error::other("Landlock exists only on Linux"))
}

#[cfg(target_os = "linux")]
fn restrict_thread(protected: &[PathBuf], lent: &[PathBuf]) -> io::Result<()> {
    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
        path_beneath_rules,
    };

    // Landlock only grants. To deny one folder, grant all that lies beside the way to it.
    let mut granted = Vec::new();
    beside(std::path::Path::new("/"), protected, &mut granted);
    let everything = AccessFs::from_all(ABI::V3);
    let restrict = || {
        Ruleset::default()
            .handle_access(everything)?
            .create()?
            .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(granted, everything))?
            .add_rules(path_beneath_rules(
                lent,
                AccessFs::ReadFile | AccessFs::RemoveFile,
            ))?
            .restrict_self()
    };
    match restrict().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::Error::other("this kernel has no Landlock")),
        _ => Ok(()),
    }
}

#[cfg(target_os = "linux")]
fn beside(folder: &std::path::Path, protected: &[PathBuf], granted: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        // A rule on a link would grant its target, which may be what we protect.
        if protected.contains(&path) || path.is_symlink() {
            continue;
        }
        if protected.iter().any(|inner| inner.starts_with(&path)) {
            beside(&path, protected, granted);
        } else {
            granted.push(path);
        }
    }
}
