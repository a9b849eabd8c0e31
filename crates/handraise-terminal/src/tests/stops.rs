use std::time::Duration;

use handraise::{Answer, Via};
use handraise_inbox::Record;
use serde_json::{Value, json};

use super::stage::{Stage, answered, now, pending};
use crate::view::{Effect, Update, Verdict, View};

fn push() -> Value {
    let always = json!({"label": "Always allow", "description": "Bash(git push *), in this project", "grants": true});
    json!({"hostStop": "desk", "action": {"tool": "Bash", "input": {"command": "git push"}},
        "options": ["Allow", "Deny", always]})
}

fn turn() -> Record {
    let call = json!({"kind": "turn", "context": "The cache works.", "question": "What next?"});
    pending("t", "codex", call)
}

#[test]
fn a_stop_at_the_desk_shows_at_once_and_rings_only_if_it_outlasts_its_quiet_period() {
    let mut stop = pending("a", "claude-code", push());
    stop.asked_at = now() - Duration::from_secs(5);
    let allowed = answered(
        &stop,
        &Answer::new().select("q1", ["Allow"]),
        "owner",
        Via::Host,
    );
    for (later, bells) in [(&stop, 1), (&allowed, 0)] {
        let mut stage = Stage::board(&[]);
        stage.change(&stop).shows("git push").rest();
        let left = Duration::from_secs(15);
        assert_eq!(stage.view.changes_in(now(), stage.at), Some(left));
        assert_eq!(stage.change(later).bells(), 0);
        stage.tick(now() + left).tick(now() + left * 2);
        assert_eq!(stage.bells(), bells);
    }
}

#[test]
fn away_is_shown_and_switched_but_not_by_stray_typing() {
    let mut stage = Stage::board(&[]);
    stage.hides("Z away").update(Update::Away(Some(false)));
    stage.shows("Z away").hides("Away").keys("xyZ");
    assert!(!(stage.effects.iter()).any(|effect| matches!(effect, Effect::SetAway(_))));
    stage.rest().keys("Z");
    assert!(matches!(stage.effects.last(), Some(Effect::SetAway(true))));
    stage.update(Update::Away(Some(true))).shows(" Away");
    stage.shows("Z back").keys("Z");
    assert!(matches!(stage.effects.last(), Some(Effect::SetAway(false))));
}

#[test]
fn a_turn_is_listed_and_found_by_its_last_message() {
    Stage::board(&[turn()])
        .keys("/cache\r")
        .shows("Turn ended · The cache works.");
}

#[test]
fn a_turn_takes_a_reply_or_rests() {
    let mut stage = Stage::form_of(turn());
    stage
        .shows("A reply makes the agent go on")
        .keys("Ship it\r");
    stage.hides("remember").keys("\r");
    stage.has_sent(Answer::new().text("q1", "Ship it"));

    let mut stage = Stage::form_of(turn());
    stage.keys("\x1b").shows("d let it rest");
    stage.keys("d").shows("Let it rest?");
    assert_eq!(stage.keys("\r").sent()[0].1, Verdict::Decline(None));
}

#[test]
fn the_scope_of_always_shows_before_it_is_chosen() {
    Stage::form(push()).shows("Bash(git push *), in this project");
}
