//! The host's own dialog, as one more surface.
//!
//! Until 2025-11-25 it is a request to the host, which stays open across calls and is cancelled
//! when another surface wins. From 2026-07-28 it is a result, and the host calls again with the
//! reply.

use handraise_inbox::{Inbox, Surface, duration};
use jiff::Timestamp;
use rmcp::model::{
    CallToolRequestParams, ClientResult, ElicitRequest, ElicitResult, InputRequest,
    InputRequiredResult, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestHandle};
use rmcp::{Peer, RoleServer};
use tokio_util::sync::CancellationToken;

use crate::connection::Connection;
use crate::decision::Decision;
use crate::form::Form;
use crate::host::Host;

const INPUT_KEY: &str = "answer";

/// A dialog that was shown.
pub(crate) struct Shown {
    pub(crate) id: String,
    pub(crate) at: Timestamp,
}

/// Shows the dialog of a revision before 2026-07-28, and returns at once. After a mistake it is
/// shown again.
pub(crate) async fn open(
    connection: &Connection,
    form: Form,
    host: &Host,
    peer: &Peer<RoleServer>,
) {
    let (inbox, person) = (connection.inbox.clone(), connection.person.clone());
    let (id, host, peer) = (form.id.clone(), host.clone(), peer.clone());
    let showing = inbox.show(Surface::Form(id.clone())).await;
    let mut dialog = Sent::new(&inbox, &form, &host, &peer).await;
    connection.spawn(async move {
        let _showing = showing;
        while let Some(sent) = dialog.take()
            && let Some(decision) = sent.decision(&inbox).await
        {
            match decision.store(&inbox, &id, &person).await {
                Ok(Some(mistake)) => {
                    dialog = Sent::new(&inbox, &Form::after(&id, mistake), &host, &peer).await;
                }
                Ok(None) => {}
                Err(error) => {
                    tracing::warn!("the reply in the host's dialog was not stored: {error}")
                }
            }
        }
    });
}

/// A dialog that was sent to the host as a request.
struct Sent {
    shown: Shown,
    request: RequestHandle<RoleServer>,
}

impl Sent {
    async fn new(inbox: &Inbox, form: &Form, host: &Host, peer: &Peer<RoleServer>) -> Option<Self> {
        let shown = Shown::now(inbox, form);
        let request = ServerRequest::ElicitRequest(ElicitRequest::new(form.build(host)));
        let request = peer.send_cancellable_request(request, PeerRequestOptions::no_options());
        Some(Self {
            shown,
            request: request.await.ok()?,
        })
    }

    /// Waits for the person, and closes the dialog if another surface is first.
    async fn decision(mut self, inbox: &Inbox) -> Option<Decision> {
        tokio::select! {
            biased;
            reply = &mut self.request.rx => match reply {
                Ok(Ok(ClientResult::ElicitResult(reply))) => {
                    Decision::read(reply, duration::between(self.shown.at, inbox.now()))
                }
                _ => None,
            },
            Ok(settled) = inbox.settled(&self.shown.id) => {
                let reason = format!("request {} is {}", settled.id(), settled.status());
                let _ = self.request.cancel(Some(reason)).await;
                None
            }
        }
    }
}

/// The result that makes a host on 2026-07-28 show its dialog. The request counts as shown until
/// `closed` is cancelled.
pub(crate) async fn require_input(
    inbox: &Inbox,
    form: &Form,
    host: &Host,
    closed: CancellationToken,
) -> InputRequiredResult {
    let showing = inbox.show(Surface::Form(form.id.clone())).await;
    let shown = Shown::now(inbox, form);
    // The state is not sealed: a host that would forge it could as well forge the reply.
    let state = format!("{} {}", shown.id, shown.at);
    let inbox = inbox.clone();
    tokio::spawn(async move {
        let _showing = showing;
        closed.run_until_cancelled(inbox.settled(&shown.id)).await;
    });
    let input = InputRequest::Elicitation(ElicitRequest::new(form.build(host)));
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

impl Shown {
    fn now(inbox: &Inbox, form: &Form) -> Self {
        Self {
            id: form.id.clone(),
            at: inbox.now(),
        }
    }
}
