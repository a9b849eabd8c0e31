//! The ways to reach a person.

mod command;
mod desktop;
mod ntfy;
mod page;
mod webhook;

use std::fmt;
use std::time::Duration;

use handraise_inbox::{Error, Inbox, Record, Surface};
use url::Url;

use crate::ledger::{self, digest};
use crate::notice::{self, Notice};
use crate::telegram::Telegram;
use crate::{Failure, Machine, Settings, http};

/// One way to reach a person. [`Settings::channels`] makes them.
pub struct Channel {
    pub(crate) medium: Medium,
    /// Stands for the destination in the inbox's memos, and so outlives other changes of settings.
    pub(crate) key: String,
    pub(crate) after: Duration,
    text: bool,
    page_url: Option<Url>,
    machine: Option<String>,
}

pub(crate) enum Medium {
    Desktop,
    Page(page::Page),
    Command(command::Command),
    Webhook(webhook::Webhook),
    Ntfy(ntfy::Ntfy),
    Telegram(Box<Telegram>),
}

pub(crate) fn all(settings: &Settings, machine: &Machine) -> Vec<Channel> {
    let mut channels: Vec<Channel> = Vec::new();
    let mut add = |medium: Medium, destination: String, after, text| {
        // Two channels to one destination are a notice and a reminder.
        let prefix = format!("notify/{}/{destination}/", medium.kind());
        let earlier = channels.iter().filter(|c| c.key.starts_with(&prefix));
        let key = format!("{prefix}{}", earlier.count());
        channels.push(Channel {
            machine: machine.name.clone().filter(|_| medium.needs_display()),
            medium,
            key,
            after,
            text,
            page_url: settings.page_url.clone().map(|address| address.0),
        });
    };
    if machine.display {
        let here = || digest(&machine.name);
        if let Some(desktop) = &settings.desktop {
            add(Medium::Desktop, here(), desktop.after, desktop.text);
        }
        if let Some(opener) = machine.opener.clone().filter(|_| settings.open_page) {
            add(Medium::Page(page::Page(opener)), here(), page::GRACE, true);
        }
    }
    for table in &settings.command {
        let medium = Medium::Command(command::Command::new(table, machine));
        let destination = digest(&(&table.run.program, &table.run.arguments));
        add(medium, destination, table.after, table.text);
    }
    for table in &settings.webhook {
        let medium = Medium::Webhook(webhook::Webhook::new(table));
        add(
            medium,
            digest(&table.url.0.as_str()),
            table.after,
            table.text,
        );
    }
    for table in &settings.ntfy {
        let destination = digest(&(table.url.server.as_str(), &table.url.name));
        let medium = Medium::Ntfy(ntfy::Ntfy::new(table));
        add(medium, destination, table.after, table.text);
    }
    for table in &settings.telegram {
        let telegram = Box::new(Telegram::new(table));
        let destination = telegram.destination();
        add(
            Medium::Telegram(telegram),
            destination,
            table.after,
            table.text,
        );
    }
    channels
}

impl Channel {
    /// `desktop`, `page`, `command`, `webhook`, `ntfy` or `telegram`.
    pub fn kind(&self) -> &'static str {
        self.medium.kind()
    }

    /// Sends a sample notice now, whatever the delay, and stores nothing.
    ///
    /// # Errors
    ///
    /// If the notice did not go out.
    pub async fn test(&self, inbox: &Inbox) -> Result<(), Failure> {
        let sample = notice::sample(inbox.now())?;
        let notice = self.notice(inbox, &sample).await?;
        match &self.medium {
            Medium::Page(page) => page.open(None).await,
            Medium::Telegram(telegram) => telegram.test(&notice).await,
            _ => self.send(inbox, &notice).await,
        }
    }

    pub(crate) async fn send(&self, inbox: &Inbox, notice: &Notice<'_>) -> Result<(), Failure> {
        match &self.medium {
            Medium::Desktop => desktop::show(notice).await,
            Medium::Page(page) => page.open_unless_seen(inbox, &self.key, notice.record).await,
            Medium::Command(command) => command.run(notice).await,
            Medium::Webhook(webhook) => webhook.post(notice).await,
            Medium::Ntfy(ntfy) => ntfy.publish(notice).await,
            Medium::Telegram(telegram) => telegram.announce(inbox, notice).await,
        }
    }

    pub(crate) async fn notice<'a>(
        &self,
        inbox: &Inbox,
        record: &'a Record,
    ) -> Result<Notice<'a>, Error> {
        let page = match &self.page_url {
            Some(url) => Some(url.clone()),
            None => reachable_server(inbox).await?,
        };
        let link = |url: Url| {
            let base = url.as_str().trim_end_matches('/');
            format!("{base}/#request={}", record.id())
        };
        Ok(Notice {
            record,
            text: self.text,
            link: page.map(link),
        })
    }

    pub(crate) fn concerns(&self, record: &Record) -> bool {
        match (&self.machine, &record.asker.machine) {
            (Some(here), Some(there)) => here == there,
            _ => true,
        }
    }

    /// What a process must hold to work this channel.
    pub(crate) fn claim(&self) -> String {
        self.telegram()
            .map_or_else(|| self.key.clone(), Telegram::claim)
    }

    /// Changes when a setting that could cause a failure does, and the key does not.
    pub(crate) fn revision(&self) -> String {
        match &self.medium {
            Medium::Desktop | Medium::Page(_) => String::new(),
            Medium::Command(command) => command.revision(),
            Medium::Webhook(webhook) => webhook.revision(),
            Medium::Ntfy(ntfy) => ntfy.revision(),
            Medium::Telegram(telegram) => telegram.revision(),
        }
    }

    pub(crate) fn pauses(&self) -> &'static [u64] {
        if self.medium.needs_display() {
            ledger::BRIEF
        } else {
            ledger::PATIENT
        }
    }

    pub(crate) fn telegram(&self) -> Option<&Telegram> {
        match &self.medium {
            Medium::Telegram(telegram) => Some(telegram),
            _ => None,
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

impl Medium {
    fn kind(&self) -> &'static str {
        match self {
            Self::Desktop => "desktop",
            Self::Page(_) => "page",
            Self::Command(_) => "command",
            Self::Webhook(_) => "webhook",
            Self::Ntfy(_) => "ntfy",
            Self::Telegram(_) => "telegram",
        }
    }

    fn needs_display(&self) -> bool {
        matches!(self, Self::Desktop | Self::Page(_))
    }
}

/// The kind and a destination that gives no secret away, as in `ntfy (ntfy.sh)`.
impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let destination = match &self.medium {
            Medium::Desktop | Medium::Page(_) => return f.write_str(self.kind()),
            Medium::Command(command) => command.program().to_owned(),
            Medium::Webhook(webhook) => webhook.host().to_owned(),
            Medium::Ntfy(ntfy) => ntfy.host().to_owned(),
            Medium::Telegram(telegram) => format!("bot {}", telegram.bot_id()),
        };
        write!(f, "{} ({destination})", self.kind())
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
