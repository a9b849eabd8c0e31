//! The form of one request, from its first key to its outcome.
//!
//! Highlighting is not choosing, and choosing is not sending: only Enter sends, and only while
//! [`Form::on_enter`] says so, which is also what the hints show. Enter alone never grants an
//! approval, however often it is pressed.

mod approving;
mod digits;
mod draw;
mod files;
mod filter;
mod help;
mod keys;
mod outcome;
mod pages;
mod rule;
mod solo;
mod status;
mod stored;
mod writing;
mod yes_no;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use handraise::{Answer, Draft, Field, Kind, Progress, Question, Request};
use handraise_inbox::Record;
use ratatui::layout::Rect;

use self::digits::Number;
pub(crate) use self::help::write_form_help;
pub(crate) use self::solo::Solo;
use self::yes_no::Word;
use crate::describe;
use crate::ui::editor::Editor;
use crate::ui::guard::Strays;
use crate::ui::pane::{Cached, Pane};
use crate::ui::text::Look;
use crate::view::{Effect, Update};
use crate::viewer::{Viewer, request_to_fill};

pub(crate) struct Form {
    record: Record,
    viewer: Viewer,
    draft: Draft,
    /// The stored draft as far as this form knows it, from which its next change starts.
    seen: Answer,
    /// A question's index, or their count for the review.
    tab: usize,
    /// The highlighted row: an option's index, or their count for own words.
    row: usize,
    mode: Mode,
    /// The text that was last handed to the person's own editor.
    outside: Option<Field>,
    delivery: Delivery,
    /// Whether files are on their way to the inbox. Nothing is sent before they are in the draft.
    is_uploading: bool,
    /// Where each file that was opened is, by its id.
    saved: BTreeMap<String, PathBuf>,
    /// Whether the outcome includes the JSON that the asker gets.
    shows_result: bool,
    /// Whether the last key ticked or unticked an option, so that Enter means "done".
    has_just_toggled: bool,
    aim: Aim,
    /// When the last key came, if it was a `y`.
    y_at: Option<Instant>,
    /// The digits so far, while another may follow them.
    number: Option<Number>,
    /// The letters so far of a yes or a no that is being typed at the options.
    word: Option<Word>,
    /// The option of the open question that a typed yes or no has chosen.
    said: Option<usize>,
    strays: Strays,
    /// Shown until the next key.
    message: Option<Message>,
    effects: Vec<Effect>,
    look: Look,
    screen: Screen,
}

enum Mode {
    Choosing,
    Writing {
        field: Field,
        editor: Box<Editor>,
        purpose: Purpose,
    },
    Filtering(String),
    /// The path of a file is being typed.
    Attaching(Box<Editor>),
    /// One Enter away from removing the attached file with this index.
    Detaching(usize),
    /// One Enter away from declining.
    Declining,
    Reading,
    Help,
}

/// What Enter does with the text that is being written.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Keep,
    Decline,
    /// It holds the letter that opened the box.
    Deny(char),
    /// The letter that opened this note may have begun a no.
    Note {
        initial: char,
        /// How long the note was by then, in bytes.
        length: usize,
    },
    /// The words began with the `y` that chose Allow, so they may be "yes".
    Yes,
    /// The words say what the asker's catch-all option stands for, so Enter needs some.
    Other,
}

/// How far the highlight shows what the person wants.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    /// It is where the question opened.
    Initial,
    /// The person put it there.
    Moved,
    /// The person has since typed something that may have been meant as another choice.
    Doubtful,
}

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    Unsent,
    Sending,
    Sent,
    /// It was taken as one vote of several.
    Voted,
}

enum Message {
    Info(String),
    Problem(String),
}

/// What Enter does while choosing.
#[derive(Clone, Copy, PartialEq)]
enum OnEnter {
    /// The highlight is in doubt, or is on a granting option only because it started there.
    Nothing,
    Choose,
    Write,
    Advance,
    Send,
}

/// What a click on a row or a tab means.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Row(usize),
    Tab(usize),
}

/// Scroll positions, and where things were last drawn.
#[derive(Default)]
struct Screen {
    context: Pane,
    main: Pane,
    preview: Pane,
    /// They are keyed by the draft's edits.
    context_lines: Cached<BTreeMap<String, String>>,
    preview_lines: Cached<(usize, usize)>,
    /// They are keyed by the tally.
    reading_lines: Cached<Option<String>>,
    /// Whether the highlight must be scrolled into view.
    follows_row: bool,
    /// The target of each line of the main pane.
    targets: Vec<Option<Target>>,
    tabs: Vec<(Rect, usize)>,
}

