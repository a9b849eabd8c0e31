//! The one interface of every surface and asker. It holds each operation to its principal's rights.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use handraise::{Answer, limits};
use jiff::Timestamp;

use crate::allowance::Meter;
use crate::backend::{Backend, Settlement};
use crate::guard::Holder;
use crate::local::{Db, Local};
use crate::options::{OnAsk, OnAway};
use crate::principal::{self, Action, Principal};
use crate::record::{check_length, check_name};
use crate::{
    Asked, Asker, Away, Changes, Credential, Error, Facets, Location, NewRequest, Options, Page,
    Person, Query, Record, Result, Session, Summaries, random_hex, session,
};

/// A handle on an inbox, wherever it is. Clones are cheap and share their connections.
///
/// Any method fails with [`Error::Store`] or [`Error::Unavailable`] when the store does, and one
/// that takes an id fails with [`Error::NotFound`] when no such request can be seen.
#[derive(Clone)]
pub struct Inbox {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) principal: Principal,
    pub(crate) asker: Arc<Asker>,
    pub(crate) away: Option<Away>,
    on_ask: Option<Arc<OnAsk>>,
    pub(crate) on_away: Option<Arc<OnAway>>,
    /// The agents inside which this handle is used.
    run_by: Vec<Arc<str>>,
    pub(crate) meter: Option<Arc<Meter>>,
}

/// Opening.
impl Inbox {
    /// Opens the inbox in `folder`, and makes it if it is missing.
    pub async fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::connect(Location::Folder(folder.as_ref().to_owned()), Options::new()).await
    }

    /// Opens the inbox at `location`. One that is damaged, or that a later release made, is
    /// refused and left as it is.
    pub async fn connect(location: Location, options: Options) -> Result<Self> {
        let (on_ask, on_away) = (options.on_ask.clone(), options.on_away.clone());
        let (backend, principal) = (open_backend(&location, options).await)
            .map_err(|error| error.trying_to(&format!("open the inbox at {location}")))?;
        Ok(Self {
            backend,
            principal,
            asker: Arc::new(Asker::new("agent")),
            away: match location {
                Location::Folder(folder) => Some(Away::of(folder)),
                _ => None,
            },
            on_ask,
            on_away,
            run_by: Vec::new(),
            meter: None,
        })
    }

    /// A handle with the rights of an agent's token: it asks under `name`, sees only that agent's
    /// requests, and never answers. Such a handle cannot be widened or given another name.
    #[must_use]
    pub fn as_agent(&self, name: impl AsRef<str>) -> Self {
        let (name, project) = (name.as_ref().into(), None);
        self.narrowed_to(Principal::Agent { name, project })
    }

    /// A handle with the rights of a credential that [`authenticate`](Self::authenticate) gave, for
    /// a server to hand to its routes. It asks and answers under the credential's name alone, and
    /// never has a right that this handle lacks.
    #[must_use]
    pub fn as_holder_of(&self, credential: &Credential) -> Self {
        self.narrowed_to(Principal::of(credential))
    }

    fn narrowed_to(&self, principal: Principal) -> Self {
        Self {
            principal: self.principal.narrowed_to(principal),
            ..self.clone()
        }
    }

    /// A handle that asks as `asker` when it is used as a [`Handler`](handraise::Handler).
    #[must_use]
    pub fn asking_as(&self, asker: Asker) -> Self {
        Self {
            asker: Arc::new(asker),
            ..self.clone()
        }
    }

    /// A handle for a command that this agent has started. It cannot answer the agent's approvals.
    #[must_use]
    pub fn run_by(mut self, agent: &str) -> Self {
        self.run_by.push(agent.into());
        self
    }

    /// Whether this handle may act for a person, which an agent's may not. Show no form without it.
    pub fn can_answer(&self) -> bool {
        self.check_can_answer().is_ok()
    }

    /// As [`can_answer`](Self::can_answer), with the error that an answer would get.
    pub fn check_can_answer(&self) -> Result<()> {
        self.principal.permit(Action::ActForPerson)
    }

    /// The name under which this handle's votes count, for [`Record::check_voter`]. It is that of a
    /// person's token, also through a server. The owner of an inbox can give any name, and so has none.
    pub fn voter(&self) -> Option<&str> {
        self.principal.voter()
    }

    /// Whether it is reached through a server. Claims, memos, credentials, pruning, export and
    /// import are then the server's business.
    pub fn is_remote(&self) -> bool {
        self.backend.local().is_none()
    }

    /// The time, for showing ages and what is left of a deadline.
    pub fn now(&self) -> Timestamp {
        self.backend.now()
    }
}

