//! Keeps a turn from ending while one of its requests is pending.

use std::cell::Cell;
use std::process;
use std::time::Duration;

use futures_util::future::select_all;
use handraise_inbox::Error::Unavailable;
use handraise_inbox::Record;
use tokio::time::sleep;

use super::conversation::ConversationFile;
use super::{Engine, HookProcess, Instruction, promptly};
use crate::error::{Error, Result};

/// This is soon enough for a person who has typed a message, and rare enough for a wait of days.
const LOOK_FOR_RELEASE: Duration = Duration::from_millis(500);
const BETWEEN_TRIES: Duration = Duration::from_secs(1);

impl<P: HookProcess> Engine<'_, P> {
    /// Waits while a request is pending, then sends the model to collect its result. Each request
    /// does that once, so a model that does not listen can still stop.
    pub(super) async fn hold_turn(&self) -> Result<()> {
        let ending = self.process.ending()?;
        let hold = TurnHold {
            conversation: &self.conversation,
            is_taken: Cell::new(false),
        };
        let released = async {
            while !hold.is_lost() {
                sleep(LOOK_FOR_RELEASE).await;
            }
        };
        tokio::select! {
            done = self.wake_on_news(&hold) => done,
            () = released => Ok(()),
            _ = ending => promptly(self.mark_stopped()).await,
        }
    }

    /// What the person types is queued until the hook that holds the turn has ended, so this ends it.
    pub(super) async fn make_way(&self) -> Result<()> {
        self.conversation.update(|now| now.held_by = None)?;
        self.remind().await
    }

    async fn wake_on_news(&self, hold: &TurnHold<'_>) -> Result<()> {
        loop {
            let mut open = self.left_open(hold).await?;
            if hold.is_lost() {
                return Ok(());
            }
            if let Some(text) = self.news(&open, |awaited| &mut awaited.woken)? {
                return self.instruct(Instruction::GoOn(text));
            }
            open.retain(|record| !record.status().is_settled());
            if open.is_empty() {
                return Ok(());
            }
            hold.take()?;
            let session = self.process.inbox().await?.session();
            let waits = open
                .iter()
                .map(|record| Box::pin(session.wait(record.id(), None)));
            select_all(waits).await.0?;
        }
    }

    /// The requests that the turn leaves uncollected. This outlasts an outage only if one was
    /// pending when last seen.
    async fn left_open(&self, hold: &TurnHold<'_>) -> Result<Vec<Record>> {
        let look = async || {
            // A dialog does not outlive its turn.
            for dialog in self.conversation.read().dialogs {
                self.close_dialog(&dialog.id).await?;
            }
            self.uncollected().await
        };
        if self.conversation.read().pending().is_empty() {
            return promptly(look()).await;
        }
        hold.take()?;
        loop {
            match look().await {
                Err(Error::Inbox(Unavailable(_))) => sleep(BETWEEN_TRIES).await,
                done => return done,
            }
        }
    }

    async fn mark_stopped(&self) -> Result<()> {
        for id in self.conversation.read().pending() {
            self.process.inbox().await?.mark_stopped(&id).await?;
        }
        Ok(())
    }
}

/// This process's claim to hold the turn. It is lost when the person types, or a later hook takes it.
struct TurnHold<'a> {
    conversation: &'a ConversationFile,
    is_taken: Cell<bool>,
}

impl TurnHold<'_> {
    /// Only the first call takes it, so that a release is seen whenever it comes.
    fn take(&self) -> Result<()> {
        match self.is_taken.replace(true) {
            true => Ok(()),
            false => (self.conversation).update(|now| now.held_by = Some(process::id())),
        }
    }

    fn is_lost(&self) -> bool {
        self.is_taken.get() && self.conversation.read().held_by != Some(process::id())
    }
}

impl Drop for TurnHold<'_> {
    fn drop(&mut self) {
        // A claim that stays behind is taken over by the next hook.
        let _ = (self.conversation).update(|now| now.held_by.take_if(|id| *id == process::id()));
    }
}
