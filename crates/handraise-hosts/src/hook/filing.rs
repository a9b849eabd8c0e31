//! The request that stands for a stop, from when it is filed until it is settled.

use std::time::Duration;

use handraise::{Call, HostStop};
use handraise_inbox::Error::Settled;
use handraise_inbox::{Guard, Inbox, Join, NewRequest, Record, Session, Surface};
use serde_json::json;

use super::conversation::{Dialog, Stage};
use super::{Engine, HookProcess, Place, Stop, promptly, until};
use crate::error::{Error, Result};

/// A request that this process has filed, and is the asker of.
pub(super) struct Filed {
    pub(super) id: String,
    pub(super) inbox: Inbox,
    session: Session,
    /// No browser tab is opened for it: at the desk the host shows it, and else nobody is there.
    _shown: Option<Guard>,
}

impl<P: HookProcess> Engine<'_, P> {
    /// Stores the request, and notes it as a dialog of the conversation.
    pub(super) async fn file(&self, stop: &Stop, expire_after: Option<Duration>) -> Result<Filed> {
        let mut call = stop.call.clone();
        call["hostStop"] = json!(match self.away.is_on() {
            true => HostStop::Away,
            false => HostStop::Desk,
        });
        let call = Call::from_value(call).map_err(|why| Error::Other(why.problem()))?;
        let mut request = NewRequest::new(call, self.asker());
        (request.join, request.expire_after) = (Join::Never, expire_after);
        let (inbox, session, id) = promptly(async {
            let inbox = self.process.inbox().await?;
            let session = inbox.session();
            let id = session.ask(request).await?.record.result.id;
            Ok((inbox, session, id))
        })
        .await?;

        let dialog = Dialog {
            id: id.clone(),
            subject: stop.subject.clone(),
            stage: Stage::Open,
            outlasts_turn: stop.outlasts_turn,
        };
        if let Err(error) = (self.conversation).update(|now| now.dialogs.push(dialog.clone())) {
            // Nothing would settle the request when the dialog wins.
            self.close_dialog(&id).await?;
            return Err(error);
        }
        Ok(Filed {
            _shown: inbox.show(Surface::Form(id.clone())).await.ok(),
            id,
            inbox,
            session,
        })
    }

    /// Waits until the request is settled. One that waits in a dialog's place is withdrawn when the
    /// person is back, unless they have just answered it.
    pub(super) async fn settlement(&self, filed: &Filed, place: Place) -> Result<Record> {
        tokio::select! {
            record = filed.session.wait(&filed.id, None) => Ok(record?),
            () = until(|| !self.away.is_on()), if place == Place::Instead => promptly(async {
                match filed.inbox.withdraw(&filed.id).await {
                    Err(Settled(first)) => Ok(*first),
                    withdrawn => Ok(withdrawn?),
                }
            }).await,
        }
    }

    /// A settled request with its files saved, and with its secrets only for a host that takes them.
    /// Whatever it lacks, after a failure too, the model is sent to `wait` for.
    pub(super) async fn unpacked(
        &self,
        inbox: &Inbox,
        record: &Record,
        takes_secrets: bool,
    ) -> Record {
        if record.result.lacks_secrets() && !takes_secrets {
            return record.clone();
        }
        let unpack = async {
            let mut whole = record.clone();
            inbox.unpack(&mut whole).await?;
            let saved = self.tray.for_program(&whole.request, &mut whole.result);
            saved.map_err(|error| Error::Other(error.to_string()))?;
            Ok(whole)
        };
        (promptly(unpack).await).unwrap_or_else(|error| {
            self.process.warn(&format!("error: {error}"));
            record.clone()
        })
    }

    /// Whether no other hook has closed the request's dialog, so that its result is ours to give.
    pub(super) fn is_still_open(&self, record: &Record) -> bool {
        !record.collected && self.conversation.read().stage(record.id()) == Some(&Stage::Open)
    }
}
