//! For operators and tools: health, metrics and the spec.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use handraise::Status;
use handraise_inbox::{Query, StatusFilter};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use crate::access::Caller;
use crate::app::AppState;
use crate::metrics::Report;
use crate::problem::Problem;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(metrics))
}

pub(super) fn open_routes() -> Routes {
    Routes::new().routes(routes!(health))
}

#[derive(Serialize, ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
}

/// Check health
#[utoipa::path(
    get, path = "/healthz", tag = "Operations", security(()),
    responses((status = 200, description = "The server can read its inbox.", body = Health)),
)]
async fn health(State(state): State<AppState>) -> Result<Json<Health>, Problem> {
    state
        .inbox
        .list(&oldest_pending())
        .await
        .map_err(Problem::unavailable)?;
    Ok(Json(Health { status: "ok" }))
}

/// Read metrics
///
/// The figures on requests cover those that the token can read.
#[utoipa::path(
    get, path = "/metrics", tag = "Operations",
    responses((status = 200, description = "Prometheus's text format.", body = String, content_type = "text/plain")),
)]
async fn metrics(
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
    let oldest = caller.inbox.list(&oldest_pending()).await?.requests.pop();
    let age = oldest.map_or(0, |record| {
        caller.inbox.now().duration_since(record.asked_at).as_secs()
    });

    let mut report = Report::default();
    report.family("requests", "gauge", "Requests in the inbox.", counts);
    report.gauge(
        "oldest_pending_seconds",
        "The age of the oldest pending request.",
        age.max(0),
    );
    state.metrics.report(&mut report);
    let media_type = "text/plain; version=0.0.4; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, media_type)], report.0))
}

fn oldest_pending() -> Query {
    let mut query = Query::pending();
    query.limit = 1;
    query
}
