//! Reads an export, checks each entry, and adds what the inbox lacks.

use std::collections::HashSet;
use std::io::{BufRead, Read as _};

use handraise::{Decider, Request, Status};

use super::{FORMAT, Header, Line, VERSION};
use crate::local::rows::{self, Stored};
use crate::local::{Tx, memory, settle};
use crate::store::{json, values};
use crate::{Error, Record, Result, credentials};

/// Far above the largest request, and far below what would exhaust memory.
const LINE_BYTES: u64 = 64 << 20;

/// What an import did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// Requests that are new.
    pub added: u64,
    /// Requests that were there already.
    pub kept: u64,
    /// Of those, the ones that were pending here, and are now settled as the export has them.
    pub settled: u64,
    /// Of those, the ones that were settled another way here, and stay so.
    pub differing: u64,
    /// Tokens and sign-ins that are new.
    pub credentials: u64,
}

pub(super) fn import(tx: &mut Tx, input: impl BufRead) -> Result<Imported> {
    let mut lines = Lines { input, number: 0 };
    import_lines(tx, &mut lines).map_err(|error| match error {
        Error::Invalid(problem) => Error::Invalid(format!(
            "line {}: {problem}. Nothing was imported",
            lines.number
        )),
        other => other,
    })
}

fn import_lines(tx: &mut Tx, lines: &mut Lines<impl BufRead>) -> Result<Imported> {
    let header = lines
        .next()?
        .and_then(|line| serde_json::from_str::<Header>(&line).ok());
    match header.filter(|header| header.format == FORMAT) {
        Some(Header {
            version: VERSION, ..
        }) => {}
        Some(Header { version, .. }) => {
            return invalid(format!(
                "this export has format {version}, and this handraise knows {VERSION}: upgrade it"
            ));
        }
        None => return invalid("this is not the start of a `handraise export`"),
    }
    let (mut imported, mut found) = (Imported::default(), 0);
    loop {
        let Some(line) = lines.next()? else {
            return invalid("the export was cut off: its last line is missing");
        };
        match serde_json::from_str(&line).or_else(|error| invalid(without_position(&error)))? {
            Line::End { entries } if entries != found => {
                return invalid(format!(
                    "the export should have {entries} entries, but has {found}"
                ));
            }
            Line::End { .. } if lines.next()?.is_some() => {
                return invalid("there is more after the end of the export");
            }
            Line::End { .. } => return Ok(imported),
            Line::Request {
                mut record,
                defaults,
                key_hash,
            } => {
                record.reconsider();
                let stored = Stored {
                    record: *record,
                    defaults,
                    key_hash,
                    arrival: lines.number,
                };
                add_request(tx, &stored, &mut imported)?;
            }
            Line::Draft { id, person, answer } => {
                add_beside(tx, "drafts", &id, &person, &json(&answer))?
            }
            Line::Memo { id, name, value } => add_beside(tx, "memos", &id, &name, &value)?,
            Line::Credential { hash, .. } if credentials::was_ended(tx, &hash)? => {}
            Line::Credential { hash, credential } => {
                imported.credentials += credentials::insert(tx, &hash, &credential)?;
                if !tx.exists("SELECT 1 FROM credentials WHERE hash = ?1", values![hash])? {
                    return invalid(format!(
                        "this inbox has another token named {:?}: revoke it first",
                        credential.name
                    ));
                }
            }
        }
        found += 1;
    }
}

fn add_request(tx: &mut Tx, stored: &Stored, imported: &mut Imported) -> Result<()> {
    let (record, id) = (&stored.record, stored.record.id());
    check(record)?;
    if rows::insert(tx, stored)? {
        imported.added += 1;
        return Ok(());
    }
    let own = rows::records(tx, "WHERE id = ?1", values![id])?.pop();
    let Some(own) =
        own.filter(|own| (&own.asker, &own.request) == (&record.asker, &record.request))
    else {
        return invalid(format!(
            "another request here has the id or the key of request {id}"
        ));
    };
    imported.kept += 1;
    match record.settled_at {
        None => return Ok(()),
        Some(at) if own.status() == Status::Pending => {
            settle::store(tx, &own, &record.result, at)?;
            if record.remember {
                memory::remember(tx, &own)?;
            }
            imported.settled += 1;
        }
        Some(_) if own.result != record.result => {
            imported.differing += 1;
            return Ok(());
        }
        Some(_) => {}
    }
    match record.collected {
        true => settle::collect(tx, id),
        false => Ok(()),
    }
}

