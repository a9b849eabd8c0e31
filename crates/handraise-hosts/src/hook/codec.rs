//! What the engine needs of a host's codec, and what it tells one to do.

use handraise::{Answer, Dialect, Status};
use handraise_inbox::Record;
use serde_json::{Value, json};

use super::event::{Decoded, Event, Fields};
use crate::Machine;
use crate::error::Result;

/// Translates between one host's events and the engine. It keeps no state, and changes nothing.
pub(crate) trait Codec: Sync {
    /// What the person calls the host's model.
    fn model_name(&self) -> &'static str;

    /// Reads what the host sent. An event of a kind that is not known is `Moment::Other`.
    fn decode(&self, sent: &Fields, machine: &Machine) -> Decoded<Event>;

    /// Writes what the host takes in reply to what it `sent`.
    fn encode(&self, sent: &Fields, instruction: Instruction) -> Result<Value>;

    /// What the agent said at the end of its turn. There is none if it waits for work of its own,
    /// and not for a person. This may take long, and so is asked only for a turn that is filed.
    fn last_message(&self, sent: &Fields) -> Option<String>;

    /// Whether the host would go on by itself, were its ended turn not held. It is asked again and again.
    fn has_work_queued(&self, _sent: &Fields) -> bool {
        false
    }

    /// Whether the host tells, for each dialog, what the model got from it. Only then are the two
    /// methods below of use.
    fn reports_responses(&self) -> bool {
        false
    }

    /// The answer in the response of a dialog. There is none unless a person gave it and it fits.
    fn answer_in(&self, _record: &Record, _response: &Value) -> Option<Answer> {
        None
    }

    /// Whether `response` is what the model gets when the settled `record` resolves its dialog.
    fn carries(&self, _response: &Value, _record: &Record) -> bool {
        true
    }
}

/// What the engine wants of the host.
pub(crate) enum Instruction<'a> {
    /// Close the dialog of a question with the result of this settled request.
    Answer(&'a Record),
    /// Let the action run. If the person chose an "always", this is what the stop offered for it.
    Allow(Option<&'a Value>),
    /// Keep the action from running.
    Deny(&'a Record),
    /// Give the model this text during its turn.
    Remind(String),
    /// Do not end the turn, and give the model this text.
    GoOn(String),
    /// Do not end the turn, and give the model the person's reply to it.
    Reply(&'a Record),
    /// Show the person this text.
    Warn(String),
}

/// What a model reads in place of an action's result.
pub(crate) fn denial(record: &Record) -> String {
    let denied = format!(
        "The user denied this, in handraise request {}.",
        record.id()
    );
    let advice = match record.result.reason() {
        Some(reason) => format!("Heed what they wrote: {reason}"),
        None => "Do not try to get the same effect in another way.".to_owned(),
    };
    with_files([format!("{denied} {advice}")], record)
}

/// Whether the person wrote or attached anything beside their verdict.
pub(crate) fn has_remarks(record: &Record) -> bool {
    record.result.reason().is_some() || !record.result.attachments.is_empty()
}

/// These paragraphs, and one that says where the answer's files are.
pub(super) fn with_files(paragraphs: impl IntoIterator<Item = String>, record: &Record) -> String {
    let files = referral(record).or_else(|| record.result.attached());
    Vec::from_iter(paragraphs.into_iter().chain(files)).join("\n\n")
}

/// Sends the model to `wait` for a result that this hook cannot give in full: one with a secret
/// that it does not hold, or with a file that it could not save.
pub(crate) fn referral(record: &Record) -> Option<String> {
    let (id, result) = (record.id(), &record.result);
    let is_partial =
        result.lacks_secrets() || result.attachments.iter().any(|it| it.path.is_none());
    is_partial.then(|| {
        format!("The user's answer in handraise has a secret or a file. Call the handraise `wait` tool with the id {id} now to get all of it.")
    })
}

/// A question's result as the model reads it in the host's dialect.
fn rendered(record: &Record, dialect: Dialect) -> String {
    referral(record).unwrap_or_else(|| dialect.render(&record.to_call(), &record.result))
}

/// All that the person wrote or attached in reply to an ended turn.
pub(crate) fn reply_text(record: &Record) -> String {
    let result = &record.result;
    let written = (result.answers.iter()).flat_map(|entry| [&entry.text, &entry.note]);
    with_files(written.chain([&result.note]).flatten().cloned(), record)
}

/// A question's result for a host in which a hook can only refuse the tool, and give a reason.
pub(crate) fn answer_as_refusal(record: &Record, dialect: Dialect) -> String {
    let result = rendered(record, dialect);
    match record.status() {
        Status::Answered if referral(record).is_none() => format!(
            "No dialog was needed, as the user has answered in handraise. Go on with their answers: {result}"
        ),
        _ => result,
    }
}

/// A question's result for a host that takes only answers. Those cannot say who decided, so where no
/// person answered, `each_says` puts what happened in the place of every answer.
pub(crate) fn answers_or(
    record: &Record,
    dialect: Dialect,
    each_says: impl Fn(&str) -> Value,
) -> Value {
    let result = rendered(record, dialect);
    let answered = (record.status() == Status::Answered).then(|| serde_json::from_str(&result));
    (answered.and_then(Result::ok)).unwrap_or_else(|| json!({"answers": each_says(&result)}))
}
