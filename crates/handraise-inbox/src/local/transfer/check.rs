//! Whether a record is one that an inbox could have made.

use std::collections::HashSet;

use handraise::{Decider, Request, Status};

use super::invalid;
use crate::{Record, Result};

/// Refuses a record that no inbox would have made.
pub(super) fn check(record: &Record) -> Result<()> {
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
