//! What the form says about its keys.

use handraise::{Field, Question};

use super::{Form, Mode, OnEnter, Purpose};
use crate::describe;
use crate::ui::hints::{Hint, Topic, those_that_apply, write_help};
use crate::ui::input::Key;
use crate::ui::text::Page;

/// A list is long enough for a filter when one digit no longer reaches all of it.
const LONG_LIST: usize = 10;

/// The keys of the form.
///
/// The form opens under `handraise ask` and `handraise answer`, and for each request in the inbox.
/// Its last row shows the keys that matter now, and `?` lists them all. To send the second option,
/// press `2` and then Enter.
const KEYS: &[Topic] = &[
    (
        "Answering",
        &[
            ("↑ ↓ j k", "highlight an option, and show its preview"),
            ("1-9 Space", "choose it, as a click does"),
            ("y n", "choose Yes or No, and then + adds a note"),
            ("Ctrl-A", "tick all of a multiple choice, or none"),
            ("Enter", "choose; once chosen, go on or send"),
            ("Tab ← → h l", "go to another question, or to the review"),
            ("e", "write your own words"),
            ("n", "add a note on this question"),
            ("N", "add a note on the whole answer"),
            ("r", "fill in the recommendations"),
            ("R", "remember the answer for this project"),
            ("s", "skip this question"),
            ("d", "decline, with a reason if you like"),
            ("/", "filter the options"),
            ("PgDn PgUp", "scroll, as J, K and the wheel do"),
            ("v", "read the whole request"),
            ("Ctrl-O", "show the source of context and previews"),
            ("o", "open the request's files, and say where they are"),
            ("@", "attach a file: type its path, or drag it in"),
            ("x", "remove an attached file"),
            ("y", "copy the line to paste to a stopped agent"),
            ("c", "copy a draft that was not sent"),
            ("Esc q", "go back, or close the form; the draft is kept"),
        ],
    ),
    (
        "Approving",
        &[
            ("y", "choose Allow, which Enter then sends"),
            ("n", "deny, with a reason if you like"),
            ("+", "add a note"),
            ("i", "change the input, where the asker lets you"),
        ],
    ),
    (
        "Writing",
        &[
            ("Enter Esc", "stop writing; the text is kept"),
            ("Ctrl-J", "start a new line, as Alt-Enter does"),
            ("Ctrl-G", "edit in $VISUAL or $EDITOR; never a secret"),
            ("Ctrl-_", "undo; Ctrl-R redoes"),
            ("Ctrl-A", "go to the line's start; Ctrl-E goes to its end"),
            ("Ctrl-U", "delete to its start; Ctrl-K deletes to its end"),
            ("Ctrl-W", "delete a word"),
        ],
    ),
    (
        "Anywhere",
        &[
            ("Ctrl-T", "free the mouse to select text, or take it back"),
            ("Ctrl-L", "redraw"),
            ("Ctrl-Z", "suspend"),
            ("Ctrl-C", "quit; under ask or approve, withdraw the request"),
        ],
    ),
];

pub(crate) fn write_form_help(page: &mut Page) {
    write_help(page, KEYS);
}

