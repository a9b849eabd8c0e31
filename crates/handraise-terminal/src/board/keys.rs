//! What each input does to the board.

use std::time::Instant;

use handraise_inbox::Asker;
use ratatui::layout::Position;

use super::{Awaited, Board, Focus, Notice, Tab};
use crate::Filter;
use crate::describe::NONE_GONE;
use crate::form::Exit;
use crate::ui::input::{Input, Key};
use crate::ui::pane::Pane;
use crate::view::Effect;

impl Board {
    pub(super) fn take_input(&mut self, input: Input, at: Instant) {
        if matches!(input, Input::Key(_)) {
            self.notice
                .take_if(|notice| matches!(notice, Notice::Info(_)));
        }
        match (input, &self.focus) {
            (Input::Key(Key::Ctrl('c')), _) => self.has_quit = true,
            (Input::Wheel(_, rows), Focus::Help | Focus::Sweep(_)) => _ = self.page.scroll(rows),
            (Input::Wheel(position, rows), Focus::List | Focus::Search)
                if self.list.contains(position) =>
            {
                self.step(rows.signum());
            }
            (input @ Input::Wheel(..), _) => self.pass_to_form(input, at),
            (Input::Click(position), Focus::Form) if self.form_area.contains(position) => {
                self.pass_to_form(Input::Click(position), at);
            }
            (Input::Click(position), _) => self.click(position),
            (input, Focus::Form) => self.pass_to_form(input, at),
            (Input::Paste(text), Focus::Search) => {
                self.search_for(format!("{}{}", self.filter.words, text.trim()))
            }
            (Input::Key(key), Focus::Search) => self.press_searching(key),
            (Input::Key(key), Focus::List) => self.press_in_list(key.narrowed(), at),
            (Input::Key(key), _) => self.press_on_page(key.narrowed(), at),
            _ => {}
        }
    }

    fn pass_to_form(&mut self, input: Input, at: Instant) {
        let exit = self.form.as_mut().and_then(|form| form.input(input, at));
        match exit {
            Some(Exit::Quit) => self.has_quit = true,
            Some(Exit::Done) => {
                if self.tab == Tab::Pending {
                    self.hints.guard.raise(at);
                }
                self.select_next();
            }
            Some(Exit::Back) => self.close_form(),
            None => {}
        }
    }

    fn close_form(&mut self) {
        self.focus = Focus::List;
        if self.tab == Tab::Pending && self.form.as_ref().is_some_and(|form| form.is_settled()) {
            self.select_next();
        }
        self.keep_selection();
    }

    fn open_form(&mut self) {
        if let Some(form) = &mut self.form {
            if let Some(at) = self.strays.take() {
                form.note_stray(at);
            }
            self.focus = Focus::Form;
        }
    }

    fn press_in_list(&mut self, key: Key, at: Instant) {
        let page = self.list.capacity().max(1) as isize;
        match key {
            Key::Up | Key::Char('k') | Key::Ctrl('p') => self.step(-1),
            Key::Down | Key::Char('j') | Key::Ctrl('n') => self.step(1),
            Key::PageUp | Key::Char('K') | Key::Ctrl('u') => self.step(-page),
            Key::PageDown | Key::Char('J') | Key::Ctrl('d') => self.step(page),
            Key::Home | Key::Char('g') => self.step(isize::MIN),
            Key::End | Key::Char('G') => self.step(isize::MAX),
            Key::Enter | Key::Right | Key::Char('l') => self.open_form(),
            // Only what can be seen can be chosen.
            Key::Char('1'..='9') if self.tab == Tab::Pending && !self.form_area.is_empty() => {
                self.open_form();
                self.pass_to_form(Input::Key(key), at);
            }
            Key::Tab | Key::BackTab => self.open_tab(if self.tab == Tab::Pending {
                Tab::History
            } else {
                Tab::Pending
            }),
            Key::Char('/') => self.focus = Focus::Search,
            Key::Char('a') => self.narrow(|filter| &mut filter.agent, |asker| Some(&asker.agent)),
            Key::Char('p') => {
                self.narrow(|filter| &mut filter.project, |asker| Some(&asker.project))
            }
            Key::Char('m') => {
                self.narrow(|filter| &mut filter.machine, |asker| asker.machine.as_ref())
            }
            Key::Char('M') => self.narrow_to_own(),
            Key::Char('X') => self.offer_sweep(),
            Key::Char('Z') if self.strays.holds_back(key, at) => {
                self.tell("That looked like typing, so nothing was switched. Z again does it.");
            }
            Key::Char('Z') if !self.is_tour => {
                self.effects
                    .push(Effect::SetAway(self.is_away != Some(true)));
            }
            Key::Char('?') => self.open_page(Focus::Help),
            Key::Char('q') if self.strays.holds_back(key, at) => {
                self.tell("That looked like typing, so the inbox stays. q again quits.");
            }
            Key::Char('q') => self.has_quit = true,
            Key::Esc if self.notice.is_some() => self.notice = None,
            Key::Esc if !self.filter.is_empty() => {
                self.filter = Filter::default();
                self.apply_filter();
            }
            Key::Esc => self.open_tab(Tab::Pending),
            Key::Char(_) => {
                self.strays.note(at);
                self.tell(
                    "That key does nothing here: Enter opens a request, and ? lists the keys.",
                );
            }
            _ => {}
        }
    }

