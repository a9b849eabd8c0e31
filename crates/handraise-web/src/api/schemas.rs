//! The JSON of the other crates' types, described for the spec, since they know nothing of OpenAPI.
//!
//! A test holds real responses to these, and allows no field that they lack.

#![allow(dead_code, reason = "these types are described, and never built")]

use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::schema::{AnyOfBuilder, ObjectBuilder, Type};
use utoipa::openapi::{Ref, RefOr, Schema};

/// A call in handraise's own shape.
#[derive(ToSchema)]
#[schema(examples(json!({"questions": [{"id": "db", "question": "Which database?", "options": [{"label": "Postgres"}, {"label": "SQLite"}]}]})))]
pub(crate) struct Call {
    /// Markdown, shown with the questions.
    context: Option<String>,
    #[schema(min_items = 1, max_items = 50)]
    questions: Vec<CallQuestion>,
    kind: Option<Kind>,
    /// False returns `pending` at once.
    wait: Option<bool>,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
pub(crate) struct CallQuestion {
    /// The default is `q1`, `q2`, … by position.
    id: Option<String>,
    header: Option<String>,
    #[schema(min_length = 1)]
    question: String,
    /// With none, the answer is free text.
    #[schema(max_items = 200)]
    options: Option<Vec<Choice>>,
    multi_select: Option<bool>,
    /// The 0-based index of the option to suggest.
    recommended: Option<usize>,
    /// False limits the answer to the options.
    allow_text: Option<bool>,
    /// With `wait` false, the label or text that the asker goes on with.
    assume: Option<String>,
}

/// The reader takes more than a schema can say.
pub(crate) struct AnyCall;

impl utoipa::PartialSchema for AnyCall {
    fn schema() -> RefOr<Schema> {
        let other = ObjectBuilder::new()
            .schema_type(utoipa::openapi::schema::SchemaType::from_iter([
                Type::Object,
                Type::Array,
                Type::String,
            ]))
            .description(Some(
                "A call in another dialect, or a near miss, which is repaired.",
            ));
        Schema::from(
            AnyOfBuilder::new()
                .item(Ref::from_schema_name("Call"))
                .item(other),
        )
        .into()
    }
}

impl ToSchema for AnyCall {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push(("Call".to_owned(), <Call as utoipa::PartialSchema>::schema()));
        Call::schemas(schemas);
    }
}

/// A call as it was read.
#[derive(ToSchema)]
pub(crate) struct Request {
    mode: Mode,
    kind: Kind,
    /// Markdown.
    context: Option<String>,
    questions: Vec<Question>,
    wait: bool,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
pub(crate) struct Question {
    id: String,
    header: Option<String>,
    question: String,
    options: Vec<Choice>,
    multi_select: bool,
    recommended: Option<usize>,
    allow_text: bool,
    placeholder: Option<String>,
    assume: Option<String>,
}

#[derive(ToSchema)]
pub(crate) struct Choice {
    label: String,
    description: Option<String>,
    /// Markdown.
    preview: Option<String>,
}

/// A person's answer. A question that is left out is skipped.
#[derive(ToSchema, serde::Deserialize)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"answers": [{"id": "db", "selected": ["SQLite"], "note": "for now"}]})))]
pub(crate) struct Answer {
    #[serde(default)]
    answers: Vec<QuestionAnswer>,
    /// A note on the whole.
    note: Option<String>,
    /// Gives this answer again when the same call comes from the same project.
    #[serde(default)]
    remember: bool,
}

#[derive(ToSchema, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct QuestionAnswer {
    id: String,
    /// Labels.
    selected: Option<Vec<String>>,
    /// The person's own words.
    text: Option<String>,
    note: Option<String>,
    /// In a draft, marks a skipped question and keeps the words written for it. No asker gets it.
    #[serde(rename = "skippedText")]
    skipped_text: Option<String>,
}

/// What was decided, and by whom.
#[derive(ToSchema)]
#[schema(as = Result)]
pub(crate) struct AskResult {
    id: String,
    status: Status,
    /// One entry per question, in order, or none.
    answers: Vec<QuestionResult>,
    /// The text that answers a simple call.
    answer: Option<String>,
    /// A note on the whole, or the reason for declining.
    #[schema(required)]
    note: Option<String>,
    /// Null while pending.
    #[schema(required)]
    by: Option<By>,
    /// What the reader changed or guessed in the call.
    repairs: Vec<String>,
    /// What happened and what to do now, for a model.
    next: String,
    /// This result in the dialect that was named.
    dialect: Option<String>,
}

#[derive(ToSchema)]
pub(crate) struct QuestionResult {
    id: String,
    question: String,
    /// Labels, in option order.
    selected: Vec<String>,
    #[schema(required)]
    text: Option<String>,
    #[schema(required)]
    note: Option<String>,
    skipped: bool,
    assumption: Option<Assumption>,
}

#[derive(ToSchema)]
pub(crate) struct By {
    kind: Decider,
    name: String,
    #[schema(required)]
    via: Option<Via>,
    /// When a remembered answer was given.
    #[schema(format = DateTime)]
    at: Option<String>,
}

/// A result, with its request and all that is known of it.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
pub(crate) struct Record {
    #[serde(flatten)]
    result: AskResult,
    request: Request,
    /// The call as it was sent.
    call: Value,
    asker: Asker,
    #[schema(format = DateTime)]
    asked_at: String,
    #[schema(format = DateTime, required)]
    settled_at: Option<String>,
    #[schema(format = DateTime, required)]
    expires_at: Option<String>,
    /// Whether its asker is there.
    waiting: bool,
    /// Whether the settled result has reached an asker.
    collected: bool,
    presence: Presence,
    /// Whether this answer is reused.
    remember: bool,
    /// The other answer that the agent got from its host's own dialog.
    superseded_by: Option<AskResult>,
}

#[derive(ToSchema)]
pub(crate) struct Asker {
    agent: String,
    project: String,
    conversation: Option<String>,
    machine: Option<String>,
    folder: Option<String>,
    branch: Option<String>,
}

macro_rules! words {
    ($($name:ident: $words:expr;)*) => {$(
        pub(crate) struct $name;

        impl utoipa::PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                ObjectBuilder::new().schema_type(Type::String).enum_values(Some($words)).into()
            }
        }

        impl ToSchema for $name {}
    )*};
}

words! {
    Status: statuses();
    StatusFilter: statuses().chain(["settled", "any"]);
    Dialect: handraise::Dialect::ALL.iter().map(|dialect| dialect.name());
    Mode: ["structured", "simple"];
    Kind: ["question", "approval"];
    Assumption: ["held", "overturned"];
    Decider: ["person", "memory", "policy", "agent"];
    Via: ["terminal", "cli", "web", "api", "host", "telegram"];
    Presence: ["waiting", "recent", "stopped", "ahead", "gone"];
    Role: ["agent", "person"];
}

fn statuses() -> impl Iterator<Item = &'static str> {
    handraise::Status::ALL.iter().map(|status| status.as_str())
}
