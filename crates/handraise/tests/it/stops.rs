//! How hosts' stops are put into words.

use handraise::{Call, Dialogue, Request, Step};
use serde_json::json;

#[test]
fn a_turn_and_a_plan_are_named_by_the_start_of_their_text() {
    let turn = |message| Request::turn(message).subject();
    assert_eq!(
        turn("## Done\n\nTests pass."),
        "Turn ended · Done Tests pass."
    );
    assert_eq!(turn(" "), "Turn ended");
    assert_eq!(turn(&"long ".repeat(1000)).chars().count(), 214);

    let mut plan =
        json!({"kind": "approval", "question": "Approve this plan?", "context": "# Add a cache"});
    let subject =
        |call: &serde_json::Value| Call::from_value(call.clone()).unwrap().request.subject();
    assert_eq!(subject(&plan), "Approve this plan?");
    plan["hostStop"] = "desk".into();
    assert_eq!(subject(&plan), "Approve this plan? · Add a cache");
}

#[test]
fn the_console_says_what_a_reply_to_a_turn_does_and_offers_no_remembering() {
    let mut dialogue = Dialogue::new(Request::turn("Tests pass."));
    assert!(dialogue.introduction().contains("declining lets it rest"));
    let Step::Stayed(help) = dialogue.feed("/help") else {
        panic!("there is no help");
    };
    assert!(help.contains("/decline") && !help.contains("/remember"));
    assert!(!help.contains("/keep"));
}
