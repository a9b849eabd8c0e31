//! The Bot API: its wire types, its pace and its errors.

use std::collections::HashMap;
use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use super::entities::{self, Entity};
use super::files::File;
use super::settings::BotToken;
use crate::channel::transfer::Pace;
use crate::chat::transport::{self, Content, Id};
use crate::http::{self, Http};
use crate::settings::values::Address;
use crate::{Failure, notice};

/// A flood limit that ends within this is sat out. A longer one goes to the ledger.
const SHORT_WAIT: u64 = 30;
/// `answerCallbackQuery` takes 200 characters.
const TOAST_BYTES: usize = 195;

pub(super) struct Api {
    base: String,
    /// Where files are downloaded from.
    file_base: String,
    http: Http,
    pace: Pace,
}

/// Where new messages go.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) chat: i64,
    pub(super) topic: Option<i64>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Button {
    #[serde(default)]
    pub(super) callback_data: String,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Update {
    pub(super) update_id: i64,
    pub(super) message: Option<Message>,
    pub(super) edited_message: Option<Message>,
    pub(super) callback_query: Option<Press>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Message {
    pub(super) message_id: i64,
    /// In seconds since 1970.
    #[serde(default)]
    pub(super) date: i64,
    pub(super) chat: Chat,
    pub(super) from: Option<User>,
    #[serde(alias = "caption")]
    pub(super) text: Option<String>,
    #[serde(default, alias = "caption_entities")]
    pub(super) entities: Vec<Entity>,
    /// The sizes in which Telegram keeps one photo.
    #[serde(default)]
    pub(super) photo: Vec<File>,
    pub(super) document: Option<File>,
    pub(super) media_group_id: Option<String>,
    reply_to_message: Option<Box<Message>>,
    message_thread_id: Option<i64>,
    #[serde(default)]
    is_topic_message: bool,
    pub(super) reply_markup: Option<Keyboard>,
    #[serde(flatten)]
    pub(super) rest: HashMap<String, IgnoredAny>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Keyboard {
    pub(super) inline_keyboard: Vec<Vec<Button>>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Press {
    pub(super) id: String,
    pub(super) from: User,
    pub(super) message: Option<Message>,
    pub(super) data: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Chat {
    pub(super) id: i64,
}

#[derive(Debug, Deserialize)]
pub(super) struct User {
    pub(super) id: i64,
    #[serde(default)]
    first_name: String,
    username: Option<String>,
}

#[derive(Deserialize)]
struct Envelope<T> {
    result: Option<T>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
struct Parameters {
    retry_after: Option<u64>,
    migrate_to_chat_id: Option<i64>,
}

impl Api {
    pub(super) fn new(server: Option<&Address>, token: &BotToken) -> Self {
        let server = server.map_or("https://api.telegram.org", |address| address.0.as_str());
        let server = server.trim_end_matches('/');
        Self {
            base: format!("{server}/bot{}", token.0),
            file_base: format!("{server}/file/bot{}", token.0),
            http: Http::default(),
            pace: Pace::default(),
        }
    }

    /// Returns the message's id.
    pub(super) async fn send(
        &self,
        to: Place,
        content: &Content,
        reply_to: Option<&Id>,
    ) -> Result<i64, Failure> {
        let mut body = to.address(body_of(content));
        if let Some(id) = reply_to {
            body["reply_parameters"] =
                json!({"message_id": id, "allow_sending_without_reply": true});
        }
        (self.post_message(to.chat, "sendMessage", |request| request.json(&body))).await
    }

    /// Calls a method that adds a message to the chat, and returns the message's id.
    pub(super) async fn post_message(
        &self,
        chat: i64,
        method: &str,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<i64, Failure> {
        // Telegram allows a message a second in a chat, and twenty a minute in a group.
        let pause = Duration::from_secs(if chat < 0 { 3 } else { 1 });
        let sent: Result<Message, _> = self.pace.keep(pause, self.call_with(method, fill)).await;
        sent.map(|message| message.message_id)
    }

    pub(super) async fn edit(&self, chat: i64, id: &Id, content: &Content) -> Result<(), Failure> {
        const NOTHING_TO_DO: [&str; 3] = [
            "message is not modified",
            "message to edit not found",
            "message can't be edited",
        ];
        let mut body = body_of(content);
        (body["chat_id"], body["message_id"]) = (chat.into(), id.clone());
        self.change("editMessageText", &body, &NOTHING_TO_DO).await
    }

    pub(super) async fn delete(&self, chat: i64, id: &Id) -> Result<(), Failure> {
        let body = json!({"chat_id": chat, "message_id": id});
        (self.change("deleteMessage", &body, &["message to delete not found"])).await
    }

    /// An error that holds one of the `harmless` phrases means that there is nothing to do.
    async fn change(&self, method: &str, body: &Value, harmless: &[&str]) -> Result<(), Failure> {
        match self.call(method, body, http::TIMEOUT).await {
            Ok(IgnoredAny) => Ok(()),
            Err(failure) if harmless.iter().any(|s| failure.to_string().contains(s)) => Ok(()),
            Err(failure) => Err(failure),
        }
    }

    /// Ends the button's spinner, with a few words or with a box that must be dismissed.
    pub(super) async fn toast(&self, press: &Id, text: &str, alert: bool) -> Result<(), Failure> {
        let text = notice::shorten(text, TOAST_BYTES);
        let body = json!({"callback_query_id": press, "text": text, "show_alert": alert});
        let call = self.call::<IgnoredAny>("answerCallbackQuery", &body, http::TIMEOUT);
        call.await.map(drop)
    }

    /// Waits for updates. Asking for those after `stored` is what acknowledges the earlier ones.
    pub(super) async fn updates(
        &self,
        stored: Option<i64>,
        wait: u64,
    ) -> Result<Vec<Update>, Failure> {
        let kinds = ["message", "edited_message", "callback_query"];
        let mut body = json!({"timeout": wait, "allowed_updates": kinds});
        if let Some(stored) = stored {
            body["offset"] = (stored + 1).into();
        }
        let limit = http::TIMEOUT + Duration::from_secs(wait);
        let updates: Vec<Value> = self.call("getUpdates", &body, limit).await?;
        // One that cannot be read must not block those behind it.
        let read = |update: &Value| {
            let update_id = update["update_id"].as_i64()?;
            Some(Update::deserialize(update).unwrap_or(Update {
                update_id,
                ..Update::default()
            }))
        };
        Ok(updates.iter().filter_map(read).collect())
    }

    /// A bot with a webhook cannot be polled.
    pub(super) async fn has_webhook(&self) -> Result<bool, Failure> {
        let info: Value = self
            .call("getWebhookInfo", &json!({}), http::TIMEOUT)
            .await?;
        Ok(info["url"].as_str().is_some_and(|url| !url.is_empty()))
    }

    pub(super) fn get_file(&self, path: &str) -> Result<RequestBuilder, Failure> {
        self.http
            .request(Method::GET, &join(&self.file_base, path)?)
    }

    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        body: &Value,
        limit: Duration,
    ) -> Result<T, Failure> {
        (self.call_with(method, |request| request.timeout(limit).json(body))).await
    }

    async fn call_with<T: DeserializeOwned>(
        &self,
        method: &str,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, Failure> {
        let url = join(&self.base, method)?;
        let mut waits = 0;
        loop {
            let request = fill(self.http.post(&url)?);
            let response = request.send().await.map_err(http::failure)?;
            let status = response.status();
            let bytes = response.bytes().await.map_err(http::failure)?;
            let Ok(envelope) = serde_json::from_slice::<Envelope<T>>(&bytes) else {
                return Err(Failure::new(format!(
                    "the server said {status}, and not as the Bot API does"
                )));
            };
            let Envelope {
                result,
                description,
                parameters,
            } = envelope;
            match (result, parameters.retry_after) {
                (Some(result), _) => return Ok(result),
                (None, Some(seconds @ ..=SHORT_WAIT)) if waits < 3 => {
                    waits += 1;
                    tokio::time::sleep(Duration::from_secs(seconds)).await;
                }
                (None, retry_after) => {
                    let hint = hint(status.as_u16(), &description, &parameters);
                    let message = format!("Telegram said \"{description}\"{hint}");
                    return Err(Failure::new(message).retry_after(retry_after));
                }
            }
        }
    }
}

fn join(base: &str, path: &str) -> Result<Url, Failure> {
    Url::parse(&format!("{base}/{path}")).map_err(|error| Failure::of(&error))
}

fn hint(status: u16, description: &str, parameters: &Parameters) -> String {
    if let Some(chat) = parameters.migrate_to_chat_id {
        return format!(": set `chat = {chat}`");
    }
    let hint = match status {
        401 | 404 => ": check `token`",
        403 => ": open the bot's chat and press Start, or add the bot to the group",
        400 if description.contains("chat not found") => {
            ": check `users` and `chat`, and press Start in the bot's chat"
        }
        400 if description.contains("thread not found") => ": check `topic`",
        400 if description.contains("TOPIC_CLOSED") => ": reopen the topic, or set another `topic`",
        409 => ": another program reads this bot's updates, so give this inbox a bot of its own",
        _ => "",
    };
    hint.to_owned()
}

/// It has no `parse_mode`, so text stays text.
fn body_of(content: &Content) -> Value {
    let button = |it: &transport::Button| json!({"text": it.label, "callback_data": it.action});
    let rows = content
        .buttons
        .iter()
        .map(|row| Value::from_iter(row.iter().map(button)));
    json!({
        "text": content.text,
        "entities": entities::of(content),
        // To make a preview, Telegram would fetch a URL that a model wrote.
        "link_preview_options": {"is_disabled": true},
        "reply_markup": {"inline_keyboard": Value::from_iter(rows)},
    })
}

impl Place {
    pub(super) fn address(self, mut body: Value) -> Value {
        body["chat_id"] = self.chat.into();
        if let Some(topic) = self.topic {
            body["message_thread_id"] = topic.into();
        }
        body
    }
}

impl Message {
    /// None for what is written in the name of a group or a channel, as by an anonymous
    /// administrator. Its `from` is a stand-in that all such people share.
    pub(super) fn author(&self) -> Option<&User> {
        (self.from.as_ref()).filter(|_| !self.rest.contains_key("sender_chat"))
    }

    /// In a forum, a message that is no reply comes as one to the message that began its topic.
    pub(super) fn replied_to(&self) -> Option<&Self> {
        let original = self.reply_to_message.as_deref();
        original.filter(|original| !original.rest.contains_key("forum_topic_created"))
    }

    /// Outside of topics, a thread is only a chain of replies.
    pub(super) fn topic(&self) -> Option<i64> {
        self.message_thread_id.filter(|_| self.is_topic_message)
    }
}

impl User {
    /// A username is unique. Anyone can take a first name, so the id goes with it.
    pub(super) fn name(&self) -> String {
        match &self.username {
            Some(username) => format!("@{username}"),
            None => format!("{} ({})", self.first_name, self.id),
        }
    }
}
