//! A half-made answer, and what taps and replies do to it. No input or output happens here.

use std::collections::BTreeMap;

use handraise::{Answer, AnswerError, Kind, Question, Reply, Request};
use serde::{Deserialize, Serialize};

use super::action::Action;

/// Telegram's apps break a text of over 4096 units into messages of at least half that, so a reply
/// this long may have more to come.
const MAY_GO_ON: usize = 2000;

/// Each person in a group has a form of their own, so that nobody sends another's choices. The
/// messages show that of whoever acted last.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Forms {
    by_user: BTreeMap<i64, Form>,
    shown: i64,
    last_update: Option<i64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Form {
    pub(super) name: String,
    pub(super) answer: Answer,
    /// Which options each question's buttons show.
    pub(super) pages: BTreeMap<usize, usize>,
    pub(super) confirming: Option<Confirming>,
    /// The text that may go on in the next reply to this question.
    unfinished: Option<(usize, Field)>,
}

/// A place for typed text.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Field {
    OwnWords,
    Note,
    NoteOnTheWhole,
}

enum Command {
    Decline(Option<String>),
    Help,
    Note(Field, Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Confirming {
    Skips,
    Decline,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// The form has changed. Say this, if it is not empty.
    Kept(&'static str),
    /// Say why that did nothing.
    Refused(String),
    Answer,
    Decline(Option<String>),
}

impl Forms {
    pub(super) fn shown(&self) -> Option<&Form> {
        self.by_user.get(&self.shown)
    }

    /// False for an update that comes again after a crash. A Send that was refused then must not
    /// send what was chosen since.
    pub(super) fn admit(&mut self, update: i64) -> bool {
        // Ids count up, but start anywhere after a quiet week. A batch holds at most 100.
        let is_repeat = |last: i64| (0..100).contains(&last.saturating_sub(update));
        if self.last_update.is_some_and(is_repeat) {
            return false;
        }
        self.last_update = Some(update);
        true
    }

    /// Shows this person's form, and says whether another's was showing.
    pub(super) fn turn_to(&mut self, user: i64, name: &str) -> (&mut Form, bool) {
        let was_anothers = self.shown != user && self.shown().is_some();
        self.shown = user;
        let form = self.by_user.entry(user).or_default();
        name.clone_into(&mut form.name);
        (form, was_anothers)
    }
}

impl Form {
    /// The press is on a button that another person's form put there.
    pub(super) fn press_on_anothers(
        &mut self,
        request: &Request,
        index: usize,
        action: Action,
    ) -> Effect {
        let action = match action {
            Action::Pick { option, .. } => Action::Pick { option, on: true },
            Action::Send | Action::SendWithSkips => {
                self.confirming = None;
                return Effect::Refused(
                    "Those were another person's choices. Yours are shown now.".to_owned(),
                );
            }
            Action::ReallyDecline => Action::Decline,
            action => action,
        };
        self.press(request, index, action, false)
    }

    pub(super) fn press(
        &mut self,
        request: &Request,
        index: usize,
        action: Action,
        one_tap: bool,
    ) -> Effect {
        let Some(question) = request.questions.get(index) else {
            return unknown_button();
        };
        let confirming = self.confirming.take();
        self.unfinished = None;
        match action {
            Action::Pick { option, on } => {
                let Some(option) = question.options.get(option) else {
                    return unknown_button();
                };
                let selected = &mut self.answer.entry(&question.id).selected;
                selected.retain(|label| *label != option.label && (question.multi_select || !on));
                selected.extend(on.then(|| option.label.clone()));
                if on && one_tap && can_send_at_a_tap(request) {
                    return Effect::Answer;
                }
            }
            Action::Page(page) => drop(self.pages.insert(index, page)),
            Action::Remember(on) => self.answer.remember = on && request.kind == Kind::Question,
            Action::SendWithSkips if confirming == Some(Confirming::Skips) => {
                return Effect::Answer;
            }
            Action::Send | Action::SendWithSkips => return self.send(request),
            Action::ReallyDecline if confirming == Some(Confirming::Decline) => {
                return Effect::Decline(None);
            }
            Action::Decline | Action::ReallyDecline => self.confirming = Some(Confirming::Decline),
            Action::Back => {}
        }
        Effect::Kept("")
    }

    fn send(&mut self, request: &Request) -> Effect {
        match request.check(&self.answer) {
            Ok(_) if self.skipped(request) == 0 => Effect::Answer,
            Ok(_) => {
                self.confirming = Some(Confirming::Skips);
                Effect::Kept("Some questions have no answer.")
            }
            Err(AnswerError::Empty) => Effect::Refused(
                "Nothing to send yet: choose an option, or reply to the message.".to_owned(),
            ),
            Err(error) => Effect::Refused(error.to_string()),
        }
    }

    pub(super) fn skipped(&self, request: &Request) -> usize {
        let is_skipped = |q: &&Question| {
            self.answer
                .get(&q.id)
                .is_none_or(|entry| entry.is_skipped())
        };
        request.questions.iter().filter(is_skipped).count()
    }

    /// Takes a reply to the message of the question at `index`.
    pub(super) fn reply(&mut self, request: &Request, index: usize, text: &str) -> Effect {
        let Some(question) = request.questions.get(index) else {
            return unknown_button();
        };
        self.confirming = None;
        let unfinished = self.unfinished.take().filter(|(of, _)| *of == index);
        let (field, said) = match (Command::read(question, text), unfinished) {
            (Some(Command::Decline(reason)), _) => return Effect::Decline(reason),
            (Some(Command::Help), _) => return Effect::Kept(super::HELP),
            (Some(Command::Note(field, note)), _) => {
                let said = match note {
                    Some(_) => "Noted. It goes with your answer.",
                    None => "There is no note now. To add one, put its text after the command.",
                };
                *self.field(question, field) = note;
                (field, said)
            }
            (None, Some((_, field))) if text.trim() != "-" => {
                let start = self.field(question, field).get_or_insert_default();
                start.extend(["\n", text]);
                (
                    field,
                    "Added to your last reply. Press Send when you are done.",
                )
            }
            (None, _) => return self.answer_with(request, index, text),
        };
        self.expect_more(index, field, text)
            .unwrap_or(Effect::Kept(said))
    }

    fn answer_with(&mut self, request: &Request, index: usize, text: &str) -> Effect {
        let question = &request.questions[index];
        let entry = self.answer.entry(&question.id);
        let was_empty = entry.is_skipped();
        match question.read_reply(text) {
            Ok(Reply::Selected(labels)) => entry.selected = labels,
            Ok(Reply::Text(own_words)) => {
                entry.text = Some(own_words);
                if let Some(effect) = self.expect_more(index, Field::OwnWords, text) {
                    return effect;
                }
                if looks_like_a_command(text) {
                    return Effect::Kept(
                        "That is no command (see /help), so it is kept as your own words. \
                         Press Send if you meant that, or reply - to clear it.",
                    );
                }
            }
            Ok(skip) => self.answer.set_reply(&question.id, skip),
            Err(error) => return Effect::Refused(format!("Not taken: {error}.")),
        }
        // Anything that was there before would go along unasked, so then the person looks first.
        if request.questions.len() == 1 && was_empty && self.skipped(request) == 0 {
            return Effect::Answer;
        }
        Effect::Kept("Kept. Press Send when you are done.")
    }

    /// The rest of a text that the app broke up must never pass for an answer of its own.
    fn expect_more(&mut self, index: usize, field: Field, text: &str) -> Option<Effect> {
        (text.encode_utf16().count() >= MAY_GO_ON).then(|| {
            self.unfinished = Some((index, field));
            Effect::Kept("Kept. Your next reply adds to it. Press Send when it is whole.")
        })
    }

    fn field(&mut self, question: &Question, field: Field) -> &mut Option<String> {
        match field {
            Field::OwnWords => &mut self.answer.entry(&question.id).text,
            Field::Note => &mut self.answer.entry(&question.id).note,
            Field::NoteOnTheWhole => &mut self.answer.note,
        }
    }
}

impl Command {
    /// Only these words are commands, so a path such as `/usr/bin` is text.
    fn read(question: &Question, text: &str) -> Option<Self> {
        let text = text.trim();
        if question.position(text).is_some() {
            return None;
        }
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let rest = Some(rest.trim().to_owned()).filter(|rest| !rest.is_empty());
        // In a group, the apps put the bot's name after a command.
        match &*word.split('@').next()?.to_ascii_lowercase() {
            "/decline" => Some(Self::Decline(rest)),
            "/help" | "/start" => Some(Self::Help),
            "/note" => Some(Self::Note(Field::Note, rest)),
            "/note-all" | "/note_all" => Some(Self::Note(Field::NoteOnTheWhole, rest)),
            _ => None,
        }
    }
}

/// Such as `/cancel` or `/declin`, which may well be meant as no answer at all.
fn looks_like_a_command(text: &str) -> bool {
    let word = text.split_whitespace().next().unwrap_or_default();
    word.strip_prefix('/')
        .is_some_and(|name| !name.contains('/'))
}

/// Whether one tap can be the whole answer. For an approval it never is.
pub(super) fn can_send_at_a_tap(request: &Request) -> bool {
    request.kind == Kind::Question && matches!(&request.questions[..], [only] if !only.multi_select)
}

fn unknown_button() -> Effect {
    Effect::Refused("That is not part of this request.".to_owned())
}
