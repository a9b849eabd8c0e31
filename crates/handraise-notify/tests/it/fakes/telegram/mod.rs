//! A Bot API that enforces Telegram's limits, and a chat in which a test plays the people.
//! A call that breaks a limit is refused as Telegram refuses it, and also fails the test.

mod content;
mod files;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use self::content::{code, mentions};
pub(crate) use self::files::{Sent, png};
use super::{Server, eventually};

pub(crate) const ANA: i64 = 1001;
pub(crate) const BEN: i64 = 1002;
pub(crate) const STRANGER: i64 = 6666;
/// Stands for every administrator who writes in the name of the group.
pub(crate) const ANONYMOUS: i64 = 1_087_968_824;
const BOT: i64 = 4242;
const TOKEN: &str = "4242:fake-Token_for-tests";

pub(crate) struct Telegram {
    server: Server,
    state: Arc<Mutex<Chat>>,
}

#[derive(Default)]
pub(crate) struct Chat {
    id: i64,
    /// The bot's messages as they stand.
    pub(crate) messages: Vec<Message>,
    /// Updates that have not been acknowledged.
    pub(crate) updates: VecDeque<Value>,
    pub(crate) next_update: i64,
    /// When people's messages are written, in seconds since 1970.
    pub(crate) date: i64,
    pub(crate) webhook: String,
    /// Responses to give to the next calls of a method, in place of serving them.
    pub(crate) faults: Vec<(&'static str, Value)>,
    /// Calls of this method get no response meanwhile.
    pub(crate) stalled: Option<&'static str>,
    pub(crate) calls: Vec<String>,
    /// Polls that were ended by a later one.
    pub(crate) conflicts: usize,
    /// Updates that are still on their way. One arrives after each poll that finds any.
    pub(crate) late: VecDeque<Value>,
    /// What people have uploaded, by file id.
    pub(crate) uploads: BTreeMap<String, Vec<u8>>,
    /// The ids of people's messages that the bot has deleted.
    pub(crate) deleted: Vec<i64>,
    /// The topics of a forum, besides General. People write in the first, unless they reply.
    pub(crate) topics: Vec<i64>,
    /// The topic of each message that is in one.
    pub(crate) topic_of: BTreeMap<i64, i64>,
    /// How many more seconds each update is kept.
    lifetimes: BTreeMap<i64, i64>,
    toasts: BTreeMap<String, String>,
    last_message: i64,
    last_poll: u64,
    last_send: Option<Instant>,
    violations: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Message {
    pub(crate) id: i64,
    pub(crate) text: String,
    pub(crate) reply_to: Option<i64>,
    /// The parts of the text that are shown as code, with their languages.
    pub(crate) code: Vec<(String, String)>,
    pub(crate) mentions: Vec<(String, i64)>,
    /// The file of which the text is the caption.
    pub(crate) file: Option<Sent>,
    markup: Value,
}

type Served = Result<Value, (u16, &'static str)>;

impl Telegram {
    /// Ana's private chat.
    pub(crate) fn start() -> Self {
        Self::in_chat(ANA)
    }

    pub(crate) fn in_chat(id: i64) -> Self {
        let state = Arc::new(Mutex::new(Chat {
            id,
            next_update: 500_000,
            ..Chat::default()
        }));
        let router = axum::Router::new()
            .route("/{token}/{method}", axum::routing::post(serve))
            .route(
                "/file/{token}/files/{id}",
                axum::routing::get(files::download),
            )
            .layer(DefaultBodyLimit::max(50 << 20));
        let server = Server::start(router.with_state(state.clone()));
        Self { server, state }
    }

    /// A `[notify.telegram]` table for this chat, in which Ana can answer, and in a group Ben too.
    pub(crate) fn table(&self) -> String {
        let people = match self.chat().id {
            ANA => format!("users = [{ANA}]"),
            group => format!("users = [{ANA}, {BEN}]\nchat = {group}"),
        };
        let url = &self.server.url;
        format!("[notify.telegram]\ntoken = \"{TOKEN}\"\napi_url = \"{url}\"\n{people}\n")
    }

    pub(crate) fn chat(&self) -> MutexGuard<'_, Chat> {
        self.state.lock().unwrap()
    }

    /// Puts a message in the chat, as if the bot had sent this body before the test began.
    pub(crate) fn sent_earlier(&self, body: &Value) -> Message {
        let mut chat = self.chat();
        chat.send(body).unwrap();
        chat.messages.last().unwrap().clone()
    }

    /// Lets time pass in which nobody polls.
    pub(crate) fn pass(&self, seconds: i64) {
        let chat = &mut *self.chat();
        chat.lifetimes
            .values_mut()
            .for_each(|left| *left -= seconds);
        (chat.updates).retain(|update| chat.lifetimes[&update["update_id"].as_i64().unwrap()] > 0);
    }

    pub(crate) fn url(&self) -> &str {
        &self.server.url
    }

    /// The first message that comes to hold these words, in its text or on a button.
    #[track_caller]
    pub(crate) fn showing(&self, words: &str) -> Message {
        let holds = |message: &&Message| {
            message.text.contains(words)
                || message.labels().iter().any(|label| label.contains(words))
        };
        eventually(words, || self.chat().messages.iter().find(holds).cloned())
    }

    #[track_caller]
    pub(crate) fn with_button(&self, label: &str) -> Message {
        let has_it = |message: &&Message| message.labels().iter().any(|own| own.contains(label));
        eventually(label, || self.chat().messages.iter().find(has_it).cloned())
    }

    /// Presses a button as `message` shows it, and returns what the bot says to that.
    #[track_caller]
    pub(crate) fn tap(&self, user: i64, message: &Message, label: &str) -> String {
        let id = self.press(user, message, label);
        eventually("a toast", || self.chat().toasts.get(&id).cloned())
    }

    /// As [`tap`](Self::tap), without waiting for the bot.
    #[track_caller]
    pub(crate) fn press(&self, user: i64, message: &Message, label: &str) -> String {
        let button = buttons(&message.markup).find(|button| text(button, "text").contains(label));
        let button = button.unwrap_or_else(|| panic!("no button {label:?} on {message:?}"));
        let mut chat = self.chat();
        let id = format!("press-{}", chat.next_update);
        let press = json!({
            "id": id, "from": person(user), "chat_instance": "1",
            "message": chat.wire(message), "data": button["callback_data"],
        });
        chat.push("callback_query", press);
        id
    }

    /// Writes in the chat, and returns the message's id.
    pub(crate) fn write(&self, user: i64, reply_to: Option<&Message>, text: &str) -> i64 {
        self.send(user, reply_to, json!({"text": text}))
    }

    /// Sends a message with these fields, and returns its id.
    pub(crate) fn send(&self, user: i64, reply_to: Option<&Message>, mut message: Value) -> i64 {
        let mut chat = self.chat();
        chat.last_message += 1;
        (message["message_id"], message["from"]) = (chat.last_message.into(), person(user));
        (message["date"], message["chat"]) = (chat.date.into(), json!({"id": chat.id}));
        if user == ANONYMOUS {
            message["sender_chat"] = message["chat"].clone();
        }
        let topic = reply_to.map_or(chat.topics.first(), |it| chat.topic_of.get(&it.id));
        if let Some(&topic) = topic {
            (message["message_thread_id"], message["is_topic_message"]) =
                (topic.into(), true.into());
            message["reply_to_message"] = json!({
                "message_id": topic, "chat": message["chat"], "from": {"id": BOT},
                "forum_topic_created": {"name": "Agents"},
            });
            let id = chat.last_message;
            chat.topic_of.insert(id, topic);
        }
        if let Some(original) = reply_to {
            message["reply_to_message"] = chat.wire(original);
        }
        chat.push("message", message);
        chat.last_message
    }

    /// Changes the text of a reply, and returns the bot's response.
    #[track_caller]
    pub(crate) fn correct(&self, user: i64, id: i64, reply_to: &Message, text: &str) -> String {
        let mut chat = self.chat();
        let message = json!({
            "message_id": id, "from": person(user), "date": 1, "edit_date": 2,
            "chat": {"id": chat.id}, "text": text, "reply_to_message": chat.wire(reply_to),
        });
        let earlier = chat.messages.len();
        chat.push("edited_message", message);
        drop(chat);
        eventually("a response", || {
            Some(self.chat().messages.get(earlier)?.text.clone())
        })
    }

    /// Writes in the chat, and returns the bot's response.
    #[track_caller]
    pub(crate) fn say(&self, user: i64, reply_to: Option<&Message>, text: &str) -> String {
        self.response_to(self.write(user, reply_to, text))
    }

    #[track_caller]
    pub(crate) fn response_to(&self, id: i64) -> String {
        let id = Some(id);
        let response = || {
            Some(
                self.chat()
                    .messages
                    .iter()
                    .find(|m| m.reply_to == id)?
                    .text
                    .clone(),
            )
        };
        eventually("a response", response)
    }

    #[track_caller]
    pub(crate) fn await_acknowledgement(&self) {
        eventually("acknowledgement", || {
            self.chat().updates.is_empty().then_some(())
        });
    }
}

impl Drop for Telegram {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(
                self.chat().violations,
                [""; 0],
                "calls that Telegram refuses"
            );
        }
    }
}

