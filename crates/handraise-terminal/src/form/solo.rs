//! A form on its own, as `ask` and `answer` show it.

use std::time::{Duration, Instant};

use handraise::text::printable_line;
use handraise_inbox::Record;
use jiff::Timestamp;

use super::{Delivery, Exit, Form, Settled};
use crate::ui::hints::HintBar;
use crate::ui::input::{Input, Key};
use crate::ui::{Canvas, Cut};
use crate::view::{Effect, Update, View};
use crate::viewer::Viewer;
use crate::{Ending, describe};

/// A form that was settled elsewhere stays until its keyboard has rested this long. Otherwise the
/// rest of a sentence, and its Enter, would go to the shell.
const LINGER: Duration = Duration::from_millis(1500);

pub(crate) struct Solo {
    form: Form,
    hints: HintBar,
    last_key: Option<Instant>,
    ending: Option<Ending>,
}

impl Solo {
    pub(crate) fn new(record: Record, viewer: Viewer, at: Instant) -> Self {
        let mut hints = HintBar::default();
        hints.guard.raise(at);
        Self {
            form: Form::new(record, viewer, false),
            hints,
            last_key: None,
            ending: None,
        }
    }

    pub(crate) fn with_color(self, has_color: bool) -> Self {
        let form = self.form.with_color(has_color);
        Self { form, ..self }
    }

    /// What stays in the scrollback in place of the form.
    pub(crate) fn trace(&self) -> String {
        let record = self.form.record();
        let subject = printable_line(&describe::subject(record));
        match self.form.is_settled() {
            true => format!(
                "? {subject}\n{}",
                describe::closing(record, &self.form.stored_draft())
            ),
            false => format!("? {subject}\n"),
        }
    }

    fn lingers_until(&self, at: Instant) -> Option<Instant> {
        let until = self.last_key.map(|last| last + LINGER);
        until.filter(|until| self.form.is_settled() && at < *until)
    }
}

impl View for Solo {
    fn input(&mut self, input: Input, at: Instant) {
        if matches!(input, Input::Key(_) | Input::Paste(_)) {
            self.last_key = Some(at);
        }
        let exit = match self.hints.admit(input, at) {
            Some(Input::Key(Key::Ctrl('c'))) => return self.ending = Some(Ending::Interrupted),
            Some(input) if !self.form.is_settled() || self.form.is_typing() => {
                self.form.input(input, at)
            }
            _ => None,
        };
        match exit {
            Some(Exit::Quit) => self.ending = Some(Ending::Left),
            Some(Exit::Back) => self
                .form
                .tell("q closes the form and leaves the question open. d declines it."),
            Some(Exit::Done) | None => {}
        }
    }

    fn update(&mut self, update: Update, _: Instant) {
        match update {
            Update::Trouble(Some(why)) => self.form.warn(format!(
                "The inbox cannot be reached: {why}. Your typing is kept."
            )),
            Update::Trouble(None) => self.form.tell("The inbox is back."),
            update => {
                if self.form.update(update) == Some(Settled::Here) {
                    self.last_key = None;
                }
            }
        }
    }

    fn tick(&mut self, now: Timestamp, at: Instant) {
        if self.form.advance(now) {
            self.hints.guard.raise(at);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, at: Instant) {
        let mut area = canvas.area();
        let hints = match self.form.is_settled() {
            true => Vec::new(),
            false => self.form.hints((Key::Char('q'), "close")),
        };
        self.hints.draw(canvas, area.cut_bottom(1), &hints, at);
        self.form.draw(canvas, area);
    }

    fn effects(&mut self) -> Vec<Effect> {
        self.form.effects()
    }

    fn is_typing(&self) -> bool {
        self.form.is_typing()
    }

    fn changes_in(&self, now: Timestamp, at: Instant) -> Option<Duration> {
        let moments = [self.hints.guard.raised_until(at), self.lingers_until(at)];
        let waits = moments.into_iter().flatten().map(|moment| moment - at);
        waits
            .chain([describe::stale_in(self.form.record(), now)])
            .chain(self.form.viewer.escalation_in(self.form.record()))
            .min()
    }

    fn ending(&self, at: Instant) -> Option<Ending> {
        if self.form.delivery == Delivery::Voted {
            return Some(Ending::Voted(Box::new(self.form.record().clone())));
        }
        if !self.form.is_settled() {
            return self.ending.clone();
        }
        let is_over = self.ending.is_some() || self.lingers_until(at).is_none();
        let ending = if self.form.delivery == Delivery::Sent {
            Ending::Sent
        } else {
            Ending::SettledElsewhere
        };
        is_over.then(|| ending(Box::new(self.form.record().clone())))
    }

    fn height(&mut self, width: u16, now: Timestamp) -> usize {
        self.form.height(width, now) + 1
    }
}
