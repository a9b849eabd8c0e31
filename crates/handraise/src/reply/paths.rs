//! Paths as a person types them, or as a terminal writes them when a file is dragged in.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::{Attachment, AttachmentError};

impl Attachment {
    /// Reads the files that a person named on one line: with quotes, with backslashes before
    /// spaces or without either, from `~` as their `home`, or as `file://` addresses.
    ///
    /// # Errors
    ///
    /// If one cannot be read, or they do not fit into an answer beside those `attached` already.
    pub fn read_typed(
        line: &str,
        home: Option<&Path>,
        attached: &[Self],
    ) -> Result<Vec<Self>, AttachmentError> {
        let mut files: Vec<Self> = Vec::new();
        for path in paths_in(line.trim(), home) {
            files.push(Self::read(&path)?);
            let is_new = |file: &&Self| attached.iter().all(|old| old.id != file.id);
            Self::check_all(attached.iter().chain(files.iter().filter(is_new)))?;
        }
        Ok(files)
    }
}

fn paths_in(line: &str, home: Option<&Path>) -> Vec<PathBuf> {
    let whole = resolve(line, home);
    // On Windows a backslash parts folders, and escapes nothing.
    let words = match cfg!(windows) {
        true => shlex::split(&line.replace('\\', "/")),
        false => shlex::split(line),
    };
    let paths: Vec<_> = (words.iter().flatten().map(|word| resolve(word, home))).collect();
    // Words of which none is a file are more likely one path with spaces, and a slip in it.
    let is_list = paths.len() == 1 || paths.iter().any(|path| path.is_file());
    if is_list && !whole.exists() {
        paths
    } else {
        vec![whole]
    }
}

fn resolve(word: &str, home: Option<&Path>) -> PathBuf {
    if let Some(address) = word.strip_prefix("file://") {
        let path = address.strip_prefix("localhost").unwrap_or(address);
        let path = path
            .strip_prefix('/')
            .filter(|_| cfg!(windows))
            .unwrap_or(path);
        return PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy());
    }
    match (Path::new(word).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(word),
    }
}
