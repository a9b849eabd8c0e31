//! Remembered answers: reused only for a call in which the person would see the very same.

use handraise::{Answer, AskResult, Call, Decider, Kind, Outcome, Question, Request, new_id};

use super::{Tx, rows};
use crate::backend::Memory;
use crate::store::{json, values};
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

/// Keeps the answer for reuse, in place of what the same agent was told earlier.
pub(super) fn remember(tx: &mut Tx, record: &Record) -> Result<()> {
    let (hash, revision) = (hash(&record.asker.project, &record.request), tx.revision()?);
    tx.execute(
        "UPDATE requests SET memory_hash = NULL, revision = ?3 WHERE memory_hash = ?1 AND agent = ?2",
        values![&hash, &record.asker.agent, revision],
    )?;
    tx.execute(
        "UPDATE requests SET memory_hash = ?2 WHERE id = ?1",
        values![record.id(), hash],
    )?;
    Ok(())
}

pub(super) fn recall(tx: &mut Tx, new: &NewRequest, memory: Memory) -> Result<Option<AskResult>> {
    let request = &new.call.request;
    if request.kind != Kind::Question {
        return Ok(None);
    }
    let given = rows::records(
        tx,
        "WHERE memory_hash = ?1",
        values![hash(&new.asker.project, request)],
    )?;
    Ok(given
        .into_iter()
        .filter(|given| memory == Memory::OfProject || given.asker.agent == new.asker.agent)
        .max_by_key(|given| given.settled_at)
        .and_then(|given| reuse(&given, &new.call)))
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

pub(super) fn list(tx: &mut Tx) -> Result<Vec<Record>> {
    let mut records = rows::records(tx, "WHERE memory_hash IS NOT NULL", &[])?;
    records.sort_by_key(|record| record.settled_at);
    Ok(records)
}

/// This also forgets what other agents were told for the same call, which would take its place.
pub(super) fn forget(tx: &mut Tx, id: &str) -> Result<()> {
    let revision = tx.revision()?;
    let sql = "UPDATE requests SET memory_hash = NULL, revision = ?2
        WHERE memory_hash = (SELECT memory_hash FROM requests WHERE id = ?1)";
    if tx.execute(sql, values![id, revision])? == 0 {
        rows::check_exists(tx, id)?;
        return Err(Error::Invalid(format!(
            "request {id} holds no remembered answer"
        )));
    }
    Ok(())
}
