//! A host's own dialog, with a request in the inbox beside it. The first answer wins.

use handraise::text::printable_line;
use handraise::{Call, Status, Via};
use handraise_inbox::Error::{NotFound, Settled};
use handraise_inbox::{Inbox, Join, NewRequest, Record, Surface};
use serde_json::Value;

use super::codec::Subject;
use super::conversation::{Dialog, Stage};
use super::{Ending, Engine, HookProcess, Instruction};
use crate::error::Result;

impl<P: HookProcess> Engine<'_, P> {
    /// Files the dialog's call, and resolves the dialog if the inbox settles it first.
    pub(super) async fn ask(&self, subject: &Subject, call: &Call) -> Result<()> {
        let ending = self.process.ending()?;
        let mut request = NewRequest::new(call.clone(), self.asker());
        request.join = Join::Never;
        let inbox = self.process.inbox().await?;
        let session = inbox.session();
        let asked = session.ask(request).await?.record;
        let id = asked.id();
        let dialog = Dialog {
            id: id.to_owned(),
            subject: subject.clone(),
            stage: Stage::Open,
        };
        if let Err(error) = self
            .conversation
            .update(|now| now.dialogs.push(dialog.clone()))
        {
            // Nothing would settle the request when the dialog wins.
            self.close_dialog(id).await?;
            return Err(error);
        }
        let _shown = inbox.show(Surface::Form(id.to_owned())).await;

        let record = tokio::select! {
            record = session.wait(id, None) => record?,
            ending = ending => return match ending {
                Ending::Interrupted => self.close_dialog(id).await,
                Ending::HostGone => Ok(()),
            },
        };
        if record.collected || self.conversation.read().stage(id) != Some(&Stage::Open) {
            return Ok(());
        }
        self.instruct(Instruction::Resolve(&record))?;
        // An answer may still lose to the dialog, so it is collected only when that has closed.
        if record.status() != Status::Answered {
            inbox.collect(id).await?;
        }
        Ok(())
    }

    /// Makes the record say what the model really got. If the inbox cannot be reached, a later
    /// hook does.
    pub(super) async fn reconcile(&self, subject: &Subject, response: &Value) -> Result<()> {
        let closed = self.conversation.update(|now| {
            let dialog = now.dialogs.iter_mut().rfind(|dialog| {
                dialog.subject == *subject && !matches!(dialog.stage, Stage::Responded(_))
            })?;
            dialog.stage = Stage::Responded(response.clone());
            Some(dialog.id.clone())
        })?;
        if let Some(id) = closed
            && let Some(loss) = self.store_response(&id, response).await?
        {
            self.instruct(Instruction::Warn(printable_line(&loss)))?;
        }
        Ok(())
    }

    /// Settles a request whose dialog is gone: with the response that was kept, or else by
    /// withdrawing it. An answer that came before a withdrawal stays uncollected.
    pub(super) async fn close_dialog(&self, id: &str) -> Result<()> {
        if let Some(Stage::Responded(response)) = self.conversation.read().stage(id) {
            // The reply to the host is for the event at hand, so it cannot carry this warning.
            if let Some(loss) = self.store_response(id, response).await? {
                self.process.warn(&loss);
            }
            return Ok(());
        }
        let inbox = self.process.inbox().await?;
        // The request must be withdrawn even if this cannot be written.
        let _ = self.conversation.update(|now| {
            let is_open = |dialog: &&mut Dialog| dialog.id == id && dialog.stage == Stage::Open;
            if let Some(dialog) = now.dialogs.iter_mut().find(is_open) {
                dialog.stage = Stage::Dismissed;
            }
        });
        match inbox.withdraw(id).await {
            Ok(_) => inbox.collect(id).await?,
            Err(Settled(_) | NotFound { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        self.forget_dialog(id);
        Ok(())
    }

    /// Gives a warning if what a person did in the inbox did not reach the model.
    async fn store_response(&self, id: &str, response: &Value) -> Result<Option<String>> {
        let inbox = self.process.inbox().await?;
        let loss = match inbox.get(id).await {
            Err(NotFound { .. }) => None,
            record => {
                let loss = self.settle(&inbox, &record?, response).await?;
                inbox.collect(id).await?;
                loss
            }
        };
        self.forget_dialog(id);
        Ok(loss)
    }

    async fn settle(
        &self,
        inbox: &Inbox,
        record: &Record,
        response: &Value,
    ) -> Result<Option<String>> {
        let (id, person) = (record.id(), self.process.person()?);
        let answer = (self.codec.answer_in(record, response)).filter(|_| inbox.can_answer());
        let settling = match &answer {
            _ if record.status().is_settled() => Err(Settled(Box::new(record.clone()))),
            Some(answer) => inbox.answer(id, answer, &person).await,
            None => inbox.withdraw(id).await,
        };
        let lost = match settling {
            Err(Settled(first)) if !self.was_delivered(&first, response) => first,
            Ok(_) | Err(Settled(_)) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        if let Some(winner) = &answer {
            inbox.supersede(id, winner, &person).await?;
        }
        let was_a_persons = matches!(lost.status(), Status::Answered | Status::Declined);
        let (lost, model) = (Settled(lost), self.codec.model_name());
        Ok(was_a_persons.then(|| {
            format!("handraise: {lost}, but this dialog was first, and {model} did not get that.")
        }))
    }

    /// Whether the settled result is what the model got in `response`.
    fn was_delivered(&self, record: &Record, response: &Value) -> bool {
        let by = record.result.by.as_ref();
        let is_from_an_earlier_try = by.is_some_and(|by| by.via == Some(Via::Host));
        is_from_an_earlier_try
            || record.status() == Status::Answered && self.codec.carries(response, record)
    }

    /// A dialog that stays after a failure is closed again at the end of the turn.
    fn forget_dialog(&self, id: &str) {
        let _ = (self.conversation).update(|now| now.dialogs.retain(|dialog| dialog.id != id));
    }
}
