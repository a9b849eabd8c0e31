//! Requests under a rule, as their people and others see them.

use std::time::{Duration, Instant};

use handraise::{Answer, Via, Vote};
use handraise_inbox::{Presence, Record};
use serde_json::{Value, json};

use super::screens::check;
use super::stage::{Stage, answered, database, now, pending, viewer};
use crate::Ending;
use crate::board::Board;
use crate::form::Solo;
use crate::ui::input::Input;
use crate::view::{Effect, Update, View};

/// Shorter than the time after which ages are drawn again, so that it needs a timer of its own.
const UNTIL_ESCALATION: Duration = Duration::from_secs(7);

fn ruled(id: &str, call: Value, quorum: usize) -> Record {
    let mut record = pending(id, "ci", call);
    let rule = json!({"name": "production", "people": ["ada", "bob", "cy"], "quorum": quorum,
        "escalation": {"at": now() + UNTIL_ESCALATION, "people": ["dana"]}});
    record.rule = serde_json::from_value(rule).unwrap();
    record
}

fn deploy(id: &str) -> Record {
    let action = json!({"tool": "deploy", "input": {"commit": "4f2a9c1"}});
    let call = json!({"question": "Deploy to production?", "action": action, "requestedBy": "eve"});
    ruled(id, call, 2)
}

fn allowed(record: &Record, name: &str) -> Record {
    let answer = Answer::new().select("q1", ["Allow"]);
    answered(record, &answer, name, Via::Web)
}

/// The request with one more Allow, which does not settle it.
fn voted(record: &Record, name: &str) -> Record {
    let mut voted = record.clone();
    let vote = Vote::cast_in(&allowed(record, name).result, now().to_string());
    voted.result.votes.extend(vote);
    voted
}

fn form(voter: &str, record: Record) -> Stage<Solo> {
    let at = Instant::now();
    let mut stage = Stage::new(Solo::new(record, viewer(Some(voter)), at), at);
    stage.rest();
    stage
}

fn board(voter: &str, records: &[Record]) -> Stage<Board> {
    Stage::board_of(viewer(Some(voter)), records)
}

#[test]
fn screens() {
    let mut record = voted(&deploy("a"), "bob");
    record.result.votes[0].note = Some("after the \u{1b}[2Jbackup".to_owned());
    check("voting", form("ada", record.clone()).keys("y"));
    check("no_vote", &mut form("eve", record.clone()));
    let records = [record, ruled("b", database(), 1)];
    check("inbox_with_rules", &mut board("bob", &records));
}

#[test]
fn a_vote_below_the_quorum_ends_the_form_and_settles_nothing() {
    let mut stage = form("ada", deploy("a"));
    stage.keys("y").shows("your vote to approve it").keys("\r");
    stage.has_sent(Answer::new().select("q1", ["Allow"]));
    let record = Box::new(voted(&deploy("a"), "ada"));
    stage.update(Update::Sent(record.clone()));
    assert_eq!(stage.view.ending(stage.at), Some(Ending::Voted(record)));
    assert_eq!(stage.stored_draft(), Some(Answer::new()));
}

#[test]
fn the_board_says_that_a_vote_is_in_and_goes_on_to_what_the_person_may_answer() {
    let done = voted(&deploy("b"), "ada");
    let mut stage = board(
        "ada",
        &[deploy("a"), done, pending("c", "codex", database())],
    );
    let record = voted(&deploy("a"), "ada");
    stage.keys("\ry\r").update(Update::Sent(Box::new(record)));
    stage
        .shows("Your vote is in")
        .hides("pproved")
        .shows("Postgres");
    stage.rest().keys("\x1b").shows("Pending 3");
}

#[test]
fn the_late_reply_to_a_vote_does_not_undo_a_later_vote() {
    let mut first = deploy("a");
    first.rule.as_mut().unwrap().quorum = 3;
    let own = voted(&first, "ada");
    let mut stage = board("ada", &[first]);
    stage.keys("\ry\r").change(&voted(&own, "bob"));
    stage.update(Update::Sent(Box::new(own)));
    stage.shows("2 of 3 votes").shows("Waiting for cy.");
}

