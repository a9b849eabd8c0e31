//! Plays a screen with no terminal, no inbox and a clock of its own.

use std::time::{Duration, Instant};

use handraise::{Answer, AskResult, Call, Outcome, Question, Via};
use handraise_inbox::Record;
use jiff::Timestamp;
use ratatui::buffer::{Cell, CellWidth};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier};
use serde_json::{Value, json};

use crate::Filter;
use crate::board::Board;
use crate::form::Solo;
use crate::ui::input::{Input, Key};
use crate::ui::{Canvas, at_most};
use crate::view::{Effect, Update, Verdict, View};
use crate::viewer::Viewer;

/// The time between two keys of someone who types briskly.
const KEYSTROKE: Duration = Duration::from_millis(150);

pub(super) struct Stage<V> {
    pub(super) view: V,
    pub(super) at: Instant,
    pub(super) size: (u16, u16),
    pub(super) effects: Vec<Effect>,
}

pub(super) fn now() -> Timestamp {
    "2026-03-02T12:00:00Z".parse().unwrap()
}

pub(super) fn viewer(voter: Option<&str>) -> Viewer {
    Viewer {
        voter: voter.map(str::to_owned),
        now: now(),
    }
}

/// A request that was asked three minutes ago. Ids sort as the requests were asked.
pub(super) fn pending(id: &str, agent: &str, call: Value) -> Record {
    let call = Call::from_value(call).unwrap();
    let mut record = serde_json::to_value(AskResult::new(id, &call, Outcome::Pending)).unwrap();
    let rest = json!({
        "request": call.request, "call": call.sent,
        "asker": {"agent": agent, "project": "example.com/shop", "folder": "/src/shop", "branch": "main", "machine": "laptop"},
        "askedAt": now() - Duration::from_secs(200) + Duration::from_millis(id.bytes().map(u64::from).sum()),
        "waiting": true, "collected": false, "remember": false,
        "presence": if call.request.wait { "waiting" } else { "ahead" },
    });
    record
        .as_object_mut()
        .unwrap()
        .extend(rest.as_object().unwrap().clone());
    serde_json::from_value(record).unwrap()
}

/// A request with exactly these questions, which get the ids `q1`, `q2` and so on.
pub(super) fn asking(questions: impl IntoIterator<Item = Question>) -> Record {
    let mut record = pending("a", "codex", release());
    record.request.questions = questions.into_iter().collect();
    for (question, number) in record.request.questions.iter_mut().zip(1..) {
        question.id = format!("q{number}");
    }
    record
}

pub(super) fn settled(record: &Record, outcome: Outcome) -> Record {
    let mut settled = record.clone();
    settled.result = AskResult::new(record.id(), &record.to_call(), outcome);
    settled.settled_at = Some(now());
    settled
}

pub(super) fn answered(record: &Record, answer: &Answer, name: &str, via: Via) -> Record {
    let answer = record.request.check(answer).unwrap();
    settled(
        record,
        Outcome::Answered {
            answer,
            name: name.to_owned(),
            via,
        },
    )
}

