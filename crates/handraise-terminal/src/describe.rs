//! Records in words, for the screens and for plain mode alike. The text is not yet made safe.

use std::time::Duration;

use handraise::text::printable_line;
use handraise::{Answer, Assumption, MASK, Question, QuestionAnswer, Status, Vote};
use handraise_inbox::{OnDeadline, Presence, Record, Summary, duration};
use jiff::Timestamp;
use ratatui::style::Style;

use crate::ui::theme;

/// Under this, the time left is counted in seconds and shown as urgent.
const LAST_MOMENTS: Duration = Duration::from_secs(120);
/// Ages are shown in minutes, so this keeps them close enough.
pub(crate) const AGE_REFRESH: Duration = Duration::from_secs(20);
pub(crate) const NONE_GONE: &str = "No request that you may decline has an asker that is gone.";

/// As in `1 request` and `3 requests`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// How long ago it was settled, or else asked.
pub(crate) fn age(record: &Record, now: Timestamp) -> String {
    match duration::between(record.settled_at.unwrap_or(record.asked_at), now) {
        age if age.as_secs() < 60 => "just now".to_owned(),
        age => format!("{} ago", duration::format(age)),
    }
}

fn left(record: &Record, now: Timestamp) -> Option<Duration> {
    let deadline = record.expires_at.filter(|_| !record.status().is_settled());
    Some(duration::between(now, deadline?))
}

pub(crate) fn time_left(record: &Record, now: Timestamp) -> Option<String> {
    Some(match left(record, now)? {
        left if left < LAST_MOMENTS => format!("{}s left", left.as_secs()),
        left => format!("{} left", duration::format(left)),
    })
}

/// The time left as the end of a sentence, or nothing where there is no deadline.
pub(crate) fn and_time_left(record: &Record, now: Timestamp) -> String {
    time_left(record, now).map_or_else(String::new, |left| format!(", {left}"))
}

/// What the deadline will do, as a sentence.
pub(crate) fn on_deadline(record: &Record) -> Option<&'static str> {
    Some(match record.on_deadline? {
        OnDeadline::Recommended => "At the deadline, the agent gets what is recommended.",
        _ => "At the deadline, it expires with no answer.",
    })
}

pub(crate) fn is_urgent(record: &Record, now: Timestamp) -> bool {
    left(record, now).is_some_and(|left| left < LAST_MOMENTS)
}

/// How soon what is said of its times may be out of date.
pub(crate) fn stale_in(record: &Record, now: Timestamp) -> Duration {
    if is_urgent(record, now) {
        Duration::from_secs(1)
    } else {
        AGE_REFRESH
    }
}

/// How it stands under its rule, who requested it, and what voters chose and wrote, as sentences.
pub(crate) fn rule(record: &Record, now: Timestamp) -> Option<String> {
    let requester = record.request.requested_by.iter();
    let requester = requester.map(|name| format!("Requested by {name}."));
    let votes = record.result.votes.iter().flat_map(remarks);
    let sentences = Vec::from_iter(record.tally(now).into_iter().chain(requester).chain(votes));
    (!sentences.is_empty()).then(|| printable_line(&sentences.join(" ")))
}

/// What a voter added to a bare Allow. Every Allow must choose the same, so the next voter has to
/// know what the first chose.
fn remarks(vote: &Vote) -> impl Iterator<Item = String> {
    let choice = (vote.approved && vote.selected != ["Allow"])
        .then(|| format!("{} chose {}.", vote.name, vote.selected.join(", ")));
    let note = (vote.note.as_ref()).map(|note| format!("{} wrote \"{note}\".", vote.name));
    choice.into_iter().chain(note)
}

/// How a pending request stands under its rule, for a list.
pub(crate) fn short_tally(record: &Record, now: Timestamp) -> Option<String> {
    record.rule.as_ref()?;
    Summary::of(record).tally(now)
}

/// What is said when the person's vote has not settled the request.
pub(crate) fn voted(record: &Record, now: Timestamp) -> String {
    format!("Your vote is in. {}", record.tally(now).unwrap_or_default())
}

/// Whether the asker is there.
pub(crate) fn presence(record: &Record) -> &'static str {
    match record.presence {
        Presence::Waiting | Presence::Recent => "waiting",
        Presence::Stopped => "stopped",
        Presence::Gone if record.request.wait => "gone",
        _ => "working ahead",
    }
}

/// Whether its asker waited and has left for good.
pub(crate) fn is_abandoned(record: &Record) -> bool {
    !record.status().is_settled() && record.request.wait && record.presence == Presence::Gone
}

/// As in `shop (main)`.
pub(crate) fn place(record: &Record) -> String {
    let asker = &record.asker;
    let path = asker.folder.as_deref().unwrap_or(&asker.project);
    let folder = path
        .rsplit(['/', '\\'])
        .find(|name| !name.is_empty())
        .unwrap_or(path);
    match &asker.branch {
        Some(branch) => format!("{folder} ({branch})"),
        None => folder.to_owned(),
    }
}

/// As in `codex in shop (main)`.
pub(crate) fn asker(record: &Record) -> String {
    match place(record) {
        place if place.is_empty() => record.asker.agent.clone(),
        place => format!("{} in {place}", record.asker.agent),
    }
}

