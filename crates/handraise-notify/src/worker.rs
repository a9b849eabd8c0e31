//! One channel's work, for as long as this process has its claim.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use futures_util::FutureExt as _;
use handraise_inbox::{Change, Changes, Error, Guard, Inbox, Query, Record};
use jiff::Timestamp;

use crate::chat::{Chat, Poller};
use crate::ledger::{self, Announcement, Retry};
use crate::outlet::Outlet;
use crate::subscription;

/// Timers stand still while a laptop sleeps, and a claim can be lost with its connection.
const LONGEST_SLEEP: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Until {
    NothingDue,
    Idle,
    Never,
}

pub(crate) struct Worker<'a> {
    inbox: &'a Inbox,
    outlet: &'a Outlet,
    /// When to look at each request that needs something. The inbox has the last word on what.
    agenda: HashMap<String, Timestamp>,
    /// Pending requests that are dealt with, so that reading the whole inbox again stays cheap.
    announced: HashSet<String>,
    /// Requests whose chat messages are out and still to be closed.
    open: BTreeSet<String>,
    /// Pending requests whose settling is to be reported. They keep a notifier running, since a
    /// deadline or a library's user would settle them and start none.
    awaited: HashSet<String>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(inbox: &'a Inbox, outlet: &'a Outlet) -> Self {
        Self {
            inbox,
            outlet,
            agenda: HashMap::new(),
            announced: HashSet::new(),
            open: BTreeSet::new(),
            awaited: HashSet::new(),
        }
    }

    pub(crate) async fn has_work(mut self) -> Result<bool, Error> {
        self.survey().await?;
        Ok(!self.is_idle())
    }

    pub(crate) async fn run(mut self, claim: &Guard, until: Until) -> Result<(), Error> {
        let chat = (self.outlet.channel.as_chat()).filter(|_| until != Until::NothingDue);
        let Some(poller) = chat.and_then(|chat| chat.poller(self.inbox)) else {
            return self.work(claim, until, None).await;
        };
        let work = async {
            self.work(claim, until, Some(&poller)).await?;
            Ok::<_, Error>(poller.hold().await)
        };
        let held = tokio::select! {
            held = work => held?,
            never = poller.run() => match never {},
        };
        if claim.is_held().await {
            poller.acknowledge(held).await;
        }
        Ok(())
    }

    async fn work(
        &mut self,
        claim: &Guard,
        until: Until,
        poller: Option<&Poller<'_>>,
    ) -> Result<(), Error> {
        let mut changes = self.inbox.changes().await?;
        let mut now = self.inbox.now();
        self.survey().await?;
        while claim.is_held().await {
            if ledger::was_set_back(now, self.inbox.now()) {
                self.survey().await?;
            }
            let touched = poller.map(Poller::take_touched).unwrap_or_default();
            self.agenda
                .extend(touched.into_iter().map(|id| (id, Timestamp::MIN)));
            now = self.inbox.now();
            let first = self.agenda.iter().min_by_key(|(id, at)| (**at, *id));
            let sleep = match first {
                Some((id, at)) if *at <= now => {
                    self.attend(&id.clone()).await?;
                    Duration::ZERO
                }
                _ if until == Until::NothingDue => break,
                _ if until == Until::Idle && self.is_idle() => break,
                Some((_, at)) => at.duration_since(now).unsigned_abs(),
                None => LONGEST_SLEEP,
            };
            let tapped = async {
                match poller {
                    Some(poller) => poller.touched().await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                biased;
                change = changes.next() => self.take_in(change, &mut changes).await?,
                () = tapped => {}
                () = tokio::time::sleep(sleep.min(LONGEST_SLEEP)) => {}
            }
        }
        Ok(())
    }

    fn is_idle(&self) -> bool {
        self.agenda.is_empty()
            && self.open.is_empty()
            && self.awaited.is_empty()
            && !self.awaits_return()
    }

    /// A chat goes on listening while the person is away, or their `/back` would not be heard.
    fn awaits_return(&self) -> bool {
        self.outlet.channel.as_chat().is_some_and(Chat::listens)
            && self.inbox.is_away() == Some(true)
    }

    async fn take_in(&mut self, first: Change, changes: &mut Changes) -> Result<(), Error> {
        let more = std::iter::from_fn(|| changes.next().now_or_never());
        let batch: Vec<_> = std::iter::once(first).chain(more).take(1000).collect();
        if batch.iter().any(|change| matches!(change, Change::Unknown)) {
            return self.survey().await;
        }
        for change in batch {
            if let Change::Request(id) = change {
                match self.find(&id).await? {
                    Some(record) => self.plan(&record).await?,
                    None => self.drop_request(&id),
                }
            }
        }
        Ok(())
    }

    /// Builds the agenda from the whole inbox.
    async fn survey(&mut self) -> Result<(), Error> {
        if self.outlet.reports_settling() {
            return self.survey_settlings().await;
        }
        let mut records = self.inbox.list_all(&Query::pending()).await?;
        let pending: HashSet<_> = records.iter().map(|r| r.id().to_owned()).collect();
        self.announced.retain(|id| pending.contains(id));
        self.agenda.clear();
        if let Some(chat) = self.outlet.channel.as_chat() {
            self.open = chat.open_requests(self.inbox).await?;
        }
        for id in self.open.clone().iter().filter(|id| !pending.contains(*id)) {
            match self.find(id).await? {
                Some(record) => records.push(record),
                None => self.drop_request(id),
            }
        }
        for record in &records {
            self.plan(record).await?;
        }
        Ok(())
    }

    async fn survey_settlings(&mut self) -> Result<(), Error> {
        subscription::begin(self.inbox, self.outlet).await?;
        // These are read before the memos, so that a request that settles meanwhile is in either.
        let pending = self.inbox.list_all(&Query::pending()).await?;
        self.awaited = pending.into_iter().map(|it| it.result.id).collect();
        self.agenda.clear();
        for (id, memo) in self.inbox.owner()?.memos(&self.outlet.key).await? {
            self.awaited.remove(&id);
            if let Some((at, _)) = self.settling_due(&memo) {
                self.agenda.insert(id, at);
            }
        }
        Ok(())
    }

    /// Puts a request on the agenda for its notice or its messages, or takes it off.
    async fn plan(&mut self, record: &Record) -> Result<(), Error> {
        let id = record.id();
        let mut at = self.owed(record).await?.map(|(at, _)| at);
        if let Some(chat) = self
            .outlet
            .channel
            .as_chat()
            .filter(|_| self.open.contains(id))
        {
            let notice = self.outlet.notice(self.inbox, record).await?;
            let edit_at = chat.next_edit(&notice).await?;
            at = at.into_iter().chain(edit_at).min();
        }
        match at {
            Some(at) => self.agenda.insert(id.to_owned(), at),
            None => self.agenda.remove(id),
        };
        Ok(())
    }

    /// When the notice is due, if it is still owed, and how it has fared.
    async fn owed(&mut self, record: &Record) -> Result<Option<(Timestamp, Option<Retry>)>, Error> {
        let id = record.id();
        if self.outlet.reports_settling() {
            if !record.status().is_settled() {
                self.awaited.insert(id.to_owned());
                return Ok(None);
            }
            self.awaited.remove(id);
            let memo = self.inbox.owner()?.memo(id, &self.outlet.key).await?;
            return Ok(memo.and_then(|memo| self.settling_due(&memo)));
        }
        if record.status().is_settled() {
            self.announced.remove(id);
            return Ok(None);
        }
        if self.announced.contains(id) || !self.outlet.concerns(record) {
            return Ok(None);
        }
        let (asked_at, now) = (record.asked_at, self.inbox.now());
        let after = (self.outlet.profile.after).max(record.request.quiet_period());
        let owed = match ledger::read(self.inbox, id, &self.outlet.key).await? {
            Some(Announcement::Sent) => None,
            Some(Announcement::Failed { retry, settings })
                if settings == self.outlet.revision() =>
            {
                retry.due(now).map(|at| (at, Some(retry)))
            }
            // The asker's clock may be ahead of this one; that must not hold up a notice.
            _ if after.is_zero() => Some((asked_at.min(now), None)),
            _ => {
                let due = ledger::later(asked_at, after);
                Some((ledger::end_of_wait(asked_at, due, now), None))
            }
        };
        if owed.is_none() {
            self.announced.insert(id.to_owned());
        }
        Ok(owed)
    }

    /// Only an earlier failure holds a settling back: delays and quiet periods are for people.
    fn settling_due(&self, memo: &str) -> Option<(Timestamp, Option<Retry>)> {
        match serde_json::from_str(memo) {
            Ok(Announcement::Failed { retry, settings }) if settings == self.outlet.revision() => {
                retry.due(self.inbox.now()).map(|at| (at, Some(retry)))
            }
            _ => Some((Timestamp::MIN, None)),
        }
    }

    async fn attend(&mut self, id: &str) -> Result<(), Error> {
        let Some(record) = self.find(id).await? else {
            self.drop_request(id);
            return Ok(());
        };
        if let Some((at, retry)) = self.owed(&record).await?
            && at <= self.inbox.now()
        {
            self.announce(&record, retry).await?;
        }
        if let Some(chat) = self.outlet.channel.as_chat() {
            let notice = self.outlet.notice(self.inbox, &record).await?;
            if chat.edit(&notice).await? {
                self.open.insert(id.to_owned());
            } else {
                self.open.remove(id);
            }
        }
        self.plan(&record).await
    }

    /// The memo is written after the notice, so that a crash repeats it and never drops it.
    async fn announce(&self, record: &Record, earlier: Option<Retry>) -> Result<(), Error> {
        let Self { inbox, outlet, .. } = *self;
        let notice = outlet.notice(inbox, record).await?;
        let announcement = match outlet.channel.send(&notice, outlet).await {
            Ok(()) if outlet.reports_settling() => {
                let owner = inbox.owner()?;
                return owner.set_memo(record.id(), &outlet.key, None).await;
            }
            Ok(()) => Announcement::Sent,
            Err(failure) => {
                let retry =
                    Retry::after(earlier, outlet.pauses(), failure.retry_after, inbox.now());
                let then = match retry.next {
                    Some(_) => "it will be tried again".to_owned(),
                    None => format!("giving up after {} tries", retry.failures),
                };
                tracing::warn!(
                    "{outlet} did not announce {}: {failure}; {then}",
                    record.id()
                );
                let settings = outlet.revision().to_owned();
                Announcement::Failed { retry, settings }
            }
        };
        ledger::write(inbox, record.id(), &outlet.key, &announcement).await
    }

    async fn find(&self, id: &str) -> Result<Option<Record>, Error> {
        match self.inbox.get(id).await {
            Err(Error::NotFound { .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Forgets a request that was pruned.
    fn drop_request(&mut self, id: &str) {
        self.agenda.remove(id);
        self.open.remove(id);
        self.awaited.remove(id);
    }
}
