//! opencode's `question`: a list of values for each question, in order.

use serde_json::{Value, json};

use super::answered::AnsweredQuestion;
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
        optional(
            "custom",
            Schema::Flag,
            "False limits the answer to the options",
        ),
    ]);
    shared::call(question.list())
}
