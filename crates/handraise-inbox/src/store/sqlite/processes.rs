//! Who is alive: each process holds a lock file that is named by its number.

use std::path::Path;

use crate::lock_file::{LockFile, is_locked};
use crate::store::new_process_number;
use crate::{Error, Result};

const FOLDER: &str = "running";

pub(super) struct Running {
    number: i64,
    _lock: LockFile,
}

impl Running {
    pub(super) fn start(home: &Path) -> Result<Self> {
        let (folder, number) = (home.join(FOLDER), new_process_number());
        let _lock = LockFile::create(&folder, &number.to_string()).map_err(|error| {
            Error::Store(format!("{} cannot be written: {error}", folder.display()))
        })?;
        Ok(Self { number, _lock })
    }

    pub(super) fn number(&self) -> i64 {
        self.number
    }
}

pub(super) fn is_alive(home: &Path, process: i64) -> bool {
    is_locked(&home.join(FOLDER).join(process.to_string()))
}
