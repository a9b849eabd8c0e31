//! What each input does to the form.

use std::time::Instant;

use handraise::{AnswerError, Draft, Field, Kind, Question};
use ratatui::layout::Position;

use super::writing::REQUIRED;
use super::{Aim, Delivery, Exit, Form, Message, Mode, OnEnter, Purpose, Target};
use crate::describe;
use crate::ui::input::{Input, Key};
use crate::ui::pane::Pane;
use crate::view::{Effect, Verdict};

impl Form {
    pub(crate) fn input(&mut self, input: Input, at: Instant) -> Option<Exit> {
        let is_typed = matches!(input, Input::Key(_) | Input::Paste(_));
        let exit = self.take_input(input, at);
        if is_typed && exit.is_none() {
            self.hold_deadline();
        }
        exit
    }

    fn take_input(&mut self, input: Input, at: Instant) -> Option<Exit> {
        if !matches!(input, Input::Key(key) if matches!(key.narrowed(), Key::Char('0'..='9'))) {
            self.number = None;
        }
        if !matches!(input, Input::Key(Key::Char(_))) {
            (self.y_at, self.word) = (None, None);
        }
        match input {
            Input::Wheel(position, rows) => self.wheel(position, rows),
            Input::Key(Key::Esc) if self.is_sending() => return Some(Exit::Back),
            _ if self.is_sending() => {}
            Input::Key(key) => {
                self.message = None;
                return self.press(key, at);
            }
            Input::Paste(text) => self.paste(&text),
            Input::Click(position) => self.click(position),
            Input::Focus => {}
        }
        None
    }

    fn press(&mut self, key: Key, at: Instant) -> Option<Exit> {
        let is_text = self.is_typing() || self.letters_start_words();
        let key = if is_text { key } else { key.narrowed() };
        match &self.mode {
            _ if key == Key::Ctrl('o') => self.toggle_source(),
            Mode::Writing { .. } => self.press_writing(key, at),
            Mode::Filtering(_) => self.press_filtering(key),
            Mode::Attaching(_) => self.press_attaching(key),
            Mode::Detaching(index) => self.press_detaching(*index, key),
            Mode::Reading | Mode::Help => {
                let closes = matches!(key, Key::Esc | Key::Enter | Key::Char('q' | 'v' | '?'));
                if !self.screen.main.read_with(key) && closes {
                    self.show(Mode::Choosing);
                }
            }
            Mode::Declining => match key {
                Key::Enter if self.strays.holds_back(key, at) => {
                    self.warn(
                        "That looked like typing, so nothing was sent. Enter again declines.",
                    );
                }
                Key::Enter => self.deliver(Verdict::Decline(self.stored_draft().note)),
                Key::Char('e' | 'd') if !self.is_turn() => {
                    self.write(Field::Whole, Purpose::Decline)
                }
                Key::Esc => self.show(Mode::Choosing),
                Key::Char('q') => return self.quit(at),
                _ if self.screen.main.read_with(key) => {}
                Key::Char(_) => self.note_stray(at),
                _ => {}
            },
            Mode::Choosing if !self.is_open() => return self.press_closed(key),
            Mode::Choosing => return self.press_choosing(key, at),
        }
        None
    }

    fn press_closed(&mut self, key: Key) -> Option<Exit> {
        match key {
            Key::Enter => return Some(Exit::Done),
            Key::Esc | Key::Left | Key::Char('h') => return Some(Exit::Back),
            Key::Char('q') => return Some(Exit::Quit),
            Key::Char('v') => self.show(Mode::Reading),
            Key::Char('?') => self.show(Mode::Help),
            Key::Char('o') if self.has_files() => self.open_files(),
            Key::Char('y') => self.copy(describe::line_to_paste(&self.record)),
            Key::Char('c') => self.copy(
                self.has_draft()
                    .then(|| describe::draft(&self.stored_draft())),
            ),
            _ => _ = self.screen.main.read_with(key),
        }
        None
    }

