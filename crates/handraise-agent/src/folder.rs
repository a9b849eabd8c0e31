//! The folder that the agent works in, and the paths that stay inside it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use handraise::text::to_utf8;
use ignore::WalkBuilder;

use crate::Error;

/// Bounds the look-ups that only give hints, so that they stay quick in a huge tree.
const MAX_LISTED: usize = 20_000;

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    root: PathBuf,
    /// The real paths of files outside it that may be read.
    lent: Vec<PathBuf>,
}

impl Folder {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::Invalid(format!("cannot work in {}: {why}", path.display()))
        };
        match path.canonicalize() {
            Ok(root) if root.to_str().is_none() => Err(refuse(&"its name is not UTF-8")),
            Ok(root) if root.is_dir() => Ok(Self {
                root,
                lent: Vec::new(),
            }),
            Ok(_) => Err(refuse(&"it is not a folder")),
            Err(error) => Err(refuse(&error)),
        }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path` really leads, which need not exist yet. The error is for the model.
    pub(crate) fn resolve(&self, path: &str) -> Result<PathBuf, String> {
        match real_path(&self.root.join(path)) {
            Ok(real) if real.starts_with(&self.root) => Ok(real),
            Ok(_) => Err(format!(
                "{path} is outside the project folder. Use a path inside it.{}",
                self.near_matches(path)
            )),
            Err(error) => Err(format!("Cannot use {path}: {error}.")),
        }
    }

    /// Like [`Self::resolve`], for something that must be there.
    pub(crate) fn existing(&self, path: &str) -> Result<PathBuf, String> {
        let real = self.resolve(path)?;
        if real.exists() {
            return Ok(real);
        }
        Err(format!("No such file: {path}.{}", self.near_matches(path)))
    }

    /// This folder, with leave to read these files too.
    pub(crate) fn lending(&self, lent: Vec<PathBuf>) -> Self {
        let root = self.root.clone();
        Self { root, lent }
    }

    /// Like [`Self::existing`], for something that is only read.
    pub(crate) fn readable(&self, path: &str) -> Result<PathBuf, String> {
        match self.root.join(path).canonicalize() {
            Ok(real) if self.lent.contains(&real) => Ok(real),
            _ => self.existing(path),
        }
    }

    /// The path as the model should write it.
    pub(crate) fn relative(&self, path: &Path) -> String {
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return dunce::simplified(path).display().to_string();
        };
        let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
        parts.join("/")
    }

    /// The files under `start` by name, less ignored ones and git's own. Links are not followed.
    pub(crate) fn walk(&self, start: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        // Only `require_git` stops at a repository's root. Above it may lie a `.gitignore` of `*`,
        // as in a home folder that is a repository too.
        let is_in_repository = start.ancestors().any(|folder| folder.join(".git").exists());
        WalkBuilder::new(start)
            .hidden(false)
            .require_git(is_in_repository)
            .git_global(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .sort_by_file_name(Ord::cmp)
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
            .map(ignore::DirEntry::into_path)
    }

    /// The project's files, as relative paths.
    pub(crate) fn files(&self) -> Vec<String> {
        let files = self.walk(&self.root).take(MAX_LISTED);
        files.map(|file| self.relative(&file)).collect()
    }

    /// The text of a file inside the folder, if it is text and of a usual size for source code.
    pub(crate) fn source(&self, path: &str) -> Option<String> {
        let real = self.resolve(path).ok()?;
        let metadata = real.metadata().ok()?;
        let file = (metadata.is_file() && metadata.len() <= 512 * 1024).then(|| File::open(real));
        io::read_to_string(to_utf8(file?.ok()?)).ok()
    }

    /// The text of `AGENTS.md`.
    pub(crate) fn instructions(&self) -> Option<String> {
        let path = self.resolve("AGENTS.md").ok();
        let bytes = fs::read(path.filter(|path| path.is_file())?).ok()?;
        Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// Suggests files. Models invent prefixes such as `/home/user/`, so the name counts most.
    fn near_matches(&self, path: &str) -> String {
        let name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let wanted = name(path);
        let likeness = |file: &str| {
            let alike = strsim::normalized_damerau_levenshtein(&name(file), &wanted);
            alike + f64::from(u8::from(path.ends_with(file)))
        };
        let files = self.files();
        let scored = files.iter().map(|file| (likeness(file), file.as_str()));
        let mut near: Vec<_> = scored.filter(|(score, _)| *score >= 0.7).collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let near: Vec<&str> = near.iter().take(3).map(|(_, file)| *file).collect();
        match near.as_slice() {
            [] => String::new(),
            _ => format!(" Did you mean {}?", near.join(" or ")),
        }
    }
}

/// Follows every link in an absolute path whose end need not exist.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
            }
            Component::Prefix(_) | Component::RootDir => real.push(part),
            Component::Normal(name) => {
                real.push(name);
                match real.symlink_metadata() {
                    // A link to nothing fails here, so nothing is created through it.
                    Ok(_) => real = real.canonicalize()?,
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    Err(error) => return Err(error),
                }
            }
        }
    }
    Ok(real)
}
