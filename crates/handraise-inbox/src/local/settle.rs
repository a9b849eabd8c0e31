//! The end of a request: it settles once, and its result is then collected.

use handraise::{Answer, AskResult, Kind, Outcome, Request, Status};
use jiff::Timestamp;

use super::{Tx, memory, rows, subscriptions};
use crate::backend::Settlement;
use crate::store::{json, values};
use crate::{Error, Person, Record, Result};

pub(super) fn settle(tx: &mut Tx, id: &str, settlement: Settlement) -> Result<Record> {
    let record = rows::get(tx, id)?;
    let outcome = match settlement {
        Settlement::Answer(answer, person) => answered(&record.request, &answer, person),
        Settlement::Decline(reason, Person { name, via }) => {
            Ok(Outcome::Declined { reason, name, via })
        }
        Settlement::Withdraw => Ok(Outcome::Withdrawn {
            agent: record.asker.agent.clone(),
        }),
    };
    let result_of = |outcome| AskResult::new(id, &record.to_call(), outcome);
    if record.status().is_settled() {
        let remembers =
            matches!(&outcome, Ok(Outcome::Answered { answer, .. }) if answer.as_answer().remember);
        if !outcome.is_ok_and(|again| is_resend(&record.result, &result_of(again))) {
            return Err(Error::Settled(Box::new(record)));
        }
        // Sending it again is how a person adds a `--remember` that they forgot.
        if remembers && !record.remember {
            memory::remember(tx, &record)?;
            tx.touch(id)?;
        }
        return rows::get(tx, id);
    }
    let outcome = outcome?;
    if let Outcome::Answered { answer, name, .. } = &outcome {
        tx.execute(
            "DELETE FROM drafts WHERE request_id = ?1 AND person = ?2",
            values![id, name],
        )?;
        if answer.as_answer().remember {
            memory::remember(tx, &record)?;
        }
    }
    store(tx, &record, &result_of(outcome), tx.now)?;
    rows::get(tx, id)
}

fn answered(request: &Request, answer: &Answer, Person { name, via }: Person) -> Result<Outcome> {
    Ok(Outcome::Answered {
        answer: request.check(answer)?,
        name,
        via,
    })
}

fn is_resend(first: &AskResult, again: &AskResult) -> bool {
    let name = |result: &AskResult| result.by.as_ref().map(|by| by.name.clone());
    (first.status, name(first), first.to_answer()) == (again.status, name(again), again.to_answer())
}

/// The one write that settles a request.
pub(super) fn store(tx: &mut Tx, record: &Record, result: &AskResult, at: Timestamp) -> Result<()> {
    let revision = tx.revision()?;
    let changed = tx.execute(
        "UPDATE requests SET status = ?2, result = ?3, words = ?4, settled_at = ?5, revision = ?6
         WHERE id = ?1 AND status = 'pending'",
        values![
            record.id(),
            result.status.as_str(),
            json(result),
            rows::words(record, result),
            at,
            revision
        ],
    )?;
    if changed != 1 {
        return Err(Error::Store(format!(
            "the row of request {} is damaged",
            record.id()
        )));
    }
    tx.news.settled.push(record.id().to_owned());
    subscriptions::mark(tx, record.id())
}

pub(super) fn next_deadline(tx: &mut Tx) -> Result<Option<Timestamp>> {
    let sql =
        "SELECT min(expires_at) FROM requests WHERE status = 'pending' AND expires_at IS NOT NULL";
    tx.one(sql, &[])?.next()
}

pub(super) fn apply_deadlines(tx: &mut Tx) -> Result<()> {
    let due = "WHERE status = 'pending' AND expires_at <= ?1 LIMIT 1000";
    for stored in rows::select(tx, due, values![tx.now])? {
        let record = &stored.record;
        let outcome = match recommended(&record.request) {
            Some(defaulted) if stored.defaults => defaulted,
            _ => Outcome::Expired,
        };
        let result = AskResult::new(record.id(), &record.to_call(), outcome);
        // It ended at its deadline, however much later a process came to look.
        store(tx, record, &result, record.expires_at.unwrap_or(tx.now))?;
    }
    Ok(())
}

fn recommended(request: &Request) -> Option<Outcome> {
    if request.kind != Kind::Question {
        return None;
    }
    let mut answer = Answer::new();
    for question in &request.questions {
        answer = answer.select(&question.id, [&question.recommendation()?.label]);
    }
    Some(Outcome::Defaulted {
        answer: request.check(&answer).ok()?,
    })
}

pub(super) fn collect(tx: &mut Tx, id: &str) -> Result<()> {
    let mark = "UPDATE requests SET collected = 1, stopped = 0, left_at = NULL
        WHERE id = ?1 AND collected = 0 AND status <> 'pending'";
    if tx.execute(mark, values![id])? == 0 {
        return rows::check_exists(tx, id);
    }
    tx.execute("DELETE FROM askers WHERE request_id = ?1", values![id])?;
    tx.touch(id)
}

pub(super) fn supersede(tx: &mut Tx, id: &str, answer: &Answer, person: Person) -> Result<Record> {
    let record = rows::get(tx, id)?;
    if record.status() == Status::Pending {
        return Err(Error::Invalid(format!(
            "request {id} is still pending: answer it instead"
        )));
    }
    let outcome = answered(&record.request, answer, person)?;
    let result = AskResult::new(id, &record.to_call(), outcome);
    let mark = "UPDATE requests SET superseded = ?2 WHERE id = ?1 AND superseded IS NULL";
    tx.execute(mark, values![id, json(&result)])?;
    collect(tx, id)?;
    tx.touch(id)?;
    rows::get(tx, id)
}
