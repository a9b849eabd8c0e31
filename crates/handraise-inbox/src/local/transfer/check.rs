//! Whether a record is one that an inbox could have made.

use std::collections::HashSet;

use handraise::{AskResult, Attachment, Decider, Request, Status};

use super::invalid;
use crate::local::files::{MOST_BYTES, MOST_FILES};
use crate::local::votes;
use crate::record::check_name;
use crate::{Record, Result, Ruling, Trace};

/// Refuses a record that no inbox would have made, or whose files are not among `files`.
pub(super) fn check(record: &Record, files: &[Attachment]) -> Result<()> {
    let (id, result) = (record.id(), &record.result);
    check_id(id)?;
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
        && !(record.remember && (record.request.has_secret() || !result.attachments.is_empty()))
        && questions > 0
        && result.answers.len() == if has_answer { questions } else { 0 };
    if !is_sound {
        return invalid(format!(
            "the fields of request {id} do not fit its status, {}",
            result.status
        ));
    }
    if !votes::keeps_to_rule(record) {
        return invalid(format!("request {id} was not decided as its rule demands"));
    }
    (record.rule.iter().flat_map(Ruling::names)).try_for_each(|it| check_name("a voter", it))?;
    let mut results = [result].into_iter().chain(&record.superseded_by);
    if results.any(|result| holds_secret(&record.request, result)) {
        return invalid(format!("request {id} holds a secret, which no export does"));
    }
    let held = Vec::from_iter(files.iter().map(Attachment::without_bytes));
    if let Some(file) = record.files().find(|file| !held.contains(file)) {
        return invalid(format!("request {id} lacks its file {file}"));
    }
    if let Err(error) = Attachment::check_all(record.request.files()) {
        return invalid(format!("request {id}: {error}"));
    }
    match record.request.check_result(result) {
        Err(error) if has_answer => invalid(format!("request {id}: {error}")),
        _ => Ok(()),
    }
}

/// Refuses a trace that claims more than its votes bear out.
pub(super) fn check_trace(trace: &Trace) -> Result<()> {
    let id = &trace.id;
    check_id(id)?;
    match votes::bear_out(&trace.rule, &trace.votes, trace.approved == Some(true)) {
        true => Ok(()),
        false => invalid(format!("the trace of request {id} does not fit its votes")),
    }
}

fn check_id(id: &str) -> Result<()> {
    let is_fit = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9');
    match id.len() == 8 && id.bytes().all(is_fit) {
        true => Ok(()),
        false => invalid("a request's id is eight small letters and digits"),
    }
}

/// Refuses more files than one request holds.
pub(super) fn check_room(files: &[Attachment]) -> Result<()> {
    let bytes: u64 = files.iter().map(|file| file.size).sum();
    match files.len() as u64 <= MOST_FILES && bytes <= MOST_BYTES {
        true => Ok(()),
        false => invalid(format!(
            "a request holds at most {MOST_FILES} files and {} MiB",
            MOST_BYTES >> 20
        )),
    }
}

fn holds_secret(request: &Request, result: &AskResult) -> bool {
    let mut entries = request.questions.iter().zip(&result.answers);
    entries.any(|(question, entry)| {
        let texts = [&entry.text, &entry.file, &result.answer];
        question.secret && texts.iter().any(|text| text.is_some())
    })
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
