//! The secrets of an answer, from its settling until its collection.
//!
//! They are sealed with a one-time pad: a random key of their own length. The database gets only
//! the sealed text, so once the [key](super::keys) is removed, no log or backup of it tells anything.
//!
//! On PostgreSQL the key is a row too. Both rows stay in dead rows until `VACUUM`, in the
//! write-ahead log and its archives, in a dump that was taken before the collection, and in the
//! server's log if it logs writes. Whoever can read those can put the secret together.

use std::collections::VecDeque;
use std::sync::Mutex;

use handraise::Secrets;

use super::rows::WRITTEN;
use super::{Db, keys};
use crate::store::{Access, Batch, Replies, Slot, json, sql};
use crate::{Result, lock, sha256_hex};

/// Secrets are padded to a multiple of this, so that the sealed text does not tell their length.
const BLOCK_BYTES: usize = 256;
const MOST_RECEIPTS: usize = 1000;

/// Hashes of the secrets that this process stored last, by which it knows a resend that comes after
/// their collection. They are never written, since a weak password could be guessed from its hash.
#[derive(Default)]
pub(super) struct Receipts(Mutex<VecDeque<String>>);

/// The reply that names the requests whose secrets nobody can collect any more.
pub(super) struct Spent(Slot);

/// Adds the secrets to a request that this batch has written. Their key is on disk first.
pub(super) async fn store(db: &Db, batch: &mut Batch, id: &str, secrets: &Secrets) -> Result<()> {
    let mut text = json(secrets).into_bytes();
    text.resize(text.len().next_multiple_of(BLOCK_BYTES), b' ');
    let mut key = vec![0; text.len()];
    getrandom::fill(&mut key).expect("the system has a source of randomness");
    let sealed = hex::encode(xor(&text, &key));
    let key_name = keys::put(db, id, hex::encode(key)).await?;
    let insert = format!("INSERT INTO secrets SELECT ?1, ?2, ?3 WHERE {WRITTEN}");
    batch.push(sql!(insert, id, key_name, sealed));
    Ok(())
}

/// None once they are collected, and where the key is lost, as in a copy of the database alone.
pub(super) async fn get(db: &Db, id: &str) -> Result<Option<Secrets>> {
    let select = "SELECT key_name, sealed FROM secrets
        WHERE request_id = (SELECT id FROM requests WHERE id = ?1 AND collected = 0)";
    let Some(mut row) = db.rows(sql!(select, id)).await?.pop() else {
        return Ok(None);
    };
    let (key_name, sealed): (String, String) = (row.next()?, row.next()?);
    let open = |key: String| {
        let text = xor(&hex::decode(sealed).ok()?, &hex::decode(key).ok()?);
        serde_json::from_slice(&text).ok()
    };
    Ok(keys::get(db, id, &key_name).await?.and_then(open))
}

/// Whether these are the very secrets with which the request was settled.
///
/// Once they are collected, only the process that stored them can tell. Any other takes a resend
/// for a second answer, since nothing on disk is left to compare it with.
pub(super) async fn are_stored(db: &Db, id: &str, secrets: &Secrets) -> Result<bool> {
    let own = receipt(id, secrets);
    let is_recent = lock(&db.receipts.0).contains(&own);
    Ok(is_recent || (get(db, id).await?).is_some_and(|stored| receipt(id, &stored) == own))
}

impl Receipts {
    pub(super) fn add(&self, id: &str, secrets: &Secrets) {
        let mut receipts = lock(&self.0);
        receipts.truncate(MOST_RECEIPTS - 1);
        receipts.push_front(receipt(id, secrets));
    }
}

impl Spent {
    /// Goes last in a batch that collects or removes requests. It also finds what a process left
    /// behind that died between such a batch and its [`wipe`](Self::wipe).
    pub(super) fn find(batch: &mut Batch) -> Self {
        Self(batch.push(sql!(
            "SELECT request_id FROM secrets
             WHERE coalesce((SELECT collected FROM requests WHERE id = request_id), 1) = 1 LIMIT 500"
        )))
    }

    /// The batch stands even if this fails, and the next one tries again.
    pub(super) async fn wipe(self, db: &Db, replies: &mut Replies) {
        if let Err(error) = self.try_to_wipe(db, replies).await {
            tracing::warn!("a secret stays stored until the next result is collected: {error}");
        }
    }

    async fn try_to_wipe(self, db: &Db, replies: &mut Replies) -> Result<()> {
        let ids = replies.rows(self.0).into_iter().map(|mut row| row.next());
        let ids: Vec<String> = ids.collect::<Result<_>>()?;
        if ids.is_empty() {
            return Ok(());
        }
        // The rows go last, since they are how a wipe that was broken off is found again.
        keys::remove(db, &ids).await?;
        let mut delete = sql!("DELETE FROM secrets WHERE");
        let is_spent = delete.is_one_of("request_id", &ids);
        delete.append(&is_spent);
        db.write(Access::Write, delete).await.map(drop)
    }
}

fn receipt(id: &str, secrets: &Secrets) -> String {
    sha256_hex(json(&(id, secrets)))
}

fn xor(text: &[u8], key: &[u8]) -> Vec<u8> {
    text.iter().zip(key).map(|(text, key)| text ^ key).collect()
}
