//! Names of models, and what each provider needs.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// A model, written `PROVIDER/NAME`. The providers are `openai`, `anthropic`, `gemini` and `ollama`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ModelId {
    pub(crate) provider: Provider,
    pub(crate) name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

impl ModelId {
    /// The part before the slash.
    pub fn provider(&self) -> &'static str {
        self.provider.name()
    }

    /// The environment variables that usually hold the provider's key, the commonest first.
    pub fn key_variables(&self) -> &'static [&'static str] {
        match self.provider {
            Provider::OpenAi => &["OPENAI_API_KEY"],
            Provider::Anthropic => &["ANTHROPIC_API_KEY"],
            Provider::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Provider::Ollama => &["OLLAMA_API_KEY"],
        }
    }

    /// Whether the name is that of a model which only its maker runs.
    pub(super) fn is_only_hosted(&self) -> bool {
        let name = self.short_name();
        let families = [
            "gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4", "claude", "gemini", "grok",
        ];
        families.iter().any(|family| name.starts_with(family))
    }

    /// Whether the model refuses a conversation whose calls are not signed, as Gemini 3 does.
    pub(super) fn needs_signed_calls(&self) -> bool {
        let name = self.short_name();
        (name.strip_prefix("gemini-")).is_some_and(|rest| !rest.starts_with(['1', '2']))
    }

    /// The name without the maker or folder that a gateway puts before it.
    fn short_name(&self) -> String {
        self.name
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase()
    }
}

impl Provider {
    const ALL: [Self; 4] = [Self::OpenAi, Self::Anthropic, Self::Gemini, Self::Ollama];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
        }
    }

    pub(super) fn base_url(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta",
            Self::Ollama => "http://localhost:11434/v1",
        }
    }
}

impl FromStr for ModelId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (provider, name) = text.trim().split_once('/').unwrap_or_default();
        let mut known = Provider::ALL.into_iter();
        match known.find(|known| known.name().eq_ignore_ascii_case(provider)) {
            Some(provider) if !name.is_empty() => Ok(Self {
                provider,
                name: name.to_owned(),
            }),
            _ => Err(Error::Invalid(format!(
                "{text:?} is not a model: write PROVIDER/NAME, where the provider is openai, \
                 anthropic, gemini or ollama (for a compatible server, openai with a base URL)"
            ))),
        }
    }
}

impl TryFrom<String> for ModelId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<ModelId> for String {
    fn from(id: ModelId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider.name(), self.name)
    }
}
