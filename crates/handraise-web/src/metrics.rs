//! This server's own figures, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::{Display, Write as _};
use std::sync::{Arc, Mutex};

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;

use crate::app::AppState;
use crate::lock;

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) connections: Gauge,
    pub(crate) long_polls: Gauge,
    pub(crate) event_streams: Gauge,
    /// By route and status. Routes are templates, so there are few and they hold no ids.
    responses: Mutex<BTreeMap<(String, u16), u64>>,
}

/// Counts the holds on it that are alive.
#[derive(Default)]
pub(crate) struct Gauge(Arc<()>);

impl Gauge {
    pub(crate) fn hold(&self) -> impl Send + Sync + use<> {
        Arc::clone(&self.0)
    }

    fn value(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

#[derive(Default)]
pub(crate) struct Report(pub(crate) String);

impl Report {
    pub(crate) fn gauge(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, "gauge", help, [(String::new(), value)]);
    }

    /// Each sample is its labels, with their braces, and its value.
    pub(crate) fn family(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, impl Display)>,
    ) {
        let _ = writeln!(self.0, "# HELP handraise_{name} {help}");
        let _ = writeln!(self.0, "# TYPE handraise_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.0, "handraise_{name}{labels} {value}");
        }
    }
}

impl Metrics {
    pub(crate) fn report(&self, report: &mut Report) {
        for (name, help, gauge) in [
            ("connections", "Open connections.", &self.connections),
            ("long_polls", "Long polls that wait.", &self.long_polls),
            ("event_streams", "Open event streams.", &self.event_streams),
        ] {
            report.gauge(name, help, gauge.value());
        }
        let responses = lock(&self.responses);
        let samples = responses.iter().map(|((route, status), count)| {
            (format!("{{route={route:?},status=\"{status}\"}}"), count)
        });
        report.family(
            "http_responses_total",
            "counter",
            "Responses sent.",
            samples,
        );
    }
}

pub(crate) async fn count_response(
    State(state): State<AppState>,
    request: Request,
    next: Next,
) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = next.run(request).await;
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let key = (route.to_owned(), response.status().as_u16());
    *lock(&state.metrics.responses).entry(key).or_default() += 1;
    response
}
