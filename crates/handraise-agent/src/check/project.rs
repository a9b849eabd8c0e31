//! What the project holds, as far as the check needs to know: its files and their text.

use crate::folder::Folder;

/// Bounds the reading in a large project. Files past it are known by their paths alone.
const MAX_BYTES: usize = 8 << 20;
const MAX_LISTED: usize = 60;

const MANIFESTS: &[&str] = &[
    "package.json",
    "Cargo.toml",
    "pyproject.toml",
    "requirements.txt",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "mix.exs",
    "pubspec.yaml",
    "Package.swift",
    "CMakeLists.txt",
];

#[derive(Debug, Default)]
pub(super) struct Project {
    root: String,
    /// The shallowest first.
    pub(super) files: Vec<File>,
    /// The path and the text of the manifest that is nearest to the root.
    pub(super) manifest: Option<(String, String)>,
    /// The text of `AGENTS.md`.
    pub(super) instructions: Option<String>,
}

#[derive(Debug)]
pub(super) struct File {
    pub(super) path: String,
    /// Empty if the file was not read.
    pub(super) text: String,
}

impl Project {
    pub(super) fn read(folder: &Folder) -> Self {
        let mut paths = folder.files();
        paths.sort_by_key(|path| path.matches('/').count());
        let manifest = paths.iter().find(|path| is_manifest(path));
        let mut project = Self {
            root: format!("{}/", folder.root().display()),
            manifest: manifest.and_then(|path| Some((path.clone(), folder.source(path)?))),
            instructions: folder.instructions(),
            ..Self::default()
        };
        let mut size = 0;
        for path in paths {
            let is_wanted = size < MAX_BYTES && is_source(&path);
            let text = is_wanted
                .then(|| folder.source(&path))
                .flatten()
                .unwrap_or_default();
            size += text.len();
            project.files.push(File { path, text });
        }
        project
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.instructions.is_none()
    }

    /// The first paths, as a model is told them.
    pub(super) fn listing(&self) -> String {
        let paths = Vec::from_iter(self.paths().take(MAX_LISTED)).join(", ");
        match self.files.len().saturating_sub(MAX_LISTED) {
            _ if paths.is_empty() => "The folder has no files.".to_owned(),
            0 => format!("Files: {paths}"),
            more => format!("Files: {paths} and {more} more"),
        }
    }

    /// Every path, the shallowest first.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// The file that `name` stands for, in whole or by the end of its path.
    pub(super) fn file(&self, name: &str) -> Option<&str> {
        self.files_named(name).next()
    }

    /// Like [`Self::file`], but none if `name` is the end of several paths and the whole of none.
    pub(super) fn only_file(&self, name: &str) -> Option<&str> {
        let mut files = self.files_named(name);
        let first = files.next()?;
        (name.ends_with(first) || files.next().is_none()).then_some(first)
    }

    fn files_named(&self, name: &str) -> impl Iterator<Item = &str> {
        let name = name.strip_prefix(&self.root).unwrap_or(name);
        let name = name.trim_start_matches("./");
        let is_named = move |path: &&str| {
            path.strip_suffix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        self.paths().filter(is_named)
    }

    /// Whether this is a file, or an identifier of the code. Of one such as `a.b`, each part must be.
    pub(super) fn has(&self, name: &str) -> bool {
        let is_used = |part| self.files.iter().any(|file| has_word(&file.text, part));
        let mut parts = name.split(|c| !is_in_word(c));
        self.file(name).is_some()
            || !name.contains('/') && parts.all(|part| part.is_empty() || is_used(part))
    }
}

fn is_manifest(path: &str) -> bool {
    is_source(path) && (path.rsplit('/').next()).is_some_and(|name| MANIFESTS.contains(&name))
}

/// Leaves out generated files, and those that may hold secrets: nobody asked for them to be read.
pub(super) fn is_source(path: &str) -> bool {
    let path = path.to_lowercase();
    let endings = [
        ".lock",
        "-lock.json",
        "-lock.yaml",
        ".sum",
        ".min.js",
        ".map",
        ".svg",
    ];
    let private = [
        ".env",
        ".pem",
        ".key",
        "secret",
        "credential",
        "id_rsa",
        "id_ed25519",
        ".tfvars",
    ];
    !path
        .split('/')
        .any(|part| part.starts_with('.') || part == "node_modules")
        && !endings.iter().any(|ending| path.ends_with(ending))
        && !private.iter().any(|mark| path.contains(mark))
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word)
    })
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