    fn press_searching(&mut self, key: Key) {
        match key {
            Key::Enter => self.focus = Focus::List,
            Key::Esc => {
                self.focus = Focus::List;
                self.search_for(String::new());
            }
            Key::Up => self.step(-1),
            Key::Down => self.step(1),
            _ => {
                if let Some(words) = key.typed_into(&self.filter.words) {
                    self.search_for(words);
                }
            }
        }
    }

    fn press_on_page(&mut self, key: Key, at: Instant) {
        match (key, &mut self.focus) {
            (Key::Enter, Focus::Sweep(_)) if self.strays.holds_back(key, at) => {
                return self.tell("That looked like typing. Enter again declines them.");
            }
            (Key::Enter, Focus::Sweep(ids)) => {
                self.effects.push(Effect::DeclineGone(std::mem::take(ids)))
            }
            (Key::Esc | Key::Enter | Key::Char('q' | '?'), _) => {}
            _ => {
                if !self.page.read_with(key) && matches!(key, Key::Char(_)) {
                    self.strays.note(at);
                }
                return;
            }
        }
        self.focus = Focus::List;
    }

    fn click(&mut self, position: Position) {
        if let Some((_, tab)) = self.tabs.iter().find(|(area, _)| area.contains(position)) {
            self.open_tab(*tab);
        } else if let Some(id) = self.list.id_at(position) {
            let was_selected = self.is_selected(id);
            if let Some(index) = self.rows().iter().position(|row| row.id() == id) {
                self.focus = if was_selected {
                    Focus::Form
                } else {
                    Focus::List
                };
                self.select_row(index);
            }
        } else if self.form_area.contains(position) {
            self.open_form();
        }
    }

    fn step(&mut self, by: isize) {
        let position = self.position(&self.rows()).unwrap_or(0);
        self.select_row(position.saturating_add_signed(by));
    }

    fn open_tab(&mut self, tab: Tab) {
        if tab == self.tab {
            return self.close_form();
        }
        (self.tab, self.focus) = (tab, Focus::List);
        self.select(None);
        self.apply_filter();
    }

    fn open_page(&mut self, focus: Focus) {
        (self.focus, self.page) = (focus, Pane::default());
    }

    /// Keeps to the highlighted request's agent, project or machine, or stops doing so.
    fn narrow(
        &mut self,
        field: fn(&mut Filter) -> &mut Option<String>,
        value: fn(&Asker) -> Option<&String>,
    ) {
        let field = field(&mut self.filter);
        if field.take().is_none() {
            *field = self
                .form
                .as_ref()
                .and_then(|form| value(&form.record().asker))
                .cloned();
        }
        self.apply_filter();
    }

    /// Keeps to what waits for this person under a rule, or stops doing so.
    fn narrow_to_own(&mut self) {
        if self.filter.person.take().is_none() {
            match self.viewer.own_name() {
                Ok(name) => self.filter.person = Some(name),
                Err(advice) => self.tell(advice),
            }
        }
        self.apply_filter();
    }

    fn search_for(&mut self, words: String) {
        self.filter.words = words;
        self.apply_filter();
    }

    fn apply_filter(&mut self) {
        if self.tab == Tab::History {
            self.search(Awaited::FirstPage);
        }
        self.keep_selection();
    }

    pub(super) fn abandoned(&self) -> impl Iterator<Item = &handraise_inbox::Record> {
        self.shown_pending()
            .filter(|record| self.viewer.may_sweep(record))
    }

    fn offer_sweep(&mut self) {
        let ids: Vec<_> = self
            .abandoned()
            .map(|record| record.id().to_owned())
            .collect();
        if ids.is_empty() {
            return self.tell(NONE_GONE);
        }
        self.open_page(Focus::Sweep(ids));
    }
}
