//! What a chat says of a request that is under a rule.

use handraise::text::printable_line;
use handraise_inbox::Record;
use jiff::Timestamp;

use super::transport::{Content, Event, Mention, Room};
use crate::notice::{Notice, shorten};

/// The room for [`standing`] in a message.
pub(super) const STANDING_BYTES: usize = 1000;

/// Who has voted and who is still needed, or once the request is settled, every vote.
pub(super) fn standing(notice: &Notice<'_>) -> Option<String> {
    let record = notice.record;
    let text = match record.status().is_settled() {
        true if record.result.votes.is_empty() => return None,
        true => {
            let votes = Vec::from_iter(record.result.votes.iter().map(ToString::to_string));
            format!("Votes: {}", votes.join(", "))
        }
        false => record.tally(notice.inbox.now())?,
    };
    let text = printable_line(&text);
    Some(format!("🗳 {}", shorten(&text, STANDING_BYTES)))
}

/// When the standing changes though nobody acts.
pub(super) fn next_change(record: &Record, now: Timestamp) -> Option<Timestamp> {
    Some(record.rule.as_ref()?.escalation.as_ref()?.at).filter(|at| *at > now)
}

/// Why a rule keeps this person from answering, if it does.
pub(super) fn objection(
    record: &Record,
    event: &Event,
    room: &Room,
    now: Timestamp,
) -> Option<String> {
    let voter = event.person.voter();
    let error = record.check_voter(voter, now).err()?;
    Some(match voter {
        Some(_) => error.to_string(),
        // An id prints as JSON, which for a number and for a string is TOML too.
        None => format!(
            "Only those whom a rule names can answer this. If you are one, the inbox's config \
             needs `{} = {}` under [people.YOUR_NAME].",
            room.via, event.user
        ),
    })
}

/// Calls on the escalation's people. None if all of them have voted already.
pub(super) fn escalation(notice: &Notice<'_>, room: &Room, is_asked_here: bool) -> Option<Content> {
    let (record, rule) = (notice.record, notice.record.rule.as_ref()?);
    let awaited = rule.awaited(&record.result.votes, notice.inbox.now());
    let names = rule.escalation.as_ref()?.people.iter();
    let (mut text, mut mentions) = (String::new(), Vec::new());
    for name in names.filter(|name| awaited.contains(&name.as_str())) {
        text.push_str(if text.is_empty() { "⏫ " } else { ", " });
        let start = text.len();
        text.push_str(&printable_line(name));
        mentions.extend(room.people.id_of(room.via, name).map(|user| Mention {
            bytes: start..text.len(),
            user: user.to_owned(),
        }));
    }
    let place = match is_asked_here {
        true => "Answer on the request's own message.".to_owned(),
        false => notice.where_to_answer(),
    };
    (!text.is_empty()).then(|| Content {
        text: format!(
            "{text}: this is still waiting, and you can answer it now.\n{}\n{place}",
            notice.title()
        ),
        mentions,
        link: notice.link.clone(),
        ..Content::default()
    })
}
