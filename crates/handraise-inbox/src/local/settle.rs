//! The end of a request: it settles once, perhaps after some votes, and its result is then collected.

use handraise::{Answer, AskResult, Attachment, Outcome, Secrets, Status};
use jiff::Timestamp;

use super::rows::{self, Stored, WRITTEN};
use super::secrets::{self, Spent};
use super::{Db, files, memory, subscriptions, votes};
use crate::backend::Settlement;
use crate::store::{Access, Batch, Slot, json, sql};
use crate::{Error, Person, Record, Result};

/// The replies that say whether a request was settled, and whether a subscription is to hear of it.
pub(super) struct Settling {
    pub(super) written: Slot,
    pub(super) marks: Slot,
}

/// How a request is to end, in the parts that are stored apart.
struct Ending {
    /// It has neither secrets nor the bytes of files.
    result: AskResult,
    files: Vec<Attachment>,
    secrets: Option<Secrets>,
    /// The person whose draft it finishes.
    answerer: Option<String>,
    remembers: bool,
}

pub(super) async fn settle(db: &Db, id: &str, settlement: Settlement) -> Result<Record> {
    loop {
        // The read applies every deadline up to this time, so what wins is dated before its own.
        let now = db.now();
        let mut stored = rows::get(db, id).await?;
        let (record, is_pending) = (&stored.record, !stored.record.status().is_settled());
        let ending = Ending::of(db, record, settlement.clone()).await;
        if let Some(person) = settlement.person() {
            if (ending.as_ref()).is_ok_and(|it| votes::is_repeated(record, person, &it.result)) {
                return Ok(stored.record);
            } else if is_pending {
                record.check_voter(person.voter(), now)?;
            }
        }
        let ending = match ending {
            Err(Error::Answer(_) | Error::Invalid(_)) if has_moved_on(db, &mut stored).await? => {
                return Err(Error::Settled(Box::new(stored.record)));
            }
            ending => ending?,
        };
        let mut batch = Batch::new(Access::Write);
        let (written, marks) = if is_pending {
            let result = votes::cast(&stored.record, ending.result, now)?;
            let (written, marks) = if result.status.is_settled() {
                let Settling { written, marks } = store(&mut batch, &mut stored, result, now);
                (written, Some(marks))
            } else {
                (stored.put_result(&mut batch, result, None), None)
            };
            files::store(&mut batch, id, &ending.files);
            if let Some(secrets) = &ending.secrets {
                secrets::store(db, &mut batch, id, secrets).await?;
            }
            let draft =
                format!("DELETE FROM drafts WHERE request_id = ?1 AND person = ?2 AND {WRITTEN}");
            batch.push(sql!(draft, id, ending.answerer));
            (written, marks)
        } else if !ending.is_resend(db, &stored.record.result).await? {
            return Err(Error::Settled(Box::new(stored.record)));
        } else if ending.remembers && !stored.record.remember {
            // Sending it again is how a person adds a `--remember` that they forgot.
            let touch = "UPDATE requests SET revision = revision() WHERE id = ?1";
            (batch.push(sql!(touch, id)), None)
        } else {
            return Ok(stored.record);
        };
        if ending.remembers {
            let others = memory::lookalikes(db, &stored.record).await?;
            memory::remember(&mut batch, &mut stored.record, &others);
        }
        let replies = db.run(batch).await?;
        if replies.any(written) {
            if let Some(secrets) = &ending.secrets {
                db.receipts.add(id, secrets);
            }
            subscriptions::report(db, &replies, marks);
            return Ok(stored.record);
        }
    }
}

/// Reads the request again, and says whether it is settled. That matters more than a fault in an
/// answer, and may be its cause, since uploads go when another answer wins.
async fn has_moved_on(db: &Db, stored: &mut Stored) -> Result<bool> {
    *stored = rows::get(db, stored.record.id()).await?;
    Ok(stored.record.status().is_settled())
}

