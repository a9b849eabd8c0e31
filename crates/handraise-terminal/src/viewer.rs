//! The person at a screen, as a request's rule sees them.

use std::time::Duration;

use handraise::Request;
use handraise_inbox::{Inbox, Record, duration};
use jiff::Timestamp;

/// Who looks, and when. The time counts, since an escalation lets further people answer.
#[derive(Clone, Default)]
pub(crate) struct Viewer {
    /// The name under which their votes count, if anything proves one.
    pub(crate) voter: Option<String>,
    pub(crate) now: Timestamp,
}

impl Viewer {
    pub(crate) fn of(inbox: &Inbox) -> Self {
        Self {
            voter: inbox.voter().map(str::to_owned),
            now: inbox.now(),
        }
    }

    /// Why they may not answer this pending request, as a sentence.
    pub(crate) fn refusal(&self, record: &Record) -> Option<String> {
        let refusal = record.check_voter(self.voter.as_deref(), self.now).err();
        let refusal = refusal.filter(|_| !record.status().is_settled())?;
        Some(format!("You cannot answer: {refusal}."))
    }

    pub(crate) fn may_answer(&self, record: &Record) -> bool {
        self.refusal(record).is_none()
    }

    /// Whether its asker waited and has left for good, and they may decline it for that.
    pub(crate) fn may_sweep(&self, record: &Record) -> bool {
        crate::describe::is_abandoned(record) && self.may_answer(record)
    }

    /// The name for a filter that keeps to their own requests, or how to get one.
    pub(crate) fn own_name(&self) -> Result<String, &'static str> {
        (self.voter.clone())
            .ok_or("Nothing proves who you are here: use your own token, or start with --for NAME.")
    }

    /// How soon the request is escalated, if that is still to come.
    pub(crate) fn escalation_in(&self, record: &Record) -> Option<Duration> {
        let at = escalation(record).filter(|at| self.now < *at)?;
        Some(duration::between(self.now, at))
    }

    /// Whether the request has been escalated since the time `before`.
    pub(crate) fn sees_escalated(&self, record: &Record, before: Timestamp) -> bool {
        escalation(record).is_some_and(|at| before < at && at <= self.now)
    }
}

fn escalation(record: &Record) -> Option<Timestamp> {
    Some(record.rule.as_ref()?.escalation.as_ref()?.at)
}

/// The request for a draft. It names the rule that it is under, so that nothing offers to remember it.
pub(crate) fn request_to_fill(record: &Record) -> Request {
    match &record.rule {
        Some(rule) => record.request.clone().with_rule(&rule.name),
        None => record.request.clone(),
    }
}
