//! A chat service keeps and copies what is written in it, so a secret is never taken there.

use handraise_inbox::{Error, Inbox};

use super::Chat;
use super::command::command_in;
use super::transport::{Act, Event};

/// Deletes a message that may hold a secret, and gives what to tell the person. `about` is the
/// request that the message replies to.
///
/// Every reply to a request with a secret counts, since it is easy to hit the wrong question's
/// message. In a private chat, so does any other message while such a request is open.
pub(super) async fn intercept(
    chat: &Chat,
    inbox: &Inbox,
    event: &Event,
    about: Option<&str>,
) -> Result<Option<String>, Error> {
    if is_harmless(&event.act) {
        return Ok(None);
    }
    let ids = match about {
        Some(id) => [id.to_owned()].into(),
        None if chat.room.is_group => return Ok(None),
        None => chat.open_requests(inbox).await?,
    };
    for id in ids {
        match inbox.get(&id).await {
            Ok(record) if record.request.has_secret() => {
                return Ok(Some(delete(chat, event, &id).await));
            }
            Ok(_) | Err(Error::NotFound { .. }) => {}
            // One damaged request must not hold up the answers to all others.
            Err(Error::Store(_)) if about.is_none() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

fn is_harmless(act: &Act) -> bool {
    match act {
        Act::Press(_) | Act::Hide => true,
        Act::Write(message) => {
            let (word, _) = command_in(message.text.as_deref().unwrap_or_default());
            let is_command = matches!(&*word, "/decline" | "/help" | "/start");
            message.files.is_empty() && (is_command || message.text.is_none())
        }
        Act::Edit(_) | Act::Talk(_) => false,
    }
}

async fn delete(chat: &Chat, event: &Event, id: &str) -> String {
    let rest_of_album = event.act.files().iter().skip(1).map(|file| &file.message);
    let mut outcome = "Your message was deleted.".to_owned();
    for message in std::iter::once(&event.id).chain(rest_of_album) {
        if let Err(failure) = chat.transport.delete(message).await {
            outcome = format!("Delete your message yourself, since the bot could not: {failure}.");
        }
    }
    format!(
        "🔒 Nothing was taken, since {id} asks for a secret and a chat is no place for one. \
         {outcome} Answer on the page, or with: handraise answer {id}"
    )
}
