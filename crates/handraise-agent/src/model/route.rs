//! Where a model's requests go, and which API they speak.

use std::net::IpAddr;

use genai::adapter::AdapterKind;
use genai::chat::ReasoningEffort;
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use reqwest::Url;

use super::ModelId;
use super::id::Provider;
use crate::Error;

const OLLAMA_PORT: u16 = 11434;

#[derive(Clone)]
pub(super) struct Route {
    pub(super) url: Url,
    pub(super) adapter: AdapterKind,
    pub(super) is_ollama: bool,
}

impl Route {
    pub(super) fn new(id: &ModelId, base_url: Option<&str>) -> Result<Self, Error> {
        let url = parse_base_url(base_url.unwrap_or(id.provider.base_url()), id.provider)?;
        let adapter = match id.provider {
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::Gemini => AdapterKind::Gemini,
            Provider::OpenAi if is_openai_itself(&url) && prefers_responses(&id.name) => {
                AdapterKind::OpenAIResp
            }
            // Ollama gets this adapter too, since genai's own one for it sends no JSON schema.
            Provider::OpenAi | Provider::Ollama => AdapterKind::OpenAI,
        };
        Ok(Self {
            is_ollama: id.provider == Provider::Ollama
                || adapter == AdapterKind::OpenAI && url.port() == Some(OLLAMA_PORT),
            url,
            adapter,
        })
    }

    pub(super) fn needs_key(&self) -> bool {
        self.adapter != AdapterKind::OpenAI || is_openai_itself(&self.url)
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default();
        let host = host.trim_matches(['[', ']']);
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    }

    /// Whether the server seems to run the model itself, as a gateway on loopback does not.
    pub(super) fn seems_local(&self, id: &ModelId) -> bool {
        self.is_ollama
            || self.adapter == AdapterKind::OpenAI && self.is_loopback() && !id.is_only_hosted()
    }

    pub(super) fn target(&self, id: &ModelId, key: Option<&str>) -> ServiceTarget {
        // `genai` cuts off a last word such as the `max` of `qwen3-max`, and sends it as a reasoning
        // effort. A tab hides the word from it. A URL's parser drops the tab, and a body is given
        // the exact name.
        let last_word = id.name.rsplit('-').next().unwrap_or_default();
        let guard = ReasoningEffort::from_keyword(last_word).map_or("", |_| "\t");
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.url.as_str()),
            auth: AuthData::Key(key.unwrap_or("none").to_owned()),
            model: ModelIden::new(self.adapter, format!("{}{guard}", id.name)),
        }
    }
}

fn is_openai_itself(url: &Url) -> bool {
    url.host_str() == Some("api.openai.com")
}

fn prefers_responses(name: &str) -> bool {
    matches!(AdapterKind::from_model(name), Ok(AdapterKind::OpenAIResp))
}

fn parse_base_url(text: &str, provider: Provider) -> Result<Url, Error> {
    let url = Url::parse(text.trim()).ok();
    let mut url = url
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| {
            Error::Invalid(format!(
                "{text:?} is not a base URL: write one such as {}",
                provider.base_url()
            ))
        })?;
    // Without the closing slash, joining a route would replace the version.
    let path = match url.path().trim_end_matches('/') {
        "" if provider == Provider::Ollama => "/v1/".to_owned(),
        path => format!("{path}/"),
    };
    url.set_path(&path);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(id: &str, base_url: Option<&str>) -> Route {
        Route::new(&id.parse().unwrap(), base_url).unwrap()
    }

    #[test]
    fn each_model_gets_its_api_and_address() {
        let proxy = Some("https://proxy.test/api/v1");
        for (id, base_url, expected) in [
            (
                "openai/gpt-5",
                None,
                "OpenAIResp https://api.openai.com/v1/",
            ),
            ("openai/gpt-4.1", None, "OpenAI https://api.openai.com/v1/"),
            ("openai/gpt-5", proxy, "OpenAI https://proxy.test/api/v1/"),
            (
                "openai/org/claude",
                proxy,
                "OpenAI https://proxy.test/api/v1/",
            ),
            (
                "anthropic/new",
                None,
                "Anthropic https://api.anthropic.com/v1/",
            ),
            (
                "ollama/smol",
                Some("http://box:11434"),
                "OpenAI http://box:11434/v1/",
            ),
        ] {
            let route = route(id, base_url);
            assert_eq!(format!("{:?} {}", route.adapter, route.url), expected);
        }
    }

    #[test]
    fn ollama_is_known_by_its_name_or_its_port() {
        assert!(route("ollama/x", Some("http://box:8080")).is_ollama);
        assert!(route("openai/x", Some("http://box:11434/v1")).is_ollama);
        assert!(!route("openai/x", Some("http://box:8080/v1")).is_ollama);
    }
}
