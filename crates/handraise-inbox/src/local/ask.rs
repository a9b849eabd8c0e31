//! A call comes in: it finds its key, joins an earlier request, or becomes a new one.

use std::time::Duration;

use handraise::{AskResult, Kind, Outcome, new_id};

use super::presence::{self, Hold};
use super::rows::{self, Stored};
use super::{Tx, after, before, memory, subscriptions};
use crate::backend::Memory;
use crate::store::{json, values};
use crate::ticket::{self, is_ticket};
use crate::{
    Asked, Deadlines, Error, Join, NewRequest, OnDeadline, Presence, Record, Result, sha256_hex,
};

/// How long an answer that reached nobody is there for a retry of its call.
const RETRY_WINDOW: Duration = Duration::from_secs(600);

pub(super) fn ask(
    tx: &mut Tx,
    new: NewRequest,
    session: Option<&Hold>,
    memory: Memory,
    deadlines: &Deadlines,
) -> Result<Asked> {
    let waits = new.call.request.wait;
    let key = Key::of(&new);
    let mut earlier = match &key {
        Some(key) => keyed(tx, &new, key)?,
        None => None,
    };
    let may_join = new.join != Join::Never && new.call.request.kind == Kind::Question;
    if earlier.is_none() && new.key.is_none() && may_join {
        let has_ticket = key.as_ref().is_some_and(|key| key.is_ticket);
        earlier = joinable(tx, &new, session, has_ticket)?;
        if let (Some(id), false) = (&earlier, waits) {
            go_ahead(tx, id)?;
        }
    }
    let joined = earlier.is_some();
    let id = match earlier {
        Some(id) => {
            if let Some(expiry) = new.expire_after {
                expire_by(tx, &id, expiry)?;
            }
            take_over(tx, &id, key.as_ref())?;
            id
        }
        None => create(tx, &new, key.as_ref(), memory, deadlines)?,
    };
    if let Some(session) = session {
        session.attend(tx, &id, waits)?;
    }
    Ok(Asked {
        record: rows::get(tx, &id)?,
        joined,
    })
}

/// A call's key, or else its retry key.
struct Key<'a> {
    given: &'a str,
    hash: String,
    is_ticket: bool,
}

impl<'a> Key<'a> {
    fn of(new: &'a NewRequest) -> Option<Self> {
        let given = new.key.as_ref().or(new.retry_key.as_ref())?;
        Some(Self {
            given,
            hash: sha256_hex(json(&[&new.asker.agent, &new.asker.project, given])),
            is_ticket: new.key.is_none() && is_ticket(given),
        })
    }

    /// What the call's request holds. Once the call has got a result, a ticket is an ordinary key.
    fn stored(&self, is_pending: bool) -> String {
        match self.is_ticket && is_pending {
            true => format!("{}{}", ticket::PREFIX, self.hash),
            false => self.hash.clone(),
        }
    }
}

fn keyed(tx: &mut Tx, new: &NewRequest, key: &Key<'_>) -> Result<Option<String>> {
    let sql = "SELECT id, content_hash FROM requests WHERE key_hash IN (?1, ?2)";
    let Some(mut row) = tx.first(sql, values![key.stored(true), key.stored(false)])? else {
        return Ok(None);
    };
    let id = row.next()?;
    if row.next::<String>()? != rows::content_hash(&new.call.request) {
        return Err(Error::KeyReused {
            key: key.given.to_owned(),
            id,
        });
    }
    Ok(Some(id))
}

/// Prefers the session's own request, since that is the call being retried, and then an answered
/// one, so that the person is not asked what they have just said.
fn joinable(
    tx: &mut Tx,
    new: &NewRequest,
    session: Option<&Hold>,
    has_ticket: bool,
) -> Result<Option<String>> {
    let asker = &new.asker;
    // `|| ''` keeps SQLite on the index by content, where those by name would scan a history.
    let candidates = tx.query(
        "SELECT id, key_hash FROM requests
         WHERE content_hash = ?1 AND collected = 0 AND agent || '' = ?2 AND project = ?3
           AND folder IS NOT DISTINCT FROM ?4 AND conversation || '' IS NOT DISTINCT FROM ?5
           AND machine IS NOT DISTINCT FROM ?8 AND branch IS NOT DISTINCT FROM ?9
           AND (status = 'pending' OR (status IN ('answered', 'declined') AND settled_at BETWEEN ?6 AND ?7))
         ORDER BY status = 'pending', arrival",
        values![
            rows::content_hash(&new.call.request),
            &asker.agent,
            &asker.project,
            asker.folder.as_ref(),
            asker.conversation.as_ref(),
            before(tx.now, RETRY_WINDOW),
            after(tx.now, RETRY_WINDOW),
            asker.machine.as_ref(),
            asker.branch.as_ref(),
        ],
    )?;
    let mut unattended = None;
    for mut candidate in candidates {
        let (id, key): (String, Option<String>) = (candidate.next()?, candidate.next()?);
        let holds_ticket = key.as_deref().is_some_and(is_ticket);
        // An asker with an ordinary key would come back for the answer, and not notice the loss.
        if has_ticket && key.is_some() && !holds_ticket {
            continue;
        }
        let present = presence::sessions_of(tx, &id)?;
        if present.is_empty() {
            // A remote asker is likely to outlive a server that died, so it keeps its request.
            if !(holds_ticket && presence::has_asker_that_never_left(tx, &id)?) {
                unattended.get_or_insert(id);
            }
        } else if session.is_some_and(|session| present.iter().all(|name| *name == session.name)) {
            return Ok(Some(id));
        }
    }
    Ok(unattended.filter(|_| new.join == Join::Unattended))
}

