//! Subscriptions, which turn each settling into a memo for a program to act on.
//!
//! The memo is written in the batch that settles, so no crash can fall between the two. No clock is
//! compared, and what was settled before the subscription has no memo.

use std::collections::BTreeMap;

use super::Db;
use super::rows::WRITTEN;
use crate::Result;
use crate::store::{Access, Batch, Replies, Slot, sql};

/// Each is a memo of the inbox's own, whose name starts with this.
const PREFIX: &str = "handraise/subscription/";
const NAME: &str = "substr(name, length('handraise/subscription/') + 1)";
/// `0` is the character after the slash.
const ALL: &str = "FROM memos WHERE request_id = ''
    AND name > 'handraise/subscription/' AND name < 'handraise/subscription0'";

/// Gives the name and the subscriber of each.
pub(crate) async fn list(db: &Db) -> Result<BTreeMap<String, String>> {
    let rows = db.rows(sql!(format!("SELECT {NAME}, value {ALL}"))).await?;
    let pairs = rows
        .into_iter()
        .map(|mut row| Ok((row.next()?, row.next()?)));
    pairs.collect()
}

/// Adds a subscription, or removes it if there is no subscriber.
pub(crate) async fn set(db: &Db, name: &str, subscriber: Option<String>) -> Result<()> {
    let name = format!("{PREFIX}{name}");
    let change = match subscriber {
        Some(subscriber) => sql!(
            "INSERT INTO memos (request_id, name, value) VALUES ('', ?1, ?2)
             ON CONFLICT (request_id, name) DO UPDATE SET value = excluded.value",
            name,
            subscriber
        ),
        None => sql!(
            "DELETE FROM memos WHERE request_id = '' AND name = ?1",
            name
        ),
    };
    db.write(Access::Write, change).await.map(drop)
}

/// Gives a request that this batch settles an empty memo for each subscription.
pub(super) fn mark(batch: &mut Batch, id: &str) -> Slot {
    let mark = format!(
        "INSERT INTO memos (request_id, name, value) SELECT ?1, {NAME}, '' {ALL} AND {WRITTEN}
         ON CONFLICT DO NOTHING"
    );
    batch.push(sql!(mark, id))
}

/// Tells the inbox's observer, if any of these [`mark`]s left a memo.
pub(super) fn report(db: &Db, replies: &Replies, marks: impl IntoIterator<Item = Slot>) {
    if let Some(observer) = &db.options.on_subscribed_settle
        && marks.into_iter().any(|slot| replies.any(slot))
    {
        observer();
    }
}
