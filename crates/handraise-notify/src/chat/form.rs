//! What taps and replies do to a person's draft. No input or output happens here.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use handraise::{Answer, AnswerError, Draft, Field, Kind, Progress, Reply, Request, Vote};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::action::Action;
use super::command::{Command, looks_like_a_command};
use super::transport::Id;
use crate::notice::files;

/// Chat apps break a text of over 4096 units into messages of at least half that, so a reply this
/// long may have more to come.
const MAY_GO_ON: usize = 2000;
/// No more events than this come again. It is the most that Telegram gives at once.
const RECALLED: usize = 100;
const KEPT: &str = "Kept. Press Send when you are done.";

/// Each person in a group has a form of their own, so that nobody sends another's choices. The
/// messages show that of whoever acted last.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Forms {
    by_user: BTreeMap<String, Form>,
    shown: Id,
    /// The serial numbers of the latest events, newest first.
    taken: VecDeque<i64>,
}

/// What is stored between two acts of a person.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Form {
    pub(super) name: String,
    pub(super) answer: Answer,
    /// Which options each question's buttons show.
    pub(super) pages: BTreeMap<usize, usize>,
    pub(super) confirming: Option<Confirming>,
    /// The text that may go on in the next reply to this question.
    unfinished: Option<(usize, Place)>,
    /// Whether a file was left out since the person last tried to send.
    lacks_file: bool,
    /// The time of the person's latest act, by the service's clock.
    acted_at: Option<Timestamp>,
}

