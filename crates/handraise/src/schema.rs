//! Tool definitions, and the small part of JSON Schema that every provider takes.
//!
//! Providers and proxies strip or reject `anyOf`, `oneOf` and `$ref`, and Gemini's schema has no
//! `additionalProperties` or type lists, so [`Schema`] cannot express them.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::reader::child;
use crate::text::is_blank;
use crate::{Refusal, UnknownName};

/// A tool as it is shown to a model. It serialises as an MCP tool.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolDefinition {
    /// The name that the model calls.
    pub name: String,
    /// When to use the tool, and when not to.
    pub description: String,
    /// The JSON Schema of a call.
    pub input_schema: Value,
}

/// A model API, each with its own wrapping of a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider {
    /// An entry of `tools` in Chat Completions.
    OpenAi,
    /// An entry of `tools` in the Messages API.
    Anthropic,
    /// An entry of `functionDeclarations`.
    Gemini,
}

impl ToolDefinition {
    /// A tool of your own, to show beside the ask tool.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        input_schema: Value,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            input_schema,
        }
    }

    /// The definition as this provider's API takes it.
    ///
    /// One schema serves every provider, since the ask tool's uses only `type`, `description`,
    /// `enum`, `properties`, `required`, `items`, `minItems` and `maxItems`. OpenAI's is not marked
    /// `strict`, which would make every field required.
    pub fn for_provider(&self, provider: Provider) -> Value {
        let Self {
            name,
            description,
            input_schema,
        } = self;
        match provider {
            Provider::OpenAi => json!({
                "type": "function",
                "function": {"name": name, "description": description, "parameters": input_schema},
            }),
            Provider::Anthropic => {
                json!({"name": name, "description": description, "input_schema": input_schema})
            }
            Provider::Gemini => {
                json!({"name": name, "description": description, "parameters": input_schema})
            }
        }
    }
}

impl Provider {
    /// Every provider.
    pub const ALL: &[Self] = &[Self::OpenAi, Self::Anthropic, Self::Gemini];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }
}

impl std::str::FromStr for Provider {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("provider", name, Self::ALL, Self::name)
    }
}

/// One description of a dialect's call, from which come both its JSON Schema and its strict check.
pub(crate) enum Schema {
    Text,
    NonBlankText,
    Word(&'static [&'static str]),
    Flag,
    Index,
    List {
        items: Box<Schema>,
        min: usize,
        max: Option<usize>,
    },
    Object(Vec<Property>),
}

pub(crate) struct Property {
    name: &'static str,
    required: bool,
    schema: Schema,
    description: &'static str,
}

pub(crate) fn required(name: &'static str, schema: Schema, description: &'static str) -> Property {
    Property {
        name,
        required: true,
        schema,
        description,
    }
}

pub(crate) fn optional(name: &'static str, schema: Schema, description: &'static str) -> Property {
    Property {
        required: false,
        ..required(name, schema, description)
    }
}

impl Schema {
    pub(crate) fn list(self) -> Self {
        self.at_least(0)
    }

    pub(crate) fn at_least(self, min: usize) -> Self {
        Self::List {
            items: Box::new(self),
            min,
            max: None,
        }
    }

    pub(crate) fn between(self, min: usize, max: usize) -> Self {
        Self::List {
            items: Box::new(self),
            min,
            max: Some(max),
        }
    }

    pub(crate) fn to_json(&self) -> Value {
        match self {
            Self::Text | Self::NonBlankText => json!({"type": "string"}),
            Self::Word(words) => json!({"type": "string", "enum": words}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Index => json!({"type": "integer"}),
            Self::List { items, min, max } => {
                let mut schema = json!({"type": "array", "items": items.to_json()});
                if *min > 0 {
                    schema["minItems"] = json!(min);
                }
                if let Some(max) = max {
                    schema["maxItems"] = json!(max);
                }
                schema
            }
            Self::Object(properties) => {
                let described = |property: &Property| {
                    let mut schema = property.schema.to_json();
                    schema["description"] = property.description.into();
                    (property.name.to_owned(), schema)
                };
                let mut schema = json!({"type": "object", "properties": Map::from_iter(properties.iter().map(described))});
                let required: Vec<_> = properties
                    .iter()
                    .filter(|p| p.required)
                    .map(|p| p.name)
                    .collect();
                if !required.is_empty() {
                    schema["required"] = json!(required);
                }
                schema
            }
        }
    }

    pub(crate) fn check(&self, value: &Value, path: &str) -> Result<(), Refusal> {
        let refuse = |problem: String| Err(Refusal::new(path, problem));
        let must_be = |wanted| Err(Refusal::wrong_type(path, value, wanted));
        match (self, value) {
            (Self::NonBlankText, Value::String(text)) if is_blank(text) => {
                refuse("is blank".to_owned())
            }
            (Self::Text | Self::NonBlankText, Value::String(_)) => Ok(()),
            (Self::Text | Self::NonBlankText, _) => must_be("text"),
            (Self::Word(words), _) if words.iter().any(|word| value == word) => Ok(()),
            (Self::Word(words), _) => refuse(format!("must be one of {words:?}")),
            (Self::Flag, Value::Bool(_)) => Ok(()),
            (Self::Flag, _) => must_be("true or false"),
            (Self::Index, _) if value.is_u64() => Ok(()),
            (Self::Index, _) => must_be("a 0-based index"),
            (Self::List { items, min, max }, Value::Array(values)) => {
                let count = values.len();
                match max {
                    Some(max) if !(min..=max).contains(&&count) => {
                        refuse(format!("has {count}, but must have {min} to {max} entries"))
                    }
                    None if count < *min => {
                        refuse(format!("has {count}, but must have at least {min}"))
                    }
                    _ => values.iter().enumerate().try_for_each(|(index, value)| {
                        items.check(value, &format!("{path}[{index}]"))
                    }),
                }
            }
            (Self::List { .. }, _) => must_be("a list"),
            (Self::Object(properties), Value::Object(fields)) => {
                properties.iter().try_for_each(|property| {
                    let path = child(path, property.name);
                    match fields.get(property.name).filter(|value| !value.is_null()) {
                        Some(value) => property.schema.check(value, &path),
                        None if property.required => Err(Refusal::new(path, "is missing")),
                        None => Ok(()),
                    }
                })
            }
            (Self::Object(_), _) => must_be("an object"),
        }
    }
}
