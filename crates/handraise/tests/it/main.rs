//! The library, through its public API.

mod actions;
mod answering;
mod answers;
mod approvals;
mod call_files;
mod cases;
mod console;
mod console_input;
mod dialects;
mod handlers;
mod input;
#[cfg(feature = "markdown")]
mod markdown;
mod merging;
mod properties;
mod providers;
mod results;
mod secrets;
mod stops;
mod strict;
mod text;
mod typed_input;

use handraise::{Answer, AskResult, Call, Outcome, Via};
use serde_json::{Value, json};

fn read(call: Value) -> Call {
    Call::read(call.to_string()).unwrap()
}

/// A multiple choice, a single choice and a free text.
fn trip() -> Call {
    read(json!({"context": "A week away", "questions": [
        {"id": "likes", "header": "Interests", "question": "What do you like?", "multiSelect": true,
         "options": ["Food", "Art, old", "Hills"]},
        {"id": "season", "header": "Season", "question": "When?", "options": [
            {"label": "Spring", "description": "Mild"},
            {"label": "Fall (Recommended)", "description": "Cheap"}]},
        {"id": "budget", "header": "Budget", "question": "How much?"},
    ]}))
}

fn answered(call: &Call, answer: &Answer) -> AskResult {
    let outcome = Outcome::Answered {
        answer: call.request.check(answer).unwrap(),
        name: "owner".to_owned(),
        via: Via::Terminal,
    };
    AskResult::new("k3f9x2ab", call, outcome)
}

/// An outcome for each status, in the order of `Status::ALL`.
fn every_outcome(call: &Call, answer: &Answer) -> [Outcome; 7] {
    let answer = || call.request.check(answer).unwrap();
    let (name, via) = (|| "owner".to_owned(), Via::Web);
    [
        Outcome::Pending,
        Outcome::Answered {
            answer: answer(),
            name: name(),
            via,
        },
        Outcome::Remembered {
            answer: answer(),
            name: name(),
            via,
            at: "2026-01-02T03:04:05Z".to_owned(),
        },
        Outcome::Defaulted { answer: answer() },
        Outcome::Declined {
            reason: Some("not now".to_owned()),
            name: name(),
            via,
        },
        Outcome::Withdrawn {
            agent: "cli".to_owned(),
        },
        Outcome::Expired,
    ]
}

/// Whether a terminal would act on any of it. Kept apart from the library's own rule.
fn steers_a_terminal(text: &str) -> bool {
    text.chars().any(|c| {
        matches!(c, '\0'..='\u{8}' | '\u{b}'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    })
}

/// A call of questions that were built in code, with the ids `q1`, `q2` and so on.
fn call_of(questions: impl IntoIterator<Item = handraise::Question>) -> Call {
    let mut request = handraise::Request::new(questions);
    for (question, number) in request.questions.iter_mut().zip(1..) {
        question.id = format!("q{number}");
    }
    Call::from_parts(request, Vec::new(), Value::Null)
}