/// A wish to leave the form, which its owner grants in its own way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exit {
    Back,
    Quit,
    /// The person has seen the outcome.
    Done,
}

/// How an update ended the person's part in the form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Settled {
    Here,
    Elsewhere,
    /// Their vote is in, and the request waits for others.
    NotYet,
}

impl Form {
    pub(crate) fn new(record: Record, viewer: Viewer, shows_result: bool) -> Self {
        let mut form = Self {
            draft: Draft::new(request_to_fill(&record)),
            effects: vec![Effect::LoadDraft(record.id().to_owned())],
            record,
            viewer,
            seen: Answer::new(),
            tab: 0,
            row: 0,
            mode: Mode::Choosing,
            outside: None,
            delivery: Delivery::Unsent,
            is_uploading: false,
            saved: BTreeMap::new(),
            shows_result,
            has_just_toggled: false,
            aim: Aim::Initial,
            y_at: None,
            number: None,
            word: None,
            said: None,
            strays: Strays::default(),
            message: None,
            look: Look::default(),
            screen: Screen::default(),
        };
        form.open_tab(0);
        form
    }

    pub(crate) fn with_color(mut self, has_color: bool) -> Self {
        self.look.has_color = has_color;
        self
    }

    pub(crate) fn record(&self) -> &Record {
        &self.record
    }

    pub(crate) fn stored_draft(&self) -> Answer {
        self.draft.to_stored()
    }

    pub(crate) fn has_draft(&self) -> bool {
        describe::is_unsent(&self.stored_draft(), &self.record)
    }

    /// Whether a new form of its request, with no help from the store, would lack something.
    pub(crate) fn is_worth_keeping(&self) -> bool {
        match self.is_settled() {
            true => self.has_draft(),
            false => {
                let has_typing =
                    [self.stored_draft(), self.draft.to_answer()] != [Answer::new(), Answer::new()];
                self.is_sending() || self.is_uploading || has_typing
            }
        }
    }

    pub(crate) fn effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub(crate) fn is_typing(&self) -> bool {
        matches!(
            self.mode,
            Mode::Writing { .. } | Mode::Filtering(_) | Mode::Attaching(_)
        )
    }

    pub(crate) fn is_sending(&self) -> bool {
        self.delivery == Delivery::Sending
    }

    /// While a verdict is on its way, only the reply to it tells who settled the request.
    pub(crate) fn is_settled(&self) -> bool {
        self.record.status().is_settled() && !self.is_sending()
    }

    pub(crate) fn tell(&mut self, message: impl Into<String>) {
        self.message = Some(Message::Info(message.into()));
    }

    pub(crate) fn warn(&mut self, message: impl Into<String>) {
        self.message = Some(Message::Problem(message.into()));
    }

    /// Takes an update that is about this request.
    pub(crate) fn update(&mut self, update: Update) -> Option<Settled> {
        let (was_settled, was_sending) = (self.is_settled(), self.is_sending());
        match update {
            Update::Changed(record) => self.refresh(*record),
            Update::Sent(record) => {
                self.delivery = match record.status().is_settled() {
                    true => Delivery::Sent,
                    false => Delivery::Voted,
                };
                self.refresh(*record);
                self.draft = Draft::new(request_to_fill(&self.record));
                self.save_draft();
            }
            Update::NotSent { why, .. } => {
                self.delivery = Delivery::Unsent;
                self.warn(match self.is_barred() {
                    true => format!("Not sent: {why}."),
                    false => format!("Not sent: {why}. Your draft is kept, and Enter tries again."),
                });
            }
            Update::Draft {
                draft: Some(draft), ..
            } if self.delivery == Delivery::Unsent => self.restore(&draft),
            Update::Merged { sent, stored, .. } => self.take_merged(&sent, *stored),
            Update::Opened { saved, outcome, .. } => self.take_opened(saved, outcome),
            Update::Attached { files, .. } => self.take_attached(files),
            Update::Edited(text) => self.take_edited(text),
            Update::Notice(notice) => self.tell(notice),
            _ => {}
        }
        if was_settled || !self.is_settled() {
            return (was_sending && self.delivery == Delivery::Voted).then_some(Settled::NotYet);
        }
        self.message = None;
        // An open editor stays, or the rest of the sentence would land on something else.
        if !matches!(&self.mode, Mode::Writing { editor, .. } if !editor.is_empty()) {
            self.show(Mode::Choosing);
        }
        Some(if self.delivery == Delivery::Sent {
            Settled::Here
        } else {
            Settled::Elsewhere
        })
    }

