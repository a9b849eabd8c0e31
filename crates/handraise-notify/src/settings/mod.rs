//! The `[notify]` table.

mod values;

use std::time::Duration;

use handraise_inbox::duration;
use serde::{Deserialize, Deserializer, de};

use self::values::one_or_many;
pub(crate) use self::values::{Address, BotToken, Priority, Secret, SigningKey, Topic, Words};
use crate::{Channel, Machine, channel};

/// Which channels there are. Read it with serde, from the `[notify]` table of `config.toml` or
/// from the same shape in another format.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "values::switch_or_table")]
    pub(crate) desktop: Option<Desktop>,
    pub(crate) open_page: bool,
    pub(crate) page_url: Option<Address>,
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) command: Vec<Command>,
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) webhook: Vec<Webhook>,
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) ntfy: Vec<Ntfy>,
    #[serde(deserialize_with = "distinct_bots")]
    pub(crate) telegram: Vec<Telegram>,
}

// Each table spells out `after` and `text`: a flattened struct would hide unknown keys, and the
// line of a mistake.

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Desktop {
    #[serde(deserialize_with = "duration::deserialize")]
    pub(crate) after: Duration,
    pub(crate) text: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Command {
    pub(crate) run: Words,
    #[serde(default = "half_a_minute", deserialize_with = "duration::deserialize")]
    pub(crate) timeout: Duration,
    #[serde(default, deserialize_with = "duration::deserialize")]
    pub(crate) after: Duration,
    #[serde(default = "yes")]
    pub(crate) text: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Webhook {
    pub(crate) url: Address,
    pub(crate) secret: SigningKey,
    #[serde(default, deserialize_with = "duration::deserialize")]
    pub(crate) after: Duration,
    #[serde(default = "yes")]
    pub(crate) text: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ntfy {
    pub(crate) url: Topic,
    pub(crate) token: Option<Secret>,
    pub(crate) priority: Option<Priority>,
    #[serde(default, deserialize_with = "duration::deserialize")]
    pub(crate) after: Duration,
    #[serde(default = "yes")]
    pub(crate) text: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Telegram {
    pub(crate) token: BotToken,
    #[serde(default, deserialize_with = "values::user_ids")]
    pub(crate) users: Vec<i64>,
    #[serde(default, deserialize_with = "values::chat_id")]
    pub(crate) chat: Option<i64>,
    #[serde(default)]
    pub(crate) one_tap: bool,
    pub(crate) api_url: Option<Address>,
    #[serde(default, deserialize_with = "duration::deserialize")]
    pub(crate) after: Duration,
    #[serde(default = "yes")]
    pub(crate) text: bool,
}

impl Settings {
    /// The channels that can work on this machine. Making them reads and sends nothing.
    pub fn channels(&self, machine: &Machine) -> Vec<Channel> {
        channel::all(self, machine)
    }

    /// Whether any channel is set that needs no display.
    pub fn has_channels(&self) -> bool {
        self.command.len() + self.webhook.len() + self.ntfy.len() + self.telegram.len() > 0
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

impl Default for Desktop {
    fn default() -> Self {
        Self {
            after: Duration::ZERO,
            text: true,
        }
    }
}

impl Telegram {
    /// A private chat has the id of its user.
    pub(crate) fn chat(&self) -> Option<i64> {
        self.chat.or(self.users.first().copied())
    }
}

fn distinct_bots<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Telegram>, D::Error> {
    let bots: Vec<Telegram> = one_or_many(from)?;
    for (index, bot) in bots.iter().enumerate() {
        let id = bot.token.bot_id();
        if bots[..index].iter().any(|other| other.token.bot_id() == id) {
            return Err(de::Error::custom(format!(
                "the bot {id} is set twice, but Telegram gives a bot's answers to one reader: use a bot for each chat"
            )));
        }
        if bot.users.len() > 1 && bot.chat.is_none() {
            return Err(de::Error::custom(
                "several `users` need a `chat`: the id of a group that they and the bot are in",
            ));
        }
    }
    Ok(bots)
}

fn yes() -> bool {
    true
}

fn half_a_minute() -> Duration {
    Duration::from_secs(30)
}
