//! The answers of `AskUserQuestion`, to and from its dialog.

use handraise::{Answer, Dialect, Question, Status};
use handraise_inbox::Record;
use serde_json::Value;

use crate::error::{Error, Result};

pub(super) fn answer_in(record: &Record, response: &Value) -> Option<Answer> {
    // The dialog can send itself when nobody is at the keyboard. That is a timer, not a person.
    if !response["afkTimeoutMs"].is_null() {
        return None;
    }
    let mut answer = Answer::new();
    for (index, question) in record.request.questions.iter().enumerate() {
        let sent = &record.call["questions"][index];
        let key = sent["question"].as_str().unwrap_or(&question.question);
        let (value, annotation) = (&response["answers"][key], &response["annotations"][key]);
        let unanswered = annotation["unanswered"].as_str();
        let is_skipped = value == "[No preference]"
            || matches!(
                unanswered,
                Some("skipped" | "replied_in_chat" | "dismissed")
            );
        let given = answer.entry(&question.id);
        given.note = annotation["notes"].as_str().map(str::to_owned);
        if let Some(value) = value.as_str().filter(|_| !is_skipped) {
            (given.selected, given.text) = split(question, sent, value);
        }
    }
    if let Some(words) = response["response"].as_str() {
        match answer.answers.iter().all(|given| given.is_skipped()) {
            true => answer.answers.first_mut()?.text = Some(words.to_owned()),
            false => answer.note = Some(words.to_owned()),
        }
    }
    record.request.check(&answer).is_ok().then_some(answer)
}

/// Whether `response` holds the same answer as the record does.
pub(super) fn carries(response: &Value, record: &Record) -> bool {
    let checked = |response: &Value| record.request.check(&answer_in(record, response)?).ok();
    record.status() == Status::Answered
        && updated_input(record).is_ok_and(|sent| checked(&sent) == checked(response))
}

pub(super) fn updated_input(record: &Record) -> Result<Value> {
    serde_json::from_str(&Dialect::Claude.render(&record.to_call(), &record.result))
        .map_err(|_| Error::Other("the answer has no form that Claude Code takes".to_owned()))
}

/// Splits the one string that the dialog gives for a question. Labels come first, joined by `, `
/// and JSON-quoted if they hold that. The rest is own words.
fn split(question: &Question, sent: &Value, value: &str) -> (Vec<String>, Option<String>) {
    let is_complete = sent["options"].as_array().map(Vec::len) == Some(question.options.len());
    let mut spellings = Vec::new();
    for (position, option) in question.options.iter().enumerate() {
        // The reader mends labels. If it also dropped some, positions alone prove nothing.
        let as_sent = sent["options"][position]["label"].as_str();
        let as_sent = as_sent.filter(|sent| is_complete || sent.contains(&option.label));
        for spelling in [as_sent, Some(&option.label)].into_iter().flatten() {
            spellings.push((spelling.to_owned(), &option.label));
            spellings.push((Value::from(spelling).to_string(), &option.label));
        }
    }
    spellings.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));

    let (mut selected, mut rest) = (Vec::new(), value);
    while let Some((label, after)) = spellings.iter().find_map(|(spelling, label)| {
        let after = match rest.strip_prefix(spelling)? {
            "" => "",
            // Where one option can be chosen, "Yes, but later" is own words and no yes.
            after => after.strip_prefix(", ").filter(|_| question.multi_select)?,
        };
        (!selected.contains(*label)).then_some((*label, after))
    }) {
        selected.push(label.clone());
        rest = after;
    }
    (
        selected,
        Some(rest.to_owned()).filter(|rest| !rest.is_empty()),
    )
}

#[cfg(test)]
mod tests {
    use handraise::Call;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_string_is_split_into_labels_and_own_words() {
        for (multi, value, selected, text) in [
            (false, "Yes", &["Yes"][..], None),
            (false, "Yes, but later", &[], Some("Yes, but later")),
            (false, "Yes, all", &["Yes, all"], None),
            (false, "\"Yes, all\"", &["Yes, all"], None),
            (false, "No (Recommended)", &["No"], None),
            (
                true,
                "Yes, \"Yes, all\", No (Recommended)",
                &["Yes", "Yes, all", "No"],
                None,
            ),
            (
                true,
                "Yes, and more, please",
                &["Yes"],
                Some("and more, please"),
            ),
            (false, r"Caf\u00e9", &["Café"], None),
            (true, "Yesterday", &[], Some("Yesterday")),
        ] {
            let options = ["Yes", "Yes, all", "No (Recommended)", r"Caf\u00e9"]
                .map(|label| json!({"label": label}));
            let sent = json!({"question": "Which?", "multiSelect": multi, "options": options});
            let call = Call::from_value(json!({"questions": [sent]})).unwrap();
            let (got, words) = split(&call.request.questions[0], &sent, value);
            assert_eq!(got, selected, "{value}");
            assert_eq!(words.as_deref(), text, "{value}");
        }
    }
}
