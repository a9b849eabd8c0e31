//! Requests as a front end shows them: a light list, and one request with its Markdown rendered.

use axum::Json;
use handraise::markdown::Budget;
use handraise::{Action, ActionLine, Answer, Choice, EditableValue, Question, Request, limits};
use handraise_inbox::{Query, Record, Summary};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::read::Filter;
use crate::access::Caller;
use crate::extract::{Id, Params};
use crate::markdown;
use crate::problem::{Code, Problem};

/// One page of a list of summaries.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SummaryPage {
    /// The summaries on this page.
    requests: Vec<Row>,
    /// The `cursor` of the next page, or null on the last page.
    #[schema(required)]
    next_cursor: Option<String>,
    /// The ids of the requests that were left out, since the store holds them damaged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    damaged: Vec<String>,
    /// How many requests are pending, whatever the filter.
    pending: u64,
    /// The server's clock, by which deadlines pass.
    now: Timestamp,
}

/// A summary as a list gives it.
#[derive(Serialize, ToSchema)]
#[schema(as = SummaryRow)]
struct Row {
    #[serde(flatten)]
    summary: Summary,
    /// How a pending request stands under its rule, as in "1 of 2 votes, for bob or cy".
    #[serde(skip_serializing_if = "Option::is_none")]
    tally: Option<String>,
}

/// A record, with all that a form needs in order to show it.
#[derive(Serialize, ToSchema)]
pub(super) struct View {
    /// The request and its result.
    record: Record,
    /// Who has voted and who is still needed, in words. It is null under no rule.
    #[schema(required)]
    tally: Option<String>,
    /// Why the rule of a pending request does not let you answer now, or null. Show it in place of
    /// a form.
    #[schema(required)]
    refusal: Option<String>,
    /// The request's Markdown, as HTML.
    html: Html,
    /// The action as lines to show, or null if there is none.
    #[schema(required)]
    action: Option<ShownAction>,
    /// Your draft, or null.
    #[schema(required)]
    draft: Option<Answer>,
    /// For each question, the index of an option such as "Other" that leads to own words, or null.
    others: Vec<Option<usize>>,
    /// For each question, the indices of the options that "all" chooses.
    all: Vec<Vec<usize>>,
    /// For each question, what its own words must be, as in "a whole number from 1 to 10", or null.
    hints: Vec<Option<String>>,
    /// How much an answer may have attached.
    limits: FileLimits,
    /// For a `remembered` request, the request whose answer it got. It is null otherwise, and once
    /// that request is removed.
    #[schema(required)]
    original: Option<Original>,
    /// The server's clock, by which deadlines pass.
    now: Timestamp,
}

/// What an answer may have attached, so that a form can refuse a file before it uploads it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct FileLimits {
    /// The most bytes in one file.
    file_bytes: usize,
    /// The most bytes in all files together.
    files_bytes: usize,
    /// The most files.
    files: usize,
}

/// The request whose answer was reused.
#[derive(Serialize, ToSchema)]
struct Original {
    /// That request's id.
    id: String,
    /// Whether its answer is still remembered.
    remember: bool,
}

/// An action as text to show as it stands. A browser would round the large numbers in its JSON.
#[derive(Serialize, ToSchema)]
struct ShownAction {
    /// What the asker proposed.
    proposed: Vec<ActionLine>,
    /// What was approved in its place, if the person changed it.
    #[schema(required)]
    edited: Option<Vec<ActionLine>>,
    /// The values that an answer's `edits` may change.
    editable: Vec<EditableValue>,
}

/// A request's Markdown, as sanitised HTML that loads nothing.
#[derive(Serialize, ToSchema)]
struct Html {
    /// The context, without any copy of the action at its end.
    #[schema(required)]
    context: Option<String>,
    /// For each question, the preview of each option, or null where an option has none.
    previews: Vec<Vec<Option<String>>>,
}

/// List summaries
///
/// Gives the same list as `GET /v1/requests`, in a form that stays small however large the calls
/// were.
#[utoipa::path(
    get, path = "/v1/summaries", tag = "Front ends", params(Filter),
    responses((status = 200, description = "One page of summaries.", body = SummaryPage)),
)]
pub(super) async fn summaries(
    caller: Caller,
    Params(filter): Params<Filter>,
) -> Result<Json<SummaryPage>, Problem> {
    let (query, all) = (filter.into(), Query::pending());
    let (page, pending) =
        tokio::try_join!(caller.inbox.summaries(&query), caller.inbox.count(&all))?;
    let now = caller.inbox.now();
    let row = |summary: Summary| Row {
        tally: summary.tally(now),
        summary,
    };
    Ok(Json(SummaryPage {
        requests: page.requests.into_iter().map(row).collect(),
        next_cursor: page.next_cursor,
        damaged: page.damaged,
        pending,
        now,
    }))
}

/// Read a request for display
///
/// The start of an id is enough here. One that fits several requests is refused with 400.
#[utoipa::path(
    get, path = "/v1/requests/{id}/view", tag = "Front ends", params(Id),
    responses((status = 200, description = "The record, with all that a form needs.", body = View)),
)]
pub(super) async fn view(caller: Caller, Id { id }: Id) -> Result<Json<View>, Problem> {
    let id = caller.inbox.resolve(&id).await?;
    let record = caller.inbox.get(&id).await?;
    let original = (caller.inbox.original(&record).await?).map(|original| Original {
        id: original.result.id,
        remember: original.remember,
    });
    let others = Vec::from_iter(record.request.questions.iter().map(Question::other));
    let all = Vec::from_iter(record.request.questions.iter().map(Question::all));
    let hint = |question: &Question| question.input.as_ref()?.hint();
    let hints = Vec::from_iter(record.request.questions.iter().map(hint));
    let draft = match caller.inbox.can_answer() {
        true => caller.inbox.draft(&id, &caller.name).await?,
        false => None,
    };
    let render = move || (Html::of(&record.request), ShownAction::of(&record), record);
    let (html, action, record) = (tokio::task::spawn_blocking(render).await)
        .map_err(|error| Problem::new(Code::Unavailable, format!("cannot render it: {error}")))?;
    let now = caller.inbox.now();
    let refusal = record.check_voter(caller.inbox.voter(), now).err();
    Ok(Json(View {
        tally: record.tally(now),
        refusal: (refusal.filter(|_| !record.status().is_settled())).map(|it| it.to_string()),
        record,
        html,
        action,
        draft,
        others,
        all,
        hints,
        limits: FileLimits {
            file_bytes: limits::FILE_BYTES,
            files_bytes: limits::FILES_BYTES,
            files: limits::FILES,
        },
        original,
        now,
    }))
}

impl ShownAction {
    fn of(record: &Record) -> Option<Self> {
        let proposed = record.request.action.as_ref()?;
        let edited = record.result.edited_action();
        Some(Self {
            proposed: proposed.lines(),
            edited: edited.as_ref().map(Action::lines),
            editable: proposed.editable_values(),
        })
    }
}

impl Html {
    fn of(request: &Request) -> Self {
        let mut budget = Budget::default();
        let context = (request.context_beside_action()).map(|it| markdown::render(it, &mut budget));
        let mut preview = |option: &Choice| {
            let preview = option.preview.as_deref()?;
            Some(markdown::render_preview(preview, &mut budget))
        };
        let previews = (request.questions.iter())
            .map(|question| question.options.iter().map(&mut preview).collect())
            .collect();
        Self { context, previews }
    }
}
