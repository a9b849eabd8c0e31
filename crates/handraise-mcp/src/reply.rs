//! Results as a model reads them.

use handraise::{AskResult, Dialect, Outcome};
use handraise_inbox::Record;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

/// The result of a request that is still pending after a call was held for it.
pub(crate) fn still_pending(record: &Record, place: &str) -> AskResult {
    // An agent that went ahead and then called `wait` needs the answer now.
    let mut call = record.to_call();
    call.request.wait = true;
    let mut result = AskResult::new(record.id(), &call, Outcome::Pending);
    result.next = format!("{} The user can answer {place}.", result.next);
    result
}

/// The same, once more calls to `wait` would only cost the user turns.
pub(crate) fn end_your_turn(record: &Record, place: &str) -> AskResult {
    let id = record.id();
    let mut result = record.result.clone();
    result.next = format!(
        "Request {id} is pending: nobody has answered for a long time. Do not guess and do not \
         ask again: end your turn now, and tell the user that request {id} is open and that they \
         can answer {place}. When you are told that it is settled, call `wait` with this id."
    );
    result
}

/// The result of a request that another surface settled while its dialog was open.
pub(crate) fn came_second(record: &Record) -> AskResult {
    let mut result = record.result.clone();
    result
        .next
        .push_str(" Tell the user that their reply in the dialog came second and was not used.");
    result
}

/// Until it is stored, a reply can still lose to another, so the model is not given it.
pub(crate) fn not_stored_yet(id: &str) -> CallToolResult {
    error(format!(
        "The user has replied to request {id}, but the inbox cannot store that now. The reply is \
         kept. Do not guess and do not ask again: call `wait` with this id."
    ))
}

/// Hosts show a model either the text or the structured form, so each holds everything.
pub(crate) fn render(
    dialect: Dialect,
    record: &Record,
    result: &AskResult,
    updates: &[Record],
) -> CallToolResult {
    let updates: Vec<_> = updates.iter().map(|record| &record.result).collect();
    if dialect != Dialect::Native {
        let own = dialect.render(&record.to_call(), result);
        let updates = (!updates.is_empty()).then(|| json!({"updates": updates}).to_string());
        let blocks = [own].into_iter().chain(updates).map(ContentBlock::text);
        return CallToolResult::success(blocks.collect());
    }
    let mut value = json!(result);
    if !updates.is_empty() {
        value["updates"] = json!(updates);
    }
    CallToolResult::structured(value)
}

pub(crate) fn error(message: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.to_string())])
}
