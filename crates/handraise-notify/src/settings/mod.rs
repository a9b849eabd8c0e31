//! The `[notify]` table. This is the one list of the channels that there are.
//!
//! The doc comments on this table, and on each channel's, are the manual's page of settings.

pub(crate) mod filter;
mod people;
pub(crate) mod token;
pub(crate) mod values;

use handraise_inbox::{Error, Inbox, PushSubscription};
use serde::Deserialize;

use self::filter::Filtered;
pub use self::people::People;
use self::values::{Address, one_or_many};
use crate::channel::slack;
use crate::channel::telegram::{self, Bot};
use crate::channel::{Channel, Command, Desktop, Ntfy, Page, Unusable, WebPush, Webhook, push};
use crate::chat::Chat;
use crate::filter::Filter;
use crate::outlet::Outlet;
use crate::{Failure, Machine, subscription};

/// Each channel tells you of pending requests in its own way. With no settings, you get a desktop
/// notification, and your browser opens on the request. Both need a display, and this turns them
/// off:
///
/// ```toml
/// [notify]
/// desktop = false
/// open_page = false
/// ```
///
/// To have several commands, webhooks, topics or chats, give each a table with double brackets,
/// such as `[[notify.ntfy]]`. Two tables for one ntfy topic, with different values of `after`, make
/// a notice and a reminder. Run `handraise notify test` to try your channels. Later failures are
/// written to `notify.log`, beside the config.
///
/// A channel's token or secret can be text in quotes, `{ file = "PATH" }` or `{ env = "NAME" }`. A
/// relative path starts in the config's folder. After you replace a token in its file, save the
/// config again, so that it is read anew.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether to show desktop notifications: `true`, `false` or a table. Default: `true`.
    #[serde(deserialize_with = "values::switch_or_table")]
    desktop: Option<Filtered<Desktop>>,
    /// Whether your browser opens on a new request that no terminal, page or host's dialog shows
    /// after two seconds. Default: `true`.
    open_page: bool,
    /// The address of the page that notices link to. Such a link signs nobody in. Default: that of
    /// a running `handraise serve`, unless it is on loopback.
    page_url: Option<Address>,
    /// A program to run for each request.
    #[serde(deserialize_with = "one_or_many")]
    command: Vec<Filtered<Command>>,
    /// A URL to post each request to.
    #[serde(deserialize_with = "one_or_many")]
    webhook: Vec<Filtered<Webhook>>,
    /// A topic on an ntfy server to publish to.
    #[serde(deserialize_with = "one_or_many")]
    ntfy: Vec<Filtered<Ntfy>>,
    /// A Telegram bot that asks you and takes your answer.
    #[serde(deserialize_with = "telegram::distinct_bots")]
    telegram: Vec<Filtered<Bot>>,
    /// Whether the page may send push notifications: `true`, `false` or a table. Default: `true`.
    #[serde(deserialize_with = "values::switch_or_table")]
    push: Option<Filtered<WebPush>>,
    /// A Slack app that asks you and takes your answer.
    #[serde(deserialize_with = "one_or_many")]
    slack: Vec<Filtered<slack::App>>,
    #[serde(skip)]
    people: People,
}

impl Settings {
    /// The kinds of channel that there are.
    pub const KINDS: &[&str] = &[
        "desktop", "page", "command", "webhook", "ntfy", "push", "telegram", "slack",
    ];

    /// Says whose the accounts in chats are, which stands in a table of its own.
    pub fn set_people(&mut self, people: People) {
        self.people = people;
    }

