//! What the project holds, as far as the check needs to know: its files, names and words.

use std::collections::HashSet;

/// Bounds the reading in a large project. Files past it are known by their paths alone.
const MAX_BYTES: usize = 8 << 20;
const STEM_CHARS: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Project {
    files: Vec<File>,
    identifiers: HashSet<String>,
}

#[derive(Debug)]
struct File {
    path: String,
    path_stems: HashSet<String>,
    stems: HashSet<String>,
}

impl Project {
    pub(crate) fn index(mut paths: Vec<String>, source: impl Fn(&str) -> Option<String>) -> Self {
        paths.sort_by_key(|path| path.matches('/').count());
        let (mut project, mut size) = (Self::default(), 0);
        for path in paths {
            let is_wanted = size < MAX_BYTES && is_source(&path);
            let text = is_wanted
                .then(|| source(&path))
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

    /// Every path, the shallowest first.
    pub(super) fn paths(&self) -> impl ExactSizeIterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// The file that `name` stands for, in whole or by the end of its path.
    pub(super) fn file(&self, name: &str) -> Option<&str> {
        let name = name.trim_start_matches("./");
        let is_named = |path: &&str| {
            path.strip_suffix(name)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        self.paths().find(is_named)
    }

    /// Splits `names` into the files that they stand for, and those that name no file.
    pub(super) fn files_and_symbols<'a>(&self, names: &'a [String]) -> (Vec<&str>, Vec<&'a str>) {
        let names = names.iter().map(String::as_str);
        let files = names.clone().filter_map(|name| self.file(name));
        let symbols = names.filter(|name| self.file(name).is_none());
        (files.collect(), symbols.collect())
    }

    /// Whether the code has this identifier, or each part of one such as `a.b`.
    pub(super) fn has_symbol(&self, name: &str) -> bool {
        identifiers(name).all(|part| self.identifiers.contains(part))
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        let stem = stem(word);
        (self.files.iter())
            .any(|file| file.stems.contains(&stem) || file.path_stems.contains(&stem))
    }

    /// The files that share words with `terms`, the best first. Rare words and paths count most.
    pub(super) fn related(&self, terms: &[&str]) -> Vec<&str> {
        let mut scores = vec![0.0_f64; self.files.len()];
        for stem in terms.iter().flat_map(|term| stems(term)) {
            let hit = |file: &File| {
                3 * u8::from(file.path_stems.contains(&stem)) + u8::from(file.stems.contains(&stem))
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

/// The stems of the words in a path or an identifier.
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
