//! The messages of Chat Completions. Each compatible server has its own fields for reasoning, wants
//! those back, and may refuse another's. `genai` loses most of them, so they are handled here.

use serde_json::{Value, json};

use super::{ModelId, Prompt, wire};
use crate::transcript::Thought;
use crate::{Message, Reply};

pub(super) fn messages(model: &ModelId, prompt: Prompt) -> Value {
    let mut sent = vec![json!({"role": "system", "content": prompt.system})];
    for message in prompt.messages {
        match message {
            Message::User { text } => sent.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => sent.push(assistant(model, reply)),
            Message::Tool { results } => sent.extend(results.iter().map(
                |result| json!({"role": "tool", "content": result.text, "tool_call_id": result.id}),
            )),
            Message::Pictures { pictures } => {
                let pictures = wire::pictures(pictures, prompt.shown);
                let parts = Vec::from_iter(pictures.flat_map(|(caption, media_type, data)| {
                    let url = format!("data:{media_type};base64,{data}");
                    [
                        json!({"type": "text", "text": caption}),
                        json!({"type": "image_url", "image_url": {"url": url}}),
                    ]
                }));
                if !parts.is_empty() {
                    sent.push(json!({"role": "user", "content": parts}));
                }
            }
        }
    }
    sent.into()
}

fn assistant(model: &ModelId, reply: &Reply) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text});
    let calls = Vec::from_iter(wire::calls(model, reply).map(|call| {
        let function = json!({"name": call.fn_name, "arguments": call.fn_arguments.to_string()});
        let mut sent = json!({"type": "function", "id": call.call_id, "function": function});
        if let Some(signature) = call.thought_signatures.iter().flatten().next() {
            sent["extra_content"] = json!({"google": {"thought_signature": signature}});
        }
        sent
    }));
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    for thought in &reply.thoughts {
        match thought {
            Thought::Field { name, value } => message[name] = value.clone(),
            // Release 0.1.0 stored reasoning without the name of its field.
            Thought::Text(text) => message["reasoning_content"] = text.as_str().into(),
            Thought::Signature(_) | Thought::Opaque(_) => {}
        }
    }
    message
}

/// What a reply held beside its words and calls.
#[derive(Default)]
pub(super) struct Extras {
    /// The reasoning in each of [`TEXT_FIELDS`].
    texts: [String; 2],
    /// OpenRouter's blocks of reasoning, which may be signed or encrypted.
    details: Vec<Value>,
    /// Gemini's signature, which it puts on the first call of a reply.
    signature: Option<String>,
    pub(super) has_calls: bool,
}

const TEXT_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

impl Extras {
    /// Takes in a whole message, or the next piece of a streamed one.
    pub(super) fn add(&mut self, piece: &Value) {
        let list = |name| piece[name].as_array().into_iter().flatten();
        for (text, name) in self.texts.iter_mut().zip(TEXT_FIELDS) {
            text.push_str(piece[name].as_str().unwrap_or_default());
        }
        for detail in list("reasoning_details").filter(|detail| detail.is_object()) {
            self.add_detail(detail);
        }
        for call in list("tool_calls") {
            self.has_calls = true;
            if let Some(signature) = call["extra_content"]["google"]["thought_signature"].as_str() {
                self.signature.get_or_insert_with(|| signature.to_owned());
            }
        }
    }

    /// A block of text is streamed in pieces, with its signature in the last, and must go back
    /// whole. The pieces' `index` does not tell blocks apart.
    fn add_detail(&mut self, piece: &Value) {
        let is_set = |value: &Value| !value.is_null() && value != "";
        let field = match piece["type"].as_str() {
            Some("reasoning.text") => "text",
            Some("reasoning.summary") => "summary",
            _ => return self.details.push(piece.clone()),
        };
        let open = self.details.last_mut();
        let open = open.filter(|last| last["type"] == piece["type"] && !is_set(&last["signature"]));
        let Some(block) = open else {
            return self.details.push(piece.clone());
        };
        let text = [&*block, piece].map(|part| part[field].as_str().unwrap_or_default());
        block[field] = text.concat().into();
        if is_set(&piece["signature"]) {
            block["signature"] = piece["signature"].clone();
        }
    }

    pub(super) fn put_into(self, reply: &mut Reply) {
        let texts = TEXT_FIELDS.into_iter().zip(self.texts);
        let texts = texts.filter(|(_, text)| !text.is_empty());
        let details = Some(self.details).filter(|details| !details.is_empty());
        let fields = (texts.map(|(name, text)| (name, Value::from(text))))
            .chain(details.map(|details| ("reasoning_details", details.into())));
        reply.thoughts = Vec::from_iter(fields.map(|(name, value)| Thought::Field {
            name: name.to_owned(),
            value,
        }));
        if let Some(first) = reply.calls.first_mut() {
            first.signatures = Vec::from_iter(self.signature);
        }
    }
}