/// Puts this call's key in the place of an earlier call's ticket. An ordinary key stays for ever.
fn take_over(tx: &mut Tx, id: &str, key: Option<&Key<'_>>) -> Result<()> {
    let mut row = tx.one(
        "SELECT key_hash, status FROM requests WHERE id = ?1",
        values![id],
    )?;
    let (held, status): (Option<String>, String) = (row.next()?, row.next()?);
    let own = key.map(|key| key.stored(status == "pending"));
    if held != own && held.as_deref().is_none_or(is_ticket) {
        tx.execute(
            "UPDATE requests SET key_hash = ?2 WHERE id = ?1",
            values![id, own.as_ref()],
        )?;
    }
    Ok(())
}

/// Its asker no longer waits, so the answer must reach it as an update, on any server.
fn go_ahead(tx: &mut Tx, id: &str) -> Result<()> {
    let mut record = rows::get(tx, id)?;
    if !std::mem::take(&mut record.request.wait) {
        return Ok(());
    }
    if !record.status().is_settled() {
        record.result = AskResult::new(id, &record.to_call(), Outcome::Pending);
    }
    tx.execute(
        "UPDATE requests SET request = ?2, result = ?3 WHERE id = ?1",
        values![id, json(&record.request), json(&record.result)],
    )?;
    tx.touch(id)
}

/// A call that joins must still end when it said that it would.
fn expire_by(tx: &mut Tx, id: &str, expiry: Duration) -> Result<()> {
    let shorten = "UPDATE requests SET expires_at = ?2, defaults = 0
        WHERE id = ?1 AND status = 'pending' AND (expires_at IS NULL OR expires_at > ?2)";
    match tx.execute(shorten, values![id, after(tx.now, expiry)])? {
        0 => Ok(()),
        _ => tx.touch(id),
    }
}

/// A new request's result, under a new id.
fn first_result(tx: &mut Tx, new: &NewRequest, memory: Memory) -> Result<AskResult> {
    let remembered = memory::recall(tx, new, memory)?;
    Ok(remembered.unwrap_or_else(|| AskResult::new(new_id(), &new.call, Outcome::Pending)))
}

fn create(
    tx: &mut Tx,
    new: &NewRequest,
    key: Option<&Key<'_>>,
    memory: Memory,
    deadlines: &Deadlines,
) -> Result<String> {
    let result = first_result(tx, new, memory)?;
    let is_pending = !result.status.is_settled();
    if let (Some(limit), true) = (new.max_pending, is_pending) {
        let count = "SELECT count(*) FROM requests WHERE status = 'pending' AND agent = ?1";
        if tx.one(count, values![&new.asker.agent])?.next::<u64>()? >= limit {
            return Err(Error::TooManyPending { limit });
        }
    }
    let deadline = deadlines
        .earliest(&new.asker, new.expire_after)
        .filter(|_| is_pending);
    let mut stored = Stored {
        record: Record {
            result,
            request: new.call.request.clone(),
            call: new.call.sent.clone(),
            asker: new.asker.clone(),
            asked_at: tx.now,
            settled_at: (!is_pending).then_some(tx.now),
            expires_at: deadline.map(|(wait, _)| after(tx.now, wait)),
            waiting: false,
            collected: false,
            presence: Presence::Gone,
            remember: false,
            superseded_by: None,
        },
        defaults: deadline.is_some_and(|(_, then)| then == OnDeadline::Recommended),
        key_hash: key.map(|key| key.stored(is_pending)),
        arrival: tx.revision()?,
    };
    // Ids are short, so among millions two will meet.
    while !rows::insert(tx, &stored)? {
        stored.record.result = first_result(tx, new, memory)?;
    }
    let id = stored.record.result.id;
    if !is_pending {
        subscriptions::mark(tx, &id)?;
    }
    Ok(id)
}
