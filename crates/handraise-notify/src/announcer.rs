//! Works out what one channel still owes for a request, sends that, and notes how it went.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use handraise::Kind;
use handraise_inbox::{Error, Inbox, Record};
use jiff::Timestamp;

use crate::Failure;
use crate::burst::{Digest, OWN_NOTICES, Pace};
use crate::ledger::{self, Announcement, Retry};
use crate::outlet::Outlet;

/// How many requests from digests a chat shows for each `/more`.
const MORE: usize = 5;

pub(crate) struct Announcer<'a> {
    inbox: &'a Inbox,
    outlet: &'a Outlet,
    pace: Pace,
    /// Pending requests that are dealt with, so that reading the whole inbox again stays cheap.
    announced: HashSet<String>,
    /// Those of them that only a digest stood for, each with when it was asked.
    folded: HashMap<String, Timestamp>,
    /// Requests of a digest whose memos are still to be written. That is done turn by turn, since
    /// thousands of writes would hold other agents up.
    unnoted: HashMap<String, Attempt>,
    /// Requests from digests that a person has asked to see.
    wanted: HashSet<String>,
}

/// A notice that is owed.
#[derive(Clone, Copy)]
pub(crate) struct Due {
    pub(crate) at: Timestamp,
    /// Whether it counts against its agent's pace, and so may become part of a digest.
    pub(crate) is_foldable: bool,
    /// Whether it is the call on an escalation's people, which follows the request's own notice.
    is_escalation: bool,
    /// How it has fared.
    retry: Option<Retry>,
}

/// One try at sending.
#[derive(Clone, Copy)]
struct Attempt {
    at: Timestamp,
    /// A failure holds the pause that the receiver asked for.
    outcome: Result<(), Option<Duration>>,
}

impl<'a> Announcer<'a> {
    pub(crate) fn new(inbox: &'a Inbox, outlet: &'a Outlet) -> Self {
        Self {
            inbox,
            outlet,
            pace: Pace::default(),
            announced: HashSet::new(),
            folded: HashMap::new(),
            unnoted: HashMap::new(),
            wanted: HashSet::new(),
        }
    }

    /// Goes on at the pace at which any earlier notifier left off.
    pub(crate) async fn learn_pace(&mut self) -> Result<(), Error> {
        if self.outlet.channel.as_push().is_some() {
            self.pace = Pace::read(self.inbox, self.outlet).await?;
        }
        Ok(())
    }

    pub(crate) fn keep_only(&mut self, pending: &HashSet<String>) {
        self.announced.retain(|id| pending.contains(id));
        self.folded.retain(|id, _| pending.contains(id));
        self.unnoted.retain(|id, _| pending.contains(id));
        self.wanted.retain(|id| pending.contains(id));
    }

    pub(crate) fn forget(&mut self, id: &str) {
        self.announced.remove(id);
        self.folded.remove(id);
        self.unnoted.remove(id);
        self.wanted.remove(id);
    }

    pub(crate) fn has_folded(&self) -> bool {
        !self.folded.is_empty()
    }

    /// Makes the oldest few requests from digests owed again, each with a notice of its own.
    pub(crate) fn unfold(&mut self) -> Vec<String> {
        let mut oldest: Vec<_> = self.folded.iter().map(|(id, at)| (at, id)).collect();
        oldest.sort_unstable();
        let oldest = oldest.into_iter().take(MORE);
        let ids: Vec<_> = oldest.map(|(_, id)| id.clone()).collect();
        for id in &ids {
            self.forget(id);
            self.wanted.insert(id.clone());
        }
        ids
    }

