//! Ends the requests whose deadlines have passed.
//!
//! A deadline is stamped on a request when it is asked, and is applied before any read, so it holds
//! with no process running. If the clock jumps ahead, the deadlines that it passes end as `expired`
//! or `defaulted`, and stay ended. If it jumps back, they come later by as much.

use std::time::Duration;

use handraise::{Answer, Kind, Outcome, Request};
use jiff::Timestamp;

use super::rows::{self, Entry};
use super::{Db, settle, subscriptions};
use crate::store::{Access, Batch, Row, Sql, sql};
use crate::{OnDeadline, Record, Result};

/// Selects the time of the next deadline, or null if there is none.
pub(super) fn next() -> Sql {
    sql!("SELECT min(expires_at) FROM requests WHERE status = 'pending' AND expires_at IS NOT NULL")
}

/// Reads the time that is left from the reply to [`next`]. A deadline that is no number never
/// comes.
pub(super) fn time_left(mut rows: Vec<Row>, now: Timestamp) -> Option<Duration> {
    let left = (rows.pop()?.next::<i64>().ok()?).saturating_sub(now.as_microsecond());
    Some(Duration::from_micros(left.try_into().unwrap_or(0)))
}

/// Applies some of the deadlines that have passed, and says whether it has. Any number of processes
/// may do so at once, since a request settles only once.
pub(super) async fn apply(db: &Db) -> Result<bool> {
    let (mut due, now) = (rows::select_light(), db.now());
    let limit = due.bind(now);
    due.append(&format!(
        "WHERE status = 'pending' AND expires_at <= {limit} ORDER BY expires_at LIMIT 200"
    ));
    let mut due = Vec::from_iter(db.rows(due).await?.into_iter().map(Entry::of));
    due.truncate(rows::fitting(due.iter().map(|entry| entry.bytes)));
    let mut due = rows::fill_in(db, due).await?;
    // All processes then lock the rows in one order.
    due.sort_by(|one, other| one.id.cmp(&other.id));

    let (mut batch, mut marks) = (Batch::new(Access::Write), Vec::new());
    for entry in due {
        let id = entry.id.clone();
        let Ok(mut stored) = entry.into_stored(now) else {
            // A damaged request cannot be settled, and its deadline would stop every read.
            let lift = "UPDATE requests SET expires_at = NULL, revision = revision() WHERE id = ?1";
            batch.push(sql!(lift, id));
            continue;
        };
        let record = &stored.record;
        // It ended at its deadline, however much later a process came to look.
        let Some(at) = record.expires_at.filter(|&at| at <= now) else {
            continue;
        };
        let defaulted = recommended(&record.request).filter(|_| stored.defaults);
        let result = record.result_of(defaulted.unwrap_or(Outcome::Expired));
        marks.push(settle::store(&mut batch, &mut stored, result, at).marks);
    }
    let replies = db.run(batch).await?;
    subscriptions::report(db, &replies, marks);
    Ok(replies.any_at_all())
}

/// What the record's deadline will do, if it has one that is still to come.
pub(super) fn foresee(record: &Record, defaults: bool) -> Option<OnDeadline> {
    record.expires_at.filter(|_| record.settled_at.is_none())?;
    Some(match defaults && recommended(&record.request).is_some() {
        true => OnDeadline::Recommended,
        false => OnDeadline::Expire,
    })
}

fn recommended(request: &Request) -> Option<Outcome> {
    if request.kind != Kind::Question || request.has_secret() {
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