/// The start of the first question and the gist of the request, for a list.
pub(crate) fn subject(record: &Record) -> String {
    let first = record.subject();
    let first = &first[..first.floor_char_boundary(600)];
    match record.request.questions.len() {
        0 | 1 => first.to_owned(),
        all => format!("{first} (+{} more)", all - 1),
    }
}

/// What names a question on its tab.
pub(crate) fn title(question: &Question, index: usize) -> String {
    (question.header.clone()).unwrap_or_else(|| format!("Question {}", index + 1))
}

/// Whether the result has reached the asker. Nothing is due to one that withdrew.
pub(crate) fn delivery(record: &Record) -> Option<&'static str> {
    match record.status() {
        _ if record.superseded_by.is_some() => Some("lost the race"),
        Status::Pending | Status::Withdrawn => None,
        _ if record.collected => Some("collected"),
        _ => Some("saved, not collected yet"),
    }
}

/// The sign and the colour of an approval that was granted, or that ended without a grant.
pub(crate) fn verdict(record: &Record) -> Option<(&'static str, Style)> {
    match record.result.approved() {
        Some(true) => Some(("✓ ", theme::CHOSEN)),
        None if !record.result.is_denied() => None,
        _ => Some(("✗ ", theme::ALERT)),
    }
}

/// The outcome with its delivery.
pub(crate) fn headline(record: &Record) -> String {
    let outcome = record.result.headline();
    match delivery(record) {
        Some(delivery) => format!("{outcome} · {delivery}"),
        None => outcome,
    }
}

/// Says that the agent got another answer than the one that was sent here.
pub(crate) fn lost_race(record: &Record) -> Option<String> {
    let winner = record.superseded_by.as_ref()?;
    Some(format!(
        "This answer lost the race. {} got \"{}\" from its own dialog first, and went on with that.",
        record.asker.agent,
        winner.summary()
    ))
}

/// What to paste to an agent that ended its turn, so that it fetches the result.
pub(crate) fn line_to_paste(record: &Record) -> Option<String> {
    let id = record.id();
    (record.presence == Presence::Stopped && !record.collected)
        .then(|| format!("Call the handraise wait tool with id {id}, then go on."))
}

pub(crate) fn assumption(question: &Question, judged: Assumption) -> String {
    let verdict = if judged == Assumption::Held {
        "held"
    } else {
        "overturned"
    };
    let assumed = question.assume.as_deref().unwrap_or_default();
    format!("The agent had assumed {assumed}: {verdict}")
}

/// The answer that settled a request, with a mask where a secret was given.
pub(crate) fn given(record: &Record) -> Answer {
    let secrets = record.result.answers.iter().filter(|entry| entry.secret);
    secrets.fold(record.result.to_answer(), |answer, entry| {
        answer.text(&entry.id, MASK)
    })
}

/// The own words in a draft's entry, or those that a skip has set aside.
fn words(entry: &QuestionAnswer) -> Option<&String> {
    let set_aside = (entry.skipped_text.as_ref()).filter(|words| !words.is_empty());
    entry.text.as_ref().or(set_aside)
}

/// Whether a draft holds something that the request's result does not.
pub(crate) fn is_unsent(draft: &Answer, record: &Record) -> bool {
    let result = &record.result;
    let differs = |mine: Option<&String>, theirs: Option<&String>| mine.is_some() && mine != theirs;
    let has_lost_edits = !draft.edits.is_empty() && result.action().is_none_or(|it| !it.edited);
    has_lost_edits
        || (draft.attachments.iter()).any(|file| !result.attachments.contains(file))
        || differs(draft.note.as_ref(), result.note.as_ref())
        || draft.answers.iter().any(|mine| {
            let theirs = result.answers.iter().find(|theirs| theirs.id == mine.id);
            let has_label = |label| theirs.is_some_and(|theirs| theirs.selected.contains(label));
            !mine.selected.iter().all(has_label)
                || differs(words(mine), theirs.and_then(|theirs| theirs.text.as_ref()))
                || differs(
                    mine.note.as_ref(),
                    theirs.and_then(|theirs| theirs.note.as_ref()),
                )
        })
}

/// All that a draft holds, a part to a line, with typed text to the byte.
pub(crate) fn draft(draft: &Answer) -> String {
    let entries = draft.answers.iter();
    let parts =
        entries.flat_map(|entry| entry.selected.iter().chain(words(entry)).chain(&entry.note));
    let parts: Vec<_> = parts
        .chain(&draft.note)
        .chain(draft.edits.values())
        .chain(draft.attachments.iter().map(|file| &file.name))
        .map(String::as_str)
        .collect();
    parts.join("\n")
}

/// What is said once a request is settled, as whole lines.
pub(crate) fn closing(record: &Record, unsent: &Answer) -> String {
    let mut text = record.result.headline();
    let values = record.result.summary();
    if !values.is_empty() {
        text = format!("{text}: {values}");
    }
    text.push('\n');
    text.extend((record.settled_at).and_then(|end| Some(record.tally(end)? + "\n")));
    if let Some(warning) = lost_race(record) {
        text = format!("{text}{warning}\n");
    }
    if let Some(line) = line_to_paste(record) {
        text = format!("{text}The agent has stopped. Paste this to it:\n{line}\n");
    }
    if is_unsent(unsent, record) {
        text = format!("{text}Your draft was not sent:\n{}\n", draft(unsent));
    }
    text
}
