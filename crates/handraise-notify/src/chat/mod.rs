//! The chat form: a request as messages with buttons, over any [`Transport`].
//!
//! The [`Poller`] takes in taps and replies and stores what they mean. The worker alone writes a
//! request's messages: it works out what they should show, and edits those that differ. So the two
//! never race, and after a crash the next process goes on from what is stored.

mod action;
mod away;
mod command;
mod files;
mod form;
mod layout;
mod modal;
mod poller;
mod pushed;
mod rules;
mod secrets;
mod text;
pub(crate) mod transport;

use std::collections::BTreeSet;

use async_trait::async_trait;
use handraise_inbox::{Error, Inbox, Record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::form::{Form, Forms};
use self::layout::{Part, View};
pub(crate) use self::poller::Poller;
use self::transport::{Content, Id, Room, Source, Transport};
use crate::Failure;
use crate::burst::Digest;
use crate::channel::{Channel, Escalating, Profile, Push};
use crate::ledger::{self, Retry, digest};
use crate::notice::Notice;
use crate::outlet::Outlet;

pub(crate) struct Chat {
    pub(crate) room: Room,
    transport: Box<dyn Transport>,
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
    id: Id,
    question: usize,
    /// A digest of what it shows.
    shows: String,
}

#[async_trait]
impl Channel for Chat {
    fn profile(&self) -> Profile {
        self.room.profile.clone()
    }

    /// Sends the messages that are not out yet.
    async fn send(&self, notice: &Notice<'_>, _: &Outlet) -> Result<(), Failure> {
        let (inbox, id) = (notice.inbox, notice.record.id());
        let mut posted = self.posted(inbox, id).await?.unwrap_or_else(|| Posted {
            sent_at: inbox.now(),
            messages: Vec::new(),
            failed: None,
        });
        let parts = self.parts(notice, &posted).await?;
        self.post_rest(notice, &mut posted, &parts).await
    }

    async fn test(&self, sample: &Notice<'_>, _: &Outlet) -> Result<(), Failure> {
        self.transport.check().await?;
        let content = Content::plain(format!("✋ {}\n\n{}", sample.title(), sample.summary(1000)));
        self.transport.post(&content, None).await.map(drop)
    }

    async fn check(&self, _: &Outlet) -> Result<Option<&'static str>, Failure> {
        self.transport.check().await?;
        Ok(Some("its token works"))
    }

    fn as_chat(&self) -> Option<&Chat> {
        Some(self)
    }

    fn as_push(&self) -> Option<&dyn Push> {
        Some(self)
    }

    fn as_escalating(&self) -> Option<&dyn Escalating> {
        Some(self)
    }
}

#[async_trait]
impl Escalating for Chat {
    async fn escalate(&self, notice: &Notice<'_>, _: &Outlet) -> Result<(), Failure> {
        let posted = self.posted(notice.inbox, notice.record.id()).await?;
        let question = (posted.as_ref()).and_then(|posted| Some(&posted.messages.last()?.id));
        match rules::escalation(notice, &self.room, question.is_some() && self.listens()) {
            Some(content) => self.transport.post(&content, question).await.map(drop),
            None => Ok(()),
        }
    }
}

#[async_trait]
impl Push for Chat {
    async fn send_digest(&self, digest: &Digest, _: &Outlet) -> Result<(), Failure> {
        let mut text = format!("✋ {}\n\n{}", digest.title, digest.body);
        if self.listens() {
            text = format!("{text}\n{}", self.room.wording.more);
        }
        let content = Content {
            link: digest.link.clone(),
            ..Content::plain(text)
        };
        self.transport.post(&content, None).await.map(drop)
    }
}

impl Chat {
    pub(crate) fn new(room: Room, transport: impl Transport + 'static) -> Self {
        Self {
            posted_memo: format!("{}/messages", room.memos),
            forms_memo: format!("{}/forms", room.memos),
            transport: Box::new(transport),
            room,
        }
    }

    /// Whether anybody could answer here.
    pub(crate) fn listens(&self) -> bool {
        self.room.profile.text && self.room.has_people
    }

    pub(crate) fn poller<'a>(&'a self, inbox: &'a Inbox) -> Option<Poller<'a>> {
        self.listens().then(|| Poller::new(self, inbox))
    }

    /// Responds to a `/more` for which no digest has anything left.
    pub(crate) async fn say_no_more(&self) {
        let content = Content::plain("No more requests from a digest are waiting.");
        if let Err(failure) = self.transport.post(&content, None).await {
            let kind = self.room.profile.kind;
            tracing::warn!("{kind} did not respond to /more: {failure}");
        }
    }

    pub(crate) async fn open_requests(&self, inbox: &Inbox) -> Result<BTreeSet<String>, Error> {
        let memos = inbox.owner()?.memos(&self.posted_memo).await?;
        Ok(memos.into_iter().map(|(id, _)| id).collect())
    }

