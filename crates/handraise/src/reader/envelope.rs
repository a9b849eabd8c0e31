//! The strings, lists and envelopes that a call can come in.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::call::QUESTIONS;
use super::field::{is_absent, same_word};
use super::repairs::Repairs;
use super::{Refusal, approval, json, question};
use crate::text::excerpt;

/// Where model APIs and hooks put a tool call's arguments.
pub(super) const ENVELOPES: &[&str] = &[
    "arguments",
    "args",
    "input",
    "tool_input",
    "parameters",
    "params",
    "function",
    "tool_calls",
    "properties",
];

/// Takes the call out of the strings, lists and envelopes around it. `wrappers` bounds the
/// unpacking, since each string can hold another whole call.
pub(super) fn unpack<'a>(
    value: &'a Value,
    wrappers: usize,
    repairs: &mut Repairs,
) -> Result<Cow<'a, Map<String, Value>>, Refusal> {
    match value {
        Value::String(text) if wrappers > 0 && text.contains(['{', '[']) => {
            repairs.add("", "is JSON inside a string", "it was unpacked")?;
            let inner = json::parse(text, "", repairs)?;
            let object = unpack(&inner, wrappers - 1, repairs)?;
            Ok(Cow::Owned(object.into_owned()))
        }
        Value::Array(items)
            if wrappers > 0 && matches!(&items[..], [only] if is_whole_call(only)) =>
        {
            repairs.add("", "is inside a list", "it was taken out")?;
            unpack(&items[0], wrappers - 1, repairs)
        }
        Value::Array(_) => {
            repairs.add("", "is a list", "it was read as `questions`")?;
            let object = Map::from_iter([("questions".to_owned(), value.clone())]);
            Ok(Cow::Owned(object))
        }
        Value::Object(object) => match (envelope(object))
            .or_else(|| only_string(object).filter(|_| repairs.are_allowed()))
            .filter(|_| wrappers > 0)
        {
            Some((key, inner)) => {
                let fault = format!("is inside `{}`", excerpt(key));
                repairs.add("", fault, "it was taken out")?;
                for (beside, value) in object.iter().filter(|(_, value)| !is_absent(value)) {
                    match &**beside {
                        _ if beside == key => {}
                        // A chat message that wraps a call has a `role`, which restricts nothing.
                        "role" => repairs.ignore(beside)?,
                        _ => repairs.drop_field(&excerpt(beside), beside, value)?,
                    }
                }
                unpack(inner, wrappers - 1, repairs)
            }
            None => Ok(Cow::Borrowed(object)),
        },
        _ => {
            let wanted = "an object with `questions` or `question`";
            Err(Refusal::wrong_type("", value, wanted))
        }
    }
}

pub(super) fn asks(object: &Map<String, Value>) -> bool {
    QUESTIONS.are_in(object) || question::TEXT.are_in(object)
}

/// Whether a value that should be text is a question, a list of them or a call, even in a string.
pub(super) fn holds_questions(value: &Value) -> bool {
    let is_all_json =
        |text: &&str| json::looks_like_json(text) && text.trim_end().ends_with(['}', ']', '`']);
    let unpacked = (value.as_str().filter(is_all_json))
        .and_then(|text| json::parse(text, "", &mut Repairs::allowed()).ok());
    match unpacked {
        // JSON with a `message` or a `text` may be just what the person is asked about.
        Some(json) => ["question", "questions"]
            .iter()
            .any(|key| json.get(0).unwrap_or(&json).get(key).is_some()),
        None => value.get(0).unwrap_or(value).as_object().is_some_and(asks),
    }
}

/// The key and the text of `{"raw": "{\"question\": …}"}`, whatever that key is.
fn only_string(object: &Map<String, Value>) -> Option<(&str, &Value)> {
    let (key, text) = object.iter().next().filter(|_| object.len() == 1)?;
    (text.is_string() && !QUESTIONS.include(key) && holds_questions(text)).then_some((key, text))
}

/// Whether this is a call with its own `questions` or envelope, rather than one question.
fn is_whole_call(value: &Value) -> bool {
    value.as_object().is_some_and(|object| {
        QUESTIONS.are_in(object) || approval::has_action(object) || envelope(object).is_some()
    })
}

fn envelope(object: &Map<String, Value>) -> Option<(&str, &Value)> {
    // Opening an envelope drops what stands beside it, which must never be an approval's mark.
    let kind = object.get("kind").and_then(Value::as_str);
    if asks(object)
        || approval::has_action(object)
        || kind.is_some_and(|kind| same_word(kind, "approval"))
    {
        return None;
    }
    let known = ENVELOPES.iter().find_map(|key| {
        let inner = object.get(*key)?;
        let holds_json = inner.as_str().is_some_and(json::looks_like_json);
        (inner.is_object() || inner.is_array() || holds_json).then_some((*key, inner))
    });
    // As in `{"AskUserQuestion": {…}}`.
    known.or_else(|| {
        let (key, inner) = object.iter().next().filter(|_| object.len() == 1)?;
        let fields = inner.as_object()?;
        (asks(fields) || approval::has_action(fields)).then_some((key, inner))
    })
}
