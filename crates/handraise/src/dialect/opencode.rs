//! opencode's `question`. Its API takes a list of values for each question, in order, and its model
//! reads a sentence.

use serde_json::{Value, json};

use super::answered::{Answered, AnsweredQuestion};
use super::{Format, shared};
use crate::schema::{Schema, optional, required};

pub(super) const FORMAT: Format = Format {
    name: "opencode",
    tool: "question",
    example: shared::HEADED_EXAMPLE,
    schema,
    further_limits: shared::no_further_limits,
    answered: |answered| {
        json!({"answers": Value::from_iter(answered.entries.iter().map(AnsweredQuestion::values))})
            .to_string()
    },
};

/// opencode offers no `custom` to its model, though its own questions have it and the reader takes it.
fn schema() -> Schema {
    let question = Schema::Object(vec![
        shared::question(),
        shared::header(),
        required(
            "options",
            shared::option([]).list(),
            shared::SUFFIXED_OPTIONS,
        ),
        optional("multiple", Schema::Flag, shared::MULTI),
    ]);
    shared::call(question.list())
}

pub(super) fn for_model(answered: &Answered) -> String {
    let pairs = Vec::from_iter(answered.entries.iter().map(|entry| {
        let value = entry.joined();
        let value = if value.is_empty() {
            "Unanswered"
        } else {
            &value
        };
        format!("\"{}\"=\"{value}\"", entry.question)
    }));
    format!(
        "User has answered your questions: {}. You can now continue with the user's answers in mind.",
        pairs.join(", ")
    )
}