pub(super) fn database() -> Value {
    json!({"question": "Which database?", "header": "Database", "recommended": 1, "options": [
        {"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "One file"}]})
}

pub(super) fn release() -> Value {
    json!({"questions": [
        {"id": "bump", "header": "Version", "question": "Which bump?", "options": ["Patch", "Minor"], "recommended": 1},
        {"id": "os", "header": "Targets", "question": "Which targets?", "multiSelect": true, "options": ["Linux", "macOS", "Windows"], "recommended": 0},
        {"id": "notes", "header": "Notes", "question": "Anything to add?"}]})
}

impl Stage<Solo> {
    /// A form that has been on the screen for a while.
    pub(super) fn form(call: Value) -> Self {
        Self::form_of(pending("a", "codex", call))
    }

    pub(super) fn form_of(record: Record) -> Self {
        let at = Instant::now();
        let mut stage = Self::new(Solo::new(record, viewer(None), at), at);
        stage.rest();
        stage
    }
}

impl Stage<Board> {
    pub(super) fn board(records: &[Record]) -> Self {
        Self::board_of(viewer(None), records)
    }

    pub(super) fn board_of(viewer: Viewer, records: &[Record]) -> Self {
        let mut stage = Self::new(Board::new(Filter::default(), viewer, false), Instant::now());
        stage
            .update(Update::Pending {
                records: records.to_vec(),
                is_complete: true,
            })
            .rest();
        stage
    }
}

impl<V: View> Stage<V> {
    pub(super) fn new(view: V, at: Instant) -> Self {
        Self {
            view,
            at,
            size: (80, 24),
            effects: Vec::new(),
        }
    }

    pub(super) fn wait(&mut self, time: Duration) -> &mut Self {
        self.at += time;
        self
    }

    pub(super) fn rest(&mut self) -> &mut Self {
        self.wait(Duration::from_secs(3))
    }

    pub(super) fn input(&mut self, input: Input) -> &mut Self {
        self.screen();
        self.view.input(input, self.at);
        self.effects.extend(self.view.effects());
        self
    }

    pub(super) fn key(&mut self, key: Key) -> &mut Self {
        self.wait(KEYSTROKE).input(Input::Key(key))
    }

    /// `\r` is Enter, `\t` is Tab and `\x1b` is Esc.
    pub(super) fn keys(&mut self, keys: &str) -> &mut Self {
        for c in keys.chars() {
            self.key(match c {
                '\r' => Key::Enter,
                '\t' => Key::Tab,
                '\x1b' => Key::Esc,
                c => Key::Char(c),
            });
        }
        self
    }

    /// Clicks where the screen last says `text`.
    #[track_caller]
    pub(super) fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        let places = (0..)
            .zip(screen.lines())
            .filter_map(|(y, line)| Some(Position::new(line[..line.find(text)?].cell_width(), y)));
        let place = places
            .last()
            .unwrap_or_else(|| panic!("no {text:?} in\n{screen}"));
        self.wait(KEYSTROKE).input(Input::Click(place))
    }

    pub(super) fn update(&mut self, update: Update) -> &mut Self {
        self.view.update(update, self.at);
        self.tick(now())
    }

    pub(super) fn tick(&mut self, now: Timestamp) -> &mut Self {
        self.view.tick(now, self.at);
        self.effects.extend(self.view.effects());
        self
    }

    pub(super) fn change(&mut self, record: &Record) -> &mut Self {
        self.update(Update::Changed(Box::new(record.clone())))
    }

    /// Plays the inbox, which takes the answer that was last sent.
    pub(super) fn accept(&mut self, record: &Record) -> Record {
        let Some((_, Verdict::Answer(answer))) = self.sent().pop() else {
            panic!("no answer was sent");
        };
        let settled = answered(record, &answer, "owner", Via::Terminal);
        self.update(Update::Sent(Box::new(settled.clone())));
        settled
    }

    pub(super) fn sent(&self) -> Vec<(String, Verdict)> {
        let sent = self.effects.iter().filter_map(|effect| match effect {
            Effect::Send(id, verdict) => Some((id.clone(), verdict.clone())),
            _ => None,
        });
        sent.collect()
    }

    pub(super) fn stored_draft(&self) -> Option<Answer> {
        self.effects.iter().rev().find_map(|effect| match effect {
            Effect::SaveDraft(_, change) => Some(change.draft.clone()),
            _ => None,
        })
    }

    pub(super) fn screen(&mut self) -> String {
        let (width, rows) = self.size;
        let mut canvas = Canvas::new(width, at_most(self.view.height(width, now()), rows), now());
        self.view.draw(&mut canvas, self.at);
        assert!(
            canvas
                .cursor
                .is_none_or(|cursor| canvas.area().contains(cursor))
        );
        let vanishes_on_white = |cell: &Cell| {
            cell.modifier.contains(Modifier::BOLD) && matches!(cell.fg, Color::Green | Color::Cyan)
        };
        assert!(!canvas.buffer.content.iter().any(vanishes_on_white));
        let mut screen = String::new();
        for row in canvas.buffer.content.chunks(width.max(1).into()) {
            let (mut line, mut column) = (String::new(), 0);
            while let Some(cell) = row.get(column) {
                line.push_str(cell.symbol());
                column += usize::from(cell.cell_width()).max(1);
            }
            screen.extend([line.trim_end(), "\n"]);
        }
        screen
    }

    #[track_caller]
    pub(super) fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
        self
    }

    #[track_caller]
    pub(super) fn hides(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} in\n{screen}");
        self
    }

    #[track_caller]
    pub(super) fn has_sent_nothing(&mut self) -> &mut Self {
        assert_eq!(self.sent(), []);
        self
    }

    #[track_caller]
    pub(super) fn has_sent(&mut self, answer: Answer) -> &mut Self {
        let verdicts: Vec<_> = self
            .sent()
            .into_iter()
            .map(|(_, verdict)| verdict)
            .collect();
        assert_eq!(verdicts, [Verdict::Answer(answer)], "on\n{}", self.screen());
        self
    }
}