impl Message {
    pub(crate) fn labels(&self) -> Vec<&str> {
        buttons(&self.markup)
            .map(|button| text(button, "text"))
            .collect()
    }
}

impl Chat {
    fn push(&mut self, kind: &str, content: Value) {
        self.updates
            .push_back(json!({"update_id": self.next_update, kind: content}));
        let lifetime = if kind == "callback_query" {
            150
        } else {
            86_400
        };
        self.lifetimes.insert(self.next_update, lifetime);
        self.next_update += 1;
    }

    fn wire(&self, message: &Message) -> Value {
        let mut wire = json!({
            "message_id": message.id, "date": 1, "chat": {"id": self.id}, "text": message.text,
            "from": {"id": BOT, "is_bot": true, "first_name": "Bot"},
        });
        if !message.labels().is_empty() {
            wire["reply_markup"] = message.markup.clone();
        }
        wire
    }

    fn send(&mut self, body: &Value) -> Served {
        self.check_content(body)?;
        self.add(body, None)
    }

    fn add(&mut self, body: &Value, file: Option<Sent>) -> Served {
        let topic = self.topic_for(body)?;
        let gap = Duration::from_secs(if self.id < 0 { 3 } else { 1 });
        if self.last_send.is_some_and(|at| at.elapsed() < gap) {
            return Err((429, "Too Many Requests: retry after 1"));
        }
        self.last_send = Some(Instant::now());
        self.last_message += 1;
        (self.topic_of).extend(topic.map(|topic| (self.last_message, topic)));
        let message = Message {
            id: self.last_message,
            text: text(body, "text").trim().to_owned(),
            reply_to: body["reply_parameters"]["message_id"].as_i64(),
            code: code(body),
            mentions: mentions(body),
            file,
            markup: body["reply_markup"].clone(),
        };
        self.messages.push(message.clone());
        Ok(self.wire(&message))
    }

