//! One asker: it asks, waits, and is there for its requests until it ends.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use handraise::Call;
use tokio::time::{Instant, sleep, timeout_at};

use crate::backoff::Backoff;
use crate::guard::{Holder, Holding};
use crate::{Asker, Error, Guard, Inbox, Record, Result};

const BETWEEN_REMINDERS: Duration = Duration::from_millis(500);

/// One asker, such as a process, an MCP connection or an HTTP call.
///
/// While it lives, its requests are `waiting`, and no other asker's call joins them. It ends with
/// [`close`](Self::close), with its last clone, or with its process.
#[derive(Clone, Debug)]
pub struct Session {
    inbox: Inbox,
    pub(crate) guard: Arc<Guard>,
}

/// What to ask.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewRequest {
    /// The call.
    pub call: Call,
    /// Who asks.
    pub asker: Asker,
    /// The same agent and project with the same key get the same request, at any age.
    ///
    /// A call with other content fails with [`Error::KeyReused`]. A call also fails if its request
    /// was asked under a looser rule than applies now. Removing the request frees its key.
    pub key: Option<String>,
    /// Finds the request that an earlier try of this very call made. Unlike `key`, which takes its
    /// place, it leaves the call free to join.
    pub retry_key: Option<String>,
    /// Ends the request as `expired` after this long.
    pub expire_after: Option<Duration>,
    /// Which earlier requests a call without a key may join.
    pub join: Join,
    /// Refuses a new request when the agent has this many pending.
    pub max_pending: Option<u64>,
    /// Refuses a new request, since its token has no allowance left for this long.
    pub(crate) too_fast: Option<Duration>,
}

/// Which earlier requests a call may join, so that a person sees a repeated question only once.
///
/// One yes must never be spent twice, so a call joins a request only when all of this holds:
///
/// - The call has no [`key`](NewRequest::key), and is neither an approval nor an ended turn.
/// - Both have the same content, files included, and the same [`Asker`] in every field.
/// - The request is pending, or was answered or declined in the last ten minutes and has not been
///   collected.
/// - No other running asker is there for the request.
/// - The request is under a rule at least as strict as any that the call would get.
///
/// Through a server, a call joins another session's request only if it names a conversation, since
/// jobs that share a token look alike. It also leaves alone a request that has a key.
///
/// The two may differ in whether they wait. After a call that does not wait, the request counts as
/// one that its asker went ahead of. An asker that has left looks like one that was cut off, so
/// give each call a key where each needs its own answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Join {
    /// The call joins nothing, and is always a new question.
    Never,
    /// The call joins only a request of this very session. Use it for askers that cannot be told
    /// apart.
    Own,
    /// The call also joins a request whose asker has left.
    Unattended,
}

/// What came of an ask.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Asked {
    /// The request, which may be settled already.
    pub record: Record,
    /// Whether it was there before this call.
    pub joined: bool,
}

impl NewRequest {
    /// A call with no key and no expiry, which may join.
    pub fn new(call: Call, asker: Asker) -> Self {
        Self {
            call,
            asker,
            key: None,
            retry_key: None,
            expire_after: None,
            join: Join::Unattended,
            max_pending: None,
            too_fast: None,
        }
    }
}

impl Session {
    pub(crate) fn new(inbox: Inbox, name: String) -> Self {
        let guard = Guard::new(Arc::clone(&inbox.backend), Holding::Session(name));
        Self {
            inbox,
            guard: Arc::new(guard),
        }
    }

    /// Stores a request, or joins an earlier one. It is on disk when this returns.
    pub async fn ask(&self, new: NewRequest) -> Result<Asked> {
        self.inbox.ask_in(Some(&self.guard.holder), new).await
    }

    /// Waits until the request is settled, or gives it still pending after `timeout`.
    ///
    /// It rides out an unreachable store, and is safe to cancel. It does not collect: call
    /// [`Inbox::collect`] once the result has been handed over. The record is
    /// [confirmed](Self::confirm), so take the id to collect from it.
    pub async fn wait(&self, id: &str, timeout: Option<Duration>) -> Result<Record> {
        let end = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut id = id.to_owned();
        loop {
            let record = Box::new(wait(&self.inbox, Some(&self.guard.holder), &id, end).await?);
            let Some(own) = patiently(end, || self.replacement(&record)).await? else {
                return Ok(*record);
            };
            let lost = std::mem::replace(&mut id, own.result.id);
            tracing::warn!("another asker took request {lost} over; asked again as request {id}");
        }
    }

