//! The multi-line editor, with the keys of a shell's line editor.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use super::input::Key;
use super::text::{self, Page};
use super::{Canvas, at_most, theme};

pub(crate) struct Editor {
    text: TextArea<'static>,
    placeholder: String,
    area: Rect,
}

impl Editor {
    /// Opens `text` with the cursor at its end.
    pub(crate) fn new(text: &str, placeholder: &str) -> Self {
        let mut area = TextArea::new(text.split('\n').map(str::to_owned).collect());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(theme::PLAIN);
        area.set_cursor_style(theme::PLAIN);
        area.set_selection_style(theme::TAB);
        area.set_max_histories(1000);
        area.move_cursor(CursorMove::Bottom);
        area.move_cursor(CursorMove::End);
        Self {
            text: area,
            placeholder: placeholder.to_owned(),
            area: Rect::ZERO,
        }
    }

    /// Draws a dot for each character. Rows then break anywhere, or they would show its spaces.
    pub(crate) fn masked(mut self) -> Self {
        self.text.set_mask_char('•');
        self.text.set_wrap_mode(WrapMode::Glyph);
        self
    }

    pub(crate) fn text(&self) -> String {
        self.text.lines().join("\n")
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn is_on_first_row(&self) -> bool {
        self.text.screen_cursor().row == 0
    }

    pub(crate) fn press(&mut self, key: Key) {
        let text = &mut self.text;
        match key {
            Key::Char(c) if !c.is_control() => text.insert_char(c),
            Key::NewLine => text.insert_newline(),
            Key::Ctrl('u') => _ = text.delete_line_by_head(),
            // Terminals send Ctrl-_ and Ctrl-/ as Ctrl-7.
            Key::Ctrl('7' | '_') => _ = text.undo(),
            Key::Ctrl(c) => _ = text.input(KeyEvent::new(KeyCode::Char(c), KeyModifiers::CONTROL)),
            Key::Other(event) => _ = text.input(event),
            Key::Backspace => _ = text.delete_char(),
            Key::Up => text.move_cursor(CursorMove::Up),
            Key::Down => text.move_cursor(CursorMove::Down),
            Key::Left => text.move_cursor(CursorMove::Back),
            Key::Right => text.move_cursor(CursorMove::Forward),
            Key::Home => text.move_cursor(CursorMove::Head),
            Key::End => text.move_cursor(CursorMove::End),
            _ => {}
        }
        // A selection is made with Shift, and any plain key ends it.
        if !matches!(key, Key::Other(_)) {
            text.cancel_selection();
        }
    }

    /// Terminals paste a line end as a carriage return.
    pub(crate) fn paste(&mut self, text: &str) {
        self.text
            .insert_str(text.replace("\r\n", "\n").replace('\r', "\n"));
    }

    /// Replaces the text, as a step that can be undone.
    pub(crate) fn replace(&mut self, text: &str) {
        self.text.select_all();
        self.text.insert_str(text);
    }

    /// Moves the cursor there. Returns whether the position is in the editor.
    pub(crate) fn click(&mut self, position: Position) -> bool {
        let inside = self.area.contains(position);
        if inside {
            let row =
                usize::from(self.text.scroll_offset().0) + usize::from(position.y - self.area.y);
            let place = self
                .text
                .screen_to_data(row, (position.x - self.area.x).into());
            let jump = CursorMove::Jump(at_most(place.0, u16::MAX), at_most(place.1, u16::MAX));
            self.text.move_cursor(jump);
        }
        inside
    }

    /// The rows that it fills at this width, up to `limit`.
    pub(crate) fn rows(&self, width: u16, limit: usize) -> usize {
        let mut page = Page::new(width.saturating_sub(1));
        for line in self.text.lines().iter().take(limit) {
            let visible = line.floor_char_boundary(limit * usize::from(width) * 4);
            page.text(&line[..visible], theme::PLAIN);
        }
        page.lines.len().min(limit)
    }

    pub(crate) fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        // The last column is for the cursor at the end of a full row.
        self.area = Rect {
            width: area.width.saturating_sub(1),
            ..area
        };
        if self.area.is_empty() {
            return;
        }
        self.text.render(self.area, &mut canvas.buffer);
        if self.is_empty() {
            let hint = text::clip(
                vec![text::span(&self.placeholder, theme::QUIET)],
                area.width.into(),
            );
            canvas.lines(area, &[Line::from(hint)]);
        }
        let cursor = self.text.screen_cursor();
        let row = cursor
            .row
            .saturating_sub(self.text.scroll_offset().0.into());
        canvas.cursor = Some(Position::new(
            area.x + at_most(cursor.col, self.area.width),
            area.y + at_most(row, area.height - 1),
        ));
    }
}
