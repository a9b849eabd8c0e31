//! The body of an ask, described for the spec. No type holds it, since the reader takes any shape.

#![allow(dead_code, reason = "these types are described, and never built")]

use handraise::{Action, Input, Kind};
use utoipa::ToSchema;
use utoipa::openapi::schema::{AnyOfBuilder, ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{Ref, RefOr, Schema};

/// What an asker sends, in handraise's own shape. A field that is null or empty counts as absent.
///
/// A single question can stand at the top level, as in `{"question": "What is its name?"}`. Without
/// options, that is a call of the `simple` mode. A call can also set `mode` and `hostStop`, which
/// `Request` describes. Apart from its files, it may have 1 MiB and 32 levels of nesting.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase", examples(json!({"questions": [{"id": "db", "question": "Which database?", "options": [{"label": "Postgres"}, {"label": "SQLite"}]}]})))]
struct Call {
    /// Markdown that is shown with the questions.
    context: Option<String>,
    /// The questions, in order, up to 50. Only a call with an `action` or a top-level `question`
    /// may leave them out.
    #[schema(min_items = 1, max_items = 50)]
    questions: Option<Vec<CallQuestion>>,
    /// What the call is for. The default is `question`, or `approval` if there is an `action`. An
    /// approval has the options Allow and Deny, unless it gives its own.
    kind: Option<Kind>,
    /// What would be done if a person allows it. It makes the call an approval.
    action: Option<Action>,
    /// Pictures and other files to show with the questions.
    #[schema(max_items = 20)]
    attachments: Option<Vec<CallFile>>,
    /// False says that the asker goes on meanwhile, and returns `pending` at once. The default is
    /// true.
    wait: Option<bool>,
    /// The name of the rule that must apply, or else the call is refused. An approval is also
    /// refused if this is blank, which most often means that a variable was not set.
    rule: Option<String>,
    /// The person who wants this. Under a rule they have no vote on it. Spell the name as the rule
    /// does. An approval is refused if this is blank.
    requested_by: Option<String>,
}

/// One question of a call. It can also set `placeholder` and `lettered`, which `Question`
/// describes.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct CallQuestion {
    /// The key of its answer. The default is `q1`, `q2` and so on, by position.
    id: Option<String>,
    /// A word or two, for a tab or a list.
    header: Option<String>,
    /// What is asked.
    #[schema(min_length = 1)]
    question: String,
    /// What the person can choose, up to 200. A bare label can stand for an option. With no
    /// options, the answer is free text.
    #[schema(max_items = 200)]
    options: Option<Vec<CallOption>>,
    /// Whether several options can be chosen. The default is false.
    multi_select: Option<bool>,
    /// The option to suggest, by its index from 0. Its label works too, and so does `(Recommended)`
    /// at the end of a label. Nothing chooses it but a person, or a deadline that the user set.
    recommended: Option<usize>,
    /// False limits the answer to the options. The default is true, which lets the person write
    /// their own words.
    allow_text: Option<bool>,
    /// The label or text that the asker goes on with meanwhile. It is ignored unless `wait` is
    /// false, and an approval with it is refused.
    assume: Option<String>,
    /// The type and the bounds of the person's own words, and text to start from. An approval
    /// ignores it, since own words there are a reason.
    input: Option<Input>,
    /// True keeps the question from being skipped. The default is false.
    required: Option<bool>,
    /// True makes the person's own words a secret, which only the asker gets, and only once.
    /// Options and notes are not secret, and `recommended`, `assume` and `input` are ignored. An
    /// approval cannot ask for a secret. The default is false.
    secret: Option<bool>,
}

/// One option of a question.
#[derive(ToSchema)]
struct CallOption {
    /// The text that the person chooses and the result names. It must be unique in its question.
    label: String,
    /// What choosing it means.
    description: Option<String>,
    /// Markdown that shows the option, such as code or a layout.
    preview: Option<String>,
    /// Whether choosing it grants an approval. By default only the label `Allow` does, and `Deny`
    /// never can.
    grants: Option<bool>,
    /// Pictures and other files that show the option.
    attachments: Option<Vec<CallFile>>,
}

/// A file in a call. It may have 10 MiB. A call and its options may have 20 files and 25 MiB
/// together, where a repeated file counts once.
///
/// A `data:` URL can stand for the whole object. On the asker's own machine, so can a path or
/// `{"path": "shot.png"}`, but a server refuses those. No other URL is fetched: it becomes a link.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct CallFile {
    /// The name that the person sees.
    name: String,
    /// Its type, such as `image/png`. By default it follows from the bytes and the name.
    media_type: Option<String>,
    /// Its bytes in base64.
    #[schema(content_encoding = "base64")]
    data: String,
}

/// The reader takes more than a schema can say.
pub(super) struct AnyCall;

impl utoipa::PartialSchema for AnyCall {
    fn schema() -> RefOr<Schema> {
        let any_shape = SchemaType::from_iter([Type::Object, Type::Array, Type::String]);
        let description = "It can also be a call in another dialect, or a near miss to repair.";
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
