//! The test question, which takes the same way to the phone as an agent's will.

use anyhow::{Result, bail};
use handraise::{Call, Via};
use handraise_inbox::{Asker, Join, NewRequest, Surface};
use serde_json::json;

use super::Walk;
use crate::output;

impl Walk<'_> {
    /// Asks, lets `lead_there` tell the person where to look, and waits for an answer `via` there.
    pub(super) async fn test(
        &mut self,
        via: Via,
        lead_there: impl AsyncFnOnce(&str) -> Result<()>,
    ) -> Result<()> {
        let inbox = self.context.inbox().await?;
        // With the time in it, no remembered answer can stand in for the phone.
        let now = inbox.now();
        let call = Call::from_value(json!({
            "question": "Tea or coffee?",
            "context": format!("A test from `handraise setup phone`, at {now:.0}. Any answer will do."),
            "options": ["Tea", "Coffee"],
        }))?;
        let mut asker = Asker::new("setup");
        (asker.project, asker.machine) = ("phone".to_owned(), crate::asker::machine());
        let mut new = NewRequest::new(call, asker);
        new.join = Join::Never;
        // This ends it even if the process is killed outright.
        new.expire_after = self
            .args
            .timeout
            .checked_add(std::time::Duration::from_mins(1));
        let session = inbox.session();
        let record = session.ask(new).await?.record;
        self.question = Some(record.id().to_owned());
        // This machine's browser opens on a question that nothing here shows.
        let _shown = inbox.show(Surface::Form(record.id().to_owned())).await?;

        if let Some(tally) = record.tally(inbox.now()) {
            output::print(&format!("A rule covers the test question too: {tally}"))?;
        }
        lead_there(record.id()).await?;
        let waiting = session.wait(record.id(), None);
        let result = (self.await_phone("no answer came", waiting).await??).result;
        self.question = None;
        inbox.collect(&result.id).await?;
        let outcome = result.outcome();
        if result.by.as_ref().is_none_or(|by| by.via != Some(via)) {
            bail!("the test question was {outcome}, so the phone is still untested");
        }
        let said = result.summary();
        let colon = if said.is_empty() { "" } else { ": " };
        output::print(&format!(
            "\nIt works. The test question was {outcome}{colon}{said}"
        ))
    }

    pub(super) async fn withdraw_question(&mut self) {
        let Some(id) = self.question.take() else {
            return;
        };
        let withdrawn = async { anyhow::Ok(self.context.inbox().await?.withdraw(&id).await?) };
        output::tell(&match withdrawn.await {
            Ok(_) => {
                "The test question was withdrawn. `handraise doctor` checks its way to the phone."
                    .to_owned()
            }
            Err(error) => format!("The test question was not withdrawn: {error:#}"),
        });
    }
}