/// Asking.
impl Inbox {
    /// A new asker.
    pub fn session(&self) -> Session {
        Session::new(self.clone(), random_hex::<16>())
    }

    /// A part of an asker that spans calls or processes, as a server's client does. All sessions of
    /// one name are one asker, which is there from now on, while any of them is.
    ///
    /// The name should be hard to guess. Through a server this is [`Error::Forbidden`].
    pub async fn session_named(&self, name: &str) -> Result<Session> {
        self.local("name a session")?;
        let session = Session::new(self.clone(), self.scoped(name));
        session.guard.hold().await?;
        Ok(session)
    }

    /// Ends every [session of this name](Self::session_named) at once, in every process.
    pub async fn end_sessions_named(&self, name: &str) -> Result<()> {
        let local = self.local("end another's session")?;
        local.end_sessions(self.scoped(name)).await
    }

    /// Each agent has names of its own, so that none can pass for another's session.
    fn scoped(&self, name: &str) -> String {
        crate::sha256_hex(crate::store::json(&(self.principal.only_agent(), name)))
    }

    /// As [`Session::ask`], for an asker that leaves at once.
    pub async fn ask(&self, new: NewRequest) -> Result<Asked> {
        self.ask_in(None, new).await
    }

    pub(crate) async fn ask_in(
        &self,
        session: Option<&Holder>,
        mut new: NewRequest,
    ) -> Result<Asked> {
        if let Some(name) = self.principal.name() {
            name.clone_into(&mut new.asker.agent);
        }
        new.asker.check()?;
        self.principal.permit(Action::Ask(&new.asker))?;
        (new.call.check_files()).map_err(|refusal| Error::Invalid(refusal.to_string()))?;
        if let Some(key) = new.key.as_ref().or(new.retry_key.as_ref()) {
            check_name("the key", key)?;
        }
        let waits = new.call.request.wait;
        let memory = self.principal.memory();
        let meter = self.meter.as_ref().zip(self.principal.name());
        let charge = meter.map(|(meter, name)| meter.charge(name, &mut new));
        let asked = self.backend.ask(new, session, memory).await;
        if let (Some(charge), false) = (charge, asked.as_ref().is_ok_and(|it| !it.joined)) {
            charge.refund();
        }
        let mut asked = asked?;
        let record = &mut asked.record;
        if !record.status().is_settled() && record.request.wait != waits {
            // What to do next depends on this call, and not on the one that it joined.
            record.result = record.pending_result(waits);
        }
        if let (Some(on_ask), false) = (&self.on_ask, asked.record.status().is_settled()) {
            on_ask(&asked.record);
        }
        Ok(asked)
    }

    /// Notes that the result has reached an asker, and wipes its secrets. It does nothing while the
    /// request is pending, nor where its secrets are another token's to fetch.
    pub async fn collect(&self, id: &str) -> Result<()> {
        if !self.gets_secrets_of(id).await? {
            return Ok(());
        }
        self.backend.collect(id, self.principal.only_agent()).await
    }

    /// Takes a request back. It fails with [`Error::Settled`] if it was settled another way. With
    /// a token's rights, only its asker can.
    pub async fn withdraw(&self, id: &str) -> Result<Record> {
        if self.principal.name().is_some() {
            let asker = self.get(id).await?.asker;
            self.principal.permit(Action::Withdraw(&asker))?;
        }
        self.backend.settle(id, Settlement::Withdraw).await
    }

    /// Notes that the agent has ended its turn. Its next ask or wait undoes that.
    pub async fn mark_stopped(&self, id: &str) -> Result<()> {
        self.check_visible(id).await?;
        self.backend.mark_stopped(id).await
    }
}

