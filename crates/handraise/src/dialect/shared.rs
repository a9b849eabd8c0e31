//! What the schemas and limits of several dialects have in common.

use serde_json::Value;

use crate::Refusal;
use crate::schema::{Property, Schema, optional, required};

pub(super) const QUESTIONS: &str = "1 to 4 related questions";
pub(super) const OPTIONS: &str = "2 to 4 distinct options";
pub(super) const SUFFIXED_OPTIONS: &str =
    "2 to 4 distinct options. End the label of the one that you recommend with \"(Recommended)\"";
pub(super) const HEADER: &str = "A tag of up to 12 characters";
pub(super) const LABEL: &str = "1 to 5 words";
pub(super) const DESCRIPTION: &str = "What choosing it means, and its trade-off";
pub(super) const MULTI: &str = "True if several can be chosen";

pub(super) const FLAT_EXAMPLE: &str =
    r#"{"question":"Which database?","options":["Postgres","SQLite"]}"#;
pub(super) const HEADED_EXAMPLE: &str = r#"{"questions":[{"question":"Which database?","header":"Database","options":[{"label":"Postgres","description":"A server"},{"label":"SQLite","description":"One file"}]}]}"#;

pub(super) fn question() -> Property {
    required("question", Schema::NonBlankText, "The whole question")
}

pub(super) fn header() -> Property {
    required("header", Schema::Text, HEADER)
}

pub(super) fn multi_select() -> Property {
    optional("multiSelect", Schema::Flag, MULTI)
}

/// An option with a label and a description, and whatever else the dialect gives it.
pub(super) fn option(more: impl IntoIterator<Item = Property>) -> Schema {
    let own = [
        required("label", Schema::Text, LABEL),
        required("description", Schema::Text, DESCRIPTION),
    ];
    Schema::Object(own.into_iter().chain(more).collect())
}

/// A call that holds `questions` alone.
pub(super) fn call(questions: Schema) -> Schema {
    Schema::Object(vec![required("questions", questions, QUESTIONS)])
}

pub(super) fn no_further_limits(_: &Value) -> Result<(), Refusal> {
    Ok(())
}

/// Each question of a call with its path, and its number of options.
pub(super) fn questions_of(call: &Value) -> impl Iterator<Item = (String, &Value, usize)> {
    let questions = call["questions"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate();
    questions.map(|(index, question)| {
        (
            format!("questions[{index}]"),
            question,
            question["options"].as_array().map_or(0, Vec::len),
        )
    })
}
