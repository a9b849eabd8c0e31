//! An inbox on a store of its own, written once for both stores.
//!
//! An operation reads, decides, and sends all its writes as one [batch](crate::store::Batch). It
//! holds no lock in between. A write that rests on what was read names that as its condition, and
//! where the condition has failed, the operation starts over.
//!
//! To add an operation, let the first write of its batch name what it rests on, such as the row's
//! revision, and give the later ones the condition `rows::WRITTEN`. A batch is sent again when its
//! reply is lost, so it must do no harm when it runs twice. Who may run the operation is decided in
//! `principal.rs`, and nowhere else.

mod ask;
mod content;
mod db;
mod deadlines;
mod drafts;
mod earlier;
mod facets;
mod feed;
mod files;
mod health;
mod held;
mod keys;
mod list;
mod memory;
mod presence;
mod removal;
mod rows;
mod secrets;
mod settle;
mod stamp;
pub(crate) mod subscriptions;
mod traces;
mod transfer;
mod votes;

use std::sync::Arc;

use async_trait::async_trait;
use handraise::{Answer, Attachment, Secrets};
use jiff::Timestamp;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;

pub(crate) use self::db::{Db, after, before};
use self::held::Held;
use self::presence::Hold;
pub use self::removal::Removal;
pub use self::transfer::{Imported, Rescued};
use crate::backend::{Backend, Memory, Settlement};
use crate::changes::Hub;
use crate::guard::Holder;
use crate::store::{Store, joined};
use crate::{
    Asked, Facets, NewRequest, Options, Page, Person, Query, Record, Result, SaveId, Summaries,
    Surface, Trace,
};

pub(crate) struct Local {
    db: Db,
    held: Arc<Held>,
    hub: Arc<Hub>,
    feed: OnceCell<JoinSet<()>>,
}

impl Local {
    pub(crate) fn new(store: Arc<dyn Store>, options: Options) -> Arc<Self> {
        Arc::new(Self {
            db: Db::new(store, options),
            held: Arc::default(),
            hub: Arc::new(Hub::new()),
            feed: OnceCell::new(),
        })
    }

    /// Runs an operation as a task of its own, to its end. A caller that is cancelled or no longer
    /// polled then breaks nothing off, and holds nobody up.
    pub(crate) async fn operate<T, F>(
        &self,
        operation: &str,
        work: impl FnOnce(Db) -> F,
    ) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let task = tokio::spawn(work(self.db.clone()));
        joined(task.await).map_err(|error| error.trying_to(operation))
    }

    pub(crate) async fn end_sessions(&self, name: String) -> Result<()> {
        let end = async move |db| presence::end_sessions(&db, &name).await;
        self.operate("note who has left", end).await
    }

    async fn enter(&self, holder: &Holder) -> Result<Arc<Hold>> {
        let is_new = self.held.is_new();
        let number = async move |db: Db| {
            let process = db.store.process().await?;
            if is_new {
                presence::tidy(&db).await?;
            }
            Ok(process)
        };
        let process = self.operate("note who is here", number).await?;
        Ok(self.held.enter(holder, process))
    }

    pub(crate) async fn merge_save(
        &self,
        id: &str,
        person: &str,
        seen: &Answer,
        draft: &Answer,
        save: Option<SaveId>,
    ) -> Result<Option<Answer>> {
        let (id, person) = (id.to_owned(), person.to_owned());
        let (seen, draft) = (seen.clone(), draft.clone());
        let merge =
            async move |db| drafts::merge(&db, &id, &person, &seen, &draft, save.as_ref()).await;
        self.operate("store the draft", merge).await
    }
}

#[async_trait]
impl Backend for Local {
    fn now(&self) -> Timestamp {
        self.db.now()
    }

    fn local(&self) -> Option<&Local> {
        Some(self)
    }

    async fn hub(self: Arc<Self>) -> Result<Arc<Hub>> {
        self.feed.get_or_try_init(|| feed::start(&self)).await?;
        Ok(Arc::clone(&self.hub))
    }

    async fn ask(
        &self,
        new: NewRequest,
        session: Option<&Holder>,
        memory: Memory,
    ) -> Result<Asked> {
        let hold = match session {
            Some(holder) => Some(self.enter(holder).await?),
            None => None,
        };
        let ask = async move |db| {
            let turn = match &hold {
                Some(hold) => hold.turn().await,
                None => None,
            };
            ask::ask(&db, new, turn, memory).await
        };
        self.operate("store the question", ask).await
    }

    async fn attend(&self, session: &Holder, id: &str, awaits: bool) -> Result<()> {
        let (hold, id) = (self.enter(session).await?, id.to_owned());
        let attend = async move |db| hold.attend(&db, &id, awaits).await;
        self.operate("start to wait", attend).await
    }

    async fn hold(&self, holder: &Holder) -> Result<bool> {
        let hold = self.enter(holder).await?;
        let take = async move |db| hold.take(&db).await;
        self.operate("note who is here", take).await
    }

