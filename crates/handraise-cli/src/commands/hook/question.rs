//! Claude Code's own `AskUserQuestion`, in the inbox beside its native dialog.

use anyhow::{Context as _, Result};
use handraise::text::printable_line;
use handraise::{Call, Dialect, Status, Via};
use handraise_inbox::{Error, Inbox, Join, NewRequest, Record, Surface};
use serde_json::{Value, json};

use super::ending::{Ending, Endings};
use super::event::reply;
use super::marks::Mark;
use super::{Hook, native_answer};
use crate::output;

impl Hook<'_> {
    /// `PermissionRequest`: asks, and gives Claude Code the answer if the inbox has it first.
    pub(super) async fn ask(&self) -> Result<()> {
        let mut endings = Endings::listen()?;
        let call = Call::from_value(self.event.tool_input.clone())?;
        let folder = self
            .event
            .cwd
            .clone()
            .map_or_else(std::env::current_dir, Ok)?;
        let asker = crate::asker::in_folder(&folder, "claude-code", Some(&self.event.session_id));
        let mut request = NewRequest::new(call, asker);
        request.join = Join::Never;
        let inbox = self.context.inbox().await?;
        let session = inbox.session();
        let asked = session.ask(request).await?.record;
        let id = asked.id();
        if let Err(error) = self.marks.write(Mark::Dialog, id, self.questions()) {
            // Nothing would settle it when the native dialog wins.
            self.close_dialog(id).await?;
            return Err(error);
        }
        let _shown = inbox.show(Surface::Form(id.to_owned())).await;

        let record = tokio::select! {
            record = session.wait(id, None) => record?,
            ending = endings.next() => return match ending {
                Ending::Interrupted => self.close_dialog(id).await,
                Ending::HostGone => Ok(()),
            },
        };
        if record.collected || self.marks.has(Mark::Closed, id) {
            return Ok(());
        }
        let decide = |decision: Value| {
            reply(
                &json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}),
            )
        };
        if record.status() == Status::Answered {
            // It may still lose to the dialog, so `PostToolUse` collects it.
            decide(json!({"behavior": "allow", "updatedInput": updated_input(&record)?}))?;
        } else {
            decide(json!({"behavior": "deny", "message": record.result.next}))?;
            inbox.collect(id).await?;
        }
        Ok(())
    }

    /// `PostToolUse`: makes the record say what Claude really got. If the inbox cannot be reached,
    /// a later hook does.
    pub(super) async fn reconcile(&self) -> Result<()> {
        let Some(id) = self.latest_dialog() else {
            return Ok(());
        };
        let response = &self.event.tool_response;
        self.marks.set(Mark::Closed, &id)?;
        self.marks.write(Mark::Reply, &id, response)?;
        if let Some(loss) = self.record_reply(&id, response).await? {
            reply(&json!({"systemMessage": printable_line(&loss)}))?;
        }
        Ok(())
    }

    /// Settles a request whose dialog is gone: with the reply that was kept, or else by withdrawing
    /// it. An answer that came before a withdrawal stays uncollected.
    pub(super) async fn close_dialog(&self, id: &str) -> Result<()> {
        if let Some(response) = self.marks.read(Mark::Reply, id) {
            // Standard output is for the event at hand.
            if let Some(loss) = self.record_reply(id, &response).await? {
                output::tell(&loss);
            }
            return Ok(());
        }
        let inbox = self.context.inbox().await?;
        let _ = self.marks.set(Mark::Closed, id);
        match inbox.withdraw(id).await {
            Ok(_) => inbox.collect(id).await?,
            Err(Error::Settled(_) | Error::NotFound { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        self.marks.clear(Mark::Dialog, id);
        Ok(())
    }

    /// `PermissionRequest` has no id for its tool call, so the questions are all there is to go by.
    fn latest_dialog(&self) -> Option<String> {
        let is_same = |id: &String| {
            self.marks.read(Mark::Dialog, id).as_ref() == Some(self.questions())
                && !self.marks.has(Mark::Reply, id)
        };
        let same = self.marks.ids(Mark::Dialog).into_iter().filter(is_same);
        same.max_by_key(|id| self.marks.set_at(Mark::Dialog, id))
    }

    fn questions(&self) -> &Value {
        &self.event.tool_input["questions"]
    }

    /// Gives a warning if a person's reply in the inbox did not reach Claude.
    async fn record_reply(&self, id: &str, response: &Value) -> Result<Option<String>> {
        let inbox = self.context.inbox().await?;
        let loss = match inbox.get(id).await {
            Err(Error::NotFound { .. }) => None,
            record => {
                let loss = self.settle(&inbox, &record?, response).await?;
                inbox.collect(id).await?;
                loss
            }
        };
        self.marks.clear(Mark::Dialog, id);
        self.marks.clear(Mark::Reply, id);
        Ok(loss)
    }

    async fn settle(
        &self,
        inbox: &Inbox,
        record: &Record,
        response: &Value,
    ) -> Result<Option<String>> {
        let (id, person) = (record.id(), self.context.person(Via::Host)?);
        let answer = native_answer::read(record, response).filter(|_| inbox.can_answer());
        let settling = match &answer {
            _ if record.status().is_settled() => Err(Error::Settled(Box::new(record.clone()))),
            Some(answer) => inbox.answer(id, answer, &person).await,
            None => inbox.withdraw(id).await,
        };
        let lost = match settling {
            Err(Error::Settled(first)) if !was_delivered(&first, response) => first,
            Ok(_) | Err(Error::Settled(_)) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        if let Some(winner) = &answer {
            inbox.supersede(id, winner, &person).await?;
        }
        let was_a_persons = matches!(lost.status(), Status::Answered | Status::Declined);
        let lost = Error::Settled(lost);
        Ok(was_a_persons.then(|| {
            format!("handraise: {lost}, but this dialog was first, and Claude did not get that.")
        }))
    }
}

/// Whether the settled result is what Claude got in `response`.
fn was_delivered(record: &Record, response: &Value) -> bool {
    // An earlier try stored this very reply.
    if (record.result.by.as_ref()).is_some_and(|by| by.via == Some(Via::Host)) {
        return true;
    }
    let got = |response: &Value| {
        let answer = native_answer::read(record, response)?;
        record.request.check(&answer).ok()
    };
    let sent = updated_input(record)
        .ok()
        .filter(|_| record.status() == Status::Answered);
    sent.is_some_and(|sent| got(&sent) == got(response))
}

fn updated_input(record: &Record) -> Result<Value> {
    let rendered = Dialect::Claude.render(&record.to_call(), &record.result);
    serde_json::from_str(&rendered).context("the answer has no form that Claude Code takes")
}
