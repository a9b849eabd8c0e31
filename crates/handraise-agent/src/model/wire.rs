//! Our transcript to and from `genai`'s types.

use genai::adapter::AdapterKind;
use genai::chat::{
    self, CacheControl, ChatMessage, ChatRequest, ChatResponse, ContentPart, MessageContent,
    StopReason, StreamEnd, ToolResponse,
};
use handraise::{Attachment, ToolDefinition};
use serde_json::{Value, json};

use super::Weighed;
use crate::transcript::Thought;
use crate::{Error, Message, Reply, ToolCall, Usage};

/// Of the pictures in `messages`, only those in `shown` are sent.
pub(super) fn request(
    adapter: AdapterKind,
    system: &str,
    messages: &[Message],
    tools: &[ToolDefinition],
    shown: &[&Attachment],
) -> ChatRequest {
    let mut messages = Vec::from_iter(messages.iter().filter_map(|said| message(said, shown)));
    if tools.is_empty() {
        return ChatRequest::new(messages).with_system(system);
    }
    // The other providers cache a growing conversation without being told.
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

fn message(message: &Message, shown: &[&Attachment]) -> Option<ChatMessage> {
    Some(match message {
        Message::User { text } => ChatMessage::user(text),
        Message::Assistant(reply) => {
            let thoughts = reply.thoughts.iter().cloned().map(|thought| match thought {
                Thought::Text(text) => ContentPart::ReasoningContent(text),
                Thought::Signature(signature) => ContentPart::ThoughtSignature(signature),
                Thought::Opaque(block) => ContentPart::from_custom(block, None),
            });
            // Anthropic refuses a text block that is blank.
            let text = Some(&reply.text).filter(|text| !text.trim().is_empty());
            let parts = thoughts
                .chain(text.map(ContentPart::from_text))
                .chain(reply.calls.iter().map(call));
            ChatMessage::assistant(MessageContent::from_parts(parts.collect::<Vec<_>>()))
        }
        Message::Tool { results } => {
            let responses = results.iter().map(|result| {
                ToolResponse::new(&result.id, &result.text).with_fn_name(&result.name)
            });
            ChatMessage::tool(MessageContent::from_tool_responses(responses.collect()))
        }
        Message::Pictures { pictures } => {
            let pictures = pictures.iter().filter(|picture| shown.contains(picture));
            let parts = Vec::from_iter(pictures.filter_map(picture).flatten());
            (!parts.is_empty()).then(|| ChatMessage::user(MessageContent::from_parts(parts)))?
        }
    })
}

fn picture(picture: &Attachment) -> Option<[ContentPart; 2]> {
    Some([
        ContentPart::from_text(format!("This is {picture}, which the user attached.")),
        ContentPart::from_binary_base64(&picture.media_type, picture.base64()?, None),
    ])
}

fn call(call: &ToolCall) -> ContentPart {
    ContentPart::ToolCall(chat::ToolCall {
        call_id: call.id.clone(),
        fn_name: call.name.clone(),
        // Providers refuse a history in which arguments are not an object.
        fn_arguments: match &call.arguments {
            Value::Object(_) => call.arguments.clone(),
            _ => json!({}),
        },
        thought_signatures: Some(call.signatures.clone()).filter(|all| !all.is_empty()),
    })
}

pub(super) fn is_whole(adapter: AdapterKind, end: &StreamEnd) -> bool {
    match (adapter, &end.captured_stop_reason) {
        // For these APIs `genai` reports an end even when the connection merely closed.
        (AdapterKind::Gemini | AdapterKind::OpenAIResp, None) => false,
        // `genai` drops a streamed call that has no `index`.
        (AdapterKind::OpenAI, Some(StopReason::ToolCall(_))) => end
            .captured_content
            .as_ref()
            .is_some_and(|content| !content.tool_calls().is_empty()),
        _ => true,
    }
}

pub(super) fn reply(adapter: AdapterKind, end: StreamEnd) -> Result<Reply, Error> {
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
    }
    // Compatible servers send reasoning unsigned, and some want it back beside the tool calls.
    if reply.thoughts.is_empty() && !reply.calls.is_empty() {
        reply
            .thoughts
            .extend(end.captured_reasoning_content.map(Thought::Text));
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

pub(super) fn weighed(response: ChatResponse) -> Weighed {
    let body = response.captured_raw_body.unwrap_or_default();
    let tokens = body.pointer("/choices/0/logprobs/content/0/top_logprobs");
    let tokens = tokens.and_then(Value::as_array).into_iter().flatten();
    let read = |entry: &Value| {
        Some((
            entry["token"].as_str()?.to_owned(),
            entry["logprob"].as_f64()?.exp(),
        ))
    };
    // Reasoning that a server leaves in the text is no reply yet.
    let text = response.content.into_joined_texts();
    let text = text.filter(|text| !text.trim_start().starts_with('<'));
    Weighed {
        first_tokens: tokens.filter_map(read).collect(),
        reply: Reply {
            usage: usage(&response.usage),
            ..Reply::saying(text.unwrap_or_default())
        },
    }
}

fn usage(usage: &chat::Usage) -> Usage {
    let count = |tokens: Option<i32>| tokens.and_then(|n| n.try_into().ok()).unwrap_or(0);
    Usage {
        input: count(usage.prompt_tokens),
        output: count(usage.completion_tokens),
    }
}
