//! Who is alive: each process locks a file, and the system unlocks it the moment that it dies.
//! Unlike a process id, this holds across containers and reboots.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::file::create_private_folder;
use crate::store::new_process_number;
use crate::{Error, Result};

const FOLDER: &str = "running";

pub(super) struct Running {
    number: i64,
    path: PathBuf,
    _locked: File,
}

impl Running {
    pub(super) fn start(home: &Path) -> Result<Self> {
        let (folder, number) = (home.join(FOLDER), new_process_number());
        let path = folder.join(number.to_string());
        let lock = || {
            create_private_folder(&folder)?;
            remove_leftovers(&folder)?;
            let file = File::create_new(&path)?;
            file.lock().map(|()| file)
        };
        match lock() {
            Ok(file) => Ok(Self {
                number,
                path,
                _locked: file,
            }),
            Err(error) => Err(Error::Store(format!(
                "{} cannot be written: {error}",
                folder.display()
            ))),
        }
    }

    pub(super) fn number(&self) -> i64 {
        self.number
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

/// In doubt it is: that costs a second question, where the other mistake would share an answer.
fn is_locked(path: &Path) -> bool {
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
