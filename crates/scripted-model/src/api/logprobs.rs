//! The probabilities of a reply's tokens, on Chat Completions. A stream has none.

use serde_json::{Value, json};

use crate::{Request, Turn};

const MAX_LIKELIEST: u64 = 20;

pub(super) fn fault(request: &Request) -> Option<&'static str> {
    let count = request.body["top_logprobs"].as_u64()?;
    if request.body["logprobs"] != true {
        return Some("top_logprobs is only allowed when logprobs is true");
    }
    (count > MAX_LIKELIEST).then_some("top_logprobs must be at most 20")
}

/// A choice's `logprobs`, which is null unless the request asks for it.
pub(super) fn write(request: &Request, turn: &Turn) -> Value {
    if request.body["logprobs"] != true {
        return Value::Null;
    }
    let count = request.body["top_logprobs"].as_u64().unwrap_or(0) as usize;
    let entry = |token: &str, chance: f64| json!({"token": token, "logprob": chance.ln(), "bytes": token.as_bytes()});
    let content = tokens(&turn.text).into_iter().map(|token| {
        let (space, word) = token.split_at(usize::from(token.starts_with(' ')));
        let certain = [(word.to_owned(), 1.0)];
        let (chance, rivals) = match turn.chances.iter().find(|(rival, _)| rival == word) {
            Some((_, chance)) => (*chance, &turn.chances[..]),
            None => (1.0, &certain[..]),
        };
        let mut made = entry(&token, chance);
        made["top_logprobs"] = (rivals.iter().take(count))
            .map(|(rival, chance)| entry(&format!("{space}{rival}"), *chance))
            .collect();
        made
    });
    json!({"content": Vec::from_iter(content), "refusal": null})
}

/// Each word with the space before it, and each other character alone.
fn tokens(text: &str) -> Vec<String> {
    let mut tokens: Vec<String> = Vec::new();
    for c in text.chars() {
        let takes_letters = |token: &str| token == " " || token.ends_with(char::is_alphanumeric);
        match tokens.last_mut() {
            Some(last) if c.is_alphanumeric() && takes_letters(last) => last.push(c),
            _ => tokens.push(c.into()),
        }
    }
    tokens
}
