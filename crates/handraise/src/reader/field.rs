//! One value of a call, read in any near-miss type.

use std::borrow::Cow;

use serde_json::Value;

use super::repairs::Repairs;
use super::{Refusal, json};
use crate::text::is_blank;

/// Where converters from XML put the text of an element.
pub(super) const TEXT_NODES: [&str; 2] = ["$text", "#text"];

/// A value, with the path that names it in messages.
pub(super) struct Field<'a> {
    pub(super) path: String,
    pub(super) value: Cow<'a, Value>,
    /// The value before it was mended. There is none if it was found in the text of another.
    pub(super) sent: Option<&'a Value>,
}

impl<'a> Field<'a> {
    pub(super) fn new(path: String, value: &'a Value) -> Self {
        Self {
            path,
            value: Cow::Borrowed(value),
            sent: Some(value),
        }
    }

    /// The text as it was sent, by which the asker will look for its answer.
    pub(super) fn spelling(&self) -> Option<String> {
        self.sent?.as_str().map(str::to_owned)
    }

    /// The entries of a list, or else the value alone.
    pub(super) fn items(&self) -> &[Value] {
        match &*self.value {
            Value::Array(items) => items,
            one => std::slice::from_ref(one),
        }
    }

    pub(super) fn refuse(&self, wanted: &str) -> Refusal {
        Refusal::wrong_type(&self.path, &self.value, wanted)
    }

    pub(super) fn text(&self, repairs: &mut Repairs) -> Result<String, Refusal> {
        if let Some(text) = scalar(&self.value) {
            return Ok(text);
        }
        if let Some(text) = wrapped_text(&self.value) {
            repairs.add(&self.path, "is an object", "the text in it was read")?;
            return Ok(text.to_owned());
        }
        let lines: Option<Vec<_>> = self
            .value
            .as_array()
            .and_then(|items| items.iter().map(scalar).collect());
        let lines = lines.ok_or_else(|| self.refuse("text"))?;
        repairs.add(&self.path, "is a list", "it was read as lines of text")?;
        Ok(lines.join("\n"))
    }

    /// As [`Field::text`], for text that a call can do without. One of another type is ignored.
    pub(super) fn cosmetic(&self, repairs: &mut Repairs) -> Result<Option<String>, Refusal> {
        match self.text(repairs) {
            Ok(text) if !self.value.is_boolean() => Ok(Some(text).filter(|text| !is_blank(text))),
            Ok(flag) if !repairs.are_allowed() => Ok(Some(flag)),
            _ => (repairs.add(&self.path, "is not text", "it was ignored")).map(|()| None),
        }
    }

    /// As [`Field::text`], for text that is only shown, where an object can be shown as it is.
    pub(super) fn prose(&self, repairs: &mut Repairs) -> Result<String, Refusal> {
        if let Ok(text) = self.text(repairs) {
            return Ok(text);
        }
        repairs.add(&self.path, "is not text", "it is shown as JSON")?;
        Ok(format!("```json\n{:#}\n```", self.value))
    }

    pub(super) fn flag(&self, repairs: &mut Repairs) -> Result<bool, Refusal> {
        if let Value::Bool(flag) = &*self.value {
            return Ok(*flag);
        }
        let word = scalar(&self.value).unwrap_or_default().to_lowercase();
        let flag = match word.trim() {
            "true" | "yes" | "1" => true,
            "false" | "no" | "0" => false,
            _ => return Err(self.refuse("true or false")),
        };
        repairs.add(
            &self.path,
            "is not true or false",
            format_args!("it was read as {flag}"),
        )?;
        Ok(flag)
    }

    /// The value, parsed if it is JSON inside a string.
    pub(super) fn unquoted(&self, repairs: &mut Repairs) -> Result<Cow<'_, Value>, Refusal> {
        match &*self.value {
            Value::String(text) if json::looks_like_json(text) => {
                repairs.add(&self.path, "is JSON inside a string", "it was unpacked")?;
                json::parse(text, &self.path, repairs).map(Cow::Owned)
            }
            value => Ok(Cow::Borrowed(value)),
        }
    }
}

/// The text of `{"text": "…"}`.
fn wrapped_text(value: &Value) -> Option<&str> {
    let (key, text) = only_entry(value)?;
    text.as_str()
        .filter(|_| key == "text" || TEXT_NODES.contains(&key))
}

/// The key and the value of an object that has just one.
pub(super) fn only_entry(value: &Value) -> Option<(&str, &Value)> {
    let object = value.as_object().filter(|object| object.len() == 1)?;
    object.iter().next().map(|(key, value)| (&**key, value))
}

/// A model that must fill in every field leaves those that it does not need empty.
pub(super) fn is_absent(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => is_blank(text),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// The list inside `{"item": […]}`, `[[…]]` or a second `{"options": […]}`, where `names` are the
/// list's own. Models that think in XML or in JSON Schema add such a layer.
pub(super) fn inner_list<'a>(value: &'a Value, names: &[&str]) -> Option<&'a Value> {
    match value {
        Value::Object(_) => {
            let (key, inner) = only_entry(value)?;
            let is_wrapper = matches!(key, "item" | "items") || names.contains(&key);
            (is_wrapper && inner.is_array() || key == "item" && inner.is_object()).then_some(inner)
        }
        Value::Array(items) => match &items[..] {
            [inner @ Value::Array(inside)] if inside.iter().all(Value::is_object) => Some(inner),
            [only @ Value::Object(_)] => inner_list(only, names),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Whether two names are the same but for case and separators.
pub(super) fn same_word(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars()
            .filter(|c| !"_-/ ".contains(*c))
            .map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

pub(super) fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| same_word(known, word))
}
