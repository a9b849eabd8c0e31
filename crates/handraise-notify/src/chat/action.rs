//! What a button means, in the 64 bytes that a transport keeps for it.

use handraise::Attachment;

/// Each action names the state that it leads to. A toggle would be undone by a double tap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Pick {
        option: usize,
        on: bool,
    },
    Page(usize),
    /// Takes the question's initial text as it is.
    Accept,
    /// Removes the file whose id starts with these hex digits.
    Detach(usize),
    Remember(bool),
    /// Shows the form as a modal.
    Open,
    Send,
    SendWithSkips,
    Decline,
    ReallyDecline,
    Back,
}

/// An action on one question of one request.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub(super) request: String,
    pub(super) question: usize,
    pub(super) action: Action,
}

impl Action {
    /// It goes by the file's id and not by its place, or a double tap would remove the next one too.
    pub(super) fn detach(file: &Attachment) -> Self {
        let start = file.id.get(..8).unwrap_or_default();
        Self::Detach(usize::from_str_radix(start, 16).unwrap_or_default())
    }

    pub(super) fn encode(self, request: &str, question: usize) -> String {
        let (word, number) = match self {
            Self::Pick { option, on: true } => ("on", option),
            Self::Pick { option, on: false } => ("off", option),
            Self::Page(page) => ("page", page),
            Self::Accept => ("accept", 0),
            Self::Detach(file) => ("detach", file),
            Self::Remember(on) => ("remember", usize::from(on)),
            Self::Open => ("open", 0),
            Self::Send => ("send", 0),
            Self::SendWithSkips => ("send", 1),
            Self::Decline => ("decline", 0),
            Self::ReallyDecline => ("decline", 1),
            Self::Back => ("back", 0),
        };
        format!("{word} {number} {question} {request}")
    }
}

impl Target {
    pub(super) fn decode(data: &str) -> Option<Self> {
        let mut words = data.splitn(4, ' ');
        let action = match (words.next()?, words.next()?.parse().ok()?) {
            ("on", option) => Action::Pick { option, on: true },
            ("off", option) => Action::Pick { option, on: false },
            ("page", page) => Action::Page(page),
            ("accept", 0) => Action::Accept,
            ("detach", file) => Action::Detach(file),
            ("remember", on) => Action::Remember(on == 1),
            ("open", 0) => Action::Open,
            ("send", 0) => Action::Send,
            ("send", 1) => Action::SendWithSkips,
            ("decline", 0) => Action::Decline,
            ("decline", 1) => Action::ReallyDecline,
            ("back", 0) => Action::Back,
            _ => return None,
        };
        Some(Self {
            action,
            question: words.next()?.parse().ok()?,
            request: words.next()?.to_owned(),
        })
    }
}
