//! The words for requests and results that several commands share.

use anyhow::Result;
use handraise::text::{printable_line, shorten};
use handraise::{AskResult, QuestionResult, Status, Vote};
use handraise_inbox::{Presence, Record, Summary};
use jiff::Timestamp;

use crate::exit::Exit;
use crate::output;

/// Says that a request is now settled, or that a vote is in and who is still needed.
pub(crate) fn confirm(record: &Record, now: Timestamp, json: bool) -> Result<Exit> {
    if json {
        output::print_json(&record.result)?;
    } else if !record.status().is_settled() {
        let (id, tally) = (record.id(), record.tally(now).unwrap_or_default());
        output::print(&format!(
            "Your vote is in, and request {id} is still pending. {tally}"
        ))?;
    } else {
        let opening = format!("Request {} was", record.id());
        output::print(&settlement(&opening, &record.result))?;
        let mut answers = record.result.answers.iter();
        if record.result.is_denied()
            && answers.any(|it| it.text.is_some() && it.selected != ["Deny"])
        {
            output::tell("Own words grant no approval: only a chosen option does.");
        }
    }
    Ok(Exit::Success)
}

/// A sentence that goes on from `opening` with the outcome, and under it the values and notes.
pub(crate) fn settlement(opening: &str, result: &AskResult) -> String {
    let line = |name: &str, text: &str| format!("  {name}: {text}").replace('\n', "\n      ");
    let mut lines = vec![format!("{opening} {}.", result.outcome())];
    for entry in &result.answers {
        lines.push(line(&entry.id, &value(entry)));
        lines.extend(entry.note.iter().map(|note| line("  note", note)));
    }
    let what = if result.status == Status::Declined {
        "reason"
    } else {
        "note"
    };
    lines.extend(result.note.iter().map(|note| line(what, note)));
    lines.extend((result.attachments.iter()).map(|file| line("file", &file.to_string())));
    let edited = result.edited_action();
    lines.extend(edited.map(|action| line("changed to", &action.to_plain_text())));
    lines.join("\n")
}

/// As in `ada allowed via slack at 2027-01-02 08:30:00 UTC, choosing Canary: after the backup`.
pub(crate) fn vote(vote: &Vote) -> String {
    let mut text = vote.to_string();
    if let Ok(at) = vote.at.parse::<Timestamp>() {
        text += &format!(" at {}", at.strftime("%F %T UTC"));
    }
    // The votes of a trace have no labels.
    if vote.approved && !vote.selected.is_empty() && vote.selected != ["Allow"] {
        text += &format!(", choosing {}", vote.selected.join(", "));
    }
    text.extend(vote.note.iter().map(|note| format!(": {note}")));
    printable_line(&text)
}

pub(crate) fn value(answer: &QuestionResult) -> String {
    match answer.skipped {
        true => "(skipped)".to_owned(),
        false => answer.shown(),
    }
}

/// The status, and what else a person would act on.
pub(crate) fn standing(request: &Summary) -> String {
    let detail = match (request.status, request.presence) {
        (Status::Pending, Presence::Waiting | Presence::Recent) => "",
        (Status::Pending, Presence::Ahead) => ", not waited for",
        (Status::Pending, Presence::Stopped) => ", agent stopped",
        (Status::Pending, _) => ", asker gone",
        (Status::Answered | Status::Declined, _) if !request.collected => ", uncollected",
        _ => "",
    };
    format!("{}{detail}", request.standing)
}

/// Says which requests a list has left out. The command has failed if there are any.
pub(crate) fn name_damaged(ids: &[String]) -> Exit {
    if ids.is_empty() {
        return Exit::Success;
    }
    output::tell(&format!(
        "error: left out as damaged: {}. `handraise delete ID` removes one",
        ids.join(", ")
    ));
    Exit::Failure
}

pub(crate) fn count(number: u64, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

/// The text on one line, cut off after `most` characters.
pub(crate) fn summary(text: &str, most: usize) -> String {
    shorten(&printable_line(text), most)
}
