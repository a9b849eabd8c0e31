//! What the screens are made of. Nothing here touches a terminal or an inbox.

pub(crate) mod action;
pub(crate) mod editor;
pub(crate) mod guard;
pub(crate) mod held;
pub(crate) mod hints;
pub(crate) mod input;
pub(crate) mod markdown;
pub(crate) mod pane;
pub(crate) mod text;
pub(crate) mod theme;

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

/// One frame as it is drawn.
pub(crate) struct Canvas {
    pub(crate) buffer: Buffer,
    pub(crate) now: Timestamp,
    /// Where typing goes. Input methods and screen magnifiers follow the real cursor.
    pub(crate) cursor: Option<Position>,
    /// Whether what is being drawn lacks the focus, so that its own keys do not work yet.
    pub(crate) is_glance: bool,
}

impl Canvas {
    pub(crate) fn new(width: u16, height: u16, now: Timestamp) -> Self {
        Self {
            buffer: Buffer::empty(Rect::new(0, 0, width, height)),
            now,
            cursor: None,
            is_glance: false,
        }
    }

    pub(crate) fn area(&self) -> Rect {
        self.buffer.area
    }

    /// Draws lines from the top of `area`, as many as fit.
    pub(crate) fn lines(&mut self, area: Rect, lines: &[Line<'_>]) {
        let area = area.intersection(self.area());
        if area.is_empty() {
            return;
        }
        for (y, line) in (area.top()..area.bottom()).zip(lines) {
            self.buffer.set_line(area.x, y, line, area.width);
        }
    }

    /// Draws one line with `right` at its far end. It is `left` that gives way.
    pub(crate) fn bar(&mut self, area: Rect, left: Vec<Span<'static>>, right: Vec<Span<'static>>) {
        self.lines(area, &[text::spread(left, right, area.width.into())]);
    }

    /// Draws one line that is being typed, with the cursor at its end.
    pub(crate) fn prompt(&mut self, area: Rect, label: &'static str, typed: &str) {
        if area.is_empty() {
            return;
        }
        let typed = Span::raw(text::safe(typed).replace('\n', " "));
        let spans = text::clip(
            vec![Span::styled(label, theme::STRONG), typed],
            area.width.into(),
        );
        let column = at_most(text::spans_width(&spans), area.width - 1);
        self.lines(area, &[Line::from(spans)]);
        self.cursor = Some(Position::new(area.x + column, area.y));
    }

    /// Draws a line down the one column of `area`.
    pub(crate) fn divider(&mut self, area: Rect) {
        let line = Line::styled("│", theme::QUIET);
        self.lines(area, &vec![line; area.height.into()]);
    }
}

/// Cuts pieces off an area, for layouts that must hold at any size.
pub(crate) trait Cut {
    fn cut_top(&mut self, rows: usize) -> Rect;
    fn cut_bottom(&mut self, rows: usize) -> Rect;
    fn cut_left(&mut self, columns: usize) -> Rect;
}

impl Cut for Rect {
    fn cut_top(&mut self, rows: usize) -> Rect {
        let height = at_most(rows, self.height);
        let piece = Rect { height, ..*self };
        self.y += height;
        self.height -= height;
        piece
    }

    fn cut_bottom(&mut self, rows: usize) -> Rect {
        let height = at_most(rows, self.height);
        self.height -= height;
        Rect::new(self.x, self.bottom(), self.width, height)
    }

    fn cut_left(&mut self, columns: usize) -> Rect {
        let width = at_most(columns, self.width);
        let piece = Rect { width, ..*self };
        self.x += width;
        self.width -= width;
        piece
    }
}

pub(crate) fn at_most(count: usize, limit: u16) -> u16 {
    u16::try_from(count).map_or(limit, |count| count.min(limit))
}