/// Reading. None of it collects a result.
impl Inbox {
    /// The request with exactly this id.
    pub async fn get(&self, id: &str) -> Result<Record> {
        let record = self.backend.get(id).await?;
        match self.principal.sees(&record.asker) {
            true => Ok(record),
            false => Err(Error::not_found(id)),
        }
    }

    /// The one id that starts with `prefix`, or [`Error::AmbiguousId`].
    pub async fn resolve(&self, prefix: &str) -> Result<String> {
        let start = prefix.trim().to_ascii_lowercase();
        let is_id = !start.is_empty() && start.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let mut ids = match self.principal.narrow(&Query::all()) {
            Some(visible) if is_id => self.backend.ids(&start, visible).await?,
            _ => Vec::new(),
        };
        if ids.len() > 1 {
            return Err(Error::AmbiguousId { prefix: start, ids });
        }
        ids.pop().ok_or_else(|| Error::not_found(prefix))
    }

    /// Waits until the request is settled, as an onlooker and not as its asker.
    pub async fn settled(&self, id: &str) -> Result<Record> {
        session::wait(self, None, id, None).await
    }

    /// One page of the requests that fit `query`. Where they are large it holds fewer than the
    /// limit, about 8 MiB of them, so only its cursor says whether there are more.
    pub async fn list(&self, query: &Query) -> Result<Page> {
        let Some(mut query) = self.principal.narrow(query) else {
            return Ok(Page::default());
        };
        query.limit = query.limit.clamp(1, Query::MAX_LIMIT);
        self.backend.list(query).await
    }

    /// As [`list`](Self::list), but it reads only what a list shows.
    pub async fn summaries(&self, query: &Query) -> Result<Summaries> {
        let Some(mut query) = self.principal.narrow(query) else {
            return Ok(Summaries::default());
        };
        query.limit = query.limit.clamp(1, Query::MAX_LIMIT);
        self.backend.summaries(query).await
    }

    /// All the requests that fit `query`, whatever its limit.
    pub async fn list_all(&self, query: &Query) -> Result<Vec<Record>> {
        let mut query = Query {
            limit: Query::MAX_LIMIT,
            ..query.clone()
        };
        let mut records = Vec::new();
        loop {
            let page = self.list(&query).await?;
            records.extend(page.requests);
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                return Ok(records);
            }
        }
    }

    /// How many requests fit `query`, whatever its limit and cursor.
    pub async fn count(&self, query: &Query) -> Result<u64> {
        match self.principal.narrow(query) {
            // A server refuses a limit that is out of range, even where it plays no part.
            Some(query) => self.backend.count(Query { limit: 1, ..query }).await,
            None => Ok(0),
        }
    }

    /// The values by which the list of `query` can be narrowed, whatever its limit and cursor.
    pub async fn facets(&self, query: &Query) -> Result<Facets> {
        let Some(query) = self.principal.narrow(query) else {
            return Ok(Facets::default());
        };
        let mut facets = self.backend.facets(Query { limit: 1, ..query }).await?;
        // The agents were counted without the very condition that narrowed the query.
        facets
            .agent
            .retain(|it| self.principal.sees_agent(&it.value));
        Ok(facets)
    }

    /// The request whose answer a `remembered` one was given. It is none for any other status, and
    /// where that request was removed or cannot be seen.
    pub async fn original(&self, reuse: &Record) -> Result<Option<Record>> {
        let original = self.backend.original(reuse).await?;
        Ok(original.filter(|it| self.principal.sees(&it.asker)))
    }

    /// Every change from now on, by any process. Subscribe first and read second, to miss none.
    pub async fn changes(&self) -> Result<Changes> {
        Ok(Arc::clone(&self.backend).hub().await?.changes(self))
    }
}

