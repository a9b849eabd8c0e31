//! The live inbox: a list of requests, and the form of the highlighted one.
//!
//! Only the person moves the focus. Where the form on the screen changes without their key, the
//! guard goes up, so that keys meant for the old one never reach the new.

mod draw;
mod keys;
mod list;
mod updates;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use handraise_inbox::Record;
use jiff::Timestamp;
use ratatui::layout::Rect;

use self::list::List;
use crate::bell::Bell;
use crate::form::Form;
use crate::ui::Canvas;
use crate::ui::guard::Strays;
use crate::ui::hints::HintBar;
use crate::ui::input::Input;
use crate::ui::pane::Pane;
use crate::view::{Effect, Update, View};
use crate::viewer::Viewer;
use crate::{Ending, Filter, describe};

/// The next page of the history is asked for this many rows before the end.
const READ_AHEAD: usize = 30;

#[derive(Default)]
pub(crate) struct Board {
    /// Oldest first, whatever the filter.
    pending: Vec<Record>,
    loading: Loading,
    history: History,
    tab: Tab,
    filter: Filter,
    viewer: Viewer,
    /// The form of the highlighted request.
    form: Option<Form>,
    focus: Focus,
    /// Other forms that hold a draft or await a reply, so that neither depends on the store.
    parked: HashMap<String, Form>,
    /// Ids that a late read must not bring back as pending.
    settled: HashSet<String>,
    /// What was last sent from here, which the status line follows until it is collected.
    last_sent: Option<String>,
    /// Ids whose lost race the person has been told of.
    warned: HashSet<String>,
    notice: Option<Notice>,
    trouble: Option<String>,
    /// None where away cannot be switched from here.
    is_away: Option<bool>,
    bell: Bell,
    /// Whether each outcome is held on the screen, with the JSON that its asker gets.
    is_tour: bool,
    has_color: bool,
    strays: Strays,
    has_quit: bool,
    title: String,
    effects: Vec<Effect>,
    hints: HintBar,
    list: List,
    page: Pane,
    form_area: Rect,
    tabs: Vec<(Rect, Tab)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Loading {
    #[default]
    Nothing,
    Some,
    All,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Pending,
    History,
}

#[derive(Default, PartialEq)]
enum Focus {
    #[default]
    List,
    Form,
    Search,
    Help,
    /// One Enter away from declining these requests, whose askers are gone.
    Sweep(Vec<String>),
}

#[derive(Default)]
struct History {
    /// Last settled first.
    records: Vec<Record>,
    next_cursor: Option<String>,
    /// The number of the latest search. Pages of earlier ones are dropped.
    search: u64,
    awaited: Option<Awaited>,
}

#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    FirstPage,
    NextPage,
}

enum Notice {
    Info(String),
    /// Stays until Esc in the list, since a key typed in passing must not wipe it.
    Warning(String),
}

impl Board {
    pub(crate) fn new(filter: Filter, viewer: Viewer, is_tour: bool) -> Self {
        Self {
            filter,
            viewer,
            is_tour,
            ..Self::default()
        }
    }

    pub(crate) fn with_color(self, has_color: bool) -> Self {
        Self { has_color, ..self }
    }

    fn shown_pending(&self) -> impl Iterator<Item = &Record> {
        self.pending.iter().filter(|record| self.shows(record))
    }

    fn shows(&self, record: &Record) -> bool {
        self.filter.admits(record, self.viewer.now)
    }

    /// The requests in the list. One that is settled keeps its row while its form is open.
    fn rows(&self) -> Vec<&Record> {
        if self.tab == Tab::History {
            return self.history.records.iter().collect();
        }
        let mut rows: Vec<_> = self.shown_pending().collect();
        if let Some(open) = self
            .form
            .as_ref()
            .map(Form::record)
            .filter(|open| self.settled.contains(open.id()))
        {
            rows.insert(
                rows.partition_point(|row| row.asked_at <= open.asked_at),
                open,
            );
        }
        rows
    }

    fn is_selected(&self, id: &str) -> bool {
        self.form
            .as_ref()
            .is_some_and(|form| form.record().id() == id)
    }

    fn position(&self, rows: &[&Record]) -> Option<usize> {
        rows.iter().position(|row| self.is_selected(row.id()))
    }