    /// The notice, if it is still owed. One that `is_begun` has some of its messages out already.
    pub(crate) async fn owed(
        &mut self,
        record: &Record,
        is_begun: bool,
    ) -> Result<Option<Due>, Error> {
        let (id, now) = (record.id(), self.inbox.now());
        match (self.outlet.reports_settling(), record.status().is_settled()) {
            (true, true) => {
                let memo = self.inbox.owner()?.memo(id, &self.outlet.key).await?;
                return Ok(memo.and_then(|memo| self.settling_due(&memo)));
            }
            (false, false) if !self.announced.contains(id) => {}
            (false, true) => {
                self.forget(id);
                return Ok(None);
            }
            _ => return Ok(None),
        }
        let Some(from) = self.outlet.concerns_from(record) else {
            return Ok(None);
        };
        let Some(mut due) = self.read_due(record, is_begun).await? else {
            let escalation = self.escalation_due(record).await?;
            if escalation.is_none() {
                self.announced.insert(id.to_owned());
            }
            return Ok(escalation);
        };
        due.at = due.at.max(from);
        if let Some(digest) = self.unnoted.get(id) {
            due.at = digest.at.min(now);
        } else if self.outlet.channel.as_push().is_some()
            && record.request.kind != Kind::Approval
            // A digest would not reach just the rule's people.
            && record.rule.is_none()
            && !is_begun
            && !self.wanted.contains(id)
        {
            let resumes_at = self.pace.resumes_at(&record.asker.agent, now);
            due.at = resumes_at.map_or(due.at, |at| at.max(due.at));
            due.is_foldable = true;
        }
        Ok(Some(due))
    }

    async fn read_due(&mut self, record: &Record, is_begun: bool) -> Result<Option<Due>, Error> {
        let (id, asked_at, now) = (record.id(), record.asked_at, self.inbox.now());
        let after = (self.outlet.profile.after).max(record.request.quiet_period());
        Ok(
            match ledger::read(self.inbox, id, &self.outlet.key).await? {
                Some(Announcement::Sent) => None,
                Some(Announcement::Folded) if is_begun || self.wanted.contains(id) => {
                    Some(Due::at(Timestamp::MIN))
                }
                Some(Announcement::Folded) => {
                    self.folded.insert(id.to_owned(), asked_at);
                    None
                }
                Some(Announcement::Failed { retry, settings })
                    if settings == self.outlet.revision() =>
                {
                    Due::again(retry, now)
                }
                // The asker's clock may be ahead of this one; that must not hold up a notice.
                _ if after.is_zero() => Some(Due::at(asked_at.min(now))),
                _ => {
                    let due = ledger::later(asked_at, after);
                    Some(Due::at(ledger::end_of_wait(asked_at, due, now)))
                }
            },
        )
    }

    async fn escalation_due(&self, record: &Record) -> Result<Option<Due>, Error> {
        let outlet = self.outlet;
        let Some(at) = (outlet.channel.as_escalating()).and(outlet.filter.escalation(record))
        else {
            return Ok(None);
        };
        let due = match ledger::read(self.inbox, record.id(), &self.escalation_key()).await? {
            Some(Announcement::Sent) => None,
            Some(Announcement::Failed { retry, settings }) if settings == outlet.revision() => {
                Due::again(retry, self.inbox.now())
            }
            _ => Some(Due::at(at)),
        };
        Ok(due.map(|due| Due {
            is_escalation: true,
            ..due
        }))
    }

    fn escalation_key(&self) -> String {
        format!("{}/escalation", self.outlet.key)
    }

    /// Only an earlier failure holds a settling back: delays and quiet periods are for people.
    pub(crate) fn settling_due(&self, memo: &str) -> Option<Due> {
        match serde_json::from_str(memo) {
            Ok(Announcement::Failed { retry, settings }) if settings == self.outlet.revision() => {
                Due::again(retry, self.inbox.now())
            }
            _ => Some(Due::at(Timestamp::MIN)),
        }
    }

