//! The life of one tool call: ask, hold, reply.
//!
//! A cancelled call, a closed pipe and a killed server all leave the request pending. A model that
//! repeats its call joins the same request.

use std::time::Duration;

use handraise::Call;
use handraise_inbox::{Asker, Error, Join, NewRequest, Record, Surface, duration, request_link};
use rmcp::RoleServer;
use rmcp::model::{CallToolResponse, ElicitResult, ProgressNotificationParam};
use rmcp::service::RequestContext;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::connection::{Connection, Receipt};
use crate::decision::Decision;
use crate::dialog::{self, Shown};
use crate::form::Form;
use crate::host::Host;
use crate::tools::{Order, Unreadable};
use crate::{Dialog, Server, lock, reply};

/// Each `wait` costs the user a model turn, so after this long the model is told to stop.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

/// This is well within the 60 s of silence that opencode and many proxies allow.
const PROGRESS_EVERY: Duration = Duration::from_secs(15);

/// How far a call may overrun to store a reply or to fetch files. Its host waits ten seconds longer than it is held.
const TIME_TO_STORE: Duration = Duration::from_secs(7);

pub(crate) struct ToolCall<'a> {
    pub(crate) server: &'a Server,
    pub(crate) connection: &'a Connection,
    pub(crate) context: &'a RequestContext<RoleServer>,
    pub(crate) host: Host,
    /// Described at the start, since that reads files, and an answer should not wait for it.
    pub(crate) asker: Asker,
    pub(crate) started: Instant,
    /// Ends the holding, because the host has gone or the server is stopping.
    pub(crate) closing: &'a CancellationToken,
}

/// A tool's response, with what to mark as collected once the host has it.
pub(crate) type Handover = (CallToolResponse, Option<Receipt>);