    fn select(&mut self, record: Option<Record>) {
        if record
            .as_ref()
            .is_some_and(|record| self.is_selected(record.id()))
        {
            return;
        }
        if let Some(mut form) = self.form.take() {
            self.effects.extend(form.effects());
            if form.is_worth_keeping() {
                self.parked.insert(form.record().id().to_owned(), form);
            }
        }
        self.form = record.map(|record| {
            (self.parked.remove(record.id())).unwrap_or_else(|| {
                Form::new(record, self.viewer.clone(), self.is_tour).with_color(self.has_color)
            })
        });
        if self.form.is_none() && self.focus == Focus::Form {
            self.focus = Focus::List;
        }
    }

    /// Highlights the row at `index`, or the last.
    fn select_row(&mut self, index: usize) {
        let rows = self.rows();
        let is_near_end = index.saturating_add(READ_AHEAD) >= rows.len();
        self.select(rows.get(index).or(rows.last()).copied().cloned());
        if is_near_end
            && self.tab == Tab::History
            && self.history.awaited.is_none()
            && self.history.next_cursor.is_some()
        {
            self.search(Awaited::NextPage);
        }
    }

    /// Goes on to the next row, or round to the first. Those that the person may answer come first.
    fn select_next(&mut self) {
        let rows = self.rows();
        let after = self.position(&rows).map_or(0, |position| position + 1);
        let round = rows[after..].iter().chain(&rows[..after]).copied();
        self.select(self.first_to_answer(round.filter(|row| !self.is_selected(row.id()))));
    }

    /// The first row that the person may answer, or else the first.
    fn first_to_answer<'a>(
        &self,
        mut rows: impl Iterator<Item = &'a Record> + Clone,
    ) -> Option<Record> {
        let open = rows.clone().find(|row| self.viewer.may_answer(row));
        open.or_else(|| rows.next()).cloned()
    }

    /// Highlights a row, unless one is highlighted. Returns whether that changed anything.
    fn keep_selection(&mut self) -> bool {
        let rows = self.rows();
        let is_kept = self.position(&rows).is_some()
            || self.focus == Focus::Form
            || (rows.is_empty() && self.form.is_none());
        if !is_kept {
            self.select(self.first_to_answer(rows.iter().copied()));
        }
        !is_kept
    }

    fn search(&mut self, page: Awaited) {
        let mut query = self.filter.history();
        query.cursor = self
            .history
            .next_cursor
            .take()
            .filter(|_| page == Awaited::NextPage);
        self.history.search += 1;
        self.history.awaited = Some(page);
        self.effects
            .push(Effect::Search(self.history.search, Box::new(query)));
    }

    fn tell(&mut self, notice: impl Into<String>) {
        if !matches!(self.notice, Some(Notice::Warning(_))) {
            self.notice = Some(Notice::Info(notice.into()));
        }
    }
}

impl View for Board {
    fn input(&mut self, input: Input, at: Instant) {
        if let Some(input) = self.hints.admit(input, at) {
            self.take_input(input, at);
        }
    }

    fn update(&mut self, update: Update, at: Instant) {
        self.take_update(update, at);
    }

    fn tick(&mut self, now: Timestamp, at: Instant) {
        self.take_time(now, at);
        if self.bell.rings(now, self.pending.iter()) {
            self.effects.push(Effect::Bell);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, at: Instant) {
        self.draw_all(canvas, at);
    }

    fn effects(&mut self) -> Vec<Effect> {
        let title = match self.shown_pending().count() {
            0 => "handraise".to_owned(),
            count => format!("({count}) handraise"),
        };
        if title != self.title {
            self.title.clone_from(&title);
            self.effects.push(Effect::Title { text: title });
        }
        let forms = self.form.iter_mut().chain(self.parked.values_mut());
        self.effects.extend(forms.flat_map(Form::effects));
        std::mem::take(&mut self.effects)
    }

    fn is_typing(&self) -> bool {
        self.focus == Focus::Search
            || (self.focus == Focus::Form && self.form.as_ref().is_some_and(Form::is_typing))
    }

    fn changes_in(&self, now: Timestamp, at: Instant) -> Option<Duration> {
        let guard = self.hints.guard.raised_until(at).map(|until| until - at);
        let escalations = (self.pending.iter()).filter_map(|it| self.viewer.escalation_in(it));
        self.rows()
            .into_iter()
            .map(|record| describe::stale_in(record, now))
            .chain(escalations)
            .chain(guard)
            .chain(self.bell.due_in(now))
            .min()
    }

    fn ending(&self, _: Instant) -> Option<Ending> {
        self.has_quit.then_some(Ending::Left)
    }
}
