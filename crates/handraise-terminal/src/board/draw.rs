//! Where the parts of the board go, and the pages that it has of its own.

use std::time::Instant;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::list::{Highlight, List};
use super::{Board, Focus, Loading, Notice, Tab};
use crate::describe;
use crate::form::write_form_help;
use crate::ui::hints::{Hint, Topic, those_that_apply, write_help};
use crate::ui::input::Key;
use crate::ui::text::{self, Margin, Page};
use crate::ui::{Canvas, Cut, theme};

/// From this width, the list stands beside the form.
const SIDE_BY_SIDE: u16 = 120;
/// With fewer rows than this, the list has no form under it.
const SHORTEST_SPLIT: u16 = 16;
const STATUS_ROWS: usize = 4;

impl Board {
    pub(super) fn draw_all(&mut self, canvas: &mut Canvas, at: Instant) {
        let mut area = canvas.area();
        let hints = self.current_hints();
        self.hints.draw(canvas, area.cut_bottom(1), &hints, at);
        self.draw_tabs(canvas, area.cut_top(1));
        let status = self.status(area.width);
        canvas.lines(area.cut_bottom(status.len()), &status);
        if self.focus == Focus::Search {
            canvas.prompt(area.cut_bottom(1), "Search: ", &self.filter.words);
        }
        self.list.hide();
        self.form_area = Rect::ZERO;
        match self.own_page(area.width) {
            Some(page) => self.page.draw(canvas, area, &page.lines, None),
            None => self.draw_requests(canvas, area),
        }
    }

    fn draw_requests(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let is_open = self.focus == Focus::Form;
        let mut list = std::mem::take(&mut self.list);
        let rows = self.rows();
        let highlight = Highlight {
            index: self.position(&rows),
            is_focused: !is_open,
        };
        if area.width >= SIDE_BY_SIDE {
            list.draw(
                canvas,
                area.cut_left((usize::from(area.width) / 4).clamp(44, 70)),
                &rows,
                highlight,
            );
            area.cut_left(1);
            canvas.divider(area.cut_left(2));
        } else if !is_open && area.height < SHORTEST_SPLIT {
            list.draw(canvas, area.cut_top(usize::MAX), &rows, highlight);
        } else if !is_open {
            let row_height = List::row_height(area.width);
            let count = rows.len().min(usize::from(area.height) / 2 / row_height);
            list.draw(canvas, area.cut_top(count * row_height), &rows, highlight);
            let place = highlight.index.filter(|_| count < rows.len());
            let place = place
                .map(|index| format!("{} of {}", index + 1, rows.len()))
                .unwrap_or_default();
            canvas.lines(
                area.cut_top(1),
                &[text::rule(
                    Span::raw(""),
                    &place,
                    canvas.area().width.into(),
                )],
            );
        }
        self.list = list;
        if let Some(form) = self.form.as_mut().filter(|_| !area.is_empty()) {
            let cursor = canvas.cursor;
            self.form_area = area;
            canvas.is_glance = !is_open;
            form.draw(canvas, area);
            canvas.cursor = cursor.or(canvas.cursor);
        }
    }

    fn draw_tabs(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let count = self.shown_pending().count();
        let pending = match self.loading {
            Loading::Nothing => "Pending".to_owned(),
            Loading::Some => format!("Pending {count}+"),
            Loading::All => format!("Pending {count}"),
        };
        self.tabs.clear();
        for (tab, title) in [(Tab::Pending, pending.as_str()), (Tab::History, "History")] {
            let label = match tab == self.tab {
                true => Span::styled(format!("[{title}]"), theme::TAB),
                false => Span::raw(format!(" {title} ")),
            };
            let place = area.cut_left(label.width() + 1);
            canvas.lines(place, &[Line::from(label)]);
            self.tabs.push((place, tab));
        }
        if self.is_away == Some(true) {
            let label = Span::styled(" Away ", theme::TAB.patch(theme::ALERT));
            canvas.lines(area.cut_left(label.width() + 1), &[Line::from(label)]);
        }
        let aside = match self.pending.len() - count {
            _ if self.filter.is_empty() && self.is_tour => "Demo: these are samples".to_owned(),
            _ if self.filter.is_empty() => "handraise".to_owned(),
            0 => format!("only {}", self.filter.describe()),
            hidden => format!("{hidden} hidden · only {}", self.filter.describe()),
        };
        let style = if self.filter.is_empty() && !self.is_tour {
            theme::QUIET
        } else {
            theme::SUGGESTED
        };
        canvas.bar(area, Vec::new(), vec![text::span(&aside, style)]);
    }

