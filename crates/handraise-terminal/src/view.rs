//! The seam between the screens, which are state machines, and the loop that drives them.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use handraise::{Answer, Attachment};
use handraise_inbox::{Query, Record};
use jiff::Timestamp;

use crate::Ending;
use crate::ui::Canvas;
use crate::ui::input::Input;

/// A whole screen. It does no input or output: it asks for it with [`Effect`]s.
pub(crate) trait View {
    fn input(&mut self, input: Input, at: Instant);
    fn update(&mut self, update: Update, at: Instant);
    /// Tells it the inbox's time, before its effects are taken.
    fn tick(&mut self, now: Timestamp, at: Instant);
    fn draw(&mut self, canvas: &mut Canvas, at: Instant);
    /// Takes what it has asked for since the last call.
    fn effects(&mut self) -> Vec<Effect>;
    /// Whether letters are text just now.
    fn is_typing(&self) -> bool;
    /// How soon it will look different, or end, with no input.
    fn changes_in(&self, now: Timestamp, at: Instant) -> Option<Duration>;
    /// How it ended, once it has.
    fn ending(&self, at: Instant) -> Option<Ending>;
    /// The rows that it wants when it is drawn under a prompt.
    fn height(&mut self, _width: u16, _now: Timestamp) -> usize {
        usize::MAX
    }
}

/// What a person decided.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    Answer(Answer),
    Decline(Option<String>),
}

/// What a person did to a draft.
#[derive(Clone, Debug)]
pub(crate) struct DraftChange {
    /// The draft that the change started from.
    pub(crate) seen: Answer,
    pub(crate) draft: Answer,
}

/// A file of a request, now on this machine.
#[derive(Clone, Debug)]
pub(crate) struct SavedFile {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
}

/// What a screen asks of the inbox or the terminal. A string alone is a request's id.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Send(String, Verdict),
    DeclineGone(Vec<String>),
    SetAway(bool),
    Fetch(String),
    LoadDraft(String),
    SaveDraft(String, Box<DraftChange>),
    /// A page of the history. The number comes back with it.
    Search(u64, Box<Query>),
    /// Saves these files of the request, and shows those that are harmless.
    Open(String, Vec<Attachment>),
    /// Uploads the files at the `paths` that the person typed, to go beside those `attached`.
    Attach {
        id: String,
        paths: String,
        attached: Vec<Attachment>,
    },
    EditOutside {
        text: String,
    },
    Copy {
        text: String,
    },
    Title {
        text: String,
    },
    Bell,
}

/// What a screen is told.
#[derive(Clone, Debug)]
pub(crate) enum Update {
    /// The pending requests, oldest first: all of them, or the first few to start with.
    Pending {
        records: Vec<Record>,
        is_complete: bool,
    },
    /// A request as it is now.
    Changed(Box<Record>),
    /// This screen's verdict settled the request, or is a vote below its quorum.
    Sent(Box<Record>),
    NotSent {
        id: String,
        why: String,
    },
    Draft {
        id: String,
        draft: Option<Answer>,
    },
    /// The inbox has joined the draft that was `sent` with changes from elsewhere.
    Merged {
        id: String,
        sent: Box<Answer>,
        stored: Box<Answer>,
    },
    Opened {
        id: String,
        saved: Vec<SavedFile>,
        /// What came of it, or what went wrong.
        outcome: Result<&'static str, String>,
    },
    /// References to the files that were uploaded, or why they were not.
    Attached {
        id: String,
        files: Result<Vec<Attachment>, String>,
    },
    Found {
        search: u64,
        records: Vec<Record>,
        next_cursor: Option<String>,
    },
    /// Whether the person is away, where that can be switched from here.
    Away(Option<bool>),
    /// The text as the outside editor last saved it.
    Edited(String),
    /// Why the inbox cannot be read, or that it can again.
    Trouble(Option<String>),
    Notice(String),
}
