//! Takes in taps and replies. An update is acknowledged only once what it means is stored.

use std::convert::Infallible;
use std::time::Duration;

use handraise::{Request, Via};
use handraise_inbox::{Error, Inbox, Person, Record};
use tokio::sync::{Mutex, MutexGuard, Notify};
use tokio::time::Instant;

use super::action::Target;
use super::api::{Content, Message, Press, Update, User};
use super::form::{Effect, Form};
use super::{HELP, Posted, Telegram, layout};
use crate::{Failure, ledger};

/// Seconds. Proxies cut a silent connection at 30 or 60.
const LONG_POLL: u64 = 25;
/// For a server that responds at once with nothing, however long it was asked to wait.
const SHORTEST_POLL: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const UNKNOWN: &str = "That is not an open question, so nothing was sent.";

pub(crate) struct Poller<'a> {
    telegram: &'a Telegram,
    inbox: &'a Inbox,
    /// One past the last update that is stored, until Telegram has been told. It is locked while
    /// updates are taken in. Telegram keeps the rest, so it need not outlive the process.
    offset: Mutex<Option<i64>>,
    /// Requests whose forms have changed.
    touched: std::sync::Mutex<Vec<String>>,
    bell: Notify,
}

/// While this lives, no update is half taken in.
pub(crate) type Held<'a> = MutexGuard<'a, Option<i64>>;

