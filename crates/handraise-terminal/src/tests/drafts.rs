//! A form whose draft is also changed elsewhere.

use handraise::Answer;
use serde_json::json;

use super::approving::refund;
use super::stage::Stage;
use crate::view::{Effect, Update};

fn wrote(text: &str) -> Answer {
    Answer::new().text("q1", text)
}

fn merged(sent: Answer, stored: Answer) -> Update {
    let (id, sent, stored) = ("a".to_owned(), Box::new(sent), Box::new(stored));
    Update::Merged { id, sent, stored }
}

#[test]
fn a_merged_draft_is_taken_once_nothing_was_typed_since() {
    let mut stage = Stage::form(json!({"question": "Name?"}));
    stage
        .keys("new")
        .update(merged(wrote("ne"), wrote("phone\nne")))
        .hides("phone");
    stage
        .update(merged(wrote("new"), wrote("phone\nnew")))
        .shows("phone")
        .keys("s");
    let Some(Effect::SaveDraft(_, change)) = stage.effects.last() else {
        panic!("{:?}", stage.effects);
    };
    assert_eq!(
        [&change.seen, &change.draft],
        [&wrote("phone\nnew"), &wrote("phone\nnews")]
    );
}

#[test]
fn a_merged_draft_grants_nothing_that_was_not_allowed_here() {
    let allow = || Answer::new().select("q1", ["Allow"]);
    Stage::form(refund())
        .update(merged(Answer::new(), allow()))
        .keys("\r\r")
        .has_sent_nothing();
    let mut edited = allow();
    edited.edits.insert("cents".into(), "7".into());
    Stage::form(refund())
        .keys("1")
        .update(merged(allow(), edited))
        .shows("\"cents\": 7")
        .keys("\r")
        .has_sent_nothing();
    Stage::form(refund())
        .keys("1")
        .update(merged(allow(), allow().with_note("hm")))
        .keys("\r")
        .has_sent(allow().with_note("hm"));
}
