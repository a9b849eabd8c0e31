//! The body of an ask, described for the spec. No type holds it, since the reader takes any shape.

#![allow(dead_code, reason = "these types are described, and never built")]

use handraise::{Action, Input, Kind};
use utoipa::ToSchema;
use utoipa::openapi::schema::{AnyOfBuilder, ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{Ref, RefOr, Schema};

/// A call in handraise's own shape.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase", examples(json!({"questions": [{"id": "db", "question": "Which database?", "options": [{"label": "Postgres"}, {"label": "SQLite"}]}]})))]
struct Call {
    /// Markdown, shown with the questions.
    context: Option<String>,
    /// Only a call with an `action` may leave them out.
    #[schema(min_items = 1, max_items = 50)]
    questions: Option<Vec<CallQuestion>>,
    kind: Option<Kind>,
    /// What would be done. It makes the call an approval.
    action: Option<Action>,
    /// Pictures and files to show with the questions.
    #[schema(max_items = 20)]
    attachments: Option<Vec<CallFile>>,
    /// False returns `pending` at once.
    wait: Option<bool>,
    /// The call is refused unless the rule of this name is the one that applies to it.
    rule: Option<String>,
    /// The person who wants it. Under a rule they may not vote.
    requested_by: Option<String>,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct CallQuestion {
    /// The default is `q1`, `q2`, … by position.
    id: Option<String>,
    header: Option<String>,
    #[schema(min_length = 1)]
    question: String,
    /// With none, the answer is free text.
    #[schema(max_items = 200)]
    options: Option<Vec<CallOption>>,
    multi_select: Option<bool>,
    /// The 0-based index of the option to suggest.
    recommended: Option<usize>,
    /// False limits the answer to the options.
    allow_text: Option<bool>,
    /// With `wait` false, the label or text that the asker goes on with.
    assume: Option<String>,
    /// What the answer's `text` must be, and text to start from.
    input: Option<Input>,
    /// True keeps it from being skipped.
    required: Option<bool>,
    /// True masks the answer's `text`, which only the asker then gets, and only once.
    secret: Option<bool>,
}

#[derive(ToSchema)]
struct CallOption {
    /// Unique in its question. Answers name it.
    label: String,
    /// What choosing it means.
    description: Option<String>,
    /// Markdown that shows it, such as code or a layout.
    preview: Option<String>,
    /// Whether choosing it grants an approval. Left out, only the label `Allow` does.
    grants: Option<bool>,
    /// Pictures and other files that show it.
    attachments: Option<Vec<CallFile>>,
}

/// A file of up to 10 MiB. A call and its options have up to 20, of 25 MiB in all.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct CallFile {
    name: String,
    /// By default it follows from the bytes and the name.
    media_type: Option<String>,
    #[schema(content_encoding = "base64")]
    data: String,
}

/// The reader takes more than a schema can say.
pub(super) struct AnyCall;

impl utoipa::PartialSchema for AnyCall {
    fn schema() -> RefOr<Schema> {
        let any_shape = SchemaType::from_iter([Type::Object, Type::Array, Type::String]);
        let description = "A call in another dialect, or a near miss, which is repaired.";
        let other = ObjectBuilder::new()
            .schema_type(any_shape)
            .description(Some(description));
        let own = Ref::from_schema_name("Call");
        Schema::from(AnyOfBuilder::new().item(own).item(other)).into()
    }
}

impl ToSchema for AnyCall {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push(("Call".to_owned(), <Call as utoipa::PartialSchema>::schema()));
        Call::schemas(schemas);
    }
}
