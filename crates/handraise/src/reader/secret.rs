//! The mark of a secret. A question that lost it would show and keep the answer, so it is never
//! ignored.

use serde_json::Value;

use super::field::is_one_of;
use super::fields::{Fields, Names};
use super::question::ReadQuestion;
use super::repairs::Repairs;
use super::{Call, Refusal, child};
use crate::Kind;

pub(super) const SECRET: Names = Names(
    &["secret", "isSecret"],
    &[
        "sensitive",
        "isSensitive",
        "masked",
        "password",
        "isPassword",
        "writeOnly",
    ],
);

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
    for _ in SECRET.0.iter().chain(SECRET.1) {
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
    if is_one_of(key, SECRET.0) && *value != false {
        let problem = "has no meaning here, so the answer would be shown and kept: put `\"secret\": true` on each question that asks for a secret";
        return Err(Refusal::new(path, problem));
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
        let problem = "is true, but own words on an approval are its `reason`, which is shown and kept: ask for the secret in a call of its own";
        return Err(Refusal::new(child(&read.path, "secret"), problem));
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
