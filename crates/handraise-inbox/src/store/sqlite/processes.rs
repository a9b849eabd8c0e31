//! Who is alive: each process locks a file that is named by its number, and the system unlocks it
//! the moment that the process dies. Unlike a process id, this holds across containers and reboots.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::private::create_private_folder;
use crate::store::new_process_number;
use crate::{Error, Result};

const FOLDER: &str = "running";

pub(super) struct Running {
    pub(super) number: i64,
    path: PathBuf,
    _locked: File,
}

impl Running {
    pub(super) fn start(home: &Path) -> Result<Self> {
        let folder = home.join(FOLDER);
        Self::lock_in(&folder).map_err(|error| {
            Error::Store(format!("{} cannot be written: {error}", folder.display()))
        })
    }

    fn lock_in(folder: &Path) -> io::Result<Self> {
        create_private_folder(folder)?;
        remove_leftovers(folder)?;
        let number = new_process_number();
        let path = folder.join(number.to_string());
        let file = File::create_new(&path)?;
        file.lock()?;
        Ok(Self {
            number,
            path,
            _locked: file,
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(super) fn is_alive(home: &Path, process: i64) -> bool {
    is_locked(&home.join(FOLDER).join(process.to_string()))
}

/// A file that cannot be opened counts as locked. That mistake costs a second question, where the
/// other would share an answer.
fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// Removes the lock files that killed processes left behind. A young file stays, since its maker
/// may be about to lock it.
fn remove_leftovers(folder: &Path) -> io::Result<()> {
    for file in fs::read_dir(folder)?.flatten() {
        let modified = file.metadata().and_then(|metadata| metadata.modified());
        let age = modified.ok().and_then(|time| time.elapsed().ok());
        if age > Some(Duration::from_hours(1)) && !is_locked(&file.path()) {
            let _ = fs::remove_file(file.path());
        }
    }
    Ok(())
}
