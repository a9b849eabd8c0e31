//! The field for own words, with the type, the bounds and the initial text of a question's input.

use handraise::text::printable;
use handraise::{Draft, Field, Input, InputKind, Question};
use serde_json::{Value, json};

/// What a schema cannot say, such as the bounds of a date, `Draft` checks when the form comes back.
pub(super) fn field(draft: &Draft, index: usize) -> Value {
    let plain = Input::default();
    let input = draft.request().questions[index]
        .input
        .as_ref()
        .unwrap_or(&plain);
    let start = draft
        .offered(index)
        .unwrap_or(draft.text(Field::Words(index)));
    let value = input.read(start).unwrap_or_default();
    let [min, max] = [&input.min, &input.max].map(|bound| bound.as_ref().and_then(Value::as_f64));
    // Each cast saturates, which leaves a bound that no form could pass in any case.
    let mut field = match input.kind {
        InputKind::Number => {
            json!({"type": "number", "minimum": min, "maximum": max, "default": value.parse::<f64>().ok()})
        }
        InputKind::Integer => {
            let (min, max) = (
                min.map(|it| it.ceil() as i64),
                max.map(|it| it.floor() as i64),
            );
            json!({"type": "integer", "minimum": min, "maximum": max, "default": value.parse::<i64>().ok()})
        }
        InputKind::Date => json!({"type": "string", "format": "date"}),
        _ => {
            let (min, max) = (min.map(|it| it as u32), max.map(|it| it as u32));
            json!({"type": "string", "minLength": min, "maxLength": max})
        }
    };
    if field["type"] == "string" {
        prefill(&mut field, if value.is_empty() { start } else { &value });
    }
    field
}

pub(super) fn prefill(field: &mut Value, text: &str) {
    if !text.is_empty() {
        field["default"] = printable(text).into();
    }
}

/// Whether these words are the question's initial text, as its field had it.
pub(super) fn is_initial(question: &Question, words: &str) -> bool {
    let is_so = |input: &Input| {
        let initial = printable(input.initial.as_deref()?);
        Some(initial == words || input.read(&initial).ok()? == input.read(words).ok()?)
    };
    question.input.as_ref().and_then(is_so).unwrap_or(false)
}
