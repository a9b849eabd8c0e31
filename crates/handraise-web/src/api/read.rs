//! Reading records, which never collects them.

use std::borrow::Cow;

use axum::Json;
use handraise::Status;
use handraise_inbox::{Facets, Order, Page, Presence, Query, Record, StatusFilter, Trace};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use crate::access::Caller;
use crate::extract::{Id, Params};
use crate::problem::Problem;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Filter {
    /// Only requests with this status. `settled` is any but `pending`, and the default is `any`.
    #[serde(deserialize_with = "status_filter")]
    #[param(value_type = Option<StatusWord>)]
    status: Option<StatusFilter>,
    /// Only this agent's requests.
    agent: Option<String>,
    /// Only this project's requests.
    project: Option<String>,
    /// Only this machine's requests.
    machine: Option<String>,
    /// Only this conversation's requests.
    conversation: Option<String>,
    /// Only pending requests whose asker is doing this. `waiting` includes `recent`.
    presence: Option<Presence>,
    /// Only pending requests whose rule awaits the person of this name now.
    person: Option<String>,
    /// Only requests that hold all of these words, in their questions, options, context, answers or
    /// names. Words in quotes must stand together.
    search: Option<String>,
    /// True keeps only requests whose result has not reached an asker.
    uncollected: Option<bool>,
    /// The order of the list. The default is `oldest` first, and `lastSettled` leaves pending
    /// requests out.
    order: Option<Order>,
    /// The size of a page. The default is 100, and more than 1000 gives 1000. A page of large
    /// records is shorter, so go on until `nextCursor` is null.
    #[serde(deserialize_with = "page_size")]
    #[param(value_type = Option<i64>, minimum = 1)]
    limit: Option<usize>,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
}

/// Describes the words that [`status_filter`] takes.
pub(super) struct StatusWord;

impl PartialSchema for StatusWord {
    fn schema() -> RefOr<Schema> {
        let statuses = Status::ALL.iter().map(|status| status.as_str());
        let words = ObjectBuilder::new().schema_type(Type::String);
        words
            .description(Some("The statuses that a list is limited to."))
            .enum_values(Some(statuses.chain(["settled", "any"])))
            .into()
    }
}

impl ToSchema for StatusWord {
    fn name() -> Cow<'static, str> {
        "StatusFilter".into()
    }
}

/// The length of a list.
#[derive(Serialize, ToSchema)]
pub(super) struct Count {
    /// How many requests it has, on all its pages.
    count: u64,
}

/// What is left of removed approvals.
#[derive(Serialize, ToSchema)]
pub(super) struct Traces {
    /// The traces, in the order of their removal.
    traces: Vec<Trace>,
}

/// List requests
///
/// All the conditions that you give must hold, as in `?status=pending&agent=codex`.
#[utoipa::path(
    get, path = "/v1/requests", tag = "Reading", params(Filter),
    responses((status = 200, description = "One page of records.", body = Page)),
)]
pub(super) async fn list(
    caller: Caller,
    Params(filter): Params<Filter>,
) -> Result<Json<Page>, Problem> {
    Ok(Json(caller.inbox.list(&filter.into()).await?))
}

/// Count requests
#[utoipa::path(
    get, path = "/v1/count", tag = "Reading", params(Filter),
    responses((status = 200, description = "How many requests the list has, on all its pages.", body = Count)),
)]
pub(super) async fn count(
    caller: Caller,
    Params(filter): Params<Filter>,
) -> Result<Json<Count>, Problem> {
    let count = caller.inbox.count(&filter.into()).await?;
    Ok(Json(Count { count }))
}

/// Count the values that a list can be narrowed by
///
/// Gives the agents, projects, machines and states for a front end's filter menus.
#[utoipa::path(
    get, path = "/v1/facets", tag = "Reading", params(Filter),
    responses((status = 200, description = "The values, over all pages of the list.", body = Facets)),
)]
pub(super) async fn facets(
    caller: Caller,
    Params(filter): Params<Filter>,
) -> Result<Json<Facets>, Problem> {
    Ok(Json(caller.inbox.facets(&filter.into()).await?))
}

/// Read a request
#[utoipa::path(
    get, path = "/v1/requests/{id}", tag = "Reading", params(Id),
    responses((status = 200, description = "The record.", body = Record)),
)]
pub(super) async fn record(caller: Caller, Id { id }: Id) -> Result<Json<Record>, Problem> {
    Ok(Json(caller.inbox.get(&id).await?))
}

/// List the traces of removed approvals
///
/// `handraise prune` and `handraise delete` leave a trace of each approval under a rule. A token
/// gets the traces of the requests that it could see.
#[utoipa::path(
    get, path = "/v1/traces", tag = "Reading",
    responses((status = 200, description = "All the traces, on one page.", body = Traces)),
)]
pub(super) async fn traces(caller: Caller) -> Result<Json<Traces>, Problem> {
    let traces = caller.inbox.traces().await?;
    Ok(Json(Traces { traces }))
}

impl From<Filter> for Query {
    fn from(filter: Filter) -> Self {
        let mut query = Self::all();
        query.status = filter.status.unwrap_or(StatusFilter::Any);
        (query.agent, query.project, query.machine) =
            (filter.agent, filter.project, filter.machine);
        (query.conversation, query.search) = (filter.conversation, filter.search);
        (query.presence, query.person) = (filter.presence, filter.person);
        query.uncollected = filter.uncollected.unwrap_or_default();
        query.order = filter.order.unwrap_or(query.order);
        query.limit = filter.limit.unwrap_or(query.limit);
        query.cursor = filter.cursor;
        query
    }
}

fn page_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    match i64::deserialize(deserializer)? {
        size @ 1.. => Ok(Some(size.try_into().unwrap_or(usize::MAX))),
        _ => Err(D::Error::custom("give 1 or more")),
    }
}

fn status_filter<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<StatusFilter>, D::Error> {
    let filter = match String::deserialize(deserializer)?.as_str() {
        "any" | "all" => StatusFilter::Any,
        "settled" => StatusFilter::Settled,
        name => StatusFilter::Is(
            name.parse()
                .map_err(|error| D::Error::custom(format!("{error}, settled, any")))?,
        ),
    };
    Ok(Some(filter))
}
