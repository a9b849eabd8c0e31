//! A settings file in memory, in JSON or TOML.

use serde_json::Value;

/// Keys from the top down. Within a list, a key is a position.
pub(super) type Keys<'a> = &'a [&'a str];

/// Changes leave every other byte as it was. Callers check that what lies above `keys` is a table
/// or missing, and what is missing is made.
pub(super) trait Document {
    /// What the host reads.
    fn value(&self) -> Value;
    fn text(&self) -> String;
    fn set(&mut self, keys: Keys, value: &Value);
    fn push(&mut self, keys: Keys, item: &Value);
    fn remove(&mut self, keys: Keys);
}

pub(super) fn at<'a>(value: &'a Value, keys: Keys) -> Option<&'a Value> {
    keys.iter().try_fold(value, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })
}

pub(super) fn items<'a>(value: &'a Value, keys: Keys) -> &'a [Value] {
    at(value, keys)
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}
