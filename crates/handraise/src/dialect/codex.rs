//! Codex's `request_user_input`: lists keyed by id, in which text and notes are further entries.

use serde_json::{Value, json};

use super::{Answered, Format, shared};
use crate::schema::{Schema, required};

pub(super) const FORMAT: Format = Format {
    name: "codex",
    tool: "request_user_input",
    example: r#"{"questions":[{"id":"db","header":"Database","question":"Which database?","options":[{"label":"Postgres","description":"A server"},{"label":"SQLite","description":"One file"}]}]}"#,
    schema,
    further_limits: shared::no_further_limits,
    answered,
};

fn schema() -> Schema {
    let id = required("id", Schema::Text, "Names its answer, in snake_case");
    let options = required(
        "options",
        shared::option([]).at_least(1),
        shared::SUFFIXED_OPTIONS,
    );
    shared::call(Schema::Object(vec![id, shared::header(), shared::question(), options]).list())
}

fn answered(answered: &Answered) -> String {
    let answers = answered.keyed(
        |entry| &entry.id,
        |entry| {
            let typed = [&entry.text, &entry.note, &entry.closing_note]
                .into_iter()
                .flatten();
            let values = entry
                .labels
                .iter()
                .cloned()
                .chain(typed.map(|text| format!("user_note: {text}")));
            Some(json!({"answers": Value::from_iter(values)}))
        },
    );
    json!({"answers": answers}).to_string()
}
