//! Works every channel, each apart from the others, and each in one process at a time.
//!
//! A process that is suspended loses its claims on the channels, and counts as crashed. Machines
//! that share an inbox should have the same channels, since any of them may be the one that runs.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use handraise_inbox::{Error, Inbox};
use tokio::sync::watch;

use crate::Failure;
use crate::outlet::Outlet;
use crate::worker::{Until, Worker};

/// How often to try for a channel that another process has, or for an inbox that failed.
const STANDBY: Duration = Duration::from_secs(2);
/// How many times in a row the inbox may fail before a notifier that can end does.
const INBOX_FAILURES: usize = 30;

/// Announces the pending requests of an inbox. Its futures can be dropped at any time.
#[derive(Debug)]
pub struct Notifier {
    inbox: Inbox,
    channels: Vec<Outlet>,
    stopped: watch::Sender<bool>,
}

impl Notifier {
    /// A notifier that has not started yet.
    pub fn new(inbox: Inbox, channels: Vec<Outlet>) -> Self {
        Self {
            inbox,
            channels,
            stopped: watch::Sender::new(false),
        }
    }

    /// Runs until it is stopped, and takes over any channel whose process ends.
    pub async fn run(&self) {
        join_all(self.channels.iter().map(|channel| self.stand_by(channel))).await;
        self.until_stopped().await;
    }

    /// Makes a run let go of its channels and return, so that another can have them at once.
    pub fn stop(&self) {
        self.stopped.send_replace(true);
    }

    /// Runs until no notice is owed, no chat awaits an answer or the person's return, and no webhook
    /// awaits a request's settling. It leaves a channel that another process has to that process.
    ///
    /// # Errors
    ///
    /// If the inbox keeps failing. A channel's failure is logged and tried again.
    pub async fn run_until_idle(&self) -> Result<(), Error> {
        try_join_all(self.channels.iter().map(|channel| self.finish(channel))).await?;
        Ok(())
    }

    /// Sends what is due now and returns, without waiting for delays, retries or answers.
    ///
    /// # Errors
    ///
    /// If the inbox fails.
    pub async fn send_due(&self) -> Result<(), Error> {
        let turn = |channel| self.take_turn(channel, Until::NothingDue);
        try_join_all(self.channels.iter().map(turn)).await?;
        Ok(())
    }

    /// Whether a channel has work that no process is doing. If so, start a notifier: this check
    /// may itself have turned one away.
    ///
    /// # Errors
    ///
    /// If the inbox fails.
    pub async fn is_needed(&self) -> Result<bool, Error> {
        for channel in &self.channels {
            if Worker::new(&self.inbox, channel).has_work().await?
                && let Some(claim) = self.inbox.owner()?.claim(channel.claim()).await?
            {
                claim.release().await;
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn until_stopped(&self) {
        let _ = self.stopped.subscribe().wait_for(|stopped| *stopped).await;
    }

    async fn stand_by(&self, channel: &Outlet) {
        while !*self.stopped.borrow() {
            if let Err(error) = self.take_turn(channel, Until::Never).await {
                tracing::warn!("{channel}: {}", Failure::from(error));
            }
            let _ = tokio::time::timeout(STANDBY, self.until_stopped()).await;
        }
    }

    async fn finish(&self, channel: &Outlet) -> Result<(), Error> {
        let mut failures = 0;
        loop {
            // Looking again after letting go closes the gap in which a newcomer finds the channel
            // taken, though its holder has decided to leave.
            let turn = async {
                Ok(Worker::new(&self.inbox, channel).has_work().await?
                    && self.take_turn(channel, Until::Idle).await?)
            };
            match turn.await {
                Ok(false) => return Ok(()),
                Ok(true) => failures = 0,
                Err(error) if failures == INBOX_FAILURES => return Err(error),
                Err(error) => {
                    failures += 1;
                    tracing::warn!("{channel}: {}", Failure::from(error));
                    tokio::time::sleep(STANDBY).await;
                }
            }
        }
    }

    /// False if another process has the channel, or this one was stopped.
    async fn take_turn(&self, channel: &Outlet, until: Until) -> Result<bool, Error> {
        let push = channel.channel.as_web_push();
        // Web Push is on by default, and should cost an inbox with no devices no writes.
        if push.is_some() && self.inbox.devices().await?.is_empty() {
            return Ok(false);
        }
        let Some(claim) = self.inbox.owner()?.claim(channel.claim()).await? else {
            return Ok(false);
        };
        let work = async {
            match push {
                Some(push) => push.work(&self.inbox, channel, &claim, until).await,
                None => Worker::new(&self.inbox, channel).run(&claim, until).await,
            }
        };
        let outcome = tokio::select! {
            biased;
            () = self.until_stopped() => Ok(false),
            outcome = work => outcome.map(|()| true),
        };
        claim.release().await;
        outcome
    }
}
