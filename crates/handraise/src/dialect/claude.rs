//! Claude Code's `AskUserQuestion`, answered by handing its input back with `answers` added.

use serde_json::{Value, json};

use super::answered::AnsweredQuestion;
use super::{Answered, Format, shared};
use crate::schema::{Schema, optional, required};
use crate::{Call, Refusal};

pub(super) const FORMAT: Format = Format {
    name: "claude",
    tool: "AskUserQuestion",
    example: shared::HEADED_EXAMPLE,
    schema,
    further_limits,
    answered,
};

fn schema() -> Schema {
    let option = shared::option([optional(
        "preview",
        Schema::Text,
        "Markdown that shows it, such as code",
    )]);
    let options = required("options", option.between(2, 4), shared::SUFFIXED_OPTIONS);
    shared::call(
        Schema::Object(vec![
            shared::question(),
            shared::header(),
            options,
            shared::multi_select(),
        ])
        .between(1, 4),
    )
}

/// Repeated labels need no check here: they would be a repair, which strict mode refuses.
fn further_limits(call: &Value) -> Result<(), Refusal> {
    let mut seen = Vec::new();
    for (path, question, _) in shared::questions_of(call) {
        if seen.contains(&&question["question"]) {
            return Err(Refusal::new(
                path + ".question",
                "repeats an earlier question, but each must be unique",
            ));
        }
        seen.push(&question["question"]);
    }
    Ok(())
}

fn answered(answered: &Answered) -> String {
    let answers = answered.keyed(
        |entry| &entry.question,
        |entry| {
            AnsweredQuestion {
                labels: entry.labels.iter().map(|label| quoted(label)).collect(),
                note: None,
                ..entry.clone()
            }
            .joined_if_any()
        },
    );
    let annotations = answered.keyed(
        |entry| &entry.question,
        |entry| Some(json!({"notes": entry.note.as_ref()?})),
    );
    json!({"questions": questions(answered.call), "answers": answers, "annotations": annotations})
        .to_string()
}

/// So that Claude Code can split the list again.
fn quoted(label: &str) -> String {
    if label.contains(", ") || label.contains('"') {
        json!(label).to_string()
    } else {
        label.to_owned()
    }
}

/// Untouched where they were sent as a list, since newer builds add fields of their own.
fn questions(call: &Call) -> Value {
    if call.sent["questions"].is_array() {
        return call.sent["questions"].clone();
    }
    let questions = call.request.questions.iter().zip(call.spellings()).map(|(question, spelling)| {
        let options = question.options.iter().zip(spelling.labels).map(|(option, label)| {
            json!({"label": label, "description": option.description.as_deref().unwrap_or_default()})
        });
        json!({
            "question": spelling.question,
            "header": spelling.header.unwrap_or(spelling.id),
            "options": Value::from_iter(options),
            "multiSelect": question.multi_select,
        })
    });
    Value::from_iter(questions)
}