    async fn leave(&self, holder: &Holder) -> Result<()> {
        let (held, ended) = (Arc::clone(&self.held), self.held.take_out(holder));
        let remove = async move |db| held.remove(&db, ended).await;
        self.operate("note who has left", remove).await
    }

    async fn surfaces(&self) -> Result<Vec<Surface>> {
        let read = async |db| presence::surfaces(&db).await;
        self.operate("see who is here", read).await
    }

    async fn get(&self, id: &str) -> Result<Record> {
        let id = id.to_owned();
        let read = async move |db| Ok(rows::get(&db, &id).await?.record);
        self.operate("read the request", read).await
    }

    async fn ids(&self, prefix: &str, query: Query) -> Result<Vec<String>> {
        let prefix = prefix.to_owned();
        let find = async move |db| list::ids(&db, &prefix, &query).await;
        self.operate("find the request", find).await
    }

    async fn list(&self, query: Query) -> Result<Page> {
        let read = async move |db| list::page(&db, &query).await;
        self.operate("list requests", read).await
    }

    async fn summaries(&self, query: Query) -> Result<Summaries> {
        let read = async move |db| list::summaries(&db, &query).await;
        self.operate("list requests", read).await
    }

    async fn count(&self, query: Query) -> Result<u64> {
        let count = async move |db| list::count(&db, &query).await;
        self.operate("count requests", count).await
    }

    async fn facets(&self, query: Query) -> Result<Facets> {
        let count = async move |db| facets::count(&db, &query).await;
        self.operate("count requests", count).await
    }

    async fn original(&self, reuse: &Record) -> Result<Option<Record>> {
        let Some(second) = reuse.reused_second() else {
            return Ok(None);
        };
        let project = reuse.asker.project.clone();
        let read = async move |db| memory::answered_in(&db, &project, second).await;
        Ok(reuse.original_among(self.operate("find the reused answer", read).await?))
    }

    async fn traces(&self) -> Result<Vec<Trace>> {
        let read = async |db| traces::list(&db).await;
        self.operate("list the traces", read).await
    }

    async fn settle(&self, id: &str, settlement: Settlement) -> Result<Record> {
        let operation = match settlement {
            Settlement::Answer(..) => "store the answer",
            Settlement::Decline(..) => "decline the request",
            Settlement::Withdraw => "withdraw the request",
        };
        let id = id.to_owned();
        let settle = async move |db| settle::settle(&db, &id, settlement).await;
        self.operate(operation, settle).await
    }

    async fn supersede(&self, id: &str, answer: &Answer, person: &Person) -> Result<Record> {
        let (id, answer, person) = (id.to_owned(), answer.clone(), person.clone());
        let store = async move |db| settle::supersede(&db, &id, answer, person).await;
        self.operate("store the host's answer", store).await
    }

    async fn collect(&self, id: &str, agent: Option<&str>) -> Result<()> {
        let (id, agent) = (id.to_owned(), agent.map(str::to_owned));
        let mark = async move |db| settle::collect(&db, &id, agent.as_deref()).await;
        self.operate("mark the result collected", mark).await
    }

    async fn mark_stopped(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        let mark = async move |db| presence::mark_stopped(&db, &id).await;
        self.operate("note that the agent stopped", mark).await
    }

    async fn attachment(&self, id: &str, file: &str) -> Result<Attachment> {
        let (id, file) = (id.to_owned(), file.to_owned());
        let read = async move |db| files::get(&db, &id, &file).await;
        self.operate("read the file", read).await
    }

    async fn attach(&self, id: &str, file: Attachment) -> Result<Attachment> {
        let id = id.to_owned();
        let store = async move |db| files::attach(&db, &id, &file).await;
        self.operate("store the file", store).await
    }

    async fn secrets(&self, record: &Record) -> Result<Option<Secrets>> {
        let id = record.id().to_owned();
        let read = async move |db| secrets::get(&db, &id).await;
        self.operate("read the secret", read).await
    }

    async fn draft(&self, id: &str, person: &str) -> Result<Option<Answer>> {
        let (id, person) = (id.to_owned(), person.to_owned());
        let read = async move |db| drafts::get(&db, &id, &person).await;
        self.operate("read the draft", read).await
    }

    async fn save_draft(&self, id: &str, person: &str, draft: &Answer) -> Result<()> {
        let (id, person, draft) = (id.to_owned(), person.to_owned(), draft.clone());
        let save = async move |db| drafts::save(&db, &id, &person, &draft).await;
        self.operate("store the draft", save).await
    }

    async fn merge_draft(
        &self,
        id: &str,
        person: &str,
        seen: &Answer,
        draft: &Answer,
    ) -> Result<Option<Answer>> {
        self.merge_save(id, person, seen, draft, None).await
    }

    async fn remembered(&self) -> Result<Vec<Record>> {
        let read = async |db| memory::list(&db).await;
        self.operate("list remembered answers", read).await
    }

    async fn forget(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        let forget = async move |db| memory::forget(&db, &id).await;
        self.operate("forget the answer", forget).await
    }
}