    /// Sends a request's own notice, unless a digest has just stood for it, and then gives false.
    /// The memo is written after the notice, so that a crash repeats it and never drops it.
    pub(crate) async fn announce(&mut self, record: &Record, due: Due) -> Result<bool, Error> {
        let (inbox, outlet, id) = (self.inbox, self.outlet, record.id());
        if let Some(digest) = self.unnoted.remove(id) {
            let announcement = match digest.outcome {
                Ok(()) => Announcement::Folded,
                Err(pause) => {
                    self.failed(Retry::after(due.retry, outlet.pauses(), pause, digest.at))
                }
            };
            ledger::write(inbox, id, &outlet.key, &announcement).await?;
            return Ok(false);
        }
        let notice = outlet.notice(inbox, record).await?;
        let (key, sent) = match outlet.channel.as_escalating().filter(|_| due.is_escalation) {
            Some(channel) => (
                self.escalation_key(),
                channel.escalate(&notice, outlet).await,
            ),
            // The inbox marks every request that is settled, since it knows of no filter.
            None if outlet.concerns_from(record).is_none() => (outlet.key.clone(), Ok(())),
            None => (
                outlet.key.clone(),
                outlet.channel.send(&notice, outlet).await,
            ),
        };
        match sent {
            Ok(()) if outlet.reports_settling() => {
                inbox.owner()?.set_memo(id, &key, None).await?;
            }
            Ok(()) => {
                ledger::write(inbox, id, &key, &Announcement::Sent).await?;
                if due.is_foldable {
                    let agent = &record.asker.agent;
                    self.pace.count(agent, 1, inbox, outlet).await?;
                }
            }
            Err(failure) => {
                let retry = self.report(id, &failure, due);
                ledger::write(inbox, id, &key, &self.failed(retry)).await?;
            }
        }
        Ok(true)
    }

    /// Takes back the notice that a request had of its own, if it is settled.
    pub(crate) async fn retract(&self, record: &Record) {
        let (outlet, id) = (self.outlet, record.id());
        if record.status().is_settled()
            && self.announced.contains(id)
            && !self.folded.contains_key(id)
            && let Err(failure) = outlet.channel.retract(record, outlet).await
        {
            tracing::warn!("{outlet} did not take back its notice of {id}: {failure}");
        }
    }

    /// Sends one digest for `ids`. Each of them stays owed until it is [announced](Self::announce).
    pub(crate) async fn send_digest(
        &mut self,
        oldest: &Record,
        due: Due,
        ids: &[String],
    ) -> Result<(), Error> {
        let (inbox, outlet) = (self.inbox, self.outlet);
        let Some(push) = outlet.channel.as_push() else {
            return Ok(());
        };
        let page = outlet.page(inbox).await?;
        let digest = Digest::new(oldest, ids.len(), outlet.profile.text, page);
        let outcome = push.send_digest(&digest, outlet).await.map_err(|failure| {
            self.report(&format!("{} requests", ids.len()), &failure, due);
            failure.retry_after
        });
        let at = inbox.now();
        (self.unnoted).extend(ids.iter().map(|id| (id.clone(), Attempt { at, outcome })));
        if outcome.is_ok() {
            let agent = &oldest.asker.agent;
            self.pace.count(agent, OWN_NOTICES, inbox, outlet).await?;
        }
        Ok(())
    }

    fn report(&self, what: &str, failure: &Failure, due: Due) -> Retry {
        let (outlet, now) = (self.outlet, self.inbox.now());
        let retry = Retry::after(due.retry, outlet.pauses(), failure.retry_after, now);
        let then = match retry.next {
            Some(_) => "it will be tried again".to_owned(),
            None => format!("giving up after {} tries", retry.failures),
        };
        tracing::warn!("{outlet} did not announce {what}: {failure}; {then}");
        retry
    }

    fn failed(&self, retry: Retry) -> Announcement {
        let settings = self.outlet.revision().to_owned();
        Announcement::Failed { retry, settings }
    }
}

impl Due {
    fn at(at: Timestamp) -> Self {
        Self {
            at,
            is_foldable: false,
            is_escalation: false,
            retry: None,
        }
    }

    fn again(retry: Retry, now: Timestamp) -> Option<Self> {
        Some(Self {
            retry: Some(retry),
            ..Self::at(retry.due(now)?)
        })
    }
}
