//! A window on lines that may not fit.

use std::ops::Range;

use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use super::input::Key;
use super::text::{self, Look, Page};
use super::{Canvas, Cut};

/// A scroll position, with what was last drawn.
#[derive(Default)]
pub(crate) struct Pane {
    top: usize,
    length: usize,
    area: Rect,
}

impl Pane {
    /// Draws what fits. If that is not all, the last row says how much is hidden. `follow` is
    /// scrolled into view first.
    pub(crate) fn draw(
        &mut self,
        canvas: &mut Canvas,
        mut area: Rect,
        lines: &[Line<'_>],
        follow: Option<Range<usize>>,
    ) {
        let overflows = lines.len() > area.height.into() && area.height > 1;
        let footer = area.cut_bottom(overflows.into());
        (self.area, self.length) = (area, lines.len());
        if let Some(rows) = follow {
            let lowest = rows.end.saturating_sub(area.height.into());
            self.top = self.top.max(lowest).min(rows.start);
        }
        self.top = self.top.min(self.last_top());
        canvas.lines(area, &lines[self.top..]);
        let hidden = match (self.top, self.last_top() - self.top) {
            (above, below) if canvas.is_glance => format!("{} more · Enter", above + below),
            (0, below) => format!("↓ {below} more · PgDn"),
            (above, 0) => format!("↑ {above} more · PgUp"),
            (above, below) => format!("↑ {above} ↓ {below} more · PgDn"),
        };
        let rule = text::rule(Span::raw(""), &hidden, footer.width.into());
        canvas.lines(footer, &[rule]);
    }

    /// Marks it as not on the screen, so that it takes no clicks and no scrolling.
    pub(crate) fn hide(&mut self) {
        self.area = Rect::ZERO;
    }

    fn last_top(&self) -> usize {
        self.length.saturating_sub(self.area.height.into())
    }

    /// How many lines were below it when it was last drawn.
    pub(crate) fn rows_below(&self) -> usize {
        match self.area.is_empty() {
            true => 0,
            false => self.last_top().saturating_sub(self.top),
        }
    }

    /// Returns whether it moved.
    pub(crate) fn scroll(&mut self, rows: isize) -> bool {
        let top = self.top.saturating_add_signed(rows).min(self.last_top());
        !self.area.is_empty() && std::mem::replace(&mut self.top, top) != top
    }

    /// Scrolls by pages that overlap by a row. Returns whether it moved.
    pub(crate) fn turn(&mut self, pages: isize) -> bool {
        self.scroll(pages * (self.area.height.max(2) - 1) as isize)
    }

    /// Takes the keys of a pager. Returns whether this is one of them.
    pub(crate) fn read_with(&mut self, key: Key) -> bool {
        match key {
            Key::Up | Key::Char('k') => self.scroll(-1),
            Key::Down | Key::Char('j') => self.scroll(1),
            Key::PageUp | Key::Char('K') | Key::Ctrl('u') => self.turn(-1),
            Key::PageDown | Key::Char('J' | ' ') | Key::Ctrl('d') => self.turn(1),
            Key::Home | Key::Char('g') => self.scroll(isize::MIN),
            Key::End | Key::Char('G') => self.scroll(isize::MAX),
            _ => return false,
        };
        true
    }

    pub(crate) fn contains(&self, position: Position) -> bool {
        self.area.contains(position)
    }

    /// The index of the line that is drawn at this position.
    pub(crate) fn line_at(&self, position: Position) -> Option<usize> {
        (self.contains(position)).then(|| self.top + usize::from(position.y - self.area.y))
    }
}

/// Lines that are laid out again only when their key, width or look changes. It keeps two layouts,
/// since one frame may measure them at one width and draw them at another.
#[derive(Default)]
pub(crate) struct Cached<K> {
    latest: Layout<K>,
    earlier: Layout<K>,
}

#[derive(Default)]
struct Layout<K> {
    made_for: Option<(K, u16, Look)>,
    lines: Vec<Line<'static>>,
}

impl<K: PartialEq> Cached<K> {
    pub(crate) fn get(
        &mut self,
        key: K,
        width: u16,
        look: Look,
        write: impl FnOnce(&mut Page),
    ) -> &[Line<'static>] {
        let wanted = Some((key, width, look));
        if self.latest.made_for != wanted {
            std::mem::swap(&mut self.latest, &mut self.earlier);
        }
        if self.latest.made_for != wanted {
            let mut page = Page::with_look(width, look);
            write(&mut page);
            (self.latest.made_for, self.latest.lines) = (wanted, page.lines);
        }
        &self.latest.lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measuring_at_one_width_and_drawing_at_another_lays_each_out_once() {
        let (mut cached, mut laid_out) = (Cached::default(), Vec::new());
        for key in ["proposed", "proposed", "edited", "edited"] {
            for width in [90, 47] {
                let text = format!("{key} at {width}");
                let lines = cached.get(key, width, Look::default(), |page| {
                    laid_out.push((key, width));
                    page.lines.push(text.clone().into());
                });
                assert_eq!(lines, [Line::from(text)]);
            }
        }
        let once_each = ["proposed", "edited"].map(|key| [(key, 90), (key, 47)]);
        assert_eq!(laid_out, once_each.concat());
    }
}
