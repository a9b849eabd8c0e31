//! A settings file on disk: read whole, changed in memory, and replaced in one step.
//!
//! An `edit` is applied to a `document`, in `json` or `toml`, which keeps its comments and layout.
//! A plugin or a file of rules is ours as a `whole`.

mod document;
mod edit;
mod json;
mod toml;
mod whole;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Value, json};

use self::document::{Document, at};
pub(crate) use self::edit::HookPlace;
pub use self::edit::{Change, Edit};
use self::json::Json;
use self::toml::Toml;
use self::whole::Whole;
use crate::error::{Error, Result};
use crate::private::replace;

const BOM: &str = "\u{feff}";

/// A file of settings in TOML or in JSON with comments.
pub struct SettingsFile {
    /// Where it is.
    pub path: PathBuf,
    /// What has been changed since it was read.
    pub changes: Vec<Change>,
    /// The text that was read, if there was a file.
    pub(crate) before: Option<String>,
    document: Box<dyn Document>,
}

impl SettingsFile {
    /// A file that is missing counts as empty.
    pub fn read(path: PathBuf) -> Result<Self> {
        let before = read(&path)?;
        Self::parse(path, before)
    }

    pub(crate) fn parse(path: PathBuf, before: Option<String>) -> Result<Self> {
        let text = before.as_deref().unwrap_or_default();
        let text = text.strip_prefix(BOM).unwrap_or(text);
        let document = if is_ours_alone(&path) {
            Ok(Box::new(Whole(text.to_owned())) as Box<dyn Document>)
        } else if path.extension().is_some_and(|kind| kind == "toml") {
            Toml::parse(text).map(|toml| Box::new(toml) as Box<dyn Document>)
        } else {
            Json::parse(text).map(|json| Box::new(json) as Box<dyn Document>)
        };
        Ok(Self {
            document: document.map_err(|why| {
                Error::Settings(format!("cannot parse {}: {why}", path.display()))
            })?,
            changes: Vec::new(),
            path,
            before,
        })
    }

    /// The value at `path`, which is keys joined by dots.
    pub fn get(&self, path: &str) -> Option<Value> {
        at(&self.document.value(), &edit::split(path)).cloned()
    }

    /// The whole file, for one whose keys may hold dots.
    pub(crate) fn all(&self) -> Value {
        self.document.value()
    }

    /// Makes each edit hold, in memory.
    pub fn apply(&mut self, edits: &[Edit]) -> Result<()> {
        for edit in edits {
            let change = edit.apply(&mut *self.document);
            let change = change.map_err(|why| {
                Error::Settings(format!("cannot change {}: {why}", self.path.display()))
            })?;
            self.changes.extend(change);
        }
        Ok(())
    }

    pub(crate) fn holds(&self, edits: &[Edit]) -> bool {
        let settings = self.document.value();
        edits.iter().all(|edit| edit.holds(&settings))
    }

    /// Where this hook stands in the file as it was read, and where it would.
    pub(crate) fn place_of(&self, hook: &Edit) -> HookPlace {
        let copy = Self::parse(self.path.clone(), self.before.clone());
        hook.place_in(&mut *copy.expect("it was parsed before").document)
    }

    pub(crate) fn revert(&mut self, edits: &[Edit]) {
        for edit in edits {
            self.changes.extend(edit.revert(&mut *self.document));
        }
    }

    /// The text with the changes, or None if nothing is left in it.
    pub(crate) fn after(&self) -> Option<String> {
        let text = self.document.text();
        let bare = text.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        if bare && self.document.value() == json!({}) {
            return None;
        }
        Some(match &self.before {
            Some(before) if before.starts_with(BOM) => format!("{BOM}{text}"),
            None if !text.ends_with('\n') => text + "\n",
            _ => text,
        })
    }

    /// Fails if the file may not be changed, so that a host's files change together or not at all.
    pub(crate) fn check_writable(&self) -> Result<()> {
        if fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly()) {
            return Err(Error::Other(format!(
                "{} is read-only",
                self.path.display()
            )));
        }
        Ok(())
    }

    /// Replaces the file with `text`, or removes it. A link and the file's mode are kept, and a
    /// new file is private.
    pub(crate) fn write(&self, text: Option<&str>) -> Result<()> {
        // Claude Code rewrites its files while it runs.
        if read(&self.path)? != self.before {
            let path = self.path.display();
            return Err(Error::Other(format!(
                "another program has just changed {path}"
            )));
        }
        let emptied = self.document.text();
        let written = match (text, self.path.is_symlink()) {
            (None, false) => fs::remove_file(&self.path).inspect(|()| {
                // The folder was made for this file, unless it holds others, and then it stays.
                let folder = self.path.parent().filter(|_| is_ours_alone(&self.path));
                let _ = folder.map(fs::remove_dir);
            }),
            (Some(text), false) => replace(&self.path, text),
            (_, true) => (self.path.canonicalize())
                .and_then(|target| replace(&target, text.unwrap_or(&emptied))),
        };
        written.map_err(Error::cannot("write", &self.path))
    }

    /// Writes the changes, and lets nobody else read the file, since they may hold a secret.
    pub fn write_private(&self) -> Result<()> {
        self.check_writable()?;
        #[cfg(unix)]
        if self.before.is_some() {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(&self.path, fs::Permissions::from_mode(0o600))
                .map_err(Error::cannot("set the mode of", &self.path))?;
        }
        self.write(self.after().as_deref())
    }
}

fn is_ours_alone(path: &Path) -> bool {
    path.file_stem().is_some_and(|name| name == "handraise")
}

fn read(path: &Path) -> Result<Option<String>> {
    // Claude Code keeps its history among its settings, so they can be very large.
    let bytes = handraise::limits::read_file_within(path, 256);
    match bytes.and_then(|bytes| io::read_to_string(&bytes[..])) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(Error::Settings(format!(
            "cannot parse {}: it is not saved as UTF-8",
            path.display()
        ))),
        read => read.map(Some).map_err(Error::cannot("read", path)),
    }
}
