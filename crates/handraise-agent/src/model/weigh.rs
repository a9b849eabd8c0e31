//! A reply of a line or two, with the probabilities of its tokens where the API has them.

use genai::adapter::AdapterKind;
use genai::chat::{ChatResponse, StopReason};
use serde_json::Value;

use super::{Model, Prompt, Report, wire, without_text};
use crate::{Error, Message, Reply};

/// Enough for two short lines, after which a small model only repeats itself.
pub(crate) const WEIGHED_TOKENS: u32 = 120;

/// A short reply, with its tokens if the server gave their probabilities.
pub(crate) struct Weighed {
    pub(crate) reply: Reply,
    pub(crate) tokens: Vec<Token>,
}

pub(crate) struct Token {
    pub(crate) text: String,
    /// The tokens that were likeliest in its place, each with its probability.
    pub(crate) likeliest: Vec<(String, f64)>,
}

impl Model {
    /// Asks for a line or two. A reply that runs on to the token limit counts as far as it got.
    pub(crate) async fn weigh(
        &self,
        system: &str,
        messages: &[Message],
        report: Report<'_>,
    ) -> Result<Weighed, Error> {
        let (adapter, prompt) = (self.route.adapter, Prompt::short(system, messages));
        if adapter == AdapterKind::OpenAI
            && let Some(weighed) = self.with_probabilities(prompt, report).await?
        {
            return Ok(weighed);
        }
        let (mut end, extras) = self.exchange(prompt, &without_text(report)).await?;
        let text = end.captured_first_text().unwrap_or_default();
        let is_still_thinking = opens_with_reasoning(text) && !text.contains("</");
        if !text.trim().is_empty() && !is_still_thinking {
            end.captured_stop_reason.take_if(|reason| is_limit(reason));
        }
        Ok(Weighed {
            reply: wire::reply(adapter, end, extras)?,
            tokens: Vec::new(),
        })
    }

    /// Returns `None` if the server refuses the options, or the model spends the tokens on reasoning.
    async fn with_probabilities(
        &self,
        prompt: Prompt<'_>,
        report: Report<'_>,
    ) -> Result<Option<Weighed>, Error> {
        let mut request = self.request(prompt);
        request.options.temperature = Some(0.0);
        request.options.max_tokens = Some(WEIGHED_TOKENS);
        request.set("logprobs", true);
        request.set("top_logprobs", 10);
        let attempt = || async {
            match self.in_one_piece(&request).await {
                // Some servers refuse them with status 500, which would otherwise end every run.
                Err(failure) if failure.is_about("logprobs") => Ok(None),
                other => other.map(weighed),
            }
        };
        match self.retry.run(&self.id, attempt, report).await {
            Err(error) if error.is_rejection() => Ok(None),
            other => other,
        }
    }
}

fn weighed(response: ChatResponse) -> Option<Weighed> {
    let text = response.content.into_joined_texts()?;
    // A text with fewer bytes than the limit has tokens cannot have reached that limit alone.
    let is_crowded_out =
        response.stop_reason.as_ref().is_some_and(is_limit) && text.len() < WEIGHED_TOKENS as usize;
    if text.trim().is_empty() || opens_with_reasoning(&text) || is_crowded_out {
        return None;
    }
    let body = response.captured_raw_body.unwrap_or_default();
    let tokens = body["choices"][0]["logprobs"]["content"].as_array();
    Some(Weighed {
        tokens: tokens.into_iter().flatten().map(token).collect(),
        reply: Reply {
            usage: wire::usage(&response.usage),
            ..Reply::saying(text)
        },
    })
}

fn token(entry: &Value) -> Token {
    let text = |entry: &Value| entry["token"].as_str().unwrap_or_default().to_owned();
    let likeliest = entry["top_logprobs"].as_array().into_iter().flatten();
    let with_chance = |other: &Value| Some((text(other), other["logprob"].as_f64()?.exp()));
    Token {
        text: text(entry),
        likeliest: likeliest.filter_map(with_chance).collect(),
    }
}

/// Some servers leave reasoning in the text, in a tag such as `<think>`.
fn opens_with_reasoning(text: &str) -> bool {
    text.trim_start().starts_with('<')
}

fn is_limit(reason: &StopReason) -> bool {
    matches!(reason, StopReason::MaxTokens(_))
}
