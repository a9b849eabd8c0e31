//! Keeps a conversation small enough. Only what tools said is given up, never a person's words.
//!
//! Tokens are estimated from the text. Text that is mostly base64 or hashes takes more than the
//! estimate.

use handraise::ToolDefinition;
use serde_json::json;

use crate::transcript::make_portable;
use crate::{Message, ToolResult};

const DROPPED: &str =
    "[This old result was dropped to save space. Call the tool again if you need it.]";
const CUT: &str =
    "\n[A part was cut here to save space. Call the tool again for just that part.]\n";

/// A result that is cut to fewer tokens tells the model too little.
const LEAST_RESULT_TOKENS: usize = 150;
/// What a chat template puts around a message.
const MESSAGE_TOKENS: usize = 8;
/// What Ollama counts for a picture.
const PICTURE_TOKENS: usize = 768;

/// Drops the oldest tool results once they pass `limit` bytes together. It goes down to half the
/// limit, so that a provider's prompt cache is lost seldom. The newest results always stay.
pub(crate) fn prune(messages: &mut [Message], limit: usize) {
    let size: usize = results(messages).map(|result| result.text.len()).sum();
    if size > limit {
        drop_oldest(messages, size - limit / 2, str::len);
    }
}

/// The conversation within `room` tokens, if it can be made to fit. Reasoning goes first, with the
/// `survey` of the project that stands before the task. Then go old results, and then the middle of
/// the newest ones.
pub(crate) fn fit(messages: &[Message], survey: Option<&str>, room: usize) -> Option<Vec<Message>> {
    let mut messages = messages.to_vec();
    make_portable(&mut messages);
    if let Some(survey) = survey.filter(|survey| tokens(survey) > tokens(DROPPED))
        && let Some(Message::User { text }) = messages.first_mut()
    {
        *text = text.replacen(survey, DROPPED, 1);
    }
    // A quarter is left free, so that the server's prompt cache lasts for some steps.
    let excess = tokens_of(&messages).saturating_sub(room - room / 4);
    drop_oldest(&mut messages, excess, tokens);
    let mut excess = tokens_of(&messages).saturating_sub(room);
    for result in results(&mut messages).rev().filter(|result| !result.pinned) {
        let size = tokens(&result.text);
        let allowed = size.saturating_sub(excess).max(LEAST_RESULT_TOKENS);
        if size > allowed {
            result.text = without_middle(&result.text, allowed, CUT);
            excess -= size - allowed;
        }
    }
    (excess == 0).then_some(messages)
}

/// About how many tokens a request takes before its conversation.
pub(crate) fn tokens_before(system: &str, tools: &[ToolDefinition]) -> usize {
    let tools = tools.iter().map(|tool| {
        let offer = json!([tool.name, tool.description, tool.input_schema]);
        MESSAGE_TOKENS + tokens(&offer.to_string())
    });
    MESSAGE_TOKENS + tokens(system) + tools.sum::<usize>()
}

/// About how many tokens a conversation takes.
pub(crate) fn tokens_of(messages: &[Message]) -> usize {
    let beside_words = |message: &Message| match message {
        Message::Assistant(reply) => tokens(&json!(reply.thoughts).to_string()),
        _ => message.pictures().len() * PICTURE_TOKENS,
    };
    tokens_of_words(messages) + messages.iter().map(beside_words).sum::<usize>()
}

/// The same without reasoning and pictures, which not every model is shown.
pub(crate) fn tokens_of_words(messages: &[Message]) -> usize {
    let framed = |text: &str| MESSAGE_TOKENS + tokens(text);
    let size = |message: &Message| match message {
        Message::User { text } => framed(text),
        Message::Assistant(reply) => {
            let calls = reply.calls.iter().map(|call| framed(&call.raw_arguments()));
            framed(&reply.text) + calls.sum::<usize>()
        }
        Message::Tool { results } => results.iter().map(|result| framed(&result.text)).sum(),
        Message::Pictures { .. } => 0,
    };
    messages.iter().map(size).sum()
}

fn results(messages: &mut [Message]) -> impl DoubleEndedIterator<Item = &mut ToolResult> {
    messages.iter_mut().flat_map(|message| match message {
        Message::Tool { results } => &mut results[..],
        _ => &mut [],
    })
}

/// Drops results from before the newest ones until `excess` is saved, as `measure` counts it.
fn drop_oldest(messages: &mut [Message], mut excess: usize, measure: fn(&str) -> usize) {
    let is_results = |message: &Message| matches!(message, Message::Tool { .. });
    let newest = messages.iter().rposition(is_results).unwrap_or(0);
    for result in results(&mut messages[..newest]) {
        let saved = measure(&result.text).saturating_sub(measure(DROPPED));
        if excess > 0 && saved > 0 && !result.pinned {
            excess = excess.saturating_sub(saved);
            result.text = DROPPED.to_owned();
        }
    }
}

/// The text within `allowed` tokens, with `mark` where it was cut. It keeps both ends, since a file's
/// first lines matter most, and a command's last.
pub(crate) fn without_middle(text: &str, allowed: usize, mark: &str) -> String {
    if tokens(text) <= allowed {
        return text.to_owned();
    }
    let each_end = (allowed - tokens(mark)) * 4 / 2;
    let length = |bytes: &mut dyn Iterator<Item = u8>| {
        let totals = bytes.scan(0, |total, byte| {
            *total += quarters(byte);
            Some(*total)
        });
        totals.take_while(|total| *total <= each_end).count()
    };
    let head = text.floor_char_boundary(length(&mut text.bytes()));
    let tail = text.ceil_char_boundary(text.len() - length(&mut text.bytes().rev()));
    [&text[..head], mark, &text[tail..]].concat()
}

pub(crate) fn tokens(text: &str) -> usize {
    text.bytes().map(quarters).sum::<usize>().div_ceil(4)
}

/// A byte's share of a token, in quarters. On code and prose, this comes to about a tenth more than
/// a small model's tokenizer counts.
fn quarters(byte: u8) -> usize {
    match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b' ' => 1,
        0x80.. => 2,
        b'0'..=b'9' | b'\n' => 4,
        _ => 3,
    }
}
