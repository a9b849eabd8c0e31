//! What the form makes of the markup in a request.

use std::time::Instant;

use serde_json::json;

use super::stage::{Stage, pending};
use crate::form::Solo;
use crate::ui::input::Key;

#[test]
fn one_key_shows_the_source_and_answers_nothing() {
    let mut stage = Stage::form(json!({"context": "It is **final**", "question": "Go?",
        "options": [{"label": "Yes", "preview": "## Plan"}, "No"]}));
    stage.shows("It is final").hides("## Plan");
    stage.key(Key::Ctrl('o'));
    stage.shows("It is **final**").shows("## Plan");
    stage.keys("v").shows("It is **final**").shows("## Plan");
    stage.key(Key::Ctrl('o')).shows("It is final");
    assert_eq!(stage.has_sent_nothing().stored_draft(), None);
    stage.keys("\x1b?").shows("Ctrl-O");
}

#[test]
fn the_source_can_be_shown_in_the_middle_of_a_sentence() {
    let mut stage = Stage::form(json!({"context": "It is **final**", "question": "Why?"}));
    stage.keys("be").key(Key::Ctrl('o')).keys("cause");
    stage.shows("It is **final**").shows("because");
}

#[test]
fn code_in_the_wording_loses_its_backticks_only_to_colour() {
    let form = |has_color| {
        let call = json!({"context": "See `a.rs`", "question": "Run `ls *` **now**?",
            "options": [{"label": "Use `-l`", "description": "As `ll` does", "preview": "x"}, "No"]});
        let (record, at) = (pending("a", "codex", call), Instant::now());
        Stage::new(
            Solo::new(record, super::stage::viewer(None), at).with_color(has_color),
            at,
        )
    };
    form(true)
        .shows("Run ls * **now**?")
        .shows("Use -l")
        .hides("`");
    form(true).rest().keys("1").shows("send: Use -l").hides("`");
    for written in [
        "See `a.rs`",
        "Run `ls *` **now**?",
        "Use `-l`",
        "As `ll` does",
    ] {
        form(false).shows(written);
        form(true).rest().key(Key::Ctrl('o')).shows(written);
    }
}
