//! An answered result in the asker's own spelling, from which each dialect makes its form.

use serde_json::{Map, Value};

use crate::{AskResult, Call};

pub(super) struct Answered<'a> {
    pub(super) call: &'a Call,
    pub(super) result: &'a AskResult,
    pub(super) entries: Vec<AnsweredQuestion>,
}

/// One question, with what was said to it.
#[derive(Clone)]
pub(super) struct AnsweredQuestion {
    pub(super) id: String,
    pub(super) question: String,
    pub(super) header: Option<String>,
    pub(super) labels: Vec<String>,
    pub(super) text: Option<String>,
    pub(super) note: Option<String>,
    /// The note on the whole and the names of files, which ride on the last question that has a value.
    pub(super) closing_note: Option<String>,
    pub(super) skipped: bool,
}

impl<'a> Answered<'a> {
    pub(super) fn new(call: &'a Call, result: &'a AskResult) -> Self {
        let last = result.answers.iter().rposition(|answer| !answer.skipped);
        // Files alone answer the first question.
        let last = last.unwrap_or_default();
        let closing = Vec::from_iter(result.note.clone().into_iter().chain(result.attached()));
        let closing = (!closing.is_empty()).then(|| closing.join("; "));
        let questions = call.request.questions.iter().zip(call.spellings());
        let entries = (questions.zip(&result.answers).enumerate())
            .map(|(index, ((question, spelling), answer))| {
                let written = |label: &String| {
                    question
                        .position(label)
                        .map_or(label, |at| &spelling.labels[at])
                        .clone()
                };
                AnsweredQuestion {
                    labels: answer.selected.iter().map(written).collect(),
                    id: spelling.id,
                    question: spelling.question,
                    header: spelling.header,
                    text: answer.text.clone().or_else(|| answer.secret_advice()),
                    note: answer.note.clone(),
                    closing_note: closing.clone().filter(|_| index == last),
                    skipped: answer.skipped && index != last,
                }
            })
            .collect();
        Self {
            call,
            result,
            entries,
        }
    }

    /// An object with an entry for each question for which `value` gives one. Where two share a
    /// key, the later gets a ` (2)`, so that both answers arrive.
    pub(super) fn keyed(
        &self,
        key: fn(&AnsweredQuestion) -> &str,
        value: impl Fn(&AnsweredQuestion) -> Option<Value>,
    ) -> Map<String, Value> {
        let mut taken: Vec<String> = Vec::new();
        let mut object = Map::new();
        for entry in &self.entries {
            let mut unique = key(entry).to_owned();
            let mut count = 1;
            while taken.contains(&unique)
                || (count > 1 && self.entries.iter().any(|other| key(other) == unique))
            {
                count += 1;
                unique = format!("{} ({count})", key(entry));
            }
            taken.push(unique.clone());
            object.extend(value(entry).map(|value| (unique, value)));
        }
        object
    }

    /// For a dialect of one question: its value. A call with more gets a line for each.
    pub(super) fn bare_value(&self) -> String {
        if let [only] = &self.entries[..] {
            return only.joined();
        }
        let line = |entry: &AnsweredQuestion| match entry.joined() {
            value if entry.skipped => format!("{}: (skipped) {value}", entry.question)
                .trim_end()
                .to_owned(),
            value => format!("{}: {value}", entry.question),
        };
        self.entries.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

impl AnsweredQuestion {
    /// The labels, then the text, with the notes after the last of them.
    pub(super) fn values(&self) -> Vec<String> {
        let mut values: Vec<_> = self.labels.iter().chain(&self.text).cloned().collect();
        for note in self.note.iter().chain(&self.closing_note) {
            match values.last_mut() {
                Some(last) => last.push_str(&format!(" (note: {note})")),
                None => values.push(format!("(note: {note})")),
            }
        }
        values
    }

    pub(super) fn joined(&self) -> String {
        self.values().join(", ")
    }

    /// As [`AnsweredQuestion::joined`], for a dialect that leaves out a question with nothing to say.
    pub(super) fn joined_if_any(&self) -> Option<Value> {
        Some(self.joined())
            .filter(|value| !value.is_empty())
            .map(Value::from)
    }
}
