//! The `[notify.telegram]` table.

use std::collections::BTreeSet;
use std::time::Duration;

use handraise_inbox::duration;
use serde::{Deserialize, Deserializer, de};

use crate::settings::filter::Filtered;
use crate::settings::token::Token;
use crate::settings::values::{Address, Scalar, hide_from_debug, is_name, one_or_many, yes};

/// Telegram refuses this topic's id, and posts there when it is given none.
const GENERAL_TOPIC: i64 = 1;
/// The id that all anonymous administrators share. It names nobody, so it is left out of `users`.
const ANONYMOUS_ADMINS: i64 = 1_087_968_824;

/// A Telegram bot of your own posts each question with buttons, and takes your answer. [Answer in
/// Telegram or Slack](../guides/chat.md) sets one up. Each table needs a bot of its own.
///
/// ```toml
/// [notify.telegram]
/// token = { file = "telegram.token" }
/// users = [123456789]
/// ```
///
/// To learn the ids, leave `users` empty, send the bot `/start` where you want the questions, and
/// run `handraise notify test telegram`. In a group, the bot needs an administrator's right to
/// delete a secret that someone posts by mistake. Anonymous administrators cannot answer.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Bot {
    /// The token that @BotFather gave you. Required.
    pub(super) token: Token<BotToken>,
    /// The ids of those who can answer, besides everyone with a `telegram` id in `[people]`.
    /// Default: `[]`.
    #[serde(default, deserialize_with = "user_ids")]
    pub(super) users: Vec<i64>,
    /// The id of a group to post in. You need it unless `users` has exactly one id. Default: the
    /// one user's private chat.
    #[serde(default, deserialize_with = "chat_id")]
    pub(super) chat: Option<i64>,
    /// The id of the topic to post in, if the group has topics. Default: General.
    #[serde(default, deserialize_with = "topic_id")]
    pub(super) topic: Option<i64>,
    /// `true` lets one tap send the answer to a lone question with a single choice. It never
    /// applies to an approval. Default: `false`.
    #[serde(default)]
    pub(super) one_tap: bool,
    /// The address of a Bot API server of your own. One that runs with `--local` cannot pass your
    /// files on. Default: `"https://api.telegram.org"`.
    pub(super) api_url: Option<Address>,
    /// How long a request must be pending before this channel tells of it. Default: `"0s"`.
    #[serde(default, deserialize_with = "duration::deserialize")]
    pub(super) after: Duration,
    /// `false` says who is waiting, but not what they ask, and takes no answers. Default: `true`.
    #[serde(default = "yes")]
    pub(super) text: bool,
}

impl Bot {
    /// A private chat has the id of its user.
    pub(super) fn chat(&self) -> Option<i64> {
        self.chat.or(self.users.first().copied())
    }
}

pub(crate) fn distinct_bots<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<Filtered<Bot>>, D::Error> {
    let bots: Vec<Filtered<Bot>> = one_or_many(from)?;
    let mut ids = BTreeSet::new();
    for Filtered { table: bot, .. } in &bots {
        if let Some(id) = bot.token.written().map(BotToken::bot_id)
            && !ids.insert(id)
        {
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

/// A Telegram bot's id, a colon and a secret.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct BotToken(pub(super) String);

hide_from_debug!(BotToken);

impl TryFrom<String> for BotToken {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // The API's URLs put `bot` before the token, and it gets copied along.
        let token = text.trim().trim_start_matches("bot");
        match token.split_once(':') {
            Some((id, secret)) if id.parse::<u64>().is_ok() && is_name(secret) => {
                Ok(Self(token.to_owned()))
            }
            _ => Err("this is not a bot token: @BotFather gives one like \"123456:ABC-DEF…\""),
        }
    }
}

impl BotToken {
    pub(super) fn bot_id(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }
}

fn chat_id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    from.deserialize_any(Scalar {
        expected: "a chat's id, such as -1001234567890",
        read: |text| text.parse().ok().map(Some),
    })
}

fn topic_id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    from.deserialize_any(Scalar {
        expected: "a topic's id, such as 42 (the last number in the topic's link)",
        read: |text| {
            let id = text.parse().ok().filter(|id| *id > 0)?;
            Some(Some(id).filter(|id| *id != GENERAL_TOPIC))
        },
    })
}

fn user_ids<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<i64>, D::Error> {
    struct UserId(i64);

    impl<'de> Deserialize<'de> for UserId {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_any(Scalar {
                expected: "a user's id, such as 123456789 (with `users = []`, `handraise notify test` finds it)",
                read: |text| text.parse().ok().filter(|id| *id > 0).map(UserId),
            })
        }
    }

    let ids = Vec::<UserId>::deserialize(from)?;
    let ids = ids.into_iter().map(|UserId(id)| id);
    Ok(ids.filter(|id| *id != ANONYMOUS_ADMINS).collect())
}