    fn press_choosing(&mut self, key: Key, at: Instant) -> Option<Exit> {
        let is_question = self.current().is_some();
        let mut toggled = false;
        match key {
            Key::Enter => self.enter(at),
            Key::Esc => return Some(Exit::Back),
            _ if !self.letters_start_words() && self.press_approving(key, at) => {}
            _ if !self.letters_start_words() && self.press_yes_or_no(key, at) => {}
            Key::Char(letter)
                if self.letters_start_words() && self.is_secret(Field::Words(self.tab)) =>
            {
                self.start_words(&letter.to_string())
            }
            Key::Char('k') if is_question => self.step(-1),
            Key::Char('j') if is_question => self.step(1),
            Key::Char(letter) if self.letters_start_words() => {
                self.start_words(&letter.to_string())
            }
            Key::Char(' ') if is_question && !self.is_on_words() => {
                toggled = self.pick(self.row, true)
            }
            Key::Char(digit @ '0'..='9') => toggled = self.press_digit(digit, at),
            Key::Ctrl('a') if self.can_tick_all() => toggled = self.tick_all(),
            Key::Char('q') => return self.quit(at),
            _ if self.navigate(key) => {}
            _ if self.command(key) => {
                // A small letter that was refused is as likely part of some word.
                let is_refused = matches!(self.message, Some(Message::Problem(_)));
                if is_refused && matches!(key, Key::Char('a'..='z')) {
                    self.note_stray(at);
                }
            }
            Key::Char(_) => self.stray(at),
            _ => {}
        }
        self.check_grant(key, at);
        self.has_just_toggled = toggled;
        None
    }

    /// The rest of a word such as "sqlite" would go to the shell.
    fn quit(&mut self, at: Instant) -> Option<Exit> {
        if self.strays.holds_back(Key::Char('q'), at) {
            self.warn("That looked like typing, so the form stays. q again closes it.");
            return None;
        }
        Some(Exit::Quit)
    }

    /// Whether the highlight is on own words that are still empty, under some options.
    pub(super) fn letters_start_words(&self) -> bool {
        self.is_on_words() && self.row > 0 && self.draft.text(Field::Words(self.tab)).is_empty()
    }

    /// Notes a letter that meant nothing, so that Enter neither chooses nor sends by mistake.
    pub(crate) fn note_stray(&mut self, at: Instant) {
        self.aim = Aim::Doubtful;
        self.strays.note(at);
    }

    pub(super) fn stray(&mut self, at: Instant) {
        self.note_stray(at);
        let takes_words = self.current().is_some_and(|question| question.allow_text);
        self.tell(match takes_words {
            true => "That key does nothing here: e writes your own words, and ? lists the keys.",
            false => "That key does nothing here: ? lists the keys.",
        });
    }

    /// Returns whether the key is one that moves.
    fn navigate(&mut self, key: Key) -> bool {
        match key {
            Key::Tab | Key::Right | Key::Char('l') if self.has_tabs() => self.turn_tab(1),
            Key::BackTab | Key::Left | Key::Char('h') if self.has_tabs() => self.turn_tab(-1),
            Key::PageDown | Key::Char('J') | Key::Ctrl('d') => self.turn_page(1),
            Key::PageUp | Key::Char('K') | Key::Ctrl('u') => self.turn_page(-1),
            _ if self.current().is_none() => {
                return key != Key::Char(' ') && self.screen.main.read_with(key);
            }
            Key::Up | Key::Ctrl('p') => self.step(-1),
            Key::Down | Key::Ctrl('n') => {
                self.step(1);
                if self.is_on_words() {
                    self.write(Field::Words(self.tab), Purpose::Keep);
                }
            }
            Key::Home | Key::Char('g') => self.step(isize::MIN),
            Key::End | Key::Char('G') => self.step(isize::MAX),
            _ => return false,
        }
        true
    }

