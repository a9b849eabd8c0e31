//! Takes fields out of an object, under any of their names and in any near-miss type.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::repairs::Repairs;
use super::{Refusal, child, json};
use crate::text::{excerpt, is_blank};

/// The names of one field: those that dialects use, then near misses, which count as repairs.
pub(super) struct Names(
    pub(super) &'static [&'static str],
    pub(super) &'static [&'static str],
);

/// The fields of an object that have not been taken yet. Null and what is empty are absent.
pub(super) struct Fields<'a> {
    pub(super) path: String,
    left: Vec<(&'a str, &'a Value)>,
}

/// A value, with the path that names it in messages.
pub(super) struct Field<'a> {
    pub(super) path: String,
    pub(super) value: &'a Value,
}

impl<'a> Fields<'a> {
    pub(super) fn new(path: &str, object: &'a Map<String, Value>) -> Self {
        let left = object
            .iter()
            .filter(|(_, value)| !is_absent(value))
            .map(|(key, value)| (&**key, value));
        Self {
            path: path.to_owned(),
            left: left.collect(),
        }
    }

    pub(super) fn has(&self, names: &Names) -> bool {
        self.find(names).is_some()
    }

    pub(super) fn take(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<Field<'a>>, Refusal> {
        let Some(index) = self.find(names) else {
            return Ok(None);
        };
        let (key, value) = self.left.remove(index);
        let path = child(&self.path, &excerpt(key));
        if !names.0.contains(&key) {
            repairs.add(
                &path,
                "is not a field's name",
                format_args!("it was read as `{}`", names.0[0]),
            )?;
        }
        Ok(Some(Field { path, value }))
    }

    pub(super) fn text(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<String>, Refusal> {
        let field = self.take(names, repairs)?;
        let text = field.map(|field| field.text(repairs)).transpose()?;
        Ok(text.filter(|text| !is_blank(text)))
    }

    pub(super) fn prose(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<String>, Refusal> {
        let field = self.take(names, repairs)?;
        let text = field.map(|field| field.prose(repairs)).transpose()?;
        Ok(text.filter(|text| !is_blank(text)))
    }

    pub(super) fn flag(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<bool>, Refusal> {
        self.take_unless_null(names, repairs)?
            .map(|field| field.flag(repairs))
            .transpose()
    }

    /// As [`Fields::take`], for a field that is not text, where the word "null" can only be null.
    pub(super) fn take_unless_null(
        &mut self,
        names: &Names,
        repairs: &mut Repairs,
    ) -> Result<Option<Field<'a>>, Refusal> {
        match self.take(names, repairs)? {
            Some(field) if matches!(field.value.as_str(), Some("null" | "None" | "none")) => {
                repairs.add(&field.path, "is null inside a string", "it was left out")?;
                Ok(None)
            }
            field => Ok(field),
        }
    }

    /// Drops the fields that `unwanted` picks, with no repair.
    pub(super) fn discard(&mut self, unwanted: impl Fn(&str, &Value) -> bool) {
        self.left.retain(|(key, value)| !unwanted(key, value));
    }

    /// Refuses what nobody took.
    pub(super) fn refuse_rest(self, problem: &str) -> Result<(), Refusal> {
        match self.left.first() {
            Some((key, _)) => Err(Refusal::new(child(&self.path, &excerpt(key)), problem)),
            None => Ok(()),
        }
    }

    /// Reports what nobody took.
    pub(super) fn finish(self, repairs: &mut Repairs) -> Result<(), Refusal> {
        for (key, _) in self.left {
            let path = child(&self.path, &excerpt(key));
            repairs.note_dropped(&path, key);
            if key.to_lowercase().contains("timeout") {
                repairs.add(
                    &path,
                    "is not the asker's to set",
                    "it was ignored: the question waits for a person",
                )?;
            } else {
                repairs.ignore(&path)?;
            }
        }
        Ok(())
    }

    fn find(&self, Names(usual, near): &Names) -> Option<usize> {
        let keys = || self.left.iter().map(|(key, _)| *key);
        let exact = |name: &&str| keys().position(|key| key == *name);
        let alike = |name: &&str| keys().position(|key| same_word(key, name));
        let found = usual.iter().find_map(exact);
        found.or_else(|| usual.iter().chain(*near).find_map(alike))
    }
}

impl<'a> Field<'a> {
    pub(super) fn refuse(&self, wanted: &str) -> Refusal {
        Refusal::wrong_type(&self.path, self.value, wanted)
    }

    pub(super) fn text(&self, repairs: &mut Repairs) -> Result<String, Refusal> {
        if let Some(text) = scalar(self.value) {
            return Ok(text);
        }
        let lines: Option<Vec<_>> = self
            .value
            .as_array()
            .and_then(|items| items.iter().map(scalar).collect());
        let lines = lines.ok_or_else(|| self.refuse("text"))?;
        repairs.add(&self.path, "is a list", "it was read as lines of text")?;
        Ok(lines.join("\n"))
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
        if let Value::Bool(flag) = self.value {
            return Ok(*flag);
        }
        let word = scalar(self.value).unwrap_or_default().to_lowercase();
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
    pub(super) fn unquoted(&self, repairs: &mut Repairs) -> Result<Cow<'a, Value>, Refusal> {
        match self.value {
            Value::String(text) if json::looks_like_json(text) => {
                repairs.add(&self.path, "is JSON inside a string", "it was unpacked")?;
                json::parse(text, &self.path, repairs).map(Cow::Owned)
            }
            value => Ok(Cow::Borrowed(value)),
        }
    }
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
        Value::Object(fields) if fields.len() == 1 => {
            let (key, inner) = fields.iter().next()?;
            let is_wrapper = matches!(&**key, "item" | "items") || names.contains(&&**key);
            (is_wrapper && inner.is_array()).then_some(inner)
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
