//! The form of an approval.

use handraise::{Answer, Via};
use serde_json::{Value, json};

use super::stage::{Stage, answered, pending};
use crate::ui::input::Key;
use crate::view::Update;

pub(super) fn refund() -> Value {
    json!({"action": {"tool": "refund", "input": {"order": "A1", "cents": 990_000}, "editable": true}})
}

fn chose(label: &str) -> Answer {
    Answer::new().select("q1", [label])
}

#[test]
fn allowing_and_denying_take_one_key_and_enter() {
    for (keys, answer) in [
        ("y\r", chose("Allow")),
        ("1\r", chose("Allow")),
        ("yes\r", chose("Allow")),
        ("jk\r\r", chose("Allow")),
        ("n\r", chose("Deny")),
        ("no\r", chose("Deny")),
        ("ntoo much\r", chose("Deny").text("q1", "too much")),
        ("yn\r", chose("Deny")),
        ("yNonce\r\r", chose("Allow").with_note("once")),
    ] {
        Stage::form(refund()).keys(keys).has_sent(answer);
    }
    let limited = json!({"kind": "approval", "question": "Go?", "allowText": false});
    let reason = chose("Deny").note_on("q1", "later");
    Stage::form(limited).keys("nlater\r").has_sent(reason);
}

#[test]
fn enter_alone_and_stray_typing_approve_nothing() {
    for keys in ["\r\r\r\r", "why\r", "yes, but later\r", "yesterday\r", "y"] {
        Stage::form(refund()).keys(keys).has_sent_nothing();
    }
}

#[test]
fn own_words_clear_allow_and_keep_it_from_being_chosen() {
    Stage::form(refund())
        .keys("1eno, wait\r")
        .shows("approve nothing")
        .keys("y")
        .shows("To choose this, delete them")
        .rest()
        .keys("\r")
        .has_sent(Answer::new().text("q1", "no, wait"));
}

#[test]
fn an_edit_starts_from_the_proposed_values_and_shows_before_it_is_sent() {
    let mut stage = Stage::form(refund());
    stage
        .keys("i-b\t")
        .shows("Change cents (2 of 2, as JSON)")
        .keys("x\r");
    stage
        .shows("`input.cents` must be a number")
        .keys("y\r")
        .has_sent_nothing();
    assert_eq!(stage.stored_draft().unwrap().edits["cents"], "990000x");
    stage.keys("i\t").key(Key::Ctrl('u')).keys("500\r");
    stage
        .shows("With your changes:")
        .shows("\"cents\": 500")
        .shows("with your changes)");
    let mut wanted = chose("Allow");
    wanted.edits = [
        ("order".into(), "A1-b".into()),
        ("cents".into(), "500".into()),
    ]
    .into();
    stage.keys("\r").has_sent(wanted);
}

#[test]
fn an_edit_from_another_surface_shows_too() {
    let draft = Some(Answer::new().with_input(json!({"order": "A1", "cents": 7})));
    Stage::form(refund())
        .update(Update::Draft {
            id: "a".into(),
            draft,
        })
        .shows("With your changes:")
        .shows("\"cents\": 7");
}

#[test]
fn the_list_tells_actions_and_verdicts_apart() {
    let record = pending("a", "codex", refund());
    Stage::board(std::slice::from_ref(&record))
        .shows("Approval: refund: order=\"A1\", cents=990000");
    for (label, shown) in [("Allow", "✓ Approved by ada"), ("Deny", "✗ Denied by ada")] {
        Stage::board(std::slice::from_ref(&record))
            .keys("\r")
            .change(&answered(&record, &chose(label), "ada", Via::Web))
            .shows(shown);
    }
}
