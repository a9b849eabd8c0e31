//! An album arrives as an update for each of its files, and nothing marks the last. Here it becomes
//! one message, so that neither its caption nor a tap can send an answer with only a part of it.

use std::collections::HashMap;
use std::time::Duration;

use super::api::{Api, Update};
use crate::Failure;
use crate::chat::transport::{Act, Event};

/// An album that has not grown for this long is taken to be whole.
const QUIET: Duration = Duration::from_secs(2);

/// Asks for the same updates again, until their albums have stopped growing.
pub(super) async fn await_rest(
    api: &Api,
    stored: Option<i64>,
    mut updates: Vec<Update>,
) -> Result<Vec<Update>, Failure> {
    let count = |updates: &[Update]| updates.iter().filter_map(album_of).count();
    let mut seen = 0;
    while count(&updates) > seen {
        seen = count(&updates);
        tokio::time::sleep(QUIET).await;
        updates = api.updates(stored, 0).await?;
    }
    Ok(updates)
}

/// Reads the updates. The first of an album gives the event for all of it, and the rest give none.
pub(super) fn joined(
    updates: Vec<Update>,
    read: impl Fn(Update) -> Option<Event>,
) -> Vec<(i64, Option<Event>)> {
    let mut events: Vec<(i64, Option<Event>)> = Vec::new();
    let mut starts = HashMap::new();
    for update in updates {
        let last = events.len();
        let start = album_of(&update).map_or(last, |album| *starts.entry(album).or_insert(last));
        events.push((update.update_id, read(update)));
        if start != last
            && let Some(Act::Write(part)) = events[last].1.take().map(|event| event.act)
            && let Some(Act::Write(whole)) = events[start].1.as_mut().map(|event| &mut event.act)
        {
            whole.text = lines(whole.text.take(), part.text);
            whole.unstyled = lines(whole.unstyled.take(), part.unstyled);
            whole.about = whole.about.take().or(part.about);
            whole.files.extend(part.files);
        }
    }
    events
}

fn lines(above: Option<String>, below: Option<String>) -> Option<String> {
    (above.into_iter().chain(below)).reduce(|above, below| format!("{above}\n{below}"))
}

fn album_of(update: &Update) -> Option<(i64, String)> {
    let message = update.message.as_ref()?;
    Some((message.chat.id, message.media_group_id.clone()?))
}