    /// Makes sure that the result in a record that was read some other way is this asker's to use.
    ///
    /// While an asker is cut off from a server, the same call from another asker can take its
    /// request over. This then asks again, and gives the new request. Otherwise it gives `record`.
    ///
    /// A call's [`expire_after`](NewRequest::expire_after) starts anew with the new request. Only a
    /// request that this session asked is guarded so: a wait on any other id gives that id's
    /// result, whoever else has it.
    pub async fn confirm(&self, record: Record) -> Result<Record> {
        Ok(self.replacement(&record).await?.unwrap_or(record))
    }

    /// As [`Inbox::withdraw`], for a request of this asker. If another asker has taken that over,
    /// it is left alone, and its answer is never given as this asker's.
    pub async fn withdraw(&self, id: &str) -> Result<Record> {
        let again = self.inbox.backend.ask_again(&self.guard.holder, id).await?;
        let mut id = again.map_or_else(|| id.to_owned(), |own| own.result.id);
        loop {
            match self.inbox.withdraw(&id).await {
                Err(Error::Settled(first)) => match self.replacement(&first).await? {
                    Some(own) => id = own.result.id,
                    None => return Err(Error::Settled(first)),
                },
                withdrawn => return withdrawn,
            }
        }
    }

    async fn replacement(&self, record: &Record) -> Result<Option<Record>> {
        if !record.status().is_settled() {
            return Ok(None);
        }
        let again = (self.inbox.backend).ask_again(&self.guard.holder, record.id());
        Ok(again.await?.filter(|own| own.id() != record.id()))
    }

    /// Becomes an asker of an earlier request. `awaits` says that it is held up by it.
    pub async fn attend(&self, id: &str, awaits: bool) -> Result<()> {
        self.inbox.get(id).await?;
        self.inbox
            .backend
            .attend(&self.guard.holder, id, awaits)
            .await
    }

    /// Ends it, and returns once others can see that.
    pub async fn close(&self) {
        self.guard.leave().await;
    }
}

pub(crate) async fn wait(
    inbox: &Inbox,
    session: Option<&Holder>,
    id: &str,
    end: Option<Instant>,
) -> Result<Record> {
    let first = Box::new(patiently(end, || inbox.get(id)).await?);
    if first.status().is_settled() || end.is_some_and(|end| end <= Instant::now()) {
        return Ok(*first);
    }
    // A server has thousands of waits with no end, and a record may be megabytes. They keep none.
    let Some(end) = end else {
        drop(first);
        return watch(inbox, session, id, drop).await;
    };
    let mut latest = first;
    let settled = watch(inbox, session, id, |record| *latest = record);
    match timeout_at(end, settled).await {
        Ok(settled) => settled,
        Err(_) => Ok(*latest),
    }
}

/// Gives the record once it is settled, and each pending one until then to `seen`.
async fn watch(
    inbox: &Inbox,
    session: Option<&Holder>,
    id: &str,
    mut seen: impl FnMut(Record),
) -> Result<Record> {
    let backend = &inbox.backend;
    let hub = patiently(None, || Arc::clone(backend).hub()).await?;
    let mut subscription = hub.subscribe(id);
    if let Some(session) = session {
        patiently(None, || backend.attend(session, id, true)).await?;
    }
    loop {
        let is_attended = {
            let record = patiently(None, || backend.get(id)).await;
            if let Err(Error::NotFound { .. }) = record {
                tracing::warn!(
                    "request {id} was deleted, or the inbox was replaced by one that lacks it"
                );
            }
            let record = record?;
            if record.status().is_settled() {
                return Ok(record);
            }
            let is_attended = record.waiting;
            seen(record);
            is_attended
        };
        // A server that was cut off from its database has forgotten who waits, though no stream
        // ended. Until it has restored the session, each reminder only makes it look again.
        let remind = async {
            if let Some(session) = session.filter(|_| !is_attended) {
                sleep(BETWEEN_REMINDERS).await;
                backend.remind(session, id).await;
            }
            pending().await
        };
        tokio::select! {
            settled = subscription.changed() => if let Some(record) = settled {
                return Ok(Arc::unwrap_or_clone(record));
            },
            never = remind => never,
        }
    }
}

/// Tries until the store is back, or until `end`.
async fn patiently<T, F: Future<Output = Result<T>>>(
    end: Option<Instant>,
    operation: impl Fn() -> F,
) -> Result<T> {
    let (mut backoff, mut has_warned) = (Backoff::new(), false);
    loop {
        let cause = match Box::pin(operation()).await {
            Err(Error::Unavailable(cause)) if end.is_none_or(|end| Instant::now() < end) => cause,
            done => return done,
        };
        if !std::mem::replace(&mut has_warned, true) {
            tracing::warn!("{cause}; still waiting");
        }
        backoff.pause().await;
    }
}
