//! The variables that commands get.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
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

/// What the model reads in place of a secret.
pub(crate) const WITHHELD: &str = "[withheld]";

#[derive(Debug)]
pub(super) struct Environment {
    variables: BTreeMap<OsString, OsString>,
    secrets: Vec<String>,
}

impl Environment {
    /// Leaves out provider keys and inbox tokens, under their usual names or any other.
    pub(super) fn new(given: Vec<(OsString, OsString)>, key: Option<&str>) -> Self {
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
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            // Bash would run these before the command that was checked.
            let runs_code = name == "BASH_ENV" || name.starts_with("BASH_FUNC_");
            !runs_code && !secrets.iter().any(|secret| value.contains(secret))
        });
        Self {
            variables: variables.collect(),
            secrets,
        }
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    pub(super) fn path_in(&self, variable: &str) -> Option<PathBuf> {
        self.variables.get(OsStr::new(variable)).map(PathBuf::from)
    }

    pub(super) fn temporary_folder(&self) -> PathBuf {
        self.path_in("TMPDIR").unwrap_or_else(|| "/tmp".into())
    }

    /// `PATH` without the places that the agent can edit, where `ls` might be anything.
    pub(super) fn path_outside(&self, folder: &Path) -> OsString {
        let given = self.variables.get(OsStr::new("PATH"));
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

    /// Covers a secret that a tool came upon by another way, such as a file.
    pub(super) fn redact(&self, text: String) -> String {
        let cover = |text: String, secret: &String| text.replace(secret, WITHHELD);
        self.secrets.iter().fold(text, cover)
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
