//! Telegram, where people also answer.
//!
//! The [`Poller`] takes in taps and replies and stores what they mean. The worker alone writes a
//! request's messages: it works out what they should show, and edits those that differ. So the two
//! never race, and after a crash the next process goes on from what is stored.

mod action;
mod api;
mod form;
mod layout;
mod poller;

use std::collections::BTreeSet;

use handraise_inbox::{Error, Inbox};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::api::{Api, Content};
use self::form::{Form, Forms};
use self::layout::{Part, View};
pub(crate) use self::poller::Poller;
use crate::ledger::{self, Retry, digest};
use crate::notice::Notice;
use crate::{Failure, settings};

const HELP: &str = "\
To answer, use a question's buttons, or reply to its message (swipe it, or hold it and choose Reply).

In a reply:
a number or a label chooses
other words are your own answer
- clears the answer
/note TEXT adds a note on that question
/note-all TEXT adds a note on the whole
/decline REASON answers nothing";

pub(crate) struct Telegram {
    settings: settings::Telegram,
    api: Api,
    /// The name of the memos that hold a [`Posted`].
    posted_memo: String,
    /// The name of the memos that hold [`Forms`].
    forms_memo: String,
}

/// A request's messages, from the first that is sent until they show how it ended.
#[derive(Serialize, Deserialize)]
struct Posted {
    sent_at: Timestamp,
    messages: Vec<PostedMessage>,
    /// How editing has fared, and a digest of what it was to show.
    failed: Option<(Retry, String)>,
}

#[derive(Serialize, Deserialize)]
struct PostedMessage {
    id: i64,
    question: usize,
    /// A digest of what it shows.
    shows: String,
}

impl Telegram {
    pub(crate) fn new(settings: &settings::Telegram) -> Self {
        let destination = destination(settings);
        Self {
            settings: settings.clone(),
            api: Api::new(settings.api_url.as_ref(), &settings.token),
            posted_memo: format!("notify/telegram/{destination}/messages"),
            forms_memo: format!("notify/telegram/{destination}/forms"),
        }
    }

    pub(crate) fn bot_id(&self) -> &str {
        self.settings.token.bot_id()
    }

    pub(crate) fn destination(&self) -> String {
        destination(&self.settings)
    }

    /// Named after the bot alone, since Telegram lets one process poll it.
    pub(crate) fn claim(&self) -> String {
        format!("notify/telegram/{}", self.bot_id())
    }

    pub(crate) fn revision(&self) -> String {
        let server = self.settings.api_url.as_ref().map(|url| url.0.as_str());
        digest(&(&self.settings.token.0, server))
    }

    /// None where nobody could answer.
    pub(crate) fn poller<'a>(&'a self, inbox: &'a Inbox) -> Option<Poller<'a>> {
        (self.settings.text && !self.settings.users.is_empty()).then(|| Poller::new(self, inbox))
    }

    pub(crate) async fn open_requests(&self, inbox: &Inbox) -> Result<BTreeSet<String>, Error> {
        let memos = inbox.owner()?.memos(&self.posted_memo).await?;
        Ok(memos.into_iter().map(|(id, _)| id).collect())
    }

    /// Sends the messages that are not out yet.
    pub(crate) async fn announce(&self, inbox: &Inbox, notice: &Notice<'_>) -> Result<(), Failure> {
        let (chat, id) = (self.chat()?, notice.record.id());
        let mut posted = self.posted(inbox, id).await?.unwrap_or_else(|| Posted {
            sent_at: inbox.now(),
            messages: Vec::new(),
            failed: None,
        });
        let parts = self.parts(inbox, notice, &posted).await?;
        for Part { question, content } in parts.into_iter().skip(posted.messages.len()) {
            if inbox.get(id).await?.status().is_settled() {
                break;
            }
            posted.messages.push(PostedMessage {
                id: self.api.send(chat, &content, None).await?,
                question,
                shows: digest(&content),
            });
            ledger::write(inbox, id, &self.posted_memo, &posted).await?;
        }
        Ok(())
    }

    /// When [`edit`](Self::edit) next has something to do.
    pub(crate) async fn next_edit(
        &self,
        inbox: &Inbox,
        notice: &Notice<'_>,
    ) -> Result<Option<Timestamp>, Error> {
        let now = Some(inbox.now());
        let Some(posted) = self.posted(inbox, notice.record.id()).await? else {
            return Ok(now);
        };
        let wanted = digests(&self.parts(inbox, notice, &posted).await?);
        let differs =
            (posted.messages.iter().zip(&wanted)).any(|(message, wanted)| message.shows != *wanted);
        let is_settled = notice.record.status().is_settled();
        Ok(match posted.retry(&wanted) {
            Some(retry) => retry.due(inbox.now()).or(now.filter(|_| is_settled)),
            None => now.filter(|_| differs || is_settled),
        })
    }

