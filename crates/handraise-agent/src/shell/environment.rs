//! The variables that commands get.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const PROVIDERS: &[&str] = &[
    "ANTHROPIC",
    "AZURE_OPENAI",
    "CLAUDE",
    "COHERE",
    "DEEPSEEK",
    "FIREWORKS",
    "GEMINI",
    "GROQ",
    "MISTRAL",
    "OLLAMA",
    "OPENAI",
    "OPENROUTER",
    "TOGETHER",
    "XAI",
];

/// Shorter values, such as a placeholder key, would match ordinary output.
const SHORTEST_SECRET: usize = 8;

/// A person's own secret, such as a PIN, is withheld from this length on.
const SHORTEST_GIVEN: usize = 4;

/// What the model reads in place of a secret.
pub(crate) const WITHHELD: &str = "[withheld]";

#[derive(Debug)]
pub(super) struct Environment {
    variables: BTreeMap<OsString, OsString>,
    secrets: Vec<String>,
    /// There a name means the same in any case, and `PATH` is usually written `Path`.
    is_windows: bool,
}

impl Environment {
    /// Leaves out provider keys and inbox tokens, under their usual names or any other.
    pub(super) fn new(given: Vec<(OsString, OsString)>, key: Option<&str>) -> Self {
        Self::for_system(given, key, cfg!(windows))
    }

    fn for_system(given: Vec<(OsString, OsString)>, key: Option<&str>, is_windows: bool) -> Self {
        let (secret, rest): (Vec<_>, Vec<_>) = given
            .into_iter()
            .partition(|(name, _)| is_secret(&name.to_string_lossy()));
        let secrets: Vec<String> = secret
            .iter()
            .map(|(_, value)| value.to_string_lossy().trim().to_owned())
            .chain(key.map(str::to_owned))
            .filter(|secret| secret.len() >= SHORTEST_SECRET)
            .collect();
        let variables = rest.into_iter().filter(|(name, value)| {
            let (name, value) = (usual_name(name, is_windows), value.to_string_lossy());
            // Bash would run these before the command that was checked.
            let runs_code = name == "BASH_ENV" || name.starts_with("BASH_FUNC_");
            !runs_code && !secrets.iter().any(|secret| value.contains(secret))
        });
        Self {
            variables: variables.collect(),
            secrets,
            is_windows,
        }
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    pub(super) fn path_in(&self, variable: &str) -> Option<PathBuf> {
        let value = match variable {
            // Git for Windows falls back in the same way.
            "HOME" if self.is_windows => self.get("HOME").or_else(|| self.get("USERPROFILE")),
            _ => self.get(variable),
        };
        value.map(PathBuf::from)
    }

    fn get(&self, wanted: &str) -> Option<&OsString> {
        let is_wanted = |(name, _): &(&OsString, _)| usual_name(name, self.is_windows) == wanted;
        self.variables().find(is_wanted).map(|(_, value)| value)
    }

    pub(super) fn temporary_folder(&self) -> PathBuf {
        let on_windows = || self.path_in("TEMP").filter(|_| self.is_windows);
        (self.path_in("TMPDIR").or_else(on_windows)).unwrap_or_else(|| "/tmp".into())
    }

    /// `PATH` without the places that the agent can edit, where `ls` might be anything.
    pub(super) fn path_outside(&self, folder: &Path) -> OsString {
        let given = self.get("PATH");
        let entries = given.into_iter().flat_map(std::env::split_paths);
        let outside = entries.filter(|entry| {
            entry.is_absolute()
                && entry
                    .canonicalize()
                    .is_ok_and(|real| !real.starts_with(folder))
        });
        // With an empty `PATH`, or none, Bash looks in the current folder.
        std::env::join_paths(outside)
            .ok()
            .filter(|path| !path.is_empty())
            .unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into())
    }

    /// Adds a secret that a person gave. Its lines count too, since tools show a file line by line.
    ///
    /// This covers a slip, and not a model that sets out to learn the secret. One that is encoded
    /// or cut up is not recognised, and a resumed run knows only those whose files still exist.
    pub(super) fn withhold(&mut self, secret: &str) {
        let whole = Some(secret.trim()).filter(|whole| whole.len() >= SHORTEST_GIVEN);
        let lines = secret.lines().map(str::trim);
        let parts = lines.filter(|line| line.len() >= SHORTEST_SECRET);
        self.secrets.extend(parts.chain(whole).map(str::to_owned));
        // Covering a secret that is part of another would leave the rest of that one.
        self.secrets.sort_by_key(|secret| Reverse(secret.len()));
    }

    pub(super) fn finds_secret(&self, text: &str) -> bool {
        self.secrets.iter().any(|secret| text.contains(secret))
    }

    /// Covers a secret that a tool came upon by another way, such as a file.
    pub(super) fn redact(&self, text: String) -> String {
        let cover = |text: String, secret: &String| text.replace(secret, WITHHELD);
        self.secrets.iter().fold(text, cover)
    }
}

fn usual_name(name: &OsString, is_windows: bool) -> String {
    match is_windows {
        true => name.to_string_lossy().to_ascii_uppercase(),
        false => name.to_string_lossy().into_owned(),
    }
}

fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_credential = ["KEY", "TOKEN", "SECRET"]
        .iter()
        .any(|kind| name.contains(kind));
    let is_providers = PROVIDERS.iter().any(|provider| name.starts_with(provider));
    is_credential && (is_providers || name.starts_with("HANDRAISE_"))
        || matches!(name.as_str(), "GOOGLE_API_KEY" | "HANDRAISE_INBOX")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_case_of_a_name_counts_except_on_windows() {
        let programs = tempfile::tempdir().unwrap();
        let given = || {
            let names = ["Path", "UserProfile", "Bash_Env"];
            Vec::from(names.map(|name| (name.into(), programs.path().into())))
        };
        let project = Path::new("/project");

        let windows = Environment::for_system(given(), None, true);
        assert_eq!(windows.path_outside(project), programs.path());
        assert_eq!(windows.path_in("HOME").unwrap(), programs.path());
        let names: Vec<_> = windows.variables().map(|(name, _)| name).collect();
        assert_eq!(names, ["Path", "UserProfile"]);

        let unix = Environment::for_system(given(), None, false);
        assert_ne!(unix.path_outside(project), programs.path());
        assert_eq!((unix.path_in("HOME"), unix.variables().count()), (None, 3));
    }
}
