//! What a person does, apart from how terminals encode it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use handraise::text::narrow;
use ratatui::layout::Position;

/// A run of keys this long, with a line end inside, was not typed by hand.
const SHORTEST_PASTE: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    Key(Key),
    Paste(String),
    Click(Position),
    /// The wheel turned by this many rows.
    Wheel(Position, isize),
    /// The window got the focus.
    Focus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Char(char),
    Ctrl(char),
    Enter,
    /// Ctrl-J, or Enter with a modifier.
    NewLine,
    Esc,
    Tab,
    BackTab,
    Backspace,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
    /// Of use to the editor at most.
    Other(KeyEvent),
}

impl Key {
    /// The key as a command, so that an input method's `２` and `ｎ` do what `2` and `n` do.
    pub(crate) fn narrowed(self) -> Self {
        match self {
            Self::Char(c) => Self::Char(narrow(c)),
            key => key,
        }
    }

    /// A one-line search text after this key, if the key edits it.
    pub(crate) fn typed_into(self, text: &str) -> Option<String> {
        let mut text = text.to_owned();
        match self {
            Self::Char(c) => text.push(c),
            Self::Backspace => _ = text.pop(),
            Self::Ctrl('u') => text.clear(),
            Self::Ctrl('w') => {
                text.truncate(text.trim_end().rfind(' ').map_or(0, |space| space + 1))
            }
            _ => return None,
        }
        Some(text)
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        let unshifted = event.modifiers - KeyModifiers::SHIFT;
        match (event.code, unshifted) {
            (KeyCode::Enter, _) if event.modifiers.is_empty() => Self::Enter,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => Self::NewLine,
            (KeyCode::Char('h'), KeyModifiers::CONTROL) => Self::Backspace,
            (KeyCode::Char(c), KeyModifiers::CONTROL) => Self::Ctrl(c),
            (KeyCode::Char(c), KeyModifiers::NONE) => Self::Char(c),
            (KeyCode::BackTab, _) => Self::BackTab,
            _ if !event.modifiers.is_empty() => Self::Other(event),
            (KeyCode::Esc, _) => Self::Esc,
            (KeyCode::Tab, _) => Self::Tab,
            (KeyCode::Backspace, _) => Self::Backspace,
            (KeyCode::Up, _) => Self::Up,
            (KeyCode::Down, _) => Self::Down,
            (KeyCode::Left, _) => Self::Left,
            (KeyCode::Right, _) => Self::Right,
            (KeyCode::Home, _) => Self::Home,
            (KeyCode::End, _) => Self::End,
            (KeyCode::PageUp, _) => Self::PageUp,
            (KeyCode::PageDown, _) => Self::PageDown,
            _ => Self::Other(event),
        }
    }
}

/// Finds a paste that the terminal did not mark, among inputs that came in one burst. Left as
/// keys, its line ends would send and its letters would be commands.
pub(crate) fn recognise_paste(burst: Vec<Input>, is_typing: bool) -> Vec<Input> {
    let character = |input: &Input| match input {
        Input::Key(Key::Char(c)) => Some(*c),
        Input::Key(Key::Enter) => Some('\r'),
        Input::Key(Key::NewLine) => Some('\n'),
        Input::Key(Key::Tab) => Some('\t'),
        _ => None,
    };
    let mut inputs = Vec::new();
    for run in burst.chunk_by(|a, b| character(a).is_some() && character(b).is_some()) {
        let has_inner_break = run[..run.len() - 1]
            .iter()
            .any(|input| matches!(character(input), Some('\r' | '\n' | '\t')));
        if has_inner_break && (is_typing || run.len() >= SHORTEST_PASTE) {
            inputs.push(Input::Paste(run.iter().filter_map(character).collect()));
        } else {
            inputs.extend_from_slice(run);
        }
    }
    inputs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn burst(text: &str) -> Vec<Input> {
        let key = |c| if c == '\r' { Key::Enter } else { Key::Char(c) };
        text.chars().map(key).map(Input::Key).collect()
    }

    #[test]
    fn an_unmarked_paste_is_text() {
        for (text, is_typing) in [("a\r\rb", true), ("1\r\rand a second line\r", false)] {
            let pasted = [Input::Paste(text.to_owned())];
            assert_eq!(recognise_paste(burst(text), is_typing), pasted);
        }
    }

    #[test]
    fn keys_that_a_slow_link_bunched_up_stay_keys() {
        for (text, is_typing) in [("1\r2\r", false), ("a whole sentence of words\r", true)] {
            assert_eq!(recognise_paste(burst(text), is_typing), burst(text));
        }
    }
}