    /// The channels that can work on this machine. Making them reads their tokens, and sends nothing.
    pub fn channels(&self, machine: &Machine) -> Vec<Outlet> {
        let mut all = Channels::default();
        if machine.display {
            if let Some(desktop) = &self.desktop {
                all.add(desktop.table.clone(), &desktop.filter);
            }
            if let Some(opener) = machine.opener.clone().filter(|_| self.open_page) {
                all.add(Page(opener), &Filter::default());
            }
        }
        for Filtered { table, filter } in &self.command {
            all.add(table.clone(), filter);
        }
        for Filtered { table, filter } in &self.webhook {
            (table.channels(machine)).for_each(|channel| all.add(channel, filter));
        }
        for Filtered { table, filter } in &self.ntfy {
            all.add(table.channel(machine), filter);
        }
        for Filtered { table, filter } in &self.telegram {
            let chat = telegram::chat(table, machine, &self.people);
            all.add_chat("telegram", chat, filter);
        }
        if let Some(push) = self.push.as_ref().filter(|_| machine.serves) {
            all.add(push.table.clone(), &push.filter);
        }
        for Filtered { table, filter } in &self.slack {
            all.add_chat("slack", slack::chat(table, machine, &self.people), filter);
        }
        Outlet::all(all.0, machine, self.page_url.as_ref().map(|url| &url.0))
    }

    /// Whether any channel is set that reaches a person and needs no display.
    pub fn has_channels(&self) -> bool {
        (self.channels(&Machine::new("")).iter()).any(|channel| !channel.reports_settling())
    }

    /// The public key with which browsers subscribe to Web Push, in base64url, unless that is off.
    ///
    /// # Errors
    ///
    /// If the inbox fails. The key is made there on first use.
    pub async fn push_key(&self, inbox: &Inbox) -> Result<Option<String>, Error> {
        match self.push {
            Some(_) => push::public_key(inbox).await.map(Some),
            None => Ok(None),
        }
    }

    /// Checks a browser's subscription before it is stored.
    ///
    /// # Errors
    ///
    /// If Web Push is off, the endpoint is at no allowed service, or the keys are unusable.
    pub fn check_push(&self, subscription: &PushSubscription) -> Result<(), Failure> {
        match &self.push {
            Some(push) => push.table.check(subscription),
            None => Err(Failure::new(
                "Web Push is turned off in the server's config",
            )),
        }
    }

    /// Has the inbox keep a `request.settled` event from now on for each webhook that takes it,
    /// whether or not a notifier runs. A notifier does this for its channels when it starts.
    ///
    /// It also ends that for the webhooks that were set up from this machine's folder and are no
    /// longer in these settings, unless [machines share the inbox](Machine::name).
    ///
    /// # Errors
    ///
    /// If the inbox fails.
    pub async fn subscribe(&self, inbox: &Inbox, machine: &Machine) -> Result<(), Error> {
        let mut channels = self.channels(machine);
        channels.retain(Outlet::reports_settling);
        for channel in &channels {
            subscription::begin(inbox, channel).await?;
        }
        subscription::end_others(inbox, machine, &channels).await
    }
}

/// The desktop, the page and Web Push, and nothing else.
impl Default for Settings {
    fn default() -> Self {
        Self {
            desktop: Some(Filtered::default()),
            open_page: true,
            page_url: None,
            command: Vec::new(),
            webhook: Vec::new(),
            ntfy: Vec::new(),
            telegram: Vec::new(),
            push: Some(Filtered::default()),
            slack: Vec::new(),
            people: People::default(),
        }
    }
}

#[derive(Default)]
struct Channels(Vec<(Box<dyn Channel>, Filter)>);

impl Channels {
    fn add(&mut self, channel: impl Channel + 'static, filter: &Filter) {
        self.0.push((Box::new(channel), filter.clone()));
    }

    /// Two tables may name one bot through different files, which shows only once those are read.
    fn add_chat(&mut self, kind: &'static str, chat: Result<Chat, Failure>, filter: &Filter) {
        let is_taken = |new: &Chat| {
            let mut chats = self.0.iter().filter_map(|(channel, _)| channel.as_chat());
            chats.any(|chat| chat.room.claim == new.room.claim)
        };
        let cause = match chat {
            Ok(chat) if !is_taken(&chat) => return self.add(chat, filter),
            Ok(_) => Failure::new(
                "an earlier table has the same bot, and a bot's answers go to one reader: use a bot for each chat",
            ),
            Err(cause) => cause,
        };
        self.add(Unusable { kind, cause }, filter);
    }
}
