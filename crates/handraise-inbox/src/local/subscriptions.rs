//! Subscriptions, which turn each settling into a memo for a program to act on.
//!
//! The memo is written in the transaction that settles, so no crash can fall between the two. No
//! clock is compared, and what was settled before the subscription has no memo.

use std::collections::BTreeMap;

use super::Tx;
use crate::Result;
use crate::store::{Row, json, values};

/// The inbox's own memo that lists them.
const LIST: &str = "handraise/subscriptions";

/// Gives the name and the subscriber of each.
pub(crate) fn list(tx: &mut Tx) -> Result<BTreeMap<String, String>> {
    let sql = "SELECT value FROM memos WHERE request_id = '' AND name = ?1";
    let mut row = tx.first(sql, values![LIST])?;
    let text: Option<String> = row.as_mut().map(Row::next).transpose()?;
    // A damaged list must not refuse a person's answer, and its subscribers will write it anew.
    let list = text.and_then(|text| serde_json::from_str(&text).ok());
    Ok(list.unwrap_or_default())
}

/// Adds a subscription, or removes it if there is no subscriber.
pub(crate) fn set(tx: &mut Tx, name: String, subscriber: Option<String>) -> Result<()> {
    let mut all = list(tx)?;
    match subscriber {
        Some(subscriber) => all.insert(name, subscriber),
        None => all.remove(&name),
    };
    let sql = "INSERT INTO memos (request_id, name, value) VALUES ('', ?1, ?2)
        ON CONFLICT (request_id, name) DO UPDATE SET value = excluded.value";
    tx.execute(sql, values![LIST, json(&all)]).map(drop)
}

/// Gives a request that has just been settled an empty memo for each subscription.
pub(super) fn mark(tx: &mut Tx, id: &str) -> Result<()> {
    let sql = "INSERT INTO memos (request_id, name, value) VALUES (?1, ?2, '')
        ON CONFLICT DO NOTHING";
    for name in list(tx)?.into_keys() {
        tx.execute(sql, values![id, name])?;
        tx.has_marked = true;
    }
    Ok(())
}
