//! The host's own dialog, as one more surface.
//!
//! Until 2025-11-25 it is a request to the host, which stays open across calls and is cancelled
//! when another surface wins. From 2026-07-28 it is a result, and the host calls again with the
//! reply.

use handraise_inbox::{Inbox, Record, Surface, duration};
use jiff::Timestamp;
use rmcp::model::{
    CallToolRequestParams, ClientResult, ElicitRequest, ElicitResult, InputRequest,
    InputRequiredResult, ServerRequest,
};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};
use tokio_util::sync::CancellationToken;

use crate::connection::Connection;
use crate::decision::Decision;
use crate::form;
use crate::host::Host;

const INPUT_KEY: &str = "answer";

/// A dialog that was shown.
pub(crate) struct Shown {
    pub(crate) id: String,
    pub(crate) at: Timestamp,
}

/// Shows the dialog of a revision before 2026-07-28, and returns at once.
pub(crate) async fn open(
    connection: &Connection,
    record: &Record,
    host: &Host,
    peer: &Peer<RoleServer>,
) {
    let (inbox, person) = (connection.inbox.clone(), connection.person.clone());
    let request = ServerRequest::ElicitRequest(elicitation(record, host));
    let showing = inbox.show(Surface::Form(record.id().to_owned())).await;
    let shown = Shown::now(&inbox, record);
    let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options());
    let Ok(mut dialog) = sent.await else { return };
    connection.spawn(async move {
        let _showing = showing;
        tokio::select! {
            biased;
            reply = &mut dialog.rx => {
                let open_for = duration::between(shown.at, inbox.now());
                if let Ok(Ok(ClientResult::ElicitResult(reply))) = reply
                    && let Some(decision) = Decision::read(reply, open_for)
                    && let Err(error) = decision.store(&inbox, &shown.id, &person).await
                {
                    tracing::warn!("the reply in the host's dialog was not stored: {error}");
                }
            }
            Ok(settled) = inbox.settled(&shown.id) => {
                let reason = format!("request {} is {}", settled.id(), settled.status());
                let _ = dialog.cancel(Some(reason)).await;
            }
        }
    });
}

/// The result that makes a host on 2026-07-28 show its dialog. The request counts as shown until
/// `closed` is cancelled.
pub(crate) async fn require_input(
    inbox: &Inbox,
    record: &Record,
    host: &Host,
    closed: CancellationToken,
) -> InputRequiredResult {
    let showing = inbox.show(Surface::Form(record.id().to_owned())).await;
    let shown = Shown::now(inbox, record);
    // The state is not sealed: a host that would forge it could as well forge the reply.
    let state = format!("{} {}", shown.id, shown.at);
    let inbox = inbox.clone();
    tokio::spawn(async move {
        let _showing = showing;
        closed.run_until_cancelled(inbox.settled(&shown.id)).await;
    });
    let input = InputRequest::Elicitation(elicitation(record, host));
    InputRequiredResult::new(Some([(INPUT_KEY.to_owned(), input)].into()), Some(state))
}

/// The dialog that a call comes back from, and the reply if it can be read.
pub(crate) fn returning(call: &CallToolRequestParams) -> Option<(Shown, Option<ElicitResult>)> {
    let (id, at) = call.request_state.as_ref()?.split_once(' ')?;
    let shown = Shown {
        id: id.to_owned(),
        at: at.parse().ok()?,
    };
    let reply = call
        .input_responses
        .as_ref()
        .and_then(|all| all.get(INPUT_KEY));
    let reply = reply.and_then(|reply| serde_json::from_value(reply.clone()).ok());
    Some((shown, reply))
}

fn elicitation(record: &Record, host: &Host) -> ElicitRequest {
    ElicitRequest::new(form::build(record.id(), &record.request, host))
}

impl Shown {
    fn now(inbox: &Inbox, record: &Record) -> Self {
        Self {
            id: record.id().to_owned(),
            at: inbox.now(),
        }
    }
}
