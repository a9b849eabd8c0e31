//! Who is alive: each process locks a file that is named by its number, and the system unlocks it
//! the moment that the process dies. Unlike a process id, this holds across containers and reboots.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Home;
use crate::{Error, Result};

const FOLDER: &str = "running";

pub(super) struct Running {
    path: PathBuf,
    _locked: File,
}

impl Running {
    pub(super) fn start(home: &Home) -> Result<Self> {
        let path = home.folder.join(FOLDER).join(home.process.to_string());
        let _locked = lock_new(&path)?;
        Ok(Self { path, _locked })
    }

    /// Locks a new file, if the folder was deleted with the last one in it.
    pub(super) fn renew(&mut self) -> Result<()> {
        if !self.path.exists() {
            self._locked = lock_new(&self.path)?;
        }
        Ok(())
    }
}

fn lock_new(path: &Path) -> Result<File> {
    let folder = path.parent().expect("the file is in a folder");
    let lock = || {
        handraise::create_private_folder(folder)?;
        remove_leftovers(folder)?;
        let file = File::create(path)?;
        file.lock()?;
        io::Result::Ok(file)
    };
    lock().map_err(|error| Error::Store(format!("{} cannot be written: {error}", folder.display())))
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
