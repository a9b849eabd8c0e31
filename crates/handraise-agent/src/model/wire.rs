//! Our transcript to and from `genai`'s types.

use genai::adapter::AdapterKind;
use genai::chat::{
    self, CacheControl, ChatMessage, ChatRequest, ContentPart, MessageContent, StopReason,
    StreamEnd, ToolResponse,
};
use handraise::Attachment;
use serde_json::{Value, json};

use super::chat::Extras;
use super::{ModelId, Prompt};
use crate::transcript::Thought;
use crate::{Error, Message, Reply, ToolCall, Usage};

/// What Google documents as the signature of a call that Gemini did not make.
const UNSIGNED: &str = "skip_thought_signature_validator";

/// The words by which compatible servers say, in a finish reason, that a reply failed.
const FAILED: [&str; 5] = ["error", "malformed", "unexpected", "abort", "insufficient"];

pub(super) fn request(model: &ModelId, adapter: AdapterKind, prompt: Prompt) -> ChatRequest {
    let Prompt { system, tools, .. } = prompt;
    // Chat Completions gets its messages from `chat::messages`.
    let said = prompt
        .messages
        .iter()
        .filter(|_| adapter != AdapterKind::OpenAI);
    let mut messages = Vec::from_iter(said.filter_map(|said| message(model, said, prompt.shown)));
    if tools.is_empty() {
        return ChatRequest::new(messages).with_system(system);
    }
    // The other providers need no mark to cache a growing conversation.
    if adapter == AdapterKind::Anthropic
        && let Some(last) = messages.pop()
    {
        messages.push(last.with_options(CacheControl::Ephemeral));
    }
    let tools = tools.iter().map(|tool| {
        chat::Tool::new(tool.name.as_str())
            .with_description(&tool.description)
            .with_schema(tool.input_schema.clone())
    });
    ChatRequest::new(messages)
        .with_system(system)
        .with_tools(tools)
}

fn message(model: &ModelId, message: &Message, shown: &[&Attachment]) -> Option<ChatMessage> {
    Some(match message {
        Message::User { text } => ChatMessage::user(text),
        Message::Assistant(reply) => {
            let thoughts = reply
                .thoughts
                .iter()
                .cloned()
                .filter_map(|thought| match thought {
                    Thought::Text(text) => Some(ContentPart::ReasoningContent(text)),
                    Thought::Signature(signature) => Some(ContentPart::ThoughtSignature(signature)),
                    Thought::Opaque(block) => Some(ContentPart::from_custom(block, None)),
                    Thought::Field { .. } => None,
                });
            // Anthropic refuses a text block that is blank.
            let text = Some(&reply.text).filter(|text| !text.trim().is_empty());
            let parts = thoughts
                .chain(text.map(ContentPart::from_text))
                .chain(calls(model, reply).map(ContentPart::ToolCall));
            ChatMessage::assistant(MessageContent::from_parts(parts.collect::<Vec<_>>()))
        }
        Message::Tool { results } => {
            let responses = results.iter().map(|result| {
                ToolResponse::new(&result.id, &result.text).with_fn_name(&result.name)
            });
            ChatMessage::tool(MessageContent::from_tool_responses(responses.collect()))
        }
        Message::Pictures { pictures: all } => {
            let parts = Vec::from_iter(pictures(all, shown).flat_map(
                |(caption, media_type, data)| {
                    [
                        ContentPart::from_text(caption),
                        ContentPart::from_binary_base64(media_type, data, None),
                    ]
                },
            ));
            (!parts.is_empty()).then(|| ChatMessage::user(MessageContent::from_parts(parts)))?
        }
    })
}

/// The caption, the media type and the base64 of each picture that is shown.
pub(super) fn pictures<'a>(
    all: &'a [Attachment],
    shown: &[&Attachment],
) -> impl Iterator<Item = (String, &'a str, String)> {
    let pictures = all.iter().filter(|picture| shown.contains(picture));
    pictures.filter_map(|picture| {
        let caption = format!("This is {picture}, which the user attached.");
        Some((caption, picture.media_type.as_str(), picture.base64()?))
    })
}

