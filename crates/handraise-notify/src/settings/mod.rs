//! The `[notify]` table. This is the one list of the channels that there are.

pub(crate) mod values;

use handraise_inbox::{Error, Inbox};
use serde::Deserialize;

use self::values::{Address, one_or_many};
use crate::channel::telegram::{self, Bot};
use crate::channel::{Channel, Command, Desktop, Ntfy, Page, Webhook};
use crate::outlet::Outlet;
use crate::{Machine, subscription};

/// Which channels there are. Read it with serde, from the `[notify]` table of `config.toml` or
/// from the same shape in another format.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "values::switch_or_table")]
    desktop: Option<Desktop>,
    open_page: bool,
    page_url: Option<Address>,
    #[serde(deserialize_with = "one_or_many")]
    command: Vec<Command>,
    #[serde(deserialize_with = "one_or_many")]
    webhook: Vec<Webhook>,
    #[serde(deserialize_with = "one_or_many")]
    ntfy: Vec<Ntfy>,
    #[serde(deserialize_with = "telegram::distinct_bots")]
    telegram: Vec<Bot>,
}

impl Settings {
    /// The kinds of channel that there are.
    pub const KINDS: &[&str] = &["desktop", "page", "command", "webhook", "ntfy", "telegram"];

    /// The channels that can work on this machine. Making them reads and sends nothing.
    pub fn channels(&self, machine: &Machine) -> Vec<Outlet> {
        fn boxed(channel: impl Channel + 'static) -> Box<dyn Channel> {
            Box::new(channel)
        }
        let mut channels = Vec::new();
        if machine.display {
            let opener = machine.opener.clone().filter(|_| self.open_page);
            channels.extend(self.desktop.clone().map(boxed));
            channels.extend(opener.map(Page).map(boxed));
        }
        channels.extend(self.command.iter().cloned().map(boxed));
        channels.extend(self.webhook.iter().flat_map(Webhook::channels).map(boxed));
        channels.extend(self.ntfy.iter().cloned().map(boxed));
        channels.extend(self.telegram.iter().map(telegram::chat).map(boxed));
        Outlet::all(channels, machine, self.page_url.as_ref().map(|url| &url.0))
    }

    /// Whether any channel is set that reaches a person and needs no display.
    pub fn has_channels(&self) -> bool {
        (self.channels(&Machine::new("")).iter()).any(|channel| !channel.reports_settling())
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

/// The desktop and the page, and nothing else.
impl Default for Settings {
    fn default() -> Self {
        Self {
            desktop: Some(Desktop::default()),
            open_page: true,
            page_url: None,
            command: Vec::new(),
            webhook: Vec::new(),
            ntfy: Vec::new(),
            telegram: Vec::new(),
        }
    }
}