/// Whether each question has its own id, and can be answered.
fn is_answerable(request: &Request) -> bool {
    let mut ids = HashSet::new();
    request.questions.iter().all(|question| {
        let options = question.options.len();
        ids.insert(&question.id)
            && !question.question.trim().is_empty()
            && (question.allow_text || options > 0)
            && question.recommended.is_none_or(|index| index < options)
    })
}

/// Refuses a record that no inbox would have made.
fn check(record: &Record) -> Result<()> {
    let (id, result) = (record.id(), &record.result);
    if id.len() != 8
        || !id
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
    {
        return invalid("a request's id is eight small letters and digits");
    }
    record.asker.check()?;
    if !is_answerable(&record.request) {
        return invalid(format!("the questions of request {id} are damaged"));
    }
    let (decider, has_answer) = match result.status {
        Status::Answered => (Some(Decider::Person), true),
        Status::Remembered => (Some(Decider::Memory), true),
        Status::Defaulted => (Some(Decider::Policy), true),
        Status::Declined => (Some(Decider::Person), false),
        Status::Withdrawn => (Some(Decider::Agent), false),
        Status::Expired => (Some(Decider::Policy), false),
        _ => (None, false),
    };
    let questions = record.request.questions.len();
    let is_sound = result.by.as_ref().map(|by| by.kind) == decider
        && record.settled_at.is_some() == decider.is_some()
        && (!record.collected || decider.is_some())
        && (!record.remember || result.status == Status::Answered)
        && questions > 0
        && result.answers.len() == if has_answer { questions } else { 0 };
    if !is_sound {
        return invalid(format!(
            "the fields of request {id} do not fit its status, {}",
            result.status
        ));
    }
    match record.request.check(&result.to_answer()) {
        Err(error) if has_answer => invalid(format!("request {id}: {error}")),
        _ => Ok(()),
    }
}

/// Adds a draft or a memo, but only to a new request, so that a second import brings nothing back.
fn add_beside(tx: &mut Tx, table: &str, id: &str, name: &str, value: &str) -> Result<()> {
    let revision = tx.revision()?;
    let added = "SELECT 1 FROM requests WHERE id = ?1 AND revision = ?2";
    if id.is_empty() || tx.exists(added, values![id, revision])? {
        tx.execute(
            &format!("INSERT INTO {table} VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING"),
            values![id, name, value],
        )?;
    }
    Ok(())
}

struct Lines<R> {
    input: R,
    number: i64,
}

impl<R: BufRead> Lines<R> {
    /// Gives the next line that is not blank.
    fn next(&mut self) -> Result<Option<String>> {
        loop {
            self.number += 1;
            let mut line = Vec::new();
            match self
                .input
                .by_ref()
                .take(LINE_BYTES)
                .read_until(b'\n', &mut line)
            {
                Ok(0) => return Ok(None),
                Ok(length) if length as u64 == LINE_BYTES => {
                    return invalid("it is longer than 64 MiB");
                }
                Ok(_) => {}
                Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                    return invalid("it is not UTF-8 or UTF-16, or was cut off");
                }
                Err(error) => return invalid(format!("it cannot be read: {error}")),
            }
            let line = String::from_utf8(line).or_else(|_| invalid("it is not UTF-8"))?;
            let text = line.trim_start_matches('\u{feff}').trim();
            if !text.is_empty() {
                return Ok(Some(text.to_owned()));
            }
        }
    }
}

/// serde counts within the line, which would contradict the line's own number.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause);
    format!("it is damaged at column {} ({cause})", error.column())
}

fn invalid<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(problem.into()))
}
