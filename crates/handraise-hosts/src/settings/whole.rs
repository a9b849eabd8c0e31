//! A file that is ours from top to bottom, such as a plugin.

use serde_json::{Value, json};

use super::document::{Document, Keys};

/// The one key under which such a file shows its text.
pub(super) const KEY: &str = "file";
/// These words in its first line tell it from a file of the user's that has the same name.
pub(super) const MARK: &str = "Written by `handraise setup`";

pub(super) struct Whole(pub(super) String);

impl Document for Whole {
    fn value(&self) -> Value {
        match self.0.is_empty() {
            true => json!({}),
            false => json!({KEY: self.0}),
        }
    }

    fn text(&self) -> String {
        self.0.clone()
    }

    fn set(&mut self, _: Keys, value: &Value) {
        value.as_str().unwrap_or_default().clone_into(&mut self.0);
    }

    fn push(&mut self, _: Keys, _: &Value) {
        unreachable!("only `Edit::Whole` is applied to such a file");
    }

    fn remove(&mut self, _: Keys) {
        self.0.clear();
    }
}
