//! Takes in taps and replies. An event is acknowledged only once what it means is stored.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use handraise::{Draft, Kind};
use handraise_inbox::{Error, Inbox, Record};
use tokio::sync::{Mutex, MutexGuard, Notify, RwLock};
use tokio::time::Instant;

use self::Feedback::{Intercepted, Refused, Said};
use super::action::Target;
use super::command::command_in;
use super::form::{Effect, Form, cannot_be_remembered};
use super::transport::{Act, Content, Event, Polled, Quoted, Source, Written};
use super::{Chat, Posted, away, files, layout, rules, secrets};
use crate::notice::shorten;
use crate::{Failure, ledger};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const UNKNOWN: &str = "That is not an open question, so nothing was sent.";
const STRANGER: &str = "You are not one of those who can answer.";
const EDITED: &str = "Editing a reply changes nothing. To correct it, reply to the question again.";
const HIDDEN: &str = "Nothing was sent: you wrote in the name of a group or a channel, which hides \
    who you are. Reply as yourself, or use the buttons.";
const TALK: &str = "That was not taken as an answer. To answer, use the buttons, or start your \
    reply with this app's @name.";
const OVERTAKEN: &str = "A reply of yours was not taken, since it arrived after something that you \
    did later. Send it again if it still holds.";
pub(super) const SILENCE: Feedback = Said(Cow::Borrowed(""));

pub(crate) struct Poller<'a> {
    pub(super) chat: &'a Chat,
    pub(super) inbox: &'a Inbox,
    /// The last event that is stored, until the service has been told. It is locked while events
    /// are taken in. The service keeps the rest, so it need not outlive the process.
    pub(super) stored: Mutex<Option<i64>>,
    /// It is read-locked for each event that is taken in, but whose response is still to be sent.
    pub(super) unanswered: RwLock<()>,
    /// Requests whose forms have changed.
    touched: std::sync::Mutex<Vec<String>>,
    /// Whether somebody has sent `/more`.
    wants_more: AtomicBool,
    bell: Notify,
}

/// While this lives, no event is half taken in.
pub(crate) type Held<'a> = MutexGuard<'a, Option<i64>>;

/// What to tell the person.
pub(super) enum Feedback {
    /// What came of their act. If it is empty, nothing is said.
    Said(Cow<'static, str>),
    /// Why their act did nothing.
    Refused(String),
    /// What became of a message that may hold a secret. It is no reply, which would quote that.
    Intercepted(String),
}

impl<'a> Poller<'a> {
    pub(super) fn new(chat: &'a Chat, inbox: &'a Inbox) -> Self {
        Self {
            chat,
            inbox,
            stored: Mutex::default(),
            unanswered: RwLock::default(),
            touched: std::sync::Mutex::default(),
            wants_more: AtomicBool::new(false),
            bell: Notify::new(),
        }
    }

    pub(crate) async fn run(&self) -> Infallible {
        match self.chat.transport.source() {
            Source::Polled(source) => self.persist(|| self.poll(source)).await,
            Source::Pushed(source) => self.follow(source).await,
        }
    }

    /// Makes one attempt after another, with a growing pause while they fail.
    pub(super) async fn persist<F>(&self, attempt: impl Fn() -> F) -> Infallible
    where
        F: Future<Output = Result<(), Failure>>,
    {
        let mut pause = Duration::ZERO;
        let mut last_complaint = String::new();
        loop {
            let (began, outcome) = (Instant::now(), attempt().await);
            // A connection that has lasted was no failure, though it ends as one.
            if outcome.is_ok() || began.elapsed() > LONGEST_PAUSE {
                pause = Duration::ZERO;
                last_complaint.clear();
            }
            let Err(failure) = outcome else { continue };
            if failure.to_string() != last_complaint {
                let kind = self.chat.room.profile.kind;
                tracing::warn!("{kind} cannot take answers: {failure}");
                last_complaint = failure.to_string();
            }
            pause = (pause * 2).clamp(Duration::from_secs(1), LONGEST_PAUSE);
            tokio::time::sleep(pause.max(failure.retry_after.unwrap_or_default())).await;
        }
    }