impl Ending {
    async fn of(db: &Db, record: &Record, settlement: Settlement) -> Result<Self> {
        let (id, request) = (record.id(), &record.request);
        let (mut answerer, mut remembers) = (None, false);
        let outcome = match settlement {
            Settlement::Answer(mut answer, Person { name, via, .. }) => {
                if let Some(unknown) = files::resolve(db, id, &mut answer.attachments).await? {
                    return Err(files::not_held(id, &unknown));
                }
                let answer = request.check(&answer)?;
                answerer = Some(name.clone());
                remembers = answer.as_answer().remember && record.rule.is_none();
                Outcome::Answered { answer, name, via }
            }
            Settlement::Decline(reason, Person { name, via, .. }) => {
                Outcome::Declined { reason, name, via }
            }
            Settlement::Withdraw => Outcome::Withdrawn {
                agent: record.asker.agent.clone(),
            },
        };
        let mut result = record.result_of(outcome);
        let secrets = Some(result.take_secrets(request)).filter(|it| !it.is_empty());
        Ok(Self {
            files: files::take(&mut result.attachments),
            secrets,
            result,
            answerer,
            remembers,
        })
    }

    async fn is_resend(&self, db: &Db, first: &AskResult) -> Result<bool> {
        let gist = |result: &AskResult| {
            let name = result.by.as_ref().map(|by| by.name.clone());
            (
                result.status,
                name,
                result.to_answer(),
                result.lacks_secrets(),
            )
        };
        match &self.secrets {
            _ if gist(first) != gist(&self.result) => Ok(false),
            Some(secrets) => secrets::are_stored(db, &first.id, secrets).await,
            None => Ok(true),
        }
    }
}

/// The one write that settles a request. It does so only if the row is still as it was read.
pub(super) fn store(
    batch: &mut Batch,
    stored: &mut Stored,
    result: AskResult,
    at: Timestamp,
) -> Settling {
    let written = stored.put_result(batch, result, Some(at));
    let record = &stored.record;
    files::drop_unused(batch, record);
    batch.announce_settled(record.id());
    let marks = subscriptions::mark(batch, record.id());
    Settling { written, marks }
}

/// `agent` is the only one whose request it may be.
pub(super) async fn collect(db: &Db, id: &str, agent: Option<&str>) -> Result<()> {
    let mut batch = Batch::new(Access::Write);
    mark_collected(&mut batch, id, agent, "true");
    let spent = Spent::find(&mut batch);
    let mut replies = rows::change(db, batch, id, agent).await?;
    spent.wipe(db, &mut replies).await;
    Ok(())
}

pub(super) fn mark_collected(batch: &mut Batch, id: &str, agent: Option<&str>, condition: &str) {
    let mark = format!("UPDATE requests SET collected = 1, stopped = 0, left_at = NULL, revision = revision()
        WHERE id = ?1 AND agent = coalesce(?2, agent) AND collected = 0 AND status <> 'pending' AND {condition}");
    batch.push(sql!(mark, id, agent));
    let askers = format!("DELETE FROM askers WHERE request_id = ?1 AND {WRITTEN}");
    batch.push(sql!(askers, id));
}

pub(super) async fn supersede(db: &Db, id: &str, answer: Answer, person: Person) -> Result<Record> {
    let stored = rows::get(db, id).await?;
    let record = &stored.record;
    if record.status() == Status::Pending {
        return Err(Error::Invalid(format!(
            "request {id} is still pending: answer it instead"
        )));
    }
    if let Some(rule) = &record.rule {
        return Err(Error::Forbidden(format!(
            "request {id} is under the rule {:?}, so no answer from elsewhere can stand beside its result",
            rule.name
        )));
    }
    // The agent has had this answer, so its secrets are not kept at all.
    let ending = Ending::of(db, record, Settlement::Answer(answer, person)).await?;
    let result = json(&ending.result);
    let (mut batch, added) = (Batch::new(Access::Write), result.len());
    let mark = "UPDATE requests SET superseded = ?2, revision = revision()
        WHERE id = ?1 AND superseded IS NULL";
    batch.push(sql!(mark, id, result));
    files::store(&mut batch, id, &ending.files);
    stored.keep_brief(&mut batch, added);
    mark_collected(&mut batch, id, None, "true");
    let spent = Spent::find(&mut batch);
    spent.wipe(db, &mut db.run(batch).await?).await;
    Ok(rows::get(db, id).await?.record)
}
