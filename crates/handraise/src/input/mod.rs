//! Own words of a given type: a number, a date, or text of some length.

mod date;
mod number;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{excerpt, printable};
use crate::{Question, UnknownName};

/// What a question takes as own words, as in `{"type": "integer", "min": 1, "max": 9}`.
///
/// A call is refused if its bounds have no `type`, do not fit that type, or leave no possible
/// answer. An integer's bounds are rounded inwards.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Input {
    /// The type of the answer. The default is `text`.
    #[serde(rename = "type", default)]
    pub kind: InputKind,
    /// The least number, the earliest date as `2027-03-01`, or the fewest characters of a text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<Value>,
    /// The greatest number, the latest date, or the most characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<Value>,
    /// Text for the person to edit. It is no answer until they send it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initial: Option<String>,
}

/// The type of a person's own words. Whatever it is, the asker gets them as a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum InputKind {
    /// Any text, which is kept to the byte.
    #[default]
    Text,
    /// A number, which the asker gets in the form `1500.5`.
    Number,
    /// A whole number.
    Integer,
    /// A day, which the asker gets in the form `2027-03-01`.
    Date,
}

/// Why own words do not fit their question. It names the cause, for the person who typed them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InputError(String);

impl Input {
    /// An input of this type, with no bounds.
    pub fn new(kind: InputKind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    /// Sets the lower bound.
    #[must_use]
    pub fn with_min(mut self, min: impl Into<Value>) -> Self {
        self.min = Some(min.into());
        self
    }

    /// Sets the upper bound.
    #[must_use]
    pub fn with_max(mut self, max: impl Into<Value>) -> Self {
        self.max = Some(max.into());
        self
    }

    /// Sets the text to edit.
    #[must_use]
    pub fn with_initial(mut self, initial: impl Into<String>) -> Self {
        self.initial = Some(initial.into());
        self
    }

    /// Reads what a person typed, and gives it in the one form of its type. That form reads as
    /// itself.
    ///
    /// ```
    /// use handraise::{Input, InputKind};
    ///
    /// let amount = Input::new(InputKind::Number).with_min(1);
    /// assert_eq!(amount.read("1,500.50")?, "1500.5");
    /// assert!(amount.read("1,500").is_err());
    /// # Ok::<_, handraise::InputError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is not of the type, has two meanings, or is out of bounds.
    pub fn read(&self, typed: &str) -> Result<String, InputError> {
        let refuse = |problem: String| {
            let subject = match self.kind {
                InputKind::Text => "the text".to_owned(),
                _ => format!("\"{}\"", printable(&excerpt(typed.trim()))),
            };
            InputError(format!("{subject} {problem}"))
        };
        let value = match self.kind {
            InputKind::Text => typed.to_owned(),
            InputKind::Number | InputKind::Integer => number::read(typed).map_err(refuse)?,
            InputKind::Date => date::read(typed).map_err(refuse)?,
        };
        match (self.misfit(&value), self.hint()) {
            (Some(misfit), Some(hint)) => Err(refuse(format!("is {misfit}: give {hint}"))),
            _ => Ok(value),
        }
    }

    /// What is wanted, as in `a whole number from 1 to 10`. Text of any length has none.
    pub fn hint(&self) -> Option<String> {
        let (noun, unit) = match self.kind {
            InputKind::Text => ("text", " characters"),
            InputKind::Number => ("a number", ""),
            InputKind::Integer => ("a whole number", ""),
            InputKind::Date => ("a date", ""),
        };
        Some(match (self.kind, self.bounds()) {
            (InputKind::Text, [None, None]) => return None,
            (InputKind::Text, [Some(min), Some(max)]) => format!("{noun} of {min} to {max}{unit}"),
            (_, [Some(min), Some(max)]) => format!("{noun} from {min} to {max}"),
            (InputKind::Date, [Some(min), None]) => format!("{noun} on or after {min}"),
            (InputKind::Date, [None, Some(max)]) => format!("{noun} on or before {max}"),
            (_, [Some(min), None]) => format!("{noun} of at least {min}{unit}"),
            (_, [None, Some(max)]) => format!("{noun} of at most {max}{unit}"),
            (_, [None, None]) => noun.to_owned(),
        })
    }

    /// How a value in its one form is outside what is wanted.
    fn misfit(&self, value: &str) -> Option<&'static str> {
        let compare = |bound: String| match self.kind {
            InputKind::Text => number::compare(&value.chars().count().to_string(), &bound),
            InputKind::Number | InputKind::Integer => number::compare(value, &bound),
            InputKind::Date => Some(value.cmp(&bound)),
        };
        let (below, above) = match self.kind {
            InputKind::Text => ("too short", "too long"),
            InputKind::Number | InputKind::Integer => ("too small", "too large"),
            InputKind::Date => ("too early", "too late"),
        };
        match self.bounds().map(|bound| bound.and_then(compare)) {
            _ if self.kind == InputKind::Integer && value.contains('.') => Some("not whole"),
            [Some(Ordering::Less), _] => Some(below),
            [_, Some(Ordering::Greater)] => Some(above),
            _ => None,
        }
    }

    fn bounds(&self) -> [Option<String>; 2] {
        [&self.min, &self.max].map(|bound| match bound.as_ref()? {
            Value::String(text) => Some(text.clone()),
            // JSON would write `5.0` or `1e-7`.
            Value::Number(number) if number.is_f64() => Some(number.as_f64()?.to_string()),
            other => Some(other.to_string()),
        })
    }
}

impl Question {
    /// Reads own words by its [`input`](Self::input). A secret has no type, since an error would quote it.
    pub(crate) fn read(&self, words: &str) -> Result<String, InputError> {
        match self.input.as_ref().filter(|_| !self.secret) {
            Some(input) => input.read(words),
            None => Ok(words.to_owned()),
        }
    }
}

impl InputKind {
    /// Every type.
    pub const ALL: &[Self] = &[Self::Text, Self::Number, Self::Integer, Self::Date];

    /// The name that it has in JSON and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Number => "number",
            Self::Integer => "integer",
            Self::Date => "date",
        }
    }
}

impl std::str::FromStr for InputKind {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        UnknownName::find("type", name, Self::ALL, Self::name)
    }
}
