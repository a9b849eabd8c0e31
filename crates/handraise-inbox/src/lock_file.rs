//! A file that is locked for as long as its maker lives: the system unlocks it the moment that a
//! process dies. Unlike a process id, this holds across containers and reboots.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::private::create_private_folder;

pub(crate) struct LockFile {
    path: PathBuf,
    _locked: File,
}

impl LockFile {
    /// The name must be one that no other process uses.
    pub(crate) fn create(folder: &Path, name: &str) -> io::Result<Self> {
        create_private_folder(folder)?;
        remove_leftovers(folder)?;
        let path = folder.join(name);
        let file = File::create_new(&path)?;
        file.lock()?;
        Ok(Self {
            path,
            _locked: file,
        })
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// In doubt it is: that costs a second question, where the other mistake would share an answer.
pub(crate) fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// Of killed processes. A young file may be one that is about to be locked.
fn remove_leftovers(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let age = entry
            .metadata()
            .and_then(|file| file.modified())
            .map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > Duration::from_secs(3600))
            && !is_locked(&entry.path())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
