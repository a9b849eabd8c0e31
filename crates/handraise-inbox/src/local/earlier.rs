//! What an earlier call has left for this one: the request of its key, a request that it may join,
//! or a remembered answer.

use std::time::Duration;

use handraise::{AskResult, Call, Kind};
use jiff::Timestamp;

use super::db::only;
use super::presence::LIVING_ASKERS;
use super::rows::{self, Stored};
use super::{Db, after, before, content, list, memory, stamp};
use crate::backend::Memory;
use crate::store::{Access, Batch, Row, Sql, json, sql};
use crate::ticket::{self, is_ticket};
use crate::{Error, Join, NewRequest, Result, Rules, Ruling, sha256_hex};

/// How long an answer that reached nobody is there for a retry of its call.
const RETRY_WINDOW: Duration = Duration::from_secs(600);

pub(super) struct Found {
    pub(super) request: Option<Request>,
    pub(super) remembered: Option<AskResult>,
    /// How many requests of its agent are pending.
    pub(super) pending: u64,
}

pub(super) struct Request {
    pub(super) id: String,
    pub(super) revision: i64,
}

/// A call's key, or else its retry key.
pub(super) struct Key<'a> {
    given: &'a str,
    hash: String,
    is_ticket: bool,
}

impl<'a> Key<'a> {
    pub(super) fn of(new: &'a NewRequest) -> Option<Self> {
        let given = new.key.as_ref().or(new.retry_key.as_ref())?;
        Some(Self {
            given,
            hash: sha256_hex(json(&[&new.asker.agent, &new.asker.project, given])),
            is_ticket: new.key.is_none() && is_ticket(given),
        })
    }

    /// What the call's request holds. Once the call has got a result, a ticket is an ordinary key.
    pub(super) fn stored(&self, is_pending: bool) -> String {
        match self.is_ticket && is_pending {
            true => format!("{}{}", ticket::PREFIX, self.hash),
            false => self.hash.clone(),
        }
    }

    pub(super) fn names(&self, stored: &Stored) -> bool {
        let held = stored.key_hash.as_ref();
        held.is_some_and(|held| [self.stored(true), self.stored(false)].contains(held))
    }

    /// The condition that no request has it but `?1`.
    pub(super) fn is_free(&self, statement: &mut Sql) -> String {
        let is_held = self.is_held(statement);
        format!("NOT EXISTS (SELECT 1 FROM requests WHERE {is_held} AND id <> ?1)")
    }

    fn is_held(&self, statement: &mut Sql) -> String {
        let [first, last] = [true, false].map(|is_pending| statement.bind(self.stored(is_pending)));
        format!("key_hash IN ({first}, {last})")
    }
}

/// The condition that [`find`] would have nothing to consider, but for the key.
pub(super) fn none(statement: &mut Sql, new: &NewRequest, now: Timestamp) -> String {
    let kinds = [
        may_join(new).then(|| is_alike(statement, new, now)),
        memory::fits(statement, new),
    ];
    let none = |kind| format!("NOT EXISTS (SELECT 1 FROM requests WHERE {kind})");
    let conditions = kinds.into_iter().flatten().map(none);
    conditions.fold("true".to_owned(), |all, one| format!("{all} AND {one}"))
}

pub(super) async fn find(
    db: &Db,
    new: &NewRequest,
    key: Option<&Key<'_>>,
    session: Option<&str>,
    memory: Memory,
    rules: &Rules,
) -> Result<Found> {
    let mut batch = Batch::new(Access::Read);
    let keyed = key.map(|key| {
        let mut keyed =
            sql!("SELECT id, revision, collected, rule, content_hash FROM requests WHERE");
        let is_held = key.is_held(&mut keyed);
        keyed.append(&is_held);
        (key, batch.push(keyed))
    });
    let alike = may_join(new).then(|| batch.push(alike(new, session, db.now())));
    let answers = memory::candidates(new).map(|statement| batch.push(statement));
    let pending = batch.push(list::count_pending(Some(&new.asker.agent)));
    let mut replies = db.read(batch).await?;

    let mut found = Found {
        request: None,
        remembered: None,
        pending: only(replies.rows(pending))?.next()?,
    };
    if let Some((key, slot)) = keyed
        && let Some(mut row) = replies.rows(slot).pop()
    {
        let (id, revision, is_collected): (String, _, bool) =
            (row.next()?, row.next()?, row.next()?);
        let rule: Option<Ruling> = row.next_json()?;
        let content = content::hash(&stamp::fit(&new.call, rule.as_ref()).request);
        if row.next::<String>()? != content && !now_reads_as(db, &id, &content).await? {
            let key = key.given.to_owned();
            return Err(Error::KeyReused { key, id });
        }
        // A retry keeps the rules of its first try, so a later rule does not cost it its answer.
        // Once the result is collected, a retry key is a key that is used again.
        let is_retry = new.key.is_none() && !is_collected && stamp::serves(rule.as_ref(), new);
        if !is_retry {
            stamp::check_key(new, &id, rule.as_ref(), rules, db.now())?;
        }
        found.request = Some(Request { id, revision });
        return Ok(found);
    }
    let rule = rules.stamp(&new.asker, &new.call.request, db.now())?;
    if let Some(slot) = alike {
        let has_ticket = key.is_some_and(|key| key.is_ticket);
        found.request = joinable(replies.rows(slot), new.join, has_ticket, rule.as_ref())?;
    }
    if let Some(slot) = answers.filter(|_| rule.is_none()) {
        found.remembered = memory::recall(replies.rows(slot), new, memory, db.now());
    }
    Ok(found)
}

