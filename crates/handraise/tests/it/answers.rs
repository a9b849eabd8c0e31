//! Checking an answer against its request.

use handraise::{Answer, AnswerError, Question, limits};
use serde_json::{Value, json};

use crate::{answered, read, trip};

fn parse(answer: Value) -> Result<Answer, AnswerError> {
    Answer::read(answer.to_string().as_bytes())
}

#[test]
fn a_checked_answer_has_every_question_and_labels_in_option_order() {
    let text = " two\n\n\tlines ";
    let answer = Answer::new()
        .select("likes", ["Hills", "Food", "Hills"])
        .text("likes", text)
        .note_on("season", " ");
    let checked = trip().request.check(&answer).unwrap();
    assert_eq!(
        json!(checked.as_answer().answers),
        json!([
            {"id": "likes", "selected": ["Food", "Hills"], "text": text, "note": null},
            {"id": "season", "selected": [], "text": null, "note": null},
            {"id": "budget", "selected": [], "text": null, "note": null},
        ])
    );
}

#[test]
fn an_answer_that_does_not_fit_is_refused_with_the_cause() {
    let mut request = trip().request;
    request.questions[1].allow_text = false;
    for (answers, cause) in [
        (json!([]), "nothing was answered"),
        (
            json!([{"id": "budget", "text": " \n", "note": "only a note"}]),
            "nothing was answered",
        ),
        (
            json!([{"id": "q1", "text": "x"}]),
            r#"the ids are "likes", "season", "budget""#,
        ),
        (
            json!([{"id": "budget", "text": "x"}, {"id": "budget", "text": "y"}]),
            "answered twice",
        ),
        (
            json!([{"id": "season", "selected": ["fall"]}]),
            r#"choose from "Spring", "Fall""#,
        ),
        (
            json!([{"id": "budget", "selected": ["Low"]}]),
            "answered in `text`",
        ),
        (
            json!([{"id": "season", "selected": ["Spring", "Fall"]}]),
            "takes one option",
        ),
        (
            json!([{"id": "season", "selected": ["Fall"], "text": "x"}]),
            "takes no text",
        ),
    ] {
        let error = request
            .check(&parse(json!({"answers": answers})).unwrap())
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let long = Answer::new()
        .text("budget", "x")
        .with_note("x".repeat(limits::ANSWER_BYTES));
    assert_eq!(request.check(&long), Err(AnswerError::TooLarge));
}

#[test]
fn json_that_would_lose_what_it_holds_is_refused() {
    for (answer, cause) in [
        (json!({"answers": [{"id": "a", "txt": "x"}]}), "`txt`"),
        (json!({"answers": [], "notes": "x"}), "`notes`"),
        (
            json!({"answers": [{"id": "a", "text": "x", "skipped": true}]}),
            "both skipped and answered",
        ),
        (json!({"answers": "x".repeat(100_000)}), "at line 1"),
    ] {
        let message = parse(answer).unwrap_err().to_string();
        assert!(message.contains(cause) && message.len() < 500, "{message}");
    }
}

#[test]
fn the_entries_of_a_result_can_be_sent_back() {
    let call = read(json!({"wait": false, "question": "Name?", "assume": "atlas"}));
    let answer = Answer::new().text("q1", "atlas");
    let result = answered(&call, &answer);
    assert_eq!(parse(json!({"answers": result.answers})).unwrap(), answer);
    assert_eq!(result.to_answer(), answer);
}

#[test]
fn an_approval_is_never_remembered() {
    let remembers = |kind| {
        let call = read(json!({"kind": kind, "question": "Go?", "options": ["Yes", "No"]}));
        let answer = Answer::new().select("q1", ["Yes"]).remembered();
        call.request.check(&answer).unwrap().as_answer().remember
    };
    assert!(remembers("question"));
    assert!(!remembers("approval"));
}

#[test]
fn a_slip_is_told_what_to_type() {
    let message = |labels: [&str; 3], line| {
        Question::new("?")
            .with_options(labels)
            .read_reply(line)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        message(["x", "y", "z"], "7"),
        r#"option 7 does not exist: choose 1 to 3, or put "7" in quotes to send it as text"#
    );
    assert!(message(["4", "2", "8"], "3").contains("the options go by letter: choose a to c"));
}