    /// When [`edit`](Self::edit) next has something to do.
    pub(crate) async fn next_edit(&self, notice: &Notice<'_>) -> Result<Option<Timestamp>, Error> {
        let (inbox, now) = (notice.inbox, Some(notice.inbox.now()));
        let Some(posted) = self.posted(inbox, notice.record.id()).await? else {
            return Ok(now);
        };
        let wanted = digests(&self.parts(notice, &posted).await?);
        let is_settled = notice.record.status().is_settled();
        let due = match posted.retry(&wanted) {
            Some(retry) => retry.due(inbox.now()).or(now.filter(|_| is_settled)),
            None => now.filter(|_| posted.differs_from(&wanted) || is_settled),
        };
        let escalation = now.and_then(|now| rules::next_change(notice.record, now));
        Ok(due.into_iter().chain(escalation).min())
    }

    /// Brings a request's messages up to date. True while they remain open.
    pub(crate) async fn edit(&self, notice: &Notice<'_>) -> Result<bool, Error> {
        let (inbox, id) = (notice.inbox, notice.record.id());
        let Some(mut posted) = self.posted(inbox, id).await? else {
            return self.close(inbox, id).await;
        };
        let parts = self.parts(notice, &posted).await?;
        let wanted = digests(&parts);
        let mut retry = posted.retry(&wanted);
        let now = inbox.now();
        if retry.is_none_or(|retry| retry.due(now).is_some_and(|at| at <= now)) {
            retry = (self.apply(notice, &mut posted, &parts).await.err()).map(|failure| {
                let kind = self.room.profile.kind;
                tracing::warn!("{kind} did not update the messages of {id}: {failure}");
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

    async fn post_rest(
        &self,
        notice: &Notice<'_>,
        posted: &mut Posted,
        parts: &[Part],
    ) -> Result<(), Failure> {
        let (inbox, id) = (notice.inbox, notice.record.id());
        for part in &parts[posted.messages.len()..] {
            if inbox.get(id).await?.status().is_settled() {
                break;
            }
            let (transport, content) = (&*self.transport, &part.content);
            posted.messages.push(PostedMessage {
                id: match &part.file {
                    Some(file) => files::post(transport, notice, file, &content.text).await?,
                    None => transport.post(content, None).await?,
                },
                question: part.question,
                shows: part.digest(),
            });
            ledger::write(inbox, id, &self.posted_memo, &posted).await?;
        }
        Ok(())
    }

    async fn apply(
        &self,
        notice: &Notice<'_>,
        posted: &mut Posted,
        parts: &[Part],
    ) -> Result<(), Failure> {
        // An edit may move text and buttons into a message that an earlier release did not need.
        if posted.differs_from(&digests(parts)) {
            self.post_rest(notice, posted, parts).await?;
        }
        for (message, part) in posted.messages.iter_mut().zip(parts) {
            let wanted = part.digest();
            if message.shows != wanted {
                self.transport.edit(&message.id, &part.content).await?;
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

    async fn posted(&self, inbox: &Inbox, id: &str) -> Result<Option<Posted>, Error> {
        ledger::read(inbox, id, &self.posted_memo).await
    }

    /// A vote on any surface empties its voter's form, so that the next voter never sees it.
    async fn forms(&self, inbox: &Inbox, record: &Record) -> Result<Forms, Error> {
        let mut forms = self.stored_forms(inbox, record.id()).await?;
        forms.empty_those_of(&record.result.votes);
        Ok(forms)
    }

    async fn stored_forms(&self, inbox: &Inbox, id: &str) -> Result<Forms, Error> {
        Ok((ledger::read(inbox, id, &self.forms_memo).await?).unwrap_or_default())
    }

    async fn parts(&self, notice: &Notice<'_>, posted: &Posted) -> Result<Vec<Part>, Error> {
        let forms = self.forms(notice.inbox, notice.record).await?;
        let blank = Form::default();
        let form = forms.shown().unwrap_or(&blank);
        let view = View {
            notice,
            room: &self.room,
            has_modals: matches!(self.transport.source(), Source::Pushed(_)),
            draft: form.draft(&notice.record.request),
            form,
            sent_at: posted.sent_at,
        };
        let mut parts = posted.arrange(view.parts());
        for part in &mut parts {
            part.content.link.clone_from(&notice.link);
        }
        Ok(parts)
    }
}

impl Posted {
    /// Gives a part for each message, and then those that are still to be sent. An earlier release
    /// may have split the text otherwise, and a message must stay with the question that it showed.
    fn arrange(&self, mut parts: Vec<Part>) -> Vec<Part> {
        let mut arranged = Vec::new();
        for &PostedMessage { question, .. } in &self.messages {
            arranged.push(match parts.iter().position(|it| it.question == question) {
                Some(next) => parts.remove(next),
                None => Part {
                    question,
                    content: Content::plain("…"),
                    file: None,
                },
            });
        }
        arranged.extend(parts);
        arranged
    }

    fn differs_from(&self, wanted: &[String]) -> bool {
        (self.messages.iter().zip(wanted)).any(|(message, wanted)| message.shows != *wanted)
    }

    /// Something new to show gets new tries.
    fn retry(&self, wanted: &[String]) -> Option<Retry> {
        let (retry, shown) = self.failed.as_ref()?;
        (*shown == digest(&wanted)).then_some(*retry)
    }
}

fn digests(parts: &[Part]) -> Vec<String> {
    parts.iter().map(Part::digest).collect()
}
