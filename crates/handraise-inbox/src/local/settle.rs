//! The end of a request: it settles once, and its result is then collected.

use handraise::{Answer, AskResult, Outcome, Request, Status};
use jiff::Timestamp;

use super::rows::{self, Stored, WRITTEN};
use super::{Db, memory, subscriptions};
use crate::backend::Settlement;
use crate::store::{Access, Batch, Slot, json, sql};
use crate::{Error, Person, Record, Result, search};

/// The replies that say whether a request was settled, and whether a subscription is to hear of it.
pub(super) struct Settling {
    pub(super) written: Slot,
    pub(super) marks: Slot,
}

pub(super) async fn settle(db: &Db, id: &str, settlement: Settlement) -> Result<Record> {
    loop {
        // The read applies every deadline up to this time, so what wins is dated before its own.
        let now = db.now();
        let mut stored = rows::get(db, id).await?;
        let (outcome, mut batch) = (
            outcome(&stored.record, &settlement),
            Batch::new(Access::Write),
        );
        let result_of = |outcome| AskResult::new(id, &stored.record.to_call(), outcome);
        let (answerer, remembers) = match &outcome {
            Ok(Outcome::Answered { answer, name, .. }) => {
                (Some(name.clone()), answer.as_answer().remember)
            }
            _ => (None, false),
        };
        let (written, marks) = if !stored.record.status().is_settled() {
            let result = result_of(outcome?);
            let Settling { written, marks } = store(&mut batch, &mut stored, result, now);
            let draft =
                format!("DELETE FROM drafts WHERE request_id = ?1 AND person = ?2 AND {WRITTEN}");
            batch.push(sql!(draft, id, answerer));
            (written, Some(marks))
        } else if !outcome.is_ok_and(|again| is_resend(&stored.record.result, &result_of(again))) {
            return Err(Error::Settled(Box::new(stored.record)));
        } else if remembers && !stored.record.remember {
            // Sending it again is how a person adds a `--remember` that they forgot.
            let touch = "UPDATE requests SET revision = revision() WHERE id = ?1";
            (batch.push(sql!(touch, id)), None)
        } else {
            return Ok(stored.record);
        };
        if remembers {
            let others = memory::lookalikes(db, &stored.record).await?;
            memory::remember(&mut batch, &mut stored.record, &others);
        }
        let replies = db.run(batch).await?;
        if replies.any(written) {
            subscriptions::report(db, &replies, marks);
            return Ok(stored.record);
        }
    }
}

fn outcome(record: &Record, settlement: &Settlement) -> Result<Outcome> {
    match settlement.clone() {
        Settlement::Answer(answer, person) => answered(&record.request, &answer, person),
        Settlement::Decline(reason, Person { name, via }) => {
            Ok(Outcome::Declined { reason, name, via })
        }
        Settlement::Withdraw => Ok(Outcome::Withdrawn {
            agent: record.asker.agent.clone(),
        }),
    }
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

/// The one write that settles a request. It does so only if the row is still as it was read.
pub(super) fn store(
    batch: &mut Batch,
    stored: &mut Stored,
    result: AskResult,
    at: Timestamp,
) -> Settling {
    let (text, record) = (json(&result), &mut stored.record);
    let added = text.len();
    let written = batch.push(sql!(
        "UPDATE requests SET status = ?3, result = ?4, words = ?5, settled_at = ?6, revision = revision()
         WHERE id = ?1 AND revision = ?2 AND status = 'pending'",
        record.id(),
        stored.revision,
        result.status.as_str(),
        text,
        search::words(record, &result),
        at,
    ));
    (record.result, record.settled_at) = (result, Some(at));
    record.on_deadline = None;
    record.reconsider();
    batch.announce_settled(record.id());
    let marks = subscriptions::mark(batch, record.id());
    stored.keep_brief(batch, added);
    Settling { written, marks }
}

/// `agent` is the only one whose request it may be.
pub(super) async fn collect(db: &Db, id: &str, agent: Option<&str>) -> Result<()> {
    let mut batch = Batch::new(Access::Write);
    mark_collected(&mut batch, id, agent, "true");
    rows::change(db, batch, id, agent).await
}

pub(super) fn mark_collected(batch: &mut Batch, id: &str, agent: Option<&str>, condition: &str) {
    let mark = format!("UPDATE requests SET collected = 1, stopped = 0, left_at = NULL, revision = revision()
        WHERE id = ?1 AND agent = coalesce(?2, agent) AND collected = 0 AND status <> 'pending' AND {condition}");
    batch.push(sql!(mark, id, agent));
    let askers = format!("DELETE FROM askers WHERE request_id = ?1 AND {WRITTEN}");
    batch.push(sql!(askers, id));
}

pub(super) async fn supersede(
    db: &Db,
    id: &str,
    answer: &Answer,
    person: Person,
) -> Result<Record> {
    let stored = rows::get(db, id).await?;
    let record = &stored.record;
    if record.status() == Status::Pending {
        return Err(Error::Invalid(format!(
            "request {id} is still pending: answer it instead"
        )));
    }
    let outcome = answered(&record.request, answer, person)?;
    let result = json(&AskResult::new(id, &record.to_call(), outcome));
    let (mut batch, added) = (Batch::new(Access::Write), result.len());
    let mark = "UPDATE requests SET superseded = ?2, revision = revision()
        WHERE id = ?1 AND superseded IS NULL";
    batch.push(sql!(mark, id, result));
    stored.keep_brief(&mut batch, added);
    mark_collected(&mut batch, id, None, "true");
    db.run(batch).await?;
    Ok(rows::get(db, id).await?.record)
}
