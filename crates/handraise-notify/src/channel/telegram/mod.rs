//! Telegram, as the transport of a chat.

mod albums;
mod api;
mod files;
mod settings;

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use handraise::{Attachment, Via};
use jiff::Timestamp;
use tokio::time::Instant;

use self::api::{Api, Message, User};
pub(crate) use self::settings::{Bot, distinct_bots};
use super::{Destination, Profile};
use crate::chat::Chat;
use crate::chat::transport::{Act, Content, Event, Id, Quoted, Room, Transport, Upload, Written};
use crate::ledger::digest;
use crate::{Failure, Machine, People};

/// In seconds. Proxies cut a silent connection at 30 or 60.
const LONG_POLL: u64 = 25;
/// Keeps the pace down with a server that responds at once, however long it was asked to wait.
const SHORTEST_POLL: Duration = Duration::from_secs(1);

struct Telegram {
    /// The bot's own id as a user.
    id: String,
    bot: Bot,
    api: Api,
}

pub(crate) fn chat(bot: &Bot, machine: &Machine, _: &People) -> Result<Chat, Failure> {
    let token = bot.token.read(machine)?;
    let (id, server) = (token.bot_id().to_owned(), bot.api_url.as_ref());
    let destination = Destination {
        label: format!("bot {id}"),
        key: digest(&(&id, bot.chat(), bot.text)),
        revision: digest(&(&token.0, server.map(|url| url.0.as_str()))),
    };
    let room = Room {
        // Telegram lets one process poll a bot, whatever its chat.
        claim: format!("notify/telegram/{id}"),
        memos: format!("notify/telegram/{}", destination.key),
        profile: Profile {
            kind: "telegram",
            destination: Some(destination),
            after: bot.after,
            text: bot.text,
        },
        via: Via::Telegram,
        has_people: !bot.users.is_empty(),
        is_group: bot.chat().is_some_and(|chat| chat < 0),
        one_tap: bot.one_tap,
    };
    let (api, bot) = (Api::new(server, &token), bot.clone());
    Ok(Chat::new(room, Telegram { id, bot, api }))
}

#[async_trait]
impl Transport for Telegram {
    async fn post(&self, content: &Content, reply_to: Option<&Id>) -> Result<Id, Failure> {
        Ok(self.api.send(self.chat()?, content, reply_to).await?.into())
    }

    async fn post_file(&self, file: &Attachment, caption: &str) -> Result<Id, Failure> {
        Ok((self.api.send_file(self.chat()?, file, caption).await?).into())
    }

    async fn fetch(&self, upload: &Upload) -> Result<Vec<u8>, Failure> {
        self.api.download(upload).await
    }

    async fn delete(&self, message: &Id) -> Result<(), Failure> {
        self.api.delete(self.chat()?, message).await
    }

    async fn edit(&self, message: &Id, content: &Content) -> Result<(), Failure> {
        self.api.edit(self.chat()?, message, content).await
    }

    async fn toast(&self, press: &Id, text: &str, is_refusal: bool) -> Result<(), Failure> {
        self.api.toast(press, text, is_refusal).await
    }

    async fn receive(&self, stored: Option<i64>) -> Result<Vec<(i64, Option<Event>)>, Failure> {
        let soonest = Instant::now() + SHORTEST_POLL;
        let updates = self.api.updates(stored, LONG_POLL).await?;
        if updates.is_empty() {
            tokio::time::sleep_until(soonest).await;
        }
        let updates = albums::await_rest(&self.api, stored, updates).await?;
        Ok(albums::joined(updates, |update| self.event(update)))
    }

    async fn acknowledge(&self, stored: i64) -> Result<(), Failure> {
        self.api.updates(Some(stored), 0).await.map(drop)
    }

    async fn check(&self) -> Result<(), Failure> {
        if self.bot.text && self.api.has_webhook().await? {
            return Err(Failure::new(
                "this bot has a webhook, so its answers would go there: give this inbox a bot of its own",
            ));
        }
        if self.bot.users.is_empty() && (self.bot.text || self.bot.chat.is_none()) {
            let advice = self.who_wrote().await?;
            return Err(Failure::new(format!("`users` is empty: {advice}")));
        }
        Ok(())
    }
}

impl Telegram {
    fn chat(&self) -> Result<i64, Failure> {
        let unknown = || Failure::new("`users` is empty: `handraise notify test` finds your id");
        self.bot.chat().ok_or_else(unknown)
    }

    fn event(&self, update: api::Update) -> Option<Event> {
        let event = |id: Id, user: &User, within: Option<&Message>, act| Event {
            id,
            user: user.id.into(),
            name: user.name(),
            may_answer: self.bot.users.contains(&user.id)
                && within.is_some_and(|message| self.bot.chat() == Some(message.chat.id)),
            act,
            written_at: None,
        };
        if let Some(press) = update.callback_query {
            let act = Act::Press(press.data.unwrap_or_default());
            return Some(event(
                press.id.into(),
                &press.from,
                press.message.as_ref(),
                act,
            ));
        }
        let is_edit = update.message.is_none();
        let message = update.message.or(update.edited_message)?;
        let about = (message.reply_to_message.as_deref()).map(|original| self.quoted(original));
        let act = match is_edit {
            true => Act::Edit(about?),
            false => Act::Write(Written {
                text: message.text.clone(),
                files: message.upload().into_iter().collect(),
                about,
            }),
        };
        let user = message.from.as_ref()?;
        Some(Event {
            written_at: Timestamp::from_second(message.date).ok(),
            ..event(message.message_id.into(), user, Some(&message), act)
        })
    }

    fn quoted(&self, message: &Message) -> Quoted {
        let is_bot = |user: &User| user.id.to_string() == self.id;
        let rows = message
            .reply_markup
            .iter()
            .flat_map(|it| &it.inline_keyboard);
        Quoted {
            id: message.message_id.into(),
            is_ours: message.from.as_ref().is_some_and(is_bot),
            button: rows.flatten().next().map(|it| it.callback_data.clone()),
        }
    }

    /// Helps to fill in `users`. It acknowledges no update.
    async fn who_wrote(&self) -> Result<String, Failure> {
        let describe = |update: api::Update| {
            let message = update.message?;
            let user = message.from?;
            let mut line = format!("{} is `users = [{}]`", user.name(), user.id);
            if message.chat.id != user.id {
                line = format!("{line} in `chat = {}`", message.chat.id);
            }
            Some(line)
        };
        let updates = self.api.updates(None, 0).await?.into_iter();
        let writers = Vec::from_iter(updates.filter_map(describe).collect::<BTreeSet<_>>());
        Ok(if writers.is_empty() {
            "send the bot /start and run this again, to see your id".to_owned()
        } else {
            format!("of those who wrote to the bot, {}", writers.join("; "))
        })
    }
}
