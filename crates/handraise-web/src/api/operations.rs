//! For operators and tools: health and metrics.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use handraise::Status;
use handraise_inbox::{Query, StatusFilter, duration};
use serde::Serialize;
use utoipa::ToSchema;

use crate::access::Caller;
use crate::app::AppState;
use crate::metrics::Report;
use crate::problem::Problem;

/// What a healthy server says.
#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    /// It is always `ok`.
    status: &'static str,
}

/// Check health
///
/// Fails with 503 within five seconds if the database is away, the disk is full, or a suspended
/// process holds SQLite's lock.
#[utoipa::path(
    get, path = "/healthz", tag = "Operations", security(()),
    responses((status = 200, description = "The server can write to its inbox.", body = Health)),
)]
pub(super) async fn health(State(state): State<AppState>) -> Result<Json<Health>, Problem> {
    state
        .inbox
        .check_writable()
        .await
        .map_err(Problem::unavailable)?;
    Ok(Json(Health { status: "ok" }))
}

/// Read metrics
///
/// Gives figures for Prometheus. The first two cover the requests that the token can read, so use a
/// person token for the whole inbox. The others are this server's own.
///
/// | Metric | Holds |
/// |---|---|
/// | `handraise_requests{status}` | the number of requests with each status |
/// | `handraise_oldest_pending_seconds` | the age of the oldest pending request; alert on this |
/// | `handraise_connections` | the connections that are open now |
/// | `handraise_long_polls` | the calls that wait for a result now |
/// | `handraise_event_streams` | the streams of events and of presence that are open now |
/// | `handraise_http_responses_total{route,status}` | the responses sent since the server started |
#[utoipa::path(
    get, path = "/metrics", tag = "Operations",
    responses((status = 200, description = "The figures, in Prometheus's text format.", body = String, content_type = "text/plain")),
)]
pub(super) async fn metrics(
    State(state): State<AppState>,
    caller: Caller,
) -> Result<impl IntoResponse, Problem> {
    let mut counts = Vec::new();
    for &status in Status::ALL {
        let mut query = Query::all();
        query.status = StatusFilter::Is(status);
        counts.push((
            format!("{{status=\"{status}\"}}"),
            caller.inbox.count(&query).await?,
        ));
    }
    let mut query = Query::pending();
    query.limit = 1;
    let oldest = caller.inbox.summaries(&query).await?.requests.pop();
    let age = oldest.map_or(0, |oldest| {
        duration::between(oldest.asked_at, caller.inbox.now()).as_secs()
    });

    let mut report = Report::default();
    report.family("requests", "gauge", "Requests in the inbox.", counts);
    report.gauge(
        "oldest_pending_seconds",
        "The age of the oldest pending request.",
        age,
    );
    state.metrics.report(&mut report);
    let media_type = "text/plain; version=0.0.4; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, media_type)], report.0))
}