/// Answering. With an agent's rights, all of it is [`Error::Forbidden`].
impl Inbox {
    /// Settles a request with a person's answer, which is on disk when this returns.
    ///
    /// The first answer wins, and a later one fails with [`Error::Settled`]. The same person's
    /// resend of the same answer succeeds and changes nothing. Its files have their bytes, or are
    /// references from [`attach`](Self::attach). The record has none of its secrets.
    ///
    /// Under a rule, only its [voters](Record::check_voter) may answer, and no answer is remembered.
    /// An Allow below the quorum is stored as a vote, and gives a record that is still pending.
    pub async fn answer(&self, id: &str, answer: &Answer, person: &Person) -> Result<Record> {
        let person = self.principal.person(person)?;
        self.check_visible(id).await?;
        if !self.run_by.is_empty() {
            principal::permit_answer_from_inside(&self.run_by, &self.get(id).await?)?;
        }
        let settlement = Settlement::Answer(answer.clone(), person);
        self.backend.settle(id, settlement).await
    }

    /// Settles a request with a person's choice not to answer. Otherwise as [`Inbox::answer`].
    pub async fn decline(&self, id: &str, reason: Option<&str>, person: &Person) -> Result<Record> {
        let person = self.principal.person(person)?;
        self.check_visible(id).await?;
        check_length(
            "the reason",
            reason.unwrap_or_default(),
            limits::ANSWER_BYTES,
        )?;
        let settlement = Settlement::Decline(reason.map(str::to_owned), person);
        self.backend.settle(id, settlement).await
    }

    /// Notes that the agent got `answer` some other way, such as its host's own dialog, and not the
    /// result that is settled here. That result stands and counts as collected, and the record gains
    /// [`superseded_by`](Record::superseded_by). A pending request is [`Error::Invalid`], and one
    /// under a rule is [`Error::Forbidden`].
    pub async fn supersede(&self, id: &str, answer: &Answer, person: &Person) -> Result<Record> {
        let person = self.principal.person(person)?;
        self.check_visible(id).await?;
        self.backend.supersede(id, answer, &person).await
    }

    /// The requests whose answers are reused, oldest first.
    pub async fn remembered(&self) -> Result<Vec<Record>> {
        self.check_can_answer()?;
        let mut records = self.backend.remembered().await?;
        records.retain(|record| self.principal.sees(&record.asker));
        Ok(records)
    }

    /// Stops reusing this request's answer, and any other to the same call. The request stays in the history.
    pub async fn forget(&self, id: &str) -> Result<()> {
        self.check_can_answer()?;
        self.check_visible(id).await?;
        self.backend.forget(id).await
    }
}

impl Inbox {
    pub(crate) fn owned(&self, operation: &str) -> Result<&Local> {
        self.principal.permit(Action::Administer(operation))?;
        self.local(operation)
    }

    /// Runs an operation that only the owner may run, and so no token and no server's client.
    pub(crate) async fn administer<T, F>(
        &self,
        operation: &str,
        work: impl FnOnce(Db) -> F,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.owned(operation)?.operate(operation, work).await
    }

    pub(crate) fn local(&self, operation: &str) -> Result<&Local> {
        let refusal = || Error::Forbidden(format!("only a server can {operation}"));
        self.backend.local().ok_or_else(refusal)
    }

    pub(crate) async fn check_visible(&self, id: &str) -> Result<()> {
        if !self.principal.sees_everything() {
            self.get(id).await?;
        }
        Ok(())
    }
}

async fn open_backend(
    location: &Location,
    options: Options,
) -> Result<(Arc<dyn Backend>, Principal)> {
    match location {
        Location::Folder(folder) => {
            let store = crate::store::Sqlite::open(folder.clone()).await?;
            Ok((Local::new(Arc::new(store), options), Principal::Owner))
        }
        #[cfg(feature = "postgres")]
        Location::Postgres(url) => {
            let store = crate::store::Postgres::open(url).await?;
            Ok((Local::new(Arc::new(store), options), Principal::Owner))
        }
        #[cfg(feature = "remote")]
        Location::Server { url, token } => {
            let (remote, principal) = crate::remote::Remote::connect(url, token).await?;
            Ok((Arc::new(remote), principal))
        }
        #[allow(unreachable_patterns, reason = "it is reached without some feature")]
        _ => Err(Error::Invalid(format!(
            "{location} needs the `postgres` or the `remote` feature of handraise-inbox"
        ))),
    }
}

impl fmt::Debug for Inbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox")
            .field("principal", &self.principal)
            .finish_non_exhaustive()
    }
}