    /// A read that was overtaken never undoes what is final.
    fn refresh(&mut self, record: Record) {
        let progress = |record: &Record| {
            let votes = record.result.votes.len();
            (record.status().is_settled(), record.collected, votes)
        };
        if progress(&record) >= progress(&self.record) {
            self.record = record;
        }
    }

    /// Changes the draft, and has it stored if that made a difference.
    fn change<T>(&mut self, change: impl FnOnce(&mut Draft) -> T) -> T {
        let before = self.stored_draft();
        let result = change(&mut self.draft);
        if self.stored_draft() != before {
            self.save_draft();
        }
        result
    }

    fn request(&self) -> &Request {
        &self.record.request
    }

    fn is_turn(&self) -> bool {
        self.request().kind == Kind::Turn
    }

    fn has_tabs(&self) -> bool {
        self.request().questions.len() > 1
    }

    /// The open question. None on the review.
    fn current(&self) -> Option<&Question> {
        self.request().questions.get(self.tab)
    }

    fn first_row(&self) -> usize {
        let row = |question: &Question| match self.draft.chosen(self.tab).first() {
            Some(label) => question.position(label),
            None => self.has_text().then_some(question.options.len()),
        };
        self.current().and_then(row).unwrap_or(0)
    }

    /// Whether the open question has own words, even if a skip has set them aside.
    fn has_text(&self) -> bool {
        !self.draft.text(Field::Words(self.tab)).trim().is_empty()
    }

    fn is_on_words(&self) -> bool {
        self.current()
            .is_some_and(|question| self.row == question.options.len())
    }

    fn is_on_granting(&self) -> bool {
        let mut granting = self.current().into_iter().flat_map(Question::granting);
        granting.any(|option| option == self.row)
    }

    fn on_enter(&self) -> OnEnter {
        if self.current().is_none() || self.are_files_the_answer() {
            return OnEnter::Send;
        }
        if self.is_on_words() && self.draft.problem(self.tab).is_some() {
            return OnEnter::Write;
        }
        let is_given = match self.is_on_words() {
            true => self.draft.has_words(self.tab),
            false => self.draft.is_chosen(self.tab, self.row),
        };
        let is_answered = self.draft.progress(self.tab) == Progress::Answered;
        match (is_given || self.has_just_toggled) && is_answered {
            true if self.has_tabs() => OnEnter::Advance,
            true => OnEnter::Send,
            false if self.is_on_words() => OnEnter::Write,
            false if self.aim == Aim::Doubtful => OnEnter::Nothing,
            false if self.aim == Aim::Initial && self.is_on_granting() => OnEnter::Nothing,
            false => OnEnter::Choose,
        }
    }

    /// Changes to a mode that has a page of its own.
    fn show(&mut self, mode: Mode) {
        self.mode = mode;
        self.screen.main = Pane::default();
    }

    fn open_tab(&mut self, tab: usize) {
        self.tab = tab;
        self.row = self.first_row();
        (self.aim, self.said) = (Aim::Initial, None);
        self.show(Mode::Choosing);
        self.screen.preview = Pane::default();
        self.screen.follows_row = self.row > 0;
        // A secret that was typed at the options would act as keys, and its rest would show in a note.
        let is_text = self.current().is_some_and(|question| {
            let awaits_secret = question.secret && self.draft.chosen(tab).is_empty();
            question.options.is_empty() || (awaits_secret && question.allow_text)
        });
        if is_text && self.is_open() {
            self.write(Field::Words(tab), Purpose::Keep);
        }
    }

    fn write(&mut self, field: Field, purpose: Purpose) {
        let (mut text, mut placeholder) = (self.draft.text(field), "");
        if let Field::Words(index) = field {
            let question = &self.record.request.questions[index];
            placeholder = question.placeholder.as_deref().unwrap_or_default();
            if text.is_empty() {
                text = self.draft.offered(index).unwrap_or_default();
            }
            self.row = question.options.len();
            self.screen.follows_row = self.row > 0;
        }
        let editor = Editor::new(text, placeholder);
        let editor = Box::new(match self.is_secret(field) {
            true => editor.masked(),
            false => editor,
        });
        self.mode = Mode::Writing {
            field,
            editor,
            purpose,
        };
    }
}

/// Whether the options have no numbers on them, because their labels or own words are numbers.
fn has_numeric_labels(question: &Question) -> bool {
    question.option_key(0) != "1"
}