/// A reply's calls, as they go back to `model`.
pub(super) fn calls(model: &ModelId, reply: &Reply) -> impl Iterator<Item = chat::ToolCall> {
    let mut stand_in =
        (model.needs_signed_calls() && !reply.has_thoughts()).then(|| vec![UNSIGNED.to_owned()]);
    reply.calls.iter().map(move |call| chat::ToolCall {
        call_id: call.id.clone(),
        fn_name: call.name.clone(),
        // Providers refuse a history in which arguments are not an object.
        fn_arguments: match &call.arguments {
            Value::Object(_) => call.arguments.clone(),
            _ => json!({}),
        },
        thought_signatures: (stand_in.take())
            .or_else(|| Some(call.signatures.clone()).filter(|all| !all.is_empty())),
    })
}

pub(super) fn is_whole(adapter: AdapterKind, end: &StreamEnd, extras: &Extras) -> bool {
    let reason = &end.captured_stop_reason;
    match adapter {
        // For these APIs `genai` reports an end even when the connection merely closed.
        AdapterKind::Gemini | AdapterKind::OpenAIResp => reason.is_some(),
        // `genai` drops a streamed call that has no `index`.
        AdapterKind::OpenAI
            if extras.has_calls || matches!(reason, Some(StopReason::ToolCall(_))) =>
        {
            end.captured_content
                .as_ref()
                .is_some_and(|content| !content.tool_calls().is_empty())
        }
        _ => true,
    }
}

/// The finish reason, if it says that the model failed to make its reply, as it may not next time.
pub(super) fn failure(adapter: AdapterKind, end: &StreamEnd) -> Option<&str> {
    let Some(StopReason::Other(reason)) = &end.captured_stop_reason else {
        return None;
    };
    // Gemini ends a good reply with `STOP` alone, while compatible servers have many words for it.
    let has_failed = adapter == AdapterKind::Gemini
        || FAILED
            .iter()
            .any(|word| reason.to_lowercase().contains(word));
    has_failed.then_some(reason)
}

pub(super) fn reply(adapter: AdapterKind, end: StreamEnd, extras: Extras) -> Result<Reply, Error> {
    match &end.captured_stop_reason {
        Some(StopReason::MaxTokens(_)) => {
            return Err(Error::CutOff("it reached the token limit".to_owned()));
        }
        Some(StopReason::ContentFilter(reason)) => {
            return Err(Error::CutOff(format!("the provider stopped it: {reason}")));
        }
        _ => {}
    }
    let mut reply = Reply {
        usage: usage(&end.captured_usage.unwrap_or_default()),
        ..Reply::default()
    };
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::Text(text) => reply.text.push_str(&text),
            ContentPart::ToolCall(call) => reply.calls.push(ToolCall {
                id: call.call_id,
                name: call.fn_name,
                arguments: call.fn_arguments,
                signatures: call.thought_signatures.unwrap_or_default(),
            }),
            ContentPart::ReasoningContent(text) => reply.thoughts.push(Thought::Text(text)),
            ContentPart::ThoughtSignature(text) => reply.thoughts.push(Thought::Signature(text)),
            ContentPart::Custom(block) => reply.thoughts.push(Thought::Opaque(block.data)),
            ContentPart::Binary(_) | ContentPart::ToolResponse(_) => {}
        }
    }
    if adapter == AdapterKind::OpenAI {
        drop_copies(&mut reply.calls);
        extras.put_into(&mut reply);
    }
    if reply.text.trim().is_empty() && reply.calls.is_empty() {
        return Err(Error::EmptyReply);
    }
    Ok(reply)
}

/// Where a stream's call indexes start above 0 or skip one, `genai` fills the gap with copies of
/// the next call's first piece. One that holds all the arguments would run the call twice.
fn drop_copies(calls: &mut Vec<ToolCall>) {
    calls.reverse();
    calls.dedup_by(|earlier, later| {
        (&earlier.id, &earlier.name) == (&later.id, &later.name)
            && (earlier.arguments.is_string() || earlier.arguments == later.arguments)
    });
    calls.reverse();
}

pub(super) fn usage(usage: &chat::Usage) -> Usage {
    let count = |tokens: Option<i32>| tokens.and_then(|n| n.try_into().ok()).unwrap_or(0);
    Usage {
        input: count(usage.prompt_tokens),
        output: count(usage.completion_tokens),
    }
}
