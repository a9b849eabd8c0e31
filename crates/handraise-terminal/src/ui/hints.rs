//! The last row of a screen, which says what the keys do, and the help behind `?`.

use std::time::Instant;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::guard::Guard;
use super::input::{Input, Key};
use super::text::{self, Margin, Page};
use super::{Canvas, Cut, theme};

const GAP: usize = 2;

/// A key and what it does now.
pub(crate) type Hint = (Key, &'static str);

/// A part of the help has a title, and then keys with what they do.
pub(crate) type Topic = (&'static str, &'static [(&'static str, &'static str)]);

/// The hints as last drawn, and the guard that their absence stands for. Each is also a button.
#[derive(Default)]
pub(crate) struct HintBar {
    pub(crate) guard: Guard,
    buttons: Vec<(Rect, Key)>,
}

impl HintBar {
    /// The input that the screen should act on, if any. A click on a hint is its key.
    pub(crate) fn admit(&mut self, input: Input, at: Instant) -> Option<Input> {
        let button = match input {
            Input::Click(position) => self
                .buttons
                .iter()
                .find(|(area, _)| area.contains(position)),
            _ => None,
        };
        let input = match button {
            Some(_) if !self.guard.admits_button(at) => return None,
            Some((_, key)) => Input::Key(*key),
            None => input,
        };
        self.guard.admits(&input, at).then_some(input)
    }

    /// Draws as many hints as fit, and always the last. None show while keys are ignored.
    pub(crate) fn draw(
        &mut self,
        canvas: &mut Canvas,
        mut area: Rect,
        hints: &[Hint],
        at: Instant,
    ) {
        self.buttons.clear();
        if self.guard.raised_until(at).is_some() {
            let text = if self.guard.has_dropped() {
                "The screen changed: keys count after a pause."
            } else {
                "…"
            };
            return canvas.bar(area, vec![Span::styled(text, theme::QUIET)], Vec::new());
        }
        let spans = |(key, action): &Hint| {
            let action = Span::raw(format!(" {action}"));
            vec![Span::styled(name(*key), theme::STRONG), action]
        };
        let last = hints
            .last()
            .map_or(0, |hint| text::spans_width(&spans(hint)) + GAP);
        for (index, hint) in hints.iter().enumerate() {
            let spans = spans(hint);
            let width = text::spans_width(&spans);
            let reserved = if index == 0 || index + 1 == hints.len() {
                0
            } else {
                last
            };
            if width + reserved <= area.width.into() {
                let button = area.cut_left(width);
                canvas.lines(button, &[Line::from(spans)]);
                self.buttons.push((button, hint.0));
                area.cut_left(GAP);
            }
        }
    }
}

pub(crate) fn those_that_apply<const N: usize>(hints: [(bool, Key, &'static str); N]) -> Vec<Hint> {
    let shown = hints.into_iter().filter(|(applies, ..)| *applies);
    shown.map(|(_, key, action)| (key, action)).collect()
}

fn name(key: Key) -> String {
    match key {
        Key::Char(' ') => "Space".to_owned(),
        Key::Char(c) => c.to_string(),
        Key::Ctrl(c) => format!("Ctrl-{}", c.to_ascii_uppercase()),
        Key::NewLine => "Ctrl-J".to_owned(),
        Key::PageDown => "PgDn".to_owned(),
        named => format!("{named:?}"),
    }
}

pub(crate) fn write_help(page: &mut Page, topics: &[Topic]) {
    for (title, keys) in topics {
        page.gap();
        page.text(title, theme::STRONG);
        for (keys, action) in *keys {
            let keys = Span::styled(format!("  {keys:<12}"), theme::STRONG);
            page.text_in(&Margin::hanging(vec![keys]), action, theme::PLAIN);
        }
    }
}
