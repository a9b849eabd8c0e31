//! The sizes past which a call or an answer is refused.

use serde_json::Value;

/// The most bytes of UTF-8 in a call.
pub const CALL_BYTES: usize = 1 << 20;
/// The most bytes of UTF-8 in an answer.
pub const ANSWER_BYTES: usize = 1 << 20;
/// The most questions in a call.
pub const QUESTIONS: usize = 50;
/// The most options in a question.
pub const OPTIONS: usize = 200;
/// The most levels of lists and objects in a call.
pub const NESTING: usize = 32;

/// Whether a value has at most so many levels of lists and objects.
pub(crate) fn is_within(value: &Value, levels: usize) -> bool {
    let fits = |item| is_within(item, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits),
        Value::Object(fields) => levels > 0 && fields.values().all(fits),
        _ => true,
    }
}
