//! A result on its way to an asker: waiting for it, and handing it over.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt as _, stream};
use handraise::{Dialect, Request};
use handraise_inbox::{Inbox, Record, Session};
use tokio::time::sleep;

use crate::access::Caller;
use crate::app::AppState;
use crate::problem::{Code, Problem};

/// A result that is ready to send. A long poll keeps this and not the record, which holds its call
/// twice, however large that is.
pub(super) struct Handover {
    id: String,
    dialect: Option<Dialect>,
    json: Box<[u8]>,
    is_settled: bool,
    is_collected: bool,
}

/// Waits for a pending request to settle. None if the time runs out or the server is stopping.
pub(super) async fn long_poll(
    state: &AppState,
    caller: &Caller,
    session: &Session,
    handover: &Handover,
    wait: Option<Duration>,
) -> Result<Option<Handover>, Problem> {
    let Some(wait) = wait.filter(|wait| !wait.is_zero() && !handover.is_settled) else {
        return Ok(None);
    };
    let _waiting = state.metrics.long_polls.hold();
    let record = tokio::select! {
        biased;
        record = session.wait(&handover.id, None) => Box::new(record?),
        () = sleep(wait.min(state.options.limits.longest_wait)) => return Ok(None),
        () = state.stopping.cancelled() => return Ok(None),
    };
    Box::pin(caller.check_again(state)).await?;
    let settled = Box::pin(Handover::of(caller, *record, handover.dialect));
    settled.await.map(Some)
}

/// A dialect is for a model, which gets a secret only as a file on its own machine.
pub(super) fn check_way_for_secrets(
    caller: &Caller,
    request: &Request,
    dialect: Option<Dialect>,
) -> Result<(), Problem> {
    if dialect.is_none() || !request.has_secret() || caller.disk().is_some() {
        return Ok(());
    }
    let detail = "a server has no safe way to hand a secret to a model, whom `dialect` is for: \
        ask the person to put it in a file or a variable, and to say where. A program gets a secret by leaving `dialect` out";
    Err(Problem::new(Code::Invalid, detail))
}

impl Handover {
    /// The result as `caller` gets it, which for its asker is with its secrets.
    pub(super) async fn of(
        caller: &Caller,
        mut record: Record,
        dialect: Option<Dialect>,
    ) -> Result<Self, Problem> {
        check_way_for_secrets(caller, &record.request, dialect)?;
        match caller.disk() {
            Some(disk) => disk.unpack(&caller.inbox, &mut record, dialect).await?,
            None => caller.inbox.reveal(&mut record).await?,
        }
        let json = serde_json::to_vec(&record.result_in(dialect));
        Ok(Self {
            id: record.id().to_owned(),
            dialect,
            json: json.expect("a result has string keys alone").into(),
            is_settled: record.status().is_settled(),
            is_collected: record.collected,
        })
    }

    /// Sends the result, then collects it and ends the session, and only then sends the last byte.
    ///
    /// So a result that never left stays uncollected, and a client that has read the whole response
    /// finds it collected, and finds no earlier asker in the way when it repeats its call.
    pub(super) fn send(self, inbox: Inbox, session: Session, collects: bool) -> Response {
        let headers = [
            (header::CONTENT_TYPE, "application/json".to_owned()),
            (header::CONTENT_LENGTH, (self.json.len() + 1).to_string()),
        ];
        let to_collect = (collects && self.is_settled && !self.is_collected).then_some(self.id);
        let last_byte = async move {
            if let Some(id) = to_collect
                && let Err(error) = inbox.collect(&id).await
            {
                tracing::warn!("cannot mark request {id} as collected: {error}");
            }
            session.close().await;
            b"\n".to_vec()
        };
        let chunks = stream::iter([self.json.into_vec()]).chain(stream::once(last_byte));
        (headers, Body::from_stream(chunks.map(Ok::<_, Infallible>))).into_response()
    }
}