    /// Brings a request's messages up to date. True while they remain open.
    pub(crate) async fn edit(&self, inbox: &Inbox, notice: &Notice<'_>) -> Result<bool, Error> {
        let id = notice.record.id();
        let Some(mut posted) = self.posted(inbox, id).await? else {
            return self.close(inbox, id).await;
        };
        let parts = self.parts(inbox, notice, &posted).await?;
        let wanted = digests(&parts);
        let mut retry = posted.retry(&wanted);
        let now = inbox.now();
        if retry.is_none_or(|retry| retry.due(now).is_some_and(|at| at <= now)) {
            retry = self.apply(&mut posted, &parts).await.err().map(|failure| {
                tracing::warn!("telegram did not update the messages of {id}: {failure}");
                Retry::after(retry, ledger::PATIENT, failure.retry_after, inbox.now())
            });
        }
        if notice.record.status().is_settled() && retry.is_none_or(|retry| retry.next.is_none()) {
            return self.close(inbox, id).await;
        }
        posted.failed = retry.map(|retry| (retry, digest(&wanted)));
        ledger::write(inbox, id, &self.posted_memo, &posted).await?;
        Ok(true)
    }

    async fn apply(&self, posted: &mut Posted, parts: &[Part]) -> Result<(), Failure> {
        for (message, part) in posted.messages.iter_mut().zip(parts) {
            let wanted = digest(&part.content);
            if message.shows != wanted {
                self.api
                    .edit(self.chat()?, message.id, &part.content)
                    .await?;
                message.shows = wanted;
            }
        }
        Ok(())
    }

    async fn close(&self, inbox: &Inbox, id: &str) -> Result<bool, Error> {
        inbox.owner()?.set_memo(id, &self.forms_memo, None).await?;
        inbox.owner()?.set_memo(id, &self.posted_memo, None).await?;
        Ok(false)
    }

    pub(crate) async fn test(&self, notice: &Notice<'_>) -> Result<(), Failure> {
        if self.settings.text && self.api.has_webhook().await? {
            return Err(Failure::new(
                "this bot has a webhook, so its answers would go there: give this inbox a bot of its own",
            ));
        }
        if self.settings.users.is_empty() && (self.settings.text || self.settings.chat.is_none()) {
            return Err(Failure::new(format!(
                "`users` is empty: {}",
                self.who_wrote().await?
            )));
        }
        let text = format!("✋ {}\n\n{}", notice.title(), notice.summary(1000));
        self.api
            .send(self.chat()?, &Content::plain(text), None)
            .await
            .map(drop)
    }

    /// For setting up. With no offset, this acknowledges nothing.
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

    fn chat(&self) -> Result<i64, Failure> {
        self.settings
            .chat()
            .ok_or_else(|| Failure::new("`users` is empty: `handraise notify test` finds your id"))
    }

    async fn posted(&self, inbox: &Inbox, id: &str) -> Result<Option<Posted>, Error> {
        ledger::read(inbox, id, &self.posted_memo).await
    }

    async fn forms(&self, inbox: &Inbox, id: &str) -> Result<Forms, Error> {
        Ok(ledger::read(inbox, id, &self.forms_memo)
            .await?
            .unwrap_or_default())
    }

    async fn parts(
        &self,
        inbox: &Inbox,
        notice: &Notice<'_>,
        posted: &Posted,
    ) -> Result<Vec<Part>, Error> {
        let (forms, blank) = (
            self.forms(inbox, notice.record.id()).await?,
            Form::default(),
        );
        let view = View {
            notice,
            form: forms.shown().unwrap_or(&blank),
            sent_at: posted.sent_at,
            one_tap: self.settings.one_tap,
            in_group: self.settings.chat().is_some_and(|chat| chat < 0),
        };
        Ok(view.parts())
    }
}

impl Posted {
    /// Something new to show gets new tries.
    fn retry(&self, wanted: &[String]) -> Option<Retry> {
        let (retry, shown) = self.failed.as_ref()?;
        (*shown == digest(&wanted)).then_some(*retry)
    }
}

fn destination(settings: &settings::Telegram) -> String {
    digest(&(settings.token.bot_id(), settings.chat(), settings.text))
}

fn digests(parts: &[Part]) -> Vec<String> {
    parts.iter().map(|part| digest(&part.content)).collect()
}
