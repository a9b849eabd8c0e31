//! `write` and `edit`: the tools that change a file.

use std::fs;
use std::io::{self, Write as _};
use std::path::Path;

use serde::Deserialize;

use crate::folder::Folder;

#[derive(Debug, Deserialize)]
pub(crate) struct Write {
    #[serde(alias = "file_path", alias = "filePath", alias = "file")]
    pub(crate) path: String,
    #[serde(alias = "contents")]
    pub(crate) content: String,
}

impl Write {
    pub(super) fn run(&self, folder: &Folder) -> Result<String, String> {
        let path = folder.resolve(&self.path)?;
        let verb = if path.exists() { "Replaced" } else { "Created" };
        replace(&path, &self.content)
            .map_err(|error| format!("Cannot write {}: {error}.", self.path))?;
        let size = self.content.len();
        Ok(format!("{verb} {} ({size} bytes).", folder.relative(&path)))
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Edit {
    #[serde(alias = "file_path", alias = "filePath", alias = "file")]
    pub(crate) path: String,
    #[serde(
        alias = "old_string",
        alias = "oldString",
        alias = "oldText",
        alias = "old_text"
    )]
    pub(crate) old: String,
    #[serde(
        alias = "new_string",
        alias = "newString",
        alias = "newText",
        alias = "new_text"
    )]
    pub(crate) new: String,
    #[serde(default, alias = "replace_all")]
    pub(crate) replace_all: bool,
}

impl Edit {
    pub(super) fn run(&self, folder: &Folder) -> Result<String, String> {
        let path = folder.existing(&self.path)?;
        let failed = |error: io::Error| format!("Cannot edit {}: {error}.", self.path);
        check_regular(&path).map_err(failed)?;
        let before = fs::read_to_string(&path).map_err(failed)?;
        let (old, new) = self.in_line_endings_of(&before);
        if old.is_empty() || old == new {
            return Err("`old` must be text from the file, and `new` must differ from it.".into());
        }
        let count = before.matches(&old).count();
        if count == 0 {
            return Err(format!(
                "`old` is not in {}. Read the file, then copy the text exactly, without line numbers.",
                self.path
            ));
        }
        if count > 1 && !self.replace_all {
            return Err(format!(
                "`old` is in {} {count} times. Add lines around it to make it unique, or set replaceAll.",
                self.path
            ));
        }
        replace(&path, &before.replace(&old, &new)).map_err(failed)?;
        Ok(format!(
            "Edited {} (replacements: {count}).",
            folder.relative(&path)
        ))
    }

    /// `read` shows no carriage returns, so the model cannot know of them.
    fn in_line_endings_of(&self, file: &str) -> (String, String) {
        let crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
        if file.contains("\r\n") && file.contains(&crlf(&self.old)) {
            (crlf(&self.old), crlf(&self.new))
        } else {
            (self.old.clone(), self.new.clone())
        }
    }
}

/// Swaps in a new file, so that a crash leaves the old one whole and a hard link leads nowhere else.
fn replace(path: &Path, content: &str) -> io::Result<()> {
    let parent = path.parent().unwrap_or(path);
    let Ok(metadata) = path.metadata() else {
        fs::create_dir_all(parent)?;
        return fs::File::create_new(path)?.write_all(content.as_bytes());
    };
    check_regular(path)?;
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = tempfile::NamedTempFile::new_in(parent)?;
    file.write_all(content.as_bytes())?;
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn check_regular(path: &Path) -> io::Result<()> {
    if path.is_file() {
        return Ok(());
    }
    Err(io::Error::other("it is not a regular file"))
}
