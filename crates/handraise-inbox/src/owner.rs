//! Claims, memos and subscriptions, with which programs that work on an inbox share out and record
//! that work.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::guard::Holding;
use crate::local::{Db, subscriptions};
use crate::record::check_name;
use crate::store::{Access, Row, sql};
use crate::{Error, Guard, Inbox, Result};

/// The tools of a program that works on an inbox for its owner, as a notifier does.
///
/// A **claim** gives a job to one process at a time. A **memo** is a named text that is kept with a
/// request, such as which notices were sent. Memos are exported and pruned with their request, and
/// the empty id stands for the inbox itself. Names that start with `handraise/` are the inbox's
/// own. A **subscription** leaves a memo on each request that is settled.
#[derive(Clone, Copy, Debug)]
pub struct Owner<'a>(&'a Inbox);

impl Inbox {
    /// Claims and memos. It is [`Error::Forbidden`](crate::Error::Forbidden) with a token's rights.
    pub fn owner(&self) -> Result<Owner<'_>> {
        self.owned("claim work or keep memos")?;
        Ok(Owner(self))
    }
}

impl Owner<'_> {
    /// Takes `name` for this process alone, or gives none while a running process has it. A process
    /// that is suspended loses its claims after 15 seconds.
    pub async fn claim(self, name: &str) -> Result<Option<Guard>> {
        check_name("the claim's name", name)?;
        let backend = Arc::clone(&self.0.backend);
        let guard = Guard::new(backend, Holding::Claim(name.to_owned()));
        if !guard.hold().await? {
            return Ok(None);
        }
        // The task that follows changes also renews claims.
        Arc::clone(&self.0.backend).hub().await?;
        Ok(Some(guard))
    }

    /// The memo `name` of the request `id`.
    pub async fn memo(self, id: &str, name: &str) -> Result<Option<String>> {
        let (id, name) = (id.to_owned(), name.to_owned());
        let read = self.0.administer("read a memo", async |db: Db| {
            let memo = sql!(
                "SELECT value FROM memos WHERE request_id = ?1 AND name = ?2",
                id,
                name
            );
            db.rows(memo).await?.first_mut().map(Row::next).transpose()
        });
        read.await
    }

    /// The id and the value of every memo of this name.
    pub async fn memos(self, name: &str) -> Result<Vec<(String, String)>> {
        let name = name.to_owned();
        let read = self.0.administer("read memos", async |db: Db| {
            let memos = sql!("SELECT request_id, value FROM memos WHERE name = ?1", name);
            let rows = db.rows(memos).await?.into_iter();
            rows.map(|mut row| Ok((row.next()?, row.next()?))).collect()
        });
        read.await
    }

    /// Keeps a memo, or removes it if there is no value.
    pub async fn set_memo(self, id: &str, name: &str, value: Option<&str>) -> Result<()> {
        check_name("the memo's name", name)?;
        let (id, name, value) = (id.to_owned(), name.to_owned(), value.map(str::to_owned));
        let write = self.0.administer("store a memo", async move |db: Db| {
            let Some(value) = value else {
                let remove = "DELETE FROM memos WHERE request_id = ?1 AND name = ?2";
                return db.write(Access::Write, sql!(remove, id, name)).await;
            };
            let upsert = "INSERT INTO memos (request_id, name, value) SELECT ?1, ?2, ?3
                WHERE ?1 = '' OR EXISTS (SELECT 1 FROM requests WHERE id = ?1)
                ON CONFLICT (request_id, name) DO UPDATE SET value = excluded.value";
            match db
                .write(Access::Write, sql!(upsert, &id, name, value))
                .await?
            {
                0 => Err(Error::not_found(&id)),
                written => Ok(written),
            }
        });
        write.await.map(drop)
    }

    /// From now on, each request gets an empty memo `name` in the write that settles it, whichever
    /// process makes that. Find them with [`memos`](Self::memos), and remove each when it is dealt
    /// with. `subscriber` is any text by which the caller will know the subscription as its own.
    pub async fn subscribe(self, name: &str, subscriber: &str) -> Result<()> {
        check_name("the subscription's name", name)?;
        let (name, subscriber) = (name.to_owned(), subscriber.to_owned());
        let work = async move |db| subscriptions::set(&db, &name, Some(subscriber)).await;
        self.0.administer("subscribe", work).await
    }

    /// Ends a subscription. The memos that it has left stay.
    pub async fn unsubscribe(self, name: &str) -> Result<()> {
        let name = name.to_owned();
        let work = async move |db| subscriptions::set(&db, &name, None).await;
        self.0.administer("unsubscribe", work).await
    }

    /// The subscriber of each subscription, by its name.
    pub async fn subscriptions(self) -> Result<BTreeMap<String, String>> {
        let read = async |db| subscriptions::list(&db).await;
        self.0.administer("read subscriptions", read).await
    }
}
