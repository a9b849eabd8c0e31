//! A request's row, and the record or the summary that is read from it.

use handraise::AskResult;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::presence::{Attendance, LIVING_ASKERS};
use super::{Db, content, deadlines, votes};
use crate::store::{Access, Batch, Replies, Row, Slot, Sql, json, sql};
use crate::{Asker, Error, Presence, Record, Result, Summary, likeness, search};

/// The condition that an earlier statement of this batch has written the request `?1`. The first
/// statement decides whether an operation happens, and all that goes with it has this condition.
pub(super) const WRITTEN: &str =
    "EXISTS (SELECT 1 FROM requests AS own WHERE own.id = ?1 AND own.revision = revision())";

/// The bytes of a request's texts, which neither store has to read for that.
pub(super) const BYTES: &str = "(octet_length(result) + octet_length(request) + octet_length(sent)
    + coalesce(octet_length(superseded), 0))";
/// A list reads a larger request's brief in the place of its texts.
const SMALL_BYTES: u64 = 8 << 10;
/// The most that is read or written at one time, unless one request alone is larger.
const BATCH_BYTES: u64 = 8 << 20;

/// A record, with what only the store needs of it.
pub(super) struct Stored {
    pub(super) record: Record,
    /// Whether its deadline takes the recommendations.
    pub(super) defaults: bool,
    pub(super) key_hash: Option<String>,
    /// Whether its asker is given what other agents were told. It is written, and never read back.
    pub(super) shares_memory: bool,
    /// A write that rests on what was read here has the condition that this is still the same.
    pub(super) revision: i64,
    bytes: u64,
}

/// A row of which only enough has been read to name it and to page past it.
pub(super) struct Entry {
    pub(super) id: String,
    pub(super) asked_at: i64,
    pub(super) settled_at: i64,
    pub(super) arrival: i64,
    pub(super) bytes: u64,
    rest: Row,
}

/// The columns that are small in every row.
struct Head {
    status: String,
    revision: i64,
    defaults: bool,
    key_hash: Option<String>,
    asker: Asker,
    asked_at: Timestamp,
    settled_at: Option<Timestamp>,
    expires_at: Option<Timestamp>,
    collected: bool,
    remember: bool,
    is_superseded: bool,
    attendance: Attendance,
}

/// A large request's summary, as it was when its texts were last written. It is only ever shown:
/// what grants is worked out from the texts themselves.
#[derive(Serialize, Deserialize)]
struct Brief {
    summary: Summary,
    waits: bool,
}

/// A statement for whole rows, to which the caller adds its clauses.
pub(super) fn select() -> Sql {
    columns("NULL, result, request, sent, superseded, rule")
}

/// The same for a list, which gets the texts of small rows alone.
pub(super) fn select_light() -> Sql {
    let texts = ["result", "request", "sent", "superseded", "rule"]
        .map(|text| format!("CASE WHEN {BYTES} <= {SMALL_BYTES} THEN {text} END"));
    columns(&format!(
        "CASE WHEN {BYTES} > {SMALL_BYTES} THEN (SELECT brief FROM briefs
            WHERE request_id = requests.id AND briefs.status = requests.status) END, {}",
        texts.join(", ")
    ))
}

fn columns(texts: &str) -> Sql {
    sql!(format!(
        "SELECT id, asked_at, settled_at, arrival, {BYTES}, status, revision, defaults, key_hash,
            agent, project, conversation, machine, folder, branch, asked_at, settled_at, expires_at,
            collected, memory_hash, octet_length(superseded), awaited, stopped, left_at,
            ({LIVING_ASKERS}), {texts} FROM requests"
    ))
}

pub(super) fn by_id(id: &str) -> Sql {
    let mut statement = select();
    let id = statement.bind(id);
    statement.append(&format!("WHERE id = {id}"));
    statement
}

pub(super) async fn get(db: &Db, id: &str) -> Result<Stored> {
    let one = |mut rows: Vec<Row>| read(rows.pop().ok_or_else(|| Error::not_found(id))?, db.now());
    match db.requests(Access::Lookup, by_id(id)).await {
        // On a disk that takes no writes, another request's deadline is no reason to fail.
        Err(unapplied @ Error::Store(_)) => {
            let stored = one(db.rows(by_id(id)).await?)?;
            match stored.record.is_overdue(db.now()) {
                true => Err(unapplied),
                false => Ok(stored),
            }
        }
        rows => one(rows?),
    }
}

/// Runs writes that may all have nothing to change, and fails if that is because there is no such
/// request. `agent` is the only one whose request it may be.
pub(super) async fn change(
    db: &Db,
    mut batch: Batch,
    id: &str,
    agent: Option<&str>,
) -> Result<Replies> {
    let exists = "SELECT 1 FROM requests WHERE id = ?1 AND agent = coalesce(?2, agent)";
    let exists = batch.push(sql!(exists, id, agent));
    let replies = db.run(batch).await?;
    match replies.any(exists) {
        true => Ok(replies),
        false => Err(Error::not_found(id)),
    }
}

