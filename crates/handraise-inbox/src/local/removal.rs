//! Removing requests for good, with their drafts, memos, files and secrets. An approval under a rule
//! leaves a trace.

use std::time::Duration;

use super::rows::{self, BYTES, Entry, WRITTEN};
use super::secrets::Spent;
use super::{Db, before, files, keys, traces};
use crate::store::{Access, Batch, Row, Sql, Value, sql};
use crate::{Error, Inbox, Result, Trace};

/// Which requests [`Inbox::remove`] takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Removal {
    /// How long ago they were settled, or for pending ones asked.
    pub older_than: Duration,
    /// If this is set, only this agent's requests are removed.
    pub agent: Option<String>,
    /// Whether pending, uncollected and remembered requests go too. Their askers get no result.
    pub everything: bool,
}

impl Removal {
    /// Selects the same requests as [`Inbox::prune`].
    pub fn older_than(older_than: Duration) -> Self {
        Self {
            older_than,
            agent: None,
            everything: false,
        }
    }
}

/// Only the inbox's owner can remove requests. An approval under a rule leaves a [`Trace`] in the
/// same write, unless it is too damaged to read.
///
/// In a folder, the text is overwritten in the file and its log. The file is also written anew if
/// no more than 100 MiB or half of it is still in use, which shrinks it and wipes any stray copy.
/// Other writers wait for that. While a long read such as an export still needs the text, a warning
/// is logged, and the next prune wipes it.
///
/// On PostgreSQL the room comes back with `VACUUM`, and the text stays in the write-ahead log and
/// in backups for as long as those are kept.
impl Inbox {
    /// Removes the requests that were settled longer ago than `older_than`, and counts them.
    /// Remembered ones stay, and so do uncollected ones that were not withdrawn.
    pub async fn prune(&self, older_than: Duration) -> Result<u64> {
        self.remove(Removal::older_than(older_than)).await
    }

    /// Removes the requests that fit, and counts them.
    pub async fn remove(&self, removal: Removal) -> Result<u64> {
        self.administer("prune", async move |db: Db| {
            let age = match removal.everything {
                true => "coalesce(settled_at, asked_at) <= ?1",
                false => "settled_at <= ?1 AND memory_hash IS NULL AND (collected = 1 OR status = 'withdrawn')",
            };
            let condition = format!("{age} AND agent = coalesce(?2, agent)");
            let cutoff = before(db.now(), removal.older_than);
            remove(&db, sql!(condition, cutoff, removal.agent)).await
        })
        .await
    }

    /// Removes one request, however it stands, and even if it is damaged.
    pub async fn delete(&self, id: &str) -> Result<()> {
        let id = id.to_owned();
        self.administer("delete a request", async move |db: Db| {
            match remove(&db, sql!("id = ?1", &id)).await? {
                0 => Err(Error::not_found(&id)),
                _ => Ok(()),
            }
        })
        .await
    }
}

/// Removes the requests in short batches, so that no asker waits long for its turn to write.
async fn remove(db: &Db, condition: Sql) -> Result<u64> {
    let select = Sql {
        text: format!(
            "SELECT id, {BYTES} + {} FROM requests WHERE {} LIMIT 500",
            files::BYTES,
            condition.text
        )
        .into(),
        values: condition.values.clone(),
    };
    let mut total = 0;
    loop {
        let mut found = Vec::new();
        for mut row in db.rows(select.clone()).await? {
            found.push((row.next::<String>()?, row.next().unwrap_or_default()));
        }
        found.truncate(rows::fitting(found.iter().map(|(_, bytes)| *bytes)));
        if found.is_empty() {
            break;
        }
        let mut gone = Vec::from_iter(found.into_iter().map(|(id, _)| id));
        let ids = Vec::from_iter(gone.iter().map(Value::from));
        let first = condition.values.len() + 1;
        let list =
            Vec::from_iter((first..first + ids.len()).map(|place| format!("?{place}"))).join(", ");
        let with_ids = |text: String| Sql {
            text: text.into(),
            values: [&condition.values[..], &ids].concat(),
        };
        // The condition is tried again, since an answer may have come to be remembered meanwhile.
        let chosen = format!("WHERE {} AND id IN ({list})", condition.text);
        let whole = rows::select().text;
        let ruled = with_ids(format!("{whole} {chosen} AND rule IS NOT NULL ORDER BY id"));
        let mut batch = Batch::new(Access::Write);
        for row in db.rows(ruled).await? {
            release(db, &mut batch, row);
        }
        batch.push(with_ids(format!(
            "DELETE FROM requests {chosen} AND (rule IS NULL OR revision = revision())"
        )));
        for table in ["drafts", "memos", "askers", "briefs", "files", "voters"] {
            batch.push(with_ids(format!(
                "DELETE FROM {table} WHERE request_id IN ({list})
                 AND NOT EXISTS (SELECT 1 FROM requests WHERE id = request_id)"
            )));
        }
        // What is left counts, since a batch that is sent twice removes nothing the second time.
        let left = batch.push(with_ids(format!(
            "SELECT id FROM requests WHERE id IN ({list})"
        )));
        let spent = Spent::find(&mut batch);
        batch.announce_everything();
        let mut replies = db.run(batch).await?;
        for mut row in replies.rows(left) {
            let left: String = row.next()?;
            gone.retain(|id| *id != left);
        }
        total += gone.len() as u64;
        spent.wipe(db, &mut replies).await;
        // An answer that came second has left a key, though its request has no secret.
        keys::remove(db, &gone).await?;
    }
    // The requests are gone either way, and a full disk may have no room for a new file.
    if let Err(error) = db.store.scrub().await {
        tracing::warn!(
            "removed text may still be in the inbox's files, until the next `prune`: {error}"
        );
    }
    Ok(total)
}

/// Writes a request under a rule, which lets this batch remove it, and adds its trace. One that has
/// changed since it was read stays for the next round, so no trace misses a vote.
fn release(db: &Db, batch: &mut Batch, row: Row) {
    let (entry, now) = (Entry::of(row), db.now());
    let id = entry.id.clone();
    let stored = entry.into_stored(now).ok();
    let write = "UPDATE requests SET revision = revision()
        WHERE id = ?1 AND revision = coalesce(?2, revision)";
    batch.push(sql!(write, &id, stored.as_ref().map(|it| it.revision)));
    let Some(stored) = stored else {
        tracing::warn!("request {id} is under a rule, but is damaged and leaves no trace");
        return;
    };
    if let Some(trace) = Trace::of(&stored.record, now) {
        batch.push(traces::insert(&trace, WRITTEN));
    }
}
