//! A settings file on disk: read whole, changed in memory, and replaced in one step.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};

use super::document::Document;
use super::json::Json;
use super::toml::Toml;
use super::{Change, Edit};
use crate::exit::bad_input;
use crate::private::replace;

const BOM: &str = "\u{feff}";

pub(crate) struct SettingsFile {
    pub(crate) path: PathBuf,
    pub(crate) changes: Vec<Change>,
    /// None if there was no file.
    pub(super) before: Option<String>,
    document: Box<dyn Document>,
}

impl SettingsFile {
    pub(crate) fn read(path: PathBuf) -> Result<Self> {
        let before = read(&path)?;
        Self::parse(path, before)
    }

    pub(super) fn parse(path: PathBuf, before: Option<String>) -> Result<Self> {
        let text = before.as_deref().unwrap_or_default();
        let text = text.strip_prefix(BOM).unwrap_or(text);
        let document = if path.extension().is_some_and(|kind| kind == "toml") {
            Toml::parse(text).map(|toml| Box::new(toml) as Box<dyn Document>)
        } else {
            Json::parse(text).map(|json| Box::new(json) as Box<dyn Document>)
        };
        Ok(Self {
            document: document
                .map_err(|why| bad_input(format!("cannot parse {}: {why}", path.display())))?,
            changes: Vec::new(),
            path,
            before,
        })
    }

    pub(crate) fn value(&self) -> Value {
        self.document.value()
    }

    pub(crate) fn apply(&mut self, edits: &[Edit]) -> Result<()> {
        for edit in edits {
            let change = edit.apply(&mut *self.document);
            let change = change.map_err(|why| {
                bad_input(format!("cannot change {}: {why}", self.path.display()))
            })?;
            self.changes.extend(change);
        }
        Ok(())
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
        if bare && self.value() == json!({}) {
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
            bail!("{} is read-only", self.path.display());
        }
        Ok(())
    }

    /// Replaces the file with `text`, or removes it. A link and the file's mode are kept, and a
    /// new file is private.
    pub(crate) fn write(&self, text: Option<&str>) -> Result<()> {
        // Claude Code rewrites its files while it runs.
        if read(&self.path)? != self.before {
            bail!("another program has just changed {}", self.path.display());
        }
        let is_link = self.path.is_symlink();
        let written = match text {
            None if !is_link => fs::remove_file(&self.path),
            _ => {
                let target = if is_link {
                    self.path.canonicalize()
                } else {
                    Ok(self.path.clone())
                };
                let emptied = self.document.text();
                target.and_then(|target| replace(&target, text.unwrap_or(&emptied)))
            }
        };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// For a file that is about to hold a secret.
    pub(crate) fn make_private(&self) -> Result<()> {
        #[cfg(unix)]
        if self.before.is_some() {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(&self.path, fs::Permissions::from_mode(0o600))
                .with_context(|| format!("cannot make {} private", self.path.display()))?;
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(bad_input(format!(
            "cannot parse {}: it is not saved as UTF-8",
            path.display()
        ))),
        read => read
            .map(Some)
            .with_context(|| format!("cannot read {}", path.display())),
    }
}
