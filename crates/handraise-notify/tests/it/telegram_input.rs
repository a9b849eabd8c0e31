//! Numbers, dates, required questions and text to edit, on Telegram.

use handraise::{Answer, Status};
use serde_json::json;

use crate::scene::Scene;

#[test]
fn a_bad_number_is_asked_again_with_the_cause() {
    let input = json!({"type": "integer", "min": 1, "max": 2000});
    let scene = Scene::new(&json!({"questions": [{"question": "How many?", "input": input}]}));
    scene.telegram.showing("a whole number from 1 to 2000");
    assert_eq!(
        scene.reply("How many?", "3000"),
        "Not taken: \"3000\" is too large: give a whole number from 1 to 2000."
    );
    assert!(
        scene
            .reply("How many?", "lots")
            .starts_with("Not taken: \"lots\"")
    );
    assert!(scene.tap("Send").starts_with("Nothing to send yet"));
    assert_eq!(scene.reply("How many?", "1 500"), "✅ Sent.");
    assert_eq!(scene.answer(), Answer::new().text("q1", "1500"));
}

#[test]
fn a_required_question_is_never_skipped_and_a_bad_date_keeps_the_good_one() {
    let scene = Scene::new(&json!({"questions": [
        {"question": "When?", "input": {"type": "date"}, "required": true},
        {"question": "Where?", "options": ["Here", "There"]},
    ]}));
    scene.tap("There");
    assert!(scene.tap("Send").starts_with("question 1 is required"));
    assert!(
        !scene
            .telegram
            .showing("◉ 2. There")
            .labels()
            .concat()
            .contains("Skip")
    );
    scene.reply("When?", "3 March 2027");
    assert!(scene.reply("When?", "03/04/2027").starts_with("Not taken"));
    assert_eq!(scene.tap("Send"), "✅ Sent.");
    let answer = Answer::new().text("q1", "2027-03-03");
    assert_eq!(scene.answer(), answer.select("q2", ["There"]));
}

#[test]
fn initial_text_can_be_copied_and_is_sent_only_once_it_is_taken() {
    let initial = "Fix 🙂 *the* parser\n\n  - it hung";
    let question = json!({"question": "Commit message?", "input": {"initial": initial}});
    let scene = Scene::new(&json!({"questions": [question]}));
    let code = scene.telegram.showing("Commit message?").code;
    assert_eq!(code[0].0, initial);
    assert!(scene.tap("Send").starts_with("Nothing to send yet"));
    scene.tap("Use the text as it is");
    assert_eq!(scene.status(), Status::Pending);
    assert_eq!(scene.tap("Send"), "✅ Sent.");
    assert_eq!(scene.answer(), Answer::new().text("q1", initial));
}
