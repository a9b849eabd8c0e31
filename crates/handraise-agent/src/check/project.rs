//! What the project holds, as far as the check needs to know: its files, names and words.

use std::collections::HashSet;

use crate::folder::Folder;

/// Bounds the reading in a large project. Files past it are known by their paths alone.
const MAX_BYTES: usize = 8 << 20;
const MAX_LISTED: usize = 60;
const STEM_CHARS: usize = 4;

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
    files: Vec<File>,
    identifiers: HashSet<String>,
    /// The path and the text of the manifest that is nearest to the root.
    pub(super) manifest: Option<(String, String)>,
    /// The text of `AGENTS.md`.
    pub(super) instructions: Option<String>,
}

#[derive(Debug)]
struct File {
    path: String,
    path_stems: HashSet<String>,
    stems: HashSet<String>,
}

impl Project {
    pub(super) fn read(folder: &Folder) -> Self {
        let mut paths = folder.files();
        paths.sort_by_key(|path| path.matches('/').count());
        let manifest = paths.iter().find(|path| is_manifest(path));
        let mut project = Self {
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
            let identifiers: HashSet<&str> = identifiers(&text).collect();
            project.files.push(File {
                path_stems: HashSet::from_iter(stems(&path)),
                stems: identifiers.iter().flat_map(|name| stems(name)).collect(),
                path,
            });
            project
                .identifiers
                .extend(identifiers.into_iter().map(str::to_owned));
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
        let name = name.trim_start_matches("./");
        let is_named = move |path: &&str| {
            path.strip_suffix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        self.paths().filter(is_named)
    }

    /// Whether this is a file, or an identifier of the code. Of one such as `a.b`, each part must be.
    pub(super) fn has(&self, name: &str) -> bool {
        self.file(name).is_some()
            || !name.contains('/') && identifiers(name).all(|part| self.identifiers.contains(part))
    }

    /// The files that share words with `text`, the best first. Rare words and paths count most.
    pub(super) fn related(&self, text: &str) -> Vec<&str> {
        let mut scores = vec![0.0_f64; self.files.len()];
        // Words that are shorter than a stem are mostly such as "add" and "the".
        for stem in stems(text).iter().filter(|stem| stem.len() >= STEM_CHARS) {
            let hit = |file: &File| {
                3 * u8::from(file.path_stems.contains(stem)) + u8::from(file.stems.contains(stem))
            };
            let spread = self
                .files
                .iter()
                .filter(|file| hit(file) > 0)
                .count()
                .max(1);
            for (score, file) in scores.iter_mut().zip(&self.files) {
                *score += f64::from(hit(file)) / spread as f64;
            }
        }
        let scored = scores.into_iter().zip(self.paths());
        let mut found: Vec<_> = scored
            .filter(|(score, path)| *score > 0.0 && is_source(path))
            .collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().map(|(_, path)| path).collect()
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

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|name| !name.is_empty())
}

/// The stems of the words in a text, a path or an identifier.
fn stems(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    spaced.split_whitespace().map(stem).collect()
}

/// A stem is short enough that `configuration` meets `config`, and `caching` meets `cache`.
fn stem(word: &str) -> String {
    word.to_lowercase()
        .trim_end_matches('s')
        .chars()
        .take(STEM_CHARS)
        .collect()
}
