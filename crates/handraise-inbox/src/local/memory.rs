//! Remembered answers: reused only for a call in which the person would see the very same.

use handraise::{Answer, AskResult, Call, Decider, Kind, Outcome, Question, Request, new_id};
use jiff::Timestamp;

use super::Db;
use super::rows::{self, WRITTEN};
use crate::backend::Memory;
use crate::store::{Access, Batch, Row, Sql, json, sql};
use crate::{Error, NewRequest, Record, Result, sha256_hex};

/// Covers all that the person saw, but for case, spacing and the order of options.
pub(super) fn hash(project: &str, request: &Request) -> String {
    let optional = |text: &Option<String>| fold(text.as_deref().unwrap_or_default());
    let questions: Vec<_> = (request.questions.iter())
        .map(|question| {
            let mut options: Vec<_> = (question.options.iter())
                .map(|option| {
                    [
                        fold(&option.label),
                        optional(&option.description),
                        optional(&option.preview),
                    ]
                })
                .collect();
            options.sort();
            let texts = [
                optional(&question.header),
                fold(&question.question),
                optional(&question.placeholder),
            ];
            (texts, options, question.multi_select, question.allow_text)
        })
        .collect();
    sha256_hex(json(&(project, optional(&request.context), questions)))
}

fn fold(text: &str) -> String {
    text.to_lowercase()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Keeps the answer of a request that this batch has written, in place of what the same agent was
/// told earlier.
pub(super) fn remember(batch: &mut Batch, record: &mut Record) {
    let hash = hash(&record.asker.project, &record.request);
    batch.take_turns(&hash);
    let replace = format!(
        "UPDATE requests SET memory_hash = CASE WHEN id = ?1 THEN ?2 END, revision = revision()
         WHERE (id = ?1 OR (memory_hash = ?2 AND agent || '' = ?3)) AND {WRITTEN}"
    );
    batch.push(sql!(replace, record.id(), hash, &record.asker.agent));
    record.remember = true;
}

/// The condition for an answer that may fit the call. No answer is reused for an approval.
pub(super) fn fits(statement: &mut Sql, new: &NewRequest) -> Option<String> {
    let request = Some(&new.call.request).filter(|request| request.kind == Kind::Question)?;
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

/// This also forgets what other agents were told for the same call, which would take its place.
pub(super) async fn forget(db: &Db, id: &str) -> Result<()> {
    let held = sql!("SELECT memory_hash FROM requests WHERE id = ?1", id);
    let mut row = (db.rows(held).await?.pop()).ok_or_else(|| Error::not_found(id))?;
    let Some(hash) = row.next::<Option<String>>()? else {
        return Err(Error::Invalid(format!(
            "request {id} holds no remembered answer"
        )));
    };
    let forget =
        "UPDATE requests SET memory_hash = NULL, revision = revision() WHERE memory_hash = ?1";
    db.write(Access::Write, sql!(forget, hash)).await.map(drop)
}
