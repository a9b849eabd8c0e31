//! Requests as a front end shows them: a light list, and one request with its Markdown rendered.

use axum::Json;
use handraise::text::shorten;
use handraise::{
    Action, ActionLine, Answer, By, EditableValue, Kind, QuestionResult, Request, Status,
};
use handraise_inbox::{Asker, Presence, Query, Record};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::read::Filter;
use crate::access::Caller;
use crate::extract::{Id, Params};
use crate::markdown;
use crate::problem::{Code, Problem};

const EXCERPT_CHARS: usize = 200;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SummaryPage {
    requests: Vec<Summary>,
    /// Null on the last page.
    #[schema(required)]
    next_cursor: Option<String>,
    /// How many requests are pending, whatever the filter.
    pending: u64,
    /// The server's clock, by which deadlines pass.
    now: Timestamp,
}

/// What a list shows of a record. It is small however large the call was.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    id: String,
    status: Status,
    kind: Kind,
    /// As in a result, and null for a question.
    #[schema(required)]
    approved: Option<bool>,
    /// The start of the first question, and the gist of an action, a plan or a last message.
    title: String,
    /// How many questions there are.
    questions: usize,
    /// The start of the answers, or of the reason for declining.
    outcome: String,
    #[schema(required)]
    by: Option<By>,
    asker: Asker,
    presence: Presence,
    collected: bool,
    remember: bool,
    /// Whether the agent got another answer, from its host.
    superseded: bool,
    asked_at: Timestamp,
    #[schema(required)]
    settled_at: Option<Timestamp>,
    #[schema(required)]
    expires_at: Option<Timestamp>,
    /// Nothing should ring or pop up before this, since the person may be at the host's own dialog.
    #[schema(required)]
    quiet_until: Option<Timestamp>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct View {
    record: Record,
    html: Html,
    /// Null unless the request has an action.
    #[schema(required)]
    action: Option<ShownAction>,
    /// The caller's draft.
    #[schema(required)]
    draft: Option<Answer>,
    /// The server's clock, by which deadlines pass.
    now: Timestamp,
}

/// An action as text to show as it stands. A browser would round the large numbers in its JSON.
#[derive(Serialize, ToSchema)]
struct ShownAction {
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
    /// Without a closing copy of the action.
    #[schema(required)]
    context: Option<String>,
    /// For each question, for each option.
    previews: Vec<Vec<Option<String>>>,
}

/// List summaries
#[utoipa::path(
    get, path = "/v1/summaries", tag = "Front ends", params(Filter),
    responses((status = 200, description = "One page of summaries.", body = SummaryPage)),
)]
pub(super) async fn summaries(
    caller: Caller,
    Params(filter): Params<Filter>,
) -> Result<Json<SummaryPage>, Problem> {
    let page = caller.inbox.list(&filter.into()).await?;
    Ok(Json(SummaryPage {
        requests: page.requests.into_iter().map(Summary::from).collect(),
        next_cursor: page.next_cursor,
        pending: caller.inbox.count(&Query::pending()).await?,
        now: caller.inbox.now(),
    }))
}

/// Read a request for display
#[utoipa::path(
    get, path = "/v1/requests/{id}/view", tag = "Front ends", params(Id),
    responses((status = 200, description = "The record, with all that a form needs.", body = View)),
)]
pub(super) async fn view(caller: Caller, Id { id }: Id) -> Result<Json<View>, Problem> {
    let record = caller.inbox.get(&id).await?;
    let draft = match caller.inbox.can_answer() {
        true => caller.inbox.draft(&id, &caller.name).await?,
        false => None,
    };
    let render = move || (Html::of(&record.request), ShownAction::of(&record), record);
    let (html, action, record) = (tokio::task::spawn_blocking(render).await)
        .map_err(|error| Problem::new(Code::Unavailable, format!("cannot render it: {error}")))?;
    Ok(Json(View {
        record,
        html,
        action,
        draft,
        now: caller.inbox.now(),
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
        let previews = request.questions.iter().map(|question| {
            let previews = question
                .options
                .iter()
                .map(|option| option.preview.as_deref());
            previews
                .map(|preview| preview.map(markdown::render_preview))
                .collect()
        });
        Self {
            context: request.context_beside_action().map(markdown::render),
            previews: previews.collect(),
        }
    }
}

impl From<Record> for Summary {
    fn from(record: Record) -> Self {
        let (title, quiet_until) = (record.subject(), record.quiet_until());
        let Record {
            result, request, ..
        } = record;
        let answered = result.answers.iter().filter(|entry| !entry.skipped);
        let values = answered
            .map(QuestionResult::value)
            .collect::<Vec<_>>()
            .join(" · ");
        let approved = result.approved();
        let outcome = result.note.filter(|_| values.is_empty()).unwrap_or(values);
        Self {
            id: result.id,
            status: result.status,
            kind: request.kind,
            approved,
            title: shorten(&title, EXCERPT_CHARS),
            questions: request.questions.len(),
            outcome: shorten(&outcome, EXCERPT_CHARS),
            by: result.by,
            asker: record.asker,
            presence: record.presence,
            collected: record.collected,
            remember: record.remember,
            superseded: record.superseded_by.is_some(),
            asked_at: record.asked_at,
            settled_at: record.settled_at,
            expires_at: record.expires_at,
            quiet_until,
        }
    }
}
