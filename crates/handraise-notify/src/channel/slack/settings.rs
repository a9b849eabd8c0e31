//! The `[notify.slack]` table.

use std::time::Duration;

use handraise_inbox::duration;
use serde::{Deserialize, Deserializer};

use crate::settings::token::Token;
use crate::settings::values::{Address, Scalar, hide_from_debug, is_name, yes};

/// A Slack app of your own posts each question with buttons, and takes your answer. [Answer in
/// Telegram or Slack](../guides/chat.md) sets one up. Each table needs an app of its own.
///
/// ```toml
/// [notify.slack]
/// app_token = { file = "slack-app.token" }
/// bot_token = { file = "slack-bot.token" }
/// users = ["U012AB3CD"]
/// ```
///
/// The app's manifest asks for these scopes:
///
/// - `chat:write` and `files:write` post and update a request's messages and files.
/// - `files:read` downloads the files of an answer.
/// - `users:read` names who answered, and checks the ids and the tokens.
/// - `im:write` and `im:history` send direct messages and hear the replies. A channel needs
///   neither.
/// - `channels:history` and `groups:history` hear replies in a public or a private channel. Direct
///   messages need neither.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct App {
    /// The app-level token, which starts with `xapp-` and has the scope `connections:write`.
    /// Required.
    pub(super) app_token: Token<AppToken>,
    /// The bot's token, which starts with `xoxb-`. Required.
    pub(super) bot_token: Token<BotToken>,
    /// The id of a channel to post in, such as `"C012AB3CD"`, from the bottom of its details.
    /// Default: direct messages to the one user.
    #[serde(default, deserialize_with = "channel_id")]
    pub(super) channel: Option<String>,
    /// The member ids of those who can answer, besides everyone with a `slack` id in `[people]`.
    /// Default: `[]`.
    #[serde(default)]
    pub(super) users: Vec<MemberId>,
    /// `true` lets one tap send the answer to a lone question with a single choice. It never
    /// applies to an approval. Default: `false`.
    #[serde(default)]
    pub(super) one_tap: bool,
    /// The address of Slack's Web API. Default: `"https://slack.com/api"`.
    pub(super) api_url: Option<Address>,
    /// How long a request must be pending before this channel tells of it. Default: `"0s"`.
    #[serde(default, deserialize_with = "duration::deserialize")]
    pub(super) after: Duration,
    /// `false` says who is waiting, but not what they ask, and takes no answers. Default: `true`.
    #[serde(default = "yes")]
    pub(super) text: bool,
}

/// Opens the socket on which answers arrive.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct AppToken(pub(super) String);

/// Posts and reads as the app's bot.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct BotToken(pub(super) String);

hide_from_debug!(AppToken, BotToken);

#[derive(Clone, Debug)]
pub(crate) struct MemberId(pub(crate) String);

impl TryFrom<String> for AppToken {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            token if token.starts_with("xapp-") && is_name(token) => Ok(Self(token.to_owned())),
            token if token.starts_with("xoxb-") => {
                Err("this is the bot's token, which goes in `bot_token`")
            }
            _ => Err(
                "this is not an app-level token: make one (xapp-…) under the app's Basic Information",
            ),
        }
    }
}

impl TryFrom<String> for BotToken {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            token if token.starts_with("xoxb-") && is_name(token) => Ok(Self(token.to_owned())),
            token if token.starts_with("xapp-") => {
                Err("this is the app-level token, which goes in `app_token`")
            }
            _ => Err(
                "this is not a bot's token: copy it (xoxb-…) from the app's OAuth & Permissions",
            ),
        }
    }
}

impl AppToken {
    /// The app's id, which tokens hold as in `xapp-1-A012AB3CD-…`. Slack does not promise that.
    pub(super) fn app(&self) -> Option<&str> {
        self.0.split('-').nth(2).filter(|id| is_id(id, &['A']))
    }
}

impl<'de> Deserialize<'de> for MemberId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Scalar {
            expected: "a member's id, such as \"U012AB3CD\" (in Slack: the profile, then Copy member ID)",
            read: |text| is_id(text, &['U', 'W']).then(|| Self(text.to_owned())),
        })
    }
}

fn channel_id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    from.deserialize_any(Scalar {
        expected: "a channel's id, such as \"C012AB3CD\" (in Slack: at the bottom of the channel's details)",
        read: |text| is_id(text, &['C', 'G']).then(|| Some(text.to_owned())),
    })
}

/// The first letter of an id says what kind of thing it names.
fn is_id(text: &str, kinds: &[char]) -> bool {
    let fits = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
    text.starts_with(kinds) && text.bytes().all(fits)
}
