//! The votes on an approval under a rule. They are part of its result, so the one write that adds a
//! vote also settles the request if that vote decides it.

use handraise::text::printable_line;
use handraise::{AskResult, Kind, Outcome, Status, Vote};
use jiff::Timestamp;

use super::rows::WRITTEN;
use crate::store::{Batch, Sql, json, sql};
use crate::{Error, Person, Record, Result, Ruling};

/// What a pending request's result becomes when a voter sends the answer or the decline that `given`
/// holds. It is still pending after an Allow below the quorum.
pub(super) fn cast(record: &Record, mut given: AskResult, now: Timestamp) -> Result<AskResult> {
    let vote = Vote::cast_in(&given, now.to_string());
    let (Some(rule), Some(vote)) = (record.approval_rule(), vote) else {
        return Ok(given);
    };
    let (id, earlier) = (record.id(), &record.result.votes);
    if let Some(first) = earlier.first()
        && vote.approved
        && vote.selected != first.selected
    {
        return Err(Error::Invalid(printable_line(&format!(
            "{} allowed request {id} with {}, and all who allow it must choose the same: choose that, or deny it",
            first.name,
            json(&first.selected)
        ))));
    }
    if vote.approved && earlier.len() + 1 < rule.quorum {
        if !given.attachments.is_empty() {
            return Err(Error::Invalid(format!(
                "request {id} needs more votes after this one, and only the vote that settles it can carry files: take them off, and say it in a note"
            )));
        }
        given = record.result_of(Outcome::Pending);
    }
    given.set_votes(&record.request, [&earlier[..], &[vote]].concat());
    Ok(given)
}

/// Whether `given` says nothing but what this person said with an Allow that did not settle the
/// request. The note may be missing, as it is when they tap Allow again on another surface.
pub(super) fn is_repeated(record: &Record, person: &Person, given: &AskResult) -> bool {
    let (Some(rule), Some(again)) = (&record.rule, Vote::cast_in(given, String::new())) else {
        return false;
    };
    let is_same = |own: &Vote| {
        Some(&*own.name) == person.voter()
            && own.approved
            && own.selected == again.selected
            && (again.note.is_none() || again.note == own.note)
    };
    let mut below_quorum = record.result.votes.iter().take(rule.quorum - 1);
    again.approved && given.attachments.is_empty() && below_quorum.any(is_same)
}

/// Lists whom a request still awaits, if this batch has written it, so that a query can find it by person.
pub(super) fn list_awaited(batch: &mut Batch, record: &Record) {
    let Some(rule) = &record.rule else {
        return;
    };
    let delete = format!("DELETE FROM voters WHERE request_id = ?1 AND {WRITTEN}");
    batch.push(sql!(delete, record.id()));
    if record.status().is_settled() {
        return;
    }
    let awaited = rule.awaited(&record.result.votes, Timestamp::MAX);
    for (name, since) in rule.voters().filter(|(name, _)| awaited.contains(name)) {
        let insert =
            format!("INSERT INTO voters SELECT ?1, ?2, ?3 WHERE {WRITTEN} ON CONFLICT DO NOTHING");
        batch.push(sql!(insert, record.id(), name, since));
    }
}

/// The condition that a request awaits this person now.
pub(super) fn awaits(statement: &mut Sql, person: &str, now: Timestamp) -> String {
    let (person, now) = (statement.bind(person), statement.bind(now));
    format!(
        "status = 'pending' AND id IN (SELECT request_id FROM voters WHERE name = {person} AND since <= {now})"
    )
}

/// Whether a record claims no more than its rule allows. One that was imported, or written by a
/// release that knows no rules, might.
pub(super) fn keeps_to_rule(record: &Record) -> bool {
    let (result, request) = (&record.result, &record.request);
    let Some(rule) = &record.rule else {
        return result.votes.is_empty();
    };
    let is_decided_rightly = match result.status {
        Status::Answered | Status::Declined => {
            (result.by.as_ref()).is_some_and(|by| rule.names().any(|name| name == by.name))
        }
        Status::Remembered | Status::Defaulted => false,
        _ => result.votes.iter().all(|vote| vote.approved),
    };
    let is_counted_rightly = match request.kind {
        Kind::Approval => bear_out(rule, &result.votes, result.is_approved()),
        _ => rule.quorum == 1 && result.votes.is_empty(),
    };
    let is_editable = request.action.as_ref().is_some_and(|it| it.editable);
    is_decided_rightly
        && is_counted_rightly
        && (rule.quorum == 1 || !is_editable)
        && !record.remember
        && record.superseded_by.is_none()
}

/// Whether each vote is that of a person who had one at its time, and all of them give this verdict.
pub(super) fn bear_out(rule: &Ruling, votes: &[Vote], is_approved: bool) -> bool {
    let counts = |(index, vote): (usize, &Vote)| {
        let awaited = vote.at.parse().map(|at| rule.awaited(&votes[..index], at));
        awaited.is_ok_and(|awaited| awaited.contains(&&*vote.name))
    };
    let is_met = votes.len() >= rule.quorum && votes.iter().all(|vote| vote.approved);
    rule.quorum > 0 && votes.iter().enumerate().all(counts) && is_met == is_approved
}
