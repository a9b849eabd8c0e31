//! Reads `answering.json`. The tests of each surface include this file, and play its cases.

#![allow(dead_code, reason = "no surface needs all of it")]

use handraise::{Answer, Call, Request};
use serde_json::Value;

/// What a person does. A number is a question's index.
#[derive(Clone, Debug)]
pub(crate) enum Act {
    /// Opens the form on this stored draft. It is always the first act.
    Resume(Answer),
    /// Chooses the options with these indices, in this order.
    Choose(usize, Vec<usize>),
    /// Makes this the question's own words.
    Write(usize, String),
    Note(usize, String),
    NoteOnWhole(String),
    Skip(usize),
    Recommend,
    Remember,
}

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) call: Value,
    pub(crate) request: Request,
    pub(crate) acts: Vec<Act>,
    sends: Option<Answer>,
}

/// The cases, but for those with an act for which the table says that `surface` has no control.
pub(crate) fn cases(surface: &str) -> Vec<Case> {
    let table: Value = serde_json::from_str(include_str!("answering.json")).unwrap();
    let lacks = list(&table["lacks"][surface]);
    let is_possible = |act: &Value| !lacks.iter().any(|name| name == split(act).0);
    let has_words_in_place = list(&table["wordsInPlace"]).contains(&surface.into());
    let read = |case: &Value| {
        let own = case.get("wordsInPlace").filter(|_| has_words_in_place);
        let call = table["calls"][case["call"].as_str().unwrap()].clone();
        let request = Call::from_value(call.clone()).unwrap().request;
        Case {
            name: case["name"].as_str().unwrap().to_owned(),
            acts: (list(&case["acts"]).iter().map(|it| act(it, &request))).collect(),
            sends: serde_json::from_value(own.unwrap_or(&case["sends"]).clone()).unwrap(),
            call,
            request,
        }
    };
    let cases = list(&table["cases"]).iter();
    let cases = cases.filter(|case| list(&case["acts"]).iter().all(is_possible));
    let cases: Vec<_> = cases.map(read).collect();
    assert!(!cases.is_empty());
    cases
}

impl Case {
    /// Compares what the surface sent, or None if it would not send, as an asker would get it.
    #[track_caller]
    pub(crate) fn expect(&self, sent: Option<Answer>) {
        let checked = |answer: &Answer| {
            let checked = self.request.check(answer);
            (checked.expect(&self.name), answer.remember)
        };
        let (sent, wanted) = (sent.as_ref(), self.sends.as_ref());
        assert_eq!(sent.map(checked), wanted.map(checked), "{}", self.name);
    }
}

fn act(written: &Value, request: &Request) -> Act {
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    match split(written) {
        ("resume", draft) => Act::Resume(serde_json::from_value(draft.clone()).unwrap()),
        ("choose", with) => {
            let question = &request.questions[index(&with[0])];
            let option = |label| question.position(&text(label)).unwrap();
            Act::Choose(
                index(&with[0]),
                list(with)[1..].iter().map(option).collect(),
            )
        }
        ("write", with) => Act::Write(index(&with[0]), text(&with[1])),
        ("note", with) => Act::Note(index(&with[0]), text(&with[1])),
        ("noteOnWhole", note) => Act::NoteOnWhole(text(note)),
        ("skip", question) => Act::Skip(index(question)),
        ("recommend", _) => Act::Recommend,
        ("remember", _) => Act::Remember,
        (name, _) => panic!("there is no act {name}"),
    }
}

/// An act's name, and what goes with it.
fn split(act: &Value) -> (&str, &Value) {
    match act.as_object().and_then(|act| act.iter().next()) {
        Some((name, with)) => (name, with),
        None => (act.as_str().unwrap(), &Value::Null),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
