//! Numbers, dates and text to edit, from the keyboard to the result.

use serde_json::{Value, json};

use super::ask_call;
use super::window::Window;
use crate::harness::User;

fn rollout() -> Value {
    json!({"questions": [
        {"question": "How many?", "input": {"type": "integer", "min": 1, "max": 10, "initial": "3"}},
        {"question": "When?", "input": {"type": "date"}, "required": true}]})
}

fn texts(user: &User, id: &str) -> Value {
    let answers = &user.record(id)["answers"];
    json!([answers[0]["text"], answers[1]["text"]])
}

#[test]
fn the_form_offers_checks_and_sends_one_form() {
    let user = User::new();
    let id = ask_call(&user, &rollout());
    let window = Window::open(&user, &format!("handraise answer {id}"));
    window
        .shows("Takes a whole number from 1 to 10.")
        .shows("Enter next")
        .enter();
    window
        .shows("Takes a date.")
        .enter()
        .shows("This question is required");
    window.press("3 March 2027").shows("3 March 2027").enter();
    window.shows("Ready to send 2 answers").enter().exits(0);
    assert_eq!(texts(&user, &id), json!(["3", "2027-03-03"]));
}

#[test]
fn plain_mode_asks_again_with_the_cause() {
    let user = User::new();
    let id = ask_call(&user, &rollout());
    user.run(&["answer", &id, "11", "2027-03-03"])
        .exits(2)
        .says("too large");
    let replies = "11\n/keep\n-\n03/04/2027\n3 March 2027\n";
    let output = user
        .run_with_input(&["answer", &id, "--plain"], replies)
        .succeeds();
    output
        .says("Offered: 3")
        .says("too large")
        .says("is required")
        .says("\"03/04/2027\"");
    assert_eq!(texts(&user, &id), json!(["3", "2027-03-03"]));
}