    fn status(&self, width: u16) -> Vec<Line<'static>> {
        let mut page = Page::new(width);
        if let Some(why) = &self.trouble {
            page.text(
                &format!("Trying again; your typing is kept: {why}"),
                theme::ALERT,
            );
            page.lines.truncate(STATUS_ROWS / 2);
        }
        match &self.notice {
            Some(Notice::Warning(warning)) => page.text(warning, theme::ALERT),
            Some(Notice::Info(info)) => page.text(info, theme::PLAIN),
            None => {}
        }
        page.lines.truncate(STATUS_ROWS);
        page.lines
    }

    fn current_hints(&self) -> Vec<Hint> {
        match (&self.focus, &self.form) {
            (Focus::Form, Some(form)) => return form.hints((Key::Esc, "list")),
            (Focus::Search, _) => return vec![(Key::Enter, "keep"), (Key::Esc, "clear")],
            (Focus::Help, _) => return vec![(Key::PageDown, "read on"), (Key::Esc, "back")],
            (Focus::Sweep(_), _) => return vec![(Key::Enter, "decline them"), (Key::Esc, "back")],
            _ => {}
        }
        let is_pending = self.tab == Tab::Pending;
        let has_warning = matches!(self.notice, Some(Notice::Warning(_)));
        let is_narrowed = !has_warning && !self.filter.is_empty();
        let other_tab = if is_pending { "history" } else { "pending" };
        let can_sweep = is_pending && self.abandoned().next().is_some();
        let can_narrow = is_pending
            && self.viewer.voter.is_some()
            && self.filter.person.is_none()
            && self.pending.iter().any(|record| record.rule.is_some());
        those_that_apply([
            (self.form.is_some(), Key::Enter, "open"),
            (has_warning, Key::Esc, "dismiss"),
            (is_narrowed, Key::Esc, "show all"),
            (true, Key::Tab, other_tab),
            (can_narrow, Key::Char('M'), "mine"),
            (can_sweep, Key::Char('X'), "decline the gone"),
            (self.form.is_some() || !is_pending, Key::Char('/'), "search"),
            (true, Key::Char('q'), "quit"),
            (self.is_away == Some(false), Key::Char('Z'), "away"),
            (self.is_away == Some(true), Key::Char('Z'), "back"),
            (true, Key::Char('?'), "help"),
        ])
    }

    /// What shows in place of the requests, if anything.
    fn own_page(&self, width: u16) -> Option<Page> {
        let mut page = Page::new(width);
        match &self.focus {
            Focus::Help => write_board_help(&mut page),
            Focus::Sweep(ids) => self.write_sweep(&mut page, ids),
            _ if self.form.is_some() => return None,
            _ => self.write_empty(&mut page),
        }
        Some(page)
    }

    fn write_sweep(&self, page: &mut Page, ids: &[String]) {
        page.text(
            &format!("Decline {}?", describe::count(ids.len(), "request")),
            theme::STRONG,
        );
        page.text(
            "Their askers are gone. One that is back by then is left alone.",
            theme::PLAIN,
        );
        page.gap();
        for record in self
            .pending
            .iter()
            .filter(|record| ids.iter().any(|id| id == record.id()))
        {
            let line = format!("{}: {}", describe::asker(record), describe::subject(record));
            page.lines
                .push(text::clip(vec![text::span(&line, theme::PLAIN)], page.width).into());
        }
    }

    fn write_empty(&self, page: &mut Page) {
        page.lines.push(Line::default());
        let is_reading = match self.tab {
            Tab::Pending => self.loading != Loading::All,
            Tab::History => self.history.awaited.is_some(),
        };
        let said = match self.tab {
            _ if is_reading => "Reading the inbox…",
            _ if !self.filter.is_empty() => "Nothing matches. Esc shows all.",
            Tab::History => "Nothing has been settled yet.",
            Tab::Pending if self.is_tour => {
                "That was the tour. Tab shows the history, and q quits."
            }
            Tab::Pending => return write_welcome(page),
        };
        page.text_in(&Margin::indent(2), said, theme::PLAIN);
    }
}

fn write_welcome(page: &mut Page) {
    let margin = Margin::indent(2);
    page.text_in(&margin, "No agent is waiting for you.", theme::STRONG);
    page.text_in(
        &margin,
        "Leave this open: questions appear here as they are asked.",
        theme::PLAIN,
    );
    for (purpose, command) in crate::FIRST_STEPS {
        page.gap();
        page.text_in(&margin, purpose, theme::PLAIN);
        page.text_in(&Margin::indent(4), command, theme::STRONG);
    }
}

/// The keys of the list.
///
/// `handraise` lists the pending requests, oldest first. After you send an answer, the next request
/// opens. `Z` works only on this machine's own inbox, and not on a server's or in PostgreSQL.
const KEYS: &[Topic] = &[(
    "In the list",
    &[
        ("↑ ↓ j k", "highlight a request"),
        ("Enter", "open it"),
        ("1-9", "open it and choose that option"),
        ("Tab", "switch between pending requests and the history"),
        ("/", "search"),
        (
            "a p m",
            "show only its agent, project or machine; again for all",
        ),
        (
            "M",
            "show only what a rule has waiting for you; again for all",
        ),
        ("X", "decline all whose askers are gone, after showing them"),
        (
            "Z",
            "go away, so that stopped agents wait here; again for back",
        ),
        ("Esc", "dismiss a warning, or show all requests again"),
        ("q", "quit; drafts are kept"),
    ],
)];

fn write_board_help(page: &mut Page) {
    write_help(page, KEYS);
    write_form_help(page);
}