/// Where a reply's text goes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Place {
    OwnWords,
    Note,
    NoteOnTheWhole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Confirming {
    Skips,
    Decline,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// The form has changed. Say this, if it is not empty.
    Kept(Cow<'static, str>),
    /// Say why that did nothing.
    Refused(String),
    Help,
    Answer,
    Decline(Option<String>),
}

impl Forms {
    pub(super) fn shown(&self) -> Option<&Form> {
        self.by_user.get(&self.shown.to_string())
    }

    pub(super) fn empty_those_of(&mut self, voters: &[Vote]) {
        for form in self.by_user.values_mut() {
            if voters.iter().any(|vote| vote.name == form.name) {
                *form = Form::default();
            }
        }
    }

    /// False for an event that comes again after a crash. A Send that was refused then must not
    /// send what was chosen since.
    pub(super) fn admit(&mut self, serial: i64) -> bool {
        if self.taken.contains(&serial) {
            return false;
        }
        self.taken.push_front(serial);
        self.taken.truncate(RECALLED);
        true
    }

    /// Shows this person's form, and says whether another's was showing.
    pub(super) fn turn_to(&mut self, user: &Id, name: &str) -> (&mut Form, bool) {
        let was_anothers = self.shown != *user && self.shown().is_some();
        self.shown = user.clone();
        let form = self.by_user.entry(user.to_string()).or_default();
        name.clone_into(&mut form.name);
        (form, was_anothers)
    }
}

impl Form {
    pub(super) fn draft(&self, request: &Request) -> Draft {
        Draft::resume(request.clone(), &self.answer)
    }

    /// Notes when an act was done, and says whether a later one came first. Slack tries a reply again
    /// minutes later, and a Send from then must not send what was chosen since.
    pub(super) fn is_overtaken(&mut self, at: Option<Timestamp>) -> bool {
        self.acted_at = self.acted_at.max(at);
        at.is_some() && at < self.acted_at
    }

    /// Takes a press on a button that another person's form put there.
    pub(super) fn press_on_anothers(
        &mut self,
        draft: &mut Draft,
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
        self.press(draft, index, action, false)
    }

    /// Takes a press on the message of the question at `index`.
    pub(super) fn press(
        &mut self,
        draft: &mut Draft,
        index: usize,
        action: Action,
        one_tap: bool,
    ) -> Effect {
        let Some(question) = draft.request().questions.get(index) else {
            return unknown_button();
        };
        let confirming = self.confirming.take();
        self.unfinished = None;
        match action {
            Action::Pick { option, .. } if option >= question.options.len() => {
                return unknown_button();
            }
            Action::Pick { option, on: false } => draft.unchoose(index, option),
            Action::Pick { option, on: true } if !draft.can_choose(index, option) => {
                return words_stand_against_it();
            }
            Action::Pick { option, on: true } => {
                draft.choose(index, option);
                if draft.lacks_words(index) {
                    return kept("Now reply to the message with your own words.");
                }
                if one_tap && can_send_at_a_tap(draft.request()) {
                    return Effect::Answer;
                }
            }
            Action::Page(page) => drop(self.pages.insert(index, page)),
            Action::Accept => {
                if let Some(initial) = draft.offered(index).map(str::to_owned) {
                    draft.write(Field::Words(index), initial);
                }
            }
            Action::Detach(_) => {
                let mut files = draft.attachments().iter();
                if let Some(file) = files.find(|file| Action::detach(file) == action).cloned() {
                    draft.detach(&file.id);
                }
            }
            Action::Remember(on) => draft.remember(on),
            Action::SendWithSkips if confirming == Some(Confirming::Skips) => {
                return Effect::Answer;
            }
            Action::Send | Action::SendWithSkips => return self.send(draft),
            Action::ReallyDecline if confirming == Some(Confirming::Decline) => {
                return Effect::Decline(None);
            }
            Action::Decline | Action::ReallyDecline => self.confirming = Some(Confirming::Decline),
            Action::Back | Action::Open => {}
        }
        kept("")
    }

    fn send(&mut self, draft: &Draft) -> Effect {
        // Where the only question has no options, files are an answer to it and nothing is skipped.
        let is_shown = !draft.attachments().is_empty()
            && matches!(&draft.request().questions[..], [only] if only.options.is_empty());
        match draft.finish() {
            Ok(_) if draft.missing() == 0 || is_shown => Effect::Answer,
            Err(_) if draft.request().has_secret() && draft.missing() > 0 => Effect::Refused(
                "Not sent: a secret is given on the page or in a terminal.".to_owned(),
            ),
            Ok(_) => {
                self.confirming = Some(Confirming::Skips);
                kept("Some questions have no answer.")
            }
            Err(AnswerError::Empty) => Effect::Refused(
                "Nothing to send yet: choose an option, or reply to the message.".to_owned(),
            ),
            Err(error @ AnswerError::LacksWords { .. }) => {
                Effect::Refused(format!("Not sent, since {error}: reply to its message."))
            }
            Err(error) => Effect::Refused(error.to_string()),
        }
    }

    /// Takes a reply whose files are in the draft by now, but for those that were `left_out`. It
    /// never sends the answer, since more files may follow.
    pub(super) fn reply_with_files(
        &mut self,
        draft: &mut Draft,
        index: usize,
        caption: Option<&str>,
        mut left_out: Vec<String>,
    ) -> Effect {
        self.confirming = None;
        self.lacks_file |= !left_out.is_empty();
        let said = match caption.map(|caption| self.reply(draft, index, caption)) {
            Some(decline @ Effect::Decline(_)) => return decline,
            Some(Effect::Refused(why)) => format!("As for the caption: {why}"),
            Some(Effect::Kept(said)) => said.into_owned(),
            Some(Effect::Answer | Effect::Help) => KEPT.to_owned(),
            None if draft.attachments().is_empty() => String::new(),
            None => "Press Send when you are done.".to_owned(),
        };
        let count = draft.attachments().len();
        left_out.extend((count > 0).then(|| format!("Your answer has {}.", files(count))));
        left_out.push(said);
        kept(left_out.join("\n").trim_end().to_owned())
    }

    /// Holds an answer back once after a file was left out. The person may have sent it while the
    /// file was still on its way, and before they could know.
    pub(super) fn mind_files(&mut self, effect: Effect) -> Effect {
        match effect {
            Effect::Answer if std::mem::take(&mut self.lacks_file) => {
                kept("Not sent yet, since a file was left out. Press Send to go without it.")
            }
            effect => effect,
        }
    }

    /// Takes a reply to the message of the question at `index`.
    pub(super) fn reply(&mut self, draft: &mut Draft, index: usize, text: &str) -> Effect {
        let Some(question) = draft.request().questions.get(index) else {
            return unknown_button();
        };
        let confirming = self.confirming.take();
        let unfinished = self.unfinished.take().filter(|(of, _)| *of == index);
        let (place, said) = match (Command::read(question, text), unfinished) {
            (Some(Command::Send), _) if confirming == Some(Confirming::Skips) => {
                return Effect::Answer;
            }
            (Some(Command::Send), _) => {
                let effect = self.send(draft);
                return match self.confirming {
                    Some(_) => kept("Some questions have no answer. Send again to skip them."),
                    None => effect,
                };
            }
            (Some(Command::Accept), _) if draft.offered(index).is_none() => {
                return Effect::Refused("No text is on offer here.".to_owned());
            }
            (Some(Command::Accept), _) => {
                self.press(draft, index, Action::Accept, false);
                return kept(KEPT);
            }
            (Some(Command::Remember(true)), _) if !draft.can_remember() => {
                return cannot_be_remembered();
            }
            (Some(Command::Remember(on)), _) => {
                draft.remember(on);
                return kept(match on {
                    true => "Your answer will be remembered.",
                    false => "Your answer will not be remembered.",
                });
            }
            (Some(Command::Detach), _) => {
                for file in draft.attachments().to_vec() {
                    draft.detach(&file.id);
                }
                return kept("Your answer has no files now.");
            }
            (Some(Command::Decline(reason)), _) => return Effect::Decline(reason),
            (Some(Command::Help), _) => return Effect::Help,
            (Some(Command::Note(place, note)), _) => {
                let said = match note {
                    Some(_) => "Noted. It goes with your answer.",
                    None => "There is no note now. To add one, put its text after the command.",
                };
                draft.write(place.field(index), note.unwrap_or_default());
                (place, said)
            }
            (None, Some((_, place))) if text.trim() != "-" => {
                let field = place.field(index);
                draft.write(field, format!("{}\n{text}", draft.text(field)));
                (
                    place,
                    "Added to your last reply. Press Send when you are done.",
                )
            }
            (None, _) => match question.read_reply(text) {
                Ok(reply) => return self.answer_with(draft, index, reply, text),
                Err(error) => return Effect::Refused(format!("Not taken: {error}.")),
            },
        };
        (self.expect_more(index, place, text)).unwrap_or(kept(said))
    }

    fn answer_with(&mut self, draft: &mut Draft, index: usize, reply: Reply, text: &str) -> Effect {
        let is_bare_other = draft.lacks_words(index) && draft.chosen(index).len() == 1;
        let was_open = draft.progress(index) != Progress::Answered || is_bare_other;
        let (is_words, chosen) = (matches!(reply, Reply::Text(_)), draft.chosen(index).len());
        let is_blocked = |label: &String| {
            let option = draft.request().questions[index].position(label);
            option.is_some_and(|option| !draft.can_choose(index, option))
        };
        let before = draft.clone();
        match reply {
            Reply::Selected(labels) if labels.iter().any(is_blocked) => {
                return words_stand_against_it();
            }
            // A chat does not show words that are set aside, so `-` removes them.
            Reply::Skip => draft.clear(index),
            reply => draft.take(index, reply),
        }
        if is_words && let Some(effect) = self.expect_more(index, Place::OwnWords, text) {
            effect
        } else if let Some(problem) = draft.problem(index).filter(|_| is_words) {
            *draft = before;
            Effect::Refused(format!("Not taken: {problem}."))
        } else if is_words && looks_like_a_command(text) {
            kept(
                "That is no command, so it is kept as your own words. \
                 Press Send if you meant that, or reply - to clear it.",
            )
        } else if is_words && draft.chosen(index).len() < chosen {
            kept(
                "Kept in place of your choice, so it approves nothing. Press Send when you are done.",
            )
        } else if was_open
            && draft.request().questions.len() == 1
            && draft.missing() == 0
            && draft.attachments().is_empty()
        {
            // Only then is this reply all that would be sent, so that the person need not look first.
            Effect::Answer
        } else {
            kept(KEPT)
        }
    }

    /// The rest of a text that the app broke up must never pass for an answer of its own.
    fn expect_more(&mut self, index: usize, place: Place, text: &str) -> Option<Effect> {
        (text.encode_utf16().count() >= MAY_GO_ON).then(|| {
            self.unfinished = Some((index, place));
            kept("Kept. Your next reply adds to it. Press Send when it is whole.")
        })
    }
}

impl Place {
    fn field(self, question: usize) -> Field {
        match self {
            Self::OwnWords => Field::Words(question),
            Self::Note => Field::Note(question),
            Self::NoteOnTheWhole => Field::Whole,
        }
    }
}

/// Whether one tap can be the whole answer. For an approval it never is.
pub(super) fn can_send_at_a_tap(request: &Request) -> bool {
    request.kind == Kind::Question && matches!(&request.questions[..], [only] if !only.multi_select)
}

fn kept(said: impl Into<Cow<'static, str>>) -> Effect {
    Effect::Kept(said.into())
}

pub(super) fn cannot_be_remembered() -> Effect {
    Effect::Refused("An answer to this cannot be remembered.".to_owned())
}

fn unknown_button() -> Effect {
    Effect::Refused("That is not part of this request.".to_owned())
}

fn words_stand_against_it() -> Effect {
    Effect::Refused(
        "Your own words approve nothing. To choose this, first reply - to clear them.".to_owned(),
    )
}
