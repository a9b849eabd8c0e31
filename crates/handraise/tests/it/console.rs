//! The console handler, and the dialogue under it.

use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::task::{Context, Waker};

use handraise::{Answer, AskResult, AskTool, Call, ConsoleHandler, Dialogue, Draft, Status, Step};
use serde_json::json;

use crate::{read, trip};

/// The result, and all that the person was shown.
pub(crate) fn converse(call: &Call, typed: &[u8]) -> (AskResult, String) {
    let (mut screen, output) = io::pipe().unwrap();
    let tool = AskTool::new(ConsoleHandler::with_io(Cursor::new(typed.to_vec()), output));
    let result = tool.call_blocking(&call.sent.to_string()).result.unwrap();
    drop(tool);
    let mut shown = String::new();
    screen.read_to_string(&mut shown).unwrap();
    (result, shown)
}

fn values(result: &AskResult) -> Vec<String> {
    result.answers.iter().map(|entry| entry.value()).collect()
}

#[test]
fn a_whole_conversation() {
    let (result, shown) = converse(
        &trip(),
        b"\xef\xbb\xbf1,3\r\n\n7\ncaf\xe9\n2\nA moderate budget",
    );
    assert_eq!(
        values(&result),
        ["Food, Hills", "Fall", "A moderate budget"]
    );
    assert_eq!(result.by.unwrap().to_string(), "user via terminal");
    insta::assert_snapshot!(shown);
}

#[test]
fn the_end_of_input_takes_no_recommendation() {
    for typed in ["", "\n\n\n", "1\n2\n", "-\n-\n-\n"] {
        let (result, _) = converse(&trip(), typed.as_bytes());
        assert_eq!(
            (result.status, result.answers),
            (Status::Pending, vec![]),
            "{typed:?}"
        );
    }
}

#[test]
fn commands_add_notes_and_words_and_go_back() {
    let typed = "/back\n/also Trains\n1\n1\n/back\n/note if dry\n2\n/note-all thanks\n/usr/bin \\\n\\\n\tC:\\\n";
    let (result, _) = converse(&trip(), typed.as_bytes());
    assert_eq!(
        values(&result),
        ["Food, Trains", "Fall", "/usr/bin\n\n\tC:\\"]
    );
    assert_eq!(result.answers[1].note.as_deref(), Some("if dry"));
    assert_eq!(result.note.as_deref(), Some("thanks"));

    let (result, _) = converse(&trip(), b"1\n/decline no time\n");
    assert_eq!(
        (result.status, result.note.as_deref()),
        (Status::Declined, Some("no time"))
    );
}

#[test]
fn remembering_is_offered_for_questions_alone() {
    for (kind, remembers) in [("question", true), ("approval", false)] {
        let mut dialogue = Dialogue::new(read(json!({"kind": kind, "question": "Go?"})).request);
        let promised =
            dialogue.feed("/remember") == Step::Stayed("The answer will be remembered.".to_owned());
        assert_eq!(
            (promised, dialogue.draft().remember),
            (remembers, remembers)
        );
    }
}

#[test]
fn a_draft_resumes_at_its_first_open_question_and_never_sends_itself() {
    let draft = Answer::new().select("likes", ["Food"]);
    assert!(
        Dialogue::resume(trip().request, draft.clone())
            .prompt()
            .starts_with("Season:")
    );
    let full = draft.select("season", ["Fall"]).text("budget", "Low");
    let mut dialogue = Dialogue::resume(trip().request, full.clone());
    assert!(matches!(dialogue.feed(""), Step::Stayed(_)));
    assert_eq!(
        dialogue.feed("High"),
        Step::Answered(full.text("budget", "High"))
    );
}

#[test]
fn a_line_typed_for_an_abandoned_question_answers_no_other() {
    let ((input, mut keyboard), (screen, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let tool = AskTool::new(ConsoleHandler::with_io(BufReader::new(input), output));
    let mut screen = BufReader::new(screen);
    let mut abandoned = Box::pin(tool.call(r#"{"question": "Keep it?"}"#));
    assert!(
        abandoned
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
            .is_pending()
    );
    screen.skip_until(b'>').unwrap();
    drop(abandoned);

    keyboard.write_all(b"yes\nno\n").unwrap();
    let result = tool
        .call_blocking(r#"{"question": "Delete it?"}"#)
        .result
        .unwrap();
    assert_eq!(result.answer.as_deref(), Some("no"));
}

#[test]
fn a_skip_sets_words_aside_and_a_refused_one_leaves_no_mark() {
    let mut dialogue = Dialogue::new(trip().request);
    for line in ["By train", "/back", "-", "/back", "-", "-"] {
        assert_eq!(dialogue.feed(line), Step::Moved, "{line}");
    }
    assert!(matches!(dialogue.feed("-"), Step::Stayed(_)));
    let entries = &dialogue.draft().answers;
    let set_aside: Vec<_> = (entries.iter().map(|entry| entry.skipped_text.as_deref())).collect();
    assert_eq!(set_aside, [Some("By train"), Some(""), None]);
    assert!(entries.iter().all(|entry| entry.is_skipped()));
}

#[test]
fn words_kept_with_also_are_no_answer_to_a_skipped_question() {
    let mut dialogue = Dialogue::new(trip().request);
    for line in ["/also stray", "-", "-", "/also by train"] {
        dialogue.feed(line);
    }
    assert!(matches!(dialogue.feed("-"), Step::Stayed(_)));
    let Step::Answered(answer) = dialogue.feed("cheaply") else {
        panic!("the last reply did not end the dialogue");
    };
    assert!(answer.answers[0].is_skipped());
    assert_eq!(answer.answers[0].skipped_text.as_deref(), Some("stray"));
    assert_eq!(answer.answers[2].text.as_deref(), Some("by train\ncheaply"));
}

#[test]
fn input_that_is_not_text_ends_the_dialogue() {
    let call = read(json!({"question": "Which?", "options": ["A", "B"], "multiSelect": true}));
    for (typed, cause) in [
        (&b"\xff\xfe2\0\r\0\n\0"[..], "is UTF-16"),
        (b"\xfe\xff\x002\0\n", "is UTF-16"),
        (b"2\0\n\0", "control codes"),
        (b"PK\x03\x04\n2\n", "control codes"),
        (b"1\r2\r", "CR alone"),
    ] {
        let (result, shown) = converse(&call, typed);
        assert_eq!(result.status, Status::Pending, "{typed:?}");
        assert!(shown.contains(cause), "{shown}");
    }
}

#[test]
fn a_catch_all_asks_for_words_and_keeps_what_was_chosen_with_it() {
    let options = ["Redis", "NATS", "Other"];
    let call = read(json!({"question": "Which?", "options": options, "multiSelect": true}));
    for (typed, sent) in [
        ("3\n", &[][..]),
        ("3\nPulsar\n", &["Pulsar"]),
        ("1,3\nPulsar\n", &["Redis, Pulsar"]),
        ("1,3\n2\n", &["NATS"]),
        ("/also Pulsar\n3\n", &["Other, Pulsar"]),
    ] {
        assert_eq!(
            values(&converse(&call, typed.as_bytes()).0),
            sent,
            "{typed}"
        );
    }
    let bare = Answer::new().select("q1", ["Other"]);
    assert!(call.request.check(&bare).is_ok());
    assert!(Draft::resume(call.request, &bare).finish().is_err());
}
