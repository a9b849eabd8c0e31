//! Services that speak a common API, each with rules of its own.

/// Who the model poses as. The first part of the path chooses one, as in `/groq/v1`. With none,
/// the rules are those of the API's maker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// Sends reasoning as `reasoning_content`, and wants it back beside every call.
    DeepSeek,
    /// A gateway whose every name stands for one of OpenAI's reasoning models.
    Gateway,
    /// Gemini behind Chat Completions: it signs calls in `extra_content`, and streams them with no
    /// `index`.
    Google,
    /// Sends reasoning as `reasoning`, and refuses any other field in a message.
    Groq,
    /// Has a context of 4,096 tokens, and drops what does not fit without a word.
    Ollama,
    /// Ollama behind a proxy that passes on only Chat Completions.
    OllamaBehindProxy,
    /// Streams signed `reasoning_details` in pieces, and wants them back whole.
    OpenRouter,
    /// OpenAI, for an organisation that is not verified and so gets no summary of reasoning.
    UnverifiedOpenAi,
}

const PATHS: [(Service, &str); 8] = [
    (Service::DeepSeek, "/deepseek/"),
    (Service::Gateway, "/gateway/"),
    (Service::Google, "/google/"),
    (Service::Groq, "/groq/"),
    (Service::Ollama, "/ollama/"),
    (Service::OllamaBehindProxy, "/ollama-behind-proxy/"),
    (Service::OpenRouter, "/openrouter/"),
    (Service::UnverifiedOpenAi, "/unverified-openai/"),
];

impl Service {
    pub(crate) fn at(path: &str) -> Option<Self> {
        let mut all = PATHS.into_iter();
        all.find_map(|(service, start)| path.starts_with(start).then_some(service))
    }

    pub(crate) fn path(self) -> &'static str {
        let found = PATHS.into_iter().find(|(service, _)| *service == self);
        found.expect("every service has a path").1
    }

    pub(crate) fn is_ollama(self) -> bool {
        matches!(self, Self::Ollama | Self::OllamaBehindProxy)
    }
}