#[test]
fn one_with_no_vote_can_send_nothing_and_holds_off_no_deadline() {
    let mut text = ruled("a", json!({"question": "Which region?"}), 1);
    text.expires_at = Some(now() + Duration::from_secs(600));
    for record in [deploy("a"), text] {
        for voter in [None, Some("eve"), Some("dana"), Some("ci")] {
            let mut stage = Stage::board_of(viewer(voter), std::slice::from_ref(&record));
            stage.keys("\r").shows("You cannot answer").keys("y1ned");
            stage.input(Input::Paste("yes".to_owned())).rest();
            stage.keys("\r").rest().keys("\r").has_sent_nothing();
            assert_eq!(stage.stored_draft(), None);
        }
    }
}

#[test]
fn votes_from_elsewhere_show_at_once_and_the_persons_own_closes_the_form() {
    let mut stage = form("ada", deploy("a"));
    stage.change(&voted(&deploy("a"), "bob"));
    stage.shows("bob allowed via web").shows("y allow");
    stage.keys("v").change(&voted(&deploy("a"), "cy"));
    stage.shows("cy allowed via web");

    let mut stage = form("ada", deploy("a"));
    stage.size = (200, 24);
    stage.keys("y").change(&voted(&deploy("a"), "ada"));
    stage.shows("voted already").keys("\r").has_sent_nothing();
}

#[test]
fn an_escalation_opens_the_form_on_time_but_not_to_keys_that_were_under_way() {
    let mut stage = form("dana", deploy("a"));
    stage.shows("You cannot answer");
    assert_eq!(
        stage.view.changes_in(now(), stage.at),
        Some(UNTIL_ESCALATION)
    );
    stage.tick(now() + UNTIL_ESCALATION).keys("y\r");
    stage.has_sent_nothing().rest().keys("y\r");
    stage.has_sent(Answer::new().select("q1", ["Allow"]));
}

#[test]
fn mine_keeps_to_what_waits_for_the_person_and_rings_at_an_escalation() {
    let records = [deploy("a"), pending("b", "codex", database())];
    let mut stage = board("ada", &records);
    stage.shows("M mine").keys("M").shows("Pending 1");
    stage.shows("only pending for ada").hides("Which database?");
    stage.change(&voted(&records[0], "ada")).shows("Pending 0");
    stage.rest().keys("M").shows("Pending 2");

    let mut stage = board("dana", &records);
    stage.keys("M").shows("Pending 0");
    assert_eq!(
        stage.view.changes_in(now(), stage.at),
        Some(UNTIL_ESCALATION)
    );
    stage.tick(now() + UNTIL_ESCALATION).shows("Pending 1");
    assert_eq!(stage.shows("4f2a9c1").bells(), 1);

    let mut stage = Stage::board(&records);
    stage.hides("M mine").keys("M").shows("your own token");
}

#[test]
fn declining_the_gone_leaves_alone_what_is_for_others() {
    let mut records = [deploy("a"), pending("b", "codex", database())];
    (records.iter_mut()).for_each(|record| record.presence = Presence::Gone);
    for (voter, ids) in [("eve", &["b"][..]), ("ada", &["a", "b"])] {
        let mut stage = board(voter, &records);
        stage.keys("X\r");
        assert!(matches!(stage.effects.last(), Some(Effect::DeclineGone(gone)) if gone == ids));
    }
}

#[test]
fn a_long_note_leaves_the_options_in_sight_and_can_be_read_whole() {
    let mut record = voted(&deploy("a"), "bob");
    record.result.votes[0].note = Some("only if ".repeat(100) + "it rains");
    let mut stage = form("ada", record);
    stage.shows("Deny").shows("v reads the rest").hides("rains");
    stage.keys("v").shows("rains");
}

#[test]
fn an_answer_under_a_rule_is_not_remembered() {
    let mut stage = form("ada", ruled("a", database(), 1));
    stage.size = (200, 24);
    stage.keys("1").hides("remember").keys("R");
    stage.shows("never remembered").keys("\r");
    stage.has_sent(Answer::new().select("q1", ["Postgres"]));
}
