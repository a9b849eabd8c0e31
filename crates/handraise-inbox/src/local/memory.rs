//! Remembered answers: reused only for a call in which the person would see the very same.

use std::ops::Range;

use handraise::{Answer, AskResult, Call, Decider, Outcome, Question, new_id};
use jiff::Timestamp;

use super::Db;
use super::rows::{self, WRITTEN};
use crate::backend::Memory;
use crate::likeness::{fold, hash, is_same};
use crate::store::{Access, Batch, Row, Sql, sql};
use crate::{Error, NewRequest, Record, Result};

/// Keeps the answer of a request that this batch has written, in place of earlier answers to the
/// same call. Those of an agent that is given only its own answers stay, since it still gets them.
pub(super) fn remember(batch: &mut Batch, record: &mut Record, lookalikes: &[String]) {
    let hash = hash(&record.asker.project, &record.request);
    batch.take_turns(&hash);
    let mut replace = sql!(
        "UPDATE requests SET memory_hash = CASE WHEN id = ?1 THEN ?2 END, revision = revision()",
        record.id(),
        hash,
        &record.asker.agent
    );
    let is_lookalike = replace.is_one_of("id", lookalikes);
    replace.append(&format!(
        "WHERE (id = ?1 OR (memory_hash = ?2 AND NOT {is_lookalike} AND (agent || '' = ?3 OR shares_memory = 1)))
         AND {WRITTEN}"
    ));
    batch.push(replace);
    record.remember = true;
}

/// The ids of the remembered requests that have this one's hash, but ask something else.
pub(super) async fn lookalikes(db: &Db, record: &Record) -> Result<Vec<String>> {
    let mut statement = rows::select();
    let hash = statement.bind(hash(&record.asker.project, &record.request));
    statement.append(&format!("WHERE memory_hash = {hash}"));
    let others = readable(db.rows(statement).await?, db.now())
        .filter(|other| !is_same(&other.request, &record.request));
    Ok(others.map(|other| other.result.id).collect())
}

/// The condition for an answer that may fit the call. No answer is reused for an approval or a secret.
pub(super) fn fits(statement: &mut Sql, new: &NewRequest) -> Option<String> {
    let request = Some(&new.call.request).filter(|request| request.can_be_remembered())?;
    let hash = statement.bind(hash(&new.asker.project, request));
    Some(format!("memory_hash = {hash}"))
}

/// The statement whose rows [`recall`] takes.
pub(super) fn candidates(new: &NewRequest) -> Option<Sql> {
    let mut statement = rows::select();
    let fits = fits(&mut statement, new)?;
    statement.append(&format!("WHERE {fits}"));
    Some(statement)
}

pub(super) fn recall(
    candidates: Vec<Row>,
    new: &NewRequest,
    memory: Memory,
    now: Timestamp,
) -> Option<AskResult> {
    readable(candidates, now)
        .filter(|given| memory == Memory::OfProject || given.asker.agent == new.asker.agent)
        .filter(|given| is_same(&given.request, &new.call.request))
        .max_by_key(|given| given.settled_at)
        .and_then(|given| reuse(&given, &new.call))
}

/// A damaged answer is not reused, so the person is asked again.
fn readable(rows: Vec<Row>, now: Timestamp) -> impl Iterator<Item = Record> {
    let stored = rows.into_iter().map(move |row| rows::read(row, now));
    stored.filter_map(|stored| {
        Some(
            stored
                .inspect_err(|error| tracing::warn!("{error}"))
                .ok()?
                .record,
        )
    })
}

/// The earlier answer under the new call's ids and spelling.
fn reuse(given: &Record, call: &Call) -> Option<AskResult> {
    let (request, mut answer) = (&call.request, Answer::new());
    answer.note.clone_from(&given.result.note);
    let earlier = given.request.questions.iter().zip(&given.result.answers);
    for (question, (asked, given)) in request.questions.iter().zip(earlier) {
        let entry = answer.entry(&question.id);
        entry.selected = given
            .selected
            .iter()
            .map(|label| same_option(asked, label, question))
            .collect::<Option<_>>()?;
        (entry.text, entry.note) = (given.text.clone(), given.note.clone());
    }
    let (mut by, at) = (
        given.result.by.clone()?,
        format!("{:.0}", given.settled_at?),
    );
    let outcome = Outcome::Remembered {
        answer: request.check(&answer).ok()?,
        name: by.name.clone(),
        via: by.via?,
        at: at.clone(),
    };
    let mut result = AskResult::new(new_id(), call, outcome);
    // Only the earlier `By` has the name of a way in that this release does not know.
    (by.kind, by.at) = (Decider::Memory, Some(at));
    result.by = Some(by);
    Some(result)
}

/// Where only case or spacing tells options apart, nothing but the very same option will do.
fn same_option(asked: &Question, label: &str, question: &Question) -> Option<String> {
    let alike: Vec<_> = question
        .options
        .iter()
        .filter(|option| fold(&option.label) == fold(label))
        .collect();
    let same = match alike[..] {
        [only] => only,
        _ => asked
            .options
            .get(asked.position(label)?)
            .filter(|chosen| alike.contains(chosen))?,
    };
    Some(same.label.clone())
}

pub(super) async fn list(db: &Db) -> Result<Vec<Record>> {
    let mut all = rows::select();
    all.append("WHERE memory_hash IS NOT NULL");
    let mut records = Vec::from_iter(readable(db.rows(all).await?, db.now()));
    records.sort_by_key(|record| record.settled_at);
    Ok(records)
}

/// The project's requests that a person answered within this time.
pub(super) async fn answered_in(
    db: &Db,
    project: &str,
    time: Range<Timestamp>,
) -> Result<Vec<Record>> {
    let mut statement = rows::select();
    let [start, end] = [time.start, time.end].map(|at| statement.bind(at));
    let project = statement.bind(project);
    statement.append(&format!(
        "WHERE settled_at >= {start} AND settled_at < {end} AND status = 'answered' AND project = {project}"
    ));
    Ok(readable(db.rows(statement).await?, db.now()).collect())
}

/// This also forgets what other agents were told for the same call, which would take its place.
pub(super) async fn forget(db: &Db, id: &str) -> Result<()> {
    let record = rows::get(db, id).await?.record;
    if !record.remember {
        return Err(Error::Invalid(format!(
            "request {id} holds no remembered answer"
        )));
    }
    let mut forget = sql!(
        "UPDATE requests SET memory_hash = NULL, revision = revision()
         WHERE memory_hash = (SELECT memory_hash FROM requests WHERE id = ?1)",
        id
    );
    let is_lookalike = forget.is_one_of("id", &lookalikes(db, &record).await?);
    forget.append(&format!("AND NOT {is_lookalike}"));
    db.write(Access::Write, forget).await.map(drop)
}
