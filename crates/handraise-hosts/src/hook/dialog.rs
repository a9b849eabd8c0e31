//! A host's own dialog, with a request in the inbox beside it or in its place. The first answer wins.
//!
//! When a person answers in both places within a moment, the host takes the answer that reaches it
//! first. Claude Code reports which that was, and the request is then marked as superseded. Codex
//! and opencode do not, so a request can read as collected although the dialog was just ahead.

use std::fs;
use std::future::pending;
use std::time::Duration;

use handraise::text::without_half_pairs;
use handraise::{Call, Kind, Status, Via};
use handraise_inbox::Error::{NotFound, Settled};
use handraise_inbox::{Inbox, Record};
use serde_json::Value;

use super::codec::{has_remarks, with_files};
use super::conversation::{Dialog, Stage};
use super::filing::Filed;
use super::{DialogSign, Ending, Engine, HookProcess, Instruction, Place, Stop, Subject};
use super::{promptly, until};
use crate::error::Result;

/// A host may never say that a dialog which is out of our reach has gone.
const NOTICE_LASTS: Duration = Duration::from_hours(12);

impl<P: HookProcess> Engine<'_, P> {
    /// Files the stop, and resolves it if the inbox settles it first.
    pub(super) async fn ask(&self, place: Place, stop: &Stop) -> Result<()> {
        let ending = self.process.ending()?;
        // It is a task of its own so that it sees the dialog even while a slow inbox is opened.
        let answered_in_dialog = tokio::spawn(dialog_gone(stop.sign.clone()));
        let Some(filed) = self.file_stop(stop, None).await? else {
            return Ok(());
        };
        let is_reported = self.codec.reports_responses();
        tokio::select! {
            record = self.settlement(&filed, place) => return self.resolve(stop, place, &filed, &record?).await,
            ending = ending => match ending {
                // A resumed conversation can still collect the answer to its question.
                Ending::HostGone if is_reported && !stop.needs_permission => return Ok(()),
                _ => {}
            },
            _ = answered_in_dialog => {}
        }
        promptly(self.close_dialog(&filed.id)).await
    }

    /// Files a call that only tells of a dialog, which the host shows once this hook has ended.
    pub(super) async fn tell_of(&self, stop: &Stop) -> Result<()> {
        match self.file_stop(stop, Some(NOTICE_LASTS)).await? {
            // Without an asker, surfaces would say that nobody waits.
            Some(filed) => self.process.start_apart(&["wait", &filed.id]),
            None => Ok(()),
        }
    }

    /// Files the stop, unless it is one to leave to the host. One of over 1 MiB is too large for a
    /// call, so it fails here and stays in the host's dialog.
    async fn file_stop(
        &self,
        stop: &Stop,
        expire_after: Option<Duration>,
    ) -> Result<Option<Filed>> {
        if stop.needs_permission && !self.process.takes_approvals()? {
            return Ok(None);
        }
        // What is typed into such a host's dialog is reported to us, and kept in the conversation's file.
        if self.codec.reports_responses()
            && Call::from_value(stop.call.clone()).is_ok_and(|call| call.request.has_secret())
        {
            return Ok(None);
        }
        self.file(stop, expire_after).await.map(Some)
    }

    async fn resolve(
        &self,
        stop: &Stop,
        place: Place,
        filed: &Filed,
        record: &Record,
    ) -> Result<()> {
        let record = &self
            .unpacked(&filed.inbox, record, stop.takes_secrets)
            .await;
        if !self.is_still_open(record) {
            return Ok(());
        }
        let is_reported = self.codec.reports_responses();
        let instruction = match record.status() {
            // Nothing else ever lets an action run.
            _ if record.result.is_approved() => {
                self.keep_note(record)?;
                Some(Instruction::Allow(stop.always_chosen_in(record)))
            }
            Status::Answered | Status::Declined if stop.needs_permission => {
                Some(Instruction::Deny(record))
            }
            // No person has decided, so it is left to the host's own dialog.
            _ if stop.needs_permission => None,
            Status::Withdrawn if place == Place::Instead => None,
            _ => Some(Instruction::Answer(record)),
        };
        let awaits_report = is_reported && instruction.is_some();
        instruction.map_or(Ok(()), |it| self.instruct(it))?;
        // An answer may still lose to the dialog, so it is collected only when that has closed. A
        // command may run for an hour before that is reported, so a verdict does not wait for it.
        if !awaits_report || stop.needs_permission || record.status() != Status::Answered {
            collect_unless_secret(&filed.inbox, record).await?;
        }
        if !awaits_report {
            self.forget_dialog(&filed.id);
        }
        Ok(())
    }

    /// Keeps what the person wrote beside an Allow, for a later hook to give to the model. A note
    /// for a subagent goes to the main conversation.
    fn keep_note(&self, record: &Record) -> Result<()> {
        if !has_remarks(record) {
            return Ok(());
        }
        let words = with_files(record.result.reason().map(str::to_owned), record);
        let (id, subject) = (record.id(), record.subject());
        let note = format!("On handraise request {id} ({subject}), the user added: {words}");
        self.conversation.update(|now| now.notes.push(note.clone()))
    }

    pub(super) async fn close_dialogs(&self, is_over: impl Fn(&Dialog) -> bool) -> Result<()> {
        for dialog in self.conversation.read().dialogs {
            if is_over(&dialog) {
                self.close_dialog(&dialog.id).await?;
            }
        }
        Ok(())
    }

    /// Makes the record say what the model really got. If the inbox cannot be reached, a later
    /// hook does. It gives a warning if what a person did in the inbox did not reach the model.
    pub(super) async fn reconcile(
        &self,
        subject: &Subject,
        response: &Value,
    ) -> Result<Option<String>> {
        let closed = self.conversation.update(|now| {
            let dialog = now.dialogs.iter_mut().rfind(|dialog| {
                dialog.subject == *subject && !matches!(dialog.stage, Stage::Responded(_))
            })?;
            dialog.stage = Stage::Responded(response.clone());
            Some(dialog.id.clone())
        })?;
        match closed {
            Some(id) => self.store_response(&id, response).await,
            None => Ok(None),
        }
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
                // The response names the paths of the answer's files, so the record must too.
                let record = self.unpacked(&inbox, &record?, false).await;
                let loss = self.settle(&inbox, &record, response).await?;
                collect_unless_secret(&inbox, &record).await?;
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
        // Nothing proves who sat at the host's dialog, so under a rule its answer is no vote.
        let counts = inbox.can_answer() && record.rule.is_none();
        let answer = (self.codec.answer_in(record, response)).filter(|_| counts);
        let settling = match &answer {
            _ if record.status().is_settled() => Err(Settled(Box::new(record.clone()))),
            // The host's settings or another hook may have allowed an action, so no person's consent is recorded.
            Some(answer) if record.request.kind != Kind::Approval => {
                inbox.answer(id, answer, &person).await
            }
            _ => inbox.withdraw(id).await,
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
        is_from_an_earlier_try || self.codec.carries(response, record)
    }

    /// A dialog that stays after a failure is closed again at the end of the turn.
    fn forget_dialog(&self, id: &str) {
        let _ = (self.conversation).update(|now| now.dialogs.retain(|dialog| dialog.id != id));
    }
}

/// Collecting wipes a secret, so one that the host was not given stays for the model's `wait`.
async fn collect_unless_secret(inbox: &Inbox, given: &Record) -> Result<()> {
    if !given.result.lacks_secrets() {
        inbox.collect(given.id()).await?;
    }
    Ok(())
}

/// Waits until the host has shown a dialog, and then shows none. Without a sign it waits for ever.
async fn dialog_gone(sign: Option<DialogSign>) {
    let Some(DialogSign { file, shows_dialog }) = sign else {
        return pending().await;
    };
    let is_shown = || {
        Some(shows_dialog(
            &serde_json::from_str(&without_half_pairs(&fs::read_to_string(&file).ok()?)).ok()?,
        ))
    };
    until(|| is_shown() == Some(true)).await;
    // One look may fall into the gap between the dialog before and this one.
    let mut was_gone = false;
    until(|| std::mem::replace(&mut was_gone, is_shown() == Some(false)) && was_gone).await;
}