/// What to tell the person.
enum Feedback {
    Sent(&'static str),
    Kept(&'static str),
    Refused(String),
}

impl<'a> Poller<'a> {
    pub(super) fn new(telegram: &'a Telegram, inbox: &'a Inbox) -> Self {
        Self {
            telegram,
            inbox,
            offset: Mutex::default(),
            touched: std::sync::Mutex::default(),
            bell: Notify::new(),
        }
    }

    pub(crate) async fn run(&self) -> Infallible {
        let mut pause = Duration::ZERO;
        let mut last_complaint = String::new();
        loop {
            let Err(failure) = self.poll().await else {
                pause = Duration::ZERO;
                last_complaint.clear();
                continue;
            };
            if failure.to_string() != last_complaint {
                tracing::warn!("telegram cannot take answers: {failure}");
                last_complaint = failure.to_string();
            }
            pause = (pause * 2).clamp(Duration::from_secs(1), LONGEST_PAUSE);
            tokio::time::sleep(pause.max(failure.retry_after.unwrap_or_default())).await;
        }
    }

    async fn poll(&self) -> Result<(), Failure> {
        let asked_from = *self.offset.lock().await;
        let soonest = Instant::now() + SHORTEST_POLL;
        let updates = self.telegram.api.updates(asked_from, LONG_POLL).await?;
        if updates.is_empty() {
            tokio::time::sleep_until(soonest).await;
        }
        let mut offset = self.offset.lock().await;
        // After a quiet week the ids start anywhere, and an old offset would hide them.
        *offset = None;
        for update in updates {
            let next = update.update_id + 1;
            self.take_in(update).await?;
            *offset = Some(next);
        }
        Ok(())
    }

    pub(crate) async fn hold(&self) -> Held<'_> {
        self.offset.lock().await
    }

    /// Before leaving. If this fails, the next poller gets the updates again, which does no harm.
    pub(crate) async fn acknowledge(&self, offset: Held<'_>) {
        if offset.is_some() {
            let _ = self.telegram.api.updates(*offset, 0).await;
        }
    }

    pub(crate) async fn touched(&self) {
        self.bell.notified().await;
    }

    pub(crate) fn take_touched(&self) -> Vec<String> {
        let touched = self.touched.lock();
        touched
            .map(|mut ids| std::mem::take(&mut *ids))
            .unwrap_or_default()
    }

    async fn take_in(&self, update: Update) -> Result<(), Error> {
        match (update.callback_query, update.message, update.edited_message) {
            (Some(press), ..) => self.press(update.update_id, &press).await,
            (_, Some(message), _) => self.message(update.update_id, &message).await,
            (.., Some(message)) => self.edit(&message).await,
            _ => Ok(()),
        }
    }

    fn may_answer(&self, user: &User, message: &Message) -> bool {
        let settings = &self.telegram.settings;
        settings.users.contains(&user.id) && settings.chat() == Some(message.chat.id)
    }

    fn is_ours(&self, message: &Message) -> bool {
        (message.from.as_ref()).is_some_and(|from| from.id.to_string() == self.telegram.bot_id())
    }

    async fn press(&self, update: i64, press: &Press) -> Result<(), Error> {
        let is_allowed =
            (press.message.as_ref()).is_some_and(|on| self.may_answer(&press.from, on));
        let feedback = match press.data.as_deref().and_then(Target::decode) {
            _ if !is_allowed => {
                Feedback::Refused("You are not one of those who can answer.".to_owned())
            }
            None => Feedback::Refused(UNKNOWN.to_owned()),
            Some(Target {
                request: id,
                question,
                action,
            }) => {
                let one_tap = self.telegram.settings.one_tap;
                let change = |form: &mut Form, request: &Request, was_anothers| match was_anothers {
                    true => form.press_on_anothers(request, question, action),
                    false => form.press(request, question, action, one_tap),
                };
                self.act(update, &id, &press.from, change).await?
            }
        };
        let (text, alert) = match &feedback {
            Feedback::Sent(text) | Feedback::Kept(text) => (*text, false),
            Feedback::Refused(text) => (text.as_str(), true),
        };
        // It fails for a press that has waited long, and the message shows the outcome anyway.
        let _ = self.telegram.api.toast(press, text, alert).await;
        Ok(())
    }

    async fn message(&self, update: i64, message: &Message) -> Result<(), Error> {
        let Some(user) = message
            .from
            .as_ref()
            .filter(|user| self.may_answer(user, message))
        else {
            return Ok(());
        };
        let about = match &message.reply_to_message {
            Some(original) => self.question_of(original).await?,
            None => None,
        };
        let text = message.text.as_deref();
        let feedback = match (about, text) {
            (Some((id, question)), Some(text)) => {
                let change =
                    |form: &mut Form, request: &Request, _| form.reply(request, question, text);
                self.act(update, &id, user, change).await?
            }
            (Some(_), None) => Feedback::Refused("Only text can be sent as an answer.".to_owned()),
            _ if message
                .reply_to_message
                .as_deref()
                .is_some_and(|to| self.is_ours(to)) =>
            {
                Feedback::Refused(format!(
                    "{UNKNOWN} To answer one, reply to the message that asks it."
                ))
            }
            (_, Some(text)) if text.starts_with("/help") || text.starts_with("/start") => {
                Feedback::Kept(HELP)
            }
            // Words that are no reply may be meant for an earlier question, or for nobody.
            (_, Some(_)) if message.chat.id > 0 => {
                Feedback::Refused(format!("Nothing was sent. {HELP}"))
            }
            _ => return Ok(()),
        };
        let text = match &feedback {
            Feedback::Kept("") => return Ok(()),
            Feedback::Sent(text) | Feedback::Kept(text) => text,
            Feedback::Refused(text) => text.as_str(),
        };
        self.respond(message, text).await;
        Ok(())
    }

    /// An edit is never taken, since it could undo what was chosen since. The person must hear
    /// that, or Send would send words that the chat no longer shows.
    async fn edit(&self, message: &Message) -> Result<(), Error> {
        if let (Some(user), Some(original)) = (&message.from, &message.reply_to_message)
            && self.may_answer(user, message)
            && self.question_of(original).await?.is_some()
        {
            let text =
                "Editing a reply changes nothing. To correct it, reply to the question again.";
            self.respond(message, text).await;
        }
        Ok(())
    }

    async fn respond(&self, message: &Message, text: &str) {
        let content = Content::plain(crate::notice::shorten(text, 3000));
        let sent = self
            .telegram
            .api
            .send(message.chat.id, &content, Some(message.message_id));
        if let Err(failure) = sent.await {
            tracing::warn!("telegram did not respond to a reply: {failure}");
        }
    }

    /// The request and the question that one of the bot's messages shows.
    async fn question_of(&self, message: &Message) -> Result<Option<(String, usize)>, Error> {
        for (id, memo) in self
            .inbox
            .owner()?
            .memos(&self.telegram.posted_memo)
            .await?
        {
            let messages = serde_json::from_str::<Posted>(&memo).map(|posted| posted.messages);
            if let Some(found) = messages
                .iter()
                .flatten()
                .find(|m| m.id == message.message_id)
            {
                return Ok(Some((id, found.question)));
            }
        }
        // A crash can leave a message that was never noted. Its buttons still say what it is.
        let keyboard = message
            .reply_markup
            .as_ref()
            .filter(|_| self.is_ours(message));
        let button = keyboard.and_then(|keyboard| keyboard.inline_keyboard.first()?.first());
        let target = button.and_then(|button| Target::decode(&button.callback_data));
        Ok(target.map(|target| (target.request, target.question)))
    }

    /// Changes a person's form and stores what comes of it. Only a failing store is an error.
    async fn act(
        &self,
        update: i64,
        id: &str,
        user: &User,
        change: impl FnOnce(&mut Form, &Request, bool) -> Effect,
    ) -> Result<Feedback, Error> {
        let record = match self.inbox.get(id).await {
            Ok(record) if record.status().is_settled() => return Ok(too_late(&record)),
            Err(Error::NotFound { .. }) => return Ok(Feedback::Refused(UNKNOWN.to_owned())),
            record => record?,
        };
        let name = user.name();
        let person = Person::new(&name, Via::Telegram);
        let mut forms = self.telegram.forms(self.inbox, id).await?;
        if !forms.admit(update) {
            return Ok(Feedback::Kept(""));
        }
        let (form, was_anothers) = forms.turn_to(user.id, &name);
        let stored = match change(form, &record.request, was_anothers) {
            Effect::Answer => (self.inbox.answer(id, &form.answer, &person).await)
                .map(|_| Feedback::Sent("✅ Sent.")),
            Effect::Decline(reason) => (self.inbox.decline(id, reason.as_deref(), &person).await)
                .map(|_| Feedback::Sent("Declined.")),
            // A draft is what holds a deadline off.
            Effect::Kept(text) => {
                (self.inbox.save_draft(id, &name, &form.answer).await).map(|_| Feedback::Kept(text))
            }
            Effect::Refused(why) => Ok(Feedback::Refused(why)),
        };
        let feedback = match stored {
            Ok(sent @ Feedback::Sent(_)) => return Ok(sent),
            Err(Error::Settled(winner)) => return Ok(too_late(&winner)),
            Err(error @ (Error::Answer(_) | Error::Invalid(_) | Error::NotFound { .. })) => {
                return Ok(Feedback::Refused(error.to_string()));
            }
            stored => stored?,
        };
        ledger::write(self.inbox, id, &self.telegram.forms_memo, &forms).await?;
        if let Ok(mut touched) = self.touched.lock() {
            touched.push(id.to_owned());
        }
        self.bell.notify_one();
        Ok(feedback)
    }
}

fn too_late(record: &Record) -> Feedback {
    Feedback::Refused(format!(
        "This is settled already, so nothing was sent. {}",
        layout::outcome(record)
    ))
}
