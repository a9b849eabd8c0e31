//! Follows the inbox for one channel while this process has its claim, and attends to what is due.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use futures_util::FutureExt as _;
use handraise_inbox::{Change, Changes, Error, Guard, Inbox, Query, Record};

use crate::agenda::Agenda;
use crate::announcer::{Announcer, Due};
use crate::burst::OWN_NOTICES;
use crate::chat::{Chat, Poller};
use crate::outlet::Outlet;
use crate::{ledger, subscription};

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
    agenda: Agenda,
    announcer: Announcer<'a>,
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
            agenda: Agenda::default(),
            announcer: Announcer::new(inbox, outlet),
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
            if let Some(poller) = poller {
                self.heed(poller).await;
            }
            now = self.inbox.now();
            let sleep = match self.agenda.take_turn(now) {
                Some(id) => {
                    self.attend(&id).await?;
                    Duration::ZERO
                }
                None if until == Until::NothingDue => break,
                None if until == Until::Idle && self.is_idle() => break,
                None => (self.agenda.earliest())
                    .map_or(LONGEST_SLEEP, |at| at.duration_since(now).unsigned_abs()),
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

    /// Puts first what a person in the chat has changed or asked to see.
    async fn heed(&mut self, poller: &Poller<'_>) {
        let mut ids = poller.take_touched();
        if poller.take_wish_for_more() {
            let more = self.announcer.unfold();
            if let Some(chat) = self.outlet.channel.as_chat().filter(|_| more.is_empty()) {
                chat.say_no_more().await;
            }
            ids.extend(more);
        }
        for id in ids {
            self.agenda.hurry(&id);
        }
    }

    fn is_idle(&self) -> bool {
        self.agenda.is_empty()
            && self.open.is_empty()
            && self.awaited.is_empty()
            && !self.awaits_command()
    }

    /// A chat goes on listening while the person is away or a digest's requests are pending, or
    /// their `/back` or `/more` would not be heard.
    fn awaits_command(&self) -> bool {
        self.outlet.channel.as_chat().is_some_and(Chat::listens)
            && (self.announcer.has_folded() || self.inbox.is_away() == Some(true))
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
        self.announcer.learn_pace().await?;
        self.agenda.clear();
        if let Some(chat) = self.outlet.channel.as_chat() {
            self.open = chat.open_requests(self.inbox).await?;
        }
        // One page is in hand at a time, since a flood may be gigabytes.
        let (mut query, mut pending) = (Query::pending(), HashSet::new());
        loop {
            let page = self.inbox.list(&query).await?;
            for record in page.requests {
                self.plan(&record).await?;
                pending.insert(record.result.id);
            }
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                break;
            }
        }
        self.announcer.keep_only(&pending);
        for id in self.open.clone().iter().filter(|id| !pending.contains(*id)) {
            match self.find_readable(id).await? {
                Some(record) => self.plan(&record).await?,
                None => self.drop_request(id),
            }
        }
        Ok(())
    }

    async fn survey_settlings(&mut self) -> Result<(), Error> {
        subscription::begin(self.inbox, self.outlet).await?;
        // These are read before the memos, so that a request that settles meanwhile is in either.
        let mut query = Query::pending();
        query.limit = Query::MAX_LIMIT;
        self.awaited.clear();
        loop {
            let page = self.inbox.summaries(&query).await?;
            (self.awaited).extend(page.requests.into_iter().map(|it| it.id));
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                break;
            }
        }
        self.agenda.clear();
        for (id, memo) in self.inbox.owner()?.memos(&self.outlet.key).await? {
            self.awaited.remove(&id);
            if let Some(due) = self.announcer.settling_due(&memo)
                && let Some(record) = self.find_readable(&id).await?
            {
                self.agenda.insert(&id, &record.asker.agent, due.at, false);
            }
        }
        Ok(())
    }

    /// Puts a request on the agenda for its notice or its messages, or takes it off.
    async fn plan(&mut self, record: &Record) -> Result<(), Error> {
        let (id, is_open) = (record.id(), self.open.contains(record.id()));
        if self.outlet.reports_settling() && !record.status().is_settled() {
            self.awaited.insert(id.to_owned());
        } else {
            self.awaited.remove(id);
        }
        self.announcer.retract(record).await;
        let due = self.announcer.owed(record, is_open).await?;
        let mut at = due.map(|due| due.at);
        if let Some(chat) = self.outlet.channel.as_chat().filter(|_| is_open) {
            let notice = self.outlet.notice(self.inbox, record).await?;
            let edit_at = chat.next_edit(&notice).await?;
            at = at.into_iter().chain(edit_at).min();
        }
        let is_foldable = due.is_some_and(|due| due.is_foldable);
        match at {
            Some(at) => self.agenda.insert(id, &record.asker.agent, at, is_foldable),
            None => self.agenda.remove(id),
        }
        Ok(())
    }

    async fn attend(&mut self, id: &str) -> Result<(), Error> {
        let Some(record) = self.find(id).await? else {
            self.drop_request(id);
            return Ok(());
        };
        let is_open = self.open.contains(id);
        let may_have_messages = match self.announcer.owed(&record, is_open).await? {
            Some(due) if due.at <= self.inbox.now() => self.announce(&record, due).await?,
            Some(_) => is_open,
            None => true,
        };
        if let Some(chat) = self.outlet.channel.as_chat().filter(|_| may_have_messages) {
            let notice = self.outlet.notice(self.inbox, &record).await?;
            if chat.edit(&notice).await? {
                self.open.insert(id.to_owned());
            } else {
                self.open.remove(id);
            }
        }
        self.plan(&record).await
    }

    /// Gives whether the request had a notice of its own, and not a digest.
    async fn announce(&mut self, record: &Record, due: Due) -> Result<bool, Error> {
        let (agent, now) = (&record.asker.agent, self.inbox.now());
        let burst = due.is_foldable.then(|| self.agenda.foldable(agent, now));
        let Some(burst) = burst.filter(|ids| ids.len() > OWN_NOTICES) else {
            return self.announcer.announce(record, due).await;
        };
        self.announcer.send_digest(record, due, &burst).await?;
        for id in &burst {
            self.agenda.insert(id, agent, now, false);
        }
        Ok(false)
    }

    async fn find(&self, id: &str) -> Result<Option<Record>, Error> {
        match self.inbox.get(id).await {
            Err(Error::NotFound { .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    /// For a survey, which has just read the store: one damaged request must not silence a channel.
    async fn find_readable(&self, id: &str) -> Result<Option<Record>, Error> {
        match self.find(id).await {
            Err(Error::Store(_)) => Ok(None),
            found => found,
        }
    }

    /// Forgets a request that was pruned.
    fn drop_request(&mut self, id: &str) {
        self.agenda.remove(id);
        self.announcer.forget(id);
        self.open.remove(id);
        self.awaited.remove(id);
    }
}