    fn edit(&mut self, body: &Value) -> Served {
        self.check_content(body)?;
        let message = self
            .messages
            .iter_mut()
            .find(|message| body["message_id"] == message.id);
        let message = message.ok_or((400, "Bad Request: message to edit not found"))?;
        if message.file.is_some() {
            let refusal = "Bad Request: there is no text in the message to edit";
            self.violations.push(refusal.to_owned());
            return Err((400, refusal));
        }
        let before = message.clone();
        message.text = text(body, "text").trim().to_owned();
        (message.markup, message.code) = (body["reply_markup"].clone(), code(body));
        if *message == before {
            return Err((400, "Bad Request: message is not modified"));
        }
        let message = message.clone();
        Ok(self.wire(&message))
    }

    /// The bot is no administrator, so it can delete people's messages only in a private chat.
    fn delete(&mut self, body: &Value) -> Served {
        let id = body["message_id"].as_i64().unwrap();
        if body["chat_id"] != self.id || self.deleted.contains(&id) {
            return Err((400, "Bad Request: message to delete not found"));
        }
        if self.id < 0 {
            return Err((400, "Bad Request: message can't be deleted"));
        }
        self.deleted.push(id);
        Ok(json!(true))
    }

    fn toast(&mut self, body: &Value) -> Served {
        let (id, words) = (text(body, "callback_query_id"), text(body, "text"));
        self.require(
            words.chars().count() <= 200,
            400,
            "Bad Request: MESSAGE_TOO_LONG",
        )?;
        if self.toasts.contains_key(id) {
            return Err((
                400,
                "Bad Request: query is too old and response timeout expired or query ID is invalid",
            ));
        }
        self.toasts.insert(id.to_owned(), words.to_owned());
        Ok(json!(true))
    }
}