    /// Returns whether the key is a command.
    fn command(&mut self, key: Key) -> bool {
        match (key, self.current()) {
            (Key::Char('e') | Key::Ctrl('g'), Some(_)) => {
                self.write_words();
                if key == Key::Ctrl('g') {
                    self.edit_outside();
                }
            }
            (Key::Char(key @ ('n' | '+')), Some(_)) => self.write_note(Field::Note(self.tab), key),
            (Key::Char(key @ ('n' | 'N' | '+')), _) => self.write_note(Field::Whole, key),
            // An agent that rests is told nothing, so it needs no reason.
            (Key::Char('d'), _) if self.is_turn() => self.show(Mode::Declining),
            (Key::Char('d'), _) => self.write(Field::Whole, Purpose::Decline),
            (Key::Char('s'), Some(_)) => self.skip(),
            (Key::Char('r'), _) => self.recommend(),
            (Key::Char('R'), _) if self.record.rule.is_some() => {
                self.warn("An answer under a rule is never remembered.");
            }
            (Key::Char('R'), _) if !self.draft.can_remember() => {
                self.warn(
                    "Approvals, ended turns, secrets and answers with files are never remembered.",
                );
            }
            (Key::Char('R'), _) => self.change(|draft| draft.remember(!draft.remembers())),
            (Key::Char('/'), Some(question)) if !question.options.is_empty() => {
                self.filter(String::new())
            }
            (Key::Char('o'), _) if self.has_files() => self.open_files(),
            (Key::Char('@'), _) => self.start_attaching(),
            (Key::Char('x'), _)
                if let Some(last) = self.draft.attachments().len().checked_sub(1) =>
            {
                self.mode = Mode::Detaching(last);
            }
            (Key::Char('v'), _) => self.show(Mode::Reading),
            (Key::Char('?'), _) => self.show(Mode::Help),
            (Key::Char('y'), _) if describe::line_to_paste(&self.record).is_some() => {
                self.copy(describe::line_to_paste(&self.record));
            }
            _ => return false,
        }
        true
    }

    pub(super) fn enter(&mut self, at: Instant) {
        match self.on_enter() {
            OnEnter::Nothing if self.is_on_granting() => {
                self.tell("Enter alone approves nothing: choose with y or a number.")
            }
            OnEnter::Nothing => self.tell("Choose with a number, or with the arrows and Space."),
            OnEnter::Choose => _ = self.pick(self.row, false),
            OnEnter::Write => self.write(Field::Words(self.tab), Purpose::Keep),
            OnEnter::Advance => self.open_tab(self.tab + 1),
            OnEnter::Send if self.is_uploading => {
                self.warn("Not sent: a file is still on its way. Enter sends once it is listed.");
            }
            OnEnter::Send if self.strays.holds_back(Key::Enter, at) => {
                self.warn("That looked like typing, so nothing was sent. Enter again sends.");
            }
            OnEnter::Send if let Some(question) = self.draft.first_lacking_words() => {
                self.open_tab(question);
                self.write(Field::Words(question), Purpose::Other);
            }
            OnEnter::Send => match self.draft.finish() {
                Ok(answer) => self.deliver(Verdict::Answer(answer)),
                Err(AnswerError::Empty) => {
                    self.warn("Nothing is answered: answer a question, or decline with d.")
                }
                Err(error) => {
                    let mut ids = self.request().questions.iter().map(|it| it.id.as_str());
                    if let Some(question) = ids.position(|id| Some(id) == error.question_id()) {
                        self.open_tab(question);
                    }
                    self.warn(format!("Not sent: {error}."));
                }
            },
        }
    }

    fn deliver(&mut self, verdict: Verdict) {
        self.delivery = Delivery::Sending;
        self.effects
            .push(Effect::Send(self.record.id().to_owned(), verdict));
    }

    /// Chooses an option. With `stays`, a second pick takes it back and the form does not move
    /// on. Returns whether that was a tick in a multiple choice.
    pub(super) fn pick(&mut self, option: usize, stays: bool) -> bool {
        let is_other = self.current().is_some_and(|it| it.other() == Some(option));
        if is_other && !self.draft.is_chosen(self.tab, option) {
            self.write_other();
            return false;
        }
        if self.current().is_some() && !self.draft.can_choose(self.tab, option) {
            self.warn(
                "Your own words approve nothing. To choose this, delete them: e, then Ctrl-U.",
            );
            return false;
        }
        let is_multiple = self.mark(option, stays);
        if !stays && !is_multiple && self.has_tabs() {
            self.open_tab(self.tab + 1);
        }
        is_multiple
    }

    /// As [`Self::pick`], but it never moves on.
    pub(super) fn mark(&mut self, option: usize, toggles: bool) -> bool {
        let Some(question) = self.current() else {
            return false;
        };
        let (tab, is_multiple) = (self.tab, question.multi_select);
        self.said = None;
        self.highlight(option);
        if self.aim == Aim::Doubtful {
            self.aim = Aim::Initial;
        }
        self.change(
            |draft| match (toggles || is_multiple) && draft.is_chosen(tab, option) {
                true => draft.unchoose(tab, option),
                false => draft.choose(tab, option),
            },
        );
        is_multiple
    }

