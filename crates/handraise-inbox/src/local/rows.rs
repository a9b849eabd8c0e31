//! A request's row, and the record that is read from it.

use handraise::text::shorten;
use handraise::{Action, AskResult, Request};

use super::presence::GAP;
use super::{Tx, before, memory};
use crate::store::{Row, Value, json, values};
use crate::{Asker, Error, Presence, Record, Result, sha256_hex};

/// A search reads every row, so it looks only in the start of an action's input.
const SEARCHED_INPUT_CHARS: usize = 2000;

/// A record, with what only the store needs of it.
pub(super) struct Stored {
    pub(super) record: Record,
    /// Whether its deadline takes the recommendations.
    pub(super) defaults: bool,
    pub(super) key_hash: Option<String>,
    pub(super) arrival: i64,
}

const SELECT: &str = "SELECT result, request, sent, superseded, agent, project, conversation, machine, folder, branch,
    asked_at, settled_at, expires_at, collected, memory_hash, awaited, stopped, left_at,
    (SELECT string_agg(CAST(process AS TEXT), ',') FROM askers
        CROSS JOIN holders WHERE request_id = requests.id AND kind = 'session' AND name = session),
    defaults, key_hash, arrival
    FROM requests";

pub(super) fn get(tx: &mut Tx, id: &str) -> Result<Record> {
    records(tx, "WHERE id = ?1", values![id])?
        .pop()
        .ok_or_else(|| Error::not_found(id))
}

pub(crate) fn check_exists(tx: &mut Tx, id: &str) -> Result<()> {
    let row = tx.first("SELECT 1 FROM requests WHERE id = ?1", values![id])?;
    row.map(drop).ok_or_else(|| Error::not_found(id))
}

pub(super) fn records(tx: &mut Tx, clauses: &str, parameters: &[Value]) -> Result<Vec<Record>> {
    Ok(select(tx, clauses, parameters)?
        .into_iter()
        .map(|stored| stored.record)
        .collect())
}

pub(super) fn select(tx: &mut Tx, clauses: &str, parameters: &[Value]) -> Result<Vec<Stored>> {
    let rows = tx.query(&format!("{SELECT} {clauses}"), parameters)?;
    rows.into_iter().map(|row| read(tx, row)).collect()
}

fn read(tx: &mut Tx, mut row: Row) -> Result<Stored> {
    let mut record = Record {
        result: row.next_json()?,
        request: row.next_json()?,
        call: row.next_json()?,
        superseded_by: row.next_json()?,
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
        waiting: false,
        presence: Presence::Gone,
    };
    record.reconsider();
    let (awaited, stopped): (bool, bool) = (row.next()?, row.next()?);
    let just_left = row.next::<Option<_>>()? > Some(before(tx.now, GAP));
    let processes = row.next::<Option<String>>()?.unwrap_or_default();
    for process in processes
        .split(',')
        .filter_map(|process| process.parse().ok())
    {
        record.waiting = record.waiting || tx.is_alive(process)?;
    }
    record.presence = if stopped {
        Presence::Stopped
    } else if record.waiting && awaited {
        Presence::Waiting
    } else if !record.request.wait {
        Presence::Ahead
    } else if just_left {
        Presence::Recent
    } else {
        Presence::Gone
    };
    Ok(Stored {
        record,
        defaults: row.next()?,
        key_hash: row.next()?,
        arrival: row.next()?,
    })
}

/// Says whether the row went in, which it does not if its id or its key is taken.
pub(super) fn insert(tx: &mut Tx, stored: &Stored) -> Result<bool> {
    let (record, asker) = (&stored.record, &stored.record.asker);
    let revision = tx.revision()?;
    let inserted = tx.execute(
        "INSERT INTO requests (id, arrival, revision, status, asked_at, settled_at, expires_at, defaults,
            collected, awaited, stopped, content_hash, key_hash, memory_hash,
            agent, project, conversation, machine, folder, branch, words, superseded, result, request, sent)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20,
            ?21, ?22, ?23, ?24, ?25)
         ON CONFLICT DO NOTHING",
        values![
            record.id(),
            stored.arrival,
            revision,
            record.status().as_str(),
            record.asked_at,
            record.settled_at,
            record.expires_at,
            stored.defaults,
            record.collected,
            record.request.wait,
            record.presence == Presence::Stopped,
            content_hash(&record.request),
            stored.key_hash.as_ref(),
            record.remember.then(|| memory::hash(&asker.project, &record.request)),
            &asker.agent,
            &asker.project,
            asker.conversation.as_ref(),
            asker.machine.as_ref(),
            asker.folder.as_ref(),
            asker.branch.as_ref(),
            words(record, &record.result),
            record.superseded_by.as_ref().map(json),
            json(&record.result),
            json(&record.request),
            json(&record.call),
        ],
    )?;
    Ok(inserted == 1)
}

/// What makes two calls the same question. Whether the asker waits is no part of that.
pub(super) fn content_hash(request: &Request) -> String {
    let request = request.canonical();
    let asked = (
        request.mode,
        request.kind,
        &request.context,
        &request.questions,
    );
    // Stored hashes must stay right, and those of release 0.1.0 have no place for an action.
    sha256_hex(match &request.action {
        Some(action) => json(&(asked, action)),
        None => json(&asked),
    })
}

/// What a search looks in.
pub(super) fn words(record: &Record, result: &AskResult) -> String {
    let asker = &record.asker;
    let mut texts = vec![&result.id, &asker.agent, &asker.project];
    texts.extend(
        [&asker.machine, &asker.folder, &asker.branch, &result.note]
            .into_iter()
            .flatten(),
    );
    texts.extend(result.by.iter().map(|by| &by.name));
    for question in &record.request.questions {
        texts.extend(question.header.iter().chain([&question.question]));
    }
    for entry in &result.answers {
        texts.extend(entry.selected.iter().chain(&entry.text).chain(&entry.note));
    }
    let approved = result.edited_action();
    let actions = record.request.action.iter().chain(&approved);
    let gists: Vec<_> = actions
        .map(|action| shorten(&json(&action.input), SEARCHED_INPUT_CHARS))
        .chain(record.request.gist())
        .chain(approved.iter().map(Action::gist))
        .collect();
    let verdict = Some(result.standing()).filter(|word| *word != result.status.as_str());
    let texts: Vec<_> = texts
        .into_iter()
        .chain(&gists)
        .map(String::as_str)
        .chain([result.status.as_str()])
        .chain(verdict)
        .collect();
    searchable(&texts.join(" "))
}

/// SQLite's `LIKE` stops at a NUL, and folds the case of ASCII alone.
pub(super) fn searchable(text: &str) -> String {
    text.to_lowercase().replace(char::is_control, " ")
}