/// Whether the call of the request `id` has this content as it is read today. The release that
/// stored it may have ignored some of its fields, and its key must still find it.
async fn now_reads_as(db: &Db, id: &str, content: &str) -> Result<bool> {
    let record = rows::get(db, id).await?.record;
    let again = Call::from_value(record.call).map(|call| match record.request.wait {
        true => call,
        false => call.without_waiting(),
    });
    Ok(again.is_ok_and(|call| content::hash(&call.request) == content))
}

fn may_join(new: &NewRequest) -> bool {
    new.key.is_none() && new.join != Join::Never && new.call.request.kind == Kind::Question
}

/// The condition for the same question from the same place, whose answer nobody has had.
fn is_alike(statement: &mut Sql, new: &NewRequest, now: Timestamp) -> String {
    let asker = &new.asker;
    let content = statement.bind(content::hash(&new.call.request));
    let [agent, project] = [&asker.agent, &asker.project].map(|name| statement.bind(name));
    let places = [
        &asker.folder,
        &asker.conversation,
        &asker.machine,
        &asker.branch,
    ];
    let [folder, conversation, machine, branch] = places.map(|it| statement.bind(it.as_ref()));
    let [start, end] = [before, after].map(|side| statement.bind(side(now, RETRY_WINDOW)));
    // `|| ''` keeps both stores on the index by content, where those by name would scan a history.
    format!(
        "content_hash = {content} AND collected = 0 AND agent || '' = {agent} AND project = {project}
         AND folder IS NOT DISTINCT FROM {folder} AND conversation || '' IS NOT DISTINCT FROM {conversation}
         AND machine IS NOT DISTINCT FROM {machine} AND branch IS NOT DISTINCT FROM {branch}
         AND (status = 'pending' OR (status IN ('answered', 'declined') AND settled_at BETWEEN {start} AND {end}))"
    )
}

/// Answered ones come first, so that the person is not asked what they have just said.
fn alike(new: &NewRequest, session: Option<&str>, now: Timestamp) -> Sql {
    let mut statement = sql!(
        format!(
            "SELECT id, revision, rule, key_hash, ({LIVING_ASKERS}), ({LIVING_ASKERS} AND name = ?1),
                (SELECT count(*) FROM askers WHERE request_id = requests.id) FROM requests"
        ),
        session
    );
    let is_alike = is_alike(&mut statement, new, now);
    statement.append(&format!(
        "WHERE {is_alike} ORDER BY status = 'pending', asked_at, arrival"
    ));
    statement
}

/// Prefers the session's own request, since that is the call being retried.
fn joinable(
    alike: Vec<Row>,
    join: Join,
    has_ticket: bool,
    rule: Option<&Ruling>,
) -> Result<Option<Request>> {
    let mut unattended = None;
    for mut row in alike {
        let request = Request {
            id: row.next()?,
            revision: row.next()?,
        };
        if !stamp::is_strict_enough(row.next_json::<Option<Ruling>>()?.as_ref(), rule) {
            continue;
        }
        let key: Option<String> = row.next()?;
        let holds_ticket = key.as_deref().is_some_and(is_ticket);
        // An asker with an ordinary key would come back for the answer, and not notice the loss.
        if has_ticket && key.is_some() && !holds_ticket {
            continue;
        }
        let (present, own): (u64, u64) = (row.next()?, row.next()?);
        let has_asker_that_never_left: bool = row.next()?;
        if present == 0 {
            // A remote asker is likely to outlive a server that died, so it keeps its request.
            if !(holds_ticket && has_asker_that_never_left) {
                unattended.get_or_insert(request);
            }
        } else if present == own {
            return Ok(Some(request));
        }
    }
    Ok(unattended.filter(|_| join == Join::Unattended))
}
