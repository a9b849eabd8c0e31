//! Spring AI's `AskUserQuestionTool`: answers keyed by question text, with `""` for a skip.

use serde_json::Value;

use super::{Answered, Format, shared};
use crate::schema::{Schema, required};

pub(super) const FORMAT: Format = Format {
    name: "spring",
    tool: "AskUserQuestionTool",
    example: shared::HEADED_EXAMPLE,
    schema,
    further_limits: shared::no_further_limits,
    answered,
};

/// Spring only warns about the number of options, so that is no limit.
fn schema() -> Schema {
    let option = Schema::Object(vec![
        required("label", Schema::NonBlankText, shared::LABEL),
        required("description", Schema::NonBlankText, shared::DESCRIPTION),
    ]);
    let question = Schema::Object(vec![
        shared::question(),
        required("header", Schema::NonBlankText, shared::HEADER),
        required("options", option.list(), shared::SUFFIXED_OPTIONS),
        shared::multi_select(),
    ]);
    shared::call(question.between(1, 4))
}

fn answered(answered: &Answered) -> String {
    let answers = answered.keyed(|entry| &entry.question, |entry| Some(entry.joined().into()));
    format!(
        "User has answered your questions: {}",
        Value::Object(answers)
    )
}
