//! Where an asker's own process puts the files and secrets of its results.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Attachment, path_part};
use crate::{AskResult, Request, write_private_file};

const FILES: &str = "files";
const SECRETS: &str = "secrets";
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// A folder with `files/ID` and `secrets/ID` for each request, which only their owner can read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tray(PathBuf);

impl Tray {
    /// The tray in `folder`, which is made when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Writes a file of the request `id`, and gives its path.
    ///
    /// # Errors
    ///
    /// If it cannot be written, or is only a reference.
    pub fn save(&self, id: &str, file: &Attachment) -> io::Result<PathBuf> {
        let missing = || io::Error::other(format!("the bytes of {file} were not fetched"));
        // Two files may have one name, and Windows keeps names such as `con.txt` for devices.
        let start: String = path_part(&file.id).chars().take(8).collect();
        let name = format!("{start}-{}", file.file_name());
        self.write(FILES, id, &name, file.bytes().ok_or_else(missing)?)
    }

    /// Saves the files of a result, and gives each its `path`.
    ///
    /// # Errors
    ///
    /// As [`Tray::save`].
    pub fn for_program(&self, request: &Request, result: &mut AskResult) -> io::Result<()> {
        for file in &mut result.attachments {
            file.path = Some(self.save(&result.id, file)?.display().to_string());
        }
        if !result.attachments.is_empty() {
            result.reword(request);
        }
        Ok(())
    }

    /// As [`Tray::for_program`], and moves each secret from its `text` to a `file`.
    ///
    /// # Errors
    ///
    /// As [`Tray::save`]. The result then holds no secret either.
    pub fn for_model(&self, request: &Request, result: &mut AskResult) -> io::Result<()> {
        let secrets = result.take_secrets(request);
        for (entry, number) in result.answers.iter_mut().zip(1..) {
            if let Some(secret) = secrets.get(&entry.id) {
                let name = format!("secret-{number}");
                let path = self.write(SECRETS, &result.id, &name, secret.as_bytes())?;
                entry.file = Some(path.display().to_string());
            }
        }
        if !secrets.is_empty() {
            result.reword(request);
        }
        self.for_program(request, result)
    }

    /// The ids of the requests of which it holds anything.
    pub fn requests(&self) -> Vec<String> {
        let names = self.folders().map(|entry| entry.file_name());
        let mut ids: Vec<_> = names.filter_map(|name| name.into_string().ok()).collect();
        ids.sort();
        ids.dedup();
        ids
    }

    /// Removes all that it holds of the request `id`.
    ///
    /// # Errors
    ///
    /// If something is there and cannot be removed.
    pub fn clear(&self, id: &str) -> io::Result<()> {
        [SECRETS, FILES].into_iter().try_for_each(|kind| {
            let folder = self.folder(kind, id);
            match fs::remove_dir_all(&folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                removed => removed.map_err(|error| at(&folder, "remove", &error)),
            }
        })
    }

    /// Removes what was saved more than a day ago. What cannot be removed waits for the next sweep.
    pub fn sweep(&self) {
        let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        for entry in self.folders().filter(|entry| age(entry) > Some(KEPT_FOR)) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }

    /// The folder may be a user's own, so only names that can be a request's id count.
    fn folders(&self) -> impl Iterator<Item = fs::DirEntry> {
        let is_id = |name: &str| name.len() == 8 && name.bytes().all(|c| c.is_ascii_alphanumeric());
        let kinds = [SECRETS, FILES].into_iter();
        (kinds.flat_map(|kind| fs::read_dir(self.0.join(kind))))
            .flat_map(Iterator::flatten)
            .filter(move |entry| entry.file_name().to_str().is_some_and(is_id))
    }

    fn folder(&self, kind: &str, id: &str) -> PathBuf {
        self.0.join(kind).join(path_part(id))
    }

    fn write(&self, kind: &str, id: &str, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.folder(kind, id).join(name);
        write_private_file(&path, bytes).map_err(|error| at(&path, "write", &error))?;
        Ok(path)
    }
}

fn at(path: &Path, verb: &str, error: &io::Error) -> io::Error {
    let message = format!("could not {verb} {}: {error}", path.display());
    io::Error::new(error.kind(), message)
}
