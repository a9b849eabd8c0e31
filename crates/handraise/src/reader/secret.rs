//! The mark of a secret. A question that lost it would show and keep the answer, so it is never
//! ignored.

use serde_json::Value;

use super::attachments::ATTACHMENTS;
use super::field::{Field, is_one_of};
use super::fields::{Fields, Names};
use super::input::{FORMAT, INPUT};
use super::options::OPTIONS;
use super::question::ReadQuestion;
use super::repairs::Repairs;
use super::{Call, Refusal, child, types};
use crate::Kind;

pub(super) const SECRET: Names = Names(&["secret", "isSecret"], &[]);
pub(super) const SECRET_TYPES: &[&str] = &["password", "secret"];
const ALIASES: &[&str] = &[
    "sensitive",
    "isSensitive",
    "masked",
    "password",
    "isPassword",
    "writeOnly",
];
const UNPLACED: &str = "has no meaning here, so the answer would be shown and kept: put `\"secret\": true` on each question that asks for a secret";

/// A near miss for `secret`, in a field that nobody took.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    /// A type such as `password`, or `secret` itself in a stray `input`. It can mean nothing else.
    Sure,
    /// A flag such as `sensitive`. On a choice or an approval it speaks of what would be done.
    Alias,
}

impl Mark {
    pub(super) fn of(key: &str, value: &Value) -> Option<Self> {
        let names_type = [&types::TYPE, &FORMAT, &INPUT]
            .iter()
            .any(|it| it.include(key));
        match value {
            Value::String(word) if names_type && is_one_of(word, SECRET_TYPES) => Some(Self::Sure),
            Value::Object(input) if INPUT.include(key) => {
                input.iter().find_map(|(key, value)| Self::of(key, value))
            }
            _ if as_flag(value) != Some(true) => None,
            _ if SECRET.include(key) => Some(Self::Sure),
            _ => is_one_of(key, ALIASES).then_some(Self::Alias),
        }
    }
}

fn as_flag(value: &Value) -> Option<bool> {
    let field = Field::new(String::new(), value);
    field.flag(&mut Repairs::allowed()).ok()
}

impl Call {
    /// Refuses a model's secret question, where no [`Tray`](crate::Tray) can give it the answer as a
    /// file.
    ///
    /// # Errors
    ///
    /// If a question is secret.
    pub fn check_no_secret(&self) -> Result<(), Refusal> {
        let problem = "is true, but a secret cannot be handed over here without showing it to you: ask the person to put it in a file or a variable themselves";
        let mut questions = self.request.questions.iter();
        match questions.position(|question| question.secret) {
            Some(index) => Err(Refusal::new(format!("questions[{index}].secret"), problem)),
            None => Ok(()),
        }
    }
}

/// Takes the flag under each of its names. One that is true is enough.
pub(super) fn take(fields: &mut Fields, repairs: &mut Repairs) -> Result<bool, Refusal> {
    let mut is_secret = false;
    for _ in SECRET.0 {
        is_secret |= fields.flag(&SECRET, repairs)? == Some(true);
    }
    Ok(is_secret)
}

/// Takes a flag that stands beside the list of questions, if that holds only one.
pub(super) fn take_stray(
    top: &mut Fields,
    questions: &mut [ReadQuestion],
    repairs: &mut Repairs,
) -> Result<(), Refusal> {
    if let [only] = questions
        && take(top, repairs)?
    {
        repairs.add("secret", "stands outside the question", "it was moved in")?;
        only.question.secret = true;
    }
    Ok(())
}

/// Refuses a field that nobody took, if it asks for a secret.
pub(super) fn check_dropped(path: &str, key: &str, value: &Value) -> Result<(), Refusal> {
    if SECRET.include(key) && as_flag(value) != Some(false) {
        return Err(Refusal::new(path, UNPLACED));
    }
    Ok(())
}

/// Gives each near miss to the question that it stands in, or to the only one.
pub(super) fn place_marks(
    questions: &mut [ReadQuestion],
    kind: Kind,
    repairs: &mut Repairs,
) -> Result<(), Refusal> {
    for (path, mark) in repairs.take_marks() {
        let inside = |(index, read): (usize, &ReadQuestion)| {
            Some((index, path.strip_prefix(&child(&read.path, ""))?))
        };
        let owners = questions.iter().enumerate().filter_map(inside);
        let (near, rest) = match owners.min_by_key(|(_, rest)| rest.len()) {
            Some((index, rest)) => (&mut questions[index..=index], rest),
            None => (&mut *questions, &*path),
        };
        // A mark on an option or a file says nothing of the answer.
        let mut keys = rest.split(['.', '[']);
        let is_of_answer = !keys.any(|key| OPTIONS.include(key) || ATTACHMENTS.include(key));
        let is_typed = |read: &ReadQuestion| read.question.options.is_empty();
        let counts = mark == Mark::Sure || kind != Kind::Approval && near.iter().any(is_typed);
        match near {
            _ if !(is_of_answer && counts) => repairs.ignore(&path)?,
            [only] => {
                repairs.add(
                    &path,
                    "is not the mark of a secret",
                    "it was read as `secret`",
                )?;
                only.question.secret = true;
            }
            _ => return Err(Refusal::new(path, UNPLACED)),
        }
    }
    Ok(())
}

/// Takes from a secret question whatever could answer it in the person's place.
pub(super) fn fit(
    read: &mut ReadQuestion,
    kind: Kind,
    repairs: &mut Repairs,
) -> Result<(), Refusal> {
    let question = &mut read.question;
    if !question.secret {
        return Ok(());
    }
    if kind == Kind::Approval {
        let problem = "asks for a secret, but own words on an approval are its `reason`, which is shown and kept: ask for the secret in a call of its own";
        return Err(Refusal::new(&read.path, problem));
    }
    for (name, was_set) in [
        ("recommended", question.recommended.take().is_some()),
        ("assume", question.assume.take().is_some()),
        ("input", question.input.take().is_some()),
    ] {
        if was_set {
            let path = child(&read.path, name);
            repairs.add(&path, "has no place on a secret question", "it was ignored")?;
        }
    }
    Ok(())
}
