//! A person's changes to an action: the text that they start from, and what they may make of it.

use std::mem::discriminant;

use serde::Serialize;
use serde_json::{Map, Value};

use super::Action;
use crate::text::{excerpt, is_hidden, quoted_list, type_of, visible_json};
use crate::{Answer, AnswerError, limits};

const TOO_MANY_DIGITS: &str = "has too many digits to keep exactly";

/// One value of an action's input, as text for a person to change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EditableValue {
    /// Its key in `input`.
    pub key: String,
    /// The proposed value.
    pub text: String,
    /// Whether `text` is JSON. Otherwise the value is just that text.
    pub is_json: bool,
}

impl Action {
    /// The values that a person may change, in order. None unless it is editable.
    pub fn editable_values(&self) -> Vec<EditableValue> {
        let values = self.input.iter().filter(|_| self.editable);
        values
            .map(|(key, value)| EditableValue {
                key: key.clone(),
                text: as_text(value),
                is_json: plain_text(value).is_none(),
            })
            .collect()
    }

    /// The input as this answer changes it, or None if it is still the one proposed.
    pub(crate) fn edited_by(
        &self,
        answer: &Answer,
    ) -> Result<Option<Map<String, Value>>, AnswerError> {
        if answer.input.is_none() && answer.edits.is_empty() {
            return Ok(None);
        }
        let mut input = match &answer.input {
            None => self.input.clone(),
            Some(Value::Object(input)) => input.clone(),
            Some(other) => return Err(wrong_type("input", other, &Map::new().into())),
        };
        for (key, text) in &answer.edits {
            let proposed = (self.input.get(key)).ok_or_else(|| added("input", key, &self.input))?;
            input.insert(
                key.clone(),
                read_text(&child("input", key), text, proposed)?,
            );
        }
        if input == self.input {
            return Ok(None);
        }
        if !self.editable {
            return Err(AnswerError::NotEditable);
        }
        check_fields("input", &input, &self.input)?;
        if !(input.values()).all(|value| limits::is_within(value, limits::NESTING)) {
            let problem = format!("is nested deeper than {} levels", limits::NESTING);
            return Err(bad_edit("input", problem));
        }
        Ok(Some(input))
    }
}

/// Text is edited as it stands, unless an editor would hide or lose some of it.
fn plain_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.contains(is_hidden))
}

pub(crate) fn as_text(value: &Value) -> String {
    match plain_text(value) {
        Some(text) => text.to_owned(),
        None => visible_json(&format!("{value:#}")),
    }
}

fn read_text(path: &str, text: &str, proposed: &Value) -> Result<Value, AnswerError> {
    if plain_text(proposed).is_some() {
        return Ok(text.into());
    }
    if limits::is_rounded(text.trim()) {
        return Err(bad_edit(path, TOO_MANY_DIGITS));
    }
    serde_json::from_str(text).map_err(|error| {
        let problem = match proposed {
            Value::Number(_) => "must be a number, written like 1500 or 19.5".to_owned(),
            Value::Bool(_) | Value::Null => format!("must be {}", type_of(proposed)),
            _ => format!("is not valid JSON ({error})"),
        };
        bad_edit(path, problem)
    })
}

fn check_fields(
    path: &str,
    edited: &Map<String, Value>,
    proposed: &Map<String, Value>,
) -> Result<(), AnswerError> {
    if let Some(key) = edited.keys().find(|key| !proposed.contains_key(*key)) {
        return Err(added(path, key, proposed));
    }
    proposed.iter().try_for_each(|(key, proposed)| {
        let path = child(path, key);
        match edited.get(key) {
            Some(edited) => check_value(&path, edited, proposed),
            None => Err(bad_edit(&path, "is missing, but the keys must stay")),
        }
    })
}

fn check_value(path: &str, edited: &Value, proposed: &Value) -> Result<(), AnswerError> {
    // A whole number from here on is parsed as a float, which rounds it.
    let is_rounded = |number: f64| edited.is_f64() && number.abs() >= i64::MAX as f64;
    match (edited, proposed) {
        _ if edited == proposed => Ok(()),
        (Value::Object(edited), Value::Object(proposed)) => check_fields(path, edited, proposed),
        (Value::Array(edited), Value::Array(proposed)) => check_items(path, edited, proposed),
        _ if discriminant(edited) != discriminant(proposed) => {
            Err(wrong_type(path, edited, proposed))
        }
        _ if edited.as_f64().is_some_and(is_rounded) => Err(bad_edit(path, TOO_MANY_DIGITS)),
        _ => Ok(()),
    }
}

/// A list may grow and shrink, so an item must be like the one in its place, or like a neighbour
/// that stood there.
fn check_items(path: &str, edited: &[Value], proposed: &[Value]) -> Result<(), AnswerError> {
    // This bounds the work on two long lists.
    const MODELS: usize = 32;
    edited.iter().enumerate().try_for_each(|(index, item)| {
        let Some(in_place) = proposed.get(index).or(proposed.last()) else {
            return Ok(());
        };
        let path = format!("{path}[{index}]");
        let fits = |model| check_value(&path, item, model).is_ok();
        check_value(&path, item, in_place).or_else(|error| {
            let others = proposed.iter().take(MODELS);
            let mut others = others.filter(|model| !std::ptr::eq(*model, in_place));
            others.any(fits).then_some(()).ok_or(error)
        })
    })
}

fn child(path: &str, key: &str) -> String {
    format!("{path}.{}", excerpt(key).escape_debug())
}

fn added(path: &str, key: &str, proposed: &Map<String, Value>) -> AnswerError {
    let keys = quoted_list(proposed.keys());
    let problem = format!("is not in the action, and the keys must stay: [{keys}]");
    bad_edit(&child(path, key), problem)
}

fn wrong_type(path: &str, edited: &Value, proposed: &Value) -> AnswerError {
    let (found, wanted) = (type_of(edited), type_of(proposed));
    bad_edit(path, format!("is {found}, but must be {wanted}"))
}

fn bad_edit(path: &str, problem: impl Into<String>) -> AnswerError {
    AnswerError::BadEdit {
        field: path.to_owned(),
        problem: problem.into(),
    }
}
