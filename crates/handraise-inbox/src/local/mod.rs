//! An inbox on a store of its own. Each operation is one transaction, written once for both stores.

mod ask;
mod bookkeeping;
mod feed;
mod list;
mod memory;
mod presence;
mod rows;
mod settle;
pub(crate) mod subscriptions;
mod transaction;
mod transfer;

use std::sync::Arc;

use async_trait::async_trait;
use handraise::Answer;
use jiff::Timestamp;
use tokio::sync::{Notify, OnceCell};
use tokio::task::JoinSet;

use self::presence::Held;
pub(crate) use self::rows::check_exists;
pub(crate) use self::transaction::{Tx, after, before};
pub use self::transfer::Imported;
use crate::backend::{Backend, Memory, Settlement};
use crate::changes::Hub;
use crate::guard::Holder;
use crate::store::{Access, Store};
use crate::{Asked, NewRequest, Options, Page, Person, Query, Record, Result, Surface};

pub(crate) struct Local {
    store: Arc<dyn Store>,
    options: Arc<Options>,
    held: Held,
    /// Tells the feed to look at the store.
    wake: Arc<Notify>,
    hub: Arc<Hub>,
    feed: OnceCell<JoinSet<()>>,
}

impl Local {
    pub(crate) fn new(store: Box<dyn Store>, options: Options) -> Arc<Self> {
        Arc::new(Self {
            store: store.into(),
            options: Arc::new(options),
            held: Held::default(),
            wake: Arc::default(),
            hub: Arc::new(Hub::new()),
            feed: OnceCell::new(),
        })
    }
}

#[async_trait]
impl Backend for Local {
    fn now(&self) -> Timestamp {
        self.options
            .clock
            .as_ref()
            .map_or_else(Timestamp::now, |clock| clock())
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
        let session = match session {
            Some(holder) => Some(self.enter(holder).await?),
            None => None,
        };
        let options = Arc::clone(&self.options);
        let work =
            move |tx: &mut Tx| ask::ask(tx, new, session.as_deref(), memory, &options.deadlines);
        self.transact("store the question", Access::Write, work)
            .await
    }

    async fn attend(&self, session: &Holder, id: &str, awaits: bool) -> Result<()> {
        let (session, id) = (self.enter(session).await?, id.to_owned());
        let work = move |tx: &mut Tx| session.attend(tx, &id, awaits);
        self.transact("start to wait", Access::QuickWrite, work)
            .await
    }

    async fn hold(&self, holder: &Holder) -> Result<bool> {
        let hold = self.enter(holder).await?;
        self.transact("note who is here", Access::QuickWrite, move |tx| {
            hold.store(tx)
        })
        .await
    }

    async fn leave(&self, holder: &Holder) -> Result<()> {
        self.held.mark_left(holder);
        self.remove_left().await
    }

    async fn surfaces(&self) -> Result<Vec<Surface>> {
        self.transact("see who is here", Access::Read, presence::surfaces)
            .await
    }

    async fn get(&self, id: &str) -> Result<Record> {
        let id = id.to_owned();
        self.transact("read the request", Access::Read, move |tx| {
            rows::get(tx, &id)
        })
        .await
    }

    async fn ids(&self, prefix: &str, agent: Option<&str>) -> Result<Vec<String>> {
        let (prefix, agent) = (prefix.to_owned(), agent.map(str::to_owned));
        self.transact("find the request", Access::Read, move |tx| {
            list::ids(tx, &prefix, agent)
        })
        .await
    }

    async fn list(&self, query: Query) -> Result<Page> {
        self.transact("list requests", Access::Read, move |tx| {
            list::page(tx, &query)
        })
        .await
    }

    async fn count(&self, query: Query) -> Result<u64> {
        self.transact("count requests", Access::Read, move |tx| {
            list::count(tx, &query)
        })
        .await
    }

    async fn settle(&self, id: &str, settlement: Settlement) -> Result<Record> {
        let operation = match settlement {
            Settlement::Answer(..) => "store the answer",
            Settlement::Decline(..) => "decline the request",
            Settlement::Withdraw => "withdraw the request",
        };
        let id = id.to_owned();
        self.transact(operation, Access::Write, move |tx| {
            settle::settle(tx, &id, settlement)
        })
        .await
    }

    async fn supersede(&self, id: &str, answer: &Answer, person: &Person) -> Result<Record> {
        let (id, answer, person) = (id.to_owned(), answer.clone(), person.clone());
        let work = move |tx: &mut Tx| settle::supersede(tx, &id, &answer, person);
        self.transact("store the host's answer", Access::Write, work)
            .await
    }

    async fn collect(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.transact("mark the result collected", Access::Write, move |tx| {
            settle::collect(tx, &id)
        })
        .await
    }

    async fn mark_stopped(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        let work = move |tx: &mut Tx| presence::mark_stopped(tx, &id);
        self.transact("note that the agent stopped", Access::QuickWrite, work)
            .await
    }

    async fn draft(&self, id: &str, person: &str) -> Result<Option<Answer>> {
        let (id, person) = (id.to_owned(), person.to_owned());
        self.transact("read the draft", Access::Read, move |tx| {
            bookkeeping::draft(tx, &id, &person)
        })
        .await
    }

    async fn save_draft(&self, id: &str, person: &str, draft: &Answer) -> Result<()> {
        let (id, person, draft) = (id.to_owned(), person.to_owned(), draft.clone());
        let work = move |tx: &mut Tx| bookkeeping::save_draft(tx, &id, &person, &draft);
        self.transact("store the draft", Access::QuickWrite, work)
            .await
    }

    async fn remembered(&self) -> Result<Vec<Record>> {
        self.transact("list remembered answers", Access::Read, memory::list)
            .await
    }

    async fn forget(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.transact("forget the answer", Access::Write, move |tx| {
            memory::forget(tx, &id)
        })
        .await
    }
}
