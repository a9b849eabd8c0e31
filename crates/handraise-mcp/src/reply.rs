//! Results as a model reads them.

use handraise::{AskResult, Dialect};
use handraise_inbox::Record;
use jiff::Timestamp;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use crate::host::Host;
use crate::{pictures, resource};

/// The result of a request that is still pending after a call was held for it.
pub(crate) fn still_pending(record: &Record, place: &str, now: Timestamp) -> AskResult {
    // An agent that went ahead and then called `wait` needs the answer now.
    let mut result = record.pending_result(true);
    result.next = format!(
        "{} {}",
        result.next,
        match record.tally(now) {
            Some(tally) => format!("{tally} They can answer {place}."),
            None => format!("The user can answer {place}."),
        }
    );
    result
}

/// The same, once more calls to `wait` would only cost the user turns.
pub(crate) fn end_your_turn(record: &Record, place: &str, now: Timestamp) -> AskResult {
    let id = record.id();
    let mut result = record.result.clone();
    let (tally, who) = match record.tally(now) {
        Some(tally) => (format!(" {tally}"), "those people"),
        None => (String::new(), "they"),
    };
    result.next = format!(
        "Request {id} is pending: nobody has answered for a long time.{tally} Do not guess and do not \
         ask again: end your turn now, and tell the user that request {id} is open and that {who} \
         can answer {place}. When you are told that it is settled, call `wait` with this id."
    );
    result
}

/// Ends the `next` of a request that another surface settled while its dialog was open.
pub(crate) const CAME_SECOND: &str =
    " Tell the user that their reply in the dialog came second and was not used.";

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
    host: &Host,
    record: &Record,
    updates: &[Record],
) -> CallToolResult {
    let records = [record].into_iter().chain(updates);
    let updates: Vec<_> = updates.iter().map(|it| in_full(&it.result)).collect();
    let mut rendered = if dialect == Dialect::Native {
        let mut value = json!(in_full(&record.result));
        if !updates.is_empty() {
            value["updates"] = json!(updates);
        }
        CallToolResult::structured(value)
    } else {
        let own = dialect.render_for_model(&record.to_call(), &record.result);
        let updates = (!updates.is_empty()).then(|| json!({"updates": updates}).to_string());
        let texts = [Some(own), resource::directions(&record.result), updates];
        CallToolResult::success(
            texts
                .into_iter()
                .flatten()
                .map(ContentBlock::text)
                .collect(),
        )
    };
    let pictures = pictures::blocks(host, records, &rendered);
    if !pictures.is_empty() && host.shows_only_structure() {
        rendered.structured_content = None;
    }
    rendered.content.extend(pictures);
    rendered
}

/// A result whose `next` also says how to get the files that have no path.
fn in_full(result: &AskResult) -> AskResult {
    let mut full = result.clone();
    full.next
        .extend(resource::directions(result).map(|text| format!(" {text}")));
    full
}

pub(crate) fn error(message: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.to_string())])
}
