//! handraise's own tool. `allowText` and `kind` are for programs, so models are not shown them.

use super::{Format, shared};
use crate::schema::{Schema, optional, required};
use crate::text::to_json;

pub(super) const FORMAT: Format = Format {
    name: "native",
    tool: "ask",
    example: shared::HEADED_EXAMPLE,
    schema,
    further_limits: shared::no_further_limits,
    answered: |answered| to_json(answered.result),
};

/// Counts are advice, in descriptions: a host that checks the schema must not refuse a fifth option.
fn schema() -> Schema {
    let option = shared::option([optional(
        "preview",
        Schema::Text,
        "Markdown that shows it, such as code",
    )]);
    let question = Schema::Object(vec![
        optional(
            "id",
            Schema::Text,
            "Names its answer; q1, q2, ... by default",
        ),
        optional("header", Schema::Text, shared::HEADER),
        required("question", Schema::Text, "The whole question"),
        optional(
            "options",
            option.list(),
            "2 to 4 distinct options; leave out for free text",
        ),
        shared::multi_select(),
        optional(
            "recommended",
            Schema::Index,
            "0-based index of the option that you suggest",
        ),
        optional(
            "assume",
            Schema::Text,
            "With wait false: the label or text that you go on with",
        ),
    ]);
    Schema::Object(vec![
        optional("questions", question.list(), shared::QUESTIONS),
        optional(
            "context",
            Schema::Text,
            "Markdown: what the user needs to decide. They may see nothing else of your work",
        ),
        optional("wait", Schema::Flag, "False returns at once"),
        optional(
            "mode",
            Schema::Word(&["structured", "simple"]),
            "simple takes `question` in place of `questions`",
        ),
        optional(
            "question",
            Schema::Text,
            "Simple mode: one question, answered in free text",
        ),
    ])
}
