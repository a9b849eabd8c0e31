//! `/away` and `/back`.
//!
//! They switch the machine that has the inbox, and are refused on PostgreSQL. They are heard only
//! while the chat listens: while a message or a digest awaits an answer, while the person is away,
//! or while a server runs.

use std::time::Duration;

use handraise_inbox::{Away, Inbox, duration};

use super::command::command_in;
use super::transport::{Act, Event};

/// A service keeps a message that nobody hears for a day, and the person may long have moved on.
const STALE: Duration = Duration::from_secs(120);

/// Carries out a message that is one of the two commands and no more, and says what came of it.
pub(super) async fn obey(inbox: &Inbox, event: &Event) -> Option<String> {
    let Act::Write(message) = &event.act else {
        return None;
    };
    let is_away = match command_in(message.text.as_deref()?) {
        (word, None) if word == "/away" => true,
        (word, None) if word == "/back" => false,
        _ => return None,
    };
    let age = event.at.map(|at| duration::between(at, inbox.now()));
    if let Some(age) = age.filter(|age| *age > STALE) {
        return Some(format!(
            "Nothing was switched: you wrote this {} ago, while nothing was listening. Send it again if it still holds.",
            duration::format(age)
        ));
    }
    Some(match inbox.set_away(is_away).await {
        Ok(()) => Away::describe(is_away).to_owned(),
        Err(error) => format!("That did not work: {error}."),
    })
}