pub(super) fn read(row: Row, now: Timestamp) -> Result<Stored> {
    Entry::of(row).into_stored(now)
}

/// How many of the first of these sizes go into one batch.
pub(super) fn fitting(sizes: impl IntoIterator<Item = u64>) -> usize {
    let mut total = 0;
    let starts = (sizes.into_iter()).map(|size| {
        total += size;
        total - size
    });
    starts.take_while(|&start| start < BATCH_BYTES).count()
}

/// Reads the texts that a list left out. A request that was removed meanwhile is dropped.
pub(super) async fn fill_in(db: &Db, entries: Vec<Entry>) -> Result<Vec<Entry>> {
    let mut batch = Batch::new(Access::Read);
    let slots: Vec<_> = (entries.iter())
        .map(|entry| entry.is_large().then(|| batch.push(by_id(&entry.id))))
        .collect();
    if batch.is_empty() {
        return Ok(entries);
    }
    let mut replies = db.run(batch).await?;
    let whole = |(entry, slot)| match slot {
        Some(slot) => replies.rows(slot).pop().map(Entry::of),
        None => Some(entry),
    };
    Ok(entries.into_iter().zip(slots).filter_map(whole).collect())
}

impl Entry {
    /// It cannot fail, since damage is named only once the rest of the row is read.
    pub(super) fn of(mut row: Row) -> Self {
        Self {
            id: row.next().unwrap_or_else(|_| "?".to_owned()),
            asked_at: row.next().unwrap_or(i64::MAX),
            settled_at: row.next().unwrap_or(i64::MIN),
            arrival: row.next().unwrap_or(i64::MAX),
            bytes: row.next().unwrap_or_default(),
            rest: row,
        }
    }

    fn is_large(&self) -> bool {
        self.bytes > SMALL_BYTES
    }

    pub(super) fn into_stored(mut self, now: Timestamp) -> Result<Stored> {
        let read = Head::read(&mut self.rest).and_then(|head| {
            let _brief: Option<String> = self.rest.next()?;
            head.with_texts(&self.id, &mut self.rest, now)
        });
        let stored = read.map_err(|cause| damaged(&self.id, &cause))?;
        let bytes = self.bytes;
        Ok(Stored { bytes, ..stored })
    }

    /// None for a large request with no brief, as an earlier release stored them.
    pub(super) fn into_summary(mut self, now: Timestamp) -> Result<Option<Summary>> {
        let is_large = self.is_large();
        let mut read = || {
            let head = Head::read(&mut self.rest)?;
            // A brief is only a copy, so one that cannot be read is no reason to hide its request.
            let brief: Option<Brief> = self.rest.next_json().unwrap_or_default();
            Ok(match brief {
                Some(brief) => Some(head.with_brief(brief, now)),
                None if is_large => None,
                None => Some(Summary::of(
                    &head.with_texts(&self.id, &mut self.rest, now)?.record,
                )),
            })
        };
        read().map_err(|cause| damaged(&self.id, &cause))
    }
}

fn damaged(id: &str, cause: &Error) -> Error {
    Error::Store(format!(
        "request {id} cannot be read, and `handraise delete {id}` removes it: {cause}"
    ))
}

impl Head {
    fn read(row: &mut Row) -> Result<Self> {
        Ok(Self {
            status: row.next()?,
            revision: row.next()?,
            defaults: row.next()?,
            key_hash: row.next()?,
            asker: Asker {
                agent: row.next()?,
                project: row.next()?,
                conversation: row.next()?,
                machine: row.next()?,
                folder: row.next()?,
                branch: row.next()?,
            },
            asked_at: row.next()?,
            settled_at: row.next()?,
            expires_at: row.next()?,
            collected: row.next()?,
            remember: row.next::<Option<String>>()?.is_some(),
            is_superseded: row.next::<Option<i64>>()?.is_some(),
            attendance: Attendance {
                was_awaited: row.next()?,
                has_stopped: row.next()?,
                left_at: row.next()?,
                is_there: row.next()?,
            },
        })
    }

    fn with_texts(self, id: &str, row: &mut Row, now: Timestamp) -> Result<Stored> {
        let mut record = Record {
            result: row.next_json()?,
            request: row.next_json()?,
            call: row.next_json()?,
            superseded_by: row.next_json()?,
            rule: row.next_json()?,
            asker: self.asker,
            asked_at: self.asked_at,
            settled_at: self.settled_at,
            expires_at: self.expires_at,
            on_deadline: None,
            collected: self.collected,
            remember: self.remember,
            waiting: self.attendance.is_there,
            presence: Presence::Gone,
        };
        if (record.id(), record.status().as_str()) != (id, &self.status) {
            return Err(Error::Store("its id or its status is damaged".to_owned()));
        }
        record.reconsider();
        if !votes::keeps_to_rule(&record) {
            let cause = "it was not decided as its rule demands";
            return Err(Error::Store(cause.to_owned()));
        }
        record.presence = self.attendance.presence(record.request.wait, now);
        let mut stored = Stored::new(record, self.defaults, self.key_hash);
        stored.revision = self.revision;
        Ok(stored)
    }

