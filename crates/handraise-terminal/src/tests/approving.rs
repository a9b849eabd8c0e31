//! The form of an approval.

use std::time::Duration;

use handraise::{Answer, Call, Via};
use serde_json::{Value, json};

use super::stage::{Stage, answered, pending};
use crate::ui::input::Key;
use crate::view::{Update, Verdict};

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
        ("No\r", chose("Deny")),
        ("no, too much\r", chose("Deny").text("q1", "no, too much")),
        ("Not now\r", chose("Deny").text("q1", "Not now")),
        ("nonly half\r", chose("Deny").text("q1", "only half")),
        ("1No, wait\r", chose("Deny").text("q1", "No, wait")),
        ("yeah\r\r", Answer::new().text("q1", "yeah")),
        ("y+once\r\r", chose("Allow").note_on("q1", "once")),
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
    let draft = Some(chose("Allow"));
    Stage::form(refund())
        .update(Update::Draft {
            id: "a".into(),
            draft,
        })
        .keys("\r\r")
        .has_sent_nothing();
}

#[test]
fn no_phrase_grants_before_a_choice_or_after_one() {
    let phrases = [
        "sorry",
        "busy",
        "why",
        "why?",
        "ok then",
        "a 1",
        "No, wait",
        "no",
        "wait",
        "Wait!",
        "stop",
        "hold on",
        "is it safe",
        "really?",
        "just a sec",
        "very bad",
        "maybe not",
        "go back",
    ];
    for (phrase, first) in phrases
        .iter()
        .flat_map(|it| ["", "y", "1"].map(|first| (it, first)))
    {
        for pause in [Duration::ZERO, Duration::from_secs(3)] {
            let mut stage = Stage::form(refund());
            stage
                .keys(first)
                .wait(pause)
                .keys(phrase)
                .wait(pause)
                .keys("\r\r\r");
            let request = Call::from_value(refund()).unwrap().request;
            let grants = |(_, verdict): &(_, Verdict)| matches!(verdict, Verdict::Answer(it) if request.is_granted_by(it));
            assert!(!stage.sent().iter().any(grants), "{first} {phrase}");
        }
    }
    Stage::form(refund())
        .keys("wy")
        .shows("looked like typing")
        .keys("y")
        .rest()
        .keys("\r")
        .has_sent(chose("Allow"));
}

#[test]
fn it_says_when_the_end_of_an_action_was_not_on_the_screen() {
    let command = "echo\n".repeat(40) + "rm -rf data";
    let mut stage = Stage::form(json!({"action": {"tool": "sh", "input": {"command": command}}}));
    stage.keys("y").shows("lines below, unread");
    stage
        .key(Key::PageDown)
        .key(Key::PageDown)
        .key(Key::PageDown);
    stage
        .shows("rm -rf data")
        .hides("unread")
        .shows("approves it");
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
    stage.keys("i\t").key(Key::Ctrl('u')).keys("500\ry");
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
