//! VS Code's `vscode_askQuestions`: answers keyed by header, with labels and text apart.

use serde_json::{Value, json};

use super::{Answered, Format, shared};
use crate::Refusal;
use crate::schema::{Schema, optional, required};

pub(super) const FORMAT: Format = Format {
    name: "vscode",
    tool: "vscode_askQuestions",
    example: shared::HEADED_EXAMPLE,
    schema,
    further_limits,
    answered,
};

fn schema() -> Schema {
    let option = Schema::Object(vec![
        required("label", Schema::Text, shared::LABEL),
        optional("description", Schema::Text, shared::DESCRIPTION),
        optional(
            "recommended",
            Schema::Flag,
            "True on the option that you suggest",
        ),
    ]);
    let question = Schema::Object(vec![
        shared::header(),
        shared::question(),
        shared::multi_select(),
        optional(
            "allowFreeformInput",
            Schema::Flag,
            "False limits the answer to the options",
        ),
        optional(
            "options",
            option.list(),
            "2 to 4 distinct options; leave out for free text",
        ),
    ]);
    shared::call(question.list())
}

fn further_limits(call: &Value) -> Result<(), Refusal> {
    match shared::questions_of(call).find(|(_, _, count)| *count == 1) {
        Some((path, ..)) => Err(Refusal::new(
            path + ".options",
            "has one option, but must have none or at least two",
        )),
        None => Ok(()),
    }
}

fn answered(answered: &Answered) -> String {
    let answers = answered.keyed(
        |entry| entry.header.as_ref().unwrap_or(&entry.id),
        |entry| {
            let mut selected = entry.values();
            let free_text = selected.split_off(entry.labels.len()).pop();
            Some(json!({"selected": selected, "freeText": free_text, "skipped": entry.skipped}))
        },
    );
    json!({"answers": answers}).to_string()
}
