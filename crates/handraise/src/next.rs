//! The `next` of a result. In a dialect it is all that a model gets for any status but
//! `answered`, so it names the status, the id and the values.

use crate::text::to_json;
use crate::{AskResult, Assumption, Kind, QuestionResult, Request, Status, Vote};

pub(crate) fn sentence(request: &Request, result: &AskResult) -> String {
    let files = (result.attached()).map(|files| format!("{files}: look at that before you go on."));
    let secrets = (result.answers.iter()).filter_map(QuestionResult::secret_advice);
    let sentences = [standing(request, result)].into_iter();
    let sentences = sentences.chain(votes(result)).chain(files);
    sentences.chain(secrets).collect::<Vec<_>>().join(" ")
}

fn standing(request: &Request, result: &AskResult) -> String {
    let id = &result.id;
    let name = result.by.as_ref().map_or("", |by| &by.name);
    let without_answer = match request.kind {
        Kind::Approval => "Nothing is approved: do not go ahead.",
        Kind::Turn => "There is nothing more to do: end your turn.",
        Kind::Question => {
            "Do not act as if an option had been chosen: do what does not depend on it, and say what is still open."
        }
    };
    match result.status {
        Status::Pending => pending(request, result),
        Status::Answered if request.kind == Kind::Approval => verdict(result),
        Status::Answered if request.kind == Kind::Turn => format!(
            "Request {id} was answered by a person, who read your last message. Their answer is what they want next: go on with it."
        ),
        Status::Answered => answered(result),
        Status::Remembered | Status::Defaulted if request.kind == Kind::Approval => {
            format!(
                "Request {id} is {}, and no person answered it. {without_answer}",
                result.status
            )
        }
        Status::Remembered => {
            let at = result
                .by
                .as_ref()
                .and_then(|by| by.at.as_deref())
                .unwrap_or("an earlier time");
            let redo = redo(result).unwrap_or_default();
            format!(
                "Request {id} is remembered: {name} gave this answer at {at} and chose to have it reused, so nobody was asked now{redo}. Go on with it: {}",
                values(result, QuestionResult::value)
            )
        }
        Status::Defaulted => format!(
            "Request {id} is defaulted: nobody answered, and the user's deadline took the recommended options. Go on with them, and say that no person chose them: {}",
            values(result, QuestionResult::value)
        ),
        Status::Declined => {
            let reason = result
                .note
                .as_ref()
                .map(|note| format!(" (reason: {note})"))
                .unwrap_or_default();
            format!(
                "Request {id} was declined: {name} chose not to answer{reason}, so do not ask it again. {without_answer}"
            )
        }
        Status::Withdrawn => format!(
            "Request {id} was withdrawn by its asker before anybody answered. {without_answer}"
        ),
        Status::Expired => format!(
            "Request {id} expired: its deadline passed before anybody answered. {without_answer}"
        ),
    }
}

/// The notes are given too, since an Allow before the last may have come with a condition.
fn votes(result: &AskResult) -> Option<String> {
    let describe = |vote: &Vote| match &vote.note {
        Some(note) => format!("{vote}, and wrote {}", to_json(note)),
        None => vote.to_string(),
    };
    let votes = Vec::from_iter(result.votes.iter().map(describe));
    (!votes.is_empty()).then(|| format!("Votes under its rule: {}.", votes.join("; ")))
}

fn pending(request: &Request, result: &AskResult) -> String {
    let assumed: Vec<_> = (request.questions.iter())
        .filter_map(|question| Some(format!("{}: {}", question.id, question.assume.as_ref()?)))
        .collect();
    let advice = if request.wait {
        "Do not guess and do not ask again: call `wait` with this id until it is answered."
            .to_owned()
    } else if assumed.is_empty() {
        "Go on with work that does not depend on it, and call `wait` with this id when you need the answer.".to_owned()
    } else {
        format!(
            "Go on with your assumption ({}), which nobody has agreed to, and call `wait` with this id before you finish.",
            assumed.join("; ")
        )
    };
    let hold = match request.kind {
        Kind::Approval => " Nothing is approved yet.",
        Kind::Question | Kind::Turn => "",
    };
    let cause = match result.votes.is_empty() {
        true => "nobody has answered yet",
        false => "it needs more votes",
    };
    format!("Request {} is pending: {cause}.{hold} {advice}", result.id)
}

