//! No harness's form can say whether an approval was granted, so that is added to it.

use serde_json::{Map, Value, json};

use crate::approval::DENY;
use crate::{AskResult, QuestionResult, Request};

/// The `form` of an answered approval with its verdict, or the verdict alone.
pub(super) fn add(form: String, request: &Request, result: &AskResult) -> String {
    // The forms cannot tell own words from a label, and an "Allow" that did not count must not show.
    let is_plain_no = |entry: &QuestionResult| match (&entry.selected[..], &entry.text) {
        ([label], None) => label == DENY || result.answers.len() == 1,
        _ => false,
    };
    if result.is_denied() && !result.answers.iter().all(is_plain_no) {
        return result.next.clone();
    }
    // A dialect of bare values gives the label, which may itself look like JSON.
    let is_label = (result.answers.iter()).any(|entry| entry.selected.contains(&form));
    match serde_json::from_str::<Map<String, Value>>(&form) {
        Ok(mut fields) if !is_label => {
            let verdict = [
                ("approved", json!(result.approved())),
                ("reason", json!(result.reason())),
                ("action", json!(result.action())),
                ("next", json!(result.next)),
            ];
            fields.extend(verdict.map(|(name, value)| (name.to_owned(), value)));
            Value::Object(fields).to_string()
        }
        // Programs compare this text with their label, which then says all that there is to say.
        _ if request.action.is_none() && !result.is_denied() => form,
        _ => format!("{form}\n\n{}", result.next),
    }
}
