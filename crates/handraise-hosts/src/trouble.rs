//! The last time that a host spoke in a way that handraise did not understand.
//!
//! Such an event is left to the host's own dialog, and few hosts show why. So it is kept for `doctor`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use handraise_inbox::duration;

use crate::{Error, Host, private};

/// After this long without another, the host or handraise has probably been updated.
const FORGOTTEN_AFTER: Duration = Duration::from_hours(7 * 24);

/// Where the last such event of one host is noted.
pub struct Trouble<'a> {
    host: &'a Host,
    file: PathBuf,
}

impl<'a> Trouble<'a> {
    /// That of `host`, under handraise's `home`.
    pub fn of(host: &'a Host, home: &Path) -> Self {
        let file = home.join("hooks").join(format!("{}.trouble", host.name));
        Self { host, file }
    }

    /// Keeps `error` if it is about the host's protocol.
    pub(crate) fn note(&self, error: &Error) {
        if let Error::Protocol(why) = error {
            // The error itself is reported either way.
            let _ = private::replace(&self.file, why);
        }
    }

    /// What happened, and what to do about it.
    pub fn problem(&self) -> Option<String> {
        let modified = fs::metadata(&self.file).ok()?.modified().ok()?;
        let age = modified.elapsed().unwrap_or_default();
        let why = fs::read_to_string(&self.file).ok()?;
        let Host { title, name, .. } = self.host;
        (age < FORGOTTEN_AFTER).then(|| format!(
            "{} ago, a stop was left to {title} alone, whose protocol may have changed: {why}. Update handraise, and run `handraise setup {name}`",
            duration::format(age)
        ))
    }

    /// Forgets it, so that only a later one is reported.
    pub fn clear(&self) {
        // Mostly there is no file.
        let _ = fs::remove_file(&self.file);
    }
}