    /// On an approval, each grant takes a key of its own.
    pub(super) fn can_tick_all(&self) -> bool {
        self.request().kind != Kind::Approval
            && self.current().is_some_and(|it| !it.all().is_empty())
    }

    /// Ticks all options, or unticks them if they are all ticked. Returns whether it ticked.
    fn tick_all(&mut self) -> bool {
        let (tab, all) = (
            self.tab,
            self.current().map(Question::all).unwrap_or_default(),
        );
        let ticks = !all.iter().all(|option| self.draft.is_chosen(tab, *option));
        self.change(|draft| {
            let options = &draft.request().questions[tab].options;
            let labels = all
                .iter()
                .filter(|_| ticks)
                .map(|option| options[*option].label.clone());
            draft.select(tab, labels.collect());
        });
        ticks
    }

    pub(super) fn highlight(&mut self, row: usize) {
        if std::mem::replace(&mut self.row, row) != row {
            self.screen.preview = Pane::default();
            self.aim = Aim::Moved;
        }
        self.screen.follows_row = true;
    }

    /// Moves the highlight. Past either end it scrolls, so a long text can be read by arrows.
    pub(super) fn step(&mut self, by: isize) {
        let rows = self.rows();
        let place = rows.iter().position(|row| *row == self.row).unwrap_or(0);
        match rows.get(
            place
                .saturating_add_signed(by)
                .min(rows.len().saturating_sub(1)),
        ) {
            Some(row) if *row != self.row => self.highlight(*row),
            _ => _ = self.screen.main.scroll(by),
        }
    }

    pub(super) fn turn_tab(&mut self, by: isize) {
        let count = self.request().questions.len() as isize + 1;
        self.open_tab((self.tab as isize + by).rem_euclid(count) as usize);
    }

    /// Reads on through all that is too long for its pane, in the order of reading.
    pub(super) fn turn_page(&mut self, pages: isize) {
        let screen = &mut self.screen;
        let mut panes = [&mut screen.context, &mut screen.main, &mut screen.preview];
        if pages < 0 {
            panes.reverse();
        }
        panes.iter_mut().any(|pane| pane.turn(pages));
    }

    fn wheel(&mut self, position: Position, rows: isize) {
        let screen = &mut self.screen;
        let mut panes = [&mut screen.context, &mut screen.preview].into_iter();
        let pane = panes.find(|pane| pane.contains(position));
        pane.unwrap_or(&mut screen.main).scroll(rows);
    }

    fn click(&mut self, position: Position) {
        if let Mode::Writing { editor, .. } = &mut self.mode
            && editor.click(position)
        {
            return;
        }
        let mut tabs = self.screen.tabs.iter();
        let tab = tabs
            .find(|(area, _)| area.contains(position))
            .map(|(_, tab)| Target::Tab(*tab));
        let line = self.screen.main.line_at(position);
        let target = tab.or_else(|| *self.screen.targets.get(line?)?);
        match target.filter(|_| self.is_open()) {
            Some(Target::Tab(tab)) => self.open_tab(tab),
            // The rows that were drawn may be those of a tab that a key has left since.
            Some(Target::Row(row)) if self.rows().contains(&row) => {
                self.mode = Mode::Choosing;
                self.highlight(row);
                if self.is_on_words() {
                    self.write_words();
                } else {
                    self.has_just_toggled = self.pick(row, true);
                }
            }
            _ => {}
        }
    }

    fn skip(&mut self) {
        let tab = self.tab;
        if !self.draft.can_skip(tab) {
            return self.warn(REQUIRED);
        }
        if !self.has_tabs() && !self.can_files_answer() {
            return self.warn("The only question cannot be skipped: d declines it.");
        }
        self.change(|draft| draft.skip(tab));
        match self.has_tabs() {
            true => self.open_tab(tab + 1),
            false => self.aim = Aim::Initial,
        }
    }

    fn recommend(&mut self) {
        let taken = self.change(Draft::recommend);
        if taken == 0 {
            return self.tell("No open question has a recommendation.");
        }
        self.open_tab(if self.has_tabs() {
            self.request().questions.len()
        } else {
            0
        });
        self.tell(format!(
            "Filled in {}.",
            describe::count(taken, "recommendation")
        ));
    }

    fn copy(&mut self, text: Option<String>) {
        if let Some(text) = text {
            self.effects.push(Effect::Copy { text });
            self.tell("Copied, if this terminal lets programs set the clipboard.");
        }
    }
}
