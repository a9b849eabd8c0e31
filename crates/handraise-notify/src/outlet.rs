//! A channel as it is set up on this machine.

use std::fmt;

use handraise_inbox::{Error, Inbox, Record, Surface, request_link};
use jiff::Timestamp;
use url::Url;

use crate::channel::{Channel, Event, Profile};
use crate::filter::Filter;
use crate::http::{self, Http};
use crate::ledger::{self, digest};
use crate::notice::{self, Notice};
use crate::{Failure, Machine};

/// One way to reach a person or a program. [`Settings::channels`](crate::Settings::channels) makes them.
pub struct Outlet {
    pub(crate) channel: Box<dyn Channel>,
    pub(crate) profile: Profile,
    pub(crate) filter: Filter,
    /// The name of the memos that say what it has announced.
    pub(crate) key: String,
    pub(crate) machine: Machine,
    pub(crate) http: Http,
    page_url: Option<Url>,
}

impl Outlet {
    pub(crate) fn all(
        channels: Vec<(Box<dyn Channel>, Filter)>,
        machine: &Machine,
        page_url: Option<&Url>,
    ) -> Vec<Self> {
        let mut outlets: Vec<Self> = Vec::new();
        for (channel, filter) in channels {
            let profile = channel.profile();
            let place = (profile.destination.as_ref())
                .map_or_else(|| digest(&machine.name), |to| to.key.clone());
            // Two channels to one destination are a notice and a reminder.
            let prefix = format!("notify/{}/{place}/", profile.kind);
            let earlier = outlets.iter().filter(|it| it.key.starts_with(&prefix));
            outlets.push(Self {
                key: format!("{prefix}{}", earlier.count()),
                channel,
                profile,
                filter,
                machine: machine.clone(),
                http: Http::default(),
                page_url: page_url.cloned(),
            });
        }
        outlets
    }

    /// `desktop`, `page`, `command`, `webhook`, `ntfy`, `push`, `telegram` or `slack`.
    pub fn kind(&self) -> &'static str {
        self.profile.kind
    }

    /// Whether it tells a program of settled requests, and not a person of pending ones.
    pub fn reports_settling(&self) -> bool {
        self.channel.event() == Event::Settled
    }

    /// Whether it tells this person when a request is escalated to them. Of a channel that
    /// cannot address people, only one that is filtered for them does.
    pub fn tells_of_escalation(&self, person: &str) -> bool {
        let can_address =
            self.channel.as_escalating().is_some() || self.channel.as_web_push().is_some();
        !self.reports_settling()
            && self.filter.is_for(person)
            && (can_address || !self.filter.people.is_empty())
    }

    /// Tries its token and its destination as far as that sends no notice, and says what is then
    /// known. None if there is nothing to try, as for the desktop.
    ///
    /// # Errors
    ///
    /// With what would keep a notice from going out, or its answer from coming back.
    pub async fn check(&self) -> Result<Option<&'static str>, Failure> {
        self.channel.check(self).await
    }

    /// Sends a sample notice now, whatever the delay, and stores nothing.
    ///
    /// # Errors
    ///
    /// If the notice did not go out.
    pub async fn test(&self, inbox: &Inbox) -> Result<(), Failure> {
        let sample = notice::sample(self.channel.event(), inbox.now())?;
        self.channel
            .test(&self.notice(inbox, &sample).await?, self)
            .await
    }

    pub(crate) async fn notice<'a>(
        &self,
        inbox: &'a Inbox,
        record: &'a Record,
    ) -> Result<Notice<'a>, Error> {
        let page = self.page(inbox).await?;
        let link = |url: Url| request_link(url.as_str(), record.id());
        Ok(Notice {
            inbox,
            record,
            text: self.profile.text,
            link: page.map(link),
        })
    }

    pub(crate) async fn page(&self, inbox: &Inbox) -> Result<Option<Url>, Error> {
        match &self.page_url {
            Some(url) => Ok(Some(url.clone())),
            None => reachable_server(inbox).await,
        }
    }

    /// From when it is to tell of a request, if ever. A display is told only of what was not asked on
    /// another machine.
    pub(crate) fn concerns_from(&self, record: &Record) -> Option<Timestamp> {
        let is_near = match (
            &self.profile.destination,
            &self.machine.name,
            &record.asker.machine,
        ) {
            (None, Some(here), Some(there)) => here == there,
            _ => true,
        };
        let from = self.filter.admits_from(record).filter(|_| is_near)?;
        Some(from.max(self.channel.concerns_from(record)?))
    }

    /// What a process must hold to work this channel.
    pub(crate) fn claim(&self) -> &str {
        (self.channel.as_chat()).map_or(&self.key, |chat| &chat.room.claim)
    }

    pub(crate) fn revision(&self) -> &str {
        (self.profile.destination.as_ref()).map_or("", |to| &to.revision)
    }

    pub(crate) fn pauses(&self) -> &'static [u64] {
        match self.profile.destination {
            Some(_) => ledger::PATIENT,
            None => ledger::BRIEF,
        }
    }
}

async fn reachable_server(inbox: &Inbox) -> Result<Option<Url>, Error> {
    let address = |surface| match surface {
        Surface::Server(url) => Url::parse(&url).ok().filter(|url| !http::is_local(url)),
        _ => None,
    };
    Ok(inbox.surfaces().await?.into_iter().find_map(address))
}

/// The kind and a destination that gives no secret away, as in `ntfy (ntfy.sh)`.
impl fmt::Display for Outlet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind())?;
        (self.profile.destination.as_ref()).map_or(Ok(()), |to| write!(f, " ({})", to.label))
    }
}

impl fmt::Debug for Outlet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
