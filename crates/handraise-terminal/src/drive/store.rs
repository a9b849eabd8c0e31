//! What a screen asks of the inbox, each as the update that it leads to.

use handraise_inbox::{Away, Error, Inbox, Person, Query, Record};

use crate::describe;
use crate::view::{Update, Verdict};
use crate::viewer::Viewer;

const GONE_REASON: &str = "Its asker was no longer there.";

pub(crate) async fn settle(
    inbox: &Inbox,
    person: &Person,
    id: &str,
    verdict: &Verdict,
) -> Result<Record, Error> {
    match verdict {
        Verdict::Answer(answer) => inbox.answer(id, answer, person).await,
        Verdict::Decline(reason) => inbox.decline(id, reason.as_deref(), person).await,
    }
}

pub(super) async fn send(
    inbox: &Inbox,
    person: &Person,
    id: String,
    verdict: Verdict,
) -> Vec<Update> {
    let error = match settle(inbox, person, &id, &verdict).await {
        Ok(record) => return vec![Update::Sent(Box::new(record))],
        Err(error) => error,
    };
    let not_sent = Update::NotSent {
        id,
        why: error.to_string(),
    };
    match error {
        Error::Settled(winner) => vec![Update::Changed(winner), not_sent],
        _ => vec![not_sent],
    }
}

pub(super) async fn fetch(inbox: &Inbox, id: String) -> Vec<Update> {
    Vec::from_iter(inbox.get(&id).await.map(Box::new).map(Update::Changed))
}

pub(super) async fn sweep(inbox: &Inbox, person: &Person, ids: Vec<String>) -> Vec<Update> {
    vec![Update::Notice(decline_gone(inbox, person, &ids).await)]
}

/// Declines each request whose asker is still gone, and says how that went.
pub(crate) async fn decline_gone(inbox: &Inbox, person: &Person, ids: &[String]) -> String {
    let mut declined = 0;
    for id in ids {
        let attempt = async {
            if Viewer::of(inbox).may_sweep(&inbox.get(id).await?) {
                inbox.decline(id, Some(GONE_REASON), person).await?;
                declined += 1;
            }
            Ok(())
        };
        match attempt.await {
            Ok(()) | Err(Error::Settled(_)) => {}
            Err(error) => return format!("Declined {declined} of {}, then: {error}.", ids.len()),
        }
    }
    format!("Declined {}.", describe::count(declined, "request"))
}

pub(super) async fn switch(inbox: &Inbox, is_away: bool) -> Vec<Update> {
    let outcome = set_away(inbox, is_away).await;
    vec![Update::Away(inbox.is_away()), Update::Notice(outcome)]
}

/// Switches away, and says how that went.
pub(crate) async fn set_away(inbox: &Inbox, is_away: bool) -> String {
    match inbox.set_away(is_away).await {
        Ok(()) => Away::describe(is_away).to_owned(),
        Err(error) => format!("That did not work: {error}."),
    }
}

pub(super) async fn search(inbox: &Inbox, search: u64, query: Query) -> Vec<Update> {
    let found = |records, next_cursor| Update::Found {
        search,
        records,
        next_cursor,
    };
    match inbox.list(&query).await {
        Ok(page) => vec![found(page.requests, page.next_cursor)],
        Err(error) => vec![
            found(Vec::new(), query.cursor),
            Update::Notice(format!("The history cannot be read: {error}.")),
        ],
    }
}