    async fn poll(&self, source: &dyn Polled) -> Result<(), Failure> {
        let told = *self.stored.lock().await;
        let events = source.receive(told).await?;
        let mut stored = self.stored.lock().await;
        // After a quiet week the serial numbers start anywhere, and an old one would hide them.
        *stored = None;
        for (serial, event) in events {
            if let Some(event) = event {
                let feedback = self.take_in(serial, &event).await?;
                self.respond(&event, feedback).await;
            }
            *stored = Some(serial);
        }
        Ok(())
    }

    pub(crate) async fn hold(&self) -> Held<'_> {
        let held = self.stored.lock().await;
        drop(self.unanswered.write().await);
        held
    }

    /// Call this before leaving. If it fails, the next poller gets the events again, which does no
    /// harm.
    pub(crate) async fn acknowledge(&self, held: Held<'_>) {
        if let (Some(stored), Source::Polled(source)) = (*held, self.chat.transport.source()) {
            let _ = source.acknowledge(stored).await;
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

    pub(crate) fn take_wish_for_more(&self) -> bool {
        self.wants_more.swap(false, Ordering::Relaxed)
    }

    /// Only a failing store is an error.
    pub(super) async fn take_in(&self, serial: i64, event: &Event) -> Result<Feedback, Error> {
        let (text, about) = match &event.act {
            Act::Hide => return Ok(Refused(HIDDEN.to_owned())),
            Act::Press(action) if !event.may_answer => {
                let why = self.objection_to_stranger(event, action).await;
                return Ok(Refused(why.unwrap_or_else(|| STRANGER.to_owned())));
            }
            _ if !event.may_answer => return Ok(SILENCE),
            Act::Press(action) => return self.press(serial, event, action).await,
            Act::Write(message) => (message.text.as_deref(), message.about.as_ref()),
            Act::Edit(about) | Act::Talk(about) => (None, Some(about)),
        };
        if let Some(outcome) = away::obey(self.inbox, event).await {
            return Ok(Said(outcome.into()));
        }
        if text.map(command_in) == Some(("/more".to_owned(), None)) {
            self.wants_more.store(true, Ordering::Relaxed);
            self.bell.notify_one();
            return Ok(SILENCE);
        }
        let question = match about {
            Some(about) => self.question_of(about).await?,
            None => None,
        };
        let id = question.as_ref().map(|(id, _)| id.as_str());
        if let Some(outcome) = secrets::intercept(self.chat, self.inbox, event, id).await? {
            return Ok(Intercepted(outcome));
        }
        Ok(match (&event.act, question) {
            (Act::Write(message), Some((id, question))) => {
                self.reply(serial, event, message, &id, question).await?
            }
            (Act::Write(_), None) if about.is_some_and(|about| about.is_ours) => Refused(format!(
                "{UNKNOWN} To answer one, reply to the message that asks it."
            )),
            (Act::Write(message), None) => self.aside(message),
            // An edit is never taken, since it could undo what was chosen since. The person must
            // hear that, or Send would send words that the chat no longer shows.
            (Act::Edit(_), Some(_)) => Said(EDITED.into()),
            // It may have been meant as an answer, so someone who is still awaited is told.
            (Act::Talk(_), Some((id, _))) if self.open_to(event, &id).await?.is_ok() => {
                Said(TALK.into())
            }
            _ => SILENCE,
        })
    }

    /// Under a rule, a stranger may be one of its people whom the config does not map yet.
    async fn objection_to_stranger(&self, event: &Event, action: &str) -> Option<String> {
        let record = self
            .inbox
            .get(&Target::decode(action)?.request)
            .await
            .ok()?;
        rules::objection(&record, event, &self.chat.room, self.inbox.now())
    }

    async fn press(&self, serial: i64, event: &Event, action: &str) -> Result<Feedback, Error> {
        let Some(target) = Target::decode(action) else {
            return Ok(Refused(UNKNOWN.to_owned()));
        };
        let (question, action, one_tap) = (target.question, target.action, self.chat.room.one_tap);
        let change = |form: &mut Form, draft: &mut Draft, was_anothers, _| match was_anothers {
            true => form.press_on_anothers(draft, question, action),
            false => form.press(draft, question, action, one_tap),
        };
        self.act(serial, &target.request, event, change).await
    }

    async fn reply(
        &self,
        serial: i64,
        event: &Event,
        message: &Written,
        id: &str,
        question: usize,
    ) -> Result<Feedback, Error> {
        let change = |form: &mut Form, draft: &mut Draft, _, left_out| {
            let asked = draft.request().questions.get(question);
            match asked.and_then(|asked| message.text_for(asked)) {
                text if !message.files.is_empty() => {
                    form.reply_with_files(draft, question, text, left_out)
                }
                Some(text) => form.reply(draft, question, text),
                None => Effect::Refused("Only text, photos and files are taken.".to_owned()),
            }
        };
        self.act(serial, id, event, change).await
    }

    /// Words and files that are no reply may be meant for an earlier question or for nobody, so they
    /// never answer anything.
    fn aside(&self, message: &Written) -> Feedback {
        let text = message.text.as_deref().unwrap_or_default();
        let help = self.chat.room.wording.help;
        if text.starts_with("/help") || text.starts_with("/start") {
            Said(help.into())
        } else if command_in(text).0 == "/send" {
            Refused("Nothing was sent. Write that as a reply to the question's message.".to_owned())
        } else if self.chat.room.is_group || (text.is_empty() && message.files.is_empty()) {
            SILENCE
        } else {
            Refused(format!("Nothing was sent. {help}"))
        }
    }

    pub(super) async fn respond(&self, event: &Event, feedback: Feedback) {
        let (transport, kind) = (&self.chat.transport, self.chat.room.profile.kind);
        let (text, is_refusal) = match &feedback {
            Said(text) => (&**text, false),
            Refused(why) | Intercepted(why) => (why.as_str(), true),
        };
        if let Act::Press(_) | Act::Talk(_) = event.act {
            // It fails for a press that has waited long, and the message shows the outcome anyway.
            let _ = transport.toast(&event.id, text, is_refusal).await;
        } else if !text.is_empty() {
            let content = Content::plain(shorten(text, 3000));
            let reply_to = Some(&event.id).filter(|_| !matches!(feedback, Intercepted(_)));
            if let Err(failure) = transport.post(&content, reply_to).await {
                tracing::warn!("{kind} did not respond to a reply: {failure}");
            }
        }
    }

    /// The request and the question that one of our messages shows.
    async fn question_of(&self, message: &Quoted) -> Result<Option<(String, usize)>, Error> {
        for (id, memo) in self.inbox.owner()?.memos(&self.chat.posted_memo).await? {
            let messages = serde_json::from_str::<Posted>(&memo).map(|posted| posted.messages);
            if let Some(found) = messages.iter().flatten().find(|it| it.id == message.id) {
                return Ok(Some((id, found.question)));
            }
        }
        // A crash can leave a message that was never noted. Its buttons still say what it is.
        let button = message.button.as_deref().filter(|_| message.is_ours);
        let target = button.and_then(Target::decode);
        Ok(target.map(|target| (target.request, target.question)))
    }

    /// The request, or why this person cannot answer it.
    pub(super) async fn open_to(
        &self,
        event: &Event,
        id: &str,
    ) -> Result<Result<Record, Feedback>, Error> {
        let record = match self.inbox.get(id).await {
            Ok(record) if record.status().is_settled() => return Ok(Err(too_late(&record))),
            Err(Error::NotFound { .. }) => return Ok(Err(Refused(UNKNOWN.to_owned()))),
            record => record?,
        };
        let objection = rules::objection(&record, event, &self.chat.room, self.inbox.now());
        Ok(objection.map_or(Ok(record), |why| Err(Refused(why))))
    }

    /// Changes a person's form, and stores what comes of it. The event's files are attached first.
    /// `change` learns whether another's form was showing, and why any file was left out.
    pub(super) async fn act(
        &self,
        serial: i64,
        id: &str,
        event: &Event,
        change: impl FnOnce(&mut Form, &mut Draft, bool, Vec<String>) -> Effect,
    ) -> Result<Feedback, Error> {
        let (inbox, person) = (self.inbox, &event.person);
        // This comes first, or a vote that comes again would be told that its voter has voted.
        let mut forms = self.chat.stored_forms(inbox, id).await?;
        if !forms.admit(serial) {
            return Ok(SILENCE);
        }
        let record = match self.open_to(event, id).await? {
            Ok(record) => record,
            Err(refusal) => return Ok(refusal),
        };
        forms.empty_those_of(&record.result.votes);
        let (form, was_anothers) = forms.turn_to(&event.user, &person.name);
        let uploads = event.act.files();
        // Files are often slow to arrive, and they never send an answer.
        if form.is_overtaken(event.at) && uploads.is_empty() {
            return Ok(Refused(OVERTAKEN.to_owned()));
        }
        let mut draft = form.draft(&record.request);
        let left_out = files::attach(&*self.chat.transport, inbox, id, uploads, &mut draft).await?;
        let effect = change(form, &mut draft, was_anothers, left_out);
        let mut effect = form.mind_files(effect);
        if record.rule.is_some() && draft.remembers() {
            draft.remember(false);
            effect = cannot_be_remembered();
        }
        let seen = std::mem::replace(&mut form.answer, draft.to_stored());
        let mut settles = matches!(effect, Effect::Decline(_));
        let is_turn = record.request.kind == Kind::Turn;
        let stored = match effect {
            Effect::Answer => (inbox.answer(id, &draft.to_answer(), person).await).map(|sent| {
                settles = sent.status().is_settled();
                Said(match sent.tally(inbox.now()) {
                    Some(tally) if !settles => format!("🗳 Your vote is in. {tally}").into(),
                    _ if sent.result.is_denied() => "⛔ Denied.".into(),
                    _ => "✅ Sent.".into(),
                })
            }),
            Effect::Decline(reason) => (inbox.decline(id, reason.as_deref(), person).await)
                .map(|_| Said(if is_turn { "It rests." } else { "Declined." }.into())),
            // A draft in the inbox is what holds a deadline off.
            Effect::Kept(text) => (inbox
                .merge_draft(id, &person.name, &seen, &form.answer)
                .await)
                .map(|_| Said(text)),
            Effect::Refused(why) => Ok(Refused(why)),
            Effect::Help => Ok(Said(self.chat.room.wording.help.into())),
        };
        let feedback = match stored {
            Ok(feedback) if settles => return Ok(feedback),
            Err(Error::Settled(winner)) => return Ok(too_late(&winner)),
            Err(
                error @ (Error::Answer(_)
                | Error::Invalid(_)
                | Error::Forbidden(_)
                | Error::NotFound { .. }),
            ) => {
                return Ok(Refused(error.to_string()));
            }
            stored => stored?,
        };
        ledger::write(inbox, id, &self.chat.forms_memo, &forms).await?;
        if let Ok(mut touched) = self.touched.lock() {
            touched.push(id.to_owned());
        }
        self.bell.notify_one();
        Ok(feedback)
    }
}

fn too_late(record: &Record) -> Feedback {
    let outcome = layout::outcome(record);
    Refused(format!(
        "This is settled already, so nothing was sent. {outcome}"
    ))
}
