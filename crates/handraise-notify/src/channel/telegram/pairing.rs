//! Finds out whose bot it is: a link holds a code, and Telegram sends that with the person's Start.

use std::time::Duration;

use handraise_inbox::Inbox;
use ring::rand::{SecureRandom as _, SystemRandom};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::api::{Api, Place, Update};
use super::settings::BotToken;
use super::{LONG_POLL, SHORTEST_POLL, claim_of};
use crate::chat::transport::Content;
use crate::settings::token::Token;
use crate::settings::values::Address;
use crate::{Failure, Machine, http};

/// A notifier lets go of a bot that was taken out of its settings within this time.
const LETTING_GO: Duration = Duration::from_secs(5);

/// A Telegram bot that is being set up.
pub struct TelegramBot {
    token: BotToken,
    api: Api,
}

/// Whoever pressed Start with the code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TelegramUser {
    /// Their id, for `users`.
    pub id: i64,
    /// The name that their answers will have.
    pub name: String,
}

impl TelegramBot {
    /// Takes `token` and `api_url` as a `[notify.telegram]` table has them. It sends nothing.
    ///
    /// # Errors
    ///
    /// If the token cannot be read, or either has the wrong form.
    pub fn new(token: &Value, api_url: Option<&str>, machine: &Machine) -> Result<Self, Failure> {
        let token = Token::<BotToken>::deserialize(token).map_err(|error| Failure::of(&error))?;
        let token = token.read(machine)?;
        let server = api_url.map(|url| Address::try_from(url.to_owned()));
        let api = Api::new(server.transpose().map_err(Failure::new)?.as_ref(), &token);
        Ok(Self { token, api })
    }

    /// The token itself.
    pub fn token(&self) -> &str {
        &self.token.0
    }

    /// The bot's id, which stays when its token is replaced.
    pub fn id(&self) -> &str {
        self.token.bot_id()
    }

    /// Asks Telegram for the bot's name, without its `@`.
    ///
    /// # Errors
    ///
    /// If Telegram cannot be reached, or refuses the token.
    pub async fn username(&self) -> Result<String, Failure> {
        #[derive(Deserialize)]
        struct Me {
            username: String,
        }
        let me: Me = self.api.call("getMe", &json!({}), http::TIMEOUT).await?;
        Ok(me.username)
    }

    /// Gives `show` a link with a new code, and waits until somebody has opened it and pressed
    /// Start. Anything else that was sent to the bot is dropped. No notifier of `inbox` polls the
    /// bot meanwhile, since that would take the Start away.
    ///
    /// # Errors
    ///
    /// If a notifier keeps the bot, or Telegram refuses.
    pub async fn pair(
        &self,
        inbox: &Inbox,
        show: impl FnOnce(&str),
    ) -> Result<TelegramUser, Failure> {
        let end = Instant::now() + LETTING_GO;
        let claim = loop {
            match inbox.owner()?.claim(&claim_of(self.id())).await? {
                Some(claim) => break claim,
                None if Instant::now() < end => sleep(Duration::from_millis(200)).await,
                None => {
                    return Err(Failure::new(
                        "another handraise process is reading this bot's messages",
                    ));
                }
            }
        };
        let mut code = [0; 12];
        let filled = SystemRandom::new().fill(&mut code);
        filled.expect("the system has a source of randomness");
        let (code, bot) = (hex::encode(code), self.username().await?);
        show(&format!("https://t.me/{bot}?start={code}"));
        let user = self.await_start(&format!("/start {code}")).await;
        claim.release().await;
        user
    }

    async fn await_start(&self, start: &str) -> Result<TelegramUser, Failure> {
        let starter = |update: Update| {
            let message = update.message?;
            // Only a private chat has the id of its user, and that is where questions will go.
            let user = message.from.filter(|user| user.id == message.chat.id)?;
            (message.text?.trim() == start).then(|| TelegramUser {
                id: user.id,
                name: user.name(),
            })
        };
        let mut read = None;
        loop {
            let soonest = Instant::now() + SHORTEST_POLL;
            for update in self.api.updates(read, LONG_POLL).await? {
                read = Some(update.update_id);
                if let Some(user) = starter(update) {
                    // Left unacknowledged, this Start would get the bot's help as a reply.
                    let _ = self.api.updates(read, 0).await;
                    return Ok(user);
                }
            }
            sleep_until(soonest).await;
        }
    }

    /// Tells a user that questions will come here, which shows that the bot can write to them.
    ///
    /// # Errors
    ///
    /// If Telegram refuses, as it does before the user has pressed Start.
    pub async fn greet(&self, user: i64) -> Result<(), Failure> {
        let text = "✋ Paired with handraise. Your agents' questions will come here. /help says how to answer.";
        let to = Place {
            chat: user,
            topic: None,
        };
        (self.api.send(to, &Content::plain(text), None).await).map(drop)
    }
}
