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
    match record.result.reason() {
        Some(reason) => format!("{denied} Heed what they wrote: {reason}"),
        None => format!("{denied} Do not try to get the same effect in another way."),
    }
}

/// All that the person wrote in reply to an ended turn.
pub(crate) fn reply_text(record: &Record) -> String {
    let result = &record.result;
    let written = (result.answers.iter()).flat_map(|entry| [&entry.text, &entry.note]);
    let written: Vec<_> = written.chain([&result.note]).flatten().cloned().collect();
    written.join("\n\n")
}

/// A question's result for a host in which a hook can only refuse the tool, and give a reason.
pub(crate) fn answer_as_refusal(record: &Record, dialect: Dialect) -> String {
    let result = dialect.render(&record.to_call(), &record.result);
    match record.status() {
        Status::Answered => format!(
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
    let result = dialect.render(&record.to_call(), &record.result);
    let answered = (record.status() == Status::Answered).then(|| serde_json::from_str(&result));
    (answered.and_then(Result::ok)).unwrap_or_else(|| json!({"answers": each_says(&result)}))
}