impl ToolCall<'_> {
    pub(crate) async fn run(&self, order: Order) -> Result<Handover, Error> {
        let Connection { inbox, session, .. } = self.connection;
        match order {
            Order::Ask(call) => self.ask(*call).await,
            Order::Wait(id) => {
                self.wait(session.confirm(inbox.get(&id).await?).await?)
                    .await
            }
            Order::Withdraw(id) => {
                let record = match session.withdraw(&id).await {
                    // The model must learn of an answer that came first.
                    Err(Error::Settled(record)) => *record,
                    other => other?,
                };
                Ok(self.reply(record).await)
            }
        }
    }

    /// Goes on with a call that the host broke off to show its dialog.
    pub(crate) async fn resume(
        &self,
        shown: Shown,
        reply: Option<ElicitResult>,
    ) -> Result<Handover, Error> {
        let Connection { inbox, person, .. } = self.connection;
        let (id, open_for) = (&shown.id, duration::between(shown.at, inbox.now()));
        self.connection.track(id, |open| {
            open.had_dialog = true;
            open.dialog = None;
        });
        // The host's clock may have run while the dialog was open.
        let left = || self.time_left().saturating_sub(open_for);
        let decision = reply.and_then(|reply| Decision::read(reply, open_for));
        if let Some(decision) = decision.filter(|_| self.dialog_allowed()) {
            let storing = {
                let (inbox, id, person) = (inbox.clone(), id.clone(), person.clone());
                async move { decision.store(&inbox, &id, &person).await }
            };
            let storing = self.connection.spawn(storing);
            match tokio::time::timeout(left().max(TIME_TO_STORE), storing).await {
                Ok(Ok(Err(Error::Settled(record)))) => {
                    return Ok(self.reply_adding(*record, reply::CAME_SECOND).await);
                }
                Ok(Ok(Ok(Some(mistake)))) => {
                    let closed = self.connection.open_dialog(id);
                    let form = Form::after(id, mistake);
                    let input = dialog::require_input(inbox, &form, &self.host, closed).await;
                    return Ok((input.into(), None));
                }
                Ok(Ok(stored)) => drop(stored?),
                _ => return Ok((reply::not_stored_yet(id).into(), None)),
            }
        }
        let record = inbox.get(id).await?;
        self.hold(record, left()).await
    }

    async fn ask(&self, mut call: Call) -> Result<Handover, Error> {
        if let Err(refusal) = self.admit(&mut call) {
            return Ok((reply::error(refusal).into(), None));
        }
        let waits = call.request.wait;
        let mut request = NewRequest::new(call, self.asker.clone());
        if !self.connection.lasts && request.asker.conversation.is_none() {
            request.join = Join::Never;
        }
        request.max_pending = self.server.max_pending;
        let record = self.connection.session.ask(request).await?.record;
        if waits {
            return self.wait(record).await;
        }
        self.connection
            .track(record.id(), |open| open.went_ahead = true);
        Ok(self.reply(record).await)
    }

    /// Reads the files that a call names, and refuses what needs a disk where there is none.
    fn admit(&self, call: &mut Call) -> Result<(), Unreadable> {
        let loaded = match &self.server.disk {
            Some(disk) => call.load_files(&disk.reach),
            None if call.request.has_secret() => return Err(Unreadable::Secret),
            None => call.check_files(),
        };
        loaded.map_err(|refusal| Unreadable::Refused(refusal.in_dialect(self.server.dialect)))
    }

    async fn wait(&self, record: Record) -> Result<Handover, Error> {
        // The call's files are stored by now, and a wait must not keep other calls out.
        lock(&self.connection.body).take();
        let inbox = &self.connection.inbox;
        if record.status().is_settled() {
            return Ok(self.reply(record).await);
        }
        self.connection
            .track(record.id(), |open| open.dialog = None);
        // An asker has no vote under a rule. So there a dialog appears only if the server has a
        // voter's token, and waits for another asker's request.
        if self.host.can_show(&record.request)
            && record.check_voter(inbox.voter(), inbox.now()).is_ok()
            && self.dialog_wanted().await
            && let Some(closed) = self.connection.claim_dialog(record.id())
        {
            let form = Form::new(record.id(), record.request.clone());
            if self.host.retries_with_input() {
                let input = dialog::require_input(inbox, &form, &self.host, closed).await;
                return Ok((input.into(), None));
            }
            dialog::open(self.connection, form, &self.host, &self.context.peer).await;
        }
        self.hold(record, self.time_left()).await
    }

    async fn hold(&self, record: Record, limit: Duration) -> Result<Handover, Error> {
        let Connection { inbox, session, .. } = self.connection;
        let id = record.id();
        let waiting_since = if self.connection.lasts {
            let now = inbox.now();
            (self.connection).track(id, |open| *open.waiting_since.get_or_insert(now))
        } else {
            record.asked_at
        };
        let mut latest = tokio::select! {
            latest = session.wait(id, Some(limit)) => latest?,
            () = self.report_progress(&record) => record.clone(),
            () = self.context.ct.cancelled() => record.clone(),
            () = self.closing.cancelled() => record.clone(),
        };
        if latest.status().is_settled() {
            return Ok(self.reply(latest).await);
        }
        let place = self.place(&latest).await;
        let waited = duration::between(waiting_since, inbox.now());
        latest.result = if waited < PATIENCE || self.context.ct.is_cancelled() {
            reply::still_pending(&latest, &place, inbox.now())
        } else {
            briefly(inbox.mark_stopped(latest.id())).await;
            reply::end_your_turn(&latest, &place, inbox.now())
        };
        Ok(self.reply(latest).await)
    }

    /// Tells the host again and again where the person can answer, and never returns.
    async fn report_progress(&self, record: &Record) {
        let Some(token) = self.context.meta.get_progress_token() else {
            return std::future::pending().await;
        };
        // The second notice comes soon, to name a page that was started for this request.
        let mut pause = Duration::from_secs(3);
        for count in 1_u32.. {
            let message = self.progress_message(record).await;
            let progress = ProgressNotificationParam::new(token.clone(), count.into());
            let _ = (self.context.peer)
                .notify_progress(progress.with_message(message))
                .await;
            tokio::time::sleep(std::mem::replace(&mut pause, PROGRESS_EVERY)).await;
        }
    }

    /// Under a rule it says who is awaited, and why a user who could have had a dialog has none.
    async fn progress_message(&self, asked: &Record) -> String {
        let (inbox, place) = (&self.connection.inbox, self.place(asked).await);
        if asked.rule.is_none() {
            return format!("Waiting for you to answer {place}");
        }
        let latest = briefly(inbox.get(asked.id())).await;
        let (record, now) = (latest.as_ref().unwrap_or(asked), inbox.now());
        let tally = record.tally(now).unwrap_or_default();
        match record.check_voter(inbox.voter(), now) {
            Err(refusal) if self.dialog_allowed() => {
                format!("{tally} You cannot answer here: {refusal}")
            }
            _ => format!("{tally} They can answer {place}"),
        }
    }

    /// Says where a person can answer, in words that follow "answer".
    async fn place(&self, record: &Record) -> String {
        let (inbox, id) = (&self.connection.inbox, record.id());
        let server = match self.connection.server_url.clone() {
            Some(url) => Some(url),
            None => briefly(inbox.surfaces())
                .await
                .into_iter()
                .flatten()
                .find_map(|surface| match surface {
                    Surface::Server(url) => Some(url),
                    _ => None,
                }),
        };
        let page = server.map(|url| request_link(&url, id));
        // Under a rule, only a server can tell who answers.
        match (page, inbox.can_answer() && record.rule.is_none()) {
            (Some(url), true) => format!("at {url} or with `handraise answer {id}`"),
            (Some(url), false) => format!("at {url}"),
            (None, true) => format!("in `handraise inbox` or with `handraise answer {id}`"),
            (None, false) => "on the page of the handraise server".to_owned(),
        }
    }

    fn dialog_allowed(&self) -> bool {
        self.connection.lasts
            && self.connection.inbox.can_answer()
            && self.host.has_dialog
            && self.server.dialog != Dialog::Off
    }

    async fn dialog_wanted(&self) -> bool {
        if !self.dialog_allowed() {
            return false;
        }
        if self.server.dialog == Dialog::On || !self.host.retries_with_input() {
            return true;
        }
        let only_forms = |all: Vec<Surface>| all.iter().all(|one| matches!(one, Surface::Form(_)));
        !self.server.has_channels && self.connection.inbox.surfaces().await.is_ok_and(only_forms)
    }

    fn time_left(&self) -> Duration {
        let hold = self.server.timeout.unwrap_or_else(|| self.host.hold());
        hold.saturating_sub(self.started.elapsed())
    }

    async fn reply(&self, record: Record) -> Handover {
        self.reply_adding(record, "").await
    }

    async fn reply_adding(&self, mut record: Record, to_next: &str) -> Handover {
        let by = Instant::now() + self.time_left().clamp(TIME_TO_STORE, PATIENCE);
        if let Err(withheld) = self.unpack(&mut record, by).await {
            return (reply::error(withheld).into(), None);
        }
        record.result.next.push_str(to_next);
        let rides = |update: &Record| update.id() != record.id() && self.may_take(update);
        let updates = briefly(self.connection.updates(&self.asker, rides)).await;
        let updates = self.unpack_updates(updates.unwrap_or_default()).await;
        let settled = record.status().is_settled().then_some(&record);
        // One that went ahead stays known, to ride on a later result if this one is lost.
        if settled.is_some() && record.request.wait {
            self.connection.forget(record.id());
        }
        let ids: Vec<_> = (settled.into_iter().chain(&updates))
            .map(|record| record.id().to_owned())
            .collect();
        let receipt = (!ids.is_empty()).then(|| Receipt {
            inbox: self.connection.inbox.clone(),
            ids,
        });
        let rendered = reply::render(self.server.dialect, &self.host, &record, &updates);
        (rendered.into(), receipt)
    }
}

/// Runs work that a result can do without. An inbox that has gone away must not hold the result up
/// until the host gives up on it.
async fn briefly<T>(work: impl Future<Output = Result<T, Error>>) -> Option<T> {
    tokio::time::timeout(Duration::from_secs(3), work)
        .await
        .ok()?
        .ok()
}