impl Form {
    /// The keys that matter now, the most useful first. `leave` is its owner's way out.
    pub(crate) fn hints(&self, leave: Hint) -> Vec<Hint> {
        match &self.mode {
            _ if self.is_sending() => Vec::new(),
            Mode::Writing {
                field: Field::Input(_),
                ..
            } => those_that_apply([
                (true, Key::Enter, "done"),
                (self.draft.editable().len() > 1, Key::Tab, "next value"),
                (true, Key::NewLine, "new line"),
                (true, Key::Ctrl('g'), "$EDITOR"),
            ]),
            Mode::Writing { field, purpose, .. } => {
                let moves_on =
                    matches!(field, Field::Words(_)) && self.has_tabs() && !self.is_settled();
                let enter = match purpose {
                    Purpose::Deny(_) if !self.has_tabs() => "deny",
                    Purpose::Deny(_) | Purpose::Decline => "next",
                    _ if moves_on => "next",
                    _ => "done",
                };
                those_that_apply([
                    (true, Key::Enter, enter),
                    (true, Key::NewLine, "new line"),
                    (!self.is_secret(*field), Key::Ctrl('g'), "$EDITOR"),
                    (true, Key::Esc, "more keys"),
                ])
            }
            Mode::Attaching(_) => vec![(Key::Enter, "attach"), (Key::Esc, "back")],
            Mode::Detaching(_) => those_that_apply([
                (true, Key::Enter, "remove"),
                (self.draft.attachments().len() > 1, Key::Up, "another"),
                (true, Key::Esc, "back"),
            ]),
            Mode::Filtering(_) => vec![(Key::Enter, "choose"), (Key::Esc, "all options")],
            Mode::Declining => those_that_apply([
                (true, Key::Enter, self.decline_hint()),
                (!self.is_turn(), Key::Char('e'), "reason"),
                (true, Key::Esc, "back"),
            ]),
            Mode::Reading | Mode::Help => vec![(Key::PageDown, "read on"), (Key::Esc, "back")],
            Mode::Choosing if self.is_barred() => those_that_apply([
                (true, Key::PageDown, "read on"),
                (self.has_files(), Key::Char('o'), "open files"),
                (true, leave.0, leave.1),
            ]),
            Mode::Choosing if self.is_settled() => {
                let is_stopped = describe::line_to_paste(&self.record).is_some();
                those_that_apply([
                    (true, Key::Enter, "next"),
                    (is_stopped, Key::Char('y'), "copy the line"),
                    (self.has_draft(), Key::Char('c'), "copy draft"),
                    (self.has_files(), Key::Char('o'), "open files"),
                    (true, Key::Char('v'), "read all"),
                    (true, leave.0, leave.1),
                ])
            }
            Mode::Choosing => self.choosing_hints(leave),
        }
    }

    fn decline_hint(&self) -> &'static str {
        if self.is_turn() {
            "let it rest"
        } else {
            "decline"
        }
    }

    fn choosing_hints(&self, leave: Hint) -> Vec<Hint> {
        let on_enter = self.on_enter();
        let enter = match on_enter {
            OnEnter::Nothing | OnEnter::Choose => "choose",
            OnEnter::Write => "write",
            OnEnter::Advance => "next",
            OnEnter::Send => "send",
        };
        let question = self.current();
        if self.letters_start_words() {
            return vec![(Key::Enter, enter), (Key::Up, "options")];
        }
        let sends = on_enter == OnEnter::Send;
        let can_remember = self.draft.can_remember() && sends;
        let is_multiple = question.is_some_and(|it| it.multi_select);
        let is_long = question.is_some_and(|it| it.options.len() >= LONG_LIST);
        let takes_words = question.is_some_and(|it| it.allow_text);
        let can_allow = question.and_then(Question::first_granting).is_some();
        let can_deny = question.and_then(Question::denying).is_some();
        let is_one = |saying: fn(&Question) -> Vec<usize>| {
            self.is_yes_or_no() && !sends && question.is_some_and(|it| saying(it).len() == 1)
        };
        let can_skip = (self.has_tabs() || (self.can_files_answer() && !sends))
            && question.is_some_and(|it| !it.required);
        let is_attached = !self.draft.attachments().is_empty();
        those_that_apply([
            (on_enter != OnEnter::Nothing, Key::Enter, enter),
            (can_allow && !sends, Key::Char('y'), "allow"),
            (can_deny, Key::Char('n'), "deny"),
            (is_one(Question::saying_yes), Key::Char('y'), "yes"),
            (
                is_one(Question::saying_no) && self.n_says_no(),
                Key::Char('n'),
                "no",
            ),
            (!self.draft.editable().is_empty(), Key::Char('i'), "edit"),
            (is_multiple, Key::Char(' '), "tick"),
            (self.has_files(), Key::Char('o'), "open files"),
            (is_attached, Key::Char('x'), "remove file"),
            (is_long, Key::Char('/'), "filter"),
            (takes_words, Key::Char('e'), "own words"),
            (true, Key::Char(self.note_key()), "note"),
            (self.draft.can_recommend(), Key::Char('r'), "recommended"),
            (can_remember, Key::Char('R'), "remember"),
            (can_skip, Key::Char('s'), "skip"),
            (true, Key::Char('d'), self.decline_hint()),
            (true, leave.0, leave.1),
            (self.has_tabs(), Key::Tab, "questions"),
            (true, Key::Char('v'), "read all"),
            (true, Key::Char('@'), "attach"),
            (true, Key::Char('?'), "help"),
        ])
    }
}
