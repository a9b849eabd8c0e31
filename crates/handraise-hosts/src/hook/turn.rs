//! The end of a turn. The agent goes on when one of its requests is settled, or when a person who
//! is away replies to its last message.

use std::cell::{Cell, OnceCell};
use std::future::pending;
use std::process;
use std::time::Duration;

use futures_util::future::select_all;
use handraise::Status;
use handraise_inbox::Error::Unavailable;
use handraise_inbox::Record;
use tokio::time::sleep;

use super::conversation::{ConversationFile, Dialog};
use super::filing::Filed;
use super::{Engine, HookProcess, Instruction, Place, Stop, promptly, until};
use crate::error::{Error, Result};

const BETWEEN_TRIES: Duration = Duration::from_secs(1);
/// The subject under which the row of an ended turn counts among the conversation's dialogs.
const ROW: &str = "turn";

/// What one hook knows while it keeps a turn from ending.
struct Holding<'a> {
    blocks_host: bool,
    claim: TurnClaim<'a>,
    /// The request that shows the ended turn. A turn gets only one.
    row: OnceCell<Filed>,
}

impl<P: HookProcess> Engine<'_, P> {
    /// Waits while there may be a reason to go on. Each request makes the model go on only once,
    /// so one that does not listen can still stop.
    pub(super) async fn hold_turn(&self, blocks_host: bool) -> Result<()> {
        let ending = self.process.ending()?;
        let holding = Holding {
            blocks_host,
            claim: TurnClaim {
                conversation: &self.conversation,
                is_taken: Cell::new(false),
            },
            row: OnceCell::new(),
        };
        let held = tokio::select! {
            done = self.go_on_when_due(&holding) => done,
            () = until(|| holding.claim.is_lost() || self.codec.has_work_queued(self.sent)) => Ok(()),
            _ = ending => match holding.claim.is_lost() {
                true => Ok(()),
                false => promptly(self.mark_stopped()).await,
            },
        };
        match holding.row.get() {
            Some(row) if held.is_ok() => promptly(self.close_dialog(&row.id)).await,
            _ => held,
        }
    }

    /// What the person types is queued until the hook that holds the turn has ended, so this ends it.
    pub(super) async fn make_way(&self) -> Result<()> {
        self.conversation.update(|now| now.held_by = None)?;
        // A hook that was killed has left its row behind.
        promptly(self.close_dialogs(|dialog| dialog.subject == ROW)).await
    }

    pub(super) async fn break_off(&self) -> Result<()> {
        self.conversation.update(|now| now.held_by = None)?;
        promptly(self.close_dialogs(|_| true)).await
    }

    async fn go_on_when_due(&self, holding: &Holding<'_>) -> Result<()> {
        let Holding {
            blocks_host,
            claim,
            row,
        } = holding;
        let mut open_row = None;
        loop {
            let mut open = self.left_open(holding).await?;
            if claim.is_lost() {
                return Ok(());
            }
            if let Some(text) = self.news(&open, |awaited| &mut awaited.woken)? {
                return self.instruct(Instruction::GoOn(text));
            }
            open.retain(|record| !record.status().is_settled());

            let is_away = self.away.is_on();
            if is_away
                && row.get().is_none()
                && let Some(said) = self.codec.last_message(self.sent)
            {
                claim.take()?;
                let filed = self.file(&Stop::turn(ROW.into(), &said), None).await?;
                open_row = Some(row.get_or_init(|| filed));
            }
            if open_row.is_none() && (open.is_empty() || *blocks_host && !is_away) {
                return promptly(self.mark_stopped()).await;
            }

            claim.take()?;
            let row_settled = async {
                let row = open_row?;
                Some((row, self.settlement(row, Place::Instead).await))
            };
            tokio::select! {
                settled = self.first_settled(&open) => settled?,
                () = until(|| self.away.is_on() != is_away), if open_row.is_none() => {}
                Some((row, record)) = row_settled => match self.pass_on_reply(row, &record?).await? {
                    true => return Ok(()),
                    false => open_row = None,
                },
            }
        }
    }

    /// Gives whether the agent has gone on. Otherwise it may still wait for its own requests.
    async fn pass_on_reply(&self, row: &Filed, record: &Record) -> Result<bool> {
        if !self.is_still_open(record) {
            return Ok(true);
        }
        let is_reply = record.status() == Status::Answered;
        if is_reply {
            let whole = self.unpacked(&row.inbox, record, false).await;
            self.instruct(Instruction::Reply(&whole))?;
        }
        row.inbox.collect(&row.id).await?;
        Ok(is_reply)
    }

    async fn first_settled(&self, open: &[Record]) -> Result<()> {
        if open.is_empty() {
            return pending().await;
        }
        let session = self.process.inbox().await?.session();
        let waits = (open.iter()).map(|record| Box::pin(session.wait(record.id(), None)));
        select_all(waits).await.0?;
        Ok(())
    }

    /// The requests that the turn leaves uncollected. This outlasts an outage only if one was
    /// pending when last seen, and the host may be kept waiting.
    async fn left_open(&self, holding: &Holding<'_>) -> Result<Vec<Record>> {
        let row = holding.row.get().map(|row| &row.id);
        let look = async || {
            let is_over = |dialog: &Dialog| !dialog.outlasts_turn && Some(&dialog.id) != row;
            self.close_dialogs(is_over).await?;
            self.uncollected().await
        };
        if holding.blocks_host || self.conversation.read().pending().is_empty() {
            return promptly(look()).await;
        }
        holding.claim.take()?;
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
struct TurnClaim<'a> {
    conversation: &'a ConversationFile,
    is_taken: Cell<bool>,
}

impl TurnClaim<'_> {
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

impl Drop for TurnClaim<'_> {
    fn drop(&mut self) {
        // A claim that stays behind is taken over by the next hook.
        let _ = (self.conversation).update(|now| now.held_by.take_if(|id| *id == process::id()));
    }
}
