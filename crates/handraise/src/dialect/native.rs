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
    let option = shared::option([
        optional(
            "preview",
            Schema::Text,
            "Markdown that shows it, such as code",
        ),
        optional(
            "attachments",
            Schema::Text.list(),
            "Paths of pictures that show it",
        ),
    ]);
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
        optional("required", Schema::Flag, "True if it cannot be skipped"),
        optional(
            "secret",
            Schema::Flag,
            "True for a password or key. You get a file that holds it",
        ),
        optional("input", input(), "For a number, a date, or text to edit"),
    ]);
    Schema::Object(vec![
        optional("questions", question.list(), shared::QUESTIONS),
        optional(
            "context",
            Schema::Text,
            "Markdown: what the user needs to decide. They may see nothing else of your work",
        ),
        optional(
            "attachments",
            Schema::Text.list(),
            "Paths of pictures or files to show, in the project or the temp folder",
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

/// The bounds are text, since one type must do for numbers and for dates.
fn input() -> Schema {
    let types = Schema::Word(&["text", "number", "integer", "date"]);
    Schema::Object(vec![
        optional("type", types, "text by default"),
        optional("min", Schema::Text, "Such as 1 or 2027-03-01"),
        optional("max", Schema::Text, "As min"),
        optional("initial", Schema::Text, "Text that the user starts from"),
    ])
}
