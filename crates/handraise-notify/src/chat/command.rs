//! Tells the commands in a person's message from their words.

use handraise::{Question, Reply};

use super::form::Place;
use super::transport::Written;

/// What a reply can do besides answering. Every button has one, since a service may drop a tap that
/// nobody hears long before it drops a message.
pub(super) enum Command {
    Send,
    Accept,
    Remember(bool),
    Detach,
    Decline(Option<String>),
    Help,
    Note(Place, Option<String>),
}

impl Command {
    /// Only these words are commands, so a path such as `/usr/bin` is text.
    pub(super) fn read(question: &Question, text: &str) -> Option<Self> {
        if question.position(text.trim()).is_some() {
            return None;
        }
        let (word, rest) = command_in(text);
        match (&*word, rest.as_deref()) {
            ("/send", None) => Some(Self::Send),
            ("/accept", None) => Some(Self::Accept),
            ("/remember", None) => Some(Self::Remember(true)),
            ("/remember", Some("no")) => Some(Self::Remember(false)),
            ("/detach", None) => Some(Self::Detach),
            ("/decline", _) => Some(Self::Decline(rest)),
            ("/help" | "/start", _) => Some(Self::Help),
            ("/note", _) => Some(Self::Note(Place::Note, rest)),
            ("/note-all" | "/note_all", _) => Some(Self::Note(Place::NoteOnTheWhole, rest)),
            _ => None,
        }
    }
}

impl Written {
    /// The text as a reply to this question. Own words keep the signs of their markup, but a label,
    /// a value or a command is the same in bold.
    pub(super) fn text_for(&self, question: &Question) -> Option<&str> {
        let text = self.text.as_deref()?;
        let unstyled = self.unstyled.as_deref().unwrap_or(text);
        let is_command = |text| Command::read(question, text).is_some();
        let is_clear =
            is_command(text) || matches!(question.read_reply(text), Ok(Reply::Selected(_)));
        let is_words = matches!(question.read_reply(unstyled), Ok(Reply::Text(_)))
            && !is_command(unstyled)
            && !question.takes_value();
        Some(if is_clear || is_words { text } else { unstyled })
    }
}

/// The first word of a text as the name of a command, and what follows it.
pub(super) fn command_in(text: &str) -> (String, Option<String>) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let rest = Some(rest.trim().to_owned()).filter(|rest| !rest.is_empty());
    // In a group, the apps put the bot's name after a command.
    let name = word.split_once('@').map_or(word, |(name, _)| name);
    (name.to_ascii_lowercase(), rest)
}

/// A word such as `/cancel`, `/declin` or in Slack `!declin` may well be meant as no answer at all.
pub(super) fn looks_like_a_command(text: &str) -> bool {
    let word = text.split_whitespace().next().unwrap_or_default();
    word.strip_prefix(['/', '!'])
        .is_some_and(|name| !name.contains('/'))
}
