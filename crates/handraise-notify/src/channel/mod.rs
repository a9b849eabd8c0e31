//! The ways to reach a person. Each has one module, with its table of settings and its sending.

mod command;
mod desktop;
mod ntfy;
mod page;
pub(crate) mod push;
pub(crate) mod slack;
pub(crate) mod telegram;
mod transfer;
mod unusable;
mod webhook;

use std::time::Duration;

use async_trait::async_trait;
use handraise_inbox::Record;
use jiff::Timestamp;

pub(crate) use self::{
    command::Command, desktop::Desktop, ntfy::Ntfy, page::Page, push::WebPush, unusable::Unusable,
    webhook::Webhook,
};
use crate::Failure;
use crate::burst::Digest;
use crate::chat::Chat;
use crate::notice::Notice;
use crate::outlet::Outlet;

/// One way to reach a person. A channel only sends: the worker sees to delays and retries, and to
/// it that one process announces each request once.
#[async_trait]
pub(crate) trait Channel: Send + Sync {
    fn profile(&self) -> Profile;

    /// What it announces. A table of settings that takes several events makes a channel for each.
    fn event(&self) -> Event {
        Event::Pending
    }

    /// From when a request is for whom it reaches, if ever. The table's filter applies as well.
    fn concerns_from(&self, _: &Record) -> Option<Timestamp> {
        Some(Timestamp::MIN)
    }

    /// Announces its event for a request. After a failure or a crash it is called again.
    async fn send(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure>;

    /// Takes the notice of a request back, now that it is settled. It is tried once at most.
    async fn retract(&self, _: &Record, _: &Outlet) -> Result<(), Failure> {
        Ok(())
    }

    /// Shows that the channel works, with a sample that is in no inbox. It stores nothing.
    async fn test(&self, sample: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure> {
        self.send(sample, outlet).await
    }

    /// Finds what faults it can without sending anything to a person, and says what it has learned.
    /// None for a channel of which nothing can be learned in that way.
    async fn check(&self, _: &Outlet) -> Result<Option<&'static str>, Failure> {
        Ok(None)
    }

    /// Some for a channel whose messages are answered, and follow their request to its end.
    fn as_chat(&self) -> Option<&Chat> {
        None
    }

    /// Some for a channel that interrupts a person. Any other gets every request, however many.
    fn as_push(&self) -> Option<&dyn Push> {
        None
    }

    /// Some for Web Push, which stands for a channel to each device.
    fn as_web_push(&self) -> Option<&WebPush> {
        None
    }

    /// Some for a channel that can address people. Any other tells of a request once.
    fn as_escalating(&self) -> Option<&dyn Escalating> {
        None
    }
}

/// A channel that can call on an escalation's people in particular.
#[async_trait]
pub(crate) trait Escalating: Sync {
    /// It is called when the escalation is due and the request's own notice is out, and again after
    /// a failure or a crash.
    async fn escalate(&self, notice: &Notice<'_>, outlet: &Outlet) -> Result<(), Failure>;
}

/// A channel on which one message can stand for a burst of requests.
#[async_trait]
pub(crate) trait Push: Sync {
    /// After a failure or a crash it is called again.
    async fn send_digest(&self, digest: &Digest, outlet: &Outlet) -> Result<(), Failure>;
}

/// A moment in the life of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// It waits for a person, who is to be told.
    Pending,
    /// It has its result, and a program is to be told.
    Settled,
}

impl Event {
    pub(crate) const ALL: [Self; 2] = [Self::Pending, Self::Settled];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pending => "request.pending",
            Self::Settled => "request.settled",
        }
    }
}

/// What the rest of the crate needs to know of a channel.
#[derive(Clone)]
pub(crate) struct Profile {
    /// Its name in the config.
    pub(crate) kind: &'static str,
    /// None for a channel that shows on this machine's display.
    pub(crate) destination: Option<Destination>,
    /// How long a request is pending before it is announced.
    pub(crate) after: Duration,
    /// Whether what the asker wrote may be shown.
    pub(crate) text: bool,
}

#[derive(Clone)]
pub(crate) struct Destination {
    /// Names it in messages, and gives no secret away.
    pub(crate) label: String,
    /// A digest that stands for it in the inbox. If it changes, all that is pending is sent again.
    pub(crate) key: String,
    /// A digest of the other settings that can cause a failure. If it changes, tries start afresh.
    pub(crate) revision: String,
}
