//! Cline's `ask_question`: one question, and its value back as text.

use super::{Format, shared};
use crate::schema::{Schema, required};

pub(super) const FORMAT: Format = Format {
    name: "cline",
    tool: "ask_question",
    example: shared::FLAT_EXAMPLE,
    schema,
    further_limits: shared::no_further_limits,
    answered: |answered| answered.bare_value(),
};

fn schema() -> Schema {
    Schema::Object(vec![
        shared::question(),
        required(
            "options",
            Schema::Text.between(2, 5),
            "2 to 5 distinct options",
        ),
    ])
}