/// What a person made of an approval.
fn verdict(result: &AskResult) -> String {
    let id = &result.id;
    let reason = match (result.reason(), result.answers.len()) {
        (None, 1) => String::new(),
        (Some(words), 1) => format!(" Heed what the person wrote: {}", to_json(&words)),
        _ => format!(
            " Heed what the person said: {}",
            values(result, |entry| match entry.selected.is_empty() {
                true => format!("no option, only own words: {:?}", entry.value()),
                false => entry.value(),
            })
        ),
    };
    let chosen = result.answers.iter().flat_map(|entry| &entry.selected);
    let chosen: Vec<_> = chosen.map(to_json).collect();
    let chosen = chosen.join(", ");
    if result.is_denied() {
        let why = match &result.answers[..] {
            all if all.iter().any(|entry| entry.text.is_some()) => {
                ", and own words grant no approval".to_owned()
            }
            // Among several labels there may be an "Allow", which would mislead.
            [only] if only.selected.len() == 1 => format!(", and chose {chosen}"),
            _ => String::new(),
        };
        return format!(
            "Request {id} is not approved: the person did not grant it{why}. Do not go ahead, and do not try to get the same effect in another way.{reason}"
        );
    }
    if !result.is_approved() {
        return format!(
            "Request {id} was answered by a person, who chose {chosen}. No option is marked as granting, so go ahead only if that choice allows it.{reason}"
        );
    }
    let what = match result.action() {
        Some(action) => {
            let change = match action.edited {
                true => "The person changed the input, so do not use your own. ",
                false => "",
            };
            let (tool, input) = (to_json(&action.tool), to_json(&action.input));
            format!("{change}Go ahead with exactly this: {tool} with the input {input}.")
        }
        None => "Go ahead with exactly what you asked for.".to_owned(),
    };
    format!("Request {id} was approved by a person, who chose {chosen}. {what}{reason}")
}

fn answered(result: &AskResult) -> String {
    let id = &result.id;
    let mut advice = "Go on with exactly these answers".to_owned();
    if result.note.is_some() || result.answers.iter().any(|entry| entry.note.is_some()) {
        advice.push_str(", and heed the notes");
    }
    advice.extend(redo(result));
    // Where nothing was chosen or written, the files are the answer.
    let has_words = result.answers.iter().any(|entry| !entry.skipped);
    if let Some(ids) = ids(result, |entry| entry.skipped).filter(|_| has_words) {
        advice.push_str(&format!(
            "; the person skipped {ids}, so use your own judgement there and say that you did"
        ));
    }
    format!("Request {id} was answered by a person. {advice}.")
}

/// The clause for an asker that went ahead on a wrong assumption.
fn redo(result: &AskResult) -> Option<String> {
    let ids = ids(result, |it| it.assumption == Some(Assumption::Overturned))?;
    Some(format!(
        "; your assumption on {ids} was overturned, so redo the work that rests on it"
    ))
}

fn ids(result: &AskResult, is_wanted: fn(&QuestionResult) -> bool) -> Option<String> {
    let wanted = result.answers.iter().filter(|entry| is_wanted(entry));
    let ids = Vec::from_iter(wanted.map(|entry| &*entry.id));
    (!ids.is_empty()).then(|| ids.join(", "))
}

fn values(result: &AskResult, value: fn(&QuestionResult) -> String) -> String {
    let note = |note: &Option<String>| {
        note.as_ref()
            .map(|note| format!(" (note: {note})"))
            .unwrap_or_default()
    };
    let entries: Vec<_> = (result.answers.iter())
        .map(|entry| {
            let value = if entry.skipped {
                "skipped".to_owned()
            } else {
                value(entry)
            };
            format!("\"{}\" = {value}{}", entry.question, note(&entry.note))
        })
        .collect();
    entries.join("; ") + &note(&result.note)
}