    fn with_brief(self, brief: Brief, now: Timestamp) -> Summary {
        Summary {
            presence: self.attendance.presence(brief.waits, now),
            collected: self.collected,
            remember: self.remember,
            superseded: self.is_superseded,
            expires_at: self.expires_at,
            ..brief.summary
        }
    }
}

impl Stored {
    pub(super) fn new(mut record: Record, defaults: bool, key_hash: Option<String>) -> Self {
        // Under a rule only its people decide, so a deadline can only end the request.
        let defaults = defaults && record.rule.is_none();
        record.on_deadline = deadlines::foresee(&record, defaults);
        Self {
            record,
            defaults,
            key_hash,
            shares_memory: false,
            revision: 0,
            bytes: 0,
        }
    }

    /// Adds the row, if `condition` holds and neither its id nor its key is taken. `arrival` is
    /// SQL too, and orders the requests of one microsecond.
    pub(super) fn insert(
        &self,
        batch: &mut Batch,
        arrival: &str,
        condition: impl FnOnce(&mut Sql) -> String,
    ) -> Slot {
        let (record, asker) = (&self.record, &self.record.asker);
        let texts = [
            json(&record.result),
            json(&record.request),
            json(&record.call),
        ];
        let superseded = record.superseded_by.as_ref().map(json);
        let bytes = texts.iter().chain(&superseded).map(String::len).sum();
        let [result, request, sent] = texts;
        let mut insert = sql!(
            format!(
                "INSERT INTO requests (id, status, asked_at, settled_at, expires_at, defaults, collected,
                    awaited, stopped, content_hash, key_hash, memory_hash, agent, project, conversation,
                    machine, folder, branch, words, superseded, result, request, sent, waits,
                    shares_memory, rule, revision, arrival)
                 SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18,
                    ?19, ?20, ?21, ?22, ?23, ?8, ?24, ?25, revision(), {arrival}"
            ),
            record.id(),
            record.status().as_str(),
            record.asked_at,
            record.settled_at,
            record.expires_at,
            self.defaults,
            record.collected,
            record.request.wait,
            record.presence == Presence::Stopped,
            content::hash(&record.request),
            self.key_hash.as_ref(),
            record.remember.then(|| likeness::hash(&asker.project, &record.request)),
            &asker.agent,
            &asker.project,
            asker.conversation.as_ref(),
            asker.machine.as_ref(),
            asker.folder.as_ref(),
            asker.branch.as_ref(),
            search::words(record, &record.result),
            superseded,
            result,
            request,
            sent,
            self.shares_memory,
            record.rule.as_ref().map(json),
        );
        let condition = condition(&mut insert);
        insert.append(&format!("WHERE {condition} ON CONFLICT DO NOTHING"));
        let slot = batch.push(insert);
        self.keep_brief(batch, bytes);
        votes::list_awaited(batch, record);
        slot
    }

    /// Gives a pending request this result, if its row is still as it was read. `settled_at` is none
    /// for a result that has gained a vote and is still pending.
    pub(super) fn put_result(
        &mut self,
        batch: &mut Batch,
        result: AskResult,
        settled_at: Option<Timestamp>,
    ) -> Slot {
        let (text, record) = (json(&result), &mut self.record);
        let added = text.len();
        let written = batch.push(sql!(
            "UPDATE requests SET status = ?3, result = ?4, words = ?5, settled_at = ?6, revision = revision()
             WHERE id = ?1 AND revision = ?2 AND status = 'pending'",
            record.id(),
            self.revision,
            result.status.as_str(),
            text,
            search::words(record, &result),
            settled_at,
        ));
        (record.result, record.settled_at) = (result, settled_at);
        record.on_deadline = deadlines::foresee(record, self.defaults);
        record.reconsider();
        votes::list_awaited(batch, record);
        self.keep_brief(batch, added);
        written
    }

    /// Goes with a write of the record's texts, by which they have grown by up to `added` bytes.
    pub(super) fn keep_brief(&self, batch: &mut Batch, added: usize) {
        if self.bytes + added as u64 > SMALL_BYTES {
            let upsert = format!(
                "INSERT INTO briefs (request_id, status, brief) SELECT ?1, ?2, ?3 WHERE {WRITTEN}
                 ON CONFLICT (request_id) DO UPDATE SET status = excluded.status, brief = excluded.brief"
            );
            let record = &self.record;
            let brief = json(&Brief {
                summary: Summary::of(record),
                waits: record.request.wait,
            });
            batch.push(sql!(upsert, record.id(), record.status().as_str(), brief));
        }
    }
}
