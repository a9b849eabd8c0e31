//! Babysitter's `ask`: a simple mode that gives text, and a structured one that gives ids.

use serde_json::{Value, json};

use super::{Answered, Format, shared};
use crate::schema::{Schema, optional, required};
use crate::{Mode, Refusal};

pub(super) const FORMAT: Format = Format {
    name: "babysitter",
    tool: "ask",
    example: r#"{"questions":[{"id":"db","question":"Which database?","options":[{"label":"Postgres"},{"label":"SQLite"}]}]}"#,
    schema,
    further_limits,
    answered,
};

fn schema() -> Schema {
    let option = Schema::Object(vec![required("label", Schema::Text, shared::LABEL)]);
    let question = Schema::Object(vec![
        required("id", Schema::Text, "Names its answer"),
        shared::question(),
        optional(
            "options",
            option.list(),
            "2 to 4 distinct options; leave out for free text",
        ),
        optional("multi", Schema::Flag, shared::MULTI),
        optional(
            "recommended",
            Schema::Index,
            "0-based index of the option that you suggest",
        ),
    ]);
    Schema::Object(vec![
        optional(
            "mode",
            Schema::Word(&["simple", "structured"]),
            "structured by default",
        ),
        optional(
            "question",
            Schema::Text,
            "Simple mode: one question, answered in free text",
        ),
        optional(
            "questions",
            question.list(),
            "Structured mode: 1 to 4 related questions",
        ),
    ])
}

fn further_limits(call: &Value) -> Result<(), Refusal> {
    let (mode, field) = if call["mode"] == "simple" {
        ("simple", "question")
    } else {
        ("structured", "questions")
    };
    if call[field].is_null() {
        return Err(Refusal::new(
            field,
            format!("is missing, and {mode} mode needs it"),
        ));
    }
    Ok(())
}

fn answered(answered: &Answered) -> String {
    if answered.call.request.mode == Mode::Simple {
        return answered.bare_value();
    }
    let answers = answered
        .entries
        .iter()
        .map(|entry| json!({"id": entry.id, "answer": entry.joined()}));
    json!({"answers": Value::from_iter(answers)}).to_string()
}