async fn serve(
    State(state): State<Arc<Mutex<Chat>>>,
    Path((token, method)): Path<(String, String)>,
    Query(query): Query<Value>,
    headers: HeaderMap,
    bytes: Bytes,
) -> (StatusCode, Json<Value>) {
    let media_type = headers["content-type"].to_str().unwrap();
    let body = match media_type {
        "application/json" => serde_json::from_slice(&bytes).unwrap(),
        _ => query,
    };
    let chat = || state.lock().unwrap();
    chat().calls.push(method.clone());
    while chat().stalled == Some(&method) {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let fault = chat().faults.iter().position(|(of, _)| *of == method);
    if let Some(index) = fault {
        return respond(chat().faults.remove(index).1);
    }
    let served = match &*method {
        _ if token != format!("bot{TOKEN}") => Err((401, "Unauthorized")),
        "getUpdates" => poll(&state, &body).await,
        "sendMessage" => chat().send(&body),
        "sendPhoto" => chat().send_file("photo", &body, media_type, &bytes),
        "sendDocument" => chat().send_file("document", &body, media_type, &bytes),
        "getFile" => chat().get_file(&body),
        "deleteMessage" => chat().delete(&body),
        "editMessageText" => chat().edit(&body),
        "answerCallbackQuery" => chat().toast(&body),
        "getMe" => Ok(json!({"id": BOT, "is_bot": true, "username": "fake_bot"})),
        "getWebhookInfo" => Ok(json!({"url": chat().webhook})),
        _ => Err((404, "Not Found")),
    };
    respond(match served {
        Ok(result) => json!({"ok": true, "result": result}),
        Err((429, why)) => {
            json!({"ok": false, "error_code": 429, "description": why, "parameters": {"retry_after": 1}})
        }
        Err((code, why)) => json!({"ok": false, "error_code": code, "description": why}),
    })
}

fn respond(envelope: Value) -> (StatusCode, Json<Value>) {
    let code = envelope["error_code"].as_u64().unwrap_or(200);
    (StatusCode::from_u16(code as u16).unwrap(), Json(envelope))
}

async fn poll(state: &Mutex<Chat>, body: &Value) -> Served {
    let offset = body["offset"].as_i64().unwrap_or(0);
    // Telegram may respond sooner than it was asked to, and doing so keeps the tests short.
    let end = Instant::now() + Duration::from_secs(body["timeout"].as_u64().unwrap_or(0).min(2));
    let this_poll = {
        let mut chat = state.lock().unwrap();
        if !chat.webhook.is_empty() {
            return Err((
                409,
                "Conflict: can't use getUpdates method while webhook is active",
            ));
        }
        chat.last_poll += 1;
        chat.last_poll
    };
    loop {
        {
            let mut chat = state.lock().unwrap();
            if chat.last_poll != this_poll {
                chat.conflicts += 1;
                return Err((409, "Conflict: terminated by other getUpdates request"));
            }
            let kinds = body["allowed_updates"].as_array().unwrap();
            chat.updates.retain(|update| {
                let is_of = |kind: &Value| update.get(kind.as_str().unwrap()).is_some();
                update["update_id"].as_i64().unwrap() >= offset && kinds.iter().any(is_of)
            });
            if !chat.updates.is_empty() || Instant::now() >= end {
                let found = chat.updates.iter().take(100).cloned().collect();
                if !chat.updates.is_empty() {
                    let next = chat.late.pop_front();
                    chat.updates.extend(next);
                }
                return Ok(found);
            }
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

fn person(id: i64) -> Value {
    match id {
        ANA => json!({"id": id, "is_bot": false, "first_name": "Ana", "username": "ana"}),
        BEN => json!({"id": id, "is_bot": false, "first_name": "Ben"}),
        ANONYMOUS => json!({"id": id, "is_bot": true, "username": "GroupAnonymousBot"}),
        _ => json!({"id": id, "is_bot": false, "first_name": "Ana"}),
    }
}

fn buttons(markup: &Value) -> impl Iterator<Item = &Value> {
    let rows = markup["inline_keyboard"].as_array().into_iter().flatten();
    rows.flat_map(|row| row.as_array().unwrap())
}

fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object[field].as_str().unwrap_or_default()
}
