//! Drops input that was not meant for what is on the screen.

use std::time::{Duration, Instant};

use super::input::{Input, Key};

/// How long the keyboard must rest after the screen changed by itself.
pub(crate) const REST: Duration = Duration::from_millis(400);
/// A key this soon after a stray letter is part of a sentence that was typed into no text box.
const SENTENCE_PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Guard {
    raised_until: Option<Instant>,
    has_dropped: bool,
    /// When the window last came to the front, or a hint was clicked.
    clicked_at: Option<Instant>,
}

/// Letters that meant nothing: someone may think that this is a text box, or a shell.
#[derive(Default)]
pub(crate) struct Strays {
    last: Option<Instant>,
    /// The key that was held back since, which counts if it is pressed again.
    held_back: Option<Key>,
}

impl Guard {
    /// Ignores input until the keyboard has rested. Someone who types on keeps it raised.
    pub(crate) fn raise(&mut self, at: Instant) {
        self.raised_until = self.raised_until.max(Some(at + REST));
    }

    /// When it will come down, if it is up.
    pub(crate) fn raised_until(&self, at: Instant) -> Option<Instant> {
        self.raised_until.filter(|until| at < *until)
    }

    /// Whether the last input was dropped, which the person should be told.
    pub(crate) fn has_dropped(&self) -> bool {
        self.has_dropped
    }

    /// Not the click that brought the window to the front, nor the second of a double click.
    pub(crate) fn admits_button(&mut self, at: Instant) -> bool {
        let earlier = self.clicked_at.replace(at);
        earlier.is_none_or(|earlier| at >= earlier + REST)
    }

    pub(crate) fn admits(&mut self, input: &Input, at: Instant) -> bool {
        match input {
            Input::Focus => {
                self.clicked_at = Some(at);
                return false;
            }
            Input::Wheel(..) | Input::Key(Key::Ctrl('c')) => return true,
            _ => {}
        }
        self.has_dropped = self.raised_until(at).is_some();
        if self.has_dropped {
            self.raise(at);
        }
        !self.has_dropped
    }
}

impl Strays {
    pub(crate) fn note(&mut self, at: Instant) {
        (self.last, self.held_back) = (Some(at), None);
    }

    /// Forgets the last stray letter, and returns when it came.
    pub(crate) fn take(&mut self) -> Option<Instant> {
        self.last.take()
    }

    /// Whether a key that sends or quits is more likely part of that typing.
    pub(crate) fn holds_back(&mut self, key: Key, at: Instant) -> bool {
        self.last.is_some_and(|last| at < last + SENTENCE_PAUSE)
            && self.held_back.replace(key) != Some(key)
    }
}
