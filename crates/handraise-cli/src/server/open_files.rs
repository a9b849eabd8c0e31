//! Fits a server's limit on connections to the system's limit on open files.

use handraise_web::Limits;

/// The files kept back for the database, its watchers, channels, and connections being refused.
#[cfg(unix)]
const OTHER_FILES: u64 = 192;

/// Each connection is an open file, and shells allow about a thousand unless a program asks.
#[cfg(unix)]
pub(super) fn fit_open_files(limits: &mut Limits) {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = (limits.connections as u64).saturating_add(OTHER_FILES);
    let mut allowed = current.unwrap_or(u64::MAX);
    // macOS has a ceiling that it does not report, but always allows the second.
    for files in [wanted.min(maximum.unwrap_or(u64::MAX)), 10_240.min(wanted)] {
        let current = Some(files);
        if files > allowed && setrlimit(Resource::Nofile, Rlimit { current, maximum }).is_ok() {
            allowed = files;
        }
    }
    if allowed < wanted {
        let room = allowed.saturating_sub(OTHER_FILES).max(allowed / 4) as usize;
        if room < limits.connections / 2 {
            tracing::warn!(
                "the system's limit on open files leaves room for only {room} connections"
            );
        }
        limits.connections = room;
    }
}

#[cfg(not(unix))]
pub(super) fn fit_open_files(_: &mut Limits) {}
