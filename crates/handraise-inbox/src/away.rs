//! Whether the person has left this machine.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::private::create_private_folder;
use crate::{Error, Result};

/// The switch by which a person says that they are away, so that hosts may wait for them.
///
/// It is a file in handraise's home folder and no part of the store, because it is about one
/// machine, and hooks must read it in microseconds while a shared inbox may be far off or down.
#[derive(Clone, Debug)]
pub struct Away(PathBuf);

impl Away {
    /// The switch of the machine that has this home folder.
    pub fn of(home: impl AsRef<Path>) -> Self {
        Self(home.as_ref().join("away"))
    }

    /// Whether the person is away now.
    pub fn is_on(&self) -> bool {
        self.0.is_file()
    }

    /// Switches it. Hosts notice by themselves, and no surface is told.
    pub fn set(&self, is_away: bool) -> Result<()> {
        let switched = match is_away {
            true => create_private_folder(self.0.parent().expect("the file is in a folder"))
                .and_then(|()| File::create(&self.0).map(drop)),
            false => fs::remove_file(&self.0).or_else(|error| match error.kind() {
                io::ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            }),
        };
        switched
            .map_err(|cause| Error::Store(format!("cannot change {}: {cause}", self.0.display())))
    }
}
