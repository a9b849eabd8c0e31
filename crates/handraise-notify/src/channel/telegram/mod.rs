//! Telegram, as the transport of a chat.
//!
//! For a bot that is not polling, Telegram keeps a reply for 24 hours, but a tap for only 150
//! seconds.

mod albums;
mod api;
mod entities;
mod files;
mod pairing;
mod settings;

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use handraise::{Attachment, Via};
use jiff::Timestamp;
use tokio::time::Instant;

use self::api::{Api, Message, Place, User};
pub use self::pairing::{TelegramBot, TelegramUser};
pub(crate) use self::settings::{Bot, distinct_bots};
use super::{Destination, Profile};
use crate::chat::Chat;
use crate::chat::transport::{
    Act, Content, Event, Id, Polled, Quoted, Room, Source, Transport, Upload, Wording, Written,
    person,
};
use crate::ledger::digest;
use crate::{Failure, Machine, People};

/// In seconds. Proxies cut a silent connection at 30 or 60.
const LONG_POLL: u64 = 25;
/// Keeps the pace down with a server that responds at once, however long it was asked to wait.
const SHORTEST_POLL: Duration = Duration::from_secs(1);

const WORDING: Wording = Wording {
    help: HELP,
    footer: "If a button only spins, reply instead. For notes: /help",
    more: "Or send /more to answer them here, a few at a time.",
};

const HELP: &str = "\
To answer, use a question's buttons, or reply to its message (swipe it, or hold it and choose Reply).

In a reply:
a number or a label chooses
other words are your own answer
a photo or a file goes with the answer
- clears the answer
/note TEXT adds a note on that question
/note-all TEXT adds a note on the whole
/accept takes the offered text as it is
/detach removes your files
/remember keeps the answer for next time, and /remember no does not
/send sends the answer
/decline REASON answers nothing

At any time:
/more shows the next few requests from a digest
/away makes agents that stop wait for you here
/back leaves them to their own dialogs
/help shows this

While the agent's machine is asleep or offline, Telegram keeps a reply for a day, but drops a tap \
after two and a half minutes.";

struct Telegram {
    /// The bot's own id as a user.
    id: String,
    bot: Bot,
    people: People,
    api: Api,
}

pub(crate) fn chat(bot: &Bot, machine: &Machine, people: &People) -> Result<Chat, Failure> {
    let token = bot.token.read(machine)?;
    let (id, server) = (token.bot_id().to_owned(), bot.api_url.as_ref());
    let destination = Destination {
        label: format!("bot {id}"),
        key: digest(&(&id, bot.chat(), bot.text)),
        revision: digest(&(&token.0, server.map(|url| url.0.as_str()), bot.topic)),
    };
    let room = Room {
        claim: claim_of(&id),
        memos: format!("notify/telegram/{}", destination.key),
        profile: Profile {
            kind: "telegram",
            destination: Some(destination),
            after: bot.after,
            text: bot.text,
        },
        via: Via::Telegram,
        people: people.clone(),
        has_people: has_people(bot, people),
        is_group: bot.chat().is_some_and(|chat| chat < 0),
        one_tap: bot.one_tap,
        wording: WORDING,
    };
    let telegram = Telegram {
        id,
        bot: bot.clone(),
        people: people.clone(),
        api: Api::new(server, &token),
    };
    Ok(Chat::new(room, telegram))
}

fn has_people(bot: &Bot, people: &People) -> bool {
    !bot.users.is_empty() || (bot.chat.is_some() && people.ids(Via::Telegram).next().is_some())
}

/// Telegram lets one process poll a bot, whatever its chat.
fn claim_of(bot: &str) -> String {
    format!("notify/telegram/{bot}")
}

#[async_trait]
impl Transport for Telegram {
    async fn post(&self, content: &Content, reply_to: Option<&Id>) -> Result<Id, Failure> {
        Ok(self
            .api
            .send(self.place()?, content, reply_to)
            .await?
            .into())
    }

    async fn post_file(&self, file: &Attachment, caption: &str) -> Result<Id, Failure> {
        Ok((self.api.send_file(self.place()?, file, caption).await?).into())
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

    fn source(&self) -> Source<'_> {
        Source::Polled(self)
    }

    async fn check(&self) -> Result<(), Failure> {
        // This call comes first, since it also tries the token.
        if self.api.has_webhook().await? && self.bot.text {
            return Err(Failure::new(
                "this bot has a webhook, so its answers would go there: give this inbox a bot of its own",
            ));
        }
        if !has_people(&self.bot, &self.people) && (self.bot.text || self.bot.chat.is_none()) {
            let advice = self.who_wrote().await?;
            return Err(Failure::new(format!("`users` is empty: {advice}")));
        }
        Ok(())
    }
}

#[async_trait]
impl Polled for Telegram {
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
}

impl Telegram {
    fn chat(&self) -> Result<i64, Failure> {
        let unknown = || Failure::new("`users` is empty: `handraise notify test` finds your id");
        self.bot.chat().ok_or_else(unknown)
    }

    fn place(&self) -> Result<Place, Failure> {
        let (chat, topic) = (self.chat()?, self.bot.topic);
        Ok(Place { chat, topic })
    }

    fn event(&self, update: api::Update) -> Option<Event> {
        let is_here = |message: &Message| self.bot.chat() == Some(message.chat.id);
        let event = |id: Id, user: &User, is_here: bool, act| {
            let person = person(
                &self.people,
                Via::Telegram,
                &user.id.to_string(),
                user.name(),
            );
            Event {
                id,
                user: user.id.into(),
                may_answer: is_here
                    && (self.bot.users.contains(&user.id) || person.voter().is_some()),
                person,
                act,
                at: None,
            }
        };
        if let Some(press) = update.callback_query {
            let act = Act::Press(press.data.unwrap_or_default());
            let is_here = press.message.as_ref().is_some_and(is_here);
            return Some(event(press.id.into(), &press.from, is_here, act));
        }
        let is_edit = update.message.is_none();
        let message = update.message.or(update.edited_message).filter(is_here)?;
        let about = message.replied_to().map(|original| self.quoted(original));
        let act = match message.author() {
            None => about
                .filter(|it| it.is_ours && !is_edit)
                .map(|_| Act::Hide)?,
            Some(_) if is_edit => Act::Edit(about?),
            Some(_) => Act::Write(written(&message, about)),
        };
        Some(Event {
            at: Timestamp::from_second(message.date).ok(),
            ..event(message.message_id.into(), message.from.as_ref()?, true, act)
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
            let user = message.author()?;
            let mut line = format!("{} is `users = [{}]`", user.name(), user.id);
            if message.chat.id != user.id {
                line = format!("{line} in `chat = {}`", message.chat.id);
            }
            if let Some(topic) = message.topic() {
                line = format!("{line}, `topic = {topic}`");
            }
            Some(line)
        };
        let updates = self.api.updates(None, 0).await?.into_iter();
        let writers = Vec::from_iter(updates.filter_map(describe).collect::<BTreeSet<_>>());
        Ok(if writers.is_empty() {
            "send the bot /start, under your own name, and run this again to see your id".to_owned()
        } else {
            format!("of those who wrote to the bot, {}", writers.join("; "))
        })
    }
}

fn written(message: &Message, about: Option<Quoted>) -> Written {
    let (text, all) = (message.text.as_deref(), &message.entities);
    Written {
        text: text.map(|text| entities::restore(text, all)),
        unstyled: text.map(|text| entities::restore(text, all.iter().filter(|it| !it.is_style()))),
        files: message.upload().into_iter().collect(),
        about,
    }
}
